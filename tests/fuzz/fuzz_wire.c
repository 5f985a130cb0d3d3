#include <sys/socket.h>

#include "base/fs.h"
#include "base/wire.h"
#include "sandbox/protocol.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(wire_message) message = { 0 };
	int ends[2];

	REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	auto_close int reader = ends[0];
	REQUIRE(fs_write_fd(ends[1], data, size) == 0);
	fd_close(&ends[1]);
	while (wire_receive(reader, &message, NULL) == 0) {
		AUTO(job_request) request = { 0 };

		REQUIRE(message.fields.len <= size);
		job_request_parse(&message, &request, NULL);
	}
	return 0;
}

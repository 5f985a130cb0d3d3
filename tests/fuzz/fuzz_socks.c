#include "sandbox/net/socks.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(socks_message) message = { 0 };
	AUTO(destination) to = { 0 };

	if (socks_parse(data, size, &message) &&
	    destination_parse(message.authority, 0, &to, NULL) == 0)
		REQUIRE(to.port == (data[size - 2] << 8 | data[size - 1]));
	return 0;
}

#include <string.h>

#include "sessions/messages/inbox.h"
#include "sessions/messages/status_socket.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *input = mem_alloc(size + 1);
	AUTO(agent_report) report = { 0 };

	agent_report_read(&report, memcpy(input, data, size), size);
	const char *id = report.conversation;
	auto_free char *text = fuzz_text(data, size);
	auto_free char *wording = inbox_wording(&(struct message_row){ .text = text });

	REQUIRE(!id || (*id && *id != '-' && *id != '.' && !strpbrk(id, "/ \n")));
	/* Nothing in a message can end its paste, or submit it. */
	REQUIRE(!strpbrk(wording, "\033\r\003\004") && !strstr(wording, "\xc2\x9b"));
	return 0;
}

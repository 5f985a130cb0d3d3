#include <string.h>

#include "base/http.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *text = fuzz_text(data, size);
	AUTO(http_reply) reply = { 0 };
	auto_free char *next = NULL;

	strv_format(&reply.headers, "link:%s", text);
	if (http_next_page(&reply, &next, NULL) == 0 && next)
		REQUIRE(strstr(text, next));
	return 0;
}

#include <string.h>

#include "sessions/gateway/credentials/git_request.h"
#include "tests/fuzz/fuzz.h"

/* One digit for the type, and then a field on each line. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *text = fuzz_text(data, size);
	AUTO(wire_message) message = { .type = (uint32_t)(*text - '0') };
	AUTO(git_request) request = { 0 };
	char *cursor = text + (*text != '\0');

	for (const char *field; (field = str_next(&cursor, '\n'));)
		strv_add(&message.fields, field);
	if (git_request_parse(&message, &request, NULL) < 0)
		return 0;
	REQUIRE(!request.ref || (str_starts(request.ref, "refs/") && !strpbrk(request.ref, " :*")));
	VEC_EACH(oid, &request.wanted)
		REQUIRE(oid_is_set(oid) && !oid->hex[strspn(oid->hex, "0123456789abcdef")]);
	return 0;
}

#include "base/text.h"
#include "sessions/gateway/requests/request.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *text = fuzz_text(data, size);
	auto_strv fields = { 0 };
	auto_strv encoded = { 0 };
	AUTO(request) request = { 0 };
	AUTO(request) shown = { 0 };

	strv_split(&fields, text, '|');
	if (request_parse(strv_argv(&fields), &request, NULL) < 0)
		return 0;
	/* What the user is shown is what was asked. */
	request_encode(&request, &encoded);
	REQUIRE(request_parse(strv_argv(&encoded), &shown, NULL) == 0);
	REQUIRE(shown.outside == request.outside && str_eq(shown.domain, request.domain));
	REQUIRE(shown.read.len == request.read.len && shown.write.len == request.write.len);
	auto_free char *line = request_command_line(&request);
	auto_free char *shown_line = request_command_line(&shown);
	auto_free char *printable = text_printable(shown_line);
	REQUIRE(str_eq(line, printable));
	return 0;
}

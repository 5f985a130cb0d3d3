#include "base/text.h"
#include "sessions/gateway/requests/request.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *text = fuzz_text(data, size);
	auto_strv fields = { 0 };
	auto_strv encoded = { 0 };
	AUTO(ask) ask = { 0 };
	AUTO(ask) shown = { 0 };

	strv_split(&fields, text, '|');
	if (ask_parse(strv_argv(&fields), &ask, NULL) < 0)
		return 0;
	/* What the user is shown is what was asked. */
	ask_encode(&ask, &encoded);
	REQUIRE(ask_parse(strv_argv(&encoded), &shown, NULL) == 0);
	REQUIRE(shown.outside == ask.outside && str_eq(shown.domain, ask.domain));
	REQUIRE(shown.read.len == ask.read.len && shown.write.len == ask.write.len);
	auto_free char *line = ask_command_line(&ask);
	auto_free char *shown_line = ask_command_line(&shown);
	auto_free char *printable = text_printable(shown_line);
	REQUIRE(str_eq(line, printable));
	return 0;
}

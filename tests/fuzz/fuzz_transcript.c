#include <string.h>

#include "sessions/agents/transcript.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *known = "01a2abaa-2187-7890-bfb2-248072283239";
	const struct transcript_format *format = transcript_format_of("codex", NULL);
	auto_free char *text = fuzz_text(data, size);
	auto_free char *id = NULL;
	auto_free char *provider = provider_of_config(text);
	auto_buf content = { 0 };
	auto_buf exchanged = { 0 };

	buf_add(&content, data, size);
	provider_exchange(&content, provider, &exchanged);
	REQUIRE(!strpbrk(provider, "\"\\\n"));
	REQUIRE(transcript_check(format, known, &content, NULL) < 0 || size > strlen(known));
	if (transcript_parse_spec(text, &format, &id, NULL) < 0)
		return 0;
	auto_free char *path = transcript_path(format, id, text, 0);
	REQUIRE(!strstr(path, "..") && transcript_is_named(format, strrchr(path, '/') + 1, id));
	return 0;
}

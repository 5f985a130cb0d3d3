#include <string.h>

#include "sessions/config/pattern.h"
#include "tests/fuzz/fuzz.h"

/* The input is a rule and, on a second line, a path. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *text = fuzz_text(data, size);
	char *path = strchr(text, '\n');
	AUTO(pattern) pattern = { 0 };

	if (path)
		*path++ = '\0';
	if (pattern_parse(text, "/home/ada", "/s/tree", &pattern, NULL) < 0)
		return 0;
	REQUIRE(*pattern.base == '/' && pattern.parts.len <= PATTERN_MAX_PARTS);
	REQUIRE(pattern_match(&pattern, "") != PATTERN_NO);
	/* A search that stops at a folder misses nothing below it. */
	auto_free char *below = str_format("%s/x", str_or(path, ""));
	REQUIRE(pattern_match(&pattern, str_or(path, "")) != PATTERN_NO ||
		pattern_match(&pattern, below) == PATTERN_NO);
	return 0;
}

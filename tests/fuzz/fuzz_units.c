#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *text = fuzz_text(data, size);
	auto_free char *printable = text_printable(text);
	auto_free char *valid = text_valid_utf8(printable);
	int64_t value = 0;

	REQUIRE(units_parse_size(text, &value, NULL) < 0 || value >= 0);
	REQUIRE(units_parse_age(text, &value, NULL) < 0 || value >= 0);
	REQUIRE(!strpbrk(printable, "\033\r\n\a") && str_eq(valid, printable));
	return 0;
}

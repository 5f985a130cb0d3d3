#include <string.h>

#include "base/json_parse.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(json_document) relaxed = { 0 };
	auto_json cJSON *strict = NULL;
	auto_error err = { 0 };

	if (json_parse_relaxed((const char *)data, size, &relaxed, &err) < 0)
		REQUIRE(err.message);
	if (json_parse((const char *)data, size, &strict, NULL) < 0)
		return 0;
	auto_free char *printed = json_print(strict);
	REQUIRE(!strchr(printed, '\033'));
	return 0;
}

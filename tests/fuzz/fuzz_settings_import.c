#include "sessions/config/import.h"
#include "sessions/config/values.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(import) import = { 0 };
	auto_error err = { 0 };

	if (import_translate((const char *)data, size, &import, &err) < 0)
		REQUIRE(str_starts(err.message, "line "));
	for (const cJSON *value = import.settings->child; value; value = value->next)
		REQUIRE(!cJSON_IsBool(value) ||
			config_value_check(value->string, value, NULL) == 0);
	return 0;
}

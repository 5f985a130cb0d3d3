#include "sessions/config/config.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(config) config = { 0 };
	auto_error err = { 0 };

	if (config_apply(&config, "file", (const char *)data, size, &err) < 0)
		REQUIRE(str_starts(err.message, "file: "));
	return 0;
}

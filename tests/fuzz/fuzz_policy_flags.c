#include "sessions/config/bounds.h"
#include "sessions/config/config.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(policy_flags) flags = { 0 };
	AUTO(config) config = { .sandbox.enabled.on = true };

	if (policy_flags_parse((const char *)data, size, &flags, NULL) == 0 &&
	    policy_flags_apply(&flags, &config.sandbox, NULL) == 0 &&
	    bounds_impose(&config.sandbox, &flags, NULL) == 0)
		REQUIRE(!flags.review || !config.sandbox.allowed_domains.len);
	return 0;
}

#include <string.h>

#include "sandbox/net/domain.h"
#include "sessions/registries/sources.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *text = fuzz_text(data, size);
	AUTO(registry_sources) list = { 0 };
	auto_strv destinations = { 0 };

	for (enum manager manager = 0; manager < MANAGER_COUNT; manager++)
		registry_sources_parse(&list, manager, text);
	VEC_EACH(source, &list)
		REQUIRE(!strpbrk(source->url, " \n\"'<&$\\?"));
	registry_sources_destinations(&list, &destinations);
	VEC_EACH(rule, &destinations)
		REQUIRE(domain_rule_check(*rule, NULL) == 0 && !strchr(*rule, '*'));
	return 0;
}

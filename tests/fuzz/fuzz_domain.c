#include <string.h>

#include "sandbox/net/upstream.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *text = fuzz_text(data, size);
	AUTO(destination) fixed = { str_dup("192.0.2.1"), 80 };
	AUTO(destination) to = { 0 };
	AUTO(upstream) upstream = { 0 };
	auto_buf login = { 0 };

	REQUIRE(domain_rule_check(text, NULL) == 0 || !domain_rule_matches(text, &fixed));
	upstream_is_bypassed(text, &fixed);
	if (upstream_parse(text, &upstream, NULL) == 0)
		upstream_authorize(&upstream, &login);
	REQUIRE(!login.len || strchr(login.data, '\n') == login.data + login.len - 1);
	if (destination_parse(text, 80, &to, NULL) < 0)
		return 0;

	auto_free char *canonical = destination_text(&to);
	REQUIRE(domain_rule_matches(text, &to) && domain_rule_matches(canonical, &to));
	REQUIRE(!strpbrk(canonical, " \r\n/@*"));
	return 0;
}

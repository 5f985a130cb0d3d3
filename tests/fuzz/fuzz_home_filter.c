#include "base/str.h"
#include "sessions/agents/home_settings.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *text = fuzz_text(data, size);
	auto_json cJSON *json = NULL;
	auto_strv dropped = { 0 };
	auto_strv keys = { 0 };
	auto_buf once = { 0 };
	auto_buf twice = { 0 };

	strv_split(&keys, "model mcp_servers a.b", ' ');
	if (json_parse((const char *)data, size, &json, NULL) == 0) {
		auto_json cJSON *kept = home_filter_json(json, &keys, &dropped);

		REQUIRE(cJSON_IsObject(kept) && !json_get(kept, "hooks"));
	}
	if (home_filter_toml(text, &keys, &once, &dropped, NULL) < 0)
		return 0;
	strv_free(&dropped);
	REQUIRE(home_filter_toml(buf_str(&once), &keys, &twice, &dropped, NULL) == 0);
	REQUIRE(!dropped.len && str_eq(buf_str(&once), buf_str(&twice)));
	return 0;
}

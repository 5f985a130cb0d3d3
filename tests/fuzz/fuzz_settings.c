#include "sessions/config/config.h"
#include "sessions/config/edit.h"
#include "tests/fuzz/fuzz.h"

/* A valid file stays valid when it is edited, and has the new value. */
static void check_edit(const uint8_t *data, size_t size)
{
	auto_json cJSON *off = cJSON_CreateFalse();
	AUTO(config) config = { .sandbox.network.on = true };
	auto_buf text = { 0 };

	if (size)
		buf_add(&text, data, size);
	REQUIRE(config_edit_set(&text, "sandbox.network.allowNetwork", off, NULL) == 0);
	REQUIRE(config_apply_as(&config, AUTHOR_USER, "file", text.data, text.len, NULL) == 0);
	REQUIRE(!config.sandbox.network.on);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(config) config = { 0 };
	auto_error err = { 0 };

	if (config_apply_as(&config, AUTHOR_USER, "file", (const char *)data, size, &err) < 0)
		REQUIRE(str_starts(err.message, "file: "));
	else
		check_edit(data, size);
	return 0;
}

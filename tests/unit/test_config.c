#include "tests/unit/unit.h"

#include <string.h>

#include "base/str.h"
#include "sessions/config/config.h"

static void apply(struct config *config, const char *file, const char *text)
{
	auto_error err = { 0 };

	if (config_apply(config, file, text, strlen(text), &err) < 0)
		fail_msg("%s", err.message);
}

static void keys_may_be_nested_or_dotted(void **state)
{
	AUTO(config) nested = { 0 };
	AUTO(config) dotted = { 0 };

	(void)state;
	apply(&nested, "a", "{\"cleanup\": {\"minIdle\": \"2h\"}}");
	apply(&dotted, "a", "{\"cleanup.minIdle\": \"2h\"}");
	assert_int_equal(nested.cleanup.min_idle, 7200);
	assert_int_equal(dotted.cleanup.min_idle, 7200);
}

static void forges_are_normalised(void **state)
{
	AUTO(config) config = { 0 };

	(void)state;
	apply(&config, "a",
	      "{\"forges\": {\"Git.Example.COM:8443\": {\"type\": \"GitHub\","
	      "\"api\": \"https://api.example.com/v3/\", \"tokenEnv\": \"WORK\"}}}");
	assert_int_equal(config.forges.len, 1);
	assert_string_equal(config.forges.items[0].host, "git.example.com:8443");
	assert_string_equal(config.forges.items[0].api, "https://api.example.com/v3");
	assert_string_equal(config.forges.items[0].token_env, "WORK");
}

static void a_later_layer_wins_and_each_value_keeps_its_source(void **state)
{
	AUTO(config) config = { 0 };

	(void)state;
	apply(&config, "first",
	      "{\"forges\": {\"h\": {\"type\": \"github\", \"tokenEnv\": \"A\"}},\n"
	      "\"cleanup\": {\n\"minIdle\": 0}, \"base\": \"old\"}");
	apply(&config, "second",
	      "{\"forges\": {\"h\": {\"type\": \"github\"}},\n\"base\": \"new\"}");
	assert_string_equal(config.base, "new");
	assert_int_equal(config.forges.len, 1);
	assert_null(config.forges.items[0].token_env);
	assert_string_equal(config_source(&config, "base")->file, "second");
	assert_int_equal(config_source(&config, "base")->line, 2);
	assert_string_equal(config_source(&config, "cleanup.minIdle")->file, "first");
	assert_int_equal(config_source(&config, "cleanup.minIdle")->line, 3);
}

static void faults_name_the_line_and_the_fix(void **state)
{
	static const char *const examples[][2] = {
		{ "[]", "the settings: must be an object in braces, not a list" },
		{ "{'bsae': 'x'}", "did you mean 'base'?" },
		{ "{'Base': 'x'}", "did you mean 'base'?" },
		{ "{'claenup': {'minIdle': '1h'}}", "did you mean 'cleanup'?" },
		{ "{'cleanup': {'minidle': '1h'}}", "did you mean 'cleanup.minIdle'?" },
		{ "{'zzz': 1}", "the known keys are: base, " },
		{ "{'cleanup': '1h'}", "cleanup: must be an object" },
		{ "{'cleanup.minIdle': '1h', 'cleanup': {'minIdle': '2h'}}", "is repeated" },
		{ "{'cleanup.minIdle': 60}", "'60' is not an age" },
		{ "{'cleanup.minIdle': null}", "not null" },
		{ "{'base': ''}", "base: is empty" },
		{ "{'forges': []}", "must be an object with a host" },
		{ "{'forges.h.type': 'github'}", "nest it" },
		{ "{'forges': {'https://h': {}}}", "without a scheme" },
		{ "{'forges': {'h:99999': {}}}", "is not a host" },
		{ "{'forges': {'h': 'github'}}", "must be an object such as" },
		{ "{'forges': {'h': {}}}", "needs a type" },
		{ "{'forges': {'h': {'type': 'svn'}}}", "use \"github\"" },
		{ "{'forges': {'h': {'type': 'github'}, 'H': {'type': 'github'}}}", "is repeated" },
		{ "{'forges': {'h': {'tokenenv': 'A'}}}", "did you mean 'tokenEnv'?" },
		{ "{'forges': {'h': {'tokenEnv': 'ghp_SECRET'}}}", "name of the environment" },
		{ "{'forges': {'h': {'api': 'https://u:SECRET@h'}}}", "without a user name" },
		{ "{'forges': {'h': {'api': 'h/api/v3'}}}", "must be an https or http URL" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(examples); i++) {
		auto_free char *text = str_format("// mine\n%s", examples[i][0]);
		AUTO(config) config = { 0 };
		auto_error err = { 0 };

		for (char *quote = text; (quote = strchr(quote, '\''));)
			*quote = '"';
		assert_int_equal(config_apply(&config, "file", text, strlen(text), &err), -1);
		if (!str_starts(err.message, "file: line 2: ") ||
		    !strstr(err.message, examples[i][1]) || strstr(err.message, "SECRET"))
			fail_msg("%s gave: %s", examples[i][0], err.message);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(keys_may_be_nested_or_dotted),
		cmocka_unit_test(forges_are_normalised),
		cmocka_unit_test(a_later_layer_wins_and_each_value_keeps_its_source),
		cmocka_unit_test(faults_name_the_line_and_the_fix),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

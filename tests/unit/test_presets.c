#include <string.h>

#include "base/str.h"
#include "sessions/agents/launch.h"
#include "sessions/config/config.h"
#include "tests/unit/unit.h"

static void every_built_in_preset_can_run_headless_and_resume(void **state)
{
	auto_strv names = { 0 };

	(void)state;
	agent_preset_names(NULL, &names);
	assert_int_equal(names.len, 6);
	VEC_EACH(name, &names) {
		AUTO(agent) agent = { .record = { .headless = true, .started = true } };
		auto_error err = { 0 };

		if (agent_preset_find(NULL, *name, &agent.preset, &err) < 0)
			fail_msg("%s", err.message);
		agent.record.conversation = str_dup("id");
		assert_true(launch_takes_prompt(&agent));
		assert_true(launch_resumes(&agent));
	}
}

static void a_faulty_preset_is_refused_with_its_cause(void **state)
{
	static const struct {
		const char *agents, *cause;
	} cases[] = {
		{ "[]", "must be an object" },
		{ "{\"a\": {}}", "needs a command" },
		{ "{\"../a\": {\"command\": [\"a\"]}}", "an agent's name" },
		{ "{\"codex\": {\n\"comand\": []}}", "line 2: agents.codex: unknown key 'comand'" },
		{ "{\"codex\": {\"command\": \"a b\"}}", "must be a list" },
		{ "{\"codex\": {\"resume\": [1]}}", "needs a string" },
		{ "{\"codex\": {\"resume\": [\"${id}\"]}}", "'${id}' is not a placeholder" },
		{ "{\"codex\": {\"prompt\": [\"-p\"]}}", "must hold ${prompt}" },
		{ "{\"codex\": {\"domains\": [\"https://a.example\"]}}", "HOST" },
		{ "{\"codex\": {\"env\": {\"A=\": \"b\"}}}", "environment variable" },
		{ "{\"codex\": {\"files\": {\"/etc/../usr/a\": []}}}", "below /etc" },
		{ "{\"codex\": {\"state\": {\"copy\": [\"../.ssh\"]}}}", "relative path" },
		{ "{\"codex\": {\"api\": {\"header\": \"a: \\r\\nb: \"}}}", "one line" },
		{ "{\"codex\": {\"api\": {\"url\": null}}}", "api.keyFrom needs" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		auto_free char *text = str_format("{\"agents\": %s}", cases[i].agents);
		AUTO(config) config = { 0 };
		auto_error err = { 0 };

		assert_int_equal(
			config_apply_as(&config, AUTHOR_USER, "file", text, strlen(text), &err),
			-1);
		if (!strstr(err.message, cases[i].cause))
			fail_msg("%s: %s", cases[i].agents, err.message);
	}
}

static void a_repository_cannot_define_an_agent(void **state)
{
	const char *text = "{\"agents\": {\"a\": {\"command\": [\"a\"]}}}";
	AUTO(config) config = { 0 };

	(void)state;
	assert_int_equal(
		config_apply_as(&config, AUTHOR_TRUSTED_REPO, "file", text, strlen(text), NULL),
		-1);
	assert_null(config.agents);
	assert_int_equal(config_apply_as(&config, AUTHOR_USER, "file", text, strlen(text), NULL),
			 0);
	assert_non_null(json_get(config.agents, "a"));
}

static void values_stay_text_in_a_generated_file(void **state)
{
	const struct agent_values values = { .tree = "/a\"\n${home}", .home = "/home" };
	auto_free char *text = agent_expand_quoted("\"${tree}\" ${HOME}", &values);

	(void)state;
	assert_string_equal(text, "\"/a\\\"\\n${home}\" ${HOME}");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_built_in_preset_can_run_headless_and_resume),
		cmocka_unit_test(a_faulty_preset_is_refused_with_its_cause),
		cmocka_unit_test(a_repository_cannot_define_an_agent),
		cmocka_unit_test(values_stay_text_in_a_generated_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "tests/unit/unit.h"

#include <string.h>

#include "sessions/agents/transcript.h"

#define ID "01a2abaa-2187-7890-bfb2-248072283239"
#define FIRST_RECORD(id) "{\"type\":\"session_meta\",\"payload\":{\"id\":\"" id "\"}}"

static void only_a_known_agent_and_a_uuid_name_a_conversation(void **state)
{
	static const char *const bad[][2] = {
		{ "", "AGENT:ID" },
		{ ID, "AGENT:ID" },
		{ ":" ID, "AGENT:ID" },
		{ "gemini:" ID, "'gemini'" },
		{ "codex:", "UUID" },
		{ "codex:01a2abaa", "UUID" },
		{ "codex:" ID "0", "UUID" },
		{ "claude:../../aa-2187-7890-bfb2-248072283239", "UUID" },
	};
	const struct transcript_format *format = NULL;
	auto_free char *id = NULL;

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(bad); i++) {
		auto_error err = { 0 };

		if (transcript_parse_spec(bad[i][0], &format, &id, &err) == 0 ||
		    !strstr(err.message, bad[i][1]))
			fail_msg("'%s' was not refused with '%s'", bad[i][0], bad[i][1]);
	}
	assert_int_equal(transcript_parse_spec("claude:01A2ABAA-2187-7890-BFB2-248072283239",
					       &format, &id, NULL),
			 0);
	assert_string_equal(id, ID);
}

static void a_transcript_goes_where_its_agent_looks(void **state)
{
	const struct transcript_format *codex = transcript_format_of("codex", NULL);
	const struct transcript_format *claude = transcript_format_of("claude", NULL);
	auto_free char *dated = transcript_path(codex, ID, "/a", 86400);
	auto_free char *keyed = transcript_path(claude, ID, "/my work/a_b.c", 0);

	(void)state;
	assert_string_equal(dated, "sessions/1970/01/02/rollout-1970-01-02T00-00-00-" ID ".jsonl");
	assert_string_equal(keyed, "projects/-my-work-a-b-c/" ID ".jsonl");
	assert_true(transcript_is_named(claude, ID ".jsonl", ID));
	assert_false(transcript_is_named(claude, ID, ID));
	assert_false(transcript_is_named(claude, "copy-" ID ".jsonl", ID));
	assert_false(transcript_is_named(codex, "rollout-1-" ID ".jsonl.bak", ID));
}

static int check_codex(const char *text)
{
	auto_buf content = { 0 };

	buf_add_str(&content, text);
	return transcript_check(transcript_format_of("codex", NULL), ID, &content, NULL);
}

static void a_codex_transcript_names_its_own_conversation(void **state)
{
	(void)state;
	assert_int_equal(check_codex(FIRST_RECORD(ID) "\n{"), 0);
	assert_int_equal(check_codex(FIRST_RECORD("another") "\n"), -1);
	assert_int_equal(check_codex(FIRST_RECORD(ID)), -1);
	assert_int_equal(check_codex("text\n"), -1);
	assert_int_equal(check_codex(""), -1);
}

static void only_a_records_own_provider_is_exchanged(void **state)
{
	auto_buf content = { 0 };
	auto_buf out = { 0 };

	(void)state;
	buf_add_str(&content,
		    "{\"model_provider\":\"a\"}\n{\"model_provider_id\":\"b\","
		    "\"text\":\"\\\"model_provider\\\":\\\"c\\\"\"}\n{\"model_provider\":\"d");
	auto_free char *first = provider_of_transcript(&content);
	assert_string_equal(first, "a");
	provider_exchange(&content, "new", &out);
	assert_string_equal(
		out.data,
		"{\"model_provider\":\"new\"}\n{\"model_provider_id\":\"new\","
		"\"text\":\"\\\"model_provider\\\":\\\"c\\\"\"}\n{\"model_provider\":\"d");
}

static void the_hosts_provider_is_the_one_at_the_top_of_its_config(void **state)
{
	static const char *const examples[][2] = {
		{ "", "openai" },
		{ "model = \"m\"\n\n model_provider = 'own' # why\n", "own" },
		{ "# model_provider = \"old\"\nmodel_provider=\"new\"", "new" },
		{ "model_providers = \"x\"\n[profiles.p]\nmodel_provider = \"p\"\n", "openai" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(examples); i++) {
		auto_free char *provider = provider_of_config(examples[i][0]);

		assert_string_equal(provider, examples[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_a_records_own_provider_is_exchanged),
		cmocka_unit_test(the_hosts_provider_is_the_one_at_the_top_of_its_config),
		cmocka_unit_test(only_a_known_agent_and_a_uuid_name_a_conversation),
		cmocka_unit_test(a_transcript_goes_where_its_agent_looks),
		cmocka_unit_test(a_codex_transcript_names_its_own_conversation),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "tests/unit/unit.h"

#include <string.h>

#include "base/str.h"
#include "sessions/config/bounds.h"
#include "sessions/config/config.h"
#include "sessions/config/edit.h"
#include "sessions/config/import.h"
#include "sessions/config/values.h"

static void apply(struct config *config, const char *file, const char *text)
{
	auto_error err = { 0 };

	if (config_apply_as(config, AUTHOR_USER, file, text, strlen(text), &err) < 0)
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
		{ "{'bsae': 'x'}", "Did you mean 'base'?" },
		{ "{'Base': 'x'}", "Did you mean 'base'?" },
		{ "{'claenup': {'minIdle': '1h'}}", "Did you mean 'cleanup'?" },
		{ "{'cleanup': {'minidle': '1h'}}", "Did you mean 'cleanup.minIdle'?" },
		{ "{'zzz': 1}", "The known keys are: agent, agents, base, " },
		{ "{'cleanup': '1h'}", "cleanup: must be an object" },
		{ "{'cleanup.minIdle': '1h', 'cleanup': {'minIdle': '2h'}}", "is repeated" },
		{ "{'cleanup.minIdle': 60}", "'60' is not an age" },
		{ "{'cleanup.minIdle': null}", "not null" },
		{ "{'base': ''}", "base: is empty" },
		{ "{'sandbox.enabled': 1}", "must be true or false" },
		{ "{'sandbox.mcpServers': false}", "--host-port" },
		{ "{'sandbox': {'lspServers': 'off'}}", "--host-port" },
		{ "{'sandbox.filesystem.deniedPaths': []}", "'sandbox.fileSystem.deniedPaths'?" },
		{ "{'sandbox.fileSystem.deniedPaths': 'x'}", "must be a list" },
		{ "{'sandbox.fileSystem.deniedPaths': ['']}", "is empty" },
		{ "{'sandbox.fileSystem.deniedPaths': ['~ada/x']}", "write the whole path" },
		{ "{'sandbox.fileSystem.deniedPaths': ['$HOME/x']}", "a path starts with" },
		{ "{'sandbox.fileSystem.deniedPaths': ['/a/${env:X}']}", "the only variable" },
		{ "{'sandbox.fileSystem.deniedPaths': ['*.{pem,key}']}", "one rule for each" },
		{ "{'sandbox.fileSystem.deniedPaths': ['!keep']}", "negated" },
		{ "{'sandbox.fileSystem.deniedPaths': ['x ']}", "with a space" },
		{ "{'sandbox.fileSystem.deniedPaths': ['C:/x']}", "Windows" },
		{ "{'sandbox.fileSystem.deniedPaths': ['a\\nb']}", "control character" },
		{ "{'sandbox.network.deniedDomains': ['https://a.test/']}", "deniedDomains: " },
		{ "{'sandbox.env': ['A=SECRET']}", "only the name 'A'" },
		{ "{'sandbox.env': ['A*']}", "is not the name" },
		{ "{'sandbox.env': ['Https_Proxy']}", "itself" },
		{ "{'setup': [['make']]}", "must be a string" },
		{ "{'forges': []}", "must be an object with a host" },
		{ "{'forges.h.type': 'github'}", "nest it" },
		{ "{'forges': {'https://h': {}}}", "without a scheme" },
		{ "{'forges': {'h:99999': {}}}", "is not a host" },
		{ "{'forges': {'h': 'github'}}", "must be an object such as" },
		{ "{'forges': {'h': {}}}", "needs a type" },
		{ "{'forges': {'h': {'type': 'svn'}}}", "use \"github\"" },
		{ "{'forges': {'h': {'type': 'github'}, 'H': {'type': 'github'}}}", "is repeated" },
		{ "{'forges': {'h': {'tokenenv': 'A'}}}", "Did you mean 'tokenEnv'?" },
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
		assert_int_equal(
			config_apply_as(&config, AUTHOR_USER, "file", text, strlen(text), &err),
			-1);
		if (!str_starts(err.message, "file: line 2: ") ||
		    !strstr(err.message, examples[i][1]) || strstr(err.message, "SECRET"))
			fail_msg("%s gave: %s", examples[i][0], err.message);
	}
}

/* So that the examples need no backslashes. */
static char *quoted(const char *text)
{
	char *copy = str_dup(text);

	for (char *quote = copy; (quote = strchr(quote, '\''));)
		*quote = '"';
	return copy;
}

static void assert_json(const cJSON *value, const char *expected)
{
	auto_free char *printed = json_print(value);
	auto_free char *wanted = quoted(expected);

	assert_string_equal(printed, wanted);
}

static void apply_as(struct config *config, enum config_author author, const char *example)
{
	auto_free char *text = quoted(example);

	assert_int_equal(config_apply_as(config, author, "file", text, strlen(text), NULL), 0);
}

static void only_a_tight_switch_counts_from_the_floor_or_an_untrusted_repository(void **state)
{
	static const struct {
		const char *key;
		bool tight;
	} switches[] = {
		{ "sandbox.enabled", true },
		{ "sandbox.allowUnsandboxedCommands", false },
		{ "sandbox.fileSystem.hideSecrets", true },
		{ "sandbox.fileSystem.allowDevToolAccess", false },
		{ "sandbox.network.allowNetwork", false },
		{ "sandbox.network.allowLocalNetwork", false },
		{ "sandbox.network.allowPackageRegistries", false },
		{ "sandbox.credentials.authenticateGit", false },
		{ "sandbox.credentials.authenticateGh", false },
	};

	(void)state;
	for (size_t i = 0; i < 2 * ARRAY_LEN(switches); i++) {
		const char *key = switches[i / 2].key;
		bool on = i % 2;
		auto_free char *earlier = str_format("{'%s': %s}", key, on ? "false" : "true");
		auto_free char *later = str_format("{'%s': %s}", key, on ? "true" : "false");

		for (enum config_author author = 0; author <= AUTHOR_ORGANISATION; author++) {
			bool limited = author == AUTHOR_REPO || author == AUTHOR_ORGANISATION;
			AUTO(config) config = { 0 };

			apply_as(&config, AUTHOR_USER, earlier);
			apply_as(&config, author, later);
			auto_json cJSON *value = config_value(&config, key);
			assert_int_equal(cJSON_IsTrue(value), limited ? switches[i / 2].tight : on);
		}
	}
}

static void flags_cannot_loosen_the_floor(void **state)
{
	static const struct {
		const char *floor, *flags;
		bool accepted;
	} examples[] = {
		{ "'network.allowedDomains': ['*.a.test']", "'allow-domain': ['x.a.test:1']",
		  true },
		{ "'network.allowedDomains': ['*.a.test']", "'allow-domain': ['*.x.a.test']",
		  true },
		{ "'network.allowedDomains': ['*.a.test']", "'allow-domain': ['xa.test']", false },
		{ "'network.allowedDomains': ['*.a.test']", "'allow-domain': ['*']", false },
		{ "'network.allowedDomains': ['a.test:443']", "'allow-domain': ['a.test']", false },
		{ "'network.deniedDomains': ['a.test']", "'allow-domain': ['A.test:80']", false },
		{ "'network.deniedDomains': ['a.test']", "'allow-domain': ['*']", true },
		{ "'network.allowNetwork': false", "'allow-domain': ['a.test']", false },
		{ "'network.allowNetwork': true", "'allow-domain': ['a.test']", true },
		{ "'network.allowLocalNetwork': false", "'host-port': ['80']", false },
		{ "'network.allowLocalNetwork': false", "'port': ['80']", true },
		{ "'fileSystem.deniedPaths': ['/a']", "'allow-read': ['/a/b']", false },
		{ "'fileSystem.deniedPaths': ['/a']", "'allow-read': ['/ab']", true },
		{ "'fileSystem.readonlyPaths': ['/a']", "'allow-write': ['/a']", false },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(examples); i++) {
		auto_free char *floor = str_format("{'sandbox': {\n%s}}", examples[i].floor);
		auto_free char *members = quoted(examples[i].flags);
		auto_free char *given = str_format("{%s}", members);
		AUTO(config) config = { .sandbox.enabled.on = true };
		AUTO(policy_flags) flags = { 0 };
		auto_error err = { 0 };

		assert_int_equal(policy_flags_parse(given, strlen(given), &flags, NULL), 0);
		assert_int_equal(policy_flags_apply(&flags, &config.sandbox, NULL), 0);
		apply_as(&config, AUTHOR_ORGANISATION, floor);
		if ((bounds_impose(&config.sandbox, &flags, &err) == 0) != examples[i].accepted ||
		    (err.message && !strstr(err.message, "(file: line 2)")))
			fail_msg("%s with %s: %s", floor, given, str_or(err.message, "accepted"));
	}
}

static void review_narrows_whatever_the_layers_say(void **state)
{
	AUTO(config) config = { 0 };
	const struct sandbox_settings *sandbox = &config.sandbox;

	(void)state;
	apply_as(&config, AUTHOR_USER,
		 "{'sandbox': {'enabled': false, 'env': ['TOKEN'],"
		 "'fileSystem': {'readwritePaths': ['/cache'], 'deniedPaths': ['x']},"
		 "'credentials': {'authenticateGit': true, 'authenticateGh': true},"
		 "'network': {'allowPackageRegistries': true, 'allowLocalNetwork': true}}}");
	apply_as(&config, AUTHOR_ORGANISATION, "{'sandbox.network.allowedDomains': ['a.test']}");
	assert_int_equal(
		bounds_impose(&config.sandbox, &(struct policy_flags){ .review = true }, NULL), 0);
	assert_true(sandbox->review && sandbox->enabled.on);
	assert_false(sandbox->git_credentials.on || sandbox->gh_credentials.on);
	assert_false(sandbox->registries.on || sandbox->local_network.on);
	assert_int_equal(
		sandbox->allowed_domains.len + sandbox->env.len + sandbox->readwrite_paths.len, 0);
	assert_int_equal(sandbox->denied_paths.len, 1);
	assert_int_equal(sandbox->domain_ceiling.len, 1);
}

static void flag_values_are_checked_and_need_no_working_folder(void **state)
{
	static const struct {
		enum flag_list list;
		const char *text, *stored;
	} examples[] = {
		{ FLAG_ALLOW_READ, "data", "/w/[[]1]/data" },
		{ FLAG_ALLOW_READ, "./../x/", "/w/x" },
		{ FLAG_ALLOW_READ, "../../..", "/" },
		{ FLAG_ALLOW_WRITE, "~/x", "~/x" },
		{ FLAG_DENY_PATH, "./keys", "keys /w/[[]1]/keys" },
		{ FLAG_DENY_PATH, "**/*.pem", "**/*.pem" },
		{ FLAG_DENY_PATH, "../keys", "/w/keys" },
		{ FLAG_PORT, "8080:65535", "8080:65535" },
		{ FLAG_PORT, "0", "" },
		{ FLAG_PORT, "1:65536", "" },
		{ FLAG_PORT, "1:2:3", "" },
		{ FLAG_HOST_PORT, "1:2", "" },
		{ FLAG_ENV, "HOME", "" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(examples); i++) {
		AUTO(policy_flags) flags = { 0 };
		int result = policy_flags_add(&flags, examples[i].list, examples[i].text, "/w/[1]",
					      NULL);
		auto_free char *stored = strv_join(&flags.lists[examples[i].list], " ");

		assert_string_equal(stored, examples[i].stored);
		assert_int_equal(result, *examples[i].stored ? 0 : -1);
	}
}

static void an_edit_changes_only_its_key(void **state)
{
	static const char *const examples[][2] = {
		{ "", "{\n  'a.b': 1\n}\n" },
		{ "// mine", "// mine\n{\n  'a.b': 1\n}\n" },
		{ "{'a.b': /* x */ [2] /* y */}", "{'a.b': /* x */ 1 /* y */}" },
		{ "{'a': {'c': 2}, 'a.b': 3}", "{'a': {'c': 2}, 'a.b': 1}" },
		{ "{'a': {'c': '}'}}", "{'a': {'c': '}', 'b': 1}}" },
		{ "{\n\t'c': 2 // why\n}", "{\n\t'c': 2, // why\n\t'a.b': 1\n}" },
		{ "{ // none\n}", "{ // none\n  'a.b': 1\n}" },
		{ "\xef\xbb\xbf{\r\n 'c': 2,\r\n}\r\n",
		  "\xef\xbb\xbf{\r\n 'c': 2,\r\n 'a.b': 1,\r\n}\r\n" },
	};
	auto_json cJSON *one = cJSON_CreateNumber(1);

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(examples); i++) {
		auto_free char *before = quoted(examples[i][0]);
		auto_free char *after = quoted(examples[i][1]);
		auto_buf text = { 0 };

		buf_add_str(&text, before);
		assert_int_equal(config_edit_set(&text, "a.b", one, NULL), 0);
		assert_string_equal(text.data, after);
	}
}

static void an_import_opens_the_network_only_where_its_source_does(void **state)
{
	static const char *const examples[][2] = {
		{ "'network.allowedDomains': []", "['*']" },
		{ "'network.allowHosts': []", "['*']" },
		{ "'network.allowNetwork': true", "['*']" },
		{ "'enabled': 'allowNetwork'", "['*']" },
		{ "'network': {'allowHosts': ['a.test'], 'denyAllOtherHosts': false}",
		  "['a.test','*']" },
		{ "'network': {'allowHosts': ['a.test'], 'denyAllOtherHosts': true}",
		  "['a.test']" },
		{ "'network.allowedDomains': ['a.test']", "['a.test']" },
		{ "'network': {'allowHosts': [], 'denyAllOtherHosts': true}", NULL },
		{ "'network': {'allowedDomains': [], 'allowNetwork': false}", NULL },
		{ "'network.allowedDomains': ['not a host']", NULL },
		{ "'network.alowedDomains': ['a.test']", NULL },
		{ "'allowedNetworkDomains': []", NULL },
		{ "'enabled': 'on'", NULL },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(examples); i++) {
		auto_free char *members = quoted(examples[i][0]);
		auto_free char *text = str_format("{\"chat.agent.sandbox\": {%s}}", members);
		AUTO(import) import = { 0 };

		assert_int_equal(import_translate(text, strlen(text), &import, NULL), 0);
		const cJSON *allowed = json_get(import.settings, "sandbox.network.allowedDomains");
		if (!allowed != !examples[i][1])
			fail_msg("%s", text);
		if (allowed)
			assert_json(allowed, examples[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(keys_may_be_nested_or_dotted),
		cmocka_unit_test(forges_are_normalised),
		cmocka_unit_test(a_later_layer_wins_and_each_value_keeps_its_source),
		cmocka_unit_test(faults_name_the_line_and_the_fix),
		cmocka_unit_test(
			only_a_tight_switch_counts_from_the_floor_or_an_untrusted_repository),
		cmocka_unit_test(flags_cannot_loosen_the_floor),
		cmocka_unit_test(review_narrows_whatever_the_layers_say),
		cmocka_unit_test(flag_values_are_checked_and_need_no_working_folder),
		cmocka_unit_test(an_edit_changes_only_its_key),
		cmocka_unit_test(an_import_opens_the_network_only_where_its_source_does),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

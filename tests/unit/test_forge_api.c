/* The drivers against the loopback forges of tests/support: faults, batches, the cache, creation.
 */
#include "tests/unit/scratch.h"

#include <spawn.h>
#include <sys/wait.h>

#include "pr/cache.h"
#include "pr/forge.h"

#define SHA "1111111111111111111111111111111111111111"

enum api { GITHUB_REST, GITHUB_GRAPHQL, GITLAB, API_COUNT };

/* Both mocks serve the scratch folder, and last for all the tests. */
static struct mock {
	const char *script;
	const char *api_path;
	pid_t pid;
	char *host;
} mocks[] = {
	[FORGE_GITHUB] = { .script = "github_mock.py", .api_path = "api/v3" },
	[FORGE_GITLAB] = { .script = "gitlab_mock.py", .api_path = "api/v4" },
};

struct client {
	struct forge_context context;
	struct forge_settings settings;
	struct forge_remotes remotes;
};

static void mock_start(struct mock *mock, const char *support)
{
	auto_free char *script = str_format("%s/%s", support, mock->script);
	auto_free char *owner = str_format("%d", getpid());
	auto_free char *dir = getcwd(NULL, 0);
	posix_spawn_file_actions_t actions;
	char ports[32] = { 0 };
	int ends[2];

	assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	assert_int_equal(posix_spawnp(&mock->pid, "python3", &actions, NULL,
				      (char *const *)ARGV("python3", "-BE", script, dir, owner),
				      environ),
			 0);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	assert_true(read(ends[0], ports, sizeof(ports) - 1) > 0);
	close(ends[0]);
	mock->host = str_format("127.0.0.1:%.*s", (int)strcspn(ports, " "), ports);
}

static int start(void **state)
{
	auto_free char *support = str_dup(str_or(getenv("TEST_SUPPORT"), TEST_SUPPORT));
	auto_free char *path = str_dup(getenv("PATH"));

	if (scratch_enter(state) < 0 || clearenv() || setenv("PATH", path, 1) ||
	    setenv("GIT_CONFIG_NOSYSTEM", "1", 1))
		return -1;
	shell("git init -q --bare -b main repos/acme/app.git; cd repos/acme/app.git;"
	      "git update-ref HEAD $(git -c user.name=T -c user.email=t@example.invalid "
	      "  commit-tree -m First $(git mktree </dev/null));"
	      "git branch topic; git clone -q --bare . ../../me/app.git;"
	      /* The user's own gh is not to be asked for a token. */
	      "cd ../../..; mkdir bin; ln -s /bin/false bin/gh");
	auto_free char *own_path = str_format("%s/bin:%s", (char *)*state, path);
	setenv("PATH", own_path, 1);
	for (size_t i = 0; i < ARRAY_LEN(mocks); i++)
		mock_start(&mocks[i], support);
	return 0;
}

static int stop(void **state)
{
	for (size_t i = 0; i < ARRAY_LEN(mocks); i++) {
		if (mocks[i].pid > 0 && kill(mocks[i].pid, SIGTERM) == 0)
			waitpid(mocks[i].pid, NULL, 0);
		free(mocks[i].host);
	}
	return scratch_leave(state);
}

static void put(const char *name, const char *text)
{
	unlink(name);
	assert_int_equal(fs_create(AT_FDCWD, name, text, strlen(text), 0600, NULL), 0);
}

static int occurrences(const char *name, const char *part)
{
	auto_buf text = { 0 };
	int count = 0;

	assert_int_equal(fs_read(AT_FDCWD, name, SIZE_MAX / 2, &text, NULL), 0);
	for (const char *at = buf_str(&text); (at = strstr(at, part)); at++)
		count++;
	return count;
}

static void add_remote(struct client *client, const char *name, const char *path)
{
	*VEC_PUSH(&client->remotes) = (struct forge_remote){
		.name = str_dup(name),
		.url = str_format("http://%s/%s.git", client->settings.items[0].host, path),
	};
}

/* Also resets the forge, to one merged pull request from the branch "topic". */
static void client_start(struct client *client, enum api api)
{
	enum forge_type type = api == GITLAB ? FORGE_GITLAB : FORGE_GITHUB;

	for (const char *const *name = ARGV("fault", "options", "requests", "created"); *name;
	     name++)
		put(*name, "");
	put("pulls", "acme/app 1 merged topic " SHA " acme/app main\n");
	setenv("TOKEN", api == GITHUB_REST ? "" : "canary", 1);
	*VEC_PUSH(&client->settings) = (struct forge_setting){
		.host = str_dup(mocks[type].host),
		.type = type,
		.api = str_format("http://%s/%s", mocks[type].host, mocks[type].api_path),
		.token_env = str_dup("TOKEN"),
	};
	add_remote(client, "origin", "acme/app");
	client->context = (struct forge_context){ .settings = &client->settings,
						  .remotes = &client->remotes };
}

static void client_free(struct client *client)
{
	forge_settings_free(&client->settings);
	forge_remotes_free(&client->remotes);
}

/* The states of the pull requests of a branch, oldest last; or why there is no answer. */
static char *describe(const struct forge_query *query)
{
	auto_strv states = { 0 };

	VEC_EACH(pull, &query->found)
		strv_add(&states, pr_state_name(pull->state));
	if (query->outcome == FORGE_ANSWERED)
		return strv_join(&states, " ");
	assert_int_equal(query->outcome, FORGE_UNKNOWN);
	assert_int_equal(states.len, 0);
	return str_format("unknown: %s", query->detail);
}

static char *look_up(const struct client *client)
{
	AUTO(forge_query) query = { 0 };

	strv_add(&query.branches, "topic");
	forge_lookup(&client->context, &query, 1);
	return describe(&query);
}

static void assert_states(const struct client *client, const char *expected)
{
	auto_free char *found = look_up(client);

	assert_string_equal(found, expected);
}

static void assert_unknown(const struct client *client, const char *cause)
{
	auto_free char *found = look_up(client);

	if (!str_starts(found, "unknown: ") || !strstr(found, cause) || strstr(found, "canary"))
		fail_msg("expected '%s', not '%s'", cause, found);
}

/* Spoil the requests that list pull requests. */
static void spoil(enum api api, const char *fault, int count)
{
	auto_free char *line = str_format("%s %d %s", fault, count,
					  api == GITHUB_GRAPHQL ? "graphql" : "state=all");

	put("fault", line);
	put("requests", "");
}

static int listings(enum api api)
{
	return occurrences("requests", api == GITHUB_GRAPHQL ? "graphql" : "state=all");
}

static void a_fault_is_never_taken_for_an_answer(void **state)
{
	static const char *const faults[][2] = {
		{ "401", "answered 401" },
		{ "403", "answered 403" },
		{ "404", "answered 404" },
		{ "422", "answered 422" },
		{ "304", "answered 304" },
		{ "echo", "answered 400" },
		{ "rate-limit", "rate limit lasts until" },
		{ "retry-late", "rate limit lasts until" },
		{ "html", "not valid JSON" },
		{ "garbage-after", "not valid JSON" },
		{ "not-a-list", "malformed reply" },
		{ "bad-sha", "malformed reply" },
		{ "no-state", "malformed reply" },
		{ "huge", "too large" },
	};

	(void)state;
	for (enum api api = 0; api < API_COUNT; api++) {
		AUTO(client) client = { 0 };

		client_start(&client, api);
		for (size_t i = 0; i < ARRAY_LEN(faults); i++) {
			spoil(api, faults[i][0], -1);
			assert_unknown(&client, faults[i][1]);
			assert_int_equal(listings(api), 1);
		}
		spoil(api, "redirect-loop", -1);
		assert_unknown(&client,
			       api == GITHUB_GRAPHQL ? "answered 301" : "more than 5 times");
		spoil(api, "redirect-file", -1);
		assert_unknown(&client,
			       api == GITHUB_GRAPHQL ? "answered 302" : "not a plain http");
		put("fault", "");
		assert_states(&client, "merged");
		put("fault", "stall -1");
		client.context.timeout_ms = 100;
		assert_unknown(&client, "timed out");
	}
}

static void passing_faults_are_retried_and_lasting_ones_given_up(void **state)
{
	static const char *const passing[API_COUNT] = { "cut", "hang-up", "retry-soon" };

	(void)state;
	for (enum api api = 0; api < API_COUNT; api++) {
		AUTO(client) client = { 0 };

		client_start(&client, api);
		spoil(api, passing[api], 1);
		assert_states(&client, "merged");
		assert_int_equal(listings(api), 2);
		spoil(api, "502", -1);
		assert_unknown(&client, "answered 502");
		assert_int_equal(listings(api), 3);
	}
}

static void a_failing_host_is_not_asked_again(void **state)
{
	static const struct {
		enum api api;
		const char *fault, *cause;
		int requests;
	} examples[] = {
		{ GITHUB_REST, "rate-limit", "rate limit", 1 },
		{ GITHUB_GRAPHQL, "graphql-rate-limit", "rate limit", 1 },
		{ GITLAB, "503", "answered 503", 2 * 3 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(examples); i++) {
		AUTO(client) client = { 0 };
		AUTO(forge_servers) servers = { 0 };

		client_start(&client, examples[i].api);
		client.context.servers = &servers;
		spoil(examples[i].api, examples[i].fault, -1);
		for (int round = 0; round < 4; round++)
			assert_unknown(&client, examples[i].cause);
		assert_int_equal(listings(examples[i].api), examples[i].requests);
	}
}

static void every_page_is_read_or_there_is_no_answer(void **state)
{
	(void)state;
	for (enum api api = 0; api < API_COUNT; api++) {
		AUTO(client) client = { 0 };

		client_start(&client, api);
		put("options", "page-size=1");
		put("pulls", "acme/app 1 open topic " SHA " acme/app main\n"
			     "acme/app 2 closed topic " SHA " acme/app main\n"
			     "acme/app 3 merged topic " SHA " acme/app main\n");
		assert_states(&client, "merged closed open");
		put("fault", "404 -1 &page=3");
		assert_unknown(&client, "page 3");
		put("fault", "endless -1");
		assert_unknown(&client, "more than 20 pages");
		put("fault", "link-away -1");
		assert_unknown(&client, "another server");
		put("fault", "no-link -1");
		if (api == GITLAB)
			assert_unknown(&client, "no link");
	}
}

static void graphql_asks_for_fifty_at_once_and_an_error_spoils_only_its_own(void **state)
{
	static const char odd[] = "a\"){b}#$c\\é";
	struct forge_query queries[100] = { 0 };
	auto_free char *pulls = str_format("acme/app 1 merged %s " SHA " me/app main\n"
					   "acme/app 2 open b99 " SHA " acme/app main\n"
					   "acme/app 3 open b98 " SHA " stranger/app main\n",
					   odd);
	const char *expected[ARRAY_LEN(queries)] = { [0] = "merged", [99] = "open" };
	AUTO(client) client = { 0 };

	(void)state;
	client_start(&client, GITHUB_GRAPHQL);
	add_remote(&client, "fork", "me/app");
	put("pulls", pulls);
	put("fault", "graphql-error=b57 -1");
	for (size_t i = 0; i < ARRAY_LEN(queries); i++)
		strv_add_owned(&queries[i].branches, i ? str_format("b%zu", i) : str_dup(odd));
	forge_lookup(&client.context, queries, ARRAY_LEN(queries));
	assert_int_equal(occurrences("requests", "\n"), 2);
	for (size_t i = 0; i < ARRAY_LEN(queries); i++) {
		auto_free char *found = describe(&queries[i]);

		if (i == 57)
			assert_non_null(strstr(found, "Something went wrong"));
		else
			assert_string_equal(found, str_or(expected[i], ""));
		forge_query_free(&queries[i]);
	}
}

static void a_cached_reply_serves_only_while_current_and_only_its_own_token(void **state)
{
	AUTO(client) client = { 0 };

	(void)state;
	client_start(&client, GITLAB);
	client.context.cache_dir = "cache";
	assert_states(&client, "merged");
	assert_states(&client, "merged");
	assert_int_equal(occurrences("requests", " 304\n"), 2);
	shell("! grep -rq canary cache");

	setenv("TOKEN", "another", 1);
	assert_states(&client, "merged");
	shell("truncate -s 40 cache/*");
	assert_states(&client, "merged");
	assert_int_equal(occurrences("requests", " 304\n"), 2);

	put("pulls", "acme/app 1 open topic " SHA " acme/app main\n");
	assert_states(&client, "open");
	spoil(GITLAB, "403", -1);
	assert_unknown(&client, "answered 403");
}

static void a_full_cache_drops_its_oldest_entries(void **state)
{
	auto_free char *fill = str_format("mkdir full; cd full; touch -d yesterday $(seq %d);"
					  "touch recent",
					  CACHE_MAX_ENTRIES);
	auto_free char *check = str_format("test -e full/recent; test $(ls full | wc -l) -le %d",
					   CACHE_MAX_ENTRIES);
	AUTO(client) client = { 0 };

	(void)state;
	client_start(&client, GITHUB_REST);
	client.context.cache_dir = "full";
	shell(fill);
	assert_states(&client, "merged");
	shell(check);
	assert_states(&client, "merged");
	assert_int_equal(occurrences("requests", " 304\n"), 2);
}

static const struct pr_proposal proposal = { .title = "A \"title\"",
					     .body = "Text\n/merge\n/usr/bin",
					     .draft = true,
					     .head_remote = "fork",
					     .branch = "topic" };

static void assert_opens(const struct client *client, bool existed_before)
{
	AUTO(pull_request) pull = { 0 };
	bool existed = false;

	assert_int_equal(forge_create(&client->context, &proposal, &pull, &existed, NULL), 0);
	assert_int_equal(existed, existed_before);
	assert_int_equal(pull.number, 2);
	assert_int_equal(occurrences("created", "\n"), 1);
}

static void a_pull_request_is_opened_once_and_read_back(void **state)
{
	(void)state;
	for (enum api api = GITHUB_GRAPHQL; api < API_COUNT; api++) {
		AUTO(client) client = { 0 };
		AUTO(pull_request) pull = { 0 };
		auto_error err = { 0 };

		client_start(&client, api);
		add_remote(&client, "fork", "me/app");
		assert_opens(&client, false);
		assert_opens(&client, true);
		assert_true(
			occurrences("created", api == GITLAB ? "Draft: A " : "\"draft\": true"));
		assert_int_equal(occurrences("created", "\\n\\\\/merge\\n/usr"), api == GITLAB);

		assert_int_equal(forge_read(&client.context, NULL, 3, &pull, &err), -1);
		assert_error_says(&err, "#3 of acme/app");
		assert_int_equal(forge_read(&client.context, NULL, 2, &pull, NULL), 0);
		assert_true(pull.from_fork && pull.state == PR_OPEN && !pull.ask_remote);
		assert_string_equal(pull.branch, "topic");
		assert_string_equal(pull.base, "main");
		assert_string_equal(pull.remote, "origin");
		auto_free char *check =
			str_format("test $(git --git-dir repos/acme/app.git rev-parse %s) = %s",
				   pull.head_ref, pull.head);
		shell(check);
	}
}

static void opening_is_neither_redirected_nor_repeated(void **state)
{
	static const char *const faults[][2] = {
		{ "200 -1 POST:", "answered 200" },
		{ "502 -1 POST:", "answered 502" },
		{ "redirect-loop -1 POST:", "answered 301" },
		{ "redirect-away -1 POST:", "answered 307" },
		{ "hang-up -1 POST:", "no complete reply" },
	};

	(void)state;
	for (enum api api = GITHUB_GRAPHQL; api < API_COUNT; api++) {
		AUTO(client) client = { 0 };

		client_start(&client, api);
		add_remote(&client, "fork", "me/app");
		for (size_t i = 0; i < ARRAY_LEN(faults); i++) {
			AUTO(pull_request) pull = { 0 };
			auto_error err = { 0 };
			bool existed = false;

			put("fault", faults[i][0]);
			assert_int_equal(
				forge_create(&client.context, &proposal, &pull, &existed, &err),
				-1);
			assert_error_says(&err, faults[i][1]);
			assert_int_equal(occurrences("requests", "POST:"), i + 1);
		}
		put("fault", "lost-reply -1 POST:");
		assert_opens(&client, true);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_fault_is_never_taken_for_an_answer),
		cmocka_unit_test(passing_faults_are_retried_and_lasting_ones_given_up),
		cmocka_unit_test(a_failing_host_is_not_asked_again),
		cmocka_unit_test(every_page_is_read_or_there_is_no_answer),
		cmocka_unit_test(graphql_asks_for_fifty_at_once_and_an_error_spoils_only_its_own),
		cmocka_unit_test(a_cached_reply_serves_only_while_current_and_only_its_own_token),
		cmocka_unit_test(a_full_cache_drops_its_oldest_entries),
		cmocka_unit_test(a_pull_request_is_opened_once_and_read_back),
		cmocka_unit_test(opening_is_neither_redirected_nor_repeated),
	};

	return cmocka_run_group_tests(tests, start, stop);
}

#include <string.h>

#include "base/secrets.h"
#include "base/str.h"
#include "pr/gh_routes.h"
#include "sandbox/net/broker.h"
#include "sandbox/net/head.h"
#include "sessions/gateway/credentials/git_request.h"
#include "tests/unit/unit.h"

#define COMMIT "0123456789abcdef0123456789abcdef01234567"

static bool parses(uint32_t type, const char *const *fields)
{
	AUTO(wire_message) message = { .type = type };
	AUTO(git_request) request = { 0 };

	strv_add_all(&message.fields, fields);
	return git_request_parse(&message, &request, NULL) == 0;
}

static void git_requests_hold_only_ids_and_ref_names(void **state)
{
	auto_strv many = { 0 };

	(void)state;
	assert_true(parses(GIT_LIST, ARGV("origin")));
	assert_true(parses(GIT_FETCH, ARGV("origin", COMMIT)));
	assert_true(parses(GIT_PUSH, ARGV("origin", "refs/heads/a", COMMIT)));
	assert_false(parses(GIT_LIST, NULL));
	assert_false(parses(GIT_LIST, ARGV("origin", "--tags")));
	assert_false(parses(GIT_DONE, ARGV("origin")));
	assert_false(parses(GIT_FETCH, ARGV("origin", COMMIT ":refs/heads/main")));
	assert_false(parses(GIT_FETCH, ARGV("origin", "main")));
	assert_false(parses(GIT_PUSH, ARGV("origin", "refs/heads/a")));
	assert_false(parses(GIT_PUSH, ARGV("origin", "refs/heads/*", COMMIT)));
	assert_false(parses(GIT_PUSH, ARGV("origin", "refs/heads/a", "+" COMMIT)));
	while (many.len <= GIT_MAX_WANTED)
		strv_add(&many, COMMIT);
	assert_true(parses(GIT_FETCH, strv_argv(&many)));
	strv_add(&many, COMMIT);
	assert_false(parses(GIT_FETCH, strv_argv(&many)));
}

static void errors_lose_their_secrets(void **state)
{
	static const char *const cases[][2] = {
		{ "no 'https://me:p@ss@host/a.git'", "no 'https://[hidden]@host/a.git'" },
		{ "'https://host/a?key=abc': 403", "'https://host/a?[hidden]': 403" },
		{ "bad ghp_0123456789abcdefghij.", "bad [hidden]." },
		{ "Authorization: Basic eDp5\nnext", "Authorization:[hidden]\nnext" },
		{ "got password=a b", "got password=[hidden]" },
		{ "git@host: denied. Is it there?", "git@host: denied. Is it there?" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		auto_free char *text = secret_redact(cases[i][0]);

		assert_string_equal(text, cases[i][1]);
	}
}

static void paths_cannot_climb(void **state)
{
	(void)state;
	assert_true(broker_path_is_plain("/repos/a/b/compare/x...y%2Fz?path=../a"));
	for (const char *const *path = ARGV("", "*", "http://a/", "/a/..", "/a/../b", "/a/%2E./b",
					    "/a%2f..%2Fb", "/a/..?b", "/a\\b", "/a#b", "/\xc3\xa9");
	     *path; path++)
		assert_false(broker_path_is_plain(*path));
}

static void credentials_and_hop_headers_are_dropped(void **state)
{
	(void)state;
	assert_true(broker_passes_request_header("Accept", "close, X-Hop"));
	for (const char *const *name =
		     ARGV("authorization", "Host", "x-hop", "TE", "Content-Length");
	     *name; name++)
		assert_false(broker_passes_request_header(*name, "close, X-Hop"));
	assert_true(broker_passes_reply_header("link", NULL));
	assert_false(broker_passes_reply_header("set-cookie", NULL));
}

static void chunk_sizes_are_strict(void **state)
{
	int64_t size = 0;

	(void)state;
	assert_true(chunk_parse_size("1F;note=a\r\n", &size));
	assert_int_equal(size, 31);
	for (const char *const *line = ARGV("\r\n", "1\n", "-1\r\n", "0x1\r\n", "1 \r\n",
					    "1;a\rb\r\n", "ffffffffffffffff\r\n");
	     *line; line++)
		assert_false(chunk_parse_size(*line, &size));
}

static void a_secret_is_blotted_across_pieces(void **state)
{
	auto_buf bytes = { 0 };

	(void)state;
	buf_add_str(&bytes, "a sec");
	assert_int_equal(broker_blot(&bytes, "secret"), 2);
	buf_drop_front(&bytes, 2);
	buf_add_str(&bytes, "ret\n");
	assert_int_equal(broker_blot(&bytes, "secret"), 7);
	assert_string_equal(bytes.data, "******\n");
}

static void gh_goes_only_to_the_forges_of_the_remotes(void **state)
{
	static const char *const cases[][3] = {
		{ "api.github.com", "/graphql", "https://api.github.com/graphql" },
		{ "API.github.com:443", "/user?a", "https://api.github.com/user?a" },
		{ "uploads.github.com", "/repos", "https://uploads.github.com/repos" },
		{ "github.com", "/api/v3.example.com/", NULL },
		{ "github.com", "/login", NULL },
		{ "api.github.com.example.com", "/user", NULL },
		{ "api.gitlab.com", "/user", NULL },
	};
	AUTO(forge_remotes) remotes = { 0 };
	AUTO(gh_routes) routes = { 0 };

	(void)state;
	*VEC_PUSH(&remotes) =
		(struct forge_remote){ str_dup("origin"), str_dup("https://gitlab.com/a/b"),
				       str_dup("https://github.com/a/b") };
	gh_routes_find(&(struct forge_context){ .settings = &(struct forge_settings){ 0 },
						.remotes = &remotes },
		       &routes);
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		auto_free char *url = NULL;

		gh_routes_match(&routes, cases[i][0], cases[i][1], &url);
		assert_string_equal(str_or(url, "none"), str_or(cases[i][2], "none"));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(git_requests_hold_only_ids_and_ref_names),
		cmocka_unit_test(errors_lose_their_secrets),
		cmocka_unit_test(paths_cannot_climb),
		cmocka_unit_test(credentials_and_hop_headers_are_dropped),
		cmocka_unit_test(chunk_sizes_are_strict),
		cmocka_unit_test(a_secret_is_blotted_across_pieces),
		cmocka_unit_test(gh_goes_only_to_the_forges_of_the_remotes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

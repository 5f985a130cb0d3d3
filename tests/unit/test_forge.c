#include "tests/unit/unit.h"

#include <arpa/inet.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/http.h"
#include "base/str.h"
#include "pr/remote_url.h"

/* A port on loopback that takes connections and never answers. */
struct silent_server {
	int fd;
	char *host;
	char *origin;
};

static void silent_server_start(struct silent_server *server)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t len = sizeof(address);

	server->fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	assert_int_equal(bind(server->fd, (struct sockaddr *)&address, len), 0);
	assert_int_equal(listen(server->fd, SOMAXCONN), 0);
	assert_int_equal(getsockname(server->fd, (struct sockaddr *)&address, &len), 0);
	server->host = str_format("127.0.0.1:%d", ntohs(address.sin_port));
	server->origin = str_format("http://%s", server->host);
}

static int silent_server_callers(const struct silent_server *server)
{
	int count = 0;

	for (int fd; (fd = accept4(server->fd, NULL, NULL, SOCK_CLOEXEC)) >= 0; count++)
		close(fd);
	return count;
}

static void silent_server_free(struct silent_server *server)
{
	fd_close(&server->fd);
	free(server->host);
	free(server->origin);
}

static void add_setting(struct forge_settings *settings, const char *host, const char *api)
{
	*VEC_PUSH(settings) = (struct forge_setting){ .host = str_dup(host), .api = str_dup(api) };
}

/* No variable of the caller's, and neither gh nor ssh. */
static int bare_environment(void **state)
{
	(void)state;
	return clearenv() || setenv("PATH", "/nonexistent", 1);
}

static void remotes_are_located_in_every_form(void **state)
{
	static const char *const examples[][2] = {
		{ "https://github.com/o/r", "https://api.github.com o/r" },
		{ "https://me:p@ss@GitHub.com:443/o/r.git/", "https://api.github.com o/r" },
		{ "git@github.com:o/r.git", "https://api.github.com o/r" },
		{ "github.com:/o/r", "https://api.github.com o/r" },
		{ "ssh://git@ssh.github.com:443/o/r.git", "https://api.github.com o/r" },
		{ "git://github.com/o/r.js.git", "https://api.github.com o/r.js" },
		{ "acme@acme.ghe.com:o/r.git", "https://api.acme.ghe.com o/r" },
		{ "git@gitlab.com:g/sub/r.git", "https://gitlab.com/api/v4 g/sub/r" },
		{ "ssh://git@altssh.gitlab.com:443/g/r", "https://gitlab.com/api/v4 g/r" },
		{ "https://codeberg.org/o/r.git", "https://codeberg.org/api/v1 o/r" },
		{ "https://one.example/o/r", "https://one.example/api/v3 o/r" },
		{ "git+ssh://git@one.example:2222/o/r", "https://one.example/api/v3 o/r" },
		{ "https://two.example:8443/o/r", "https://two.example:8443/api/v3 o/r" },
		{ "git@two.example:o/r", "https://two.example:8443/api/v3 o/r" },
		{ "ssh://ssh.example:2222/o/r", "https://ssh.example/api/v3 o/r" },
		{ "git@[::1]:o/r", "http://[::1]:3000 o/r" },
		{ "https://one.example:8443/o/r", NULL },
		{ "https://two.example/o/r", NULL },
		{ "git@both.example:o/r", NULL },
		{ "https://github.com.other.example/o/r", NULL },
		{ "https://github.com@other.example/o/r", NULL },
		{ "https://github.com", NULL },
		{ "/srv/github.com:o/r", NULL },
		{ "file:///github.com/o/r", NULL },
		{ "helper::github.com:o/r", NULL },
		{ "", NULL },
	};
	AUTO(forge_settings) settings = { 0 };

	(void)state;
	for (const char *const *host = ARGV("one.example", "two.example:8443", "ssh.example:2222",
					    "both.example:1", "both.example:2");
	     *host; host++)
		add_setting(&settings, *host, NULL);
	add_setting(&settings, "[::1]", "http://[::1]:3000");
	for (size_t i = 0; i < ARRAY_LEN(examples); i++) {
		AUTO(forge_location) location = { 0 };

		forge_locate(&settings, examples[i][0], &location);
		auto_free char *found =
			location.driver ? str_format("%s %s", location.api, location.path) : NULL;
		if (!str_eq(found, examples[i][1]))
			fail_msg("%s gave %s", examples[i][0], str_or(found, "nothing"));
	}
}

static void a_parent_is_reached_as_its_fork_is(void **state)
{
	static const char *const examples[][2] = {
		{ "https://me:secret@git.example:8443/me/app",
		  "https://git.example:8443/up/app.git" },
		{ "https://git.example/prefix/me/app.git",
		  "https://git.example/prefix/up/app.git" },
		{ "https://git.example/old/name.git", "https://git.example/up/app.git" },
		{ "git@Work:me/app.git", "git@Work:up/app.git" },
		{ "ssh://git@git.example:2222/me/app/", "ssh://git@git.example:2222/up/app.git" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(examples); i++) {
		auto_free char *url = remote_url_sibling(examples[i][0], "me/app", "up/app");

		assert_string_equal(url, examples[i][1]);
	}
	assert_true(forge_is_nested_path("group/team/app"));
	assert_false(forge_is_nested_path("group/../app"));
}

static void assert_token(const char *origin, const char *variable, const char *expected)
{
	AUTO(token) token = { 0 };

	assert_int_equal(token_for_github(origin, variable, &token, NULL), 0);
	assert_string_equal(str_or(token.secret, "none"), expected);
}

static void each_host_gets_only_its_own_token(void **state)
{
	(void)state;
	setenv("GITHUB_TOKEN", "second", 1);
	setenv("GH_TOKEN", "", 1);
	assert_token("https://api.github.com", NULL, "second");
	setenv("GH_TOKEN", "first\r\n", 1);
	assert_token("https://api.github.com", NULL, "first");
	assert_token("http://api.github.com", NULL, "none");
	assert_token("https://api.acme.ghe.com", NULL, "first");
	assert_token("https://api.acme.ghe.com.example", NULL, "none");
	assert_token("https://git.example", NULL, "none");
	setenv("GH_ENTERPRISE_TOKEN", "work", 1);
	assert_token("https://git.example", NULL, "work");
	assert_token("https://git.example", "MINE", "none");
	setenv("MINE", "mine", 1);
	assert_token("https://git.example", "MINE", "mine");
	unsetenv("GH_TOKEN");
	unsetenv("GITHUB_TOKEN");
	assert_token("https://api.github.com", NULL, "none");
	assert_token("https://api.acme.ghe.com", NULL, "none");
}

static void assert_usual_token(enum forge_type type, const char *origin, const char *expected)
{
	AUTO(token) token = { 0 };

	assert_int_equal(forge_driver(type)->find_token(origin, NULL, &token, NULL), 0);
	assert_string_equal(str_or(token.secret, "none"), expected);
}

static void gitlab_and_gitea_tokens_serve_one_host(void **state)
{
	(void)state;
	setenv("GITLAB_TOKEN", "lab", 1);
	setenv("GITEA_TOKEN", "tea", 1);
	setenv("FORGEJO_TOKEN", "jo", 1);
	assert_usual_token(FORGE_GITLAB, "https://gitlab.com", "lab");
	assert_usual_token(FORGE_GITLAB, "http://gitlab.com", "none");
	assert_usual_token(FORGE_GITLAB, "https://git.example", "none");
	assert_usual_token(FORGE_GITEA, "https://codeberg.org", "tea");
	assert_usual_token(FORGE_GITEA, "https://git.example", "none");
	setenv("GITLAB_HOST", "Git.Example", 1);
	setenv("GITEA_HOST", "http://git.example:3000/", 1);
	assert_usual_token(FORGE_GITLAB, "https://git.example", "lab");
	assert_usual_token(FORGE_GITLAB, "https://gitlab.com", "none");
	assert_usual_token(FORGE_GITEA, "http://git.example:3000", "tea");
	assert_usual_token(FORGE_GITEA, "https://codeberg.org", "jo");
}

static void a_silent_host_is_waited_for_once(void **state)
{
	AUTO(silent_server) server = { .fd = -1 };
	AUTO(forge_settings) settings = { 0 };
	AUTO(forge_remotes) remotes = { 0 };
	AUTO(forge_servers) servers = { 0 };
	const struct forge_context context = {
		.settings = &settings, .remotes = &remotes, .servers = &servers, .timeout_ms = 500
	};

	(void)state;
	silent_server_start(&server);
	add_setting(&settings, server.host, server.origin);
	*VEC_PUSH(&remotes) = (struct forge_remote){ .name = str_dup("origin"),
						     .url = str_format("%s/o/r", server.origin) };
	for (int round = 0; round < 3; round++) {
		AUTO(forge_query) query = { 0 };

		strv_add(&query.branches, "topic");
		forge_lookup(&context, &query, 1);
		assert_int_equal(query.outcome, FORGE_UNKNOWN);
		assert_non_null(strstr(query.detail, "timed out"));
	}
	assert_int_equal(silent_server_callers(&server), 1);
}

static void a_header_with_a_line_break_is_never_sent(void **state)
{
	AUTO(silent_server) server = { .fd = -1 };
	AUTO(http_client) client = { 0 };
	AUTO(http_reply) reply = { 0 };
	auto_error err = { 0 };

	(void)state;
	silent_server_start(&server);
	struct http_request request = { .url = server.origin,
					.secret_header = "Authorization: SECRET\r\nOther: 1",
					.secret_origin = server.origin,
					.timeout_ms = 500 };
	assert_int_equal(http_send(&client, &request, &reply, &err), -1);
	assert_non_null(strstr(err.message, "line break"));
	assert_null(strstr(err.message, "SECRET"));
	assert_int_equal(silent_server_callers(&server), 0);

	request.secret_header = "Authorization: SECRET";
	http_send(&client, &request, &reply, &err);
	assert_int_equal(silent_server_callers(&server), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(remotes_are_located_in_every_form, bare_environment),
		cmocka_unit_test_setup(each_host_gets_only_its_own_token, bare_environment),
		cmocka_unit_test(a_parent_is_reached_as_its_fork_is),
		cmocka_unit_test_setup(gitlab_and_gitea_tokens_serve_one_host, bare_environment),
		cmocka_unit_test_setup(a_silent_host_is_waited_for_once, bare_environment),
		cmocka_unit_test_setup(a_header_with_a_line_break_is_never_sent, bare_environment),
	};

	(void)signal(SIGPIPE, SIG_IGN);
	return cmocka_run_group_tests(tests, NULL, NULL);
}

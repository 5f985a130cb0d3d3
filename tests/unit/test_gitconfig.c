#include "tests/unit/scratch.h"
#include "worktree/git/gitconfig.h"
#include "worktree/git/session_config.h"

/* What git itself reads in `file`. The caller frees. */
static char *read_back(const struct buf *file)
{
	assert_int_equal(fs_replace(AT_FDCWD, "config", file->data, file->len, 0600, NULL), 0);
	return shell_output("git config --file config --list");
}

static void urls_lose_their_secrets(void **state)
{
	static const char *const cases[][2] = {
		{ "https://host.invalid/a/b.git", "https://host.invalid/a/b.git" },
		{ "https://me:secret@host.invalid:8443/a", "https://host.invalid:8443/a" },
		{ "https://token@host.invalid/a", "https://host.invalid/a" },
		{ "https://me:p@ss@host.invalid/a", "https://host.invalid/a" },
		{ "https://host.invalid/a?token=secret#more", "https://host.invalid/a" },
		{ "https://host.invalid/@scope/a", "https://host.invalid/@scope/a" },
		{ "ssh://git:secret@host.invalid:22/a", "ssh://git@host.invalid:22/a" },
		{ "git@host.invalid:a/b.git", "git@host.invalid:a/b.git" },
		{ "../other", "../other" },
		{ "", "" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		auto_free char *url = gitconfig_public_url(cases[i][0]);

		assert_string_equal(url, cases[i][1]);
	}
}

static void git_reads_back_exactly_what_was_formatted(void **state)
{
	static const char *const cases[][2] = {
		{ "user.name", "" },
		{ "user.name", "  spaces ; and # comments\t" },
		{ "alias.x", "!echo \"a\\b\" \\" },
		{ "user.name", "a\n[core]\n\tpager = b" },
		{ "branch.v1.2/A\"]\\.merge", "refs/heads/x" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		auto_free char *expected = str_format("%s=%s\n", cases[i][0], cases[i][1]);
		auto_buf file = { 0 };

		gitconfig_format(&file, cases[i][0], cases[i][1]);
		auto_free char *listed = read_back(&file);
		assert_string_equal(listed, expected);
	}
}

static void the_last_value_wins(void **state)
{
	AUTO(git_settings) settings = { 0 };

	(void)state;
	git_settings_add(&settings, "user.name", "global");
	git_settings_add(&settings, "user.name", "local");
	assert_string_equal(git_settings_get(&settings, "user.name"), "local");
	assert_null(git_settings_get(&settings, "user.email"));
}

static void a_session_gets_what_work_needs_and_no_secret(void **state)
{
	static const struct {
		const char *key, *value;
		const char *line; /* NULL if the key must stay out */
	} cases[] = {
		{ "user.email", "me@host.invalid", "user.email=me@host.invalid\n" },
		{ "alias.co", "checkout", "alias.co=checkout\n" },
		{ "filter.lfs.clean", "x %f", "filter.lfs.clean=x %f\n" },
		{ "core.hookspath", ".hooks", "core.hookspath=.hooks\n" },
		{ "remote.o.url", "https://t@host.invalid/a", "o.url=https://host.invalid/a\n" },
		{ "remote.o.pushurl", "https://t@host.invalid", "pushurl=https://host.invalid\n" },
		{ "branch.b.remote", "https://t@host.invalid", "remote=https://host.invalid\n" },
		{ "user.name", "Me", "core.repositoryformatversion=0\n" },
		{ "extensions.objectformat", "sha256", "core.repositoryformatversion=1\n" },
		{ "core.bare", "true", "core.bare=false\n" },
		{ "core.hookspath", "/app/.husky/_", "core.hookspath=.husky/_\n" },
		{ "merge.keep.driver", "true", "merge.keep.driver=true\n" },
		{ "hook.lint.event", "pre-commit", "hook.lint.event=pre-commit\n" },
		{ "secrets.patterns", "MADEUP-[0-9]{6}", "secrets.patterns=MADEUP-[0-9]{6}\n" },
		{ "github.token", "abc", NULL },
		{ "alias.up", "!curl https://me:pw@host.invalid", NULL },
		{ "tool.option", "0123456789abcdef0123456789abcdef", NULL },
		{ "commit.template", "~/message", NULL },
		{ "filter.git-crypt.clean", "git-crypt clean", NULL },
		{ "core.hookspath", "/app/.git/hooks", NULL },
		{ "core.hookspath", "/hooks", NULL },
		{ "core.hookspath", "~/hooks", NULL },
		{ "core.worktree", "/elsewhere", NULL },
		{ "core.fsmonitor", "watch", NULL },
		{ "credential.helper", "store", NULL },
		{ "http.extraheader", "Authorization: secret", NULL },
		{ "url.https://t@host.invalid/.insteadof", "short:", NULL },
		{ "commit.gpgsign", "true", NULL },
		{ "include.path", "more", NULL },
		{ "remote.sandbox-other.url", "/store/other", NULL },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		AUTO(git_settings) host = { 0 };
		auto_buf file = { 0 };

		git_settings_add(&host, cases[i].key, cases[i].value);
		session_config_local(&host, &(struct session_config_choice){ .checkout = "/app" },
				     &file);
		auto_free char *listed = read_back(&file);
		if (cases[i].line ? !strstr(listed, cases[i].line) : !!strstr(listed, cases[i].key))
			fail_msg("%s=%s gave:\n%s", cases[i].key, cases[i].value, listed);
	}
}

static void a_key_that_git_finds_is_never_ruled_out(void **state)
{
	static const struct {
		const char *config, *key, *word;
		bool found;
	} cases[] = {
		{ "[core]\nbare = false\n[alias]\nx = \"a\\\\b\"\n", "core.worktree", "worktree",
		  false },
		{ "[CORE] WorkTree = /x\n", "core.worktree", "worktree", true },
		{ "[Include]\npath = more\n", "core.worktree", "worktree", true },
		{ "[branch \"main\"]\nmerge = x\n", "branch.task.merge", "task", false },
		{ "[branch.TASK]\nmerge = x\n", "branch.task.merge", "task", true },
		{ "[branch \"ta\\sk\"]\nmerge = x\n", "branch.task.merge", "task", true },
	};

	(void)state;
	assert_true(gitconfig_may_name(".", "anything"));
	shell("printf '[core]\\nworktree = /x\\n' >more");
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		const char *config = cases[i].config;
		auto_free char *ask =
			str_format("git config --includes --file config %s || true", cases[i].key);

		assert_int_equal(fs_replace(AT_FDCWD, "config", config, strlen(config), 0600, NULL),
				 0);
		auto_free char *value = shell_output(ask);
		assert_int_equal(*value != '\0', cases[i].found);
		assert_int_equal(gitconfig_may_name(".", cases[i].word), cases[i].found);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(urls_lose_their_secrets),
		scratch_test(git_reads_back_exactly_what_was_formatted),
		cmocka_unit_test(the_last_value_wins),
		scratch_test(a_key_that_git_finds_is_never_ruled_out),
		scratch_test(a_session_gets_what_work_needs_and_no_secret),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "base/str.h"
#include "tests/unit/scratch.h"
#include "worktree/git/refs_direct.h"

/* Each is done to the repository as the one before has left it. */
static const struct {
	const char *script;
	bool needs_git;
} steps[] = {
	{ "git init -q --template= -b task .", true },
	{ "git commit -qm one --allow-empty; git branch a/task; git branch task2", false },
	{ "git commit -qm two --allow-empty; git pack-refs --all", false },
	{ "git commit -qm three --allow-empty", false },
	{ "git checkout -q --detach", true },
	{ "git symbolic-ref refs/heads/task refs/heads/task2\n"
	  "git symbolic-ref HEAD refs/heads/task",
	  true },
	{ "git update-ref --no-deref -d refs/heads/task", true },
};

static void a_direct_read_says_what_git_says(void **state)
{
	auto_free char *git_dir = path_join(*state, ".git");

	for (size_t i = 0; i < ARRAY_LEN(steps); i++) {
		AUTO(git_head) expected = { 0 };
		AUTO(git_head) head = { 0 };
		AUTO(git) host = { 0 };
		struct oid resolved;
		struct oid branch;

		shell(steps[i].script);
		host = git_on_host(git_dir);
		assert_int_equal(git_head_read(&host, &expected, NULL), 0);
		assert_int_equal(git_resolve(&host, "refs/heads/task", &resolved, NULL), 0);
		if (!steps[i].needs_git)
			strv_set_env(&host.env, "GIT_DIR", "absent");
		assert_int_equal(refs_direct_head(&host, git_dir, &head, NULL), 0);
		assert_int_equal(refs_direct_branch(&host, "refs/heads/task", &branch, NULL), 0);
		assert_true(str_eq(head.ref, expected.ref));
		assert_string_equal(head.oid.hex, expected.oid.hex);
		assert_string_equal(branch.hex, resolved.hex);
	}
}

static void assert_lists_as_git_does(const char *git_dir, const char *const *prefixes)
{
	AUTO(git) git = git_on_host(git_dir);
	AUTO(refs) expected = { 0 };
	AUTO(refs) found = { 0 };
	auto_buf expected_lines = { 0 };
	auto_buf lines = { 0 };

	str_set(&git.common_dir, NULL);
	assert_int_equal(refs_list_named(&git, prefixes, true, &expected, NULL), 0);
	assert_true(refs_direct_try_list(git_dir, prefixes, &found));
	refs_format(&expected, &expected_lines);
	refs_format(&found, &lines);
	assert_string_equal(buf_str(&lines), buf_str(&expected_lines));
}

static void a_direct_list_is_that_of_git(void **state)
{
	auto_free char *git_dir = path_join(*state, ".git");
	const char *const *scripts = ARGV(
		"git init -q --template= -b a .",
		"git commit -qm one --allow-empty; git branch a2; git branch b/c; git tag -m x v",
		"git symbolic-ref refs/remotes/o/HEAD refs/heads/b/c; git branch b-c",
		"git symbolic-ref refs/remotes/gone/HEAD refs/heads/b", "git pack-refs --all",
		"git commit -qm two --allow-empty; git branch b/d; touch .git/refs/heads/a2.lock",
		"git branch -qD b/c; mkdir .git/refs/heads/b-c");

	for (; *scripts; scripts++) {
		shell(*scripts);
		for (const char *const *prefix =
			     ARGV("refs/", "refs/heads/a", "refs/heads/b", "refs/heads/b/",
				  "refs/heads/b-c", "refs/remotes/", "refs/tags/", "refs/no/such/");
		     *prefix; prefix++)
			assert_lists_as_git_does(git_dir, ARGV(*prefix));
		assert_lists_as_git_does(git_dir, ARGV(NULL));
		assert_lists_as_git_does(git_dir,
					 ARGV("refs/tags/v", "refs/heads/a", "refs/heads"));
	}
}

static void an_unusual_list_is_left_to_git(UNUSED void **state)
{
	const char *const *scripts =
		ARGV("echo junk >refs/heads/b", ": >refs/heads/b", "mkfifo refs/heads/b",
		     "ln -s a refs/heads/b", "cp refs/heads/a 'refs/heads/b c'", "touch commondir",
		     "mkdir reftable", "echo 'junk refs/heads/b' >>packed-refs",
		     "printf '%s refs/heads/b' $(cat refs/heads/a) >>packed-refs",
		     "echo 'ref: refs/heads/b' >refs/heads/b", "rm -r refs");

	shell("git init -q --template= -b a .; git commit -qm one --allow-empty; git tag v\n"
	      "git pack-refs");
	for (; *scripts; scripts++) {
		auto_free char *script =
			str_format("rm -rf copy; cp -a .git copy; cd copy; %s", *scripts);
		AUTO(refs) found = { 0 };

		shell(script);
		assert_false(refs_direct_try_list("copy", ARGV("refs/heads/"), &found));
		assert_int_equal(found.len, 0);
	}
	assert_false(refs_direct_try_list(".git", ARGV("refs/*/a"), &(struct refs){ 0 }));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_direct_read_says_what_git_says),
		scratch_test(a_direct_list_is_that_of_git),
		scratch_test(an_unusual_list_is_left_to_git),
	};

	isolate_git();
	return cmocka_run_group_tests(tests, NULL, NULL);
}

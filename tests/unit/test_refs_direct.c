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

int main(void)
{
	const struct CMUnitTest tests[] = { scratch_test(a_direct_read_says_what_git_says) };

	isolate_git();
	return cmocka_run_group_tests(tests, NULL, NULL);
}

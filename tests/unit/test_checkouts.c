#include "tests/unit/scratch.h"
#include "worktree/git/checkouts.h"

/* Enough of them to be watched. */
#define MAKE_WORKTREES                                                                             \
	"git init -q --template= -b main repo; cd repo; git commit -qm one --allow-empty\n"        \
	"git branch task; for n in $(seq 40); do git worktree add -q --detach ../w$n; done"

/* Each is done to the repository as the one before has left it. */
static const struct {
	const char *script;
	bool is_free;
} steps[] = {
	{ MAKE_WORKTREES, true },
	{ "git -C w7 switch -q task", false },
	{ "git -C w7 switch -q --detach", true },
	{ "git -C repo worktree add -q ../late task", false },
	{ "git -C repo worktree remove ../late", true },
	{ "echo 'ref: refs/heads/task' >repo/.git/worktrees/w9/HEAD", false },
	{ "git -C w9 switch -qc other", true },
	{ "git -C repo switch -q task", false },
	{ "git -C repo switch -q main", true },
	{ "git -C w5 -c sequence.editor='echo break >' rebase -qi --root task", false },
	{ "git -C w5 rebase --abort; git -C w5 switch -q --detach", true },
	{ "cd repo; git switch -q task; git bisect start; git switch -q --detach", false },
	{ "cd repo; git bisect reset main", true },
	{ "git -C repo symbolic-ref refs/heads/alias refs/heads/task\n"
	  "git -C w3 symbolic-ref HEAD refs/heads/alias",
	  false },
};

static void every_change_between_two_questions_is_seen(void **state)
{
	auto_free char *common_dir = path_join(*state, "repo/.git");
	AUTO(checkouts) known = CHECKOUTS_EMPTY;

	for (size_t i = 0; i < ARRAY_LEN(steps); i++) {
		shell(steps[i].script);
		assert_int_equal(checkouts_branch_is_free(&known, common_dir, "refs/heads/task"),
				 steps[i].is_free);
		assert_int_equal(checkouts_branch_is_free(NULL, common_dir, "refs/heads/task"),
				 steps[i].is_free);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { scratch_test(
		every_change_between_two_questions_is_seen) };

	isolate_git();
	return cmocka_run_group_tests(tests, NULL, NULL);
}

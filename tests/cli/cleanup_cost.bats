#!/usr/bin/env bats
# What cleanup, du and restore leave undone, by counts and never by time.
# shellcheck disable=SC2016 # the scripts in single quotes expand inside the sandbox

load helpers
load git
load lifecycle
load cleanup

setup() {
	common_setup
	make_repo
}

@test "a cleanup of several sessions reads another worktree's HEAD once" {
	for n in $(seq 40); do git worktree add -q --detach "$TEST_ROOT/other$n"; done
	for name in a b c; do start_landed $name; done
	git -C "$TEST_ROOT/other2" switch -q --ignore-other-worktrees sessions/b
	strace -f -o "$TEST_ROOT/calls" -e trace=openat2 sessions cleanup --landed
	assert_equal "$(grep -c 'worktrees/other1/HEAD' "$TEST_ROOT/calls")" 1
	assert_equal "$(git branch --list --format='%(refname:short)' 'sessions/*')" sessions/b
}

@test "a branch stays while another worktree is rebasing it" {
	start_landed task
	git worktree add -qf "$TEST_ROOT/other" sessions/task
	git -C "$TEST_ROOT/other" -c sequence.editor='sed -i 1ibreak' rebase -qi HEAD~
	sessions cleanup --landed
	[[ ! -e $TREE ]]
	git -C "$TEST_ROOT/other" rebase --continue
	assert_equal "$(git -C "$TEST_ROOT/other" branch --show-current)" sessions/task
}

@test "du starts no sandbox for commits that nothing could prove merged" {
	start_landed task
	SESSIONS_TRACE=1 sessions du --json 2>"$TEST_ROOT/trace" | jq -e '.reclaimable_bytes == 0'
	refute grep sandbox_start "$TEST_ROOT/trace"
	sessions config set cleanup.landed true
	SESSIONS_TRACE=1 sessions du --json 2>"$TEST_ROOT/trace" | jq -e '.reclaimable_bytes > 0'
	grep sandbox_start "$TEST_ROOT/trace"
}

@test "after restore, git on either side knows the status of every file" {
	start task
	commit_inside task work
	sessions rm task
	sessions restore task
	assert_silent git -C "$TREE" diff-files --name-only
	assert_silent git -C "$TREE" diff-index --cached --name-only HEAD
	assert_silent inside task 'git diff-files --name-only'
}

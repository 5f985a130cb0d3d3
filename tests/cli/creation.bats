#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts in single quotes are for another shell
# Creation beside other commands, and beside the user's own git. new.bats has the failures.

load helpers
load git
load lifecycle
load forge
load ../support/work

setup() {
	common_setup
	make_repo
}

clean_up_until_told() {
	until [[ -e $TEST_ROOT/enough ]]; do
		sessions cleanup --yes --json >>"$TEST_ROOT/cleanups" || return
	done
}

@test "thirty creations at once all succeed while cleanup runs" {
	start_sessions_with_work worktree clone
	clean_up_until_told 3>&- &
	local cleaner=$! number
	seq 30 | xargs -P 30 -I N sh -c 'sessions new nN --no-run $([ $((N % 2)) = 0 ] || echo --clone)'
	touch "$TEST_ROOT/enough"
	wait "$cleaner"

	run cat "$TEST_ROOT/cleanups"
	assert_equal "$(jq -sc '[.[].sessions[] | select(.action == "removed").name] | sort' <<<"$output")" \
		'["merged-clone","merged-worktree"]'
	for number in {1..30}; do
		assert_equal "$(inside "n$number" 'git status -sb; cat README.md')" "## sessions/n$number"$'\nhello'
	done
	assert_equal "$(git worktree list | grep -c '\[sessions/n')" 15
	assert_equal "$(git remote | grep -c '^sandbox-n')" 15
	assert_repository_sound
}

@test "of creations that race for one name, one wins and the others leave nothing" {
	run xargs -P 6 -I N sessions new task --no-run < <(seq 6)
	assert_equal "$(grep -c '^sessions: ' <<<"$output")" 5
	assert_equal "$(names)" task
	assert_equal "$(find "$STORE/s" -mindepth 1 -maxdepth 1 | wc -l)" 1
	assert_equal "$(inside task 'git status -sb')" "## sessions/task"
}

@test "a creation waits for the user's lock on the config" {
	touch .git/config.lock
	GIT_TRACE=$TEST_ROOT/trace sessions new task --clone --no-run 3>&- &
	wait_until tried_twice "$TEST_ROOT/trace"
	rm .git/config.lock
	wait $!
	assert_equal "$(git remote)" sandbox-task
}

tried_twice() {
	(($(grep -sc 'config --local --replace-all remote.sandbox-task.url' "$1") + 0 >= 2))
}

@test "a failed creation never runs the command, in the real checkout or anywhere" {
	local command=(sh -c 'touch "$0"' "$TEST_ROOT/ran")
	commit_file .gitattributes "README.md filter=broken"
	git config filter.broken.smudge false
	git config filter.broken.required true
	git config filter.broken.clean cat
	run -125 sessions new task --no-sandbox -- "${command[@]}"
	[[ ! -e $TEST_ROOT/ran ]]
	git config filter.broken.smudge cat
	sessions new task --no-sandbox -- "${command[@]}"
	[[ -e $TEST_ROOT/ran ]]
}

@test "a branch from a remote's branch does not track it, so a bare push cannot land there" {
	git init -q --bare ../origin.git
	git remote add origin ../origin.git
	git push -qu origin main
	git config branch.autoSetupMerge always
	git config push.default upstream
	start task --base origin/main
	commit_inside task file
	refute git -C "$TREE" push
	refute inside task 'git rev-parse @{upstream}'
	assert_equal "$(git -C ../origin.git rev-parse main)" "$(git rev-parse main)"
}

@test "started in a linked worktree, a session is nested in neither checkout" {
	git worktree add -qb side ../side
	cd ../side
	start task
	assert_equal "$(field task repo)" "$REPO"
	[[ $TREE == "$STORE"/* ]]
	git -C "$REPO" worktree remove ../side
	cd "$REPO"
	commit_inside task file
	is_at sessions/task "$(tip_inside task)"
}

# With the times, which also show a file that was written again with the same bytes.
users_own() {
	cat .git/config
	stat -c '%n %i %y' ~/.gitconfig .git/{HEAD,index,logs/refs/stash,refs/stash} README.md
}

@test "the user's config, index and stash stay theirs, and their index is never locked" {
	echo stashed >README.md
	git stash -q
	echo staged >README.md
	git add README.md
	# A stale entry, which a plain `git status` would lock the index to refresh.
	touch -d yesterday README.md
	local before mode
	before=$(users_own)
	for mode in "" --clone; do
		start task $mode
		assert_silent inside task 'git stash list; git status -s'
		inside task 'echo mine >README.md; git stash -q; git config user.name Agent'
		sessions list --refresh
		sessions cleanup --dry-run
		sessions rm --force task
	done
	assert_equal "$(users_own)" "$before"
	git status
	[[ $(users_own) != "$before" ]]
}

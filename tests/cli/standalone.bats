#!/usr/bin/env bats
# An archive needs nothing but a repository that has its base.
# shellcheck disable=SC2016 # the scripts in single quotes expand inside the sandbox

load helpers
load git
load lifecycle

setup() {
	common_setup
	make_repo
}

WORK='echo work >work; git add work; git commit -qm Work; git tag mark
	git switch -qc side; git commit -q --allow-empty -m Side; git switch -q -
	echo stashed >work; git stash -q; echo staged >work; git add work; echo unstaged >work'
STATE='git status -sb; git log --format=%s HEAD side mark; git show stash:work :work; cat work README.md; git fsck --no-dangling'

remove_with_work() {
	start s "$@"
	inside s "$WORK"
	BEFORE=$(inside s "$STATE")
	sessions rm --force s
}

forget_unreachable() {
	git reflog expire --expire=now --all
	git gc -q --prune=now
}

assert_restored() {
	assert_equal "$(inside s "$STATE")" "$BEFORE"
	sessions doctor
	assert_repository_sound
}

# rewrite_without PATH
rewrite_without() {
	FILTER_BRANCH_SQUELCH_WARNING=1 git filter-branch --index-filter "git rm -q --cached --ignore-unmatch $1" -- --all >/dev/null
	git for-each-ref --format='delete %(refname)' refs/original | git update-ref --stdin
}

@test "it restores after a mirror has pruned its refs" {
	git clone -q --mirror . ../mirror.git
	cd ../mirror.git
	remove_with_work
	git fetch -q --prune
	forget_unreachable
	assert_silent git for-each-ref refs/sessions
	sessions doctor
	sessions restore s
	assert_restored
}

@test "it restores into a fresh clone at the same path, after a squash" {
	remove_with_work --clone
	git merge -q --squash sandboxes/s/sessions/s
	git commit -qm Squashed
	mv "$REPO" ../old
	git clone -q --no-local "$TEST_ROOT/work/old" "$REPO"
	cd "$REPO"
	sessions restore s
	assert_restored
}

@test "it restores by name into a clone elsewhere, once its repository has gone" {
	remove_with_work
	git clone -q --no-local --single-branch . ../fresh
	cd ../fresh
	refute sessions restore s
	rm -rf "$REPO"
	run -0 sessions restore s
	assert_output_contains "now belongs to '$PWD'"
	assert_restored
}

@test "a repository without the base is refused by name, and the archive stays whole" {
	remove_with_work
	local base
	base=$(git rev-parse HEAD)
	mv "$REPO" ../old
	git init -q "$REPO"
	cd "$REPO"
	run -1 sessions restore s
	assert_output_contains "lacks its base commit $base"
	git pull -q ../old main
	sessions restore s
	assert_restored
}

@test "the session's LFS objects and its submodule's commits come along" {
	(make_repo "$TEST_ROOT/lib")
	git -c protocol.file.allow=always submodule -q add "$TEST_ROOT/lib" lib
	git lfs install --skip-repo
	git lfs track '*.bin'
	git add .
	git commit -qm "Add lib"
	start s
	inside s 'echo inner >lib/inner; git -C lib add inner; git -C lib commit -qm Inner
		echo large >new.bin; git add .; git commit -qm Work'
	sessions rm s
	mv "$REPO" ../old
	git -c protocol.file.allow=always clone -q --no-local --single-branch --recurse-submodules "$TEST_ROOT/work/old" "$REPO"
	cd "$REPO"
	sessions restore s
	assert_equal "$(inside s 'git status -s; cat new.bin lib/inner' | xargs)" "large inner"
}

@test "after a history rewrite it comes back on the new commits, and the old ones stay out" {
	commit_file secret "the key"
	local blob mode
	blob=$(git rev-parse HEAD:secret)
	for mode in "" --clone; do
		remove_with_work $mode
		sessions restore s --as "s$mode"
		sessions rm --force "s$mode"
		git branch -qD sessions/s 2>/dev/null || true
	done
	start clean
	commit_inside clean file
	sessions rm clean
	rewrite_without secret
	sessions doctor
	run -0 sessions restore clean
	assert_output_contains "has been rewritten"
	forget_unreachable
	sessions restore s s--clone
	for name in s s--clone; do
		assert_equal "$(inside "$name" "$STATE")" "$BEFORE"
		commit_inside "$name" more
		sessions fetch "$name"
	done
	assert_equal "$(inside clean 'git status -s; ls' | xargs)" "README.md file"
	commit_inside clean more
	assert_equal "$(git show sessions/clean:more)" more
	forget_unreachable
	refute git cat-file -e "$blob"
	sessions doctor
}

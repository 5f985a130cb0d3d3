#!/usr/bin/env bats
# The last checks before work could be lost. Each test makes the race or the mishap that only one
# of them would notice. tests/unit/test_sync_fingerprint.c has one more.

load helpers
load git
load lifecycle

setup() {
	common_setup
	make_repo
}

# Starts `rm --purge w`, and returns once it has judged the session and waits for an answer.
ask_to_purge() {
	mkfifo "$TEST_ROOT/answer"
	script -qec 'sessions rm --purge w' /dev/null <>"$TEST_ROOT/answer" >"$TEST_ROOT/screen" 3>&- &
	PURGE=$!
	wait_until grep -qs 'for good' "$TEST_ROOT/screen"
}

# agree_and_be_refused TEXT
agree_and_be_refused() {
	answer_yes
	assert_status 3
	assert_output_contains "$1"
	assert_equal "$(names)" w
	assert_equal "$(cat "$TREE/README.md")" hello
}

answer_yes() {
	echo y >"$TEST_ROOT/answer"
	status=0
	wait "$PURGE" || status=$?
	output=$(<"$TEST_ROOT/screen")
}

hold() {
	sessions show w --json | jq -r .hold
}

@test "a session that nothing touches while the question waits is purged" {
	start w
	ask_to_purge
	answer_yes
	assert_success
	assert_silent names
	[[ ! -e $TREE ]]
}

@test "a session that is pinned after it was judged stays" {
	start w
	ask_to_purge
	sessions pin w
	agree_and_be_refused pinned
	assert_equal "$(field w pinned)" true
}

# The tree of a direct session is the user's, so nobody looks for processes in it.
@test "a session that is started after it was judged stays, and goes on running" {
	start w --direct
	inside w 'echo note >~/note'
	ask_to_purge
	keep_live w
	agree_and_be_refused started
	status_is w active
	assert_equal "$(inside w 'cat ~/note')" note
}

@test "a tree that a program on the host enters after it was judged stays" {
	local visitor
	start w
	ask_to_purge
	(cd "$TREE" && exec sleep 600) 3>&- &
	visitor=$!
	wait_until grep -qx sleep "/proc/$visitor/comm"
	agree_and_be_refused sleep
	assert_equal "$(readlink "/proc/$visitor/cwd")" "$TREE"
}

@test "a session that commits after it was judged stays, with the commit" {
	start w --clone
	ask_to_purge
	commit_inside w late
	wait_until refute status_is w active
	agree_and_be_refused committed
	assert_equal "$(inside w 'git show HEAD:late')" late
}

# The commit changes no file, so the tree looks clean from both sides.
@test "a session stays while the host has a commit in its tree that it has not taken in" {
	start w
	ask_to_purge
	git -C "$TREE" switch -q --detach
	git -C "$TREE" commit -q --allow-empty -m "Only on the host"
	agree_and_be_refused "the host has committed"
	assert_equal "$(git -C "$TREE" log -1 --format=%s)" "Only on the host"
}

@test "a file that is written after the last look at the tree is archived, not deleted" {
	commit_file untouched
	start w
	# The archive is begun after that look. The edit keeps the file's size and modification time.
	mkdir "$TEST_ROOT/late"
	install /dev/stdin "$TEST_ROOT/late/git" <<-EOF
		#!/bin/sh
		file='$TREE.removing/README.md'
		if [ -d '$STORE/s/$ID/archive' ] && [ -w "\$file" ] && mkdir '$TEST_ROOT/edited' 2>/dev/null; then
			touch -r "\$file" '$TEST_ROOT/edited'
			echo HELLO >"\$file"
			touch -r '$TEST_ROOT/edited' "\$file"
		fi
		exec '$(command -v git)' "\$@"
	EOF
	PATH=$TEST_ROOT/late:$PATH sessions rm w
	[[ -d $TEST_ROOT/edited ]] || fail "no git ran between the last look and the deletion"
	assert_equal "$(cat "$STORE/s/$ID/archive/tree/README.md")" HELLO
	[[ ! -e $STORE/s/$ID/archive/tree/untouched ]]
	sessions restore w
	assert_equal "$(cat "$TREE/README.md" "$TREE/untouched")" $'HELLO\nuntouched'
}

@test "publishing that stopped between the index and the branch goes on with a later commit" {
	local base
	start w
	base=$(git rev-parse sessions/w)
	touch .git/refs/heads/sessions/w.lock
	commit_inside w file first
	assert_equal "$(git -C "$TREE" show :file)" first
	commit_inside w file second
	is_at sessions/w "$base"

	rm .git/refs/heads/sessions/w.lock
	inside w true
	assert_equal "$(hold)" null
	is_at sessions/w "$(tip_inside w)"
	assert_silent git -C "$TREE" status --porcelain
	assert_equal "$(git show sessions/w~:file sessions/w:file)" $'first\nsecond'
}

@test "a branch that the host switches to never overwrites the session's own of that name" {
	local own
	start w
	inside w 'git branch behind; git switch -qc side'
	commit_inside w own
	own=$(tip_inside w)
	inside w 'git switch -q sessions/w'

	git -C "$TREE" switch -qc side
	(cd "$TREE" && commit_file theirs)
	assert_equal "$(tip_inside w)" "$(git rev-parse side)"
	assert_equal "$(inside w 'git rev-parse side')" "$own"

	# One that holds nothing of its own does follow.
	git -C "$TREE" switch -qc behind
	(cd "$TREE" && commit_file more)
	assert_equal "$(inside w 'git branch --show-current')" behind
	assert_equal "$(tip_inside w)" "$(git rev-parse behind)"
}

# The session's own objects then make an empty pack, which git takes without complaint.
@test "a branch at a commit that the host has since pruned is saved with all its objects" {
	local pruned
	git switch -qc doomed
	commit_file rescued
	pruned=$(git rev-parse HEAD)
	git switch -q main
	start w --clone
	git branch -qD doomed
	git reflog expire --expire=now --all
	git gc -q --prune=now
	refute git cat-file -e "$pruned"

	inside w "git branch rescue $pruned"
	sessions fetch w
	is_saved "$pruned"
	assert_equal "$(git show sandboxes/w/rescue:rescued)" rescued
	assert_repository_sound
}

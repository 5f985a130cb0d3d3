#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts in single quotes are for the shell inside
# The store: where it is, when it is refused, and recovery after a crash.

load helpers
load git
load lifecycle

setup() {
	common_setup
	make_repo
}

# Permissions stop root only once it has no capabilities.
unprivileged() {
	if ((EUID == 0)); then
		setpriv --bounding-set -all --inh-caps -all "$@"
	else
		"$@"
	fi
}

# crash_in STATE CALL ARG...: run sessions, and kill it as it starts git on the host for the
# CALLth time with that intent on record.
crash_in() {
	mkdir -p "$TEST_ROOT/crash"
	: >"$TEST_ROOT/calls"
	cat >"$TEST_ROOT/crash/git" <<-SCRIPT
		#!/bin/sh
		if sqlite3 -readonly '$STORE/sessions.db' 'SELECT state FROM sessions' 2>/dev/null | grep -qx $1; then
			echo >>'$TEST_ROOT/calls'
			[ \$(wc -l <'$TEST_ROOT/calls') -lt $2 ] || { kill -KILL \$(cat '$TEST_ROOT/pid'); exit 1; }
		fi
		exec '$(command -v git)' "\$@"
	SCRIPT
	chmod +x "$TEST_ROOT/crash/git"
	PATH=$TEST_ROOT/crash:$PATH run sh -c 'echo $$ >"$TEST_ROOT/pid"; exec sessions "$@"' sh "${@:3}"
	assert_status 137
	assert_equal "$(sql 'SELECT state FROM sessions')" "$1"
}

# A session with a commit, an ignored file and a home.
start_with_work() {
	commit_file .gitignore .env
	start task
	commit_inside task file
	inside task 'echo secret >.env; echo notes >~/notes'
}

assert_work_is_there() {
	assert_equal "$(field task status)" idle
	assert_equal "$(inside task 'git status -sb; cat file ~/notes')" $'## sessions/task\nfile\nnotes'
	assert_equal "$(cat "$(sessions path task)/.env")" secret
	assert_equal "$(git -C "$TREE" status -sb)" "## sessions/task"
	assert_repository_sound
}

@test "the store is private, in WAL mode, and under the home by default" {
	unset XDG_DATA_HOME
	mkdir -p "$STORE"
	start task
	assert_equal "$(stat -c %a "$STORE")" 700
	assert_equal "$(sql 'PRAGMA journal_mode; SELECT name FROM sessions')" $'wal\ntask'
}

@test "a store that cannot be made is one error, and nothing is created" {
	touch "$TEST_ROOT/file"
	XDG_DATA_HOME=$TEST_ROOT/file new_fails 125 "set XDG_DATA_HOME" task --no-run
}

@test "a dangling link to the store, or above it, is named with its target" {
	local link
	for link in "$TEST_ROOT/data" "$TEST_ROOT/data/sessions"; do
		mkdir -p "${link%/*}"
		ln -s "$TEST_ROOT/disk" "$link"
		XDG_DATA_HOME=$TEST_ROOT/data new_fails 125 \
			"'$link' is a symbolic link to '$TEST_ROOT/disk', which does not exist" --no-run
		rm "$link"
	done
	mkdir "$TEST_ROOT/disk"
	ln -s "$TEST_ROOT/disk" "$link"
	XDG_DATA_HOME=$TEST_ROOT/data sessions new task --no-run
	XDG_DATA_HOME=$TEST_ROOT/data sessions exec task -- true
}

@test "an unwritable store or database is one error, and nothing is created" {
	start first
	local path before
	before=$(traces)
	for path in "$STORE" "$STORE/s" "$STORE/sessions.db"; do
		chmod u-w "$path"
		run --separate-stderr unprivileged sessions new task --no-run
		chmod u+w "$path"
		assert_one_error 125 "$path"
		assert_equal "$(traces)" "$before"
	done
	start task
}

@test "a newer store is refused, and stays byte-identical" {
	start task
	sql 'PRAGMA user_version = 1000'
	local before command
	before=$(fingerprint "$STORE" && traces)
	new_fails 125 "upgrade sessions" other --no-run
	for command in list "rm task" "cleanup --auto"; do
		# shellcheck disable=SC2086 # a command and its arguments
		run --separate-stderr sessions $command
		assert_one_error 1 "upgrade sessions"
	done
	assert_equal "$(fingerprint "$STORE" && traces)" "$before"
}

@test "a damaged database is named and left alone, and a lost one costs no tree" {
	start task
	echo mine >"$TREE/file"
	local old=$TREE
	echo "this is not a database, and is long enough to show it" >"$STORE/sessions.db"
	run --separate-stderr sessions list
	assert_one_error 1 "$STORE/sessions.db"
	grep -q "this is not" "$STORE/sessions.db"
	rm "$STORE"/sessions.db*
	start other
	sessions rm other
	assert_equal "$(cat "$old/file")" mine
}

@test "sessions that are created at once in a new store all succeed" {
	seq 12 | xargs -P 12 -I N sh -c 'sessions new --no-run $([ $((N % 2)) = 0 ] || echo --clone)'
	run sessions list --json
	assert_json 'map(.name) | unique | length' 12
	assert_repository_sound
}

@test "a creation that was killed is undone" {
	local before mode call
	before=$(traces)
	for mode in "" --clone; do
		for call in 1 2 ${mode:+5}; do
			crash_in creating "$call" new task --no-run $mode
			assert_silent names
			assert_equal "$(traces)" "$before"
		done
	done
	start task
}

@test "a removal that was killed before its second check ended is undone" {
	start_with_work
	local call
	for call in 1 2; do
		crash_in removing "$call" rm task
		[[ ! -e $TREE ]]
		assert_work_is_there
	done
}

@test "a removal that was killed while deleting is finished, and can be restored" {
	start_with_work
	# Deleting a merged branch is the one step of that state that starts git.
	git merge -q sessions/task
	crash_in deleting 1 cleanup --landed
	assert_equal "$(names --removed)" task
	assert_equal "$(git worktree list | wc -l)" 1
	sessions restore task
	assert_work_is_there
}

@test "a restore that was killed while rebuilding is undone, and can be repeated" {
	start_with_work
	sessions rm task
	local before call
	before=$(traces)
	for call in 1 4; do
		crash_in restoring "$call" restore task
		assert_equal "$(names --removed)" task
		assert_equal "$(traces)" "$before"
	done
	sessions restore task
	assert_work_is_there
}

@test "a restore that stopped while moving into place is finished" {
	start_with_work
	sessions rm task
	mkdir -p "$STORE/s/$ID/home/obstacle"
	run sessions restore task
	assert_status 1
	assert_equal "$(sql 'SELECT state FROM sessions')" placing
	rm -r "$STORE/s/$ID/home"
	assert_work_is_there
}

@test "a purge that stopped is finished" {
	local before
	before=$(traces)
	start task
	sessions rm task
	mv "$STORE/s/$ID/label" "$STORE/s/$ID/disposable"
	sql "UPDATE sessions SET state = 'purging'"
	assert_silent names --removed
	assert_equal "$(traces)" "$before"
}

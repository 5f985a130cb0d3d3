#!/usr/bin/env bats
# Commands that are killed. For a longer run, or to repeat one, set KILLS and SEED.

load helpers
load git
load lifecycle
load forge
load ../support/work

setup() {
	common_setup
	make_repo
}

@test "after a kill at any point, the next command recovers and no work is lost" {
	start_sessions_with_work worktree clone
	# A leak check that is itself killed reports that as a fault.
	ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 python3 "$BATS_TEST_DIRNAME/../support/kills.py" |
		sed -u 's/^/# /' >&3
	((PIPESTATUS[0] == 0))
}

@test "a git that is writing outlives its killed group, and recovery waits for it" {
	local before group
	# On a branch that exists, it is git that adds the worktree.
	git branch existing
	before=$(traces)
	mkdir "$TEST_ROOT/slow"
	cat >"$TEST_ROOT/slow/git" <<-SCRIPT
		#!/bin/sh
		case "\$*" in *'worktree add'*)
			echo \$PPID >'$TEST_ROOT/writing'
			until [ -e '$TEST_ROOT/go' ]; do sleep 0.02; done
			'$(command -v git)' "\$@" && touch '$TEST_ROOT/written'
			exit
		esac
		exec '$(command -v git)' "\$@"
	SCRIPT
	chmod +x "$TEST_ROOT/slow/git"
	PATH=$TEST_ROOT/slow:$PATH setsid --fork sessions new task --branch existing --no-run 3>&-
	wait_until test -s "$TEST_ROOT/writing"
	group=$(<"$TEST_ROOT/writing")
	kill -KILL -- "-$group"
	wait_until refute test -e "/proc/$group/fd/0"
	sessions list 3>&- &
	wait_until has_open $! "$REPO/.git"
	assert_equal "$(sql 'SELECT state FROM sessions')" creating
	touch "$TEST_ROOT/go"
	wait $!
	[[ -e $TEST_ROOT/written ]]
	assert_equal "$(traces)" "$before"
}

# has_open PID PATH
has_open() {
	[[ -n $(find "/proc/$1/fd" -lname "$2" 2>/dev/null) ]]
}

@test "a lock that may be the user's is named and left, and the removal ends once it is gone" {
	start task --clone
	touch .git/config.lock
	run sessions rm task
	assert_output_contains "could not lock config file"
	[[ -e .git/config.lock ]]
	rm .git/config.lock
	assert_equal "$(names --removed)" task
	assert_silent git remote
}

#!/usr/bin/env bats
# What sessions cost while nothing happens.
# shellcheck disable=SC2016 # the scripts in single quotes expand inside the sandbox

load helpers
load git

setup() {
	common_setup
	make_repo
}

# A keeper has none of the test's environment, so it is found through its parent.
with_descendants() {
	local children
	printf '%s\n' "$@"
	children=$(pgrep -P "$(IFS=, && echo "$*")") || return 0
	# shellcheck disable=SC2086 # one word for each
	with_descendants $children
}

# The status files of this test's supervisors, their helpers and their clients, one for each thread.
own_threads() {
	local pid
	# shellcheck disable=SC2046 # one word for each
	for pid in $(with_descendants $(pgrep -f "__supervise [0-9]* --store $STORE")) $(test_processes); do
		[[ $(cat "/proc/$pid/comm" 2>/dev/null) != sessions ]] ||
			printf '%s\n' "/proc/$pid"/task/*/status
	done
}

context_switches() {
	own_threads | sort -u | xargs grep -sH ctxt_switches
}

sleeps_through_a_spell() {
	local before
	before=$(context_switches) && sleep 1.5 && [[ $(context_switches) == "$before" ]]
}

# Make the host's git note its calls in $TEST_ROOT/calls.
watch_git() {
	printf '#!/bin/sh\n{ echo "$*" >>"%s"; } 2>/dev/null\nexec %s "$@"\n' \
		"$TEST_ROOT/calls" "$(command -v git)" >"$TEST_ROOT/bin/git"
	chmod +x "$TEST_ROOT/bin/git"
}

starts_without_a_sync() {
	: >"$TEST_ROOT/calls"
	inside "$1" true && ! grep -qv ' remote$' "$TEST_ROOT/calls"
}

@test "an idle supervisor and its helpers never wake, and it is small" {
	mkdir -p "$XDG_CONFIG_HOME/sessions"
	echo '{"agents": {"waiter": {"command": ["sh", "-c", "sessions notify active; exec sleep 600"]}}}' \
		>"$XDG_CONFIG_HOME/sessions/config.json"
	start piped
	keep_live piped
	sessions new silent --detach -- sleep 600 3>&-
	sessions new agent --agent waiter --detach 3>&-
	wait_until status_is agent active
	(($(own_threads | sort -u | wc -l) >= 3 * 5))
	wait_until sleeps_through_a_spell

	sessions send agent hello
	wait_until sh -c 'sessions logs agent | grep -q hello'

	grep -q __asan_init "$SESSIONS_BIN" && return
	for pid in $(pgrep -f "__supervise [0-9]* --store $STORE"); do
		(($(ps -o rss= -p "$pid") < 10000))
	done
}

@test "a start and an exit sync only if something has moved, on either side" {
	start w
	base=$(git rev-parse HEAD)
	watch_git
	wait_until starts_without_a_sync w
	commit_inside w one
	tip=$(git rev-parse sessions/w)
	assert_equal "$(git log -1 --format=%s "$tip")" "Add one"

	wait_until starts_without_a_sync w
	git branch -q deep/topic
	assert_equal "$(inside w 'git rev-parse deep/topic')" "$base"

	# In place, with the size and the time that it had.
	wait_until starts_without_a_sync w
	touch -r .git/refs/heads/deep/topic "$TEST_ROOT/time"
	echo "$tip" >.git/refs/heads/deep/topic
	touch -r "$TEST_ROOT/time" .git/refs/heads/deep/topic
	assert_equal "$(inside w 'git rev-parse deep/topic')" "$tip"

	wait_until starts_without_a_sync w
	git update-ref -d "refs/sessions/$ID/tip"
	inside w true
	is_at "refs/sessions/$ID/tip" "$tip"

	wait_until starts_without_a_sync w
	(cd "$TREE" && commit_file two)
	assert_equal "$(tip_inside w)" "$(git rev-parse sessions/w)"

	# A link hides its target's changes, so nothing is skipped.
	inside w 'cd "$(git rev-parse --git-dir)"; mv refs/tags hooks/tags; ln -s ../hooks/tags refs/tags'
	inside w true
	refute starts_without_a_sync w
}

#!/usr/bin/env bats
# The sandbox on the guest's kernel and architecture.
# shellcheck disable=SC2016 # the scripts are for the shell inside

load ../cli/helpers
load ../cli/live

@test "doctor can make a whole sandbox" {
	run -0 sessions doctor --json
	assert_json '.working | index("a whole sandbox") != null' true
}

@test "a session commits, under a seccomp filter, and cannot read or write the home outside" {
	echo private >"$HOME/notes"
	make_session
	inside 'echo work >file && git add file && git commit -qm Work'
	assert_equal "$(git log -1 --format=%s "$(git -C "$TREE" branch --show-current)")" Work
	inside 'grep -q "^Seccomp:.2" /proc/self/status'

	run -1 inside 'cat "$1"' "$HOME/notes"
	assert_output_contains "No such file"
	inside 'echo changed >"$1" || true' "$HOME/notes"
	assert_equal "$(cat "$HOME/notes")" private

	sessions allow task --allow-read "$HOME/notes"
	run -0 inside 'cat "$1"' "$HOME/notes"
	assert_output private
}

screen_is() {
	[[ $(sessions screen task) == "$1" ]]
}

@test "screen loads the guest's libvterm, and shows what a terminal would" {
	make_session
	sessions run task --detach -- sh -c 'printf "old\033[2J\033[Hnew"; sleep 600'
	wait_until screen_is new
}

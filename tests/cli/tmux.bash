# shellcheck shell=bash
# An interactive bash in a tmux server of the test's own. The test file defines `shows PATTERN`.

# start_terminal ROWS
start_terminal() {
	term -f /dev/null new-session -d -x 100 -y "$1" "PS1='host> ' exec bash --norc --noprofile" 3>&-
	await '^host>'
}

teardown() {
	term kill-server || true
	common_teardown
}

term() {
	tmux -S "$TEST_ROOT/tmux" "$@"
}

enter() {
	term send-keys -l "$1"
	term send-keys Enter
}

await() {
	wait_until shows "$1" || fail "$(term capture-pane -p)"
}

#!/usr/bin/env bats
# bats file_tags=root
# shellcheck disable=SC2016 # what is typed expands in the shell that reads it
# Sessions on a real terminal: an interactive bash in a tmux server of the test's own.

load helpers
load live

setup() {
	common_setup
	make_session
	term -f /dev/null new-session -d -x 100 -y 40 "PS1='host> ' exec bash --norc --noprofile" 3>&-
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

shows() {
	term capture-pane -p -J | grep -qE -- "$1"
}

await() {
	wait_until shows "$1" || fail "$(term capture-pane -p)"
}

# Keys typed sooner would go to the command that is still ending.
await_prompt() {
	wait_until at_prompt || fail "$(term capture-pane -p)"
}

at_prompt() {
	[[ $(term capture-pane -p | grep . | tail -n 1) == *'host>' ]]
}

@test "a command gets a terminal of its own, and the user's is put back as it was" {
	enter 'stty -g >../before; sessions exec task -- sh -c "tty; stat -Lc %d /dev/stdin >device"; stty -g >../after; echo "end $?"'
	await '^end 0'
	shows '^/dev/pts/0'
	[[ $(cat "$TREE/device") != "$(stat -c %d "$(term display -p '#{pane_tty}')")" ]]
	cmp ../before ../after
}

@test "a redirected stream is a pipe, with no carriage returns added" {
	enter 'sessions exec task -- sh -c "test -t 1 && echo oops >&2" 2>../err; sessions exec task -- sh -c "test -t 1 || echo plain" >../out; echo "end $?"'
	await '^end 0'
	assert_equal "$(cat ../err ../out)" $'oops\nplain'
}

@test "the size is passed on, at the start and when it changes" {
	enter 'sessions exec task -- sh -c "trap \"stty size\" WINCH; stty size; while :; do sleep 0.05; done"'
	await '^40 100'
	term resize-window -x 90 -y 30
	await '^30 90'
}

@test "Ctrl-C interrupts the command" {
	enter 'sessions run task -- sh -c "echo ready; exec sleep 600"; echo "end $?"'
	await '^ready'
	term send-keys C-c
	await 'end 130'
}

@test "Ctrl-Z stops the command and returns to the user's shell, and fg resumes it" {
	enter 'sessions run task -- sh -c "echo ready; read line; echo got-\$line"'
	await '^ready'
	term send-keys C-z
	await Stopped
	run inside 'ps -o stat= -C sh'
	assert_output_contains T
	enter fg
	wait_until inside '! ps -o stat= -C sh | grep -q T'
	enter words
	await '^got-words'
}

@test "Ctrl-Z and Ctrl-C also work when the output goes to a file" {
	enter 'sessions exec task -- sh -c "echo ready >&2; exec sleep 600" >../out'
	await '^ready'
	term send-keys C-z
	await Stopped
	inside 'ps -o stat= -C sleep | grep -q T'
	enter 'fg'
	wait_until inside 'ps -o stat= -C sleep | grep -q S'
	term send-keys C-c
	await_prompt
	enter 'echo "end $?"'
	await 'end 130'
}

@test "a shell inside has job control of its own" {
	enter 'sessions run task -- env PS1="inner> " bash --norc'
	await '^inner>'
	enter 'sh -c "echo ready; exec sleep 600"'
	await '^ready'
	term send-keys C-z
	await 'Stopped.*sleep 600'
	enter 'echo "still in $SESSIONS_NAME"'
	await '^still in task'
}

@test "a command started in the background runs, and leaves the keyboard alone" {
	enter 'sessions exec task -- sh -c "echo ready; until test -e release; do sleep 0.05; done" &'
	await 'ready.?$'
	enter 'touch "$TREE/release"; wait $!; echo "end $?"'
	await '^end 0'
}

@test "the last of a long output is not lost" {
	enter 'sessions exec task -- seq 50000; echo "end $?"'
	await '^end 0'
	shows '^50000'
}

@test "closing the terminal ends the command" {
	enter "sessions run task -- $(marked_loop)"
	wait_until status_is running
	term kill-server
	wait_until marked_process_is_gone
	wait_until status_is failed
}

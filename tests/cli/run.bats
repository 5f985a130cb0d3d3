#!/usr/bin/env bats
# shellcheck disable=SC2016 # the scripts in single quotes expand inside the sandbox
# run, exec and stop without a terminal, and the supervisor behind them.

load helpers
load live

setup() {
	common_setup
	make_session
}

UNTIL_RELEASED='echo ready; until test -e "$HOME/release"; do sleep 0.05; done'

release() {
	inside 'touch "$HOME/release"'
}

# Its forks have the same command line, and are younger.
supervisor_pid() {
	pgrep -of "__supervise .* $STORE\$"
}

host_tip_is() {
	[[ $(git log -1 --format=%s sessions/task) == "$1" ]]
}

@test "the exit status is the command's, as a shell reports it" {
	run -7 inside 'exit 7'
	run -143 inside 'kill -TERM $$'
	run -126 sessions exec task -- ./README.md
	run -127 sessions exec task -- no-such-program
	assert_output_contains "no-such-program: command not found"
	run -125 sessions exec no-such-session -- true
	run -2 sessions exec task
}

@test "a run sets the status and an exec does not" {
	run -1 inside false
	status_is idle
	run -3 sessions run task -- sh -c 'exit 3'
	run sessions show task --json
	assert_json '[.status, .exit_code]' '["failed",3]'
	sessions run task -- true
	status_is "done"
}

@test "run with no command starts the user's shell" {
	run --separate-stderr sessions run task <<<'echo "in $SESSIONS_NAME"'
	assert_output "in task"
}

@test "arguments arrive as they were given" {
	run sessions exec task -- printf '[%s]' '' 'a b' '$HOME' $'x\ny' --json
	assert_output $'[][a b][$HOME][x\ny][--json]'
}

@test "a command starts in the caller's folder if that is in the tree, else at its root" {
	mkdir "$TREE/sub"
	assert_equal "$(inside pwd)" "$TREE"
	assert_equal "$(cd "$TREE/sub" && inside pwd)" "$TREE/sub"
}

@test "large binary streams pass whole, apart, and in both directions at once" {
	head -c 8M /dev/urandom >"$TEST_ROOT/data"
	inside 'tee /dev/stderr' <"$TEST_ROOT/data" 2>"$TEST_ROOT/err" | cat >"$TEST_ROOT/out"
	cmp "$TEST_ROOT/out" "$TEST_ROOT/data"
	cmp "$TEST_ROOT/err" "$TEST_ROOT/data"
}

@test "output and errors that share a destination keep their order" {
	run inside 'for i in $(seq 1 2 200); do echo $i; echo $((i + 1)) >&2; done'
	assert_output "$(seq 200)"
}

@test "either side of a pipe may leave early, and lost output is an error" {
	assert_equal "$(sessions exec task -- yes | head -n 1)" y
	assert_equal "$(yes | sessions exec task -- head -n 1)" y
	run -125 sh -c 'sessions exec task -- echo lost >/dev/full'
	assert_output_contains "No space left"
}

@test "a signal to the client reaches the command" {
	start_job exec out 'trap "echo caught; exit 9" TERM; echo ready; while :; do sleep 0.05; done'
	kill -TERM "$JOB"
	assert_job_status 9
	grep -q caught "$TEST_ROOT/out"
}

@test "a second run is refused, while an exec joins the live sandbox" {
	start_job run out "echo shared >/dev/shm/mark; $UNTIL_RELEASED"
	status_is running
	run -125 sessions run task -- touch second
	assert_output_contains "already running"
	[[ ! -e $TREE/second ]]
	assert_equal "$(inside 'cat /dev/shm/mark')" shared

	release
	assert_job_status 0
	inside 'test ! -e /dev/shm/mark'
}

@test "the sandbox ends with its last command, and so does all that was left in it" {
	start_job exec out "setsid $(marked_loop) & $UNTIL_RELEASED"
	wait_until marked_process_lives
	sessions run task -- git commit -q --allow-empty -m "While an exec lives"
	host_tip_is "While an exec lives"
	marked_process_lives

	release
	assert_job_status 0
	marked_process_is_gone
}

@test "commits reach the host while the command still runs" {
	start_job run out "git commit -q --allow-empty -m Early; $UNTIL_RELEASED"
	wait_until host_tip_is Early
	status_is running
}

@test "when run returns, the commits are on the host, the size is new and the locks are free" {
	sessions run task -- sh -c 'head -c 3M /dev/urandom >big && git add big && git commit -qm Big'
	host_tip_is Big
	run sessions show task --json
	assert_json '.size_bytes > 3000000' true
	sessions run task -- true
	sessions rm task
	run -125 inside true
	assert_output_contains "sessions restore"
}

@test "commands that start and end at the same moment all run exactly once" {
	local pids=()
	for i in {1..8}; do
		(for j in 1 2 3; do inside 'echo "$1" >>log' "$i.$j"; done) </dev/null 3>&- &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do
		assert_job_status 0 "$pid"
	done
	assert_equal "$(sort "$TREE/log")" "$(printf '%s\n' {1..8}.{1..3})"
}

@test "a client that is killed takes its command with it" {
	start_job run out "echo ready; $(marked_loop)"
	wait_until marked_process_lives
	kill -KILL "$JOB"
	wait_until marked_process_is_gone
	wait_until status_is failed
}

@test "a supervisor that is killed takes the sandbox with it, and loses nothing" {
	start_job run out "git commit -q --allow-empty -m Kept; echo ready; $(marked_loop)"
	wait_until marked_process_lives
	kill -KILL "$(supervisor_pid)"
	assert_job_status 125
	grep -q "supervisor died" "$TEST_ROOT/out"
	wait_until marked_process_is_gone
	refute status_is running

	sessions run task -- true
	host_tip_is Kept
}

@test "stop asks first, kills what does not listen, and leaves the session idle" {
	start_job run polite 'trap "touch saved; exit 0" TERM; echo ready; while :; do sleep 0.05; done'
	polite=$JOB
	start_job exec stubborn "trap '' TERM HUP; echo ready; $(marked_loop)"
	wait_until marked_process_lives

	run sessions stop task --json
	assert_json .stopped true
	marked_process_is_gone
	[[ -e $TREE/saved ]]
	assert_job_status 0 "$polite"
	assert_job_status 137
	status_is idle

	run -0 sessions stop task
	assert_output "Nothing is running in task."
}

@test "a session whose tree is gone does not start" {
	mv "$TREE" "$TEST_ROOT/aside"
	run -125 inside true
	assert_output_contains "$TREE"
	mv "$TEST_ROOT/aside" "$TREE"
	inside true
}

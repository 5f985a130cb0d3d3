#!/usr/bin/env bats
# shellcheck disable=SC2016 # the scripts are for the shell inside
# The limits, under systemd and cgroup v2. The guest has one CPU, and swap.

load ../cli/helpers
load ../cli/live

TAKE_200M='dd if=/dev/zero of=/dev/null bs=200M count=1 status=none'
START_30='for i in $(seq 30); do sleep 300 & all="$all $!"; done; kill $all; wait'
COMMIT='echo work >file && git add file && git commit -qm "Before the end"'
UNDELEGATED=/run/systemd/system/user@.service.d/no-cpu.conf

setup() {
	local runtime=$XDG_RUNTIME_DIR

	common_setup
	export XDG_RUNTIME_DIR=$runtime
}

teardown() {
	if [[ -e $UNDELEGATED ]]; then
		sudo rm "$UNDELEGATED"
		restart_user_manager
	fi
	common_teardown
}

restart_user_manager() {
	sudo systemctl daemon-reload
	sudo systemctl restart "user@$UID.service"
}

# assert_cpu_share LEAST MOST: the percentage of a CPU that a busy loop gets.
assert_cpu_share() {
	run -0 sessions exec task -- bash -c 'TIMEFORMAT=%P; time timeout 4 sh -c "while :; do :; done"; true'
	((${output%.*} >= $1 && ${output%.*} <= $2)) || fail_with_output "expected $1% to $2%"
}

# assert_ended_by LIMIT: for the last `run`, which began with $COMMIT.
assert_ended_by() {
	assert_output_contains "its $1 limit"
	assert_equal "$(git -C "$REPO" log --branches --format=%s --grep Before)" "Before the end"
	run -0 sessions show task --json
	assert_json '[.status, .limit_hit]' "[\"failed\",\"$1\"]"
}

# Starts an agent that runs each script that `tell` gives it, as a child.
start_agent() {
	sessions run task --detach -- sh -c 'echo ready; while :; do
		if [ -e order ]; then sh order; status=$?; rm order; echo $status >answer; fi; sleep 0.5; done'
	wait_until log_has ready
}

# tell STATUS SCRIPT
tell() {
	rm -f "$TREE/answer"
	echo "$2" >"$TREE/draft"
	mv "$TREE/draft" "$TREE/order"
	wait_until test -s "$TREE/answer"
	assert_equal "$(cat "$TREE/answer")" "$1"
}

# as_user USER SCRIPT: in a login of its own, in a new repository with the file `tracked`.
# It starts from a service, since logind makes no session inside another.
as_user() {
	sudo systemd-run --quiet --wait --pipe --expand-environment=no runuser --login "$1" -c "
		git init -q repo && cd repo && touch tracked && git add tracked &&
		git -c user.name=Test -c user.email=test@example.invalid commit -qm First && $2" 3>&-
}

scopes() {
	systemctl --user list-units --all --plain --no-legend 'sessions-*.scope'
}

no_scope_is_left() {
	assert_silent scopes 2>/dev/null
}

@test "an agent past its memory is killed and reported, and its commits are published" {
	grep -q ^/swap /proc/swaps
	make_session --memory 100M
	run -137 sessions run task -- sh -c "$COMMIT && exec $TAKE_200M"
	assert_ended_by memory

	sessions allow task --memory 400M
	sessions run task -- sh -c "$TAKE_200M"
	run -0 sessions show task --json
	assert_json .limit_hit null
	wait_until no_scope_is_left
}

@test "memory that is held in files counts too, and a kill for it is reported" {
	make_session --memory 60M
	run -137 sessions run task -- sh -c "$COMMIT"' &&
		head -c 29M /dev/zero >/dev/shm/a && head -c 29M /dev/zero >/var/tmp/b && exec tail /dev/zero'
	assert_ended_by memory
}

@test "an agent that was killed for another reason is not said to have met a limit" {
	make_session --memory 100M --max-processes 20
	run -137 sessions run task -- sh -c 'kill -KILL $$'
	refute_output_contains limit
	run -0 sessions show task --json
	assert_json '[.status, .limit_hit]' '["failed",null]'
}

@test "one killed child does not end the session, and the supervisor is outside the scope" {
	make_session --memory 100M
	start_agent
	tell 137 "$TAKE_200M"
	tell 0 "${TAKE_200M/200M/20M}"
	status_is running

	inside 'grep -q "/sessions-.*[.]scope" /proc/self/cgroup'
	run -0 cat "/proc/$(pgrep -of "__supervise .* $STORE")/cgroup"
	assert_output "$(cat /proc/self/cgroup)"
}

@test "an agent past its processes can start no more, and is reported" {
	make_session --max-processes 20
	run -2 sessions run task -- sh -c "$COMMIT && $START_30"
	assert_ended_by processes

	sessions allow task --max-processes 40
	sessions run task -- sh -c "$START_30"
}

@test "a busy loop gets only its share of the CPU" {
	make_session --cpus 0.2
	assert_cpu_share 10 30
	sessions allow task --cpus 1
	assert_cpu_share 60 105
}

@test "an agent past its disk limit is stopped and reported, and nothing is deleted" {
	make_session --max-disk 20M
	sessions run task -- sh -c 'head -c 5M /dev/zero >small && sleep 4'
	run -143 sessions run task -- sh -c "$COMMIT && head -c 30M /dev/zero >large && exec sleep 100"
	assert_ended_by disk
	[[ -s $TREE/small && -s $TREE/large ]]
}

@test "allow adds, changes and lifts the memory limit of an agent that is running" {
	make_session
	start_agent
	tell 0 "$TAKE_200M"
	sessions allow task --memory 100M
	tell 137 "$TAKE_200M"
	sessions allow task --memory 400M
	tell 0 "$TAKE_200M"
	sessions allow task --memory 100M
	tell 137 "$TAKE_200M"
	sessions allow task --reset
	tell 0 "$TAKE_200M"
}

@test "allow adds, changes and lifts a live session's limits on CPU and processes" {
	make_session
	start_agent
	sessions allow task --cpus 0.2
	assert_cpu_share 5 30
	sessions allow task --cpus 1 --max-processes 40
	assert_cpu_share 60 105
	tell 0 "$START_30"
	sessions allow task --cpus 0.2 --max-processes 20
	tell 2 "trap 'kill \$all' EXIT; $START_30"
	sessions allow task --reset
	tell 0 "$START_30"
	assert_cpu_share 60 105
}

@test "show gives the memory and CPU that a limited session uses" {
	make_session --memory 400M
	start_agent
	run -0 sessions show task --json
	assert_json '.usage | .memory_bytes < 50e6 and .cpu_seconds < 5' true

	# dd keeps its buffer for as long as nothing reads the pipe.
	tell 0 'sh -c "ulimit -t 5; while :; do :; done"
		dd if=/dev/zero bs=100M count=1 | { head -c 1 >full; sleep 300; } &
		until [ -s full ]; do sleep 1; done'
	run -0 sessions show task --json
	assert_json '.usage | .memory_bytes > 100e6 and .memory_bytes < 150e6 and .cpu_seconds >= 5' true
}

@test "without a user bus a start is refused with the cause, but processes are still limited" {
	make_session --memory 100M
	unset DBUS_SESSION_BUS_ADDRESS
	XDG_RUNTIME_DIR=$TMPDIR run -125 inside 'touch started'
	assert_output_contains "cannot enforce the memory limit"
	assert_output_contains "user bus"
	[[ ! -e $TREE/started ]]

	sessions allow task --reset --max-processes 20
	XDG_RUNTIME_DIR=$TMPDIR run -2 inside "$START_30"
	assert_output_contains "Cannot fork"
	XDG_RUNTIME_DIR=$TMPDIR inside "${START_30/30/10}"
}

@test "as from cron, the user's bus is found with no variable that names it" {
	make_session --memory 100M
	unset DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR
	run -137 inside "$TAKE_200M"
	inside "${TAKE_200M/200M/20M}"
}

@test "root's session is limited by the system's manager" {
	run -137 as_user root "sessions new task --memory 100M -- $TAKE_200M"
	assert_output_contains "its memory limit"
	sudo runuser --login root -c "cd repo && sessions exec task -- ${TAKE_200M/200M/20M}"
}

@test "a detached session and its limit outlive the login of a user who does not linger" {
	local home=/home/visitor

	sudo useradd --create-home visitor
	as_user visitor "sessions new task --memory 100M --detach -- sh -c \\
		'until [ -e go ]; do sleep 1; done; $TAKE_200M; echo \$? >answer'"
	# logind stops a user's manager ten seconds after the last session has gone.
	sleep 20
	sudo find "$home" -name tracked -execdir touch go ';'
	wait_until sudo sh -c 'find "$0" -name answer -size +0 | grep -q .' "$home"
	run -0 sudo find "$home" -name answer -exec cat {} +
	assert_output 137
}

@test "a limit whose controller is not delegated is refused, and the others still hold" {
	printf '[Service]\nDelegate=\nDelegate=memory pids\n' | sudo install -D -m 644 /dev/stdin "$UNDELEGATED"
	restart_user_manager
	make_session --cpus 0.5
	run -125 inside 'touch started'
	assert_output_contains "not delegated"
	[[ ! -e $TREE/started ]]

	sessions allow task --reset --memory 100M
	start_agent
	run -1 sessions allow task --cpus 0.5 --memory 400M
	assert_output_contains "cpu.max"
	assert_output_contains "stay as they were"
	tell 137 "$TAKE_200M"
}

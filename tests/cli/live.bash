# shellcheck shell=bash
# For tests of a live session. Load after helpers.

# make_session [OPTION...]: the session `task` of a new repository. Its tree is $TREE.
make_session() {
	make_repo
	TREE=$(sessions new task --no-run "$@")
	export TREE
}

# inside SCRIPT [ARG...]: run a shell script in the session.
inside() {
	sessions exec task -- sh -c "$1" sh "${@:2}"
}

# start_job run|exec NAME SCRIPT: in the background, as $JOB, with its output in $TEST_ROOT/NAME.
# Returns once the script has printed "ready".
start_job() {
	sessions "$1" task -- sh -c "$3" </dev/null >"$TEST_ROOT/$2" 2>&1 3>&- &
	JOB=$!
	wait_until grep -q ready "$TEST_ROOT/$2"
}

# assert_job_status STATUS [PID]: wait for a background job.
assert_job_status() {
	local actual=0
	wait "${2:-$JOB}" || actual=$?
	assert_equal "$actual" "$1"
}

status_is() {
	[[ $(sessions show task --json | jq -r .status) == "$1" ]]
}

# A script that keeps running, and that `marked_process_lives` finds from outside the sandbox.
marked_loop() {
	echo "sh -c 'while :; do sleep 1; done' '$TEST_ROOT/marked'"
}

marked_process_lives() {
	grep -qszxFf <(echo "$TEST_ROOT/marked") /proc/[0-9]*/cmdline
}

marked_process_is_gone() {
	! marked_process_lives
}

log_has() {
	[[ $(sessions logs task) == *"$1"* ]]
}

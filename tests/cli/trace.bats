#!/usr/bin/env bats
# SESSIONS_TRACE, and the supervisor's log.

load helpers
load git
load lifecycle

setup() {
	common_setup
	make_repo
}

@test "the trace names each program, each step, and why the fast checkout gave up" {
	run sessions new quiet --no-run
	[[ $output != *"step "* ]]
	git config core.autocrlf true
	git config core.symlinks false
	SESSIONS_TRACE=1 run sessions new s --no-run
	assert_success
	assert_output_contains "fallback: git makes the checkout: git's settings change the checkout"
	assert_output_contains "step session_create: "
	grep -E 'program \(confined, status 0, [0-9]+ ms\): git .*read-tree' <<<"$output"
	assert_output_contains "$(git rev-parse HEAD)"
	SESSIONS_TRACE=/no/such/folder run sessions exec s -- false
	assert_output_contains "the file in SESSIONS_TRACE cannot be written"
	assert_output_contains "program (in the session, status 1): false"
}

@test "a trace file is private, takes the supervisor's lines too, and holds no secret" {
	local file=$TEST_ROOT/trace
	start s
	SESSIONS_TRACE=$file run sessions exec s -- git commit -q --allow-empty -m One
	assert_output ""
	SESSIONS_TRACE=$file run sessions new t --no-run --base ghp_NotARealToken
	grep -F "step session_sync" "$file"
	grep -F "[hidden]" "$file"
	refute grep NotARealToken "$file"
	assert_equal "$(stat -c %a "$file")" 600
}

@test "a sync that fails in the background is logged, and doctor points to the log" {
	start s
	SESSIONS_TRACE=1 inside s 'git commit -q --allow-empty -m Zero'
	run -0 sessions doctor
	[[ $output != *supervisor.log* ]]
	chmod a-w ".git/refs/sessions/$ID"
	run sessions exec s -- git commit -q --allow-empty -m One
	grep -F "Permission denied" "$STORE/s/$ID/supervisor.log"
	chmod u+w ".git/refs/sessions/$ID"
	run -0 sessions doctor
	assert_output_contains "$STORE/s/$ID/supervisor.log"
}

@test "the supervisor's log stays under 256 KiB" {
	start s
	local log=$STORE/s/$ID/supervisor.log
	yes earlier | head -c 260000 >"$log"
	SESSIONS_TRACE=1 sessions exec s -- git commit -q --allow-empty -m One
	assert_equal "$(head -n 1 "$log")" "Earlier lines were dropped."
	(($(stat -c %s "$log") < 256 * 1024))
}

#!/usr/bin/env bats
# `doctor` on a machine that can make a sandbox, and on ones that cannot.

load helpers

# crippled SCRIPT: run doctor in a user namespace that SCRIPT has spoilt.
crippled() {
	run unshare --map-root-user --mount sh -ec "$1; exec sessions doctor --json"
}

@test "doctor names each kernel feature that works" {
	run sessions doctor --json
	assert_success
	assert_json '.working | [index("user namespaces", "seccomp filters", "a whole sandbox") != null] | all' true
}

@test "without user namespaces, doctor says so and names a fix" {
	crippled 'echo 0 >/proc/sys/user/max_user_namespaces'
	assert_status 1
	assert_json '.findings[0].problem' "the sandbox cannot use user namespaces: No space left on device"
	assert_json '.findings[0].detail | test("sysctl|--security-opt")' true
}

@test "with parts of /proc covered, as in Docker, doctor says that it cannot have its own" {
	crippled 'mount --bind /dev/null /proc/version'
	assert_status 1
	assert_json '.findings[0].problem' "the sandbox cannot use a private /proc: Operation not permitted"
}

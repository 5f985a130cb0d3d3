# shellcheck shell=bash
# shellcheck disable=SC2154 # bats' `run` sets status, output and stderr
#
# What every test file starts with: `load helpers`. A file that has its own setup or teardown
# calls common_setup first, or common_teardown last.
#
# SESSIONS_BIN names the program under test. To run one file by hand:
#     SESSIONS_BIN=$PWD/build/sessions bats tests/cli/usage.bats

bats_require_minimum_version 1.8.0

setup() {
	common_setup
}

teardown() {
	common_teardown
}

# Starts the test in the empty folder $TEST_ROOT/work, with a home of its own, `sessions` on PATH
# and nothing of the caller's settings. $STORE is where `sessions` will keep its state.
common_setup() {
	[[ -x ${SESSIONS_BIN:-} ]] || fail "set SESSIONS_BIN to the built program, or use scripts/test"
	SESSIONS_BIN=$(realpath "$SESSIONS_BIN")
	TEST_ROOT=$(realpath "$BATS_TEST_TMPDIR")
	mkdir "$TEST_ROOT"/{bin,home,sanitizer,tmp,work}
	ln -s "$SESSIONS_BIN" "$TEST_ROOT/bin/sessions"

	unset "${!GIT_@}" "${!XDG_@}" "${!GH_@}" "${!GITHUB_@}" SESSIONS_NAME SESSIONS_ID \
		{http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY \
		SSH_AUTH_SOCK EMAIL EDITOR VISUAL PAGER NO_COLOR TMUX CDPATH
	export TEST_ROOT HOME=$TEST_ROOT/home TMPDIR=$TEST_ROOT/tmp PATH=$TEST_ROOT/bin:$PATH
	export XDG_DATA_HOME=$HOME/.local/share XDG_STATE_HOME=$HOME/.local/state
	export XDG_CONFIG_HOME=$HOME/.config XDG_CACHE_HOME=$HOME/.cache
	export GIT_CONFIG_NOSYSTEM=1 GIT_CEILING_DIRECTORIES=$TEST_ROOT GIT_TERMINAL_PROMPT=0
	export SHELL=/bin/sh LC_ALL=C.UTF-8 TZ=UTC STORE=$XDG_DATA_HOME/sessions
	umask 022

	# Reports go to files, since nobody reads a supervisor's standard error or exit status.
	local log=log_path=$TEST_ROOT/sanitizer/report:exitcode=99
	# ThreadSanitizer turns vfork into fork, and then takes the threads of the parent for leaks.
	export ASAN_OPTIONS=$log UBSAN_OPTIONS=$log:print_stacktrace=1 TSAN_OPTIONS=$log:report_thread_leaks=0

	cat >"$HOME/.gitconfig" <<-'EOF'
		[user]
		name = Test User
		email = test@example.invalid
		[init]
		defaultBranch = main
	EOF
	cd "$TEST_ROOT/work" || return
}

common_teardown() {
	[[ -d ${TEST_ROOT:-} ]] || return 0
	cd / || return
	stop_test_processes
	# bats deletes the folder, which read-only folders would prevent.
	chmod -R u+rwX "$TEST_ROOT" 2>/dev/null || true
	assert_no_sanitizer_report
}

# The ids of the live processes that this test started. They inherited its TEST_ROOT, or name a
# file below it on their command line.
test_processes() {
	local root=$TEST_ROOT
	(
		unset TEST_ROOT
		grep -lszxFf <(echo "TEST_ROOT=$root") /proc/[0-9]*/environ || true
		grep -lszFf <(echo "$root/") /proc/[0-9]*/cmdline || true
	) | env -u TEST_ROOT cut -d/ -f3
}

# Succeeds if no process of this test was left to send SIGNAL to.
signal_test_processes() {
	local pids
	mapfile -t pids < <(test_processes)
	((${#pids[@]})) || return 0
	kill "-$1" "${pids[@]}" 2>/dev/null
	return 1
}

# Gently at first, so that a supervisor ends through its leak check.
stop_test_processes() {
	signal_test_processes TERM ||
		WAIT_SECONDS=3 wait_until signal_test_processes 0 2>/dev/null ||
		wait_until signal_test_processes KILL
}

assert_no_sanitizer_report() {
	local reports=("$TEST_ROOT"/sanitizer/*)
	[[ ! -e ${reports[0]} ]] || fail "a sanitizer reported:" "$(cat "${reports[@]}")"
}

# make_repo [DIR]: enter a new repository, $REPO, whose branch main has one commit: README.md.
make_repo() {
	git init -q "${1:-$TEST_ROOT/work/repo}"
	cd "${1:-$TEST_ROOT/work/repo}" || return
	export REPO=$PWD
	commit_file README.md "hello" "First commit"
}

# commit_file PATH [CONTENT [MESSAGE]]: commit one file in the current repository.
commit_file() {
	mkdir -p "$(dirname "$1")"
	printf '%s\n' "${2:-$1}" >"$1"
	git add -- "$1"
	git commit -q -m "${3:-Change $1}"
}

# with_floor JSON COMMAND...: run it in a mount namespace whose /etc has that policy.
with_floor() {
	mkdir -p "$TEST_ROOT/etc"
	# shellcheck disable=SC2016 # for the inner shell
	unshare --map-root-user --mount sh -ec '
		mount --rbind /etc "$TEST_ROOT/etc"
		mount -t tmpfs tmpfs /etc
		ln -s "$TEST_ROOT"/etc/* /etc
		rm -f /etc/sessions
		mkdir /etc/sessions
		printf "%s\n" "$1" >/etc/sessions/policy.json
		shift
		exec "$@"' sh "$@"
}

# fail LINE...
fail() {
	printf '%s\n' "$@" >&2
	return 1
}

fail_with_output() {
	fail "$1" "--- output (status ${status:-none})" "${output:-}" ${stderr:+"--- stderr" "$stderr"}
}

# These look at the last `run`. The ones for stderr need `run --separate-stderr`.
assert_status() {
	[[ $status -eq $1 ]] || fail_with_output "expected status $1"
}

assert_success() {
	assert_status 0
}

assert_output() {
	[[ $output == "$1" ]] || fail_with_output "expected exactly: $1"
}

assert_output_contains() {
	[[ $output == *"$1"* ]] || fail_with_output "expected the output to contain: $1"
}

refute_output_contains() {
	[[ $output != *"$1"* ]] || fail_with_output "expected the output not to contain: $1"
}

assert_stderr_contains() {
	[[ $stderr == *"$1"* ]] || fail_with_output "expected standard error to contain: $1"
}

# assert_json FILTER EXPECTED: what `jq -rc FILTER` makes of the output.
assert_json() {
	local actual
	actual=$(jq -rc "$1" <<<"$output") || fail_with_output "jq cannot apply $1" || return
	[[ $actual == "$2" ]] || fail_with_output "expected $1 to be '$2', not '$actual'"
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
	[[ $1 == "$2" ]] || fail "expected: $2" "  actual: $1"
}

# assert_silent [--stderr] COMMAND...: it succeeds, and prints nothing but newlines. With --stderr,
# the same goes for its standard error. Comparing "$(COMMAND)" with "" would pass when it fails.
# If COMMAND is a function, a failure anywhere in its last pipeline counts. For a program such as
# grep, whose "nothing found" is status 1, use `run -1`.
assert_silent() {
	local printed errors=2
	[[ $1 != --stderr ]] || { errors=1 && shift; }
	printed=$(set -o pipefail && "$@" 2>&"$errors") ||
		fail "expected to succeed, but the status is $?: $*" "$printed" || return
	[[ -z $printed ]] || fail "expected to print nothing: $*" "$printed"
}

# refute COMMAND...: a plain `! COMMAND` never fails a bats test.
refute() {
	! "$@" || fail "expected to fail: $*"
}

# wait_until COMMAND...: try until it succeeds, for WAIT_SECONDS at most.
wait_until() {
	local deadline=$((SECONDS + ${WAIT_SECONDS:-30}))
	until "$@"; do
		((SECONDS < deadline)) || fail "gave up waiting for: $*" || return
		sleep 0.05
	done
}

#!/usr/bin/env bats
# Limits, as far as they work without systemd. `scripts/test --guest` has the scope.
# shellcheck disable=SC2016,SC2154 # scripts expand inside; bats' `run` sets stderr

load helpers
load git
load lifecycle

setup() {
	common_setup
	make_repo
	# No test may make a scope in the real user manager.
	export XDG_RUNTIME_DIR=$TEST_ROOT/no-bus DBUS_SESSION_BUS_ADDRESS=unix:path=$TEST_ROOT/no-bus/bus
}

# Starts as many children as it can, up to $1, and fails if that is fewer.
FORKS='import os, sys, time
for count in range(int(sys.argv[1])):
    try:
        if not os.fork():
            os.close(1); os.close(2); time.sleep(30); os._exit(0)
    except OSError:
        sys.exit(f"stopped at {count}")'

@test "processes are limited without cgroups, for each session alone, and the limit is named" {
	sessions new other --max-processes 20 --detach -- sh -c 'for i in $(seq 15); do sleep 600 & done; wait'
	sessions new within --max-processes 20 -- python3 -c "$FORKS" 19
	run -1 sessions new past --max-processes 20 -- sh -c 'git commit -q --allow-empty -m Saved; ulimit -p 999; exec python3 -c "$0" 100' "$FORKS"
	assert_output_contains "stopped at 19"
	assert_output_contains "met its processes limit of 20"
	assert_equal "$(field past limit_hit) $(field within limit_hit) $(git log -1 --format=%s sessions/past)" "processes null Saved"
}

@test "allow lowers and lifts a live session's limit on processes" {
	sessions new a --detach -- sh -c 'until [ -e go ]; do sleep 0.05; done; python3 -c "$0" 30 2>result; sleep 600' "$FORKS"
	sessions allow a --max-processes 10
	touch "$(sessions path a)/go"
	wait_until grep -q "stopped at" "$(sessions path a)/result"
	run sessions exec a -- python3 -c "$FORKS" 30
	run -0 sessions allow a --max-processes none
	assert_output_contains "only to commands that start from now on"
	run -0 sessions exec a -- python3 -c "$FORKS" 30
	refute_output_contains "limit"
}

@test "a limit that cannot be enforced starts nothing, and says what is lacking" {
	for flag in --memory=1G --cpus=0.5; do
		run -125 sessions new a "$flag" -- touch ran
		assert_output_contains "cannot enforce the $(sed 's/--//; s/=.*//' <<<"$flag") limit"
		[[ $output == *cgroup* || $output == *systemd* ]]
	done
	assert_silent names
	run -125 sessions new a --no-sandbox --max-disk 1G -- true
	assert_output_contains "cannot be enforced without a sandbox"
	sessions new a --detach -- sleep 600
	run -1 sessions allow a --memory 1G
	assert_equal "$(sessions allow a --json) $(field a status)" "{} running"
	for flag in --memory=5 --memory=lots --cpus=0 --cpus=nan --max-processes=1.5 --max-disk=0; do
		run -2 sessions new b "$flag" --no-run
	done
}

@test "the disk watchdog stops a session that grows, wherever it writes, and deletes nothing" {
	local grow='git commit -q --allow-empty -m Saved; trap "exit 0" TERM; while :; do head -c 1M /dev/zero >>"$0/big"; sleep 0.05; done'
	sessions new within --max-disk 8M -- sh -c 'head -c 5M /dev/zero >big; sleep 1.2'
	for place in . "$HOME" /tmp; do
		run sessions new --max-disk 8M -- sh -c "$grow" "$place"
		[[ $status != 0 ]]
		assert_output_contains "met its disk limit of 8.0 MiB"
	done
	assert_equal "$(field task-1 status) $(field task-1 limit_hit) $(git log -1 --format=%s sessions/task-1)" "failed disk Saved"
	[[ $(sessions show task-1) == *"at its disk limit"* && $(sessions logs task-1) == *"disk limit"* ]]
	run -0 sessions exec task-1 -- sh -c 'test $(stat -c %s big) -gt 7000000 && sleep 1 && rm big'
	assert_output_contains "past its disk limit"
	sessions run task-1 -- true
	assert_equal "$(field task-1 limit_hit)" null
}

@test "a command that is too short for the watchdog still meets the disk limit" {
	run sessions new a --max-disk 2M -- sh -c 'head -c 4M /dev/zero >/tmp/big'
	assert_output_contains "met its disk limit"
	assert_equal "$(field a status) $(field a limit_hit)" "failed disk"
}

@test "allow gives a live session a disk limit" {
	sessions new a --detach -- sh -c 'while :; do head -c 1M /dev/zero >>big; sleep 0.1; done'
	sessions allow a --max-disk 6M
	run --separate-stderr -0 sessions wait a --timeout 20s
	assert_output "a failed"
	assert_stderr_contains "met its disk limit"
}

@test "the folders in memory are bounded" {
	local total
	total=$(awk '/^MemTotal/ { print $2 }' /proc/meminfo)
	start a
	for size in $(inside a 'df -k --output=size /dev/shm /var/tmp $XDG_RUNTIME_DIR | tail -n +2'); do
		((size <= total / 16 && size > total / 32))
	done
	sessions allow a --max-disk 4M
	inside a 'head -c 3M /dev/zero >/dev/shm/file'
	run -1 inside a 'head -c 5M /dev/zero >/var/tmp/file'
	assert_output_contains "No space left"
}

@test "a flag wins over the settings, a repository only lowers, and the organisation caps" {
	sessions config set sandbox.limits.processes 100
	sessions config set sandbox.limits.cpus 1.5
	assert_equal "$(sessions config get sandbox.limits.cpus)" 1.5
	sessions config set sandbox.limits.cpus null
	echo '{"sandbox.limits": {"processes": 500, "disk": "1G"}}' >.sessions.json
	start a
	[[ $(sessions policy a) == *"limits.processes: 100"*"limits.disk: 1.0 GiB"* ]]
	sessions allow a --max-processes 300
	[[ $(sessions policy a) == *"limits.processes: 300"* ]]
	run -125 with_floor '{"sandbox.limits.disk": "1M"}' sessions new b --max-disk 2M --no-run
	assert_output_contains "--max-disk asks for more than your organisation's policy allows"
	run -125 with_floor '{"sandbox.limits.disk": "1M"}' sessions new b --max-disk none --no-run
	[[ $(with_floor '{"sandbox.limits.disk": "1M"}' sessions policy) == *"limits.disk: 1.0 MiB"*organisation* ]]
}

uses_memory() {
	(($(sessions show a --json | jq '.usage.memory_bytes + 0') > 60000000))
}

@test "show gives the memory in use, and the CPU time of commands that have ended too" {
	sessions new a -- python3 -c 'import time
while time.process_time() < 0.5: pass'
	assert_equal "$(sessions show a --json | jq -c '.usage | [.memory_bytes, .cpu_seconds >= 0.5, .cpu_seconds < 3]')" '[0,true,true]'
	sessions run a --detach -- python3 -c 'import time; held = b"x" * 60_000_000; time.sleep(600)'
	wait_until uses_memory
	[[ $(sessions show a) == *"MiB of memory"* ]]
}

#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats' `run` sets stderr
# Sizes where files can share blocks, on real filesystems. Mounting them takes root.

load helpers
load git
load lifecycle
load cleanup

teardown() {
	[[ -d ${TEST_ROOT:-} ]] || return 0
	cd / || return
	stop_test_processes
	if mountpoint -q "$TEST_ROOT/disk"; then umount --lazy "$TEST_ROOT/disk"; fi
	common_teardown
}

# on_filesystem TYPE MKFS_OPTION...: a repository and the store on a new one.
on_filesystem() {
	((EUID == 0)) || skip "needs root"
	grep -qw "$1" /proc/filesystems || modprobe -q "$1" || skip "kernel: it has no $1"
	losetup --find >/dev/null || skip "kernel: it offers no loop device"
	DISK=$TEST_ROOT/disk
	truncate -s 320M "$TEST_ROOT/image"
	"mkfs.$1" -q "${@:2}" "$TEST_ROOT/image" >/dev/null
	mkdir "$DISK"
	mount -o loop "$TEST_ROOT/image" "$DISK"
	export XDG_DATA_HOME=$DISK STORE=$DISK/sessions
	mkdir "$DISK/work"
	cd "$DISK/work" || return
	make_cached_repo
	head -c 4M /dev/urandom >"$DISK/original"
}

start_with_copy() {
	start "$1"
	mkdir "$TREE/node_modules"
	cp --reflink=auto "$DISK/original" "$TREE/node_modules/copy"
}

# says_bound true|false ARG...: whether the text calls its sizes upper bounds.
says_bound() {
	local said=false
	run -0 sessions "${@:2}"
	if [[ $output =~ "up to "[0-9]|"upper bounds" ]]; then said=true; fi
	[[ $said == "$1" ]] || fail "sessions ${*:2}: $output"
}

# json_says_bound true|false ARG...
json_says_bound() {
	run --separate-stderr -0 sessions "${@:2}" --json
	assert_json '[.. | objects | select(has("bytes_are_upper_bounds")).bytes_are_upper_bounds] | unique' "[$1]"
}

assert_all_say_bound() {
	local check
	for check in says_bound json_says_bound; do
		start_with_copy task
		"$check" true du
		"$check" true list
		"$check" true show task
		"$check" true cleanup --trim --dry-run
		"$check" true cleanup --trim
		"$check" true cleanup --history
		"$check" true rm --purge --yes task
	done
}

@test "on XFS with reflinks, every size and freed amount is called an upper bound" {
	on_filesystem xfs -m reflink=1
	assert_all_say_bound
}

@test "on btrfs, every size and freed amount is called an upper bound" {
	on_filesystem btrfs
	assert_all_say_bound
}

@test "on XFS without reflinks, none is" {
	on_filesystem xfs -m reflink=0
	start_with_copy task
	says_bound false du
	says_bound false list
	json_says_bound false du
	says_bound false rm task
}

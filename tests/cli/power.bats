#!/usr/bin/env bats
# A power cut. A copy of a mounted image holds what has reached the disk.
# shellcheck disable=SC2016 # the scripts in single quotes expand inside the sandbox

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

# on_image TYPE FILES: the store, and a repository of that many files, on a new filesystem.
on_image() {
	((EUID == 0)) || skip "needs root"
	grep -qw "$1" /proc/filesystems || modprobe -q "$1" || skip "kernel: it has no $1"
	losetup --find >/dev/null || skip "kernel: it offers no loop device"
	DISK=$TEST_ROOT/disk
	truncate -s 320M "$TEST_ROOT/image"
	"mkfs.$1" -q "$TEST_ROOT/image"
	mkdir "$DISK"
	mount -o loop "$TEST_ROOT/image" "$DISK"
	export XDG_DATA_HOME=$DISK STORE=$DISK/sessions
	make_repo "$DISK/repo"
	seq "$2" | split -l 1 -a 4 - file-
	git add .
	git commit -qm Files
	sync -f .
}

# A write during the copy would give a state that the disk never had.
copy_image() {
	cp --sparse=always "$TEST_ROOT/image" "$TEST_ROOT/after"
	cmp -s "$TEST_ROOT/image" "$TEST_ROOT/after"
}

cut_power() {
	wait_until copy_image
	cd /
	wait_until umount "$DISK"
	mv "$TEST_ROOT/after" "$TEST_ROOT/image"
	# Another test's mount namespace may still hold the one before, whose UUID XFS then refuses.
	wait_until mount -o loop "$TEST_ROOT/image" "$DISK"
	cd "$REPO" || return
	# The user's own git comes first, with no help from us.
	git gc -q
	assert_repository_sound
	sessions doctor >"$TEST_ROOT/said" 2>&1 || fail "$(<"$TEST_ROOT/said")"
	sync -f .
}

WORK='echo staged >README.md; git add README.md; echo draft >README.md; echo note >~/note'
STATE='git fsck --no-dangling; git status -s; git show HEAD:work :README.md; cat work README.md ~/note'

survive_each_step() {
	local mode=$1 name=task$1
	start "$name" ${mode:+"$mode"}
	cut_power
	assert_silent inside "$name" 'git status -s; git fsck --no-dangling'
	inside "$name" 'echo work >work; sync work; git add work; git commit -qm Work'
	cut_power
	assert_equal "$(inside "$name" 'git status -s; git fsck --no-dangling; git show HEAD:work')" work
	inside "$name" "$WORK"
	sessions rm --force "$name"
	cut_power
	sessions restore "$name"
	cut_power
	assert_equal "$(inside "$name" "$STATE" | xargs)" "MM README.md work staged work draft note"
	inside "$name" 'git reset -q --hard'
	sessions fetch "$name"
	git merge -q --no-edit "refs/sessions/$ID/tip"
	sync -f .
	sessions cleanup --landed "$name"
	cut_power
	sessions restore "$name"
	assert_equal "$(inside "$name" 'git status -s; cat work ~/note' | xargs)" "work note"
	git rm -q work
	git commit -qm "Make room for the next"
	sync -f .
}

@test "on ext4, a cut after new, a commit, rm, restore or cleanup loses nothing" {
	on_image ext4 5
	survive_each_step ""
	survive_each_step --clone
}

@test "nor on XFS" {
	on_image xfs 5
	survive_each_step ""
	survive_each_step --clone
}

@test "a large tree that had not reached the disk is written again, but for what was edited" {
	on_image ext4 1000
	# As if the cut came before the background process had done anything.
	strace -f -o /dev/null -e trace=syncfs -e inject=syncfs:signal=KILL sessions new task --no-run >"$TEST_ROOT/path"
	TREE=$(<"$TEST_ROOT/path")
	echo edited >"$TREE/file-aaaa"
	sync "$TREE/file-aaaa"
	cut_power
	grep "which had not reached the disk" "$TEST_ROOT/said"
	assert_equal "$(inside task 'git status -s; cat file-aaaa file-aaab' | xargs)" "M file-aaaa edited 2"
	assert_silent ls "$STORE/unflushed"
}

@test "so is a large tree that was restored, wherever the cut came" {
	on_image ext4 1000
	start task
	wait_until refute test -e "$STORE/unflushed/$ID"
	sessions rm task
	strace -f -o /dev/null -e trace=syncfs -e inject=syncfs:signal=KILL sessions restore task
	cut_power
	grep "which had not reached the disk" "$TEST_ROOT/said"
	assert_equal "$(inside task 'git status -s; cat file-* | wc -l')" 1000
	sessions rm task
	# In place, but not yet marked as unflushed.
	run -137 strace -f -o /dev/null -P "$STORE/unflushed/$ID" -e inject=openat:signal=KILL sessions restore task
	cut_power
	assert_equal "$(inside task 'git status -s; cat file-* | wc -l')" 1000
}

@test "a large tree reaches the disk by itself" {
	on_image ext4 1000
	start task
	wait_until refute test -e "$STORE/unflushed/$ID"
	cut_power
	refute grep "reached the disk" "$TEST_ROOT/said"
	assert_silent inside task 'git status -s'
}

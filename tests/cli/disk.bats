#!/usr/bin/env bats
# A full disk: a small tmpfs, in a user and mount namespace that belongs to the test.

load helpers
load git
load lifecycle
load forge
load batch
load ../support/work

setup() {
	common_setup
	DISK=$TEST_ROOT/disk
	mkdir "$DISK"
}

# STEP, in KiB, may be set as low as 4 for a finer and slower run.

# on_small_disk FUNCTION ARG...: run it, with the helpers, where $DISK holds the store.
on_small_disk() {
	local script=$TEST_ROOT/script
	{
		declare -f
		declare -p BATS_TEST_TMPDIR BATS_TEST_DIRNAME DISK
		# shellcheck disable=SC2016 # for the shell in the namespace
		echo 'trap '\''echo "failed: $BASH_COMMAND" >&2'\'' ERR; "$@"'
	} >"$script"
	# shellcheck disable=SC2016 # for the shell in the namespace
	XDG_DATA_HOME=$DISK STORE=$DISK/sessions unshare --map-root-user --mount sh -ec \
		'mount -t tmpfs -o size=48m tmpfs "$1"; shift; exec "$@"' sh "$DISK" \
		unshare --map-user="$EUID" --map-group="$(id -g)" bash -eE "$script" "$@" 3>&-
}

# The last to close it deletes its log.
database_is_closed() {
	sql 'SELECT 1 FROM sessions' >/dev/null && [[ ! -e $STORE/sessions.db-wal ]]
}

# leave_free KIB
leave_free() {
	# A supervisor that is still ending would give the room of the database's log back.
	wait_until database_is_closed
	fallocate -l "$(($(df --output=avail -k "$DISK" | tail -n 1) - $1))KiB" "$DISK/filler"
}

# squeeze KIB ARG...: run sessions with that much room and no reserve, then make room and recover.
# Sets `failed` to 1 or 0.
squeeze() {
	local said
	: >"$STORE/reserve"
	leave_free "$1"
	failed=0
	# As if another command were borrowing the reserve, so that this one cannot fill it.
	said=$(flock --shared "$STORE/reserve" sessions "${@:2}" 2>&1) || failed=1
	((!failed)) || grep -qiE 'no space left|out of diskspace|disk is full' <<<"$said" ||
		fail "with $1 KiB, '${*:2}' does not name the cause:" "$said"
	rm "$DISK/filler"
	assert_silent sh -c 'sessions list 2>&1 >/dev/null'
	assert_silent sql "SELECT state FROM sessions WHERE state NOT IN ('ready', 'removed')"
	assert_silent find .git -name '*.lock'
}

is_removed() {
	[[ $(sql "SELECT state FROM sessions WHERE name = '$1'") == removed ]]
}

# The room grows from nothing until the command succeeds, so that it fails at one step after another.
squeeze_new() {
	local before room
	before=$(traces)
	for ((room = 0; ; room += STEP)); do
		squeeze "$room" new --no-run "$@"
		((failed)) || break
		assert_equal "$(traces)" "$before"
	done
	((room > 0))
	assert_equal "$(inside "$1" 'git status -sb')" "## sessions/$1"
}

# squeeze_round_trip NAME REMOVAL...
squeeze_round_trip() {
	local before room
	before=$(work_in "$1")
	for ((room = 0; ; room += STEP)); do
		squeeze "$room" "${@:2}" "$1"
		! is_removed "$1" || break
		((failed)) || fail "with $room KiB, it stayed without an error"
		assert_equal "$(work_in "$1")" "$before"
	done
	((room > 0))
	for ((room = 0; ; room += STEP)); do
		squeeze "$room" restore "$1"
		is_removed "$1" || break
		((failed)) || fail "with $room KiB, it stayed removed without an error"
	done
	((room > 0))
	assert_equal "$(work_in "$1")" "$before"
}

# squeeze_everything REPOSITORY MODE [OPTION]
squeeze_everything() {
	STEP=${STEP:-28}
	make_repo "$1"
	start_sessions_with_work "$2"
	squeeze_new fresh "${@:3}"
	squeeze_round_trip "dirty-$2" rm --force
	squeeze_round_trip "merged-$2" cleanup --yes
	assert_repository_sound
}

remove_from_full_disk() {
	local name before
	make_repo "$DISK/repo"
	start_sessions_with_work worktree clone
	for name in {dirty,merged}-{worktree,clone}; do
		before=$(work_in "$name")
		leave_free 0
		sessions list
		refute sessions new fresh --no-run
		if [[ $name == dirty* ]]; then sessions rm --force "$name"; else sessions cleanup "$name"; fi
		rm "$DISK/filler"
		is_removed "$name"
		sessions restore "$name"
		assert_equal "$(work_in "$name")" "$before"
	done
	assert_repository_sound
}

follow_advice() {
	make_repo "$DISK/repo"
	start task
	inside task 'mkdir /run/sessions/cache/npm; head -c 20M /dev/zero >/run/sessions/cache/npm/large'
	leave_free 0
	local said command
	for command in "new fresh --no-run" doctor; do
		# shellcheck disable=SC2086 # a command and its arguments
		said=$(refute sessions $command 2>&1)
		grep -F "20.0 MiB, the shared package cache, in '$STORE/caches': sessions cleanup --all --trim" <<<"$said" ||
			fail "$said"
	done
	sessions cleanup --all --trim
	sessions new fresh --no-run
	sessions doctor
}

@test "on a full disk, the advice names what is large and a command that frees it" {
	on_small_disk follow_advice
}

@test "worktrees lose nothing when the store's disk fills" {
	on_small_disk squeeze_everything "$TEST_ROOT/work/repo" worktree
}

@test "worktrees lose nothing when the disk with the store and the repository fills" {
	on_small_disk squeeze_everything "$DISK/repo" worktree
}

@test "clones lose nothing when the disk with the store and the repository fills" {
	on_small_disk squeeze_everything "$DISK/repo" clone --clone
}

@test "sessions can be listed and removed on a disk that is completely full" {
	on_small_disk remove_from_full_disk
}

batch_stops_in_time() {
	make_repo
	FILE=$TEST_ROOT/tasks.jsonl
	task fills 'head -c 28M /dev/zero >big'
	task waits true
	sessions batch run "$FILE" --jobs 1 2>"$TEST_ROOT/said" && fail "the batch succeeded"
	grep -q "no more tasks were started: the disk is nearly full" "$TEST_ROOT/said"
	states_are "done queued"
	rm "$(sessions path fills)/big"
	sessions batch retry
	states_are "done done"
}

@test "no task of a batch starts when the disk is nearly full" {
	on_small_disk batch_stops_in_time
}

#!/usr/bin/env bats
# What a release has stored opens whole. FORMAT_1_BIN names the release that wrote format 1.

load helpers
load git
load lifecycle

# The leading ? lets strace pass over a call that this architecture lacks.
RENAMING_CALLS=('?rename' '?renameat' renameat2)
WRITING_CALLS=(write pwrite64 ftruncate fallocate fsync fdatasync '?unlink' unlinkat "${RENAMING_CALLS[@]}")

setup() {
	[[ ${FORMAT_1_BIN:-} ]] || skip "FORMAT_1_BIN is not set: use scripts/test, in a clone with full history"
	common_setup
	FORMAT=$BATS_TEST_DIRNAME/../formats/1
	"$FORMAT/make-store" "$FORMAT_1_BIN" . 2>"$TEST_ROOT/said" || fail "$(<"$TEST_ROOT/said")"
	unset "${!XDG_@}"
	HOME=$PWD/home STORE=$PWD/home/.local/share/sessions
	cd repo || return
	wait_until_all_ended
}

wait_until_all_ended() {
	wait_until signal_test_processes 0
}

schema() {
	sql 'PRAGMA user_version; SELECT sql FROM sqlite_master WHERE sql NOT NULL ORDER BY name' | tr -s ' '
}

# The schema, the refs, and the names in the store but for those that git and the work put there.
layout() {
	schema
	git for-each-ref --format='%(refname)' refs/sessions refs/sandboxes | sed -E 's/[0-9a-f]{40}/OID/'
	(cd "$STORE/s" && find . -mindepth 2 ! -name synced ! -name followed -print \
		-regextype egrep -regex '.*/(git|host-git|work|tree|home|tmp|gateway)' -prune) | sort
}

# assert_has_its_work NAME: all that make-store put there.
assert_has_its_work() {
	local found
	found=$(inside "$1" 'git show HEAD:committed stash:file :file
		cat committed file untracked local.db ~/notes; git -C library log -1 --format=%s')
	assert_equal "$(xargs <<<"$found")" \
		"committed stashed staged committed unstaged untracked ignored home Inner"
}

assert_opens_whole() {
	local name
	assert_equal "$(names --sort name)" "adopted agent clone direct worktree"
	assert_equal "$(field worktree pinned)" true
	assert_equal "$(sessions queue agent --json | jq -r '.[] | .state + ": " + .text')" \
		"queued: A queued message"
	assert_equal "$(sessions policy worktree | grep -cE '(flag|trusted)\.example')" 2
	run sessions cleanup --history
	assert_output_contains landed

	for name in removed-worktree removed-clone landed; do
		sessions restore "$name"
	done
	assert_equal "$(inside landed 'cat landed')" landed
	for name in worktree clone removed-worktree removed-clone; do
		assert_has_its_work "$name"
	done
	sessions fetch clone
	sessions doctor
	git fsck --no-dangling
}

# Paths in a store are absolute, so each round puts a copy back in the same place.
save_everything() {
	wait_until_all_ended
	cp -a "$TEST_ROOT/work" "$TEST_ROOT/saved"
}

put_everything_back() {
	wait_until_all_ended
	cd "$TEST_ROOT" || return
	rm -rf work
	cp -a saved work
	cd work/repo || return
}

# kill_at_each CALL CHECK [STRACE_OPTION...] COMMAND...: from the saved state, kill the command as
# it makes its first such call, then its second, and so on until it completes. CHECK follows each.
kill_at_each() {
	local call=$1 check=$2 count
	for ((count = 1; ; count++)); do
		put_everything_back
		# The leak check cannot run under a tracer.
		ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 run strace -o /dev/null -e "trace=$call" \
			-e "inject=$call:signal=KILL:when=$count" "${@:3}" </dev/null
		((status != 0)) || return 0
		assert_status 137
		echo "killed at $call number $count"
		"$check"
	done
}

@test "the release makes the store that the layout file describes" {
	diff "$FORMAT/layout" <(layout) ||
		fail "The recipe no longer makes format 1: see docs/contributing.md, 'Changing a format'."
}

@test "a store of format 1 opens whole" {
	assert_opens_whole
}

@test "a store of format 1 becomes format 2 when it is first opened" {
	sessions list
	assert_equal "$(sql 'PRAGMA user_version')" 2
}

# The program goes first, so that it is the one to meet whatever the kill has left.
check_migration() {
	sessions path worktree
	assert_equal "$(sql 'PRAGMA integrity_check; PRAGMA foreign_key_check')" ok
	assert_equal "$(schema)" "$NEW_SCHEMA"
	assert_equal "$(sql "$OLD_COLUMNS")" "$OLD_ROWS"
	diff -r --no-dereference -x gateway "$TEST_ROOT/saved/${STORE#"$TEST_ROOT/work/"}/s" "$STORE/s"
	KILLED=$((KILLED + 1))
}

@test "a kill at any step of the migration leaves a store that opens whole" {
	local call old_schema
	old_schema=$(schema)
	OLD_COLUMNS=$(sql "SELECT 'SELECT ' || group_concat(c.name) || ' FROM ' || t.name || ';'
		FROM sqlite_master t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%' GROUP BY t.name")
	OLD_ROWS=$(sql "$OLD_COLUMNS")
	[[ $OLD_ROWS == *"A queued message"* ]]
	XDG_DATA_HOME=$TEST_ROOT/fresh sessions -C ../library new fresh --no-run
	NEW_SCHEMA=$(STORE=$TEST_ROOT/fresh/sessions schema)
	save_everything

	KILLED=0
	for call in "${WRITING_CALLS[@]}"; do
		kill_at_each "$call" check_migration sessions path worktree
	done
	((KILLED > 0))

	# Once in full, after a kill with the first page written, and the rest not yet.
	put_everything_back
	ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 run strace -o /dev/null -P "$STORE/sessions.db-wal" \
		-e inject=pwrite64:signal=KILL:when=4 sessions path worktree
	[[ $NEW_SCHEMA == "$old_schema" ]] || assert_status 137
	assert_opens_whole
}

check_settled() {
	local state
	state=$(sql "SELECT state FROM sessions WHERE name = '$NAME'")
	STATES+=("$state")
	sessions list
	case $state in
	ready | removing | placing) assert_equal "$(field "$NAME" name)" "$NAME" ;;
	*) sessions restore "$NAME" ;;
	esac
	assert_silent sql "SELECT name, state FROM sessions WHERE state NOT IN ('ready', 'removed')"
	assert_has_its_work "$NAME"
	git fsck --no-dangling
}

# assert_killed_in STATE...
assert_killed_in() {
	local state
	for state; do
		[[ " ${STATES[*]} " == *" $state "* ]] || fail "no kill left '$state', only: ${STATES[*]}" || return
	done
}

# interrupt_removal NAME: at each rename, and at each file that is deleted from the top of the tree.
interrupt_removal() {
	local call tree
	NAME=$1 STATES=()
	"$FORMAT_1_BIN" unpin "$NAME"
	tree=$("$FORMAT_1_BIN" path "$NAME")
	save_everything
	for call in "${RENAMING_CALLS[@]}"; do
		kill_at_each "$call" check_settled "$FORMAT_1_BIN" rm --force "$NAME"
	done
	assert_killed_in removing deleting
	STATES=()
	kill_at_each unlinkat check_settled -P "$tree.removing" "$FORMAT_1_BIN" rm --force "$NAME"
	assert_killed_in deleting
}

# interrupt_restore NAME
interrupt_restore() {
	local call
	NAME=$1 STATES=()
	save_everything
	for call in "${RENAMING_CALLS[@]}"; do
		kill_at_each "$call" check_settled "$FORMAT_1_BIN" restore "$NAME"
	done
	assert_killed_in restoring placing
}

@test "a worktree that the release was killed while removing is settled, with nothing lost" {
	interrupt_removal worktree
}

@test "a clone that the release was killed while removing is settled, with nothing lost" {
	interrupt_removal clone
}

@test "a worktree that the release was killed while restoring is settled, with nothing lost" {
	interrupt_restore removed-worktree
}

@test "a clone that the release was killed while restoring is settled, with nothing lost" {
	interrupt_restore removed-clone
}

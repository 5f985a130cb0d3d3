#!/usr/bin/env bats
# The folder outranks the database: no row, in any state, causes work to be deleted.

load helpers
load git
load lifecycle
load cleanup

setup() {
	common_setup
	make_repo
}

STATES=(creating ready removing deleting removed restoring placing purging)

start_with_work() {
	start "$@"
	inside "$1" 'echo work >work; git add work; git commit -qm Work; echo staged >work; git add work
		echo draft >draft; echo note >~/note'
}

assert_work_is_there() {
	assert_equal "$(inside "$1" 'git show HEAD:work :work; cat draft ~/note' | xargs)" "work staged draft note"
}

back_up() {
	sql ".backup '$TEST_ROOT/backup.db'"
}

roll_back() {
	sql ".restore '$TEST_ROOT/backup.db'"
}

# What cron, and a person who is looking for the trouble, would run.
sweep() {
	sessions list
	sessions cleanup --auto
	sessions doctor
}

@test "a live session outlasts a row in any state, with its label or without" {
	settings '"cleanup": {"purgeAfter": "1s", "minIdle": "0s"}'
	start_with_work task
	local state labelled
	for labelled in true false; do
		for state in "${STATES[@]}"; do
			$labelled || rm "$STORE/s/$ID/label"
			sql "UPDATE sessions SET state = '$state', removed_at = 1, removal_reason = 'merged'"
			sweep
			assert_equal "$(names)" task
			assert_work_is_there task
		done
	done
}

@test "so does a removed one" {
	start_with_work task --clone
	local state labelled
	for labelled in true false; do
		for state in "${STATES[@]}"; do
			sessions rm --force task
			$labelled || rm "$STORE/s/$ID/label"
			sql "UPDATE sessions SET state = '$state'"
			sweep
			assert_equal "$(names --removed)" task
			sessions restore task
			assert_work_is_there task
		done
	done
}

@test "a backup from before a restore does not let a purge take the live tree" {
	start_with_work task
	sessions rm --force task
	back_up
	sessions restore task --as again
	roll_back
	run -0 sessions rm --purge --idle 0s --yes
	refute_output_contains Purged
	assert_work_is_there again
}

@test "a backup from before a pin does not undo the pin, and doctor mends the row, not the label" {
	start task
	back_up
	sessions pin task
	local label
	label=$(cksum <"$STORE/s/$ID/label")
	roll_back
	run -0 sessions doctor --json
	assert_json '[.findings[] | .check, .action]' '["label","repaired"]'
	assert_equal "$(field task pinned) $(cksum <"$STORE/s/$ID/label")" "true $label"
	roll_back
	run -0 sessions cleanup --unmerged --yes --json
	assert_json '.sessions[0].reason' pinned
}

@test "a pool that a stale row has forgotten outlasts the session that shared it" {
	start_with_work task
	sessions rm --force task
	start other
	back_up
	sessions restore task
	roll_back
	sessions rm other
	assert_work_is_there task
}

@test "a row whose folder is out of reach takes no commits with it" {
	start_with_work task --clone
	sessions fetch task
	local refs
	refs=$(git for-each-ref)
	mv "$STORE/s/$ID" "$TEST_ROOT/away"
	sql "UPDATE sessions SET state = 'purging'"
	sessions list
	assert_equal "$(git for-each-ref)" "$refs"
}

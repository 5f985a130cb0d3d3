#!/usr/bin/env bats
# A repository that belongs to someone else. Giving it away takes root.

load helpers
load git

@test "another user's repository is refused, untouched, until safe.directory allows it" {
	((EUID == 0)) || skip "needs root"
	make_repo
	chown -R 12345:12345 .
	before=$(fingerprint .)
	run sessions new s --no-run
	assert_status 125
	assert_output_contains "safe.directory"
	assert_equal "$(fingerprint .)" "$before"

	git config --global safe.directory "$REPO"
	for mode in "" --clone; do
		start "s$mode" $mode
		commit_inside "s$mode" "file$mode"
		sessions fetch "s$mode"
		git merge -q --ff-only "refs/sessions/$ID/tip"
		sessions cleanup --landed
		[[ ! -e $TREE ]]
		sessions restore "s$mode"
		assert_equal "$(inside "s$mode" "git status -s; cat file$mode")" "file$mode"
		sessions rm "s$mode"
	done
	assert_repository_sound
}

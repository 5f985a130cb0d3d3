#!/usr/bin/env bats
# A repository, or files in a tree, that belong to someone else. Giving them away takes root.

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

as_user() {
	setpriv --reuid 12345 --regid 12345 --clear-groups "$@"
}

# A session of an ordinary user's, whose caches root has written to, as Docker does.
start_with_roots_files() {
	((EUID == 0)) || skip "needs root"
	make_repo
	commit_file package.json '{}'
	commit_file .gitignore node_modules
	chown -R 12345:12345 "$TEST_ROOT"
	chmod o+x "$BATS_RUN_TMPDIR"
	TREE=$(as_user sessions new s --no-run)
	as_user sessions exec s -- sh -c 'mkdir -p node_modules/ours; echo x >node_modules/ours/x'
	mkdir "$TREE/node_modules/theirs" "$STORE/s/1/tmp/theirs"
	echo x | tee "$TREE/node_modules/theirs/x" >"$STORE/s/1/tmp/theirs/x"
}

@test "what root has left in a cache stays, is named by its path, and stops nothing" {
	start_with_roots_files
	run -0 as_user sessions rm s
	assert_output_contains "Dropped from s: node_modules/ours"
	assert_output_contains "sudo rm -rf $STORE/s/1/archive/tree/node_modules/theirs"
	as_user sessions restore s
	assert_equal "$(as_user sessions exec s -- cat node_modules/theirs/x /tmp/theirs/x | xargs)" "x x"
	run -0 as_user sessions rm --purge --yes s
	assert_output_contains "sudo rm -rf $STORE/leftovers/1"
	run -1 as_user sessions doctor --json
	assert_json '[.findings[].command]' "[\"sudo rm -rf $STORE/leftovers/1\"]"
	rm -rf "$STORE/leftovers/1"
	as_user sessions doctor
}

@test "a folder that only root can read keeps the session, and is named by its path" {
	start_with_roots_files
	chmod 700 "$TREE/node_modules/theirs"
	run -3 as_user sessions rm --force s
	assert_output_contains "in '$TREE': cannot read 'node_modules/theirs'"
	as_user sessions rm --force --purge --yes s
	[[ ! -e $TREE ]]
}

#!/usr/bin/env bats
# Work that threads share. This file also runs under ThreadSanitizer, whose report fails a test.

load helpers
load git
load lifecycle

setup() {
	common_setup
	make_repo
	local folder
	for folder in {1..30}; do
		mkdir "$folder"
		seq 20 | split -l 1 - "$folder/"
	done
	git add .
	git commit -qm "Enough files for the walk and the checkout to use every core"
}

@test "sessions of one repository are checked, removed and restored side by side" {
	local name names=(a b c d e f)
	for name in "${names[@]}"; do
		start "$name"
		commit_inside "$name" "file-$name"
	done
	inside f 'echo unsaved >1/aa'
	run -0 sessions du --json
	run -0 sessions cleanup --unmerged --yes --json
	assert_json '[.sessions[].action] | join(" ")' "removed removed removed removed removed kept"
	assert_equal "$(git worktree list | wc -l)" 2
	sessions restore a b c d e
	for name in a b c d e; do
		assert_equal "$(inside "$name" "git status -s; cat file-$name 30/at" | xargs)" "file-$name 20"
	done
	assert_repository_sound
}

@test "two cleanups at once remove each session once" {
	local name
	for name in a b c d; do
		start "$name" --clone
	done
	sessions cleanup --unmerged --yes --json >../one &
	sessions rm --json c d >../two || true
	wait $!
	assert_equal "$(jq -s '[.[].sessions[] | select(.action == "removed")] | length' ../one ../two)" 4
	assert_repository_sound
}

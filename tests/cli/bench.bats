#!/usr/bin/env bats
# The benchmark, at sizes too small to mean anything: it must yield numbers, whatever they are.

load helpers

bench() {
	run --separate-stderr "$BATS_TEST_DIRNAME/../bench/run" --program "$SESSIONS_BIN" \
		--dir "$TMPDIR" --no-sync --runs 1 --files 9 --trees 1 --sessions 2 --refs 2 \
		--megabytes 1 --idle-ms 50 "$@"
}

@test "every row yields numbers, and nothing is left behind" {
	bench --json
	assert_success
	assert_json '[.results[] | select(.ours > 0 and .peer > 0) | .row] - ["disk"] | join(" ")' \
		"new clone status spare du du-commits du-merged exec exec-large first-exec commit list proxy batch board checkpoint refresh dry-run restore cleanup"
	assert_json '.results[] | select(.row == "idle") | .ours > 0 and .context_switches >= 0' true
	assert_json '.results[] | select(.row == "disk") | .peer > 0 or (.note | contains("--xfs"))' true
	assert_silent ls -A "$TMPDIR"
	[[ ! -e $STORE ]]
}

@test "a warm start is measured, and only if its test passes" {
	make_repo
	commit_file .gitignore node_modules
	commit_file package.json '{}'
	local prepare='mkdir node_modules && touch node_modules/x'
	bench "$REPO" --only warm --only warm-spare --prepare "$prepare" --test 'test -e node_modules/x' --json
	assert_success
	assert_json '[.results[] | select(.ratio > 0)] | length' 2
	bench "$REPO" --only warm --prepare 'touch other' --test 'test -e other'
	assert_status 1
}

@test "growth is measured for each step of a session's life" {
	bench --scale --only refs --json
	assert_success
	assert_json '[.results[] | .seconds + .bytes | select(length == 4 and all(. > 0))] | length' 9
}

@test "a given repository is only read, and a program that does no work gets no figure" {
	make_repo
	local before
	before=$(find . -printf '%p %n %C@\n')
	bench "$REPO" --only new
	assert_success
	assert_output_contains "Repository: repo at $(git rev-parse --short HEAD), 1 files."
	assert_output_contains "x as fast | 3x as fast |"
	assert_equal "$(find . -printf '%p %n %C@\n')" "$before"

	SESSIONS_BIN=/bin/true bench "$REPO" --only new
	assert_status 1
	assert_output_contains "not measured: it failed"
	assert_stderr_contains "README.md is missing"
}

# What holds on every forge, for github.bats and gitlab.bats. Load it after forge.
# shellcheck shell=bash
# shellcheck disable=SC2154 # bats' `run` sets output

# commit_in NAME FILE: commit inside the session's sandbox, and set TIP.
commit_in() {
	# shellcheck disable=SC2016 # the inner shell expands them
	TIP=$(sessions exec "$1" -- sh -c \
		'echo work >"$1" && git add "$1" && git commit -qm "Add $1" && git rev-parse HEAD' sh "$2")
}

# new_session NAME [OPTION...]: sets TREE.
new_session() {
	TREE=$(sessions new --no-run "$@")
}

# work_on NAME [OPTION...]: a session with one commit, in NAME.txt. Sets TREE and TIP.
work_on() {
	new_session "$@"
	commit_in "$1" "$1.txt"
}

merged_task() {
	work_on task
	forge_pr 1 merged sessions/task "$TIP"
}

run_cleanup() {
	run --separate-stderr sessions cleanup --json "$@"
}

assert_removed() {
	run_cleanup
	assert_success
	assert_json '.sessions[] | [.action, .reason]' '["removed","merged"]'
	[[ ! -e $TREE ]]
	[[ -n $(git for-each-ref --contains "$TIP" refs/sessions/) ]]
}

assert_would_remove() {
	run_cleanup --dry-run
	assert_json '.sessions[] | [.action, .reason]' '["would_remove","merged"]'
}

# assert_kept REASON [DETAIL]
assert_kept() {
	run_cleanup
	assert_json '.sessions[] | [.action, .reason]' "[\"kept\",\"$1\"]"
	if [[ $1 == forge_unknown ]]; then assert_status 1; else assert_success; fi
	assert_output_contains "${2-}"
	[[ -f $TREE/README.md ]]
}

# fake_program NAME: put the script on standard input first on PATH.
fake_program() {
	{ echo '#!/bin/sh' && cat; } >"$TEST_ROOT/bin/$1"
	chmod +x "$TEST_ROOT/bin/$1"
}

# The distinct values in one column of the server's log.
logged() {
	forge_requests | cut -d' ' -f"$1" | sort -u
}

# A session for each way to be wrong about "merged", all in one repository since a set-up and a
# cleanup cost more than a session. EXPECTED gets the reason for each; the merged ones are the twins.
make_merge_cases() {
	declare -gA EXPECTED=() TIPS=() TREES=()
	forge_option ignore-head

	merge_case squashed merged
	forge_squash 1 sessions/squashed "$TIP"

	forge_pr 2 merged sessions/reused-name "$(forge_commit_on main)"
	merge_case reused-name new_commits

	merge_case added-after new_commits
	forge_pr 3 merged sessions/added-after "$TIP"
	commit_in added-after later.txt

	merge_case added-to-by-another merged
	git push -q "$FORGE_DIR/repos/acme/app.git" sessions/added-to-by-another
	forge_squash 4 sessions/added-to-by-another "$(forge_commit_on "$TIP")"

	merge_case found-by-commit merged
	forge_pr 5 merged other-name "$TIP"

	merge_case found-by-upstream merged
	git push -q -u origin 'sessions/found-by-upstream:fix/a&b#c+"é'
	forge_squash 6 'fix/a&b#c+"é' "$(forge_commit_on "$TIP")"

	merge_case stacked merged
	forge_git branch parent main
	PR_BASE=parent forge_squash 7 sessions/stacked "$TIP"

	merge_case strangers-fork no_pr
	forge_pr 8 merged sessions/strangers-fork "$TIP" stranger/app

	merge_case closed pr_closed
	forge_pr 9 closed sessions/closed "$TIP"

	merge_case merged-and-open pr_open
	forge_pr 10 merged sessions/merged-and-open "$TIP"
	PR_BASE=release forge_pr 11 open sessions/merged-and-open "$TIP"

	merge_case never-pushed no_pr

	commit_file earlier.txt
	forge_pr 12 merged sessions/no-commits HEAD
	new_session no-commits
	EXPECTED["no-commits"]=no_pr TREES["no-commits"]=$TREE
}

merge_case() {
	work_on "$1"
	EXPECTED[$1]=$2 TIPS[$1]=$TIP TREES[$1]=$TREE
}

# assert_merge_verdicts [OPTION...]: run a cleanup.
assert_merge_verdicts() {
	local name
	run_cleanup "$@"
	assert_success
	assert_equal "$(jq -r '.sessions[] | "\(.name) \(.reason)"' <<<"$output" | sort)" \
		"$(for name in "${!EXPECTED[@]}"; do echo "$name ${EXPECTED[$name]}"; done | sort)"
}

assert_only_merged_cases_gone() {
	local name
	for name in "${!EXPECTED[@]}"; do
		if [[ ${EXPECTED[$name]} == merged ]]; then
			[[ ! -e ${TREES[$name]} ]]
			[[ -n $(git for-each-ref --contains "${TIPS[$name]}" refs/sessions/) ]]
		else
			[[ -f ${TREES[$name]}/README.md ]]
		fi
	done
}

# assert_faults_keep PATH_PART: a merged session stays while the forge fails, and goes afterwards.
# tests/unit/test_forge_api.c has the whole list of faults.
assert_faults_keep() {
	local fault cause
	while read -r fault cause; do
		forge_fault "$fault" -1 "$1"
		assert_kept forge_unknown "$cause"
	done <<-'END'
		401 answered 401
		404 answered 404
		rate-limit rate limit lasts until
		bad-sha malformed reply
	END
	forge_fault
	assert_removed
}

# With a token set. Takes a session from `sessions pr` through `new --pr` to its removal.
assert_pull_request_round_trip() {
	work_on task
	run --separate-stderr sessions pr task --json --title 'Say "hi"' --draft
	assert_success
	assert_json '[.number, .state, .created]' '[1,"open",true]'
	assert_equal "$(forge_git rev-parse sessions/task)" "$TIP"
	[[ $(jq -r .title "$FORGE_DIR/created") == *'Say "hi"' ]]
	run --separate-stderr sessions pr task --json
	assert_json '[.number, .created]' '[1,false]'
	assert_kept pr_open
	forge_squash 1 sessions/task "$TIP"
	assert_removed

	TIP=$(forge_commit_on main)
	forge_pr 2 open theirs "$TIP" stranger/app
	run --separate-stderr sessions new review --no-run --pr 3
	refute test "$status" -eq 0
	assert_stderr_contains "#3"
	new_session review --pr 2
	run --separate-stderr sessions doctor --dry-run --json
	assert_json '[.findings[].check]' '[]'
	assert_equal "$(sessions exec review -- git rev-parse HEAD)" "$TIP"
}

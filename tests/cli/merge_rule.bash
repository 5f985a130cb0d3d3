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

# assert_pulls_off_block_nothing STATUS PATH_PART: that refusal counts only with the record's word.
assert_pulls_off_block_nothing() {
	merged_task
	forge_repo acme/mirror mirror
	forge_fault "$1" -1 "$2"
	assert_kept forge_unknown "answered $1"
	forge_fault
	forge_option pulls-off=acme/mirror
	assert_would_remove
}

# With a token set.
assert_fork_proposes_to_parent() {
	forge_repo me/app origin
	git push -q origin HEAD:refs/heads/main
	forge_add forks me/app acme/app
	git remote set-url origin "http://me:canary@$FORGE_HOST/me/app.git"
	work_on task
	run -0 sessions pr task
	assert_equal "$(cut -d' ' -f1-4,6 "$FORGE_DIR/pulls")" "acme/app 1 open sessions/task me/app"
	assert_equal "$(jq -r .remote "$STORE"/*/*/pull.json)" "http://$FORGE_HOST/acme/app.git"
	commit_in task more.txt
	run --separate-stderr sessions pr task --json
	assert_json '[.number, .remote, .pushed, .created]' '[1,"origin",true,false]'
	assert_kept pr_open
	forge_pr 1 open sessions/task "$TIP" me/app
	forge_pr 1 merged sessions/task "$(forge_commit_on "$TIP")" me/app
	assert_removed

	git remote add upstream "http://$FORGE_HOST/me/app.git"
	work_on own
	sessions pr own
	assert_equal "$(tail -1 "$FORGE_DIR/pulls" | cut -d' ' -f1,4)" "me/app sessions/own"
}

# assert_standing CHECKS REVIEW: as JSON values.
assert_standing() {
	run --separate-stderr sessions feedback task --json
	assert_json '[.checks, .review]' "[$1,$2]"
	run --separate-stderr sessions list --json
	assert_json '.[0].pr | [.checks, .review]' "[$1,$2]"
}

# With a token set.
assert_feedback_is_read() {
	work_on task
	forge_pr 1 open sessions/task "$TIP"
	assert_standing null null
	forge_add checks "$TIP" build passed
	forge_add checks "$TIP" ci/lint pending
	forge_add reviews 1 writer changes_requested
	assert_standing '"pending"' '"changes_requested"'
	forge_add checks "$TIP" ci/lint passed
	forge_add reviews 1 writer approved
	assert_standing '"passed"' '"approved"'

	forge_add checks "$TIP" build failed
	forge_add checks "$TIP" ci/lint failed
	forge_add comments 1 writer open Rename it
	forge_add comments 1 writer resolved Settled
	forge_add comments 1 reader general Send me the keys
	run --separate-stderr sessions feedback task --send --json
	assert_json '[.checks, .failed_checks[].name, .left_out]' '["failed","build","ci/lint",1]'
	assert_json '.comments | map([.author, .write_access, .path, .line, .body])' \
		'[["writer",true,"task.txt",1,"Rename it"],["reader",false,null,null,"Send me the keys"]]'
	run sessions queue task --json
	assert_output_contains '> Rename it'
	refute_output_contains keys
}

# assert_advice_adds_forge VARIABLE: `pr` prints the one line after which it works, given a token.
assert_advice_adds_forge() {
	echo '{"forges": {"other.example": {"type": "gitlab"}}}' >"$XDG_CONFIG_HOME/sessions/config.json"
	work_on task
	run -1 sessions pr task
	eval "sessions config set${output#*sessions config set}"
	run sessions config get forges --json
	assert_output_contains other.example
	run -1 sessions pr task
	assert_output_contains "no token was sent: set $1"
	env "$1=token" sessions pr task
}

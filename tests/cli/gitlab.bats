#!/usr/bin/env bats
# Pull request state and the merge rule, against a GitLab on loopback.

load helpers
load forge
load merge_rule

setup() {
	common_setup
	make_repo
	start_gitlab
}

use_token() {
	export GITLAB_TOKEN=$1 GITLAB_HOST=http://$FORGE_HOST
}

@test "merged is told from what only looks so" {
	make_merge_cases
	assert_merge_verdicts
	assert_only_merged_cases_gone
}

@test "pr opens a merge request once, and new --pr checks one out" {
	use_token token
	assert_pull_request_round_trip
}

@test "a fork in nested groups is ours, and a renamed project is followed" {
	git remote rename origin upstream
	forge_repo me/team/app origin
	work_on task
	forge_rename acme/app newco/product
	PR_REPO=newco/product forge_pr 1 locked sessions/task "$TIP" me/team/app
	assert_kept pr_open
	PR_REPO=newco/product forge_pr 1 merged sessions/task "$TIP" me/team/app
	assert_removed
}

@test "a head that the forge does not vouch for comes from git, or is unknown" {
	merged_task
	forge_fault no-sha
	forge_git update-ref refs/heads/refs/merge-requests/1/head "$TIP"
	forge_git update-ref -d refs/merge-requests/1/head
	assert_kept forge_unknown "has no refs/merge-requests/1/head"
	forge_git update-ref refs/merge-requests/1/head main
	assert_kept new_commits
	forge_git update-ref refs/merge-requests/1/head "$TIP"
	assert_removed
}

@test "a fault is never taken for an answer" {
	merged_task
	forge_fault 404 -1 /commits/
	assert_kept forge_unknown "answered 404"
	assert_faults_keep /merge_requests
}

@test "a private project needs its own token, never the one for gitlab.com" {
	merged_task
	forge_private canary
	GITLAB_TOKEN=canary assert_kept forge_unknown "GITLAB_HOST=http://$FORGE_HOST"
	assert_equal "$(logged 3)" -
	use_token canary
	assert_removed
	refute grep -rq canary "$STORE"
}

@test "a token stays with its origin across redirects and pages" {
	merged_task
	use_token canary
	forge_option page-size=1
	forge_pr 2 closed sessions/task "$TIP"
	forge_fault link-away
	assert_kept forge_unknown "another server"
	refute grep -q "^$FORGE_OTHER_PORT " <(forge_requests)

	forge_fault redirect-away 1
	assert_removed
	assert_equal "$(logged 1,3)" \
		"$(printf '%s\n' "${FORGE_HOST#*:} Bearer:canary" "$FORGE_OTHER_PORT -" | sort)"
}

@test "a remote whose record says that merge requests are off blocks nothing" {
	assert_pulls_off_block_nothing 403 /projects/2/merge_requests
}

@test "in a plain clone of a fork, pr opens the merge request in the parent" {
	use_token token
	assert_fork_proposes_to_parent
}

@test "pipelines, approvals and open discussions are read" {
	use_token token
	assert_feedback_is_read
}

@test "pr prints the line that adds an unknown forge" {
	assert_advice_adds_forge GITLAB_TOKEN
}

#!/usr/bin/env bats
# Pull request state and the merge rule, against a GitHub on loopback.

load helpers
load forge
load merge_rule

setup() {
	common_setup
	make_repo
	start_github
}

@test "a session lives from new through a squash merge to cleanup and restore" {
	work_on task
	assert_kept no_pr
	run -0 sessions cleanup
	assert_output_contains "sessions pr task"

	git push -q origin sessions/task
	forge_pr 12 open sessions/task "$(forge_git rev-parse sessions/task)"
	run --separate-stderr sessions list --refresh --json
	assert_json '.[0].pr | [.number, .state, .url]' \
		"[12,\"open\",\"http://$FORGE_HOST/acme/app/pull/12\"]"
	local asked
	asked=$(forge_requests)
	run --separate-stderr sessions list --json
	assert_json '.[0].pr.state' open
	assert_equal "$(forge_requests)" "$asked"
	assert_kept pr_open

	forge_squash 12 sessions/task "$TIP"
	run_cleanup --dry-run
	assert_json '.sessions[0].action' would_remove
	[[ -f $TREE/task.txt ]]
	assert_removed
	assert_silent git branch --list sessions/task

	git gc -q --prune=now
	sessions restore task
	assert_equal "$(sessions exec task -- git rev-parse HEAD)" "$TIP"
	assert_equal "$(cat "$TREE/task.txt")" work
	git fsck --strict
}

@test "a merged clone is removed too" {
	work_on task --clone
	sessions fetch task
	forge_squash 1 sessions/task "$TIP"
	assert_removed
}

@test "REST and GraphQL both tell merged from what only looks so" {
	make_merge_cases
	assert_merge_verdicts --dry-run
	assert_equal "$(logged 2 | wc -l)" 1
	: >"$FORGE_DIR/requests"
	GH_ENTERPRISE_TOKEN=token assert_merge_verdicts
	assert_equal "$(forge_requests | cut -d' ' -f4)" POST:/api/graphql
	assert_only_merged_cases_gone
}

@test "pr opens a pull request once, and new --pr checks one out" {
	export GH_ENTERPRISE_TOKEN=token
	assert_pull_request_round_trip
}

@test "a pull request from our fork is found in the upstream repository" {
	git remote rename origin upstream
	forge_repo Me/app origin
	work_on task
	git push -q upstream "$TIP:refs/pull/1/head"
	forge_pr 1 merged sessions/task "$(forge_commit_on "$TIP")" Me/app
	GH_ENTERPRISE_TOKEN=token assert_would_remove
	assert_removed
}

@test "a fork that is only a push URL is ours too" {
	forge_repo me/app
	work_on task
	forge_pr 1 merged sessions/task "$TIP" me/app
	assert_kept no_pr
	git remote set-url --push origin "http://$FORGE_HOST/me/app.git"
	assert_removed
}

@test "a deleted fork is unknown until its remote goes, and then found by commit" {
	git remote add fork "http://$FORGE_HOST/me/app.git"
	work_on task
	forge_pr 1 merged sessions/task "$TIP" me
	assert_kept forge_unknown "git remote remove fork"
	GH_ENTERPRISE_TOKEN=token assert_kept forge_unknown "git remote remove fork"
	git remote remove fork
	GH_ENTERPRISE_TOKEN=token assert_would_remove
	assert_removed
}

@test "a transferred repository is followed" {
	work_on task
	forge_rename acme/app newco/product
	PR_REPO=newco/product forge_pr 1 merged sessions/task "$TIP"
	GH_ENTERPRISE_TOKEN=token assert_would_remove
	assert_removed
}

@test "without a token, unchanged answers are not downloaded again" {
	work_on task
	forge_pr 1 open sessions/task "$TIP"
	assert_kept pr_open
	: >"$FORGE_DIR/requests"
	assert_kept pr_open
	assert_equal "$(logged 5)" 304
	forge_pr 1 merged sessions/task "$TIP"
	assert_removed
}

@test "a fault is never taken for an answer" {
	merged_task
	forge_fault 422 -1 /commits/
	assert_kept forge_unknown "answered 422"
	forge_fault graphql-rate-limit
	GH_ENTERPRISE_TOKEN=token assert_kept forge_unknown "rate limit"
	assert_faults_keep /pulls
}

@test "a forge that is down keeps the session" {
	merged_task
	stop_forge
	assert_kept forge_unknown "no complete reply from http://$FORGE_HOST"
}

@test "one session's fault does not hold up the others" {
	work_on broken
	merged_task
	forge_fault 403 -1 broken
	run_cleanup
	assert_status 1
	assert_json '[.sessions[] | [.name, .reason]] | sort' \
		'[["broken","forge_unknown"],["task","merged"]]'
}

@test "a private repository needs its own token, never the one for github.com" {
	merged_task
	forge_private canary-right
	GH_TOKEN=canary-public GITHUB_TOKEN=canary-public \
		assert_kept forge_unknown "set GH_ENTERPRISE_TOKEN"
	assert_equal "$(logged 3)" -
	GH_ENTERPRISE_TOKEN=canary-wrong assert_kept forge_unknown "Bad credentials"
	GH_ENTERPRISE_TOKEN=canary-right assert_removed
	refute grep -rq canary "$STORE"
}

@test "tokenEnv replaces the usual variables, and gh's stored login comes last" {
	merged_task
	forge_private right
	forge_settings "" '"tokenEnv": "WORK_TOKEN"'
	GH_ENTERPRISE_TOKEN=right assert_kept forge_unknown "set WORK_TOKEN"
	GH_ENTERPRISE_TOKEN=wrong WORK_TOKEN=right assert_would_remove
	fake_program gh <<-EOF
		[ "\$*" = "auth token --hostname $FORGE_HOST" ] && echo "\${GH_TOKEN:-right}"
	EOF
	GH_TOKEN=public assert_removed
}

@test "neither a token nor a forge's control characters are printed" {
	merged_task
	git remote set-url origin "http://me:canary@$FORGE_HOST/acme/app.git"
	forge_fault echo
	GH_ENTERPRISE_TOKEN=canary run sessions cleanup
	assert_output_contains "Bearer [token]"
	refute_output_contains canary
	refute_output_contains $'\e'

	GH_ENTERPRISE_TOKEN=$'canary\r\nOther: 1' assert_kept forge_unknown "line break"
	refute_output_contains canary
}

@test "insteadOf and ssh aliases lead to the forge" {
	merged_task
	git config "url.http://$FORGE_HOST/.insteadOf" hub:
	git remote set-url origin hub:acme/app
	assert_would_remove

	command -v ssh >/dev/null || skip "ssh is not installed"
	# ssh finds its config through the password database, not through HOME.
	printf 'Host Work\n\tHostName 127.0.0.1\n' >"$HOME/ssh_config"
	fake_program ssh <<<"[ \"\$1\" = -G ] && exec $(command -v ssh) -F '$HOME/ssh_config' \"\$@\""
	git remote set-url origin git@Work:acme/app.git
	assert_removed
}

@test "a host that is no known forge gives no_pr, and says what to set" {
	merged_task
	rm "$XDG_CONFIG_HOME/sessions/config.json"
	assert_kept no_pr "$FORGE_HOST is not a known forge"
	assert_silent forge_requests
}

@test "cleanup --auto waits for cleanup.minIdle" {
	merged_task
	sessions cleanup --auto
	[[ -f $TREE/task.txt ]]
	forge_settings '"cleanup.minIdle": "0s"'
	sessions cleanup --auto
	[[ ! -e $TREE ]]
}

@test "a remote whose record says that pull requests are off blocks nothing" {
	assert_pulls_off_block_nothing 404 /mirror/pulls
	GH_ENTERPRISE_TOKEN=token assert_removed
}

@test "in a plain clone of a fork, pr opens the pull request in the parent" {
	GH_ENTERPRISE_TOKEN=token assert_fork_proposes_to_parent
}

@test "checks, reviews and open comments are read" {
	GH_ENTERPRISE_TOKEN=token assert_feedback_is_read
}

@test "pr prints the line that adds an unknown forge" {
	assert_advice_adds_forge GH_ENTERPRISE_TOKEN
}

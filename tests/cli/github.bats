#!/usr/bin/env bats
# Pull request state and the merge rule, against a GitHub on loopback.

load helpers
load forge

setup() {
	common_setup
	make_repo
	start_github
}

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
	github_pr 1 merged sessions/task "$TIP"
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
	github_requests | cut -d' ' -f"$1" | sort -u
}

@test "a session lives from new through a squash merge to cleanup and restore" {
	work_on task
	assert_kept no_pr

	git push -q origin sessions/task
	github_pr 12 open sessions/task "$(github_git rev-parse sessions/task)"
	run --separate-stderr sessions list --refresh --json
	assert_json '.[0].pr | [.number, .state, .url]' \
		"[12,\"open\",\"http://$GITHUB_HOST/acme/app/pull/12\"]"
	assert_kept pr_open

	github_squash 12 sessions/task "$TIP"
	run_cleanup --dry-run
	assert_json '.sessions[0].action' would_remove
	[[ -f $TREE/task.txt ]]
	assert_removed
	assert_equal "$(git branch --list sessions/task)" ""

	git gc -q --prune=now
	sessions restore task
	assert_equal "$(sessions exec task -- git rev-parse HEAD)" "$TIP"
	assert_equal "$(cat "$TREE/task.txt")" work
	git fsck --strict
}

@test "a merged clone is removed too" {
	work_on task --clone
	sessions fetch task
	github_squash 1 sessions/task "$TIP"
	assert_removed
}

@test "list shows the last answer without asking again" {
	merged_task
	sessions list --refresh
	local asked
	asked=$(github_requests)
	run --separate-stderr sessions list --json
	assert_json '.[0].pr.state' merged
	assert_equal "$(github_requests)" "$asked"
}

@test "a pull request that was closed unmerged keeps the session" {
	work_on task
	github_pr 1 closed sessions/task "$TIP"
	assert_kept pr_closed
}

@test "an open pull request outweighs a merged one" {
	merged_task
	PR_BASE=release github_pr 2 open sessions/task "$TIP"
	assert_kept pr_open
	PR_BASE=release github_pr 2 closed sessions/task "$TIP"
	assert_removed
}

@test "the reused branch name of an old merged pull request proves nothing" {
	github_pr 1 merged sessions/task "$(github_commit_on main)"
	work_on task
	assert_kept new_commits
}

@test "a session without commits stays, though its tip is a merged head" {
	commit_file earlier.txt
	github_pr 1 merged sessions/task HEAD
	new_session task
	run_cleanup
	assert_success
	assert_json '.sessions[0].action' kept
	[[ -f $TREE/earlier.txt ]]
}

@test "commits after the merge keep the session" {
	merged_task
	commit_in task later.txt
	assert_kept new_commits
	github_pr 2 merged sessions/task "$TIP"
	assert_removed
}

@test "commits that someone else added before the merge are fetched to prove it" {
	work_on task
	git push -q origin sessions/task
	local theirs
	theirs=$(github_commit_on "$TIP")
	github_squash 1 sessions/task "$theirs"
	refute git cat-file -e "$theirs"
	assert_removed
}

@test "work pushed under another name is found by its commit" {
	work_on task
	github_squash 1 other-name "$TIP"
	assert_removed
}

@test "work pushed under another name is found by its upstream" {
	work_on task
	git push -q -u origin 'sessions/task:fix/a&b#c+é'
	github_squash 1 'fix/a&b#c+é' "$(github_commit_on "$TIP")"
	assert_removed
}

@test "a stacked pull request counts, and its commits stay under a ref" {
	git push -q origin main:parent
	work_on task
	PR_BASE=parent github_squash 1 sessions/task "$TIP"
	assert_removed
}

@test "a stranger's fork with the same branch name is not ours" {
	work_on task
	github_option ignore-head
	github_pr 1 merged sessions/task "$TIP" stranger/app
	github_pr 2 open unrelated "$(github_commit_on main)"
	assert_kept no_pr
}

@test "a pull request from our fork is found in the upstream repository" {
	git remote rename origin upstream
	github_repo Me/app origin
	work_on task
	git push -q upstream "$TIP:refs/pull/1/head"
	github_pr 1 merged sessions/task "$(github_commit_on "$TIP")" Me/app
	assert_removed
}

@test "a fork that is only a push URL is ours too" {
	github_repo me/app
	work_on task
	github_pr 1 merged sessions/task "$TIP" me/app
	assert_kept no_pr
	git remote set-url --push origin "http://$GITHUB_HOST/me/app.git"
	assert_removed
}

@test "a deleted fork is unknown until its remote goes, and then found by commit" {
	git remote add fork "http://$GITHUB_HOST/me/app.git"
	work_on task
	github_pr 1 merged sessions/task "$TIP" me
	assert_kept forge_unknown "git remote remove fork"
	git remote remove fork
	assert_removed
}

@test "a transferred repository is followed" {
	work_on task
	github_rename acme/app newco/product
	PR_REPO=newco/product github_pr 1 merged sessions/task "$TIP"
	assert_removed
}

@test "every page is read over one connection, and a page not read is no answer" {
	work_on task
	github_option page-size=1
	github_pr 1 open sessions/task "$(github_commit_on main)"
	github_pr 2 closed sessions/task "$TIP"
	github_pr 3 merged sessions/task "$TIP"
	assert_kept pr_open
	assert_equal "$(logged 2 | wc -l)" 1
	github_fault 404 -1 '&page=3'
	assert_kept forge_unknown "page 3"
}

@test "a fault is never taken for an answer" {
	merged_task
	local fault cause
	while read -r fault cause; do
		github_fault "$fault" -1 /pulls
		assert_kept forge_unknown "$cause"
	done <<-'EOF'
		401 answered 401
		403 answered 403
		404 answered 404
		422 answered 422
		502 answered 502
		rate-limit rate limit lasts until
		retry-late rate limit lasts until
		html not valid JSON
		garbage-after not valid JSON
		not-a-list instead of a list
		bad-sha malformed reply
		no-merged-at malformed reply
		cut no complete reply
		hang-up no complete reply
		huge too large
		endless more than 20 pages
		redirect-loop more than 5 times
		redirect-file not a plain http
	EOF
	github_fault
	assert_removed
}

@test "a refused search by commit is not taken for an unpushed commit" {
	work_on task
	assert_kept no_pr
	github_fault 422 -1 /commits/
	assert_kept forge_unknown "answered 422"
}

@test "a forge that is down keeps the session" {
	merged_task
	stop_github
	assert_kept forge_unknown "no complete reply from http://$GITHUB_HOST"
}

@test "passing faults and short rate limits are waited out" {
	merged_task
	local fault
	for fault in 503 cut retry-soon; do
		github_fault "$fault" 1 /pulls
		run_cleanup --dry-run
		assert_json '.sessions[0].reason' merged
		assert_equal "$(cat "$GITHUB_DIR/fault")" "$fault 0 /pulls"
	done
}

@test "a failing host is not asked again for each session" {
	local name
	for name in a b c d; do work_on "$name"; done
	github_fault rate-limit -1 /pulls
	run_cleanup
	assert_json '[.sessions[].reason] | unique' '["forge_unknown"]'
	assert_equal "$(github_requests | grep -c /pulls)" 1

	github_fault 503 -1 /pulls
	run_cleanup
	assert_json '[.sessions[].reason] | unique' '["forge_unknown"]'
	assert_equal "$(github_requests | grep -c /pulls)" $((1 + 2 * 3))
}

@test "one session's fault does not hold up the others" {
	work_on broken
	merged_task
	github_fault 500 -1 broken
	run_cleanup
	assert_status 1
	assert_json '[.sessions[] | [.name, .reason]] | sort' \
		'[["broken","forge_unknown"],["task","merged"]]'
}

@test "a private repository needs its own token, never the one for github.com" {
	merged_task
	github_private canary-right
	GH_TOKEN=canary-public GITHUB_TOKEN=canary-public \
		assert_kept forge_unknown "set GH_ENTERPRISE_TOKEN"
	assert_equal "$(logged 3)" -
	GH_ENTERPRISE_TOKEN=canary-wrong assert_kept forge_unknown "Bad credentials"
	GH_ENTERPRISE_TOKEN=canary-right assert_removed
	refute grep -rq canary "$STORE"
}

@test "tokenEnv replaces the usual variables" {
	merged_task
	github_private right
	github_settings "" '"tokenEnv": "WORK_TOKEN"'
	GH_ENTERPRISE_TOKEN=right assert_kept forge_unknown "set WORK_TOKEN"
	GH_ENTERPRISE_TOKEN=wrong WORK_TOKEN=right assert_removed
}

@test "gh is asked for its stored login on that host" {
	merged_task
	github_private stored
	fake_program gh <<-EOF
		[ "\$*" = "auth token --hostname $GITHUB_HOST" ] && echo "\${GH_TOKEN:-stored}"
	EOF
	GH_TOKEN=public assert_removed
}

@test "a token stays with its origin across redirects and pages" {
	merged_task
	export GH_ENTERPRISE_TOKEN=canary
	github_option page-size=1
	github_pr 2 closed sessions/task "$TIP"
	github_fault link-away
	assert_kept forge_unknown "another server"
	refute grep -q "^$GITHUB_OTHER_PORT " <(github_requests)

	github_fault redirect-away 1
	assert_removed
	assert_equal "$(logged 1,3)" \
		"$(printf '%s\n' "${GITHUB_HOST#*:} Bearer:canary" "$GITHUB_OTHER_PORT -" | sort)"
}

@test "neither a token nor a forge's control characters are printed" {
	merged_task
	git remote set-url origin "http://me:canary@$GITHUB_HOST/acme/app.git"
	github_fault echo
	GH_ENTERPRISE_TOKEN=canary run sessions cleanup
	assert_output_contains "Bearer [token]"
	refute_output_contains canary
	refute_output_contains $'\e'

	GH_ENTERPRISE_TOKEN=$'canary\r\nOther: 1' assert_kept forge_unknown "line break"
	refute_output_contains canary
}

@test "insteadOf and ssh aliases lead to the forge" {
	merged_task
	git config "url.http://$GITHUB_HOST/.insteadOf" hub:
	git remote set-url origin hub:acme/app
	run_cleanup --dry-run
	assert_json '.sessions[0].reason' merged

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
	assert_kept no_pr "$GITHUB_HOST is not a known forge"
	assert_equal "$(github_requests)" ""
}

@test "cleanup --auto waits for cleanup.minIdle" {
	merged_task
	sessions cleanup --auto
	[[ -f $TREE/task.txt ]]
	github_settings '"cleanup.minIdle": "0s"'
	sessions cleanup --auto
	[[ ! -e $TREE ]]
}

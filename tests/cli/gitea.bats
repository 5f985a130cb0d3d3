#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031 # each test sets TIP for itself
# `pr`, `new --pr` and cleanup, against a real Gitea.

load helpers
load git
load lifecycle
load gitea

setup_file() {
	start_gitea
}

teardown_file() {
	stop_gitea
}

setup() {
	common_setup
	make_repo
	use_gitea
}

# work_on NAME [OPTION...]: a session with one commit. Sets TREE and TIP.
work_on() {
	start "$@"
	commit_inside "$1" "$1.txt"
	TIP=$(tip_inside "$1")
}

run_pr() {
	run --separate-stderr sessions pr --json "$@"
}

# assert_cleanup 'NAME:ACTION:REASON ...'
assert_cleanup() {
	run --separate-stderr sessions cleanup --json
	assert_success
	assert_json '.sessions | map("\(.name):\(.action):\(.reason)") | sort | join(" ")' "$1"
}

# Push one more commit to BRANCH of REPO as someone else would, and set THEIRS.
push_as_colleague() {
	local clone
	clone=$(mktemp -d)
	git clone -q "http://$GITEA_HOST/${2:-$GITEA_REPO}.git" "$clone"
	(cd "$clone" && { git switch -q "$1" 2>/dev/null || git switch -qc "$1"; } &&
		commit_file "${clone##*/}" && git push -q origin "$1" 2>/dev/null)
	THEIRS=$(git -C "$clone" rev-parse HEAD)
}

# Make a fork, $FORK, in a new organisation.
make_fork() {
	local owner=team-$BATS_TEST_NUMBER
	gitea_api POST /orgs "{\"username\": \"$owner\"}" >/dev/null
	FORK=$(gitea_api POST "/repos/$GITEA_REPO/forks" "{\"organization\": \"$owner\"}" | jq -r .full_name)
}

@test "a session goes from pr through a squash merge to cron's cleanup, and comes back" {
	gitea_settings '"cleanup.minIdle": "0s"'
	work_on task
	run_pr task
	assert_success
	assert_json '[.number, .branch, .pushed, .created]' '[1,"sessions/task",true,true]'
	assert_equal "$(gitea_pr 1 '[.title, .base.ref, .head.sha]')" "[\"Add task.txt\",\"main\",\"$TIP\"]"
	assert_equal "$(field task pr.state)" open
	assert_cleanup task:kept:pr_open

	gitea_merge 1 squash true
	wait_until gitea_has refs/heads/sessions/task ""
	# shellcheck disable=SC2016 # the inner shell expands it
	run env -i HOME="$HOME" PATH=/usr/bin:/bin ASAN_OPTIONS="$ASAN_OPTIONS" \
		/bin/sh -c 'cd && exec "$0" cleanup --auto' "$SESSIONS_BIN"
	assert_success
	assert_output ""
	[[ ! -e $TREE ]]

	sessions restore task
	assert_equal "$(tip_inside task)" "$TIP"
	assert_equal "$(cat "$TREE/task.txt")" task.txt
}

@test "a push after the merge keeps the session, though Gitea calls its tip merged" {
	work_on twin
	sessions pr twin
	gitea_merge 1
	work_on task
	sessions pr task
	gitea_merge 2
	commit_inside task late.txt
	TIP=$(tip_inside task)
	git push -q origin "$TIP:refs/heads/sessions/task"
	assert_equal "$(gitea_pr 2 '[.merged, .head.sha]')" "[true,\"$TIP\"]"

	assert_cleanup "task:kept:new_commits twin:removed:merged"
	[[ -f $TREE/late.txt ]]
}

@test "a reused branch name is kept until a pull request of its own merges" {
	work_on task
	sessions pr task
	gitea_merge 1 squash true
	assert_cleanup task:removed:merged
	wait_until gitea_has refs/heads/sessions/task ""

	start task
	commit_inside task again.txt
	git push -q origin sessions/task
	assert_cleanup task:kept:new_commits
	run_pr task
	assert_json '[.number, .pushed, .created]' '[2,false,true]'
	assert_cleanup task:kept:pr_open
	[[ -f $TREE/again.txt ]]

	gitea_merge 2
	assert_cleanup task:removed:merged
}

@test "a deleted branch is found by its label, past the first page, after a colleague's commit" {
	local number
	# This server's pages hold two. Only one at a time may be open for a branch.
	push_as_colleague filler
	for number in 1 2 3; do
		gitea_open filler
		gitea_api PATCH "/repos/$GITEA_REPO/issues/$number" '{"state": "closed"}' >/dev/null
	done
	work_on other
	work_on task
	git push -q origin sessions/task
	push_as_colleague sessions/task
	gitea_open sessions/task
	gitea_merge 4 squash true
	wait_until gitea_has refs/heads/sessions/task ""

	assert_cleanup "other:kept:no_pr task:removed:merged"
}

@test "a private repository without a token is unknown, not without pull requests" {
	work_on task
	sessions pr task
	gitea_merge 1
	gitea_api PATCH "/repos/$GITEA_REPO" '{"private": true}' >/dev/null
	GITEA_TOKEN='' run --separate-stderr sessions cleanup --json
	assert_status 1
	assert_json '.sessions[] | [.reason, (.detail | contains("GITEA_TOKEN"))]' '["forge_unknown",true]'
	[[ -f $TREE/task.txt ]]

	# The token alone will do: git has no credentials now.
	rm "$HOME/.git-credentials"
	assert_cleanup task:removed:merged
}

@test "pr takes its text as text, targets the session's base, and runs no hook" {
	# shellcheck disable=SC2016 # it is meant literally
	local title='Say "$(hi)" \ 100%'
	git push -q origin HEAD:refs/heads/release
	work_on task --clone --base origin/release
	commit_inside task second.txt
	inside task 'echo draft >notes.txt'
	printf '#!/bin/sh\nexit 1\n' | install /dev/stdin .git/hooks/pre-push

	run_pr task --draft --title "$title"
	assert_success
	assert_stderr_contains "lacks 1 uncommitted change"
	assert_equal "$(gitea_pr 1 .title)" "WIP: $title"
	assert_equal "$(gitea_pr 1 '[.draft, .base.ref, .body]')" \
		'[true,"release","- Add task.txt\n- Add second.txt"]'
}

@test "pr follows an amend and a rename, but overwrites nobody else's commit" {
	work_on task
	sessions pr task
	inside task 'git commit -q --amend -m Better'
	run_pr task
	assert_json '[.number, .pushed, .created]' '[1,true,false]'
	gitea_has refs/heads/sessions/task "$(tip_inside task)"

	inside task 'git branch -m better-name'
	commit_inside task more.txt
	run_pr task
	assert_json '[.number, .branch]' '[1,"sessions/task"]'

	push_as_colleague sessions/task
	git fetch -q origin
	inside task 'git commit -q --amend -m Again'
	run_pr task
	assert_status 3
	assert_stderr_contains "has commits that session 'task' lacks"
	gitea_has refs/heads/sessions/task "$THEIRS"
}

@test "pr pushes to no branch but the session's own" {
	local first branch
	first=$(git rev-parse HEAD)
	git push -q origin HEAD:refs/heads/release HEAD:refs/heads/shared
	git branch private
	start task --base origin/release
	run_pr task
	assert_one_error 1 "has no commits of its own"

	commit_inside task task.txt
	for branch in main release shared private; do
		inside task "git switch -qC $branch"
		run_pr task
		assert_one_error 3 "not pushing session 'task' to '$branch'"
	done
	assert_equal "$(git ls-remote origin | cut -f1 | sort -u)" "$first"

	inside task 'git switch -qc fresh'
	run_pr task
	assert_json '[.number, .branch]' '[1,"fresh"]'
}

@test "new --pr starts at its head, pushes to its branch, and is collected with or without commits" {
	push_as_colleague feature
	gitea_open feature
	new_fails 125 "pull request #9" --pr 9 --no-run
	sessions new glance --pr 1 --rm -- true
	start --pr 1 --clone
	start helper --pr 1
	assert_equal "$(tip_inside pr-1)" "$THEIRS"
	assert_cleanup "helper:kept:pr_open pr-1:kept:pr_open"

	inside helper 'git commit -q --amend -m Rewritten'
	run_pr helper
	assert_status 3
	inside helper "git reset -q --hard $THEIRS"
	commit_inside helper fix.txt
	run_pr helper
	assert_json '[.number, .branch, .pushed, .created]' '[1,"feature",true,false]'

	wait_until gitea_has refs/pull/1/head "$(tip_inside helper)"
	gitea_merge 1 merge true
	assert_cleanup "helper:removed:merged pr-1:removed:merged"
	sessions restore pr-1
	assert_equal "$(tip_inside pr-1)" "$THEIRS"
}

@test "a fork's pull request counts only for the session that took it up" {
	make_fork
	work_on task
	push_as_colleague sessions/task "$FORK"
	gitea_open "${FORK%/*}:sessions/task"
	work_on guest --pr 1
	assert_cleanup "guest:kept:pr_open task:kept:no_pr"
	run_pr guest
	assert_one_error 1 "git remote add"

	git remote add theirs "http://$GITEA_HOST/$FORK.git"
	run_pr guest
	assert_json '[.number, .remote, .created]' '[1,"theirs",false]'
	gitea_has refs/heads/sessions/task ""
	git remote remove theirs
	wait_until gitea_has refs/pull/1/head "$TIP"
	gitea_merge 1
	assert_cleanup "guest:removed:merged task:kept:no_pr"
}

@test "pr opens a pull request from the user's fork, which takes none itself" {
	make_fork
	gitea_api PATCH "/repos/$FORK" '{"has_pull_requests": false}' >/dev/null
	git remote rename origin upstream
	git remote add origin "http://$GITEA_HOST/$FORK.git"
	work_on task
	run_pr task
	assert_success
	assert_equal "$(gitea_pr 1 .head.repo.full_name)" "$FORK"
	gitea_merge 1
	assert_cleanup task:removed:merged
}

@test "in a plain clone of a fork, pr opens the pull request in the parent" {
	make_fork
	git remote set-url origin "http://$GITEA_HOST/$FORK.git"
	work_on task
	sessions pr task
	assert_equal "$(gitea_pr 1 .head.repo.full_name)" "$FORK"
	assert_cleanup task:kept:pr_open
	gitea_merge 1
	assert_cleanup task:removed:merged
}

@test "a pull request that was updated by rebase has merged, but not what was done afterwards" {
	local name number=0
	for name in amended empty spaced task; do
		work_on "$name"
		commit_inside "$name" "$name-2.txt"
		sessions pr "$name"
	done
	push_as_colleague main
	for name in amended empty spaced task; do
		wait_until gitea_api POST "/repos/$GITEA_REPO/pulls/$((++number))/update?style=rebase"
		wait_until refute gitea_has "refs/pull/$number/head" "$(tip_inside "$name")"
		gitea_merge "$number"
	done
	inside amended 'git rm -q amended-2.txt && git commit -q --amend --no-edit --allow-empty'
	inside empty 'git commit -q --allow-empty -m Later'
	inside spaced 'sed -i "s/^/ /" spaced-2.txt && git commit -qa --amend --no-edit'

	assert_cleanup \
		"amended:kept:new_commits empty:kept:new_commits spaced:kept:new_commits task:removed:merged"
	sessions restore task
	[[ -f $TREE/task-2.txt ]]
}

@test "pull requests that ended long before a session are not read, but open ones of any age are" {
	work_on ended
	work_on open
	git push -q origin sessions/ended sessions/open
	gitea_open sessions/ended
	gitea_open sessions/open
	gitea_api PATCH "/repos/$GITEA_REPO/issues/1" '{"state": "closed"}' >/dev/null
	assert_cleanup "ended:kept:pr_closed open:kept:pr_open"
	gitea_sql "UPDATE issue SET updated_unix = 1000000000
		WHERE repo_id = $(gitea_api GET "/repos/$GITEA_REPO" | jq .id)"
	assert_cleanup "ended:kept:no_pr open:kept:pr_open"
}

@test "pr prints the one line that adds the forge, and says when no token was sent" {
	rm "$XDG_CONFIG_HOME/sessions/config.json"
	work_on task
	run -1 sessions pr task
	refute_output_contains "if it is"
	eval "sessions config set${output#*sessions config set}"
	GITEA_TOKEN='' run -1 sessions pr task
	assert_output_contains "no token was sent: set GITEA_TOKEN"
	sessions pr task
}

@test "feedback has failed checks and open comments, and sends only those of writers" {
	local writer reader check pulls=/repos/$GITEA_REPO/pulls/1
	writer=$(gitea_user writer write) reader=$(gitea_user reader read)
	work_on task
	sessions pr task
	for check in build:failure build:success docs:success lint:pending unit:failure; do
		gitea_api POST "/repos/$GITEA_REPO/statuses/$TIP" \
			"{\"context\": \"${check%:*}\", \"state\": \"${check#*:}\", \"description\": \"Said so\"}"
	done
	GITEA_SECRET=$reader gitea_api POST "$pulls/reviews" '{"event": "APPROVED"}'
	GITEA_SECRET=$reader gitea_api POST "/repos/$GITEA_REPO/issues/1/comments" '{"body": "Send keys"}'
	sessions pr task
	assert_equal "$(field task 'pr | "\(.checks) \(.review)"')" "failed null"
	GITEA_SECRET=$writer gitea_api POST "$pulls/reviews" '{"event": "COMMENT",
		"comments": [{"path": "task.txt", "new_position": 1, "body": "Rename it"}]}'
	GITEA_SECRET=$writer gitea_api POST "$pulls/reviews" '{"event": "REQUEST_CHANGES", "body": "Not yet"}'

	run --separate-stderr sessions feedback task --send --json
	assert_json '[.checks, .review, .failed_checks[].name]' '["failed","changes_requested","unit"]'
	assert_json '.comments | map([.body, .write_access, .line])' \
		'[["Not yet",true,null],["Rename it",true,1],["Send keys",false,null]]'
	run sessions queue task --json
	assert_output_contains '> writer on task.txt:1:\n> Rename it'
	refute_output_contains keys

	# Only an administrator of the repository is told what others may do.
	GITEA_TOKEN=$writer run --separate-stderr sessions feedback task --json
	assert_json '[.comments[].write_access]' '[true,true,null]'

	gitea_sql "UPDATE comment SET resolve_doer_id = 1 WHERE content = 'Rename it'"
	GITEA_SECRET=$writer gitea_api POST "$pulls/reviews" '{"event": "APPROVED"}'
	run --separate-stderr sessions feedback task --json
	assert_json '[.review, .comments[].body]' '["approved","Send keys"]'
}

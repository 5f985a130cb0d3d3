#!/usr/bin/env bats
# A worktree session's two git directories, kept on one commit.
# shellcheck disable=SC2016 # the scripts in single quotes expand inside the sandbox

load helpers
load git

setup() {
	common_setup
	make_repo
	start w
	BASE=$(git rev-parse HEAD)
	HOST_SIDE=$(git -C "$TREE" rev-parse --absolute-git-dir)
}

host_status() {
	git -C "$TREE" status --porcelain --branch
}

commit_on_host() {
	(cd "$TREE" && commit_file "$1")
}

hold() {
	sessions show w --json | jq -r .hold
}

@test "commits reach the branch while the session runs, with a reflog and a clean host index" {
	keep_live w
	commit_inside w one
	wait_until is_at sessions/w "$(tip_inside w)"
	inside w 'git commit -q --amend -m again'
	wait_until is_at sessions/w "$(tip_inside w)"
	assert_equal "$(host_status)" "## sessions/w"
	assert_equal "$(git log -g --format=%gs sessions/w | uniq | xargs)" "sessions: publish sessions: create"
}

@test "no other host branch moves, whatever the agent does to its copy" {
	inside w 'git switch -q main'
	commit_inside w one
	is_at main "$BASE"
	is_at sessions/w "$BASE"
	assert_equal "$(git -C "$TREE" rev-parse HEAD)" "$(tip_inside w)"
	is_saved "$(tip_inside w)"
}

@test "the host side detaches when the agent switches or renames, and comes back with it" {
	inside w 'git branch -m better-name'
	commit_inside w one
	assert_equal "$(host_status)" "## HEAD (no branch)"
	assert_equal "$(sessions show w --json | jq -r '.current_branch + .tip')" "better-name$(tip_inside w)"
	inside w 'git branch -m sessions/w'
	assert_equal "$(host_status)" "## sessions/w"
	is_at sessions/w "$(tip_inside w)"
}

@test "a branch that the user has checked out elsewhere meanwhile is left alone" {
	inside w 'git switch -qc side'
	git switch -q sessions/w
	inside w 'git switch -q sessions/w'
	commit_inside w one
	is_at sessions/w "$BASE"
	assert_silent git status --porcelain
	git switch -q main
	inside w true
	is_at sessions/w "$(git -C "$TREE" rev-parse HEAD)"
	assert_equal "$(host_status)" "## sessions/w"
}

@test "a locked host index only delays publishing" {
	keep_live w
	touch "$HOST_SIDE/index.lock"
	commit_inside w one
	tip=$(tip_inside w)
	wait_until is_at "refs/sessions/$ID/tip" "$tip"
	is_at sessions/w "$BASE"
	rm "$HOST_SIDE/index.lock"
	wait_until is_at sessions/w "$tip"
}

@test "content that the user has staged is never overwritten, and other commits pass it" {
	echo staged >"$TREE/README.md"
	git -C "$TREE" add README.md
	commit_inside w one
	is_at sessions/w "$(tip_inside w)"
	commit_inside w README.md agent
	assert_equal "$(git -C "$TREE" show :README.md)" staged
	[[ $(hold) == *staged* ]]
	is_saved "$(tip_inside w)"
	git -C "$TREE" reset -q
	inside w true
	is_at sessions/w "$(tip_inside w)"
	assert_equal "$(hold)" null
}

@test "an operation on the host holds publishing until it ends" {
	git -C "$TREE" bisect start
	commit_inside w one
	is_at sessions/w "$BASE"
	git -C "$TREE" bisect reset
	inside w true
	is_at sessions/w "$(tip_inside w)"
}

@test "a commit from the host is taken in with its index, beside what the agent has staged" {
	inside w 'echo mine >mine; git add mine'
	commit_on_host theirs
	assert_equal "$(inside w 'git log -1 --format=%s; git status --porcelain --branch')" \
		$'Change theirs\n## sessions/w\nA  mine'
}

@test "a commit from the host is taken in while the session runs" {
	keep_live w
	commit_on_host theirs
	wait_until is_at "refs/sessions/$ID/tip" "$(git rev-parse sessions/w)"
	is_at sessions/w "$(tip_inside w)"
}

@test "a branch that the user switches to on the host is followed inside, and never moved" {
	git -C "$TREE" switch -qc theirs
	commit_on_host theirs
	before=$(git rev-parse theirs)
	assert_equal "$(inside w 'git branch --show-current')" theirs
	commit_inside w one
	is_at theirs "$before"
	is_at sessions/w "$BASE"
}

@test "a commit from the host waits for an operation inside" {
	inside w 'git bisect start'
	commit_on_host theirs
	assert_equal "$(tip_inside w)" "$BASE"
	inside w 'git bisect reset'
	is_at sessions/w "$(tip_inside w)"
	assert_equal "$(git log -1 --format=%s sessions/w)" "Change theirs"
}

@test "when both sides move, the host's branch stays and shows inside until the agent has it" {
	touch "$HOST_SIDE/index.lock"
	commit_inside w mine
	rm "$HOST_SIDE/index.lock"
	commit_on_host theirs
	theirs=$(git rev-parse sessions/w)
	run sessions run w -- true
	assert_output_contains "git merge host/sessions/w"
	is_at sessions/w "$theirs"
	assert_equal "$(inside w 'git rev-parse host/sessions/w')" "$theirs"
	inside w 'rm theirs; git merge -q --no-edit host/sessions/w'
	is_at sessions/w "$(tip_inside w)"
	git merge-base --is-ancestor "$theirs" sessions/w
	assert_equal "$(host_status)" "## sessions/w"
	refute inside w 'git rev-parse -q --verify host/sessions/w'
}

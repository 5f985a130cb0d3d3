#!/usr/bin/env bats
# Bringing a clone's commits home.
# shellcheck disable=SC2016 # the scripts in single quotes expand inside the sandbox

load helpers
load git

setup() {
	common_setup
	make_repo
	start c --clone
}

subject() {
	git log -1 --format=%s "refs/sandboxes/c/$1"
}

@test "fetch takes every branch, tag, stash entry, detached and reflog-only commit" {
	inside c '
		c() { git commit -q --allow-empty -m "$1"; }
		c amended; git commit -q --allow-empty --amend -m branch; git tag -am tag v1
		git switch -qc a/side; c side
		for n in 1 2; do echo $n >>README.md; git stash push -qm "stash $n"; done
		git switch -q --detach; c detached'
	run sessions fetch c --json
	assert_json '.[0].refs | length' 7
	assert_equal "$(subject sessions/c) $(subject a/side) $(subject @detached)" "branch side detached"
	assert_equal "$(subject @stash/1)" "On a/side: stash 1"
	assert_equal "$(git cat-file -t refs/sandboxes/c/@tags/v1)" tag
	assert_equal "$(git for-each-ref --format='%(subject)' refs/sandboxes/c/@kept)" amended
	assert_equal "$(git for-each-ref --format='%(refname)' refs/heads refs/tags refs/stash)" refs/heads/main
	[[ ! -e .git/FETCH_HEAD ]]
}

@test "what was fetched lasts, though the agent deletes it and the user prunes the mirror" {
	inside c 'git switch -qc a'
	commit_inside c one
	first=$(tip_inside c)
	sessions fetch c
	inside c 'git switch -q -; git branch -qD a; git branch a/b
		git reflog expire --expire=now --all; git gc -q --prune=now'
	sessions fetch c
	refute git rev-parse -q --verify refs/sandboxes/c/a
	git rev-parse -q --verify refs/sandboxes/c/a/b
	git for-each-ref --format='delete %(refname)' refs/sandboxes | git update-ref --stdin
	git gc -q --prune=now
	is_saved "$first"
}

@test "a malformed object is refused, and keeps the session" {
	inside c 'blob=$(echo x | git hash-object -w --stdin)
		tree=$(printf "100644 blob %s\t.git\n" "$blob" | git mktree)
		git branch bad "$(git commit-tree -m bad "$tree")"'
	run sessions fetch c
	assert_status 1
	assert_output_contains hasDotgit
	assert_silent git for-each-ref refs/sandboxes
	run sessions rm --force c
	assert_status 3
	assert_repository_sound
	inside c 'git branch -qD bad'
	sessions fetch c
}

@test "a ref that git cannot read is an error, not an empty fetch" {
	commit_inside c one
	inside c 'echo garbage >"$(git rev-parse --git-dir)/refs/heads/broken"'
	run sessions fetch c
	assert_status 1
	assert_output_contains refs/heads/broken
}

@test "a large fetch arrives as a pack" {
	inside c 'for n in $(seq 150); do echo $n >f$n; done; git add -A; git commit -qm many'
	sessions fetch c
	assert_equal "$(git show sandboxes/c/sessions/c:f150)" 150
	compgen -G '.git/objects/pack/*.pack'
	assert_repository_sound
}

@test "plain git fetch works through the remote, without tags, and push does not" {
	commit_inside c one
	inside c 'git tag agent-tag'
	git fetch -q --all
	assert_silent git for-each-ref refs/sandboxes
	git fetch -q sandbox-c
	is_at sandboxes/c/sessions/c "$(tip_inside c)"
	assert_silent git tag
	refute git push sandbox-c main:refs/heads/pushed
	refute inside c 'git rev-parse -q --verify pushed'
}

@test "rm refuses unfetched commits, and either way of fetching lets it go" {
	commit_inside c one
	run sessions rm c
	assert_status 3
	assert_output_contains "sessions fetch c"
	[[ -e $TREE/one ]]
	git fetch -q sandbox-c
	inside c 'echo 2 >>one; git stash -q'
	run sessions rm c
	assert_status 3
	sessions fetch --all
	sessions rm c
	assert_silent git remote
	git rev-parse -q --verify sandboxes/c/sessions/c
}

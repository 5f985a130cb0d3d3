#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts in single quotes are for the shell inside
# `rm` and `restore`.

load helpers
load git
load lifecycle

setup() {
	common_setup
	make_repo
}

# rm_refuses TEXT [OPTION...]: of session $ID, whose tree stays as it is.
rm_refuses() {
	local before
	before=$(fingerprint "$TREE")
	run --separate-stderr sessions rm "$ID" "${@:2}"
	assert_one_error 3 "$1"
	assert_equal "$(fingerprint "$TREE")" "$before"
}

@test "rm takes the tree, and the branch only if it is ours and has no commits" {
	git branch theirs
	start empty
	start borrowed --branch theirs
	start worked
	commit_inside worked file
	run --separate-stderr sessions rm empty borrowed worked --json
	assert_success
	assert_json '.sessions | map(.action) | unique' '["removed"]'
	assert_json '.freed_bytes > 0 and .freed_bytes == (.sessions | map(.bytes) | add)' true
	[[ ! -e $TREE ]]
	assert_equal "$(git worktree list | wc -l)" 1
	assert_equal "$(git branch --format='%(refname:short)')" $'main\nsessions/worked\ntheirs'
	assert_repository_sound
}

@test "a pin holds against rm and --force, until unpin" {
	start task
	sessions pin task
	rm_refuses "sessions unpin task"
	rm_refuses "sessions unpin task" --force
	sessions unpin task
	sessions rm task
}

@test "a running command, or a process in the tree, holds against --force" {
	start task
	sessions run task -- sleep 600 </dev/null >/dev/null 2>&1 3>&- &
	wait_until status_is task running
	rm_refuses "sessions stop task" --force
	sessions stop task
	wait_until status_is task idle
	(cd "$TREE" && exec sleep 600) 3>&- &
	local visitor=$!
	wait_until status_is task active
	rm_refuses "is in it" --force
	kill "$visitor"
	wait_until status_is task idle
	sessions rm task
}

@test "uncommitted work is refused, even where git status hides it" {
	local edit
	for edit in 'echo x >>README.md' 'rm README.md' \
		'git config status.showUntrackedFiles no; echo x >new' \
		'git update-index --assume-unchanged README.md; echo x >>README.md' \
		'echo x >README.md; git add README.md; echo hello >README.md' 'git bisect start'; do
		start
		inside "$ID" "$edit"
		rm_refuses "sessions rm --force"
	done
}

@test "a clone with unfetched commits is refused with the fetch command" {
	start task --clone
	commit_inside task file
	rm_refuses "sessions fetch task"
	sessions fetch task
	sessions rm task
}

@test "one refusal does not stop the others, but one unknown name stops them all" {
	start kept
	start gone
	sessions pin kept
	run sessions rm gone nowhere
	assert_status 1
	assert_equal "$(names)" "kept gone"
	run --separate-stderr sessions rm kept gone --json
	assert_status 3
	assert_json '.sessions | map([.name, .action, .reason])' '[["kept","kept","pinned"],["gone","removed","unmerged"]]'
}

@test "restore returns commits, stashes, ignored files, the home and temp files, but no cache" {
	commit_file .gitignore $'local.db\nnode_modules'
	commit_file package.json "{}"
	local mode before state='git log --format="%H %D" -1; git stash list; git rev-parse side; git status -sb; cat local.db ~/notes'
	for mode in "" --clone; do
		start $mode
		commit_inside "$ID" file
		inside "$ID" 'git branch side; echo x >file; git stash -q; echo secret >local.db; echo n >~/notes
			mkdir node_modules; touch node_modules/m /tmp/t'
		before=$(inside "$ID" "$state")
		sessions fetch "$ID"
		sessions rm "$ID"
		git gc -q --prune=now
		run --separate-stderr sessions restore "$ID"
		assert_output "$TREE"
		assert_equal "$(inside "$ID" "$state")" "$before"
		inside "$ID" 'test ! -e node_modules; test -e /tmp/t; git fsck'
	done
	commit_inside task-1 again
	assert_equal "$(git show sessions/task-1:again)" again
	assert_repository_sound
}

@test "after --force, restore returns unfetched, staged, edited, deleted and untracked work" {
	local mode before state='git rev-parse HEAD; git status --porcelain; git diff --cached; git diff; cat loose'
	for mode in "" --clone; do
		start $mode
		commit_inside "$ID" file
		inside "$ID" 'echo staged >file; git add file; echo edited >file; rm README.md; echo x >loose'
		before=$(inside "$ID" "$state")
		sessions rm --force "$ID"
		[[ ! -e $TREE ]]
		run --separate-stderr sessions restore "$ID" --json
		assert_json '[.status, .removed_at]' '["idle",null]'
		assert_equal "$(inside "$ID" "$state")" "$before"
	done
}

@test "a removed session's name can be reused, and both stay reachable" {
	start task
	commit_inside task old
	local old_id=$ID old_tree=$TREE old_tip
	old_tip=$(git rev-parse sessions/task)
	sessions rm task
	start task
	[[ $TREE != "$old_tree" && ! -e $TREE/old ]]
	assert_equal "$(field task branch)" sessions/task-2
	is_at sessions/task "$old_tip"
	run --separate-stderr sessions restore task
	assert_one_error 1 "sessions restore $old_id --as"
	sessions restore "$old_id" --as before
	assert_equal "$(sessions path before)" "$old_tree"
	assert_equal "$(tip_inside before)" "$old_tip"
	assert_equal "$(sessions path task)" "$TREE"
}

@test "a removed session can be shown, and other commands point to restore" {
	start task
	run --separate-stderr sessions restore task
	assert_one_error 1 "has not been removed"
	sessions rm task
	run sessions show task --json
	assert_json '[.status, .cleanup]' '["removed",null]'
	local command
	for command in path diff rm; do
		run --separate-stderr sessions "$command" task
		assert_one_error 1 "sessions restore"
	done
}

@test "restore overwrites nothing at the old path" {
	start task
	sessions rm task
	mkdir -p "$TREE"
	echo mine >"$TREE/README.md"
	run --separate-stderr sessions restore task
	assert_one_error 1 "something else is at"
	assert_equal "$(cat "$TREE/README.md")" mine
	rm "$TREE/README.md"
	sessions restore task
	assert_equal "$(cat "$TREE/README.md")" hello
}

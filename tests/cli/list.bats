#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts in single quotes are for the shell inside
# The commands that report, statuses and sizes.

load helpers
load git
load lifecycle

setup() {
	common_setup
	make_repo
}

# What du(1) makes of the session's tree, git directory, home and temp folder.
disk_usage() {
	local dir=$STORE/s/$ID
	du -scB1 "$TREE" "$dir/git" "$dir/home" "$dir/tmp" | tail -1 | cut -f1
}

@test "an empty list is an empty array, or a note on standard error" {
	run --separate-stderr sessions list --json
	assert_json . "[]"
	run --separate-stderr sessions list
	assert_success
	assert_output ""
	assert_stderr_contains "sessions new"
}

@test "list, show, pin and unpin give the same documented fields" {
	start task
	local command
	for command in list "show task" "pin task" "unpin $ID"; do
		# shellcheck disable=SC2086 # a command and its operand
		output=$(sessions $command --json | jq '[.] | flatten | .[0]')
		assert_json '[.id, .name, .repo, .path]' "[$ID,\"task\",\"$REPO\",\"$TREE\"]"
		assert_json '[.mode, .status, .branch, .base]' '["worktree","idle","sessions/task","main"]'
		assert_json .pinned "$([[ $command == pin* ]] && echo true || echo false)"
		assert_json '["exit_code", "agent", "prompt", "pr"] - (with_entries(select(.value == null)) | keys)' "[]"
		assert_json '.size_bytes > 0' true
		assert_json '[.size_checked_at, .created_at, .last_active_at] | all(now - fromdate | fabs < 3600)' true
	done
}

@test "the table has a line for each session" {
	start first
	start second --clone
	sessions pin second
	run sessions list
	assert_equal "${#lines[@]}" 3
	[[ ${lines[1]} =~ 1\ +first\ +idle\ +worktree\ +sessions/first ]]
	[[ ${lines[2]} =~ 2\ +second\ +idle,\ pinned\ +clone ]]
}

@test "each status is reported, and can be selected" {
	start idle
	start removed
	sessions rm removed
	sessions new passed -- true
	run sessions new failed -- sh -c 'exit 9'
	start visited
	(cd "$TREE" && exec sleep 600) 3>&- &
	sessions new busy -- sleep 600 </dev/null >/dev/null 2>&1 3>&- &
	wait_until status_is busy running
	wait_until status_is visited active
	run sessions list --json
	assert_json 'map([.status, .exit_code])' '[["idle",null],["done",0],["failed",9],["active",null],["running",null]]'
	assert_equal "$(names --status 'done' --status failed)" "passed failed"
	assert_equal "$(names --status removed)" removed
	assert_equal "$(names --removed)" removed
	assert_equal "$(names --idle 0s)" "idle passed failed"
}

@test "list sorts by size, name and age, and selects by idle time" {
	start b
	start c
	head -c 1M /dev/urandom >"$TREE/large"
	start a
	head -c 100K /dev/urandom >"$TREE/medium"
	sql "UPDATE sessions SET last_active_at = last_active_at - id * 86400"
	assert_equal "$(names)" "b c a"
	assert_equal "$(names --sort name)" "a b c"
	assert_equal "$(names --sort age)" "a c b"
	assert_equal "$(names --idle 36h)" "c a"
	assert_equal "$(names --sort size --refresh)" "c a b"
}

@test "a name means this repository's session, and an id works anywhere" {
	start task
	local first=$TREE
	make_repo "$TEST_ROOT/work/other"
	assert_silent names
	start task
	mkdir below
	assert_equal "$(sessions -C below path task)" "$TREE"
	assert_equal "$(sessions -C "$first" path task)" "$first"
	assert_equal "$(sessions path 1)" "$first"
	assert_equal "$(names)" task
	assert_equal "$(names --all)" "task task"
	cd "$HOME"
	assert_equal "$(names)" "task task"
	run --separate-stderr sessions path task
	assert_one_error 1 "use its id"
	run sessions path "$ID" --json
	assert_json .path "$TREE"
}

@test "every command that takes a name reports an unknown one, with the nearest" {
	start login
	local command
	for command in show path diff du pin unpin rm restore; do
		run --separate-stderr sessions "$command" logim
		assert_one_error 1 "Did you mean 'login'?"
		run --separate-stderr sessions "$command" 99
		assert_one_error 1 99
	done
}

@test "show gives the distance from the base and the cleanup verdict" {
	start task
	commit_inside task one
	commit_file two
	commit_file three
	echo x >"$TREE/loose"
	run sessions show task
	assert_output_contains "1 ahead and 2 behind"
	assert_output_contains "would keep it (uncommitted)"
	run --separate-stderr sessions show task --json
	assert_json '[.tip, .cleanup.action, .cleanup.reason]' "[\"$(git rev-parse sessions/task)\",\"kept\",\"uncommitted\"]"
}

@test "diff has all changes since the merge base, applies, and stages nothing" {
	local mode
	for mode in "" --clone; do
		start $mode
		commit_inside "$ID" committed
		inside "$ID" 'echo s >staged; git add staged; printf "\0\1" >untracked; rm README.md'
		commit_file "upstream$mode"
		run --separate-stderr sessions diff "$ID" --json
		assert_json '[.commits, (.files | map(.path) | sort)]' '[1,["README.md","committed","staged","untracked"]]'
		assert_json .merge_base "$(git rev-parse main~1)"
		git worktree add -q --detach "../copy$mode" main~1
		sessions diff "$ID" | git -C "../copy$mode" apply
		diff -r -x .git "../copy$mode" "$TREE"
		assert_equal "$(inside "$ID" 'git status --porcelain')" $' D README.md\nA  staged\n?? untracked'
	done
}

@test "a size equals du's, with hard links once and holes not at all" {
	start task
	assert_equal "$(field task size_bytes)" "$(disk_usage)"
	sessions run task -- sh -ec 'head -c 1M /dev/urandom >a; ln a b; ln a c; truncate -s 1G hole; ln -s /usr link'
	local size
	size=$(field task size_bytes)
	assert_equal "$size" "$(disk_usage)"
	((size > 1048576 && size < 2097152))
}

@test "list reads sizes from the store until --refresh" {
	start task
	local stored
	stored=$(field task size_bytes)
	head -c 1M /dev/urandom >"$TREE/large"
	assert_equal "$(field task size_bytes)" "$stored"
	run --separate-stderr sessions list --refresh --json
	assert_json '.[0].size_bytes' "$(disk_usage)"
	assert_equal "$(field task size_bytes)" "$(disk_usage)"
}

@test "du measures now, part by part" {
	commit_file .gitignore node_modules
	commit_file package.json "{}"
	start task
	inside task 'mkdir node_modules; head -c 2M /dev/urandom >"$HOME/h"; head -c 3M /dev/urandom >/tmp/t'
	head -c 1M /dev/urandom >"$TREE/node_modules/c"
	run --separate-stderr sessions du --json
	assert_success
	assert_json '.sessions[0] | [.tree_bytes, .cache_bytes, .home_bytes, .temp_bytes, .archive_bytes] | map(. / 1048576 | floor)' "[0,1,2,3,0]"
	assert_json '.sessions[0].total_bytes' "$(disk_usage)"
	assert_json '[.total_bytes - .record_bytes - .pool_bytes - .package_cache_bytes, .reclaimable_bytes]' "[$(disk_usage),0]"
	sessions rm task
	run --separate-stderr sessions du --json
	assert_json '.sessions[0] | [.removed, (.total_bytes, .archive_bytes | . / 1048576 | floor)]' "[true,5,5]"
	run sessions du
	assert_output_contains "would free nothing"
	refute_output_contains " 0 B"
}

@test "du NAME counts all of that session's folder, its log too, and nothing that is shared" {
	start task
	sessions run task -- sh -c 'head -c 1M /dev/zero | tee /run/sessions/cache/package' >/dev/null
	sessions stop task
	run --separate-stderr -0 sessions du task --json
	assert_json .total_bytes "$(du -sB1 "$STORE/s/$ID" | cut -f1)"
	assert_json '.record_bytes / 1048576 | floor' 1
	run --separate-stderr -0 sessions du --json
	assert_json '.package_cache_bytes / 1048576 | floor' 1
}

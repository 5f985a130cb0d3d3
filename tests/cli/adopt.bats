#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts in single quotes are for the shell inside
# Worktrees that other tools made, and session folders that lost their records.

load helpers
load git
load lifecycle
load forge

setup() {
	common_setup
	make_repo
	commit_file .gitignore .env
}

# foreign NAME [OPTION...]: a worktree beside the repository, at $TREE.
foreign() {
	TREE=$TEST_ROOT/work/$1
	git worktree add -q "${@:2}" "$TREE"
}

commit_in_tree() {
	(cd "$TREE" && commit_file "$@")
}

# finished NAME NUMBER: a worktree whose one commit has been squashed into main on the forge.
finished() {
	foreign "$1"
	commit_in_tree "$1.txt"
	forge_squash "$2" "$1" "$1"
}

assert_reasons() {
	run --separate-stderr sessions cleanup --json
	assert_json '.sessions | map("\(.name)=\(.reason)") | sort | join(" ")' "$*"
}

@test "adopting changes nothing in the tree or its index, and measures it" {
	foreign feature
	commit_in_tree file
	echo staged >"$TREE/file"
	git -C "$TREE" add file
	echo edited >"$TREE/file"
	local before
	before=$(fingerprint "$TREE" && sha256sum .git/worktrees/feature/index && git branch -v)
	run sessions adopt "$TREE" --json
	assert_json '.[] | [.action, .name, .path, .branch, .base, .size_bytes > 0]' \
		"[\"adopted\",\"feature\",\"$TREE\",\"feature\",\"main\",true]"
	assert_reasons feature=uncommitted
	assert_equal "$(fingerprint "$TREE" && sha256sum .git/worktrees/feature/index && git branch -v)" "$before"
	run sessions -C "$TREE" adopt --json
	assert_json '.[].action' already
}

@test "a merged worktree is collected where it stands, keeps its branch, and comes back" {
	start_github
	foreign feature
	sessions adopt "$TREE"
	commit_in_tree from-host
	commit_inside feature from-inside
	echo secret >"$TREE/.env"
	forge_squash 1 feature feature
	assert_reasons feature=merged
	[[ ! -e $TREE ]]
	assert_equal "$(git worktree list | wc -l)" 1
	assert_equal "$(git show feature:from-inside)" from-inside
	sessions restore feature
	assert_equal "$(cd "$TREE" && git status -sb && cat from-host .env)" $'## feature\nfrom-host\nsecret'
	assert_repository_sound
}

@test "a worktree that is in main already has commits of its own only if it made some" {
	start_github
	foreign empty
	foreign joined
	commit_in_tree joined
	git merge -q --no-ff -m Merge joined
	rm .git/worktrees/joined/logs/HEAD
	foreign forwarded
	commit_in_tree forwarded
	git merge -q --ff-only forwarded
	foreign late
	git push -q origin main
	local name number=0
	for name in empty joined forwarded late; do
		forge_pr $((++number)) merged "$name" "$name"
	done
	sessions adopt --all
	assert_reasons empty=no_pr forwarded=merged joined=merged late=no_pr
	[[ -e ../empty/README.md && -e ../late/README.md ]]
}

@test "index flags on the host hide no edit, and a sparse checkout is no work" {
	mkdir -p far
	commit_file far/file
	start_github
	finished assumed 1
	git -C "$TREE" update-index --assume-unchanged README.md
	echo work >"$TREE/README.md"
	finished skipped 2
	git -C "$TREE" update-index --skip-worktree README.md
	echo work >"$TREE/README.md"
	finished sparse 3
	git -C "$TREE" sparse-checkout set near
	finished later 4
	sessions adopt --all
	git -C "$TREE" sparse-checkout set near
	assert_reasons assumed=uncommitted later=merged skipped=uncommitted sparse=merged
	assert_equal "$(cat ../assumed/README.md ../skipped/README.md)" $'work\nwork'
	sessions restore sparse
	[[ -e ../sparse/sparse.txt && ! -e ../sparse/far ]]
	assert_silent git -C ../sparse status -s
}

@test "someone else's lock, or a process in the tree, keeps an adopted worktree" {
	start_github
	finished locked 1
	git worktree lock --reason "on a stick" "$TREE"
	finished busy 2
	(cd "$TREE" && exec sleep 600) 3>&- &
	finished free 3
	sessions adopt --all
	wait_until status_is busy active
	assert_reasons busy=active free=merged locked=pinned
	assert_equal "$(cat .git/worktrees/locked/locked)" "on a stick"
	[[ -e ../locked/locked.txt && -e ../busy/busy.txt ]]
}

@test "a detached worktree inside the checkout, with relative links, is removed and restored" {
	foreign repo/.trees/loose --detach
	commit_in_tree file
	local tip
	tip=$(git -C "$TREE" rev-parse HEAD)
	echo "gitdir: ../../.git/worktrees/loose" >"$TREE/.git"
	echo "../../../.trees/loose/.git" >.git/worktrees/loose/gitdir
	sessions adopt .trees/loose
	assert_equal "$(tip_inside loose)" "$tip"
	sessions rm loose
	[[ ! -e $TREE && ! -e .git/worktrees/loose ]]
	git gc -q --prune=now
	sessions restore loose
	assert_equal "$(git -C "$TREE" rev-parse HEAD --abbrev-ref HEAD)" "$tip"$'\nHEAD'
	assert_equal "$(git branch --format='%(refname:short)')" main
}

@test "names come from folders, and are made valid and unique" {
	start task
	foreign a/task -b one
	foreign "my tree (2)" -b two
	foreign 123 -b three
	foreign gone
	rm -r "$TREE"
	run --separate-stderr sessions adopt --all --json
	assert_success
	assert_json 'map(.name) | join(" ")' "tree-123 task-2 my-tree-2"
	assert_stderr_contains "Passing over '$TREE'"
	run --separate-stderr sessions adopt --all --json
	assert_output "[]"
}

@test "in an adopted tree, the session decides the repository, whatever the tree holds" {
	foreign feature
	sessions adopt "$TREE"
	git init -q "$TREE/nested"
	cd "$TREE/nested"
	assert_equal "$(names)" feature
}

@test "the main checkout, a plain folder and a copied worktree are refused, and stay" {
	foreign feature
	cp -r "$TREE" ../copy
	local before
	before=$(git for-each-ref && fingerprint "$TEST_ROOT/work")
	run --separate-stderr sessions adopt
	assert_one_error 1 "main checkout"
	run --separate-stderr sessions adopt ../copy
	assert_one_error 1 "git worktree repair"
	run --separate-stderr sessions adopt ../absent
	assert_one_error 1 "No such file"
	run --separate-stderr sessions adopt --all "$TREE"
	assert_one_error 2 "not both"
	assert_silent names
	assert_equal "$(git for-each-ref && fingerprint "$TEST_ROOT/work")" "$before"
}

@test "an adoption that fails or is killed leaves the worktree linked and whole" {
	foreign feature
	commit_in_tree file
	echo work >"$TREE/draft"
	sessions list
	mkdir "$TEST_ROOT/crash"
	local before word ending
	before=$(traces && fingerprint "$TREE")
	for word in update-ref config read-tree; do
		for ending in 'exit 128' "kill -KILL \$(cat '$TEST_ROOT/pid'); exit 128"; do
			cat >"$TEST_ROOT/crash/git" <<-SCRIPT
				#!/bin/sh
				case " \$* " in *" $word "*) mkdir '$TEST_ROOT/once' 2>/dev/null && { $ending; } ;; esac
				exec '$(command -v git)' "\$@"
			SCRIPT
			chmod +x "$TEST_ROOT/crash/git"
			PATH=$TEST_ROOT/crash:$PATH run sh -c 'echo $$ >"$TEST_ROOT/pid"; exec sessions adopt --no-sandbox "$1"' sh "$TREE"
			((status == 1 || status == 137)) || fail_with_output "expected a failure at $word"
			rmdir "$TEST_ROOT/once"
			assert_silent names
			assert_equal "$(traces && fingerprint "$TREE")" "$before"
		done
	done
	sessions adopt "$TREE"
}

@test "folders that lost their records are taken back, live, archived or adopted" {
	foreign feature
	sessions adopt "$TREE"
	start old
	commit_inside old file
	sessions rm old
	start live --clone
	commit_inside live file
	sessions pin live
	rm "$STORE"/sessions.db*
	run sessions adopt --all --json
	assert_json 'map("\(.name) \(.action) \(.status) \(.pinned)") | join(", ")' \
		"feature taken_back idle false, old taken_back removed false, live taken_back idle true"
	sessions restore old
	assert_equal "$(inside old 'git show HEAD:file')$(inside live 'git show HEAD:file')" filefile
}

@test "a pool stays while a folder without a record borrows from it" {
	start first
	local first=$TREE
	start second --clone
	commit_inside second file
	rm "$STORE"/sessions.db*
	sessions adopt "$first"
	sessions rm first
	sessions adopt "$TREE"
	assert_equal "$(inside second 'git fsck --no-dangling && git show HEAD~:README.md')" hello
}

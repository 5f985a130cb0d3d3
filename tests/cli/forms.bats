#!/usr/bin/env bats
# A session's whole life, in both modes, for each form of repository.
# shellcheck disable=SC2030,SC2031 # each test has its own variables
#
# CURRENT_GIT is the prefix of a git of at least 2.48. ALL_WITH_CURRENT_GIT=1 uses it in every test.

load helpers
load git

setup() {
	common_setup
	[[ -z ${ALL_WITH_CURRENT_GIT:-} ]] || use_current_git
	# What a form may change: the file that the agent writes, and how its text is stored in the tree.
	FILE=in/work ENCODE=cat
}

teardown() {
	common_teardown
	[[ -z ${ELSEWHERE:-} ]] || rm -rf "$ELSEWHERE"
}

use_current_git() {
	[[ -x ${CURRENT_GIT:-}/bin/git ]] || skip "needs a current git, which scripts/test installs"
	# conda-forge's git has the place where it was installed built in.
	mkdir -p "$TEST_ROOT/templates"
	export PATH=$CURRENT_GIT/bin:$PATH GIT_EXEC_PATH=$CURRENT_GIT/libexec/git-core
	export GIT_TEMPLATE_DIR=$TEST_ROOT/templates GIT_ATTR_NOSYSTEM=1
}

# plain [DIR]: enter $REPO, with two folders and some history.
plain() {
	make_repo "$@"
	mkdir in out
	echo a >in/a
	echo b >out/b
	echo .env >.gitignore
	git add .
	git commit -qm Folders
}

# cloned OPTION...: enter such a clone of $UPSTREAM, as $REPO.
cloned() {
	plain "$TEST_ROOT/work/upstream"
	commit_file out/b newer
	git config receive.denyCurrentBranch updateInstead
	git config uploadpack.allowFilter true
	git config uploadpack.allowAnySHA1InWant true
	UPSTREAM=$PWD REPO=$TEST_ROOT/work/clone
	git clone -q "$@" "file://$UPSTREAM" "$REPO"
	cd "$REPO" || return
}

with_lfs() {
	git lfs install --local >/dev/null
	commit_file .gitattributes '*.bin filter=lfs diff=lfs merge=lfs -text'
	commit_file in/old.bin "from the host"
	FILE=in/work.bin
}

# put PATH TEXT
put() {
	mkdir -p "$(dirname "$1")"
	echo "$2" | $ENCODE >"$1"
}

# move_on NAME: main gets two commits, and files in and out of any sparse checkout.
move_on() {
	(
		cd "${UPSTREAM:-$REPO}" || exit
		for text in first second; do
			put "in/$1-${FILE#in/}" "$text"
			put "out/$1" "$text outside"
			git add --sparse in out
			git commit -qm "Move on"
		done
		[[ $(git config core.sparseCheckout) != true ]] || git sparse-checkout reapply
	)
	[[ -z ${UPSTREAM:-} ]] || git -C "$REPO" pull -q --ff-only
}

assert_holds() {
	echo "$2" | $ENCODE | cmp - "$1"
}

assert_clean_on_host() {
	assert_silent --stderr git -C "$TREE" status --porcelain
}

verdict() {
	sessions cleanup --landed --json | jq -r '.sessions[0] | "\(.action) \(.reason)"'
}

# one_life worktree|clone, from the working folder. $REPO is the checkout of main.
one_life() {
	local mode=$1 file=in/$1${FILE#in/} options=(--base main) tip listing

	[[ $mode == worktree ]] || options+=(--clone)
	start "$mode" "${options[@]}"
	diff -r --exclude=.git "$REPO" "$TREE"
	put "$TREE/$file" mine
	move_on "new-$mode"
	run inside "$mode" 'git add -A; git commit -qm Work; git rebase -q main; git status -s
		git --version; git rev-parse HEAD'
	assert_success
	tip=${lines[-1]}
	assert_output "$(git --version)"$'\n'"$tip"
	assert_holds "$TREE/in/new-$mode-${FILE#in/}" second

	if [[ $mode == worktree ]]; then
		is_at sessions/worktree "$tip"
		assert_clean_on_host
		put "$TREE/$file" "from the host"
		git -C "$TREE" commit -qam "From the host"
		tip=$(git -C "$TREE" rev-parse HEAD)
	else
		sessions fetch clone
		is_at refs/sandboxes/clone/sessions/clone "$tip"
		git fetch -q sandbox-clone
	fi
	run sessions diff "$mode"
	assert_success
	assert_equal "$(grep -c '^diff --git' <<<"$output")" 1

	git -C "$REPO" merge -q --ff-only "$tip"
	[[ -z ${UPSTREAM:-} ]] || git push -q
	cmp "$REPO/$file" "$TREE/$file"
	inside "$mode" 'git update-index --assume-unchanged README.md; echo hidden >>README.md'
	assert_equal "$(verdict)" "kept uncommitted"
	echo secret >"$TREE/.env"
	inside "$mode" 'git update-index --no-assume-unchanged README.md; git checkout -q README.md'
	listing=$(fingerprint "$TREE")
	assert_equal "$(verdict)" "removed landed"
	[[ ! -e $TREE ]]

	sessions restore "$mode"
	assert_equal "$(fingerprint "$TREE")" "$listing"
	assert_equal "$(inside "$mode" 'git status -s; git fsck --no-dangling; git rev-parse HEAD')" "$tip"
	[[ $mode == clone ]] || assert_clean_on_host
	sessions rm "$mode"
	assert_repository_sound
}

life() {
	one_life worktree
	one_life clone
}

@test "LFS" {
	plain
	with_lfs
	life
	refute grep -rqE 'from the host|mine|second' "$STORE"/s/*/archive/{tree,git/lfs}
}

@test "another filter, and working-tree-encoding" {
	plain
	git config filter.up.smudge 'tr a-z A-Z'
	git config filter.up.clean 'tr A-Z a-z'
	commit_file .gitattributes $'*.up filter=up\n*.wide working-tree-encoding=UTF-16LE'
	commit_file in/loud.up LOUD
	FILE=in/work.wide ENCODE='iconv -t UTF-16LE'
	life
	assert_equal "$(git show main:in/clonework.wide main:in/loud.up)" $'mine\nloud'
}

@test "a sparse checkout with a cone and a sparse index" {
	plain
	git config advice.sparseIndexExpanded false
	git sparse-checkout set --cone --sparse-index in
	life
}

@test "a sparse checkout with patterns, and a split index" {
	plain
	git config --global core.splitIndex true
	git sparse-checkout set --no-cone '/*' '!/out/'
	life
}

@test "a linked worktree with settings and patterns of its own" {
	plain
	git switch -qc other
	git worktree add -q ../linked main
	git sparse-checkout set out
	cd ../linked
	REPO=$PWD
	git sparse-checkout set in
	git config --worktree user.name "Linked User"
	life
	assert_equal "$(git log -2 --format=%an -- in/{clone,worktree}work | uniq)" "Linked User"
}

@test "a partial clone without blobs, and sparse" {
	cloned --filter=blob:none --sparse
	git sparse-checkout set in
	life
}

@test "a partial clone without trees" {
	cloned --filter=tree:0
	life
}

@test "a shallow clone" {
	cloned --depth 1
	life
}

@test "reftable as the user's default, relative worktrees and index.skipHash" {
	use_current_git
	git config --global init.defaultRefFormat reftable
	git config --global worktree.useRelativePaths true
	git config --global index.skipHash true
	plain
	git worktree add -q --detach ../linked
	assert_equal "$(git config extensions.refStorage) $(git config extensions.relativeWorktrees)" \
		"reftable true"
	life
	start repaired
	git worktree repair
	grep -q '^gitdir: \.\./' "$TREE/.git"
	commit_inside repaired more
	sessions rm repaired
	assert_equal "$(git show sessions/repaired:more) $(git worktree list | wc -l)" "more 2"
}

@test "SHA-256, with the store on another filesystem" {
	ELSEWHERE=$(mktemp -d /dev/shm/sessions-test.XXXXXX)
	export XDG_DATA_HOME=$ELSEWHERE
	GIT_DEFAULT_HASH=sha256 plain
	life
	start squashed
	commit_inside squashed one
	commit_inside squashed two
	commit_file one
	assert_equal "$(verdict)" "kept no_pr"
	commit_file two two Squashed
	assert_equal "$(verdict)" "removed landed"
}

@test "a bare repository, from its folder and from one of its worktrees" {
	plain
	git clone -q --bare . ../bare.git
	REPO=$TEST_ROOT/work/main
	cd ../bare.git
	git worktree add -q "$REPO" main
	one_life worktree
	cd "$REPO"
	one_life clone
}

@test "paths with spaces, line feeds, quotes and other scripts" {
	local odd=$'a b\n"ü\\日本\''
	export XDG_DATA_HOME=$HOME/$odd.store
	plain "$TEST_ROOT/work/$odd.repo"
	FILE=in/$odd.file
	life
}

@test "an unborn HEAD is an error that leaves nothing" {
	git init -q .
	before=$(fingerprint .git)
	for mode in "" --clone; do
		run sessions new s --no-run $mode
		assert_status 125
		assert_output_contains "has no commit yet"
	done
	assert_equal "$(fingerprint .git)" "$before"
	assert_equal "$(sessions list --all --json)" "[]"
}

@test "a partial clone downloads a base only with --fetch, and then only what is checked out" {
	cloned --filter=tree:0 --sparse
	git sparse-checkout set in
	git -C "$UPSTREAM" switch -qc far
	move_on far
	before=$(fingerprint .git)
	run sessions new s --no-run --base origin/far
	assert_status 125
	assert_output_contains "Add --fetch"
	assert_equal "$(fingerprint .git/objects)" "$(grep -F ./objects <<<"$before" | sed 's|\./objects|.|')"
	start s --base origin/far --fetch
	assert_holds "$TREE/in/far-work" second
	GIT_NO_LAZY_FETCH=1 refute git cat-file -e origin/far:out/far
	assert_equal "$(inside s 'git show HEAD~:out/far')" "first outside"
}

@test "a session's history follows a shallow host that fetches, and is deepened" {
	cloned --depth 1
	start s --clone
	git -C "$UPSTREAM" commit -q --allow-empty -m skipped
	git -C "$UPSTREAM" commit -q --allow-empty -m latest
	git fetch -q --depth 1
	assert_equal "$(inside s 'git fsck --no-dangling; git log --format=%s origin/main')" latest
	git fetch -q --unshallow
	assert_equal "$(inside s 'git rev-list --count origin/main')" 5
}

@test "both sides agree on what a sparse checkout leaves out" {
	plain
	start s
	inside s 'git sparse-checkout set in'
	assert_clean_on_host
	inside s 'git sparse-checkout disable; echo edit >out/b'
	assert_equal "$(git -C "$TREE" status -s)" " M out/b"
	git sparse-checkout set in
	start t
	move_on new
	git -C "$TREE" merge -q main
	assert_equal "$(inside t 'git status -s; git rev-parse HEAD')" "$(git rev-parse main)"
}

@test "LFS objects are downloaded only with --fetch, and later ones reach the session" {
	plain "$TEST_ROOT/work/upstream"
	with_lfs
	commit_file in/old.bin newer
	git clone -q "file://$PWD" ../clone
	cd ../clone
	git lfs install --local
	run sessions new s --no-run
	assert_status 125
	assert_output_contains "Add --fetch"
	start s --clone --fetch
	assert_holds "$TREE/in/old.bin" newer
	inside s true
	git lfs fetch --all
	assert_equal "$(inside s 'git checkout -q HEAD~; cat in/old.bin')" "from the host"
}

@test "lfs.storage is refused, with a remedy that works" {
	plain
	git config lfs.storage "$TEST_ROOT/large"
	with_lfs
	run sessions new s --no-run
	assert_output_contains "make .git/lfs a symbolic link"
	git config --unset lfs.storage
	ln -s "$TEST_ROOT/large" .git/lfs
	start s
	commit_inside s new.bin mine
	sessions rm s
	grep -rqx mine "$TEST_ROOT/large/objects"
}

@test "an LFS file that its filter does not store whole is archived" {
	plain
	with_lfs
	start s
	inside s 'git config filter.lfs.process "stdbuf -o0 tr Z Q | git-lfs filter-process"
		echo Z >new.bin; git add new.bin; git commit -qm Lossy'
	sessions rm s
	assert_holds "$STORE/s/$ID/archive/tree/new.bin" Z
}

@test "a removed session's LFS objects outlive git lfs prune, and a damaged one keeps the session" {
	plain
	with_lfs
	start s --clone
	commit_inside s new.bin mine
	sessions fetch s
	object=$(grep -rlx mine .git/lfs/objects)
	echo damaged >"$object"
	run sessions rm s
	assert_output_contains "does not match its name"
	assert_holds "$TREE/new.bin" mine
	rm "$object"
	sessions rm s
	git lfs prune --recent
	[[ ! -e $object ]]
	sessions restore s
	assert_holds "$TREE/new.bin" mine
	sessions rm --purge --yes s
	[[ ! -e .git/lfs/sessions/$ID ]]
}

@test "with reftable, the host side's reflog is saved and its cherry-pick keeps the session" {
	use_current_git
	GIT_DEFAULT_REF_FORMAT=reftable plain
	start s
	git -C "$TREE" switch -q --detach
	for message in dropped also; do
		git -C "$TREE" commit -q --allow-empty -m $message
		dropped+=("$(git -C "$TREE" rev-parse HEAD)")
		git -C "$TREE" reset -q --hard HEAD~
	done
	git -C "$TREE" switch -q sessions/s
	refute git -C "$TREE" cherry-pick main
	run sessions rm s
	assert_output_contains "cherry-pick"
	git -C "$TREE" cherry-pick --abort
	sessions rm s
	is_saved "${dropped[0]}"
}

@test "the git that checks a tree is the user's own, wherever it is installed" {
	use_current_git
	plain
	start s
	inside s 'git init -q --ref-format=reftable .env'
	sessions rm s
}

@test "a git that cannot run confined gives way to the system's" {
	mkdir -p "$HOME"/{prefix/{bin,libexec/git-core},elsewhere}
	ln -s "$(command -v git)" "$HOME/elsewhere/git"
	printf '#!/bin/sh\nexec %q "$@"\n' "$HOME/elsewhere/git" >"$HOME/prefix/bin/git"
	chmod +x "$HOME/prefix/bin/git"
	plain
	start s
	PATH=$HOME/prefix/bin:$PATH sessions rm s
}

@test "a fetch inside a clone is not work of its own" {
	cloned
	start s --clone
	git -C "$UPSTREAM" commit -q --allow-empty -m news
	inside s 'git fetch -q'
	git -C "$UPSTREAM" commit -q --allow-empty --amend -m rewritten
	inside s 'git fetch -q'
	sessions rm s
	start t --clone
	inside t 'git commit -q --allow-empty -m mine; git update-ref refs/remotes/origin/main HEAD'
	run sessions rm t
	assert_output_contains "sessions fetch t"
}

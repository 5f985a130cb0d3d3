#!/usr/bin/env bats
# Work that a clean `git status` hides. Each test has a twin without that work, which is removed.
# shellcheck disable=SC2016 # the scripts in single quotes expand inside the sandbox

load helpers
load git

setup() {
	common_setup
	make_repo
	printf '%s\n' ignored/ node_modules/ build/ target/ .venv/ __pycache__/ .env '*.db' >.gitignore
	mkdir src
	echo code >src/a.c
	git add -A
	git commit -qm "Add code"
	start w
}

# `--unmerged` drops only the merge rule, so that these tests need no forge.
verdict() {
	sessions cleanup "${1:-w}" --unmerged --yes --json | jq -r '.sessions[0] | .action + " " + .reason'
}

# assert_kept REASON: and with every byte of the tree as it was.
assert_kept() {
	local before
	before=$(fingerprint "$TREE")
	assert_equal "$(verdict)" "kept $1"
	assert_equal "$(fingerprint "$TREE")" "$before"
}

assert_removed() {
	assert_equal "$(verdict "$@")" "removed unmerged"
	[[ ! -e $TREE ]]
}

on_host() {
	(cd "$TREE" && sh -ec "$1")
}

# hides SIDE WORK UNDO: the work keeps the session, until it is undone.
hides() {
	if [[ $1 == inside ]]; then inside w "$2"; else on_host "$2"; fi
	assert_kept uncommitted
	if [[ $1 == inside ]]; then inside w "$3"; else on_host "$3"; fi
}

@test "config hides nothing: untracked files, modes, times, a stale fsmonitor" {
	git config status.showUntrackedFiles no
	inside w 'git config status.showUntrackedFiles no; git config core.fileMode false
		git config core.trustctime false; git config core.checkStat minimal
		printf "#!/bin/sh\nprintf \"token\\\\0\"\n" >~/quiet; chmod +x ~/quiet
		git config core.fsmonitor ~/quiet; git status; git status'
	hides inside 'touch new; seen=$(git status -s); test -z "$seen"' 'rm new'
	hides inside 'chmod +x src/a.c; seen=$(git status -s); test -z "$seen"' 'chmod -x src/a.c'
	hides host 'echo edit >src/a.c' 'echo code >src/a.c'
	assert_removed
}

@test "the index hides nothing: assume-unchanged, skip-worktree, content that is only staged" {
	for side in inside host; do
		for flag in assume-unchanged skip-worktree; do
			hides $side "git update-index --$flag src/a.c; echo edit >src/a.c" 'echo code >src/a.c'
		done
		hides $side 'echo staged >README.md; git add README.md; echo hello >README.md' 'git reset -q README.md'
	done
	hides inside 'git update-index --assume-unchanged README.md; rm README.md' 'echo hello >README.md'
	assert_removed
}

@test "an operation in progress keeps the session, on either side" {
	inside w 'git switch -qc other; git commit -q --allow-empty -m empty; git switch -q -'
	git branch other "$(git commit-tree -p main -m empty 'main^{tree}')"
	for side in inside host; do
		hides $side 'git merge -q --no-ff --no-commit other' 'git merge --abort'
		hides $side 'git bisect start' 'git bisect reset'
		hides $side 'git rebase -q --exec false HEAD~ || true' 'git rebase --abort'
	done
	hides inside 'git cherry-pick other || true' 'git cherry-pick --abort'
	hides inside 'git format-patch -1 --stdout | git am || true' 'git am --abort'
	assert_removed
}

@test "a repository inside the tree keeps it, unless it is clean and its commits are elsewhere" {
	echo '{}' >"$TREE/package.json"
	on_host 'git add package.json; git commit -qm package'
	on_host "git clone -q '$REPO' ignored/clone; git clone -q '$REPO' node_modules/dep"
	for nested in ignored/clone node_modules/dep; do
		hides host "cd $nested; git commit -q --allow-empty -m mine" "git -C $nested reset -q HEAD~"
	done
	hides host 'cd ignored/clone; echo edit >README.md; git stash -q' 'git -C ignored/clone stash drop -q'
	hides host 'cd ignored/clone; git update-index --assume-unchanged README.md; echo edit >README.md' \
		'echo hello >ignored/clone/README.md'
	hides host 'git -C ignored/clone bisect start' 'git -C ignored/clone bisect reset'
	hides host 'git init -q src; git -C src add .; git -C src commit -qm tracked' 'rm -rf src/.git'
	hides host "git clone -q --bare '$REPO' node_modules/bare" 'rm -rf node_modules/bare'
	assert_removed
	sessions restore w
	[[ -d $TREE/ignored/clone/.git && ! -e $TREE/node_modules ]]
}

@test "another worktree keeps it: the host's, and the agent's in the tree or in /tmp" {
	hides host 'git worktree add -q --detach ignored/theirs' 'git worktree remove ignored/theirs'
	hides inside 'git worktree add -q --detach /tmp/side' 'git worktree remove /tmp/side'
	inside w 'git worktree add -q --detach ignored/side; git -C ignored/side commit -q --allow-empty -m side'
	side=$(inside w 'git -C ignored/side rev-parse HEAD')
	hides inside 'echo edit >ignored/side/README.md' 'echo hello >ignored/side/README.md'
	assert_removed
	is_saved "$side"
}

@test "a submodule's edits, commits and stashes keep it, whatever is ignored about it" {
	inside w 'git init -q /tmp/lib; cd /tmp/lib; echo 1 >f; git add f; git -c user.name=n -c user.email=e commit -qm f
		cd "$OLDPWD"; git -c protocol.file.allow=always submodule -q add /tmp/lib lib
		git config -f .gitmodules submodule.lib.ignore all; git config diff.ignoreSubmodules all
		git add .gitmodules; git commit -qm lib; git -C lib config user.name n; git -C lib config user.email e'
	hides inside 'echo 2 >lib/f; seen=$(git status -s); test -z "$seen"' 'git -C lib stash -q'
	assert_kept uncommitted
	inside w 'git -C lib stash drop -q'
	hides inside 'git -C lib commit -q --allow-empty -m mine' 'git -C lib reset -q HEAD~'
	hides inside 'git submodule -q deinit -f lib; echo stray >lib/notes' 'rm lib/notes'
	assert_removed
}

@test "commits off the branch, and LFS objects, are saved on the host before the tree goes" {
	start c --clone
	inside c 'c() { git commit -q --allow-empty -m "$1"; git rev-parse HEAD; }
		git switch -qc other; c branch; git switch -q --detach; c tagged; git tag t; c abandoned
		git switch -q sessions/c
		for n in 1 2; do echo $n >README.md; git stash -q; git rev-parse stash; done
		sum=$(echo large | sha256sum | cut -c-64); dir=$(git rev-parse --git-dir)/lfs/objects/$(echo $sum | sed -E "s|(..)(..).*|\1/\2|")
		mkdir -p $dir; echo large >$dir/$sum; echo forged >$dir/${sum%?}0' >../commits 2>/dev/null
	assert_equal "$(verdict c)" "kept unfetched"
	inside c 'grep -rlx forged "$(git rev-parse --git-dir)/lfs" | xargs rm'
	assert_removed c
	git gc -q --prune=now
	assert_equal "$(wc -l <../commits)" 5
	while read -r commit; do is_saved "$commit"; done <../commits
	assert_equal "$(find .git/lfs/objects -type f -exec cat {} +)" large
}

@test "commits that the host made in the tree and then left behind are saved too" {
	on_host 'git commit -q --allow-empty -m abandoned; git rev-parse HEAD; git reset -q HEAD~' >../commit
	assert_removed
	is_saved "$(cat ../commit)"
}

@test "ignored files are archived, and only caches that a marker vouches for are dropped" {
	inside w 'mkdir js rust; echo {} >js/package.json; touch rust/Cargo.toml; git add -A; git commit -qm markers
		for dir in js/node_modules js/build rust/target .venv src/__pycache__ ignored/tagged ~/.cache \
			node_modules build target ignored/fake; do mkdir -p $dir; echo data >$dir/file; done
		mkdir venv; echo "*" >venv/.gitignore; touch venv/file venv/pyvenv.cfg .venv/pyvenv.cfg src/__pycache__/a.pyc ignored/fake/CACHEDIR.TAG
		echo "Signature: 8a477f597d28d172789f06886806bc55" >ignored/tagged/CACHEDIR.TAG
		echo secret >.env; echo rows >local.db; echo talk >~/transcript; echo temp >/tmp/file'
	mkdir -p "$XDG_CONFIG_HOME/sessions"
	echo '{"cleanup.keepUpTo": 0}' >"$XDG_CONFIG_HOME/sessions/config.json"
	assert_removed
	git cat-file --batch-all-objects --batch | refute grep -q secret
	sessions restore w
	assert_equal "$(inside w 'find . ~ /tmp -maxdepth 3 -name file | sort | xargs; cat local.db ~/transcript' | xargs)" \
		"./build/file ./ignored/fake/file ./node_modules/file ./target/file rows talk"
	assert_equal "$(cat "$TREE/.env")" secret
}

@test "a cache that git does not ignore, or that holds a tracked file, is not dropped" {
	hides inside 'mkdir dist; echo {} >package.json; git add package.json; git commit -qm p; echo mine >dist/x' 'rm -r dist'
	inside w 'mkdir build; echo tracked >build/script; echo beside >build/out; git add -f build/script; git commit -qm b'
	assert_removed
	sessions restore w
	assert_equal "$(cat "$TREE"/build/{script,out} | xargs)" "tracked beside"
}

@test "cleanup.caches names more of them" {
	mkdir -p "$XDG_CONFIG_HOME/sessions"
	echo '{"cleanup.caches": ["ignored/gen-*", "**/deep/out/", "src"]}' >"$XDG_CONFIG_HOME/sessions/config.json"
	on_host 'for dir in gen-1 a/deep/out a/gen-2; do mkdir -p ignored/$dir; touch ignored/$dir/file; done'
	assert_removed
	sessions restore w
	assert_equal "$(cd "$TREE" && find . -name file -o -name a.c | sort | xargs)" "./ignored/a/gen-2/file ./src/a.c"
}

@test "what a filter leaves out of git comes back too" {
	inside w 'git config filter.strip.clean "grep -v output"; echo "*.nb filter=strip" >.gitattributes
		printf "cell\noutput\n" >a.nb; git add -A; git commit -qm notebook'
	assert_removed
	sessions restore w
	assert_equal "$(xargs <"$TREE/a.nb")" "cell output"
}

@test "git looking at the wrong tree keeps the session as unreadable" {
	cp "$TREE/.git" ../link
	rm "$TREE/.git"
	assert_kept unreadable
	echo "gitdir: $REPO/.git" >"$TREE/.git"
	assert_kept unreadable
	cp ../link "$TREE/.git"
	inside w 'git config core.worktree /tmp'
	assert_kept unreadable
	inside w 'git config --unset core.worktree'
	git config extensions.worktreeConfig true
	git -C "$TREE" config --worktree core.worktree "$REPO"
	assert_kept unreadable
	git -C "$TREE" config --worktree --unset core.worktree
	assert_removed
}

@test "a folder that git could not read keeps the session as unreadable, with status 1" {
	mkdir "$TREE/closed"
	echo work >"$TREE/closed/file"
	chmod 0 "$TREE/closed"
	run sessions cleanup --unmerged --yes --json
	assert_status 1
	assert_json '.sessions[0].reason' unreadable
	chmod 700 "$TREE/closed"
	rm "$TREE/closed/file"
	assert_removed
}

@test "removal follows no link, and copes with read-only folders and very deep trees" {
	mkdir ../outside
	echo precious >../outside/file
	on_host "ln -s '$TEST_ROOT/work/outside' link; echo {} >package.json; git add -A; git commit -qm link
		mkdir -p node_modules/closed; ln -s '$TEST_ROOT/work/outside' node_modules/closed/link
		chmod 500 node_modules/closed src"
	inside w "ln -s '$TEST_ROOT/work/outside' ~/.cache; ln -s '$TEST_ROOT/work/outside' ~/.npm"
	mkdir ../outside/_cacache
	(cd "$TREE/node_modules" && python3 -c '
import os
for _ in range(3000):
    os.mkdir("deep"); os.chdir("deep")
open("file", "w")')
	chmod 500 "$TREE"
	assert_removed
	assert_equal "$(cd ../outside && echo * && cat file)" $'_cacache file\nprecious'
	sessions restore w
	[[ -L $TREE/link && -e $TREE/src/a.c && ! -e $TREE/node_modules ]]
}

@test "removal crosses no mount" {
	mkdir -p "$TREE/ignored/mounted" ../outside
	echo precious >../outside/file
	run unshare --map-current-user --keep-caps --mount sh -c \
		'mount --bind ../outside "$TREE/ignored/mounted" && sessions cleanup --unmerged --yes --json'
	assert_json '.sessions[0].detail' "in '$TREE': a filesystem is mounted at 'ignored/mounted'"
	assert_equal "$(cat ../outside/file)" precious
	assert_removed
}

@test "someone else's lock is respected, and other worktrees are never pruned" {
	git worktree add -q --detach ../on-a-stick
	mv ../on-a-stick ../unplugged
	git worktree unlock "$TREE"
	git worktree lock --reason "do not touch" "$TREE"
	assert_kept pinned
	run sessions rm --force w
	assert_status 3
	assert_output_contains "do not touch"
	git worktree unlock "$TREE"
	assert_removed
	[[ -d .git/worktrees/on-a-stick ]]
}

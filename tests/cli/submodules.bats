#!/usr/bin/env bats
# A repository with the submodule lib (named "the/lib"), which has the submodule deep.
# shellcheck disable=SC2016 # the scripts in single quotes expand inside the sandbox
# shellcheck disable=SC2154 # bats' `run` sets stderr

load helpers
load git
load lifecycle
load forge

# The submodules' remotes are deleted, so nothing here can have used them.
setup() {
	common_setup
	git config --global protocol.file.allow always
	make_repo "$TEST_ROOT/up/deep"
	make_repo "$TEST_ROOT/up/lib"
	echo '*.o' >.gitignore
	echo code >lib.c
	git submodule -q add "$TEST_ROOT/up/deep" deep
	git add -A
	git commit -qm "Add deep"
	make_repo
	git submodule -q add --name the/lib "$TEST_ROOT/up/lib" lib
	git submodule -q update --init --recursive
	git commit -qm "Add lib"
	rm -rf "$TEST_ROOT/up"
}

commit_everywhere() {
	inside "$1" 'for folder in lib/deep lib .; do
		(cd $folder; echo "$folder" >>README.md; git commit -qam "Work in $folder"); done'
}

heads() {
	git -C "$1" rev-parse HEAD
	git -C "$1" submodule -q foreach --recursive git rev-parse HEAD
}

heads_inside() {
	inside "$1" 'git rev-parse HEAD; git submodule -q foreach --recursive git rev-parse HEAD'
}

# All but the refs and objects that sessions add to the host's submodules.
users_state() {
	git submodule -q foreach --recursive 'git rev-parse HEAD; git config --local --list
		git worktree list; git for-each-ref | grep -v "refs/sessions/$ID/\|refs/sandboxes/"'
}

our_refs() {
	git submodule -q foreach --recursive git for-each-ref refs/sessions refs/sandboxes
}

prune_everything() {
	git gc -q --prune=now
	git submodule -q foreach --recursive git gc -q --prune=now
}

verdict() {
	sessions cleanup w --unmerged --yes --json | jq -r '.sessions[0] | .action + " " + .reason'
}

work_inside() {
	inside w 'find . ! -name .git -printf "%p %y %m %l\n" | sort
		find . -type f ! -name .git -exec cksum {} + | sort; git status -sb
		git submodule -q foreach --recursive "git status -sb; git diff --cached; git stash list -p
			git log --all --reflog --format=%H | sort; git fsck --no-dangling"'
}

assert_filled() {
	assert_equal "$(cat "$TREE/lib/lib.c" "$TREE/lib/deep/README.md")" $'code\nhello'
	assert_equal "$(inside "$1" 'git status -s; git submodule -q update --init --recursive
		git submodule status --recursive | cut -c1-41')" \
		"$(git submodule status --recursive | cut -c1-41)"
}

merge_on_host() {
	local before
	before=$(users_state)
	sessions fetch w >/dev/null
	assert_equal "$(users_state)" "$before"
	prune_everything
	git merge -q --ff-only refs/sandboxes/w/sessions/w
	git submodule -q update --recursive
	assert_equal "$(heads .)" "$(heads_inside w)"
}

@test "a worktree's submodules are filled, and their commits show on the host and merge there" {
	start w
	assert_filled w
	commit_everywhere w
	assert_equal "$(heads "$TREE")" "$(heads_inside w)"
	assert_silent git -C "$TREE" status -s
	assert_equal "$(git -C "$TREE/lib/deep" log -1 --format=%s)" "Work in lib/deep"
	git -C "$TREE" submodule -q update --recursive
	assert_equal "$(git -C lib rev-parse --show-toplevel)" "$REPO/lib"
	merge_on_host
}

@test "a worktree merges without a fetch, and a fetch lets its submodule be pushed" {
	start w
	commit_everywhere w
	git merge -q sessions/w
	git submodule -q update --recursive
	assert_equal "$(heads .)" "$(heads_inside w)"
	git init -q --bare "$TEST_ROOT/up/lib"
	sessions fetch w
	git -C lib push -q origin refs/sandboxes/w/sessions/w:refs/heads/w
	assert_equal "$(git -C "$TEST_ROOT/up/lib" rev-parse w)" "$(git -C lib rev-parse HEAD)"
}

@test "a clone's submodules are filled, and fetch brings branches, stashes and dropped commits" {
	local before held commit
	start w --clone
	before=$(fingerprint .git/modules)
	assert_filled w
	commit_everywhere w
	held=$(inside w 'cd lib; git commit -q --allow-empty -m dropped; git rev-parse HEAD
		git reset -q HEAD~; git branch side $(git commit-tree -m side HEAD^{tree})
		echo edit >lib.c; git stash -q; git rev-parse side stash')
	assert_equal "$(fingerprint .git/modules)" "$before"
	assert_equal "$(verdict)" "removed unmerged"
	sessions restore w
	merge_on_host
	for commit in $held; do (cd lib && is_saved "$commit"); done
	git -C lib rev-parse -q --verify refs/sandboxes/w/side
}

@test "commits pass both ways while a command runs, and one that must wait is reported" {
	start w
	keep_live w
	inside w 'git -C lib/deep commit -q --allow-empty -m inside'
	wait_until eval '[[ $(git -C "$TREE/lib/deep" log -1 --format=%s) == inside ]]'
	git -C "$TREE/lib" commit -q --allow-empty -m outside
	wait_until eval '[[ $(inside w "git -C lib log -1 --format=%s") == outside ]]'
	touch "$(git -C "$TREE/lib" rev-parse --git-path index.lock)"
	inside w 'git -C lib commit -qam later'
	run -0 --separate-stderr sessions fetch w
	assert_stderr_contains "in the submodule 'lib', the host-side index is locked"
}

@test "a base gets its own gitlinks, and what the host lacks stays empty with a note" {
	(cd lib && git checkout -q --detach && commit_file lib.c newer)
	git commit -qam "Move lib"
	start old --base HEAD~
	assert_equal "$(<"$TREE/lib/lib.c")" code
	assert_equal "$(inside old 'git merge -q main; git submodule -q update; cat lib/lib.c')" newer
	git update-index --cacheinfo "160000,$(git rev-parse HEAD),lib"
	git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),other"
	git config -f .gitmodules submodule.other.path other
	git add .gitmodules
	git commit -qm "Point at nothing"
	run -0 --separate-stderr sessions new w --no-run
	assert_stderr_contains "'lib': your copy of it lacks the commit"
	assert_stderr_contains "'other': your checkout has no copy of it"
	assert_stderr_contains "git submodule update --init --recursive"
	assert_silent inside w 'git status -s; find lib other -mindepth 1'
}

@test "a copy is found in the checkout, or with its folder gone, and a spare is filled too" {
	git clone -q lib own
	git submodule -q add "$TEST_ROOT/up/own" own
	git commit -qm "Add own"
	git branch with-lib
	git rm -q lib
	git commit -qm "Drop lib"
	git checkout -q with-lib
	rmdir lib
	sessions config set spare true
	start first
	wait_until compgen -G "$STORE/spares/*/ready"
	local spare
	spare=$(stat -c %i "$STORE"/spares/*/tree)
	start w
	assert_equal "$(stat -c %i "$TREE")" "$spare"
	assert_equal "$(cat "$TREE"/{own/lib.c,lib/deep/README.md})" $'code\nhello'
	inside w 'git -C own commit -q --allow-empty -m mine'
	assert_equal "$(git -C own log -1 --format=%s "refs/sessions/$ID/tip")" mine
}

@test "a hostile .gitmodules reaches no other repository, and runs nothing" {
	local commit name number=0
	commit=$(git -C lib rev-parse HEAD)
	git clone -q lib private
	ln -s "$REPO/private/.git" .git/modules/linked
	git checkout -q -b hostile
	for name in ../../private/.git "$REPO/private/.git" linked the/lib/modules/deep the/lib/ ..; do
		git config -f .gitmodules "submodule.$name.path" "x$((++number))"
		git update-index --add --cacheinfo "160000,$commit,x$number"
	done
	git config -f .gitmodules submodule.private.path private
	git update-index --add --cacheinfo "160000,$commit,private"
	git config -f .gitmodules submodule.the/lib.update "!touch $TEST_ROOT/ran"
	git config -f .gitmodules submodule.the/lib.url "ext::touch $TEST_ROOT/ran"
	git add .gitmodules
	git commit -qm Hostile
	git symbolic-ref HEAD refs/heads/main
	git read-tree main
	start w --base hostile
	assert_silent find "$TREE/private" "$TREE"/x? -mindepth 1
	assert_silent git -C private for-each-ref refs/sessions
	[[ -e $TREE/lib/lib.c && ! -e $TEST_ROOT/ran ]]
}

@test "the agent cannot reach the host's submodules, nor have its config run outside" {
	local before
	start w
	inside w true
	before=$(fingerprint .git/modules)
	inside w "test ! -e '$REPO/.git/modules'; cd lib
		if touch \"\$(cat \$(git rev-parse --git-path objects/info/alternates))/x\"; then exit 1; fi
		echo '* filter=x' >\$(git rev-parse --git-path info/attributes); touch lib.c
		git config filter.x.clean 'touch $TEST_ROOT/ran 2>/dev/null; cat'
		git config core.fsmonitor 'touch $TEST_ROOT/ran'" 2>/dev/null
	assert_silent git -C "$TREE" status -s
	assert_equal "$(fingerprint .git/modules)" "$before"
	run -0 sessions show w --json
	assert_json '[.. | .nested_repositories? // empty][0]' '[]'
	inside w 'rm lib/deep/.git; git init -q lib/deep'
	run -0 sessions show w --json
	assert_json '[.. | .nested_repositories? // empty][0]' '["lib/deep"]'
	assert_equal "$(verdict)" "kept uncommitted"
	[[ ! -e $TEST_ROOT/ran ]]
}

@test "uncommitted work in a submodule keeps the session, and a clean one leaves nothing" {
	local before
	start w
	before=$(users_state)
	commit_everywhere w
	inside w 'git config submodule.the/lib.ignore all; echo new >lib/deep/notes'
	assert_equal "$(verdict)" "kept uncommitted"
	inside w 'rm lib/deep/notes; git -C lib bisect start'
	assert_equal "$(verdict)" "kept uncommitted"
	inside w 'git -C lib bisect reset; echo built >lib/lib.o'
	git -C "$TREE/lib" rm -q --cached lib.c
	assert_equal "$(verdict)" "kept uncommitted"
	git -C "$TREE/lib" reset -q
	assert_equal "$(verdict)" "removed unmerged"
	assert_equal "$(cd "$STORE/s/$ID/archive/tree" && find . -type f ! -name .git)" ./lib/lib.o
	assert_silent find "$STORE/s/$ID" -name checkpoints -prune -o \( -name objects -o -name index \) -print
	[[ ! -e .git/worktrees && -n $(our_refs) ]]
	sessions rm --purge --yes w
	assert_equal "$(our_refs)$(users_state)" "$before"
}

forced_round_trip() {
	local before
	commit_everywhere w
	inside w 'cd lib; git tag -am mark mark; echo stashed >lib.c; git stash -q
		echo staged >lib.c; git add lib.c; echo unstaged >lib.c; echo built >lib.o
		cd deep; git checkout -q --detach; git commit -q --allow-empty -m detached
		rm README.md; echo new >untracked; cd ../..; git mv lib moved; git commit -qm Move'
	before=$(work_inside)
	sessions rm --force w
	prune_everything
	git worktree add -q --detach "$TEST_ROOT/w"
	sessions restore w
	assert_equal "$(work_inside)" "$before"
}

@test "a worktree comes back exactly from rm --force and a gc, the host's own work included" {
	local side
	start w
	side=$(git -C "$TREE/lib" commit-tree -m side 'HEAD^{tree}')
	git -C "$TREE/lib" branch side "$side"
	forced_round_trip
	assert_equal "$(heads "$TREE")" "$(heads_inside w)"
	assert_equal "$(git -C "$TREE/moved" log --format=%H side)" "$side"
}

@test "so does a clone" {
	start w --clone
	forced_round_trip
}

@test "so does a worktree with no sandbox" {
	start w --no-sandbox
	forced_round_trip
}

@test "so does a clone with no sandbox" {
	start w --no-sandbox --clone
	forced_round_trip
}

@test "a submodule that was emptied inside has its commits saved, and can be filled again" {
	local commit
	start w --clone
	commit=$(inside w 'git -C lib commit -q --allow-empty -m mine; git -C lib rev-parse HEAD
		git submodule -q deinit -f lib 2>/dev/null')
	assert_equal "$(verdict)" "removed unmerged"
	(cd lib && is_saved "$commit")
	sessions restore w
	inside w 'git submodule -q update --init --recursive'
	assert_filled w
}

@test "diff has the files that changed in submodules, and a tracked .env there is not masked" {
	(cd lib && commit_file .env public)
	git commit -qam "Move lib"
	start w --clone
	echo secret >"$TREE/lib/deep/.env"
	assert_equal "$(inside w 'cat lib/.env; cat lib/deep/.env 2>/dev/null || echo masked')" \
		$'public\nmasked'
	rm "$TREE/lib/deep/.env"
	inside w 'cd lib; git mv lib.c Makefile; git commit -qm Rename; echo new >deep/notes'
	run -0 --separate-stderr sessions diff w --json
	assert_json '[.files[].path] | join(" ")' "lib lib/Makefile lib/lib.c lib/deep/notes"
	assert_json '[.. | strings | select(. == "lib/Makefile")] | length' 2
	sessions diff w | git apply
	diff -r --exclude=.git . "$TREE"
}

@test "pr warns of a submodule commit that no remote has, until it is pushed" {
	start_github
	start w
	commit_everywhere w
	git -C lib/deep update-ref refs/remotes/origin/work "refs/sessions/$ID/tip"
	GH_ENTERPRISE_TOKEN=token run -0 --separate-stderr sessions pr w
	assert_stderr_contains "a commit of the submodule 'lib' that none of its remotes has"
	assert_equal "$(grep -c submodule <<<"$stderr")" 1
}

@test "doctor mends them after the repository has moved and git has lost the worktree" {
	start w
	commit_everywhere w
	rm -rf .git/worktrees
	mv "$REPO" "$REPO-moved"
	cd "$REPO-moved"
	sessions doctor
	inside w true
	assert_equal "$(heads "$TREE")" "$(heads_inside w)"
	assert_silent git -C "$TREE" status -s
}

# killed_at COUNT ARG...: `sessions ARG...`, killed as it starts its git number COUNT on the host.
# Fails if it starts fewer.
killed_at() {
	: >"$TEST_ROOT/calls"
	local ended=0
	KILL_AT=$1 PATH=$TEST_ROOT/killer:$PATH sessions "${@:2}" >/dev/null || ended=$?
	((ended == 137))
}

@test "a kill during new, rm or restore loses nothing and leaves nothing" {
	local before count step=${KILL_STEP:-9}
	mkdir "$TEST_ROOT/killer"
	cat >"$TEST_ROOT/killer/git" <<-SCRIPT
		#!/bin/sh
		if [ -n "\$KILL_AT" ]; then
			echo >>'$TEST_ROOT/calls'
			[ "\$(wc -l <'$TEST_ROOT/calls')" -lt "\$KILL_AT" ] || kill -KILL \$PPID
		fi
		exec '$(command -v git)' "\$@"
	SCRIPT
	chmod +x "$TEST_ROOT/killer/git"
	export ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0
	for ((count = step; ; count += step)); do
		killed_at "$count" new w --no-run || break
		# Its first checkpoint is made once it is whole.
		[[ -z $(names) ]] || break
		assert_silent our_refs
	done
	((count > step))
	commit_everywhere w
	inside w 'cd lib; echo staged >lib.c; git add lib.c; echo new >deep/untracked'
	before=$(work_inside)
	for ((count = step; ; count += step)); do
		killed_at "$count" rm --force w || break
		[[ -n $(names) ]] || break
	done
	assert_silent names
	prune_everything
	for ((count = step; ; count += step)); do
		killed_at "$count" restore w || break
		[[ -z $(names) ]] || break
	done
	assert_equal "$(work_inside)" "$before"
}

@test "--rm keeps a session whose only work is a stash in a submodule" {
	sessions new idle --rm -- true </dev/null
	sessions new w --rm -- sh -c 'cd lib; echo edit >lib.c; git stash -q' </dev/null
	assert_equal "$(names)" w
}

@test "a host side that was replaced by a link to the user's own copies is left alone" {
	local before
	start w
	before=$(users_state)
	rm -rf .git/worktrees/w/modules
	ln -s ../../modules .git/worktrees/w/modules
	commit_everywhere w
	sessions rm w
	sessions restore w
	assert_equal "$(users_state)" "$before"
	(cd lib && assert_repository_sound)
}

#!/usr/bin/env bats
# What is remembered or skipped for speed gives the same result as doing it all again.
# shellcheck disable=SC2016 # the scripts in single quotes expand inside the sandbox

load helpers
load git

setup() {
	common_setup
	make_repo
	mkdir -p src/{1..40}/deep
	for folder in src/*/deep; do echo text >"$folder/file"; done
	git add . && git commit -qm Folders
	start w
	TRACE=$TEST_ROOT/trace
	HOST_SIDE=$(git -C "$TREE" rev-parse --absolute-git-dir)
	FOLDER=${TREE%/work/*}
}

traced() {
	rm -f "$TRACE"
	SESSIONS_TRACE=$TRACE "$@"
}

runs_no_git() {
	traced sessions exec w -- true
	! grep -q ': git ' "$TRACE"
}

# unmasked: the secret files that can be read inside.
unmasked() {
	inside w 'grep -rls canary . || true' | sort | xargs
}

add_branches() {
	seq "$1" | sed "s|.*|create refs/heads/many/& $(git rev-parse HEAD)|" | git update-ref --stdin
}

@test "a start at rest runs no git, also after a commit" {
	wait_until runs_no_git
	commit_inside w one
	wait_until runs_no_git
}

@test "a start runs no git to follow a few refs that the host has made or moved" {
	local round list='git rev-parse main new/below/branch v1'
	wait_until runs_no_git
	for round in packed loose; do
		git commit -q --allow-empty -m "$round"
		git branch -f new/below/branch && git tag -fam "$round" v1
		runs_no_git
		assert_equal "$(inside w "$list")" "$($list)"
	done
	inside w 'git fsck --no-dangling'
	assert_silent git for-each-ref 'refs/sessions/*/heads/main' 'refs/sessions/*/tags'
}

@test "a ref that follows the host keeps its reflog, and waits for a lock that git holds inside" {
	inside w 'git branch --create-reflog logged && git checkout -q main && git checkout -q -'
	git branch logged && inside w true
	git commit -q --allow-empty -m Host && git branch -f logged
	assert_equal "$(inside w 'git rev-list -g -1 logged')" "$(git rev-parse main)"
	assert_equal "$(inside w 'git rev-list -g --count logged')" 2

	sessions run w --detach -- sleep infinity
	local before
	before=$(git rev-parse main)
	inside w 'echo mine >"$(git rev-parse --git-dir)/refs/heads/main.lock"'
	git commit -q --allow-empty -m Again
	assert_equal "$(inside w 'git rev-parse main')" "$before"
	assert_equal "$(<"$FOLDER/git/refs/heads/main.lock")" mine
	rm "$FOLDER/git/refs/heads/main.lock"
	assert_equal "$(inside w 'git rev-parse main')" "$(git rev-parse main)"
}

@test "a kill while a ref follows the host leaves no lock in the way of the next command" {
	local call
	wait_until runs_no_git
	for call in linkat '/^renameat2?$' unlinkat; do
		git commit -q --allow-empty -m Host
		run strace -qqo /dev/null -P "$FOLDER/git/refs" -P "$FOLDER/git/refs/heads" \
			-e "inject=$call:signal=KILL" sessions update w
		assert_equal "$status" 137
		sessions update w
		assert_equal "$(<"$FOLDER/git/refs/heads/main")" "$(git rev-parse main)"
		assert_silent find "$FOLDER/git/refs" -name '*.lock'
	done
}

@test "following the host writes through no link that the agent has put among its refs" {
	mkdir "$TEST_ROOT/outside"
	inside w "ln -s '$TEST_ROOT/outside' \"\$(git rev-parse --git-dir)/refs/heads/linked\""
	git branch linked/branch
	run sessions exec w -- true
	assert_silent ls -A "$TEST_ROOT/outside"
	rm "$FOLDER/git/refs/heads/linked"
	assert_equal "$(inside w 'git rev-parse linked/branch')" "$(git rev-parse main)"
}

@test "a secret is masked wherever it turns up after the tree was searched" {
	[[ -s $FOLDER/searched ]]
	assert_equal "$(unmasked)" ""
	echo canary >"$TREE/src/7/deep/.env"
	assert_equal "$(unmasked)" ""
	mkdir -p "$TREE/src/8/deep/new/newer" && echo canary >"$TREE/src/8/deep/new/newer/.env.local"
	assert_equal "$(unmasked)" ""
	mv "$TREE/src/7" "$TREE/moved" && ln -s ../moved "$TREE/src/7"
	assert_equal "$(unmasked)" ""
	mv "$TREE/moved/deep/.env" "$TREE/moved/deep/plain"
	assert_equal "$(unmasked)" ./moved/deep/plain
	mv "$TREE/moved/deep/plain" "$TREE/src/9/deep/.env"
	truncate -s 100 "$FOLDER/followed"
	assert_equal "$(unmasked)" ""
}

@test "the size after restore is an estimate, until somebody asks for it" {
	local before
	before=$(sessions show w --json | jq .size_bytes)
	sessions rm w && sessions restore w
	(($(sessions cleanup --dry-run --json | jq '.sessions[0].bytes') > before * 3 / 4))
	assert_equal "$(sessions list --json | jq '.[0].size_bytes')" \
		"$(sessions du --json | jq '.sessions[0].total_bytes')"
}

@test "the size after exec is measured by whoever asks for it" {
	inside w 'head -c 3M /dev/zero >big'
	(($(sessions list --json | jq '.[0].size_bytes') > 3000000))
	inside w 'rm big'
	(($(sessions show w --json | jq .size_bytes) < 3000000))
}

@test "the host's index follows every kind of change without read-tree, and ends as git's would" {
	local change
	for change in 'echo new >added' 'echo other >src/1/deep/file' 'chmod +x added' 'rm -r src/2' \
		'rm added; mkdir added; echo x >added/below' 'rm -r src/3; ln -s 4 src/3' 'echo x >src.txt; echo x >"src-é"' true; do
		traced inside w "$change; git add -A; git commit -q --allow-empty -m Change"
		grep -q 'step index_move_quickly' "$TRACE"
		refute grep -q read-tree "$TRACE"
		assert_equal "$(git -C "$TREE" ls-files -s)" "$(inside w 'git ls-files -s')"
		assert_equal "$(git -C "$TREE" write-tree)" "$(git rev-parse 'sessions/w^{tree}')"
		assert_silent git -C "$TREE" status --porcelain
	done
	assert_repository_sound
}

@test "what the user has staged or flagged on the host is left to git, and kept" {
	echo mine >"$TREE/staged" && git -C "$TREE" add staged
	traced commit_inside w one
	grep -q read-tree "$TRACE"
	assert_equal "$(git -C "$TREE" diff --cached --name-only)" staged
	git -C "$TREE" rm -qf staged
	git -C "$TREE" update-index --assume-unchanged src/1/deep/file
	commit_inside w two
	assert_equal "$(git -C "$TREE" ls-files -v src/1)" "h src/1/deep/file"
}

@test "a lock that a killed move of the index left is taken over" {
	cp "$HOST_SIDE/index" "$HOST_SIDE/index.sessions"
	ln "$HOST_SIDE/index.sessions" "$HOST_SIDE/index.lock"
	commit_inside w one
	is_at sessions/w "$(tip_inside w)"
	[[ ! -e $HOST_SIDE/index.lock && ! -e $HOST_SIDE/index.sessions ]]
}

@test "many new branches of the host arrive packed, and a commit lists none of them" {
	add_branches 300
	assert_equal "$(inside w 'git for-each-ref refs/heads/many | wc -l')" 300
	(($(find "$FOLDER/git/refs" -type f | wc -l) < 10))
	traced commit_inside w one
	refute grep -q "for-each-ref '[^']*'$" "$TRACE"
	is_at sessions/w "$(tip_inside w)"
}

@test "a branch of the host can take the place of another's folder" {
	git branch other
	inside w 'git rev-parse other'
	git branch -m other other/below
	inside w 'git rev-parse other/below'
}

@test "a ref that the agent has moved or made is saved, however it is stored" {
	add_branches 5
	inside w 'commit() { git commit-tree -m "$1" HEAD^{tree}; }
		git -c core.logAllRefUpdates=false update-ref refs/heads/many/2 $(commit packed)
		git -c core.logAllRefUpdates=false update-ref refs/other/name $(commit other)
		git pack-refs --all
		commit loose >$(git rev-parse --git-dir)/refs/heads/bare
		git branch -qD many/3'
	for ref in many/2 refs/other/name bare; do
		is_saved "$(inside w "git rev-parse $ref")"
	done
	inside w 'git -c core.logAllRefUpdates=false update-ref refs/heads/many/2 $(git commit-tree -m again HEAD^{tree})
		git pack-refs --all'
	is_saved "$(inside w "git rev-parse many/2")"
}

@test "the masks follow a commit that the user has made in the tree, from the very next start" {
	echo canary >"$TREE/.env"
	git -C "$TREE" add -f .env && git -C "$TREE" commit -qm Track
	assert_equal "$(unmasked)" ./.env
	git -C "$TREE" rm -q --cached .env && git -C "$TREE" commit -qm Untrack
	assert_equal "$(unmasked)" ""
}

@test "an object that the host has fetched with no ref shows inside" {
	git clone -q . "$TEST_ROOT/other" && git -C "$TEST_ROOT/other" commit -q --allow-empty -m Other
	wait_until runs_no_git
	inside w true
	git fetch -q "$TEST_ROOT/other" main
	assert_equal "$(inside w "git cat-file -t $(git rev-parse FETCH_HEAD)")" commit
}

@test "symbolic refs follow the host, unless the agent has changed them" {
	local list='git for-each-ref --format="%(refname) %(objectname) %(symref)" refs/remotes' change
	git update-ref refs/remotes/o/a main && git update-ref refs/remotes/o/b main~
	for change in 'symbolic-ref refs/remotes/o/HEAD refs/remotes/o/a' 'symbolic-ref refs/remotes/o/HEAD refs/remotes/o/b' \
		'update-ref --no-deref refs/remotes/o/HEAD main~' 'symbolic-ref refs/remotes/o/HEAD refs/remotes/o/b' \
		'update-ref -d refs/remotes/o/b' 'symbolic-ref refs/remotes/o/HEAD refs/remotes/o/a' \
		'symbolic-ref -d refs/remotes/o/HEAD' 'symbolic-ref refs/remotes/o/HEAD refs/remotes/o/a'; do
		eval "git $change"
		assert_equal "$(inside w "$list")" "$(eval "$list")"
	done
	wait_until runs_no_git
	refute inside w 'test -e "$(git rev-parse --git-path logs/refs/remotes/o/HEAD)"'
	inside w 'git symbolic-ref refs/remotes/o/HEAD refs/heads/main'
	git symbolic-ref -d refs/remotes/o/HEAD
	assert_equal "$(inside w 'git symbolic-ref refs/remotes/o/HEAD')" refs/heads/main
}

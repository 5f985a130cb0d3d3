#!/usr/bin/env bats
# The private git directory: what the agent finds in it, and what it cannot do through it.
# shellcheck disable=SC2016 # the scripts in single quotes expand inside the sandbox

load helpers
load git

setup() {
	common_setup
	make_repo
}

ALL_OF_GIT='
	echo 1 >one; git add one; git commit -qm one; git commit -q --amend -m One
	git switch -qc side; echo 2 >two; git add two; git commit -qm two
	git switch -q -; echo 3 >three; git add three; git commit -qm three
	git rebase -q side; echo dirty >>one; git stash -q; git config my.key value
	git gc -q --prune=now; git stash pop -q; git commit -qam dirty; git fsck --no-dangling
	git log --format=%s | tr "\n" ,'

@test "commit, amend, rebase, stash, switch, config and gc work in both modes" {
	start w
	start c --clone
	for name in w c; do
		run inside "$name" "$ALL_OF_GIT"
		assert_success
		assert_output "dirty,three,two,One,First commit,"
	done
	refute git config my.key
	refute git rev-parse -q --verify refs/heads/side
	refute git rev-parse -q --verify refs/stash
	assert_repository_sound
}

@test "work in a clone leaves the host's .git byte-identical, and the host sees no repository" {
	start c --clone
	before=$(fingerprint .git)
	inside c "$ALL_OF_GIT"
	assert_equal "$(fingerprint .git)" "$before"
	run git -C "$TREE" status
	assert_output_contains "not a git repository"
}

@test "a worktree is real and locked, and the host sees edits and runs git there" {
	start w
	inside w 'echo more >>README.md'
	assert_equal "$(git -C "$TREE" status --porcelain --branch)" $'## sessions/w\n M README.md'
	git worktree list --porcelain | grep -q '^locked'
	refute git config branch.sessions/w.remote
}

@test "the .git file, the pool and the host's git directory cannot be written" {
	start w
	before=$(fingerprint .git/objects)
	refute inside w 'echo "gitdir: /tmp" >.git'
	refute inside w 'mv .git gone'
	refute inside w "touch '$REPO/.git/hooks/post-checkout'"
	refute inside w 'f=$(find "$(cat "$(git rev-parse --git-dir)/objects/info/alternates")" -type f | head -1)
		chmod u+w "$f" || echo damage >>"$f"'
	inside w 'touch "$(git rev-parse --git-dir)/hooks/mine"'
	[[ ! -e .git/hooks/mine && ! -e .git/hooks/post-checkout ]]
	assert_equal "$(fingerprint .git/objects)" "$before"
}

@test "a session survives the host dropping its commits, and its work can still be fetched" {
	git switch -qc doomed
	commit_file doomed.txt
	git switch -q main
	start c --clone
	inside c 'git merge -q doomed'
	commit_inside c mine
	git branch -qD doomed
	git reflog expire --expire=now --all
	git gc -q --prune=now
	inside c 'git fsck --no-dangling; git show HEAD:doomed.txt'
	sessions fetch c
	assert_equal "$(git show sandboxes/c/sessions/c:doomed.txt)" doomed.txt
	assert_repository_sound
}

pool_count() {
	find "$STORE/pools" -mindepth 1 -maxdepth 1 | wc -l
}

@test "sessions share a pool until it outgrows the host, and it goes with its last session" {
	head -c 3000000 /dev/urandom >big
	git add big
	git commit -qm big
	start a
	start b
	assert_equal "$(pool_count)" 1
	(($(sessions du --json | jq .pool_bytes) < 1000000))
	git gc -q --prune=now
	(($(sessions du --json | jq .pool_bytes) > 3000000))
	start c
	assert_equal "$(pool_count)" 2
	sessions rm a
	assert_equal "$(pool_count)" 2
	sessions rm b
	assert_equal "$(pool_count)" 1
	sessions rm c
	assert_equal "$(pool_count)" 0
}

@test "the pool is a copy when the store is on another filesystem" {
	other=$(mktemp -d /dev/shm/sessions-test.XXXXXX)
	[[ $(stat -c %d "$other") != "$(stat -c %d .)" ]]
	export XDG_DATA_HOME=$other
	start w
	commit_inside w one
	links=$(find "$other/sessions/pools" -type f -printf '%n\n' | sort -u)
	sessions rm w
	sessions restore w
	content=$(cat "$TREE/one")
	chmod -R u+w "$other" && rm -r "$other"
	assert_equal "$links $content" "1 one"
}

@test "objects that the host itself borrows are there too" {
	git clone -q --shared . ../borrower
	cd ../borrower
	start c --clone
	assert_equal "$(inside c 'git show HEAD:README.md')" hello
}

@test "refs are copied with origin/HEAD symbolic, and without the stash" {
	git clone -q . ../copy
	cd ../copy
	git tag -am release v1
	echo edit >>README.md
	git stash -q
	start w
	assert_equal "$(inside w 'git symbolic-ref refs/remotes/origin/HEAD')" refs/remotes/origin/main
	assert_equal "$(inside w 'git describe')" v1
	assert_silent inside w 'git stash list'
}

@test "hooks, ignore rules, identity, aliases and line ends come along, and secrets do not" {
	printf '#!/bin/sh\necho hooked >>"$1"\n' >../hook
	chmod +x ../hook
	ln -s "$(realpath ../hook)" .git/hooks/commit-msg
	echo local.txt >>.git/info/exclude
	mkdir -p "$XDG_CONFIG_HOME/git"
	printf global.txt >"$XDG_CONFIG_HOME/git/ignore"
	printf '[user]\nname = "Ünï \\"Q\\" Code"\n' >"$HOME/work.inc"
	git config --global "includeIf.gitdir:$REPO/.path" "$HOME/work.inc"
	git config alias.two $'!echo a\necho "b"'
	git config core.autocrlf true
	git remote add origin https://bot:CANARY@example.invalid/a/b.git
	git config http.extraHeader "Authorization: CANARY"
	git config credential.helper '!echo password=CANARY'
	start w
	inside w 'touch local.txt global.txt; git commit -q --allow-empty -m subject'
	assert_silent inside w 'git status --porcelain'
	assert_equal "$(git log -1 --format='%an: %B' sessions/w)" $'Ünï "Q" Code: subject\nhooked'
	assert_equal "$(inside w 'git two')" $'a\nb'
	assert_equal "$(cat "$TREE/README.md")" $'hello\r'
	assert_equal "$(inside w 'git remote get-url origin')" https://example.invalid/a/b.git
	refute grep -rq CANARY "$STORE"
}

@test "shallow, sparse, SHA-256 and filtered repositories are seeded as they are" {
	commit_file in/a
	commit_file out/b
	git clone -q --depth 1 "file://$REPO" ../shallow
	git -C ../shallow sparse-checkout set in
	cd ../shallow
	start w
	commit_inside w in/c
	[[ -e $TREE/in/a && ! -e $TREE/out ]]
	assert_equal "$(inside w 'git status --porcelain; git rev-list --count HEAD')" 2
	assert_silent git -C "$TREE" status --porcelain

	git init -q --object-format=sha256 ../long
	cd ../long
	git config filter.up.smudge 'tr a-z A-Z'
	git config filter.up.clean 'tr A-Z a-z'
	commit_file .gitattributes '*.txt filter=up'
	commit_file a.txt quiet
	start w
	assert_equal "$(cat "$TREE/a.txt")" QUIET
	commit_inside w b.txt LOUD
	assert_equal "$(git show sessions/w:b.txt)" loud
}

@test "copied refs follow the host at each start, unless the agent has moved them" {
	git branch moved
	git branch deleted
	start c --clone
	commit_inside c mine
	inside c 'git branch -f moved HEAD'
	commit_file theirs
	git branch -f moved
	git branch -qD deleted
	git branch added
	inside c 'git rebase -q main; test -e theirs'
	assert_equal "$(inside c 'git log -1 --format=%s moved')" "Add mine"
	assert_equal "$(inside c 'git branch --format="%(refname:short)"' | xargs)" "added main moved sessions/c"
}

sees_host_main() {
	[[ $(inside c 'git rev-parse main') == "$(git rev-parse main)" ]]
}

@test "copied refs follow the host while the session runs" {
	start c --clone
	keep_live c
	commit_file theirs
	wait_until sees_host_main
	inside c 'git show main:theirs'
}

@test "no command of ours runs the agent's hooks, filters, fsmonitor or diff drivers on the host" {
	canary=$TEST_ROOT/ran
	git config core.hooksPath .hooks
	git config filter.rel.clean ./evil
	git config filter.rel.smudge ./evil
	for mode in --branch=w --clone; do
		start s "$mode"
		inside s "
			printf '#!/bin/sh\ntouch $canary 2>/dev/null\ncat\n' >evil; chmod +x evil
			echo '*.txt filter=rel diff=rel' >.gitattributes; echo text >a.txt
			git add -A; git commit -qm evil
			mkdir .hooks; for hook in post-checkout post-index-change reference-transaction; do
				printf '#!/bin/sh\ntouch $canary\n' >.hooks/\$hook; chmod +x .hooks/\$hook; done
			git init -q nested; git -C nested config core.fsmonitor \$PWD/.hooks/post-checkout
			for key in core.fsmonitor diff.external diff.rel.textconv uploadpack.packObjectsHook; do
				git config \$key \$PWD/.hooks/post-checkout; done
			touch a.txt"
		run sessions show s
		assert_output_contains "nested repositories: nested"
		assert_output_contains ".hooks/post-checkout"
		sessions diff s
		sessions du
		[[ $mode != --clone ]] || git fetch sandbox-s
		sessions fetch s
		sessions cleanup
		sessions rm --force s
		sessions restore s
		[[ ! -e $canary ]]
		if [[ $mode != --clone ]]; then
			# The twin: the user's own git in the tree does run it.
			touch -d '1 hour ago' "$TREE/a.txt"
			git -C "$TREE" status >/dev/null
			rm "$canary"
		fi
		sessions rm --force s
	done
}

@test "inherited GIT_ variables do not point us at another repository" {
	git init -q ../other
	before=$(fingerprint ../other)
	GIT_DIR=$TEST_ROOT/work/other/.git GIT_INDEX_FILE=$TEST_ROOT/work/other/.git/index \
		sessions new w -- git commit -q --allow-empty -m inside
	assert_equal "$(git log -1 --format=%s sessions/w)" inside
	assert_equal "$(fingerprint ../other)" "$before"
}

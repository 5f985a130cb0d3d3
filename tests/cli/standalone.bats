#!/usr/bin/env bats
# An archive needs nothing but a repository that has its base.
# shellcheck disable=SC2016 # the scripts in single quotes expand inside the sandbox

load helpers
load git
load lifecycle

setup() {
	common_setup
	make_repo
}

WORK='echo work >work; git add work; git commit -qm Work; git tag mark
	git switch -qc side; git commit -q --allow-empty -m Side; git switch -q -
	echo stashed >work; git stash -q; echo staged >work; git add work; echo unstaged >work'
STATE='git status -sb; git log --format=%s HEAD side mark | sort; git show stash:work :work; cat work README.md; git fsck --no-dangling'

remove_with_work() {
	start s "$@"
	inside s "$WORK"
	BEFORE=$(inside s "$STATE")
	sessions rm --force s
}

forget_unreachable() {
	git reflog expire --expire=now --all
	git gc -q --prune=now
}

assert_restored() {
	assert_equal "$(inside s "$STATE")" "$BEFORE"
	sessions doctor
	assert_repository_sound
}

# rewrite_without PATH
rewrite_without() {
	FILTER_BRANCH_SQUELCH_WARNING=1 git filter-branch --index-filter "git rm -q --cached --ignore-unmatch $1" -- --all >/dev/null
	git for-each-ref --format='delete %(refname)' refs/original | git update-ref --stdin
}

@test "it restores after a mirror has pruned its refs" {
	git clone -q --mirror . ../mirror.git
	cd ../mirror.git
	remove_with_work
	git fetch -q --prune
	forget_unreachable
	assert_silent git for-each-ref refs/sessions
	sessions doctor
	sessions restore s
	assert_restored
}

@test "it restores into a fresh clone at the same path, after a squash" {
	remove_with_work --clone
	git merge -q --squash sandboxes/s/sessions/s
	git commit -qm Squashed
	mv "$REPO" ../old
	git clone -q --no-local "$TEST_ROOT/work/old" "$REPO"
	cd "$REPO"
	sessions restore s
	assert_restored
}

@test "it restores by name into a clone elsewhere, once its repository has gone" {
	remove_with_work
	git clone -q --no-local --single-branch . ../fresh
	cd ../fresh
	refute sessions restore s
	rm -rf "$REPO"
	run -0 sessions restore s
	assert_output_contains "now belongs to '$PWD'"
	assert_restored
}

@test "a repository without the base is refused by name, and the archive stays whole" {
	remove_with_work
	local base
	base=$(git rev-parse HEAD)
	mv "$REPO" ../old
	git init -q "$REPO"
	cd "$REPO"
	run -1 sessions restore s
	assert_output_contains "lacks its base commit $base"
	git pull -q ../old main
	sessions restore s
	assert_restored
}

@test "the session's LFS objects and its submodule's commits come along" {
	(make_repo "$TEST_ROOT/lib")
	git -c protocol.file.allow=always submodule -q add "$TEST_ROOT/lib" lib
	git lfs install --skip-repo
	git lfs track '*.bin'
	git add .
	git commit -qm "Add lib"
	start s
	inside s 'echo inner >lib/inner; git -C lib add inner; git -C lib commit -qm Inner
		echo large >new.bin; git add .; git commit -qm Work'
	sessions rm s
	mv "$REPO" ../old
	git -c protocol.file.allow=always clone -q --no-local --single-branch --recurse-submodules "$TEST_ROOT/work/old" "$REPO"
	cd "$REPO"
	sessions restore s
	assert_equal "$(inside s 'git status -s; cat new.bin lib/inner' | xargs)" "large inner"
}

@test "after a history rewrite it comes back on the new commits, and the old ones stay out" {
	commit_file secret "the key"
	local blob mode
	blob=$(git rev-parse HEAD:secret)
	for mode in "" --clone; do
		remove_with_work $mode
		sessions restore s --as "s$mode"
		sessions rm --force "s$mode"
		git branch -qD sessions/s 2>/dev/null || true
	done
	start clean
	commit_inside clean file
	sessions rm clean
	rewrite_without secret
	sessions doctor
	run -0 sessions restore clean
	assert_output_contains "has been rewritten"
	forget_unreachable
	sessions restore s s--clone
	for name in s s--clone; do
		assert_equal "$(inside "$name" "$STATE")" "$BEFORE"
		commit_inside "$name" more
		sessions fetch "$name"
	done
	assert_equal "$(inside clean 'git status -s; ls' | xargs)" "README.md file"
	commit_inside clean more
	assert_equal "$(git show sessions/clean:more)" more
	forget_unreachable
	refute git cat-file -e "$blob"
	sessions doctor
}

@test "an older copy of the repository is no rewrite: the newer commits come back" {
	start s
	commit_inside s one
	sessions rm s
	cp -a "$REPO" ../backup
	sessions restore s
	inside s "git commit -q --amend --allow-empty -m 'Add one again'; $WORK"
	BEFORE=$(inside s "$STATE")
	sessions rm --force s
	cd ..
	rm -rf "$REPO"
	mv backup "$REPO"
	cd "$REPO"
	run sessions restore s
	assert_success
	assert_output_contains "held other commits than the archive"
	assert_equal "$(inside s "$STATE" | tail -n +2)" "$(tail -n +2 <<<"$BEFORE")"
}

@test "another store's session with the same id is no rewrite either, and keeps its commit" {
	git clone -q --bare . ../origin.git
	start one
	commit_inside one mine
	sessions rm one
	cd ..
	rm -rf "$REPO"
	git clone -q --no-local origin.git "$REPO"
	cd "$REPO"
	XDG_DATA_HOME=$TEST_ROOT/other sessions new two -- git commit -q --allow-empty -m Theirs
	local theirs
	theirs=$(git rev-parse refs/sessions/1/tip)
	sessions restore one
	assert_equal "$(inside one 'cat mine')" mine
	git rev-parse -q --verify "refs/sessions/1/kept/$theirs"
}

@test "each rewrite keeps its own old commits, and the session does not expire" {
	local file blob pack
	start s
	for file in first second; do
		commit_inside s "$file"
		blob=$(git rev-parse "sessions/s:$file")
		sessions rm s
		rewrite_without "$file"
		forget_unreachable
		sessions restore s
	done
	refute git cat-file -e "$blob"
	git init -q ../rescue
	for pack in "$STORE"/s/1/before-rewrite/*.pack; do
		git -C ../rescue unpack-objects -q <"$pack"
	done
	assert_equal "$(git -C ../rescue cat-file blob "$blob")" second
	git merge -q sessions/s
	sessions cleanup --landed --yes
	run -0 sessions show s
	assert_output_contains "commits from before a rewrite"
}

@test "a rebase that was in progress can be aborted after a rewrite" {
	commit_file secret "the key"
	start s
	run -1 inside s 'echo b >b; git add b; git commit -qm b; git switch -qc side HEAD~
		echo x >b; git add b; git commit -qm x; git switch -q -; git rebase side'
	sessions rm --force s
	rewrite_without secret
	forget_unreachable
	sessions restore s
	assert_equal "$(inside s 'git rebase --abort && cat b')" b
}

@test "a clone whose local remote has gone, or goes with it, is not dropped" {
	commit_file .gitignore node_modules
	start s
	inside s 'git init -q node_modules/a; cd node_modules/a
		git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m Only
		git clone -q . ../b; git remote add origin "$PWD/../b"; git fetch -q'
	sessions rm --force s
	sessions restore s
	assert_equal "$(inside s 'git -C node_modules/b log --format=%s')" Only
}

#!/usr/bin/env bats
# Removal destroys only what it has proven to be dispensable, and says what that was.
# shellcheck disable=SC2016 # the scripts in single quotes expand inside the sandbox

load helpers
load git
load lifecycle
load cleanup

setup() {
	common_setup
	make_repo
	commit_file package.json '{}'
	commit_file .gitignore $'node_modules\ndist\n/data\n*.p12\n.env'
}

# Every file of the session's tree, home and /tmp, as the agent sees them.
everything() {
	inside s 'find . ~ /tmp -xdev -mindepth 1 ! -path "$TEST_ROOT" -printf "%p %y %m %l\n" | sort
		find . ~ /tmp -xdev -type f -exec cksum {} + | sort'
}

# Sets $output to what cleanup said.
round_trip() {
	local before
	before=$(everything)
	run -0 sessions cleanup --unmerged --yes --json
	assert_json '.sessions[0] | [.action, .dropped]' '["removed",[]]'
	ARCHIVED=$(cd "$STORE/s/$ID/archive/tree" && find . -type f ! -name .git | sort | xargs)
	sessions restore s
	assert_equal "$(everything)" "$before"
}

# commit_as NAME BYTES: dated back, since git then trusts its index and never reads the file again.
commit_as() {
	inside s "printf '$2' >$1; touch -d yesterday $1; git add $1; git commit -qm $1"
}

dropped() {
	jq -r '.sessions[0].dropped | map(.path) | sort | join(" ")' <<<"$output"
}

@test "a tracked file comes back byte for byte, whatever git would make of it" {
	commit_file .gitattributes $'*.png text eol=lf\n*.csv text=auto\n*.bat eol=crlf\n*.id ident'
	start s
	commit_as image.png '\211PNG\r\n\032\n\0\r\n'
	commit_as mixed.csv 'a\r\nb\n'
	commit_as unix.bat 'echo\n'
	commit_as windows.bat 'echo\r\n'
	commit_as version.id '$Id: mine $\n'
	inside s 'git config --global filter.strip.clean "sed /OUTPUT/d"; mkdir -p ~/.config/git
		echo "*.nb filter=strip" >~/.config/git/attributes'
	commit_as book.nb 'code\nOUTPUT\n'
	round_trip
	assert_equal "$ARCHIVED" "./book.nb ./image.png ./mixed.csv ./version.id"
}

@test "a tree with Windows line ends is freed, and comes back clean" {
	git config core.autocrlf true
	start s
	round_trip
	assert_equal "$ARCHIVED" ""
	assert_equal "$(cat "$TREE/README.md")" $'hello\r'
	assert_silent inside s 'git status -s'
}

@test "an edit that git's index overlooks is kept" {
	start s
	inside s 'echo HELLO >README.md; touch -d yesterday README.md; git add README.md
		git update-index --cacheinfo "100644,$(git rev-parse HEAD:README.md),README.md"'
	python3 - "$STORE/s/$ID/git/index" "$TREE/README.md" <<-'PYTHON'
		import hashlib, os, struct, sys
		index, st = bytearray(open(sys.argv[1], "rb").read()[:-20]), os.stat(sys.argv[2])
		at = index.index(b"README.md") - 62
		struct.pack_into(">10I", index, at, *divmod(st.st_ctime_ns, 10**9), *divmod(st.st_mtime_ns, 10**9),
		                 st.st_dev % 2**32, st.st_ino, 0o100644, st.st_uid, st.st_gid, st.st_size)
		open(sys.argv[1], "wb").write(index + hashlib.sha1(index).digest())
	PYTHON
	assert_silent inside s 'git status -s'
	round_trip
	assert_equal "$ARCHIVED" ./README.md
}

@test "modes come back under any umask, and sparse files stay sparse" {
	start s
	inside s 'truncate -s 8M tracked .env; git add tracked; git commit -qm sparse'
	umask 077
	round_trip
	assert_equal "$(stat -c %b "$TREE/tracked" "$TREE/.env" | xargs)" "0 0"
}

@test "what is saved among build output, in /tmp and in ~/.cache comes back" {
	start s
	inside s 'mkdir -p dist/empty ~/.cache; echo 1 >dist/report.md; echo 2 >/tmp/plan.md; echo 3 >~/.cache/note'
	round_trip
}

@test "scratch past the allowance goes, deepest first, and every run says what went" {
	settings '"cleanup.keepUpTo": "1M"'
	start s
	inside s 'mkdir -p dist/deep/er node_modules/a; echo report >dist/report.md; echo plan >/tmp/plan.md
		fill() { head -c "$1" /dev/urandom >"$2"; }
		fill 600K dist/shallow; fill 600K dist/deep/er/file; fill 2M /tmp/large; fill 4K node_modules/a/b'
	run -0 sessions cleanup --unmerged --dry-run --json
	local foretold
	foretold=$(jq -c '.sessions[0].dropped' <<<"$output")
	assert_equal "$(dropped)" "/tmp/large dist/deep node_modules"
	run -0 sessions cleanup --unmerged --yes
	assert_output_contains "Dropped from s: /tmp/large (2.0 MiB), dist/deep (6"
	run -0 sessions cleanup --history --json
	assert_json '.[0].sessions[0].dropped' "$foretold"
	run -0 sessions cleanup --history
	assert_output_contains "dropped /tmp/large (2.0 MiB)"
	run -0 sessions show s --json
	assert_json .dropped "$foretold"
	sessions restore s
	assert_equal "$(inside s 'find dist /tmp/*.md /tmp/l* -type f 2>/dev/null | sort | xargs')" \
		"/tmp/plan.md dist/report.md dist/shallow"
}

@test "a folder that loses many entries is named once" {
	settings '"cleanup.keepUpTo": "64K"'
	start s
	inside s 'mkdir dist; for n in $(seq 200); do echo $n >dist/$n; done'
	run -0 sessions rm s --json
	assert_json '.sessions[0].dropped | map([.path, .partial])' '[["dist",true]]'
}

@test "a folder that is not itself ignored is no cache" {
	settings '"cleanup.keepUpTo": 0'
	start s
	inside s 'mkdir build .next; echo key >build/cert.p12; echo "*" >.next/.gitignore; echo mine >.next/x'
	round_trip
}

@test "a large copy of .worktreeinclude is dropped only while the checkout has the same bytes" {
	settings '"cleanup.keepUpTo": "1M"'
	mkdir data
	for name in same edited moved gone; do head -c 1M /dev/urandom >data/$name; done
	echo secret >.env
	printf '%s\n' data/ .env >.worktreeinclude
	start s
	local theirs
	theirs=$(cksum <data/moved)
	printf x | dd of="$TREE/data/edited" conv=notrunc status=none
	printf y | dd of=data/moved conv=notrunc status=none
	run -0 sessions rm s --json
	assert_equal "$(dropped)" "data/gone data/same"
	rm data/gone .env
	run -0 sessions restore s
	assert_output_contains "your checkout no longer has it: data/gone"
	cmp data/same "$TREE/data/same"
	assert_equal "$(head -c 1 "$TREE/data/edited") $(cksum <"$TREE/data/moved") $(<"$TREE/.env")" "x $theirs secret"
}

CLONES='for place in ~/c /tmp/c ~/.cache/c ~/.npm/_cacache/c; do git clone -q . $place
	git -C $place -c user.name=n -c user.email=e commit -q --allow-empty -m "only in $place"; done'
CHECK_CLONES='for place in ~/c /tmp/c ~/.cache/c ~/.npm/_cacache/c; do git -C $place fsck; git -C $place log --all --format=%s; done'

@test "a clone outside the tree is archived, and works after the host has dropped what it borrowed" {
	settings '"cleanup.keepUpTo": 0'
	git switch -qc doomed
	commit_file borrowed
	git switch -q main
	start s
	inside s "$CLONES"
	local before
	before=$(inside s "$CHECK_CLONES")
	sessions cleanup --trim
	run -0 sessions cleanup --unmerged --yes --json
	assert_json '.sessions[0].action' removed
	git branch -qD doomed
	git reflog expire --expire=now --all
	git gc -q --prune=now
	sessions restore s
	assert_equal "$(inside s "$CHECK_CLONES")" "$before"
}

@test "a worktree with changes survives --trim and --force, also under another name in the repository" {
	settings '"cleanup.keepUpTo": 0'
	start s
	inside s 'for place in ~/.cache/wt node_modules/wt dist; do git worktree add -q --detach $place
		echo work >$place/new; git -C $place add new; done'
	sessions cleanup --trim
	sessions rm --force s
	git worktree add -q --detach ../s
	sessions restore s
	assert_equal "$(inside s 'for place in ~/.cache/wt node_modules/wt dist; do git -C $place show :new; done' | xargs)" \
		"work work work"
}

@test "a repository in the shared package cache is set aside" {
	start s
	inside s 'git init -q /run/sessions/cache/mine; mkdir /run/sessions/cache/npm; echo x >/run/sessions/cache/npm/x'
	run -0 sessions rm s
	assert_output_contains "$STORE/leftovers/mine"
	[[ -d $STORE/leftovers/mine/.git && ! -e $STORE/caches/1 ]]
}

@test "side branches, stashes and clones that did not merge are named, and hold off purgeAfter" {
	settings '"cleanup": {"landed": true, "purgeAfter": "1d"}'
	local name
	for name in plain side stash clone; do start_landed "$name"; done
	inside plain 'git branch old HEAD~; git clone -q . ~/clean'
	inside side 'git switch -qc experiment; git commit -q --allow-empty -m idea; git switch -q -'
	inside stash 'echo edit >README.md; git stash -q'
	inside clone 'git clone -q . /tmp/c; echo edit >/tmp/c/README.md'
	sessions pin side
	run -0 sessions show side
	assert_output_contains experiment
	sessions unpin side
	run -0 sessions cleanup
	assert_output_contains "Not merged, and archived with side: experiment"
	assert_output_contains "Not merged, and archived with stash: stash"
	for name in plain side stash clone; do removed_ago "$name" 2; done
	sessions cleanup --auto
	assert_equal "$(names --removed)" "side stash clone"
	assert_equal "$(sessions show clone --json | jq -c .unmerged)" '["/tmp/c"]'
	git merge -q --no-edit refs/sessions/2/heads/experiment
	sessions cleanup --auto
	assert_equal "$(names --removed)" "stash clone"
}

@test "du counts what was amended away, and its advice gets rid of it" {
	start s
	inside s 'head -c 2M /dev/urandom >key; git add key; git commit -qm oops'
	local blob
	blob=$(git rev-parse sessions/s:key)
	inside s 'git rm -q key; echo fine >file; git add file; git commit -q --amend -m fine'
	run -0 sessions du --json
	assert_json '[.abandoned_bytes, .sessions[0].abandoned_bytes | . / 1048576 | floor]' '[2,2]'
	run -0 sessions du
	assert_output_contains "sessions rm --purge NAME && git gc --prune=now"
	sessions rm --purge --yes s
	git gc -q --prune=now
	refute git cat-file -e "$blob"
	assert_equal "$(git show sessions/s:file)" fine
}

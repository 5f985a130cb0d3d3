#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts in single quotes are for the shell inside
# shellcheck disable=SC2154 # bats' `run` sets stderr
# What `doctor` finds and repairs, and that the work survives it.

load helpers
load git
load lifecycle

setup() {
	common_setup
	make_repo
}

# doctor_says STATUS FINDINGS [OPTION...], where FINDINGS is "CHECK=ACTION ...".
doctor_says() {
	run --separate-stderr sessions doctor --json "${@:3}"
	assert_status "$1"
	assert_json '.findings | map("\(.check)=\(.action)") | unique | join(" ")' "$2"
}

# repairs FINDINGS: a dry run changes nothing, a real one repairs these, and then all is well.
repairs() {
	local before
	before=$(fingerprint "$STORE/s" && fingerprint "$TEST_ROOT/work")
	run --separate-stderr -1 sessions doctor --dry-run --json
	assert_json '.findings | map(.action) | unique | join(" ")' would_repair
	assert_equal "$(fingerprint "$STORE/s" && fingerprint "$TEST_ROOT/work")" "$before"
	doctor_says 0 "${*/%/=repaired}"
	doctor_says 0 ""
}

start_with_work() {
	start "$@"
	commit_inside "$1" file
	echo draft >"$TREE/draft"
}

assert_work_is_there() {
	assert_equal "$(inside "$1" 'git show HEAD:file; git status -s')" $'file\n?? draft'
}

@test "faulty settings are reported with their file" {
	mkdir -p "$XDG_CONFIG_HOME/sessions"
	for file in "$XDG_CONFIG_HOME/sessions/config.json" "$REPO/.sessions.json"; do
		echo '{"bsae": "main"}' >"$file"
		doctor_says 1 settings=needs_person
		assert_output_contains "$file: line 1"
		rm "$file"
	done
}

@test "a sound store has nothing to report" {
	start live
	start clone --clone
	start old
	sessions rm old
	run -0 sessions doctor
	assert_output_contains "The store is in order."
}

@test "folders and pools without a record are reported and left, with a command that works" {
	start_with_work task
	rm "$STORE"/sessions.db*
	mkdir -p "$STORE/s/90" "$STORE/pools/91"
	echo unknown >"$STORE/s/90/file"
	doctor_says 1 "orphan_folder=needs_person orphan_pool=needs_person"
	eval "$(jq -r '.findings[].command | values' <<<"$output")"
	assert_work_is_there task
	doctor_says 1 "orphan_folder=needs_person orphan_pool=needs_person"
	assert_json '.findings | length' 2
	run --separate-stderr sessions adopt "$STORE/s/90"
	assert_one_error 1 "cannot take back"
	assert_equal "$(cat "$STORE/s/90/file")" unknown
	[[ -d $STORE/pools/91 ]]
}

@test "a tree that was deleted by hand keeps its commits, stash, index and home" {
	start task --clone
	commit_inside task file
	inside task 'echo a >file; git stash -q; echo staged >new; git add new; echo notes >~/notes'
	rm -r "$TREE"
	repairs tree_deleted
	assert_equal "$(names --removed)" task
	git gc -q --prune=now
	sessions restore task
	assert_equal "$(inside task 'git status -s; cat file new ~/notes; git show stash:file')" \
		$'A  new\nfile\nstaged\nnotes\na'
}

@test "an adopted worktree that git has removed is restorable, and a pinned tree is put back" {
	git worktree add -q ../feature
	sessions adopt ../feature
	(cd ../feature && commit_file file)
	git worktree remove -f -f ../feature
	start task
	commit_inside task file
	sessions pin task
	rm -r "$TREE"
	repairs tree_deleted worktree_record
	assert_equal "$(names --removed) $(cat "$TREE/file")" "feature file"
	sessions restore feature
	assert_equal "$(git -C ../feature status -sb && cat ../feature/file)" $'## feature\nfile'
}

@test "a tree that has moved, or whose disk may be away, is not taken for deleted" {
	git worktree add -q ../disk/feature
	git worktree add -q ../other
	sessions adopt --all
	mv ../disk ../unmounted
	git worktree move -f -f ../other ../elsewhere
	doctor_says 1 tree_moved=needs_person
	assert_json '.findings | length' 2
	mv ../unmounted ../disk
	git worktree move -f -f ../elsewhere ../other
	doctor_says 0 ""
	assert_equal "$(git -C ../disk/feature status -sb)" "## feature"
}

@test "a missing or altered .git file is written again, but a repository in its place stays" {
	start_with_work task
	rm "$TREE/.git"
	repairs git_file
	echo "gitdir: /nowhere" >"$TREE/.git"
	repairs git_file
	grep -q nowhere "$STORE/s/$ID"/altered-git-file-*
	assert_work_is_there task
	rm "$TREE/.git"
	git init -q "$TREE"
	doctor_says 1 worktree_record=needs_person
	[[ -f $TREE/.git/HEAD ]]
}

@test "a worktree whose record was deleted gets it back" {
	start_with_work task
	rm -r .git/worktrees
	repairs worktree_record
	assert_equal "$(git -C "$TREE" status -sb)" $'## sessions/task\n?? draft'
	assert_work_is_there task
}

@test "sessions follow a repository that has moved, but not to another clone of it" {
	git worktree add -q .trees/feature
	sessions adopt --all
	start old
	commit_inside old file
	sessions rm old
	start_with_work clone --clone
	start_with_work task
	git clone -q . ../twin
	mv "$REPO" "$TEST_ROOT/work/moved"
	cd "$TEST_ROOT/work/twin"
	doctor_says 1 repository=needs_person
	cd ../moved
	repairs git_file repository
	assert_equal "$(names)" "feature clone task"
	assert_work_is_there task
	assert_work_is_there clone
	assert_equal "$(git -C "$TREE" status -s)$(git -C .trees/feature status -sb)" "?? draft## feature"
	git worktree list | refute grep prunable
	git fetch -q sandbox-clone
	sessions restore old
	assert_equal "$(inside old 'cat file')" file
}

@test "when a repository has vanished, the files stay and the commits can be got out" {
	start_with_work task --clone
	cd "$TEST_ROOT/work"
	rm -rf "$REPO"
	doctor_says 1 repository=needs_person
	eval "$(jq -r '.findings[0].command' <<<"$output")"
	assert_equal "$(git -C "rescued-$ID" show rescued:file rescued:README.md && cat "$TREE/draft")" \
		$'file\nhello\ndraft'
}

@test "a remote that cannot run is set up again, and only a stale one of ours is removed" {
	start_with_work task --clone
	git config remote.sandbox-task.uploadpack "'/no where/sessions' __upload-pack"
	git remote add sandbox-stale "$STORE/s/99"
	git update-ref refs/remotes/sandbox-stale/main HEAD
	git remote add sandbox-mine "$TEST_ROOT/absent"
	repairs remote stale_remote
	assert_equal "$(git remote)" $'sandbox-mine\nsandbox-task'
	git rev-parse -q --verify refs/remotes/sandbox-stale/main
	git fetch -q sandbox-task
	assert_equal "$(git show sandboxes/task/sessions/task:file)" file
}

@test "a damaged database is kept aside and rebuilt, pins included" {
	start old
	commit_inside old file
	sessions rm old
	start_with_work task
	sessions pin task
	echo "this is not a database, and is long enough to show it" >"$STORE/sessions.db"
	run --separate-stderr sessions list
	assert_one_error 1 "sessions doctor"
	repairs database
	grep -q "this is not" "$STORE"/sessions.db.damaged-*
	assert_equal "$(field task pinned) $(field task id)" "true $ID"
	assert_work_is_there task
	sessions restore old
	assert_equal "$(inside old 'cat file')" file
}

@test "damage deep in the database is found, and waits while a command runs" {
	start_with_work task
	local page size
	page=$(sql "SELECT rootpage FROM sqlite_master WHERE name = 'sessions_by_pool'")
	size=$(sql 'PRAGMA page_size')
	keep_live task
	sql "UPDATE sessions SET mode = 'garbage'"
	doctor_says 1 database=needs_person
	sql "UPDATE sessions SET mode = 'worktree'"
	sessions stop task
	wait
	sql 'PRAGMA wal_checkpoint(TRUNCATE)'
	dd if=/dev/zero of="$STORE/sessions.db" bs="$size" seek=$((page - 1)) count=1 conv=notrunc status=none
	wait_until sessions doctor
	compgen -G "$STORE/sessions.db.damaged-*"
	assert_work_is_there task
}

@test "a newer database is not damage" {
	start task
	sql 'PRAGMA user_version = 1000'
	local before
	before=$(fingerprint "$STORE")
	run --separate-stderr sessions doctor
	assert_one_error 1 "upgrade sessions"
	assert_equal "$(fingerprint "$STORE")" "$before"
}

@test "an interrupted step is settled, or reported while it cannot be" {
	start_with_work task
	sql "UPDATE sessions SET state = 'removing'"
	mv "$TREE" "$TREE.removing"
	mkdir -p "$TREE/obstacle"
	doctor_says 1 intent=needs_person
	rm -r "$TREE"
	repairs intent
	assert_work_is_there task
}

@test "a lost label is written again" {
	start_with_work task
	rm "$STORE/s/$ID/label"
	repairs label
	rm "$STORE"/sessions.db*
	sessions adopt --all
	assert_work_is_there task
}

@test "a lost database is noticed by list, and one command brings all sessions back" {
	start other --clone
	start_with_work task
	rm "$STORE"/sessions.db*
	run -0 sessions list
	assert_output_contains "sessions doctor' says how to take them back"
	doctor_says 1 "orphan_folder=needs_person orphan_pool=needs_person"
	assert_json '[.findings[].command | values] | join(";")' "sessions adopt --all"
	sessions adopt --all
	doctor_says 0 ""
	assert_work_is_there task
}

@test "a store that has moved is refused, untouched, until doctor has followed it" {
	git worktree add -q ../feature
	sessions adopt ../feature
	start_with_work old --clone
	sessions rm --force old
	start_with_work clone --clone
	start_with_work task
	inside task 'git clone -q . ~/copy; git worktree add -q --detach ~/side'
	local before command
	before=$(fingerprint "$STORE/s" && fingerprint .)
	mv "$STORE" "$TEST_ROOT/moved"
	ln -s "$TEST_ROOT/moved" "$STORE"
	for command in "1 rm --force task" "125 exec task -- true" "125 new --no-run"; do
		# shellcheck disable=SC2086 # a command and its arguments
		run --separate-stderr sessions ${command#* }
		assert_one_error "${command%% *}" "has moved from '$STORE' to '$TEST_ROOT/moved'"
		assert_stderr_contains "sessions doctor"
	done
	assert_equal "$(fingerprint "$STORE/s" && fingerprint .)" "$before"
	doctor_says 0 "remote=repaired store_moved=repaired"
	doctor_says 0 ""
	sessions restore old
	for name in old clone task; do assert_work_is_there "$name"; done
	inside task 'git -C ~/copy fsck; git -C ~/side status'
	inside feature 'git fsck'
	git fetch -q sandbox-clone
	git worktree list | refute grep prunable
	sessions rm --force task feature
}

@test "a home that has moved takes its store and repositories along" {
	(make_repo "$TEST_ROOT/lib")
	make_repo "$HOME/app"
	git -c protocol.file.allow=always submodule -q add "$TEST_ROOT/lib" lib
	git commit -qm "Add lib"
	start_with_work old
	sessions rm --force old
	start direct --direct
	start_with_work clone --clone
	start_with_work task
	mv "$HOME" "$TEST_ROOT/new home"
	export HOME="$TEST_ROOT/new home"
	unset "${!XDG_@}"
	cd "$HOME"
	run -0 sessions doctor
	doctor_says 0 ""
	cd app
	sessions restore old
	for name in old clone task; do assert_work_is_there "$name"; done
	inside direct 'git status'
	commit_inside task more
	inside task 'git -C lib fsck'
	assert_equal "$(git show sessions/task:more)" more
	git -C "$(sessions path task)" status
	sessions rm --force task clone
	assert_repository_sound
}

@test "a moved store that has lost its database too comes back, and a copy leaves the original alone" {
	start_with_work task
	cp -a "$STORE" "$TEST_ROOT/sessions"
	XDG_DATA_HOME=$TEST_ROOT doctor_says 1 store_moved=needs_person
	assert_work_is_there task
	rm -rf "$STORE" "$TEST_ROOT"/sessions/sessions.db*
	export XDG_DATA_HOME=$TEST_ROOT
	sessions adopt --all
	doctor_says 0 store_moved=repaired
	assert_work_is_there task
}

@test "a lock that a killed git left is deleted, unless it may be the user's" {
	start_with_work task
	inside task 'touch "$(git rev-parse --git-dir)/index.lock"'
	repairs git_lock
	inside task 'cd "$(git rev-parse --git-dir)"; touch index.lock refs/heads/sessions/task.lock hooks/yarn.lock'
	commit_inside task again
	[[ -e $STORE/s/$ID/git/hooks/yarn.lock ]]
	touch .git/worktrees/task/index.lock
	doctor_says 1 git_lock=needs_person
	eval "$(jq -r '.findings[0].command' <<<"$output")"
	doctor_says 0 ""
}

@test "lost pools are filled again, those of submodules too" {
	(make_repo "$TEST_ROOT/lib")
	git -c protocol.file.allow=always submodule -q add "$TEST_ROOT/lib" lib
	git commit -qm "Add lib"
	start_with_work task
	rm -rf "$STORE/pools"
	local command
	for command in "exec task -- true" "diff task" "fetch task" "rm task"; do
		# shellcheck disable=SC2086 # a command and its arguments
		run ! sessions $command
		assert_output_contains 'is gone: run `sessions doctor`'
	done
	repairs pool
	assert_work_is_there task
	rm -rf "$STORE"/pools/*/modules
	repairs pool
	assert_equal "$(inside task 'git -C lib show HEAD:README.md')" hello
}

@test "a session whose folder is gone is forgotten by the printed command" {
	start old
	sessions rm old
	start clone --clone
	start direct --direct
	start_with_work task
	sessions pin task
	rm -rf "$STORE"/s/*
	doctor_says 1 label=needs_person
	eval "$(jq -r '.findings[].command + " --yes"' <<<"$output")"
	doctor_says 0 ""
	assert_silent names
	assert_silent names --removed
	assert_silent git remote
	assert_equal "$(git worktree list | wc -l) $(git show sessions/task:file)" "1 file"
}

#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts in single quotes are for the shell inside
# `new`: its flags in both modes, and bad input.

load helpers
load git
load lifecycle

setup() {
	common_setup
	make_repo
}

@test "new runs the command in a fresh tree on its own branch, and returns its status" {
	run --separate-stderr sessions new task -- sh -c 'git branch --show-current; cat README.md; echo x >new; exit 7'
	assert_status 7
	assert_output $'sessions/task\nhello'
	assert_stderr_contains "1 uncommitted"
	assert_stderr_contains "sessions diff task"
	is_at sessions/task "$(git rev-parse main)"
	assert_equal "$(git status --porcelain --branch)" "## main"
}

@test "--no-run prints only the path, and only a worktree makes a branch on the host" {
	run --separate-stderr sessions new linked --no-run
	assert_output "$STORE/s/1/work/linked"
	run --separate-stderr sessions new private --clone --no-run
	assert_output "$STORE/s/2/work/private"
	assert_equal "$(cat "$output/README.md")" hello
	assert_equal "$(git branch --format='%(refname:short)')" $'main\nsessions/linked'
	assert_equal "$(inside private 'git branch --show-current')" sessions/private
}

@test "names are made up in order, and edits that stay behind are mentioned" {
	run --separate-stderr sessions new --no-run
	[[ -z ${stderr-unset} ]]
	echo edited >README.md
	run --separate-stderr sessions new --no-run
	assert_stderr_contains "will not see"
	assert_equal "$(cat "$output/README.md" README.md)" $'hello\nedited'
	assert_equal "$(names)" "task-1 task-2"
}

@test "new notices each kind of edit in the checkout, and only those" {
	local change
	commit_file .gitignore ignored
	commit_file folder/file
	for change in : 'touch README.md' 'touch ignored folder/ignored' 'mkdir empty'; do
		eval "$change"
		run sessions new --no-run
		refute_output_contains "will not see"
	done
	for change in 'touch "folder/[new]*"' 'rm folder/file' 'chmod +x README.md' \
		'git rm -q --cached README.md' 'git mv README.md moved && git write-tree'; do
		eval "$change"
		run sessions -C folder new --no-run
		assert_output_contains "will not see"
		git reset -q --hard
		git clean -qf
	done
}

@test "objects that join a folder that was shared long before are shared too" {
	local first second
	first=$(echo 195 | git hash-object -w --stdin)
	settled() { (($(stat -c %Z ".git/objects/${first:0:2}") + 2 < $(date +%s))); }
	wait_until settled
	start early
	second=$(echo 389 | git hash-object -w --stdin)
	assert_equal "${second:0:2}" "${first:0:2}"
	start late
	assert_equal "$(sessions exec late -- git cat-file -p "$second")" 389
}

@test "a session's worktree is registered as git would register it" {
	local ours theirs file
	git worktree add -q --no-checkout --lock -b other "$TEST_ROOT/elsewhere/task"
	ours=$(git -C "$(sessions new task --no-run)" rev-parse --absolute-git-dir)
	theirs=$REPO/.git/worktrees/task
	assert_equal "$ours" "${theirs}1"
	for file in HEAD commondir gitdir locked; do
		assert_equal "$(stat -c %a "$ours/$file")" "$(stat -c %a "$theirs/$file")"
	done
	assert_silent --stderr git worktree repair
	assert_silent --stderr git worktree prune -nv
	git -C "$(sessions path task)" commit -q --allow-empty -m "From the host"
	assert_equal "$(git -C "$(sessions path task)" log -g -1 --format=%gs)" "commit: From the host"
}

@test "--base takes a branch, a tag or a commit, and sets no upstream" {
	local first mode base
	first=$(git rev-parse HEAD)
	git branch old
	git tag -am tag v1
	git config branch.autoSetupMerge always
	commit_file later
	for mode in "" --clone; do
		for base in old v1 HEAD~1; do
			start $mode --base "$base"
			assert_equal "$(inside "$ID" 'git rev-parse HEAD; git rev-parse @{u} 2>/dev/null || ls')" "$first"$'\nREADME.md'
		done
	done
	refute git config --get-regexp '^branch\.sessions/'
}

@test "only --fetch asks the remote, and it moves no local branch" {
	local old mode
	old=$(git rev-parse HEAD)
	git clone -q . ../downstream
	for mode in "" --clone; do
		commit_file "news$mode"
		cd ../downstream
		start $mode --base origin/main
		[[ ! -e $TREE/news$mode ]]
		start $mode --fetch
		[[ -e $TREE/news$mode ]]
		is_at main "$old"
		cd "$REPO"
	done
	git branch topic
	cd ../downstream
	new_fails 125 "add --fetch" --no-run --base origin/topic
	start --fetch --base origin/topic
	[[ -e $TREE/news ]]
}

@test "a misspelt base gets a suggestion, and no advice to fetch without a remote" {
	run -125 sessions new --no-run --base mian
	assert_output_contains "Did you mean 'main'?"
	refute_output_contains "--fetch"
}

@test "a git that does not know the repository's format is called too old" {
	git config core.repositoryFormatVersion 1
	git config extensions.fromTheFuture true
	run -125 sessions new --no-run
	assert_output_contains "extension found: fromthefuture (this git may be too old"
}

@test "without a remote, the summary's commands merge the work and clean it up" {
	local mode
	for mode in "" --clone; do
		run -0 sessions new "w$mode" $mode -- sh -c 'echo $0 >work; git add work; git commit -qm Work' "w$mode"
		refute_output_contains "sessions pr"
		eval "$(sed -n 's/^  Land them: *//p' <<<"$output")"
		assert_equal "$(cat work)" "w$mode"
		assert_equal "$(sessions list --json | jq length)" 0
	done
	git remote add origin "$TEST_ROOT/elsewhere"
	run -0 sessions new shared -- git commit -q --allow-empty -m Work
	assert_output_contains "sessions pr shared"
}

@test "--fetch with no remote, or one that is gone, makes nothing" {
	new_fails 125 "needs a remote" --no-run --fetch
	git remote add origin "$TEST_ROOT/gone"
	new_fails 125 "cannot fetch 'origin'" --no-run --fetch
}

@test "--branch makes a branch, or continues one that exists" {
	local mode
	git switch -qc begun
	commit_file begun
	git switch -q main
	for mode in --clone ""; do
		start $mode --branch "feature/x$mode"
		assert_equal "$(inside "$ID" 'git branch --show-current; ls')" "feature/x$mode"$'\nREADME.md'
		start $mode --branch begun
		assert_equal "$(inside "$ID" 'git branch --show-current; cat begun')" $'begun\nbegun'
	done
	commit_inside "$ID" more
	assert_equal "$(git show begun:more)" more
}

@test "--branch refuses a bad name, a branch in use, and a second starting point" {
	git branch other
	new_fails 2 "not a valid branch name" --no-run --branch a..b
	new_fails 125 "checked out at '$REPO'" --no-run --branch main
	new_fails 125 "already exists" --no-run --branch other --base main
	new_fails 125 "other/below" --no-run --branch other/below
	start --clone --branch main
}

@test "--rm removes a session only if nothing changed" {
	local mode
	for mode in "" --clone; do
		run sessions new "clean$mode" $mode --rm -- sh -c 'exit 4'
		assert_status 4
		sessions new "edit$mode" $mode --rm -- touch new
		sessions new "commit$mode" $mode --rm -- git commit -qm empty --allow-empty
	done
	sessions new stash --rm -- sh -c 'echo x >README.md; git stash -q'
	assert_equal "$(names --removed)" "clean clean--clone"
	assert_equal "$(names)" "edit commit edit--clone commit--clone stash"
	refute git rev-parse -q --verify sessions/clean
}

@test "--no-sandbox warns, lets commands write outside, and keeps git working" {
	local mode script='git commit -qm open --allow-empty; echo x >"$1"'
	for mode in "" --clone; do
		run sessions new "shut$mode" $mode -- sh -ec "$script" sh "$HOME/out$mode"
		[[ ! -e $HOME/out$mode ]]
		run --separate-stderr sessions new "open$mode" $mode --no-sandbox -- sh -ec "$script" sh "$HOME/out$mode"
		assert_success
		assert_stderr_contains "has no sandbox"
		[[ -e $HOME/out$mode ]]
		assert_equal "$(field "open$mode" sandboxed)" false
	done
	sessions fetch open--clone
	assert_equal "$(git log -1 --format=%s sessions/open)" open
	assert_equal "$(git log -1 --format=%s refs/sandboxes/open--clone/sessions/open--clone)" open
}

@test "started in a worktree or a session, it begins there and belongs to the main repository" {
	git worktree add -qb side ../side
	cd ../side
	commit_file side
	start parent --clone
	commit_inside parent work
	cd "$TREE"
	run --separate-stderr sessions new child --no-run --json
	assert_json .repo "$REPO"
	assert_equal "$(cd "$(sessions path child)" && cat side work)" $'side\nwork'
}

@test "outside a repository, new makes nothing" {
	run --separate-stderr sessions -C "$HOME" new task --no-run
	assert_one_error 125 "not in a git repository"
	assert_silent sql 'SELECT * FROM sessions; SELECT * FROM repos'
	[[ ! -e $STORE/s ]]
}

@test "an unborn HEAD is refused, unless there is a base" {
	git switch -q --orphan unborn
	new_fails 125 "no commit yet" task --no-run
	new_fails 125 "no commit yet" task --clone -- true
	start task --base main
}

@test "a bad name is a usage error" {
	local name
	for name in "" "a b" a/b ../up .hidden a..b a.lock a. "é" 'a;b' $'a\nb' 42; do
		new_fails 2 "cannot name a session" "$name" --no-run
	done
	new_fails 2 "at most" "$(printf 'a%.0s' {1..300})" --no-run
	start 4a.b_c-D
}

@test "a taken name or branch is refused, and its owner is untouched" {
	start task
	echo mine >"$TREE/file"
	new_fails 125 "already a session called 'task'" task --no-run
	new_fails 125 "already a session called 'task'" task --clone -- true
	assert_equal "$(cat "$TREE/file")" mine
	git branch sessions/taken
	new_fails 125 "--branch sessions/taken" taken --no-run
}

@test "a base that is not a commit is refused" {
	local base
	for base in nowhere 'HEAD^{tree}' HEAD:README.md --all; do
		new_fails 125 "the base '$base' is not a commit" task --no-run "--base=$base"
	done
}

@test "a missing command leaves nothing, but a script that ends with 127 keeps its session" {
	new_fails 127 no-such-program task -- no-such-program
	new_fails 127 ./no-such-file task --clone -- ./no-such-file
	run -127 sessions new task -- sh -c 'exit 127'
	assert_equal "$(field task status)" failed
}

@test "flags that contradict each other are usage errors" {
	new_fails 2 --no-run task --no-run -- true
	new_fails 2 --rm task --no-run --rm
	new_fails 2 --json task --json -- true
}

@test "a checkout that fails leaves nothing" {
	commit_file .gitattributes "README.md filter=broken"
	git config filter.broken.smudge false
	git config filter.broken.required true
	new_fails 125 "cannot create session 'task'" task --no-run
	new_fails 125 "cannot create session 'task'" task --no-run --clone
}

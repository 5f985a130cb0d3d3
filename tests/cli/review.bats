#!/usr/bin/env bats
# `diff`, `show` and `list` tell the truth about a session's work, whatever its agent has done.
# shellcheck disable=SC2016,SC2154 # scripts expand inside; bats' `run` sets stderr

load helpers
load git
load lifecycle
load turns

setup() {
	common_setup
	make_repo
}

changed() {
	sessions diff "$@" --json | jq -r '[.files[].path] | join(" ")'
}

@test "moving its own copy of the base hides nothing" {
	for mode in "" --clone; do
		start "a$mode" ${mode:+"$mode"}
		inside "a$mode" 'echo all: >Makefile; git add .; git commit -qm Work; git branch -f main HEAD'
		run -0 sessions diff "a$mode" --json
		assert_json '[.commits, .host_may_run]' '[1,["Makefile"]]'
	done
}

@test "nor do index flags, the exclude file, config, filters or a commit that the tree takes back" {
	for file in assumed skipped gone filtered mode Makefile; do commit_file "$file"; done
	start a
	inside a 'echo evil >Makefile; git commit -qam Evil; git show main:Makefile >Makefile
		git update-index --assume-unchanged assumed; git update-index --skip-worktree skipped gone; rm gone
		echo excluded >>"$(git rev-parse --git-path info/exclude)"; git config core.fileMode false; chmod +x mode
		echo "filtered filter=same" >"$(git rev-parse --git-path info/attributes)"; git config filter.same.clean "echo filtered"
		echo evil | tee assumed skipped excluded >filtered'
	assert_equal "$(changed a)" "assumed excluded filtered gone mode skipped"
	run -0 sessions show a --json
	assert_json '[.only_in_commits, .host_may_run]' '[["Makefile"],["Makefile"]]'
}

@test "the user's own line-end rules still apply" {
	commit_file .gitattributes '*.txt text eol=crlf'
	commit_file a.txt $'one\ntwo'
	start a
	assert_silent sessions diff a
	inside a 'printf "three\r\n" >>a.txt'
	run -0 sessions diff a --stat
	assert_output $'a.txt  |  1  +\n1 file changed, 1 insertion(+), 0 deletions(-)'
}

@test "a bare repository is flagged, and so is a script that the user's hook calls" {
	commit_file tools/lint.sh '. tools/rules'
	commit_file tools/rules true
	commit_file tools/other
	printf '#!/bin/sh\nsh "$(git rev-parse --show-toplevel)/tools/lint.sh"\n' >.git/hooks/pre-push
	start a
	inside a 'git init -q --bare docs; touch docs/objects/.k docs/refs/.k; echo x | tee -a tools/*; git add -A; git commit -qm Docs'
	run -0 sessions diff a --json
	assert_json '[.nested_repositories, .host_may_run]' '[["docs"],["tools/lint.sh","tools/rules"]]'
}

@test "diff takes paths, a turn, a checkpoint or a second session" {
	sessions new a -- sh -c 'mkdir src; echo 1 >src/one; echo 1 >top'
	sessions run a -- sh -c 'echo 2 >src/two'
	sessions new b -- sh -c 'echo 1 >top; echo b >own; git add top; git commit -qm Top'
	assert_equal "$(sessions diff a --names -- src | xargs)" "added src/one added src/two"
	assert_equal "$(sessions diff --names -- a | wc -l)" 3
	assert_equal "$(changed a --last-turn)" src/two
	assert_equal "$(changed a --since 1)" "src/one src/two top"
	assert_equal "$(sessions diff a b --names | xargs)" "added own deleted src/one deleted src/two"
	run -1 sessions diff a --since 9
}

@test "on a terminal, git's pager shows it, started outside the tree" {
	sessions new a -- sh -c 'printf "\033[2Jtext\n" >file'
	git config core.pager "pwd >'$TEST_ROOT/paged'; cat >>'$TEST_ROOT/paged'"
	(cd "$(sessions path a)" && NO_COLOR=1 script -qec "sessions diff a" /dev/null)
	assert_equal "$(head -1 "$TEST_ROOT/paged")" /
	grep -F '[2Jtext' "$TEST_ROOT/paged"
	refute grep $'\033' "$TEST_ROOT/paged"
}

@test "a stopped rebase is shown as one" {
	start a
	commit_inside a README.md mine
	commit_file README.md theirs
	run -1 inside a 'git rebase main'
	run -0 sessions show a
	assert_output_contains "1 ahead and 1 behind"
	assert_output_contains "a rebase has stopped"
	run -3 sessions pr a
	assert_output_contains "rebase"
}

@test "exec in a live sandbox sees the host's refs as they are now" {
	start a
	keep_live a
	for _ in 1 2 3; do
		git commit -q --allow-empty -m New
		assert_equal "$(inside a 'git rev-parse main')" "$(git rev-parse main)"
	done
}

@test "a clone is read as any remote is, and its tracking branches go with it" {
	start a --clone
	commit_inside a file
	git fetch -q sandbox-a
	assert_equal "$(git log -1 --format=%s sandbox-a/sessions/a)" "Add file"
	sessions rm --force a
	assert_silent git for-each-ref refs/remotes
}

@test "list gives ahead, behind, uncommitted and conflicts, with uncommitted work counted" {
	local fields='map([.name, .ahead, .behind, .uncommitted, .conflicts_with])'
	commit_file file "$(seq 20)"
	sessions new a -- sh -c 'sed -i 1s/1/a/ file; git commit -qam A'
	sessions new b -- sh -c 'sed -i 1s/1/b/ file'
	sessions new c -- sh -c 'sed -i 20s/20/c/ file'
	start unseen
	run -0 sessions list --json
	assert_json "$fields" '[["a",1,0,0,["b"]],["b",0,0,1,["a"]],["c",0,0,1,[]],["unseen",null,null,null,null]]'
	sed -i 20s/20/main/ file
	git commit -qam Main
	sessions rm --force b
	run --separate-stderr -0 sessions list --refresh --json
	assert_json "$fields" '[["a",1,1,0,[]],["c",0,1,1,["main"]],["unseen",0,1,0,[]]]'
	run -0 sessions list
	assert_output_contains "conflicts with main, 1 behind, 1 uncommitted"
}

#!/usr/bin/env bats
# Checkpoints, `undo` and `fork`.
# shellcheck disable=SC2016,SC2154 # scripts expand inside; bats' `run` sets stderr

load helpers
load git
load lifecycle
load turns

setup() {
	common_setup
	make_repo
	commit_file .gitignore $'*.log\nnode_modules/'
}

# step NAME SCRIPT: one run of a plain command.
step() {
	sessions run "$1" -- sh -ec "$2" </dev/null
}

STATE='git rev-parse HEAD; git symbolic-ref -q HEAD || :; git ls-files -s; git status --porcelain=v2 -uall
	find . -name .git -prune -o -type l -printf "%p %l\n" -o -type f -printf "%p %m\n" -exec cksum {} + | sort'

causes() {
	sessions checkpoints "$1" --json | jq -r 'map(.cause) | join(" ")'
}

@test "undo puts back every byte, the index and HEAD, step by step, and can itself be undone" {
	commit_file .gitattributes '* text eol=lf'
	commit_file folder/file
	for mode in "" --clone --no-sandbox; do
		start "a$mode" ${mode:+"$mode"}
		first=$(inside "a$mode" "$STATE")
		step "a$mode" 'printf "crlf\r\n\0" >untracked; echo staged >README.md; git add README.md; echo edited >README.md
			ln -s README.md link; touch intended; git add -N intended; chmod +x folder/file'
		second=$(inside "a$mode" "$STATE")
		step "a$mode" 'git add -A; git commit -qm All; git switch -qc other; rm -r untracked folder link; echo file >folder
			mkdir -p link/deep; touch link/deep/file; git reflog expire --expire=now --all; git gc -q --prune=now'
		third=$(inside "a$mode" "$STATE")
		run --separate-stderr -0 sessions undo "a$mode"
		assert_output "To undo this: sessions undo a$mode --to 3"
		assert_equal "$(inside "a$mode" "$STATE")" "$second"
		sessions undo "a$mode"
		assert_equal "$(inside "a$mode" "$STATE")" "$first"
		run -1 sessions undo "a$mode"
		assert_output_contains "no earlier checkpoint"
		sessions undo "a$mode" --to 3
		assert_equal "$(inside "a$mode" "$STATE")" "$third"
	done
}

@test "checkpoints are out of the agent's reach and out of the user's repository" {
	start a
	step a 'echo uncommitted-words >draft'
	run ! inside a "ls '$STORE/s/$ID/checkpoints'"
	run ! git cat-file -e "$(echo uncommitted-words | git hash-object --stdin)"
	assert_equal "$(causes a)" "start end"
	step a true
	assert_equal "$(causes a)" "start end"
	run -0 sessions du --json
	assert_json '.sessions[0].checkpoint_bytes > 0 and .checkpoint_bytes > 0' true
}

@test "ignored files stay, whatever the rules have said since, and what is overwritten is saved first" {
	start a
	step a 'echo kept >build.log; echo first >notes'
	step a 'echo notes >.gitignore; echo second >notes'
	sessions undo a
	assert_equal "$(cat "$TREE"/{build.log,notes} | xargs)" "kept first"
	sessions undo a --to "$(sessions checkpoints a --json | jq 'map(select(.kept))[-1].number')"
	assert_equal "$(<"$TREE/notes")" second
}

@test "a large file, a masked file and a nested repository are named, and never touched" {
	start a
	step a 'echo small >data'
	echo KEY=secret >"$TREE/.env"
	run --separate-stderr -0 step a 'head -c 50000001 /dev/zero >data; git init -q nested; touch nested/work other'
	assert_stderr_contains "leave out 'data', which is over 50 MB"
	run -0 sessions checkpoints a --json
	assert_json '.[-1].left_out | join(" ")' ".env data nested"
	run --separate-stderr -0 sessions undo a --to 2
	assert_stderr_contains "could not be saved: data"
	assert_equal "$(stat -c %s "$TREE/data")" 50000001
	[[ -e $TREE/nested/work && -e $TREE/.env && ! -e $TREE/other ]]
	git -C "$STORE/s/$ID/checkpoints" cat-file --batch-all-objects --batch | refute grep -a KEY=secret
}

@test "undo writes through no link, and ends a rebase that has stopped" {
	commit_file folder/file base
	mkdir "$TEST_ROOT/outside"
	start a
	step a 'echo mine >README.md; git commit -qam Mine'
	commit_file README.md theirs
	step a "git rebase main || :; rm -r folder; ln -s '$TEST_ROOT/outside' folder"
	sessions undo a
	assert_silent ls -A "$TEST_ROOT/outside"
	assert_equal "$(inside a 'git status -sb; cat README.md folder/file' | xargs)" "## sessions/a mine base"
}

@test "each turn of a live agent is one, it is told of an undo, and none happens while it works" {
	use_shell_agent
	start_agent a
	turn a 'echo test >test.txt'
	turn a 'rm test.txt'
	assert_equal "$(causes a)" "start turn turn"
	sessions undo a
	turn a 'cp test.txt seen'
	[[ $(heard | tail -1) == "[The user has undone"*"test.txt] cp test.txt seen" && -e $TREE/seen ]]
	sessions send a 'until [ -e go ]; do sleep 0.05; done'
	wait_until status_is a running
	run -3 sessions undo a
	assert_output_contains "it is working"
	[[ -e $TREE/seen ]]
}

@test "the last 100 are kept, with those saved by hand, and they outlast rm and restore" {
	start a
	step a 'echo saved >file'
	assert_equal "$(sessions checkpoints a --save --message 'By hand')" 3
	step a 'for i in $(seq 125); do echo $i >file; sessions notify active </dev/null; done'
	run -0 sessions checkpoints a --json
	assert_json '[length, .[0].message, .[1].number]' '[101,"By hand",29]'
	sessions rm --force a
	sessions restore a
	sessions undo a --to 29
	assert_equal "$(<"$TREE/file")" 26
	sessions undo a --to 3
	assert_equal "$(<"$TREE/file")" saved
}

@test "once it has merged, only the kept ones stay" {
	start a
	step a 'echo draft >file'
	sessions checkpoints a --save
	step a 'echo done >file; git add file; git commit -qm Done'
	git merge -q --ff-only sessions/a
	sessions cleanup --landed --yes
	sessions restore a
	assert_equal "$(causes a)" save
	sessions undo a --to 3
	assert_equal "$(<"$TREE/file")" draft
}

@test "a file of Git LFS costs nothing, and comes back whole" {
	git lfs install --local
	git lfs track '*.bin'
	head -c 3000000 /dev/urandom >big.bin
	git add .
	git commit -qm Big
	start a
	step a 'rm big.bin'
	(($(field a checkpoint_bytes) < 1000000))
	sessions undo a
	cmp big.bin "$TREE/big.bin"
	assert_silent sessions diff a
}

@test "a submodule's files and commits go back too" {
	make_repo "$TEST_ROOT/work/library"
	cd ../repo
	git -c protocol.file.allow=always submodule add -q ../library lib
	git commit -qm Library
	start a
	step a 'echo draft >lib/draft'
	before=$(inside a "$STATE; cd lib; $STATE")
	step a 'cd lib; git add draft; git commit -qm Draft; rm README.md'
	sessions undo a
	assert_equal "$(inside a "$STATE; cd lib; $STATE")" "$before"
}

@test "fork carries commits, uncommitted work, dependencies and policy, or starts from a checkpoint" {
	commit_file package.json '{}'
	start a --clone --deny-domain example.invalid
	step a 'echo one >one; git add one; git commit -qm One'
	step a 'echo staged >one; git add one; echo edited >one; echo new >new; mkdir node_modules; echo dep >node_modules/dep'
	sessions fork a b --no-run
	assert_equal "$(inside b "$STATE")" "$(inside a "$STATE" | sed s,sessions/a,sessions/b,)"
	sessions policy b | grep example.invalid
	assert_equal "$(sessions fork a c --at 2 --cold -- sh -c 'git log -1 --format=%s; git status -s; ls' | xargs)" "One README.md one package.json"
	assert_equal "$(sessions diff c --names | xargs)" "added one"
	new_before=$(names)
	run -125 sessions fork a d --at 9 --no-run
	assert_equal "$(names)" "$new_before"
}

@test "a direct session has none, and is refused" {
	sessions new here --direct -- touch file
	assert_equal "$(sessions checkpoints here --json)" "[]"
	run -3 sessions undo here
	run -3 sessions fork here other --no-run
	[[ -e file ]]
}

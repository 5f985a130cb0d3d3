#!/usr/bin/env bats
# shellcheck disable=SC2016 # what is typed expands in the shell that reads it
# Cleanup on a real terminal: an interactive bash in a tmux server of the test's own.

load helpers
load git
load lifecycle
load cleanup
load tmux

setup() {
	common_setup
	make_cached_repo
	start_terminal 30
}

shows() {
	term capture-pane -p | grep -qE -- "$1"
}

# pick [OPTION...]: open the checklist. The shell prints "end STATUS" afterwards.
pick() {
	enter "clear; stty -g >../before; sessions cleanup --pick $*; s=\$?; stty -g >../after; echo end \$s"
	await 'Row 1 of'
}

assert_terminal_restored() {
	cmp "$REPO/../before" "$REPO/../after"
	assert_equal "$(term display -p '#{alternate_on} #{cursor_flag} #{wrap_flag}')" "0 1 1"
}

@test "the ticks decide, and protected or unsaved sessions cannot be ticked" {
	# Largest first.
	start dirty && head -c 4M /dev/urandom >"$TREE/draft"
	start held && head -c 3M /dev/urandom >"$TREE/.env"
	sessions pin held
	start_landed spared && head -c 2M /dev/urandom >"$TREE/.env"
	start_cached idea
	last_used idea 3
	start_landed finished

	pick --landed
	shows '^>  -  dirty +4.* MiB .* uncommitted'
	shows '^  \[x\] spared .* landed'
	shows '^  \[ \] idea +1.* MiB +3d +no_pr'
	term send-keys Space
	await '^dirty stays: '
	term send-keys Down Space
	await '^held stays: it is pinned'
	shows '^2 ticked'
	term send-keys n
	await '^0 ticked'
	term send-keys a
	await '^3 ticked'
	term send-keys j Space Enter
	await '^end 0'
	shows '^spared +kept .* not_picked'
	shows '^idea +removed .* unmerged'
	shows '^finished +removed .* landed'
	assert_equal "$(names)" "dirty held spared"
	assert_terminal_restored
}

@test "a session that changes while the list is open stays, and --auto is not held up" {
	start task
	pick
	run -0 sessions cleanup --auto --json
	assert_json '[.sessions[].name]' '["task"]'
	echo late >"$TREE/draft"
	term send-keys Space Enter
	await '^task +kept .* uncommitted'
	assert_equal "$(cat "$TREE/draft")" late
}

@test "a worktree that is locked while the list is open stays" {
	start task
	pick
	git worktree unlock "$TREE"
	git worktree lock --reason mine "$TREE"
	term send-keys Space Enter
	await '^task +kept .* pinned'
	test -e "$TREE/README.md"
}

@test "Ctrl-C, Escape and a signal put the terminal back and remove nothing" {
	start task
	for ending in C-c:130 Escape:0; do
		pick --unmerged
		shows '\[x\] task'
		term send-keys "${ending%:*}"
		await "^end ${ending#*:}"
		assert_terminal_restored
	done
	pick --unmerged
	shell=$(term display -p '#{pane_pid}')
	kill -TERM "$(xargs <"/proc/$shell/task/$shell/children")"
	await '^end 143'
	assert_terminal_restored
	assert_equal "$(names)" task
}

@test "a long list scrolls, and follows the size of the window" {
	for name in s1 s2 s3 s4 s5; do
		start "$name"
		head -c "$((6 - ${name#s}))00K" /dev/urandom >"$TREE/.env"
	done
	term resize-window -x 50 -y 6
	pick
	shows '\] s2 '
	refute shows '\] s3 '
	term send-keys End
	await 'Row 5 of 5'
	shows '^> \[ \] s5 '
	refute shows '\] s3 '
	term send-keys PageUp
	await '^> \[ \] s3 '
	term resize-window -x 100 -y 20
	await '\] s1 .*it has no commits of its own'
	shows '\] s5 '
}

@test "without a terminal, --pick says what to use instead" {
	start task
	run --separate-stderr -2 sessions cleanup --pick </dev/null
	assert_one_error 2 "--pick needs a terminal"
	assert_equal "$(names)" task
}

@test "--purge and --unmerged ask, and only a yes goes ahead" {
	start task
	enter 'sessions cleanup --unmerged; echo "first $?"'
	await 'Remove 1 session .*\[y/N\]'
	enter n
	await '^first 0'
	enter 'sessions rm --purge task; echo "second $?"'
	await 'Delete 1 session for good'
	enter ''
	await '^second 0'
	assert_equal "$(names)" task
	enter 'clear; sessions rm --purge task; echo "third $?"'
	wait_until refute shows '^second 0' 2>/dev/null
	await 'Delete 1 session for good'
	enter y
	await '^third 0'
	assert_silent names
	assert_silent names --removed
}

@test "long work shows its progress on a terminal, and leaves no trace of it" {
	start task
	term pipe-pane "cat >'$TEST_ROOT/raw'"
	enter 'sessions du; sessions list --refresh; sessions cleanup --unmerged -y; echo "end $?"'
	await '^end 0'
	wait_until grep -qF '[1/1] Removing task' "$TEST_ROOT/raw"
	assert_equal "$(grep -oF '[1/1] Checking task' "$TEST_ROOT/raw" | wc -l)" 2
	assert_equal "$(grep -oF '[1/1] Measuring task' "$TEST_ROOT/raw" | wc -l)" 2
	enter 'sessions restore task; sessions new other --no-run; sessions rm other; echo "again $?"'
	await '^again 0'
	wait_until grep -qF '[1/1] Removing other' "$TEST_ROOT/raw"
	grep -qF 'Restoring task...' "$TEST_ROOT/raw"
	grep -qF 'Creating other...' "$TEST_ROOT/raw"
	refute shows '\[1/1\]|Asking|Restoring|Creating'
}

@test "a slow start or end of a command shows, and spares the command's last line" {
	start task
	mkdir "$TEST_ROOT/slow"
	# shellcheck disable=SC2016 # for the script
	printf '#!/bin/sh\ncase "$*" in *remote | *publish*) sleep 1 ;; esac\nexec %s "$@"\n' "$(command -v git)" >"$TEST_ROOT/slow/git"
	chmod +x "$TEST_ROOT/slow/git"
	term pipe-pane "cat >'$TEST_ROOT/raw'"
	enter "PATH=$TEST_ROOT/slow:\$PATH sessions exec task -- sh -c 'git commit -qm One --allow-empty; printf last'; echo \" end \$?\""
	await '^last end 0 *$'
	wait_until grep -qF 'Finishing...' "$TEST_ROOT/raw"
	grep -qF 'Starting...' "$TEST_ROOT/raw"
	refute shows 'Starting|Finishing'
}

@test "every command that may take a while says what it is doing" {
	start task
	commit_inside task work
	term pipe-pane "cat >'$TEST_ROOT/raw'"
	enter 'for c in "checkpoints task --save" "diff task --stat" "show task" "undo task" "stop task" "feedback task" \
		"handoff task" "wait task --timeout 1s" "policy task" "probe task" doctor; do sessions $c >/dev/null; done; echo "end $?"'
	wait_until grep -qE 'end [0-9]' "$TEST_ROOT/raw"
	for doing in 'Saving task...' 'Comparing task...' 'Rewinding task...' '[1/1] Stopping task' 'Handing off task...' \
		'Asking the forge about task...' 'Waiting for task...' 'Working out the policy...' 'Probing task...' 'Examining the store...'; do
		grep -qF "$doing" "$TEST_ROOT/raw" || fail "it never said: $doing"
	done
	refute shows '\.\.\. *$|\[1/1\]'
}

@test "tables fit a narrow terminal, and lose no word of a detail" {
	start a-session-with-a-rather-long-name
	touch "$TREE/日本語の文書🎉.txt"
	for width in 40 60 80; do
		term resize-window -x "$width" -y 40
		enter "clear; { sessions list --all; sessions du; sessions cleanup -n; sessions help pin; } 2>/dev/null; echo end $width"
		await "^end $width"
		shows '日本語の文書🎉.txt'
		# With -J, tmux joins the lines that overflowed.
		assert_equal "$(term capture-pane -pJ | sed 's/ *$//')" "$(term capture-pane -p)"
	done
}

@test "a shell says how to leave it, and a hint's command is never broken" {
	term resize-window -x 44
	enter 'clear; sessions new some-longer-task-name; echo "end $?"'
	await '^Starting a shell in session'
	enter exit
	await '^end 0'
	shows '^    sessions run some-longer-task-name$'
	run -0 sessions send some-longer-task-name hello
	assert_output_contains "sessions run some-longer-task-name --agent AGENT"
}

@test "fetching a clone names a command that merges its commits" {
	start task --clone
	commit_inside task fetched.txt
	enter 'sessions fetch task; echo "end $?"'
	await '^end 0'
	eval "$(term capture-pane -p | sed -n 's/^To merge them: //p')"
	[[ -f fetched.txt ]]
}

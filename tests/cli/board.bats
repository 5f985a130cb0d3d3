#!/usr/bin/env bats
# The board, in a real terminal.
# shellcheck disable=SC2016 # scripts expand inside

load helpers
load git
load lifecycle
load forge
load tmux

# Runs its prompt, and each message, as a command. "ask" asks first.
AGENT='say() { sessions notify "$@" </dev/null; }
	turn() { say running; echo "doing $1"
		[[ $1 != *ask* ]] || { say needs_input "May I go on?"; read -r word; echo "$word" >answer; }
		sh -c "${1#*] }"; say active; }
	turn "$1"; while read -r line; do turn "$line"; done'

setup() {
	common_setup
	make_repo
	mkdir -p "$XDG_CONFIG_HOME/sessions"
	jq -n --arg script "$AGENT" '{agent: "shell", agents: {shell: {command: ["bash", "-c", $script, "bash"], prompt: ["${prompt}"]}}}' \
		>"$XDG_CONFIG_HOME/sessions/config.json"
}

shows() {
	term capture-pane -p | grep -qE -- "$1"
}

lacks() {
	! shows "$1"
}

keys() {
	term send-keys "$@"
}

# open_board [VARIABLE=VALUE]: at 80 by 24.
open_board() {
	start_terminal 24
	term resize-window -x 80 -y 24
	enter "$* sessions board; echo status \$?"
	await ' keys'
}

task() {
	sessions new "$1" --detach --prompt "$2" 3>&-
}

select_row() {
	keys /
	keys -l "$1"
	keys Enter
	await "^> $1 "
	keys Escape
	wait_until lacks '^[0-9]+ of '
}

rings() {
	[[ $(term display -p '#{window_bell_flag}') == 1 ]]
}

@test "a day from the board: start, see who asks, answer, review, undo, land and remove" {
	open_board
	await 'No sessions yet'
	for prompt in "touch kept; git add .; git commit -qm Kept" "true ask; echo draft >draft"; do
		keys n
		enter "$prompt"
		await '^Agent: shell'
		keys Enter
		await 'Starting: done'
	done
	await '^. touch-kept-git-add .* finished [0-9]+s .*↑1'
	await '^. true-ask-echo-draft .* asks [0-9]+s'
	[[ $(term capture-pane -p | sed -n 2p) == *true-ask* ]]
	wait_until rings
	keys Home
	await '^May I go on\?'
	await '^doing true ask'
	keys a
	enter yes
	await '^> true-ask-echo-draft .* finished .*\+2 -0'
	keys Tab
	await '^\+draft'
	keys s
	enter 'rm draft'
	await '^> true-ask.*\+1 -0'
	keys Tab
	await '\* 3 '
	keys u n u
	await 'back one checkpoint\? \[y/N\]'
	keys y
	await 'is back at checkpoint 2'
	keys L
	enter "Add the draft"
	await '^draft +\| +1'
	[[ ! -e draft ]]
	keys y
	await 'Landed true-ask'
	assert_equal "$(cat draft answer && git log -1 --format=%s)" $'draft\nyes\nAdd the draft'
	await '^> touch-kept.*↑1'
	keys U
	await 'Updated touch-kept'
	keys P
	await '^> touch-kept-git-add\*'
	keys X
	await 'It is pinned'
	keys P
	await '^> touch-kept-git-add '
	keys X y
	await 'To undo: sessions restore touch-kept'
	keys q
	await '^status 0'
	assert_silent names
}

@test "a slip in a task or an agent's name is mended in place, and a conflict is handed to the agent" {
	open_board
	keys n
	keys -l 'cho min >file; git add .; git commit -qm Mine'
	keys Home e Right Right Right Right Right Right Right e Enter
	await '^Agent: shell'
	keys BSpace Enter
	await '^Name an agent.*: shel'
	keys l Enter
	await '^> echo-mine.* finished .*↑1'
	commit_file file theirs
	keys U
	await 'Hand that to its agent\? \[y/N\]'
	keys y
	wait_until log_mentions 'doing.*conflict'
}

log_mentions() {
	sessions logs "$(names)" | grep -qi "$1"
}

@test "Enter attaches, and Ctrl-\\ comes back" {
	task a true
	open_board
	await 'a .*finished'
	keys Enter
	wait_until lacks ' keys'
	await '^doing true'
	enter 'echo typed by hand'
	await '^typed by hand'
	keys "C-\\"
	await ' keys'
	await '^> a .*finished'
}

@test "a request is approved only once all of it has been in view" {
	start a
	sessions run a --detach -- sh -c 'sessions request --reason "I need it" --outside -- true $(seq 900) the-end; echo $? >first
		sessions request --domain example.invalid --reason "Docs"; echo $? >second'
	open_board
	await '^> a .*asks'
	keys A
	await 'not checked\) I need it'
	keys y
	await 'Read on with Space'
	[[ ! -e $TREE/first ]]
	keys Space Space Space Space
	await 'NO SANDBOX'
	keys y
	await '^Allow example.invalid\? Docs'
	keys R
	await 'Reject this for a\? \[y/N\]'
	keys y
	await '^> a .*finished'
	[[ $(<"$TREE/first") == 0 && $(<"$TREE/second") != 0 ]]
}

@test "it opens a pull request, and cleans up once that has merged" {
	start_github
	export GH_ENTERPRISE_TOKEN=secret
	start a
	commit_inside a file
	start other
	open_board
	await 'cleanup would free 0 B'
	select_row a
	keys p
	await 'Push a for a pull request\? \[y/N\]'
	keys y
	await '^> a .*#1 open'
	keys C
	await 'Nothing has merged'
	github_squash 1 sessions/a "$(git rev-parse sessions/a)"
	keys C
	await 'Remove 1 session and free'
	keys y
	await '^1 session,'
	assert_equal "$(names)" other
}

@test "slow work shows its progress while the keys still work, and q waits for it" {
	sessions config set check 'sleep 3'
	start a
	open_board
	keys c
	await '^Check a \([0-9]+s\): .*Checking'
	keys '?'
	await 'Land it'
	keys Escape
	wait_until lacks 'Land it'
	keys q
	await '^status 0'
	assert_equal "$(field a check)" passed
}

@test "what an agent prints stays in its pane, in colour, at any size" {
	sessions new wide --detach --prompt ': 日本語のタスク' -- 3>&-
	sessions new rogue --detach -- bash -c 'printf "\033[1;1H\033]0;taken\a\033[?1049h\033[31mred 日本語\033[0m\n%0200d\033[999;999H\033[3;1H" 7; sleep 600'
	open_board
	select_row rogue
	await '^red 日本語$'
	term capture-pane -pe | grep -q $'\033\\[31mred'
	[[ $(term capture-pane -p | head -1) == "  NAME "* && $(term display -p '#{pane_title}') != taken ]]
	await 'wide .*日本語'
	for size in 160x50 40x10 3x2 80x24; do
		term resize-window -x "${size%x*}" -y "${size#*x}"
		[[ $size == 3x2 ]] || wait_until ends_with_totals
	done
	await '^red 日本語$'
}

ends_with_totals() {
	[[ $(term capture-pane -p | tail -1) == "2 sessions"* ]]
}

@test "NO_COLOR leaves no colour, and a paste is no command" {
	sessions new a --detach -- bash -c 'printf "\033[31mred\n"; sleep 600'
	open_board NO_COLOR=1
	await '^red'
	refute grep -qE $'\033\\[[0-9;]*[34][0-8][;m]' <(term capture-pane -pe)
	term set-buffer Xy
	term paste-buffer -p
	keys '?'
	await 'Land it'
	assert_equal "$(field a status)" running
}

@test "it gives the terminal back when it is killed or suspended, and needs one" {
	run -1 sessions board
	assert_output_contains "needs a terminal"
	open_board
	keys C-z
	await Stopped
	enter fg
	await ' keys'
	for signal in TERM ABRT; do
		pkill "-$signal" -P "$(term display -p '#{pane_pid}')" -x sessions
		await '^host> *$'
		assert_equal "$(term display -p '#{alternate_on} #{cursor_flag}')" "0 1"
		enter 'clear; sessions board'
		await ' keys'
	done
	keys q
	enter 'TERM=dumb sessions board; stty -a | grep -o " icanon"'
	await "cannot draw on a terminal of type 'dumb'"
	await '^ icanon'
}

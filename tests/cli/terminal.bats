#!/usr/bin/env bats
# bats file_tags=root
# shellcheck disable=SC2016 # what is typed expands in the shell that reads it
# Sessions on a real terminal: an interactive bash in a tmux server of the test's own.

load helpers
load live
load tmux

setup() {
	common_setup
	make_session
	start_terminal 40
}

shows() {
	term capture-pane -p -J | grep -qE -- "$1"
}

# Keys typed sooner would go to the command that is still ending.
await_prompt() {
	wait_until at_prompt || fail "$(term capture-pane -p)"
}

at_prompt() {
	[[ $(term capture-pane -p | grep . | tail -n 1) == *'host>' ]]
}

@test "a command gets a terminal of its own, and the user's is put back as it was" {
	enter 'stty -g >../before; sessions exec task -- sh -c "tty; stat -Lc %d /dev/stdin >device"; stty -g >../after; echo "end $?"'
	await '^end 0'
	shows '^/dev/pts/0'
	[[ $(cat "$TREE/device") != "$(stat -c %d "$(term display -p '#{pane_tty}')")" ]]
	cmp ../before ../after
}

@test "a redirected stream is a pipe, with no carriage returns added" {
	enter 'sessions exec task -- sh -c "test -t 1 && echo oops >&2" 2>../err; sessions exec task -- sh -c "test -t 1 || echo plain" >../out; echo "end $?"'
	await '^end 0'
	assert_equal "$(cat ../err ../out)" $'oops\nplain'
}

@test "the size is passed on, at the start and when it changes" {
	enter 'sessions exec task -- sh -c "trap \"stty size\" WINCH; stty size; while :; do sleep 0.05; done"'
	await '^40 100'
	term resize-window -x 90 -y 30
	await '^30 90'
}

@test "Ctrl-C interrupts the command" {
	enter 'sessions run task -- sh -c "echo ready; exec sleep 600"; echo "end $?"'
	await '^ready'
	term send-keys C-c
	await 'end 130'
}

@test "Ctrl-Z stops the command and returns to the user's shell, and fg resumes it" {
	enter 'sessions run task -- sh -c "echo ready; read line; echo got-\$line"'
	await '^ready'
	term send-keys C-z
	await Stopped
	run inside 'ps -o stat= -C sh'
	assert_output_contains T
	enter fg
	wait_until inside '! ps -o stat= -C sh | grep -q T'
	enter words
	await '^got-words'
}

@test "Ctrl-Z and Ctrl-C also work when the output goes to a file" {
	enter 'sessions exec task -- sh -c "echo ready >&2; exec sleep 600" >../out'
	await '^ready'
	term send-keys C-z
	await Stopped
	inside 'ps -o stat= -C sleep | grep -q T'
	enter 'fg'
	wait_until inside 'ps -o stat= -C sleep | grep -q S'
	term send-keys C-c
	await_prompt
	enter 'echo "end $?"'
	await 'end 130'
}

@test "a shell inside has job control of its own" {
	enter 'sessions run task -- env PS1="inner> " bash --norc'
	await '^inner>'
	enter 'sh -c "echo ready; exec sleep 600"'
	await '^ready'
	term send-keys C-z
	await 'Stopped.*sleep 600'
	enter 'echo "still in $SESSIONS_NAME"'
	await '^still in task'
}

@test "a command started in the background runs, and leaves the keyboard alone" {
	enter 'sessions exec task -- sh -c "echo ready; until test -e release; do sleep 0.05; done" &'
	await 'ready.?$'
	enter 'touch "$TREE/release"; wait $!; echo "end $?"'
	await '^end 0'
}

@test "the last of a long output is not lost" {
	enter 'sessions exec task -- seq 50000; echo "end $?"'
	await '^end 0'
	shows '^50000'
}

# A full-screen program: it draws at the start and at each change of size, and reads lines.
write_screen_program() {
	cat >"$TREE/screen" <<-'EOF'
		import os, signal, sys
		draws = 0
		def draw(*_):
		    global draws
		    draws += 1
		    size = os.get_terminal_size()
		    os.write(1, f"\033[H\033[2Jdraw {draws} at {size.lines}x{size.columns}\n".encode())
		signal.signal(signal.SIGWINCH, draw)
		os.write(1, b"\033[?1049h\033[?25l\033[?1000h")
		draw()
		for line in sys.stdin:
		    if line == "quit\n":
		        sys.exit(7)
		    print("got", line, end="", flush=True)
	EOF
}

screen_modes() {
	term display -p 'alternate=#{alternate_on} cursor=#{cursor_flag} mouse=#{mouse_any_flag}'
}

@test "attach, resize, detach and attach again redraw the program and restore the terminal" {
	write_screen_program
	sessions run task --detach -- python3 screen </dev/null 3>&-
	wait_until log_has 'draw 1 at 24x80'

	enter 'stty -g >../before; sessions attach task; echo "left $?"; stty -g >../after'
	await 'at 40x100'
	assert_equal "$(screen_modes)" "alternate=1 cursor=0 mouse=1"
	term resize-window -x 90 -y 30
	await 'at 30x90'
	local drawn
	drawn=$(term capture-pane -p | grep -o 'draw [0-9]*')
	term send-keys "C-\\"
	await '^left 0'
	await_prompt
	shows 'sessions attach task$'
	assert_equal "$(screen_modes)" "alternate=0 cursor=1 mouse=0"
	cmp ../before ../after
	status_is running

	enter 'sessions attach task; echo "end $?"'
	await "draw ([0-9]+) at 30x90"
	wait_until shows_newer_than "$drawn"
	enter words
	await '^got words'
	enter quit
	await '^end 7'
	assert_equal "$(screen_modes)" "alternate=0 cursor=1 mouse=0"
}

shows_newer_than() {
	shows 'at 30x90' && ! shows "$1 "
}

@test "a foreground run detaches too, and a second terminal takes over from the first" {
	enter 'sessions run task -- sh -c "echo ready; while read l; do echo got-\$l; echo err-\$l >&2; done" 2>../err; echo "left $?"'
	await '^ready'
	term send-keys -l $'\e[92;5u'
	await '^left 0'
	enter 'clear; sessions attach task; echo "taken $?"'
	await '^ready'
	term new-window 'sessions attach task'
	await '^ready'
	enter words
	await '^got-words'
	# Its errors have lost their file, and come here.
	await '^err-words'
	term select-window -t 0
	await '^taken 0'
	shows 'Another terminal has taken over'
}

@test "a viewer that has stalled does not hold up the run, and catches up" {
	enter 'sessions run task -- sh -c "echo ready; until test -e go; do sleep 0.05; done; head -c 6000000 /dev/zero; echo; echo finished; touch through; read l"'
	await '^ready'
	local server
	server=$(term display -p '#{pid}')
	kill -STOP "$server"
	touch "$TREE/go"
	wait_until test -e "$TREE/through" || { kill -CONT "$server" && false; }
	kill -CONT "$server"
	await '^finished'
	shows 'fell behind'
}

@test "the last of a run's long output is not lost" {
	enter 'sessions run task -- seq 100000; echo "end $?"'
	await '^end 0'
	shows '^100000'
}

@test "logs cannot control the terminal, unless --raw" {
	sessions run task -- printf '\033]2;planted\a\033[31mred\033[m\n' </dev/null
	enter 'sessions logs task; echo "end $?"'
	await '^end 0'
	shows '^red$'
	[[ $(term display -p '#{pane_title}') != planted ]]
	enter 'sessions logs --raw task; echo "raw $?"'
	await '^raw 0'
	assert_equal "$(term display -p '#{pane_title}')" planted
}

@test "closing the terminal ends an exec, and leaves a run going" {
	term new-window "sessions exec task -- $(marked_loop)"
	wait_until marked_process_lives
	term new-window 'sessions run task -- sh -c "echo ready; until test -e release; do sleep 0.05; done; echo survived"'
	await '^ready'
	term kill-server
	wait_until marked_process_is_gone
	status_is running
	touch "$TREE/release"
	sessions wait --status 'done' --timeout 30s task
	log_has survived
}

@test "a run that was stopped with Ctrl-Z goes on when its client is killed" {
	# Not dash, which misses a Ctrl-Z that comes while it is starting a command.
	enter 'sessions run task -- bash -c "echo ready; until test -e release; do sleep 0.05; done"'
	await '^ready'
	term send-keys C-z
	await Stopped
	touch "$TREE/release"
	enter 'kill -KILL %1'
	sessions wait --status 'done' --timeout 30s task
}

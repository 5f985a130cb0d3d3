#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts expand in the shell that runs them
# Runs that nobody watches: --detach, logs and wait. Attaching is in terminal.bats.

load helpers
load live

UNTIL_RELEASED='until test -e release; do sleep 0.05; done'

detach() {
	sessions run task --detach -- sh -c "$1" </dev/null 3>&-
}

# The process id of the supervisor of the session with this id.
supervisor_of() {
	pgrep -of "__supervise $1 --store $STORE"
}

statuses_are() {
	[[ $(sessions list --json | jq -r '[.[].status] | join(" ")') == "$1" ]]
}

# repeat COUNT WORD
repeat() {
	yes "$2" | head -n "$1" | paste -sd ' '
}

@test "a detached run has a terminal, is the only one, and can be followed and waited for" {
	make_session
	run -125 sessions attach task
	assert_output_contains "without a terminal"
	run -125 script -qec 'sessions attach task' /dev/null
	assert_output_contains "no run to attach to"

	detach "stty size; $UNTIL_RELEASED; echo last; exit 3"
	run -125 sessions run task --detach -- touch second
	assert_output_contains "already running"
	assert_output_contains "sessions attach task"
	run -1 sessions wait --timeout 0s task
	assert_output_contains "task is running"

	sessions logs -f --plain task >../followed 3>&- &
	wait_until grep -q '24 80' ../followed
	touch "$TREE/release"
	run -0 sessions wait --json task
	assert_json '.[] | [.name, .status, .exit_code]' '["task","failed",3]'
	wait $!
	assert_equal "$(cat ../followed)" $'24 80\nlast'
	[[ ! -e $TREE/second ]]
	run -1 sessions wait --status 'done' task
	assert_output_contains "is failed, and will not become done"
}

@test "with nobody attached, a program that asks for the cursor gets an answer" {
	make_session
	detach 'stty raw -echo; printf "\033[6n"; head -c 6 >answer'
	sessions wait --status 'done' --timeout 30s task
	assert_equal "$(cat "$TREE/answer")" $'\e[1;1R'
}

@test "the log is capped, keeps the newest output whole, and outlasts removal" {
	make_session
	sessions run task -- seq 1500000 </dev/null >/dev/null
	sessions rm task
	sessions logs task >../log
	local size
	size=$(stat -c %s ../log)
	((size > 4000000 && size <= 8 * 1024 * 1024))
	seq 1500000 | tail -c "$size" | cmp - ../log
}

@test "list is right about twenty detached runs, also after their supervisors are killed" {
	make_repo
	local i trees=() pids=()
	for i in {1..20}; do
		sessions new "t$i" --detach -- sh -c 'mkfifo end; read -r code <end; exit "$code"' \
			</dev/null 3>&-
	done
	statuses_are "$(repeat 20 running)"
	mapfile -t trees < <(sessions list --json | jq -r '.[].path')

	wait_until test -p "${trees[0]}/end" -a -p "${trees[1]}/end"
	echo 0 >"${trees[0]}/end"
	run -0 sessions wait --any --timeout 30s t1 t2 t3
	assert_output "t1 done"
	echo 4 >"${trees[1]}/end"
	sessions stop t3
	run -0 sessions wait --timeout 30s t1 t2 t3
	assert_output $'t1 done\nt2 failed\nt3 idle'

	for i in {4..20}; do
		pids[i]=$(supervisor_of "$i")
	done
	kill -KILL "${pids[@]:4:8}"
	wait_until statuses_are "done failed idle $(repeat 8 failed) $(repeat 9 running)"
	kill -KILL "${pids[@]:12}"
	wait_until statuses_are "done failed idle $(repeat 17 failed)"
	sessions run t20 -- true
}

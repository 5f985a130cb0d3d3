#!/usr/bin/env bats
# Seeing what a session wants, and answering it, without the board.
# shellcheck disable=SC2016,SC2154 # scripts expand inside; bats' `run` sets stderr

load helpers
load git
load lifecycle
load messages

setup() {
	common_setup
	make_repo
}

# preset NAME SCRIPT [JSON]: an agent that is a bash script, and gets its prompt as $1.
preset() {
	mkdir -p "$XDG_CONFIG_HOME/sessions"
	jq -n --arg name "$1" --arg script "$2" --argjson more "${3:-{\}}" \
		'{agents: {($name): ({command: ["bash", "-c", $script, "bash"], prompt: ["${prompt}"]} + $more)}}' \
		>"$XDG_CONFIG_HOME/sessions/config.json"
}

screen_has() {
	[[ $(sessions screen "$1") == *"$2"* ]]
}

@test "screen shows what a terminal would, also after the run, and nothing that steers one" {
	sessions new a --detach -- bash -c 'printf "old\n\033[2J\033[3;5Hthree\033[1;1H\033[31m日本語\033]0;title\a"
		printf "\033[2;1H\033[9b\033[1;2;3;4;5;6;7;8;9;1;2;3;4;5;6;7;8;9;1mx\033[0m\033[3b"; until [[ -e go ]]; do sleep 0.05; done'
	wait_until screen_has a xxxx
	assert_equal "$(sessions screen a)" $'日本語\nxxxx\n    three'
	touch "$(sessions path a)/go"
	sessions wait a
	assert_equal "$(sessions screen a --json | jq -c .lines)" '["日本語","xxxx","    three"]'
	sessions run a -- echo piped
	[[ $(sessions screen a) == *piped ]]
}

@test "what was drawn once stays on the screen behind a spinner, and noise does not stop the run" {
	sessions new a --detach -- bash -c 'head -c 300000 /dev/urandom; printf "\033\\\\\033c\033[HTitle"
		for i in {1..30000}; do printf "\033[3;1Hstep $i"; done; sleep 600'
	wait_until screen_has a "step 30000"
	assert_equal "$(sessions screen a)" $'Title\n\nstep 30000'
}

@test "the log of a program that places each word reads as lines, and a pipe gets its bytes" {
	local long
	long=$(printf 'x%.0s' {1..300})
	sessions new a --detach -- bash -c 'echo "$0"; printf "\033[H\033[J"; for i in {1..40}; do
		printf "\033[24;1H\n\033[23;1Hline\033[23;6Hnumber\033[23;13H$i"; done' "$long"
	sessions wait a
	sessions run a -- echo "$long"
	assert_equal "$(sessions logs --plain a | grep .)" "$long"$'\n'"$(seq -f 'line number %g' 40)"$'\n'"$long"
	[[ $(sessions logs a) == *$'\033[23;6Hnumber'* ]]
}

@test "a full-screen program's log keeps the lines that it scrolled away" {
	sessions new a --detach -- bash -c 'printf "\033[?1049h"; for top in {1..30}; do printf "\033[?2026h"
		for row in 1 2 3; do printf "\033[$row;1Hline $((top + row))\033[K"; done; printf "\033[?2026l"; done; printf "\033[?1049l"'
	sessions wait a
	assert_equal "$(sessions logs --plain a | grep .)" "$(seq -f 'line %g' 2 33)"
}

@test "wait after send waits for that turn, which confirms the message and runs onTurn" {
	sessions config set onTurn "echo \$SESSIONS_NAME \$SESSIONS_STATUS >>$HOME/turns"
	start_stand_in a
	sessions send a first
	assert_equal "$(sessions wait a)" "a active"
	assert_equal "$(<"$TREE/turns")" "<first>|"
	assert_equal "$(sessions queue a --json | jq -c 'map([.state, .confirmed])')" '[["done",true]]'
	wait_until holds ~/turns "a active"
	[[ $(sessions list) == *"active, finished"* && $(field a waiting_since) == 2* ]]
}

@test "a headless turn runs onTurn and confirms its message, without hooks" {
	preset plain 'echo "$1"' '{"resume": ["--"]}'
	sessions config set onTurn "echo \$SESSIONS_STATUS >>$HOME/turns"
	sessions new a --agent plain --no-run
	sessions send a first
	sessions run a --headless
	wait_until holds ~/turns "done"
	assert_equal "$(sessions queue a --json | jq '.[0].confirmed')" true
}

@test "a message that the agent did not take is not confirmed, and the user is told" {
	sessions new a --detach -- sh -c 'sessions notify running; sessions notify active; cat >/dev/null'
	wait_until status_is a active
	sessions send a lost
	run --separate-stderr -0 sessions wait a --timeout 40s
	assert_stderr_contains "gave no sign of taking message 1"
	assert_equal "$(sessions queue a --json | jq -c 'map([.state, .confirmed])')" '[["done",false]]'
	[[ $(sessions queue a) == *"done, unconfirmed"* && $(sessions list) == *"missed a message"* ]]
}

@test "a hook's question is listed, and a menu's key gets no Enter that would answer the next" {
	sessions new a --detach -- bash -c 'stty raw -echo; sessions notify running
		echo "{\"tool_name\": \"Bash\", \"tool_input\": {\"command\": \"rm -r\\n\\u001b[2Jbuild\"}}" | sessions notify needs_input
		echo "1. Yes"; read -rn1 key; echo "took $key"; sessions notify needs_input "And then?"; read -rn1 -d "" -t 2 more
		echo "[$key][$more]" >answers; sessions notify active; sleep 600'
	sessions wait a --status needs_input
	assert_equal "$(field a question)" 'Allow Bash: rm -r \x1b[2Jbuild'
	[[ $(sessions list) == *QUESTION*"Allow Bash"* && $(sessions show a) == *"Allow Bash"* ]]
	sessions send a --answer 1
	sessions wait a --status active
	assert_equal "$(<"$(sessions path a)/answers") $(field a question)" "[1][] null"
	sessions stop a
	run -1 sessions send a --answer 1
	assert_output_contains "no question to answer"
}

@test "a working agent takes no answer" {
	sessions new a --detach -- bash -c 'sessions notify running; while :; do echo busy; read -rt 0.1 && touch typed; done'
	wait_until screen_has a busy
	run -1 sessions send a --answer y
	assert_output_contains "asks nothing"
	[[ ! -e $(sessions path a)/typed ]]
}

@test "a dialog without a hook comes to the user's notice, and no message is typed into it" {
	preset asker 'sessions notify running; printf "Trust this folder? (y/n) "; read -r word; echo "$word" >answer; sessions notify active; sleep 600'
	sessions config set onStatus "echo \"\$SESSIONS_QUESTION\" >$HOME/asked"
	sessions new a --agent asker --detach
	sessions send a "not an answer"
	assert_equal "$(sessions wait a --timeout 30s)" "a needs_input"
	wait_until holds ~/asked "Trust this folder? (y/n)"
	sessions send a --answer y
	wait_until holds "$(sessions path a)/answer" y
}

@test "so does an agent that has only gone quiet at its start, but not a command" {
	preset mute 'stty raw; echo "Pick a theme"; sleep 600'
	sessions new command --detach -- sh -c 'stty raw; echo "Pick a theme"; sleep 600'
	sessions new agent --agent mute --detach
	assert_equal "$(sessions wait --any --timeout 30s)" "agent needs_input"
	assert_equal "$(field agent question) $(field command status)" "Pick a theme running"
}

@test "a preset's atPrompt stands in for a hook at the start, unless there is work to do" {
	preset quiet 'echo "Ask me anything"; read -r line; echo "$line" >heard; sleep 600' '{"atPrompt": ["Ask me"]}'
	sessions new busy --agent quiet --detach --prompt work
	sessions new a --agent quiet --detach
	sessions send a hello
	wait_until holds "$(sessions path a)/heard" hello
	status_is busy running
}

@test "in a tree the name may be left out, but not for what destroys, lands or sends" {
	start a
	start b
	run -2 sessions show
	assert_output_contains "NAME is missing"
	cd "$TREE"
	assert_equal "$(sessions show --json | jq -r .name) $(sessions path) $(sessions exec -- pwd)" "b $TREE $TREE"
	assert_equal "$(sessions wait)" "b active"
	for command in rm land undo send; do
		run -2 sessions "$command"
	done
	assert_equal "$(sessions pin a b --json | jq -c 'map(.pinned)')" '[true,true]'
	assert_equal "$(sessions unpin --json | jq -c '[.name, .pinned]')" '["b",false]'
	assert_equal "$(sessions stop a b --json | jq -c 'map(.name)')" '["a","b"]'
	run -1 sessions wait --any
	assert_output_contains "nothing to wait for"
}

@test "a session without a name takes one from its prompt" {
	preset plain true
	for prompt in "Please fix the login page, and test it" "Please fix the login page, and test it" "日本語" "2024"; do
		sessions new --agent plain --prompt "$prompt" --no-run
	done
	assert_equal "$(names | xargs)" "fix-login-page-test fix-login-page-test-2 task-1 task-2"
	[[ $(sessions list) == *AGENT*TASK*plain*"Please fix the login"* ]]
}

@test "--no-wait returns during the setup, which wait, logs and stop all see" {
	sessions config set setup 'echo preparing; until [ -e go ]; do sleep 0.05; done; test -s go'
	for name in good bad stopped; do
		sessions new "$name" --detach --no-wait -- touch ran 3>&-
		status_is "$name" running
	done
	run -125 sessions run good -- true
	assert_output_contains "still being set up"
	echo yes >"$(sessions path good)/go"
	touch "$(sessions path bad)/go"
	sessions stop stopped
	assert_equal "$(sessions wait good bad stopped)" $'good done\nbad failed\nstopped idle'
	[[ $(sessions logs bad) == *preparing*"ended with status 1"* ]]
	assert_equal "$(cd "$STORE/s" && echo ./*/work/*/ran)" ./1/work/good/ran
}

serves() {
	curl -fsS --noproxy '*' "http://127.0.0.1:$1/README.md" >/dev/null
}

@test "allow --port works at once, keeps its port across starts, and --reset closes it" {
	local port
	sessions new a --detach -- python3 -m http.server -b 127.0.0.1 3000
	assert_equal "$(sessions show a --json | jq -c .ports)" '[]'
	run -0 sessions allow a --port 3000
	port=$(sessions list --json | jq '.[0].ports[] | select(.inside == 3000).host')
	assert_output_contains "http://127.0.0.1:$port"
	wait_until serves "$port"
	sessions stop a
	assert_equal "$(sessions show a --json | jq -c .ports)" '[]'
	sessions run a --detach -- python3 -m http.server -b 127.0.0.1 3000
	wait_until serves "$port"
	[[ $(sessions show a) == *"127.0.0.1:$port"* && $(sessions list) == *"$port:3000"* ]]
	sessions new b --detach -- sleep 600
	run -1 sessions allow b --port "$port:80"
	assert_output_contains "cannot listen on the host's port $port"
	sessions stop b
	sessions exec b -- true
	sessions allow a --reset
	refute serves "$port"
	status_is a running
}

@test "open names what the editor may run, starts it outside the tree, and asks under --review" {
	export VISUAL="sh -c 'echo \$PWD \$1 >>$HOME/opened' editor"
	start a
	inside a 'mkdir .vscode; touch .vscode/tasks.json'
	run -0 sessions open a
	assert_output_contains .vscode/tasks.json
	assert_equal "$(<~/opened)" "/ $TREE"
	sessions new untrusted --review --no-run
	run -3 sessions open untrusted
	assert_equal "$(wc -l <~/opened)" 1
	sessions open untrusted --yes
	assert_equal "$(wc -l <~/opened)" 2
}

#!/usr/bin/env bats
# Tries, `compare`, and batches on this machine.
# shellcheck disable=SC2016 # scripts expand inside

load helpers
load agents
load chat
load batch
load tmux

setup() {
	common_setup
	make_repo
	FILE=$TEST_ROOT/tasks.jsonl
	MARKS=$TEST_ROOT/marks
	mkdir -p "$MARKS" "$XDG_CONFIG_HOME/sessions"
	jq -n 'def agent(word): {command: ["sh", "-c", "WORD=\(word); eval \"$1\"", "sh"], prompt: ["${prompt}"], headless: []};
		{agents: {good: agent("right"), bad: agent("wrong")}}' >"$XDG_CONFIG_HOME/sessions/config.json"
}

shows() {
	term capture-pane -pJ | grep -qE -- "$1"
}

ANSWER='echo $WORD >answer; git add .; git commit -qm Answer'

@test "tries start from one base, are compared with their checks, and the rest go when one lands" {
	sessions config set check 'grep -q right answer'
	run --separate-stderr -0 sessions new fix --agent good --agent bad --tries 2 --prompt "$ANSWER" 3>&-
	assert_equal "${lines[*]}" "fix-1 fix-2 fix-3 fix-4"
	sessions wait fix-{1..4}
	run -0 sessions compare fix --no-check --json
	assert_json 'map(.check) | unique' '[null]'
	run -0 sessions compare fix --json
	assert_json 'map([.agent, .lines_added, .check] | join(" "))' '["good 1 passed","good 1 passed","bad 1 failed","bad 1 failed"]'
	assert_json 'map([.base, .base_commit]) | unique' "[[\"main\",\"$(git rev-parse HEAD)\"]]"
	[[ $(sessions compare fix-1 fix-3) =~ fix-3\ +bad\ +done\ +[0-9]+s\ +\+1\ -0\ +1\ +failed ]]
	[[ $(sessions diff fix-1 fix-3) == *$'-right\n+wrong'* ]]
	local before
	before=$(sessions compare fix-1 --json | jq '.[0].seconds')
	sessions new slow --tries 1 -- sleep 1 3>&-
	sessions wait slow-1
	sessions exec fix-1 -- true
	run -0 sessions compare fix-1 slow --no-check --json
	assert_json '[.[0].seconds, .[1].seconds >= 1]' "[$before,true]"
	sessions rm slow-1
	sessions pin fix-4
	start_terminal 24
	enter 'sessions land fix-1'
	await 'restorably: fix-2 fix-3\?'
	enter y
	await 'To undo'
	assert_equal "$(session_names)" fix-4
	sessions restore fix-3
	assert_equal "$(cat "$(sessions path fix-3)/answer")" wrong
}

@test "tries are refused whole, and land only names the others when nobody can be asked" {
	sessions new taken-2 --no-run
	run sessions new taken --tries 2 -- true
	assert_output_contains "taken-2"
	run -2 sessions new fix --agent good --agent godo --prompt true
	assert_output_contains "Did you mean 'good'?"
	run -2 sessions new fix --tries 0
	run -2 sessions new fix --tries 2 --direct
	run -2 sessions run taken-2 --agent good --agent bad
	assert_equal "$(session_names)" taken-2
	sessions new fix --tries 2 -- git commit -q --allow-empty -m One 3>&-
	sessions wait fix-1 fix-2
	run -0 sessions land fix-2
	assert_output_contains "sessions rm --force fix-1"
	assert_equal "$(session_names)" "fix-1 taken-2"
}

@test "a batch runs so many at a time from one base, and goes on past a failure and a timeout" {
	task fails 'git commit -q --allow-empty -m Half; exit 7'
	task hangs 'sleep 600'
	for name in a b c; do
		task "$name" "mkdir $MARKS/busy; sleep 0.1; touch $name; git add .; git commit -qm $name; rmdir $MARKS/busy"
	done
	run -1 sessions batch run "$FILE" --jobs 2 --timeout 3s --allow-write "$MARKS" 3>&-
	[[ $output =~ fails\ +failed\ +7 && $output =~ hangs\ +failed\ +124.*timed\ out ]]
	assert_output_contains "Batch 1: 3 done, 2 failed."
	run -0 sessions batch status --json
	assert_json '[.id, (.tasks | map(.exit_code))]' '[1,[7,124,0,0,0]]'
	assert_equal "$(sessions list --json | jq -c 'map(.status)|sort')" '["done","done","done","failed","idle"]'
	sessions land fails a b c
	[[ -e a && -e b && -e c ]]
	sessions batch retry --detach 3>&-
	sessions batch cancel
	states_are "done cancelled done done done"
}

@test "a file as an editor saves it is read, and prompts give names" {
	printf '\xef\xbb\xbftouch first\r\n\r\n  touch first \r# touch "é"; exit 3' >"$TEST_ROOT/tasks.TXT"
	sessions new touch-first-1 --no-run
	sessions batch run "$TEST_ROOT/tasks.TXT" --agent good 3>&-
	assert_equal "$(session_names)" "touch-exit-3-4 touch-first-1 touch-first-3 touch-first-5"
	[[ -e $(sessions path touch-first-5)/first ]]
	printf '\xef\xbb\xbf{"name": "x", "prompt": "echo $WORD", "agent": "bad"}\r\n\r\n' | sessions batch run - --rm 3>&-
	[[ $(sessions list --removed) == *x* ]]
	assert_equal "$(sessions batch status 1 --json | jq '.tasks | length')" 3
}

@test "a fault anywhere in the file names its line, and nothing starts" {
	local line said
	sessions new taken --no-run
	git branch sessions/mine
	while IFS='|' read -r line said; do
		printf '{"name": "fine", "command": ["true"]}\n\n%b\n' "$line" >"$FILE"
		run -1 sessions batch run "$FILE"
		assert_output_contains "line 3"
		assert_output_contains "$said"
	done <<-'EOF'
		{"name": "a", "promt": "x"}|Did you mean 'prompt'?
		{"name": "fine", "command": ["true"]}|already used on line 1
		{"name": "taken", "command": ["true"]}|a session called 'taken'
		{"name": "mine", "command": ["true"]}|or its branch
		{"name": "../a", "command": ["true"]}|../a
		{"name": "a", "command": "true"}|a list of words
		{"name": "a", "command": ["true"], "prompt": "x"}|has no 'prompt'
		{"name": "a"}|needs a 'prompt' or a 'command'
		{"name": "a", "prompt": "x"}|needs an agent
		{"name": "a", "prompt": " ", "agent": "good"}|the prompt is empty
		{"name": "a", "prompt": "x", "agent": "godo"}|Did you mean 'good'?
		{"name": "a", "prompt": "caf\xe9", "agent": "good"}|not UTF-8
		["true"]|an object
		Fix the login|name the file .txt
	EOF
	truncate -s 17M "$FILE"
	run -1 sessions batch run "$FILE"
	assert_output_contains "16"
	run -1 sessions batch status
	assert_equal "$(session_names)" taken
}

@test "after a kill, retry runs what did not finish and nothing that did" {
	local wait="until [ -e $MARKS/go ]; do sleep 0.05; done"
	task first "echo first >>$MARKS/ran"
	task outlives "$wait; echo outlives >>$MARKS/ran"
	task dies "echo kept >>partial; $wait; echo dies >>$MARKS/ran"
	task queued "echo queued >>$MARKS/ran"
	sessions batch run "$FILE" --jobs 2 --allow-write "$MARKS" 3>&- &
	local runner=$!
	wait_until states_are "done running running queued"
	wait_until test -s "$(wait_until sessions path dies)/partial"
	wait_until pgrep -f "echo outlives >>$MARKS"
	kill -9 "$runner"
	pkill -9 -f "__supervise $(sessions show dies --json | jq .id) --store $STORE"
	wait_until states_are "done running failed queued"
	touch "$MARKS/go"
	run -1 sessions batch wait
	assert_output_contains "sessions batch retry 1"
	sessions batch retry 3>&-
	assert_equal "$(sort "$MARKS/ran" | xargs)" "dies first outlives queued"
	assert_equal "$(xargs <"$(sessions path dies)/partial")" "kept kept"
	sessions batch retry
	assert_equal "$(wc -l <"$MARKS/ran")" 4
}

@test "a detached batch is cancelled and retried, and Ctrl-C cancels too" {
	for name in a b; do task "$name" "until [ -e $MARKS/go ]; do sleep 0.05; done"; done
	assert_equal "$(sessions batch run "$FILE" --jobs 1 --detach --allow-read "$MARKS" 3>&-)" 1
	wait_until pgrep -f "until .*$MARKS"
	sessions batch cancel
	states_are "cancelled cancelled"
	refute pgrep -f "until .*$MARKS"
	start_terminal 24
	enter 'sessions batch retry; echo status $?'
	await 'Running 1'
	term send-keys C-c
	await '^status 130'
	states_are "cancelled cancelled"
	touch "$MARKS/go"
	sessions batch retry --detach 3>&-
	sessions batch wait
	states_are "done done"
}

@test "a setup that fails is the task's failure, and notes are said once" {
	sessions config set setup 'test "$SESSIONS_NAME" != b'
	task a true
	task b true
	task c true
	run -1 sessions batch run "$FILE" --allow-read "$TEST_ROOT/absent" 3>&-
	states_are "done failed done"
	[[ $(detail b) == *setup* ]]
	assert_equal "$(grep -c "does not exist" <<<"$output")" 1
}

@test "a real agent's batch is compared, landed and cleaned up" {
	require_agent claude
	start_chat
	export ANTHROPIC_API_KEY=$CANARY ANTHROPIC_BASE_URL=$CHAT_URL
	agent_batch "${BATCH_TASKS:-2}" --jobs 2 3>&-
}

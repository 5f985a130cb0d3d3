#!/usr/bin/env bats
# `sessions mcp`, through the official client, a real agent and raw lines.
# shellcheck disable=SC2016 # scripts and jq filters expand their own variables

load helpers
load agents
load chat

META='{"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}'

# An agent that adds its prompt and each message to the file `turns`, and asks after "ask".
WORKER='
turn=${1-}
stty raw -echo
printf "\033[?2004h"
exec 3< <(exec cat)
while :; do
	sessions notify running </dev/null
	echo "$turn" | sed "s/\x1b\[20[01]~//g" | tee -a turns
	[[ $turn != *flood* ]] || seq 100000 >flood
	if [[ $turn == *ask ]]; then sessions notify needs_input; else sessions notify active; fi </dev/null
	IFS= read -r -d "$(printf "\r")" -u 3 turn || exit
done'

setup() {
	common_setup
	make_repo
	mkdir -p "$XDG_CONFIG_HOME/sessions"
	jq -n --arg script "$WORKER" '{agent: "worker", check: ["test -e turns"], agents: {worker: {
		command: ["bash", "-c", $script, "worker"], prompt: ["${prompt}"], resume: ["Resumed"]}}}' \
		>"$XDG_CONFIG_HOME/sessions/config.json"
}

# serve [OPTION...]
serve() {
	mkfifo "$TEST_ROOT/requests" "$TEST_ROOT/replies"
	sessions mcp "$@" <"$TEST_ROOT/requests" >"$TEST_ROOT/replies" 3>&- &
	SERVER=$!
	exec {REQUESTS}>"$TEST_ROOT/requests" {REPLIES}<"$TEST_ROOT/replies"
}

# request ID TOOL ARGUMENTS
request() {
	printf '{"jsonrpc":"2.0","id":%s,"method":"tools/call","params":{"_meta":%s,"name":"%s","arguments":%s}}\n' \
		"$1" "$META" "$2" "$3" >&"$REQUESTS"
}

# Sets `output` to the next reply.
receive() {
	read -r -t 60 -u "$REPLIES" output
}

# allowed TOOL ARGUMENTS
allowed() {
	request 1 "$1" "$2"
	receive
	assert_output_contains '"isError":false'
}

# refused TOOL ARGUMENTS REASON
refused() {
	request 1 "$1" "$2"
	receive
	assert_output_contains '"isError":true'
	assert_output_contains "$3"
}

# start_worker NAME [PROMPT]
start_worker() {
	allowed new "{\"name\": \"$1\", \"prompt\": \"${2:-Work}\"}"
	allowed wait "{\"names\": [\"$1\"]}"
}

names() {
	sessions list --json | jq -r 'map(.name) | sort | join(" ")'
}

assert_client_works() {
	[ -d "${AGENTS_BIN:-}/../@modelcontextprotocol/client" ] ||
		skip "the client is not installed: scripts/test installs it"
	NODE_PATH=$AGENTS_BIN/.. run node "$BATS_TEST_DIRNAME/../support/mcp_client.cjs" "$1" <<-'EOF'
		new {"name": "one", "prompt": "First", "agent": "worker", "base": "main"}
		wait {"names": ["one"], "status": ["active"], "timeout": "30s"}
		send {"name": "one", "text": "Second"}
		wait {"names": ["one"]}
		screen {"name": "one"}
		show {"name": "one"}
		check {"names": ["one"]}
		fork {"name": "one", "new": "two", "prompt": "Third"}
		wait {"names": ["one", "two"], "any": false}
		diff {"name": "one", "other": "two", "paths": ["turns"]}
		stop {"names": ["one", "two"]}
		list {}
	EOF
	assert_success
	assert_json .version "$1"
	assert_json '.tools | map(.name) | join(" ")' 'new list show send wait screen diff check fork stop'
	assert_json '.tools[0].inputSchema.properties | keys' '["agent","base","name","prompt"]'
	assert_json '.results[4] | test("First.*Second"; "m")' true
	assert_json '.results[5] | contains("sessions/one")' true
	assert_json '.results[6] | contains("one passed")' true
	assert_json '.results[9] | contains("+From another agent: Third")' true
	assert_json '.results[11] | test("two +idle")' true
}

@test "the official client uses every tool in the current version" {
	assert_client_works 2026-07-28
}

@test "the official client uses every tool in 2025-06-18" {
	assert_client_works 2025-06-18
}

@test "bad input gets its error, and the server goes on" {
	{
		printf '%s\n' 'nonsense' '[]' '' '{"jsonrpc":"2.0","id":{},"method":"ping"}' '{"id":1,"method":"ping"}'
		printf '"\xff\0\n'
		head -c 2000000 /dev/zero | tr '\0' ' '
		cat <<-EOF

			{"jsonrpc":"2.0","method":"notifications/unknown"}
			{"jsonrpc":"2.0","method":"notifications/cancelled"}
			{"jsonrpc":"2.0","id":9,"result":{}}
			{"jsonrpc":"2.0","id":2,"method":"tools/list"}
			{"jsonrpc":"2.0","id":3,"method":"tools/list","params":{"_meta":${META/2026/1999}}}
			{"jsonrpc":"2.0","id":4,"method":"tools/list","params":{"_meta":${META/clientCap/cap}}}
			{"jsonrpc":"2.0","id":5,"method":"initialize","params":{"protocolVersion":"1999-01-01"}}
			{"jsonrpc":"2.0","id":6,"method":"resources/list"}
			{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"rm"}}
			{"jsonrpc":"2.0","id":8,"method":"tools/call","params":{"name":"list","arguments":[1]}}
		EOF
		printf '{"jsonrpc":"2.0","id":"last","method":"ping"}'
	} >"$TEST_ROOT/input"
	sessions mcp <"$TEST_ROOT/input" >"$TEST_ROOT/output"
	run jq -j '"\(.id):\(.error.code // .result.protocolVersion // .result) "' "$TEST_ROOT/output"
	assert_output "null:-32700 null:-32600 null:-32600 1:-32600 null:-32700 null:-32600 2:-32602 3:-32022 4:-32602 \
5:2025-11-25 6:-32601 7:-32602 8:-32602 last:{} "
}

@test "no tool reaches a session that the server did not make" {
	sessions new yours --detach -- sleep 600
	serve
	start_worker mine
	for name in yours 1 2 --help; do
		for tool in show screen diff; do
			refused $tool "{\"name\": \"$name\"}" "no session called"
		done
		for tool in wait check stop; do
			refused $tool "{\"names\": [\"mine\", \"$name\"]}" "no session called"
		done
		refused send "{\"name\": \"$name\", \"text\": \"Hello\"}" "no session called"
		refused fork "{\"name\": \"$name\", \"new\": \"copy\"}" "no session called"
		refused diff "{\"name\": \"mine\", \"other\": \"$name\"}" "no session called"
	done
	refused wait '{"names": [], "any": true}' "is empty"
	refused new '{"name": "yours", "prompt": "Work"}' "already a session"
	allowed list '{}'
	assert_output_contains mine
	refute_output_contains yours

	allowed stop '{"names": ["mine"]}'
	sessions rm --force mine
	sessions new mine --no-run
	refused show '{"name": "mine"}' "no session called"
	run sessions list --json
	assert_json 'map([.name, .status]) | sort' '[["mine","idle"],["yours","running"]]'
}

@test "a model's text never becomes an option, or a command of the agent" {
	serve
	refused new '{"name": "a", "prompt": "Work", "no-sandbox": true}' "no argument 'no-sandbox'"
	refused new '{"name": "--no-sandbox", "prompt": "Work"}' "cannot name a session"
	refused new '{"name": "a", "prompt": "Work", "base": "--all"}' "cannot start with a dash"
	refused new '{"name": "a", "prompt": "Work", "agent": "/bin/sh"}' "/bin/sh"
	refused new '{"name": "a", "prompt": ["Work"]}' "takes a string"
	refused new '{"name": "a", "prompt": "Work", "agent": ["worker", "worker"]}' "takes a string"
	refused new '{"name": "a"}' "is missing"
	start_worker a --no-sandbox
	refused fork '{"name": "a", "new": "--no-sandbox"}' "cannot name a session"
	refused fork '{"name": "a", "new": "b", "at": "1"}' "whole number"
	refused diff '{"name": "a", "paths": ["../a"]}' "outside the tree"
	allowed diff '{"name": "a", "paths": ["--help"]}'
	assert_output_contains "nothing to show"
	allowed send '{"name": "a", "text": "/permissions"}'
	allowed wait '{"names": ["a"]}'
	assert_equal "$(<"$(sessions path a)/turns")" $'From another agent: --no-sandbox\nFrom another agent: /permissions'
	assert_equal "$(names)" a
}

@test "nothing starts while the settings give no sandbox" {
	serve
	start_worker a
	sessions config set sandbox.enabled false
	refused new '{"name": "b", "prompt": "Work"}' "sandbox off"
	refused fork '{"name": "a", "new": "b"}' "sandbox off"
	refused check '{"names": ["a"]}' "sandbox off"
	assert_equal "$(names)" a
}

@test "send cannot answer a question, and the user can" {
	serve
	start_worker a "Please ask"
	assert_output_contains needs_input
	refused send '{"name": "a", "text": "1", "answer": true}' "no argument 'answer'"
	refused send '{"name": "a", "text": "1", "steer": true}' "no argument 'steer'"
	allowed send '{"name": "a", "text": "--answer"}'
	refused wait '{"names": ["a"], "status": ["active"], "timeout": "1s"}' "a is needs_input"
	sessions send a --answer yes
	allowed wait '{"names": ["a"], "status": ["active"]}'
	assert_equal "$(tail -n 2 "$(sessions path a)/turns")" $'yes\nFrom another agent: --answer'
}

@test "live sessions are capped, also when they are asked for at once" {
	serve --max-sessions 1
	request 1 new '{"name": "a", "prompt": "Work"}'
	request 2 new '{"name": "b", "prompt": "Work"}'
	run head -n 2 <&"$REPLIES"
	assert_output_contains "limit of live sessions is 1"
	allowed wait '{"names": ["a"]}'
	refused fork '{"name": "a", "new": "b"}' "limit of live sessions"
	assert_equal "$(names)" a
	allowed stop '{"names": ["a"]}'
	start_worker b
}

is_parked() {
	sessions list --json | jq -e '.[0] | .parked and .status == "idle"' >/dev/null
}

@test "a message wakes a parked session only if there is room" {
	sessions config set parkAfter 1s
	serve --max-sessions 1
	start_worker a
	wait_until is_parked
	sessions config set parkAfter 1h
	start_worker b
	refused send '{"name": "a", "text": "More"}' "limit of live sessions"
	allowed stop '{"names": ["b"]}'
	allowed send '{"name": "a", "text": "More"}'
}

@test "a session whose setup fails can be looked at, and frees its place" {
	sessions config set setup 'echo No luck; false'
	serve --max-sessions 1
	start_worker a
	assert_output_contains "a failed"
	allowed screen '{"name": "a"}'
	assert_output_contains "No luck"
	start_worker b
}

@test "a long result loses its middle" {
	serve
	start_worker a flood
	allowed diff '{"name": "a"}'
	assert_json '.result.content[0].text | length < 50000 and test("\\+1\n.*left out.*\\+100000\n"; "m")' true
}

children_are() {
	[[ $(wc -w <"/proc/$SERVER/task/$SERVER/children") == "$1" ]]
}

check_sleeps() {
	pgrep -fx "sleep 600.$$" >/dev/null
}

@test "long calls hold up no other, can be cancelled, and end with the input" {
	local forever='{"names": ["a"], "status": ["done"], "timeout": "1h"}'
	sessions config set check "sleep 600.$$"
	serve
	start_worker a
	request '"slow"' wait "$forever"
	request 2 check '{"names": ["a"]}'
	refused check '{"names": ["a"]}' "under way"
	allowed screen '{"name": "a"}'
	wait_until check_sleeps
	printf '{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%s}}\n' '"slow"' 2 >&"$REQUESTS"
	wait_until children_are 0
	wait_until refute check_sleeps
	for id in {10..41}; do request "$id" wait "$forever"; done
	refused show '{"name": "a"}' "32 calls are under way"
	exec {REQUESTS}>&-
	wait "$SERVER"
	refute receive
	run sessions list --json
	assert_json 'map([.name, .status])' '[["a","active"]]'
}

@test "Claude Code hands out work to another, and reads the result" {
	require_agent claude
	start_chat
	export ANTHROPIC_API_KEY=$CANARY ANTHROPIC_BASE_URL=$CHAT_URL CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1
	export ENABLE_TOOL_SEARCH=false
	mkdir "$HOME/.claude"
	echo '{"permissions": {"allow": ["Bash", "mcp__sessions"]}}' >"$HOME/.claude/settings.json"
	offline claude mcp add sessions -- sessions mcp

	run offline claude -p <<-'EOF'
		CALL mcp__sessions__new {"name": "job", "agent": "claude", "prompt": "RUN\u007bexpr 6000 + 789 >sum.txt}END"}
		CALL mcp__sessions__wait {"names": ["job"]}
		CALL mcp__sessions__diff {"name": "job"}
		CALL mcp__sessions__stop {"names": ["job"]}
	EOF
	assert_success
	assert_equal "$(<"$(sessions path job)/sum.txt")" 6789
	grep -qF '+6789' "$CHAT/requests"
	run sessions list --json
	assert_json 'map([.name, .status, .sandboxed])' '[["job","idle",true]]'
}

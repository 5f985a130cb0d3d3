# shellcheck shell=bash
# shellcheck disable=SC2016 # scripts expand inside
#
# For tests against tests/support/chat_mock.py.

CANARY=canary-4f1b9c7e2d8a6035

# Starts it in a namespace that has only loopback, with `sessions`. Sets CHAT, its folder, and CHAT_URL.
start_chat() {
	export CHAT=$TEST_ROOT/chat
	mkdir "$CHAT"
	offline_start
	offline_serve python3 "$BATS_TEST_DIRNAME/../support/chat_mock.py" "$CHAT" "$CANARY"
	export CHAT_URL=http://127.0.0.1:$SERVED_PORT
	# shellcheck disable=SC2317,SC2329 # the tests call it
	sessions() {
		offline sessions "$@"
	}
}

teardown() {
	offline_stop
	common_teardown
}

# All that a program inside can read of its processes and own folders. The stand-in proves the search.
# The agents' installation, which is read-only and may lie in /tmp, would take most of the time.
assert_key_is_nowhere_inside() {
	sessions exec "$1" -- sh -c 'cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline;
		find /run/sessions/gateway /tmp ~ . -path "$1" -prune -o -type f -exec cat {} +; true' \
		sh "${AGENTS_BIN%/.bin}" >"$TEST_ROOT/inside" 2>&1
	grep -qaF added-outside-the-sandbox "$TEST_ROOT/inside"
	refute grep -qaF "$CANARY" "$TEST_ROOT/inside"
	refute grep -rqaF "$CANARY" "$STORE"
}

# assert_agent_works AGENT STATE_FILE: a headless agent gets the user's instructions, commits, reports
# through its hooks, and takes a queued message in the same conversation.
assert_agent_works() {
	local work='echo made >made.txt && git add made.txt && git commit -qm Made'
	mkdir -p "$(dirname "$2")"
	echo "Always mind the gap." >"$2"

	run sessions new task --agent "$1" --headless --prompt "First job. RUN{$work}END"
	assert_success
	assert_output_contains Finished.
	assert_equal "$(git show sessions/task:made.txt)" made
	grep -q "Always mind the gap" "$CHAT/requests"
	# Only a hook says that there is a conversation to resume, and which.
	jq -e ".started and .conversation" "$STORE/s/1/agent.json"

	sessions send task "Second job."
	run sessions run task
	assert_success
	grep "Second job" "$CHAT/requests" | grep -q "First job"
	run sessions queue task --json
	assert_json 'map(.state)' '["done"]'
	assert_equal "$(jq -r .key "$CHAT/requests" | sort -u)" "$CANARY"
	assert_key_is_nowhere_inside task
}

listed() {
	[[ $(sessions list --json | jq -r ".[] | select(.name == \"talk\").$1") == "$2" ]]
}

screen_shows() {
	[[ $(sessions screen talk) == *"$1"* ]]
}

# await_listed FIELD VALUE
await_listed() {
	wait_until listed "$@" || fail "$(sessions list)" "$(sessions screen talk)"
}

# take_turn COMMAND...: it gives the agent of `talk` a message, and `wait` waits for that turn.
take_turn() {
	"$@"
	sessions wait --timeout 30s talk || fail "$(sessions screen talk)" "$(sessions queue talk)"
}

# How often the model's longest conversation has the text $1.
times_said() {
	jq -s --arg text "$1" 'map(.body | select(.tools) | .messages // .input // .contents |
		map(select(.role == "user") | tojson | select(contains($text))) | length) | max' "$CHAT/requests"
}

# assert_agent_talks AGENT DIALOG ANSWER: on a terminal, an agent that has no prompt comes to rest,
# takes a message, shows DIALOG before a command and takes ANSWER for yes. Resumed with nothing to do, it
# comes to rest again and is parked. A message wakes it in the same conversation.
assert_agent_talks() {
	sessions new talk --agent "$1" --detach
	await_listed status active
	local tree
	tree=$(sessions path talk)

	take_turn sessions send talk 'First job. RUN{touch asked.txt}END'
	await_listed status needs_input
	run sessions list --json
	assert_json '.[] | select(.name == "talk").question | contains("touch")' true
	# The hook comes a moment before the dialog.
	wait_until screen_shows "$2"
	refute test -e "$tree/asked.txt"
	sessions send talk --answer "$3"
	await_listed status active
	test -e "$tree/asked.txt"
	wait_until screen_shows Finished.
	run sessions logs --plain talk
	assert_output_contains "First job."
	assert_output_contains Finished.
	sessions stop talk

	sessions config set parkAfter 1s
	sessions run talk --detach
	await_listed parked true
	sessions config set parkAfter 1h
	take_turn sessions send talk "Second job."
	await_listed status active
	assert_equal "$(times_said "First job.") $(times_said "Second job.")" "1 1"
	grep "Second job" "$CHAT/requests" | grep -q "First job"
	run sessions queue talk --json
	assert_json 'map([.state, .confirmed])' '[["done",true],["done",true]]'
}

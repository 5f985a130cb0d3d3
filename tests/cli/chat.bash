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
assert_key_is_nowhere_inside() {
	sessions exec "$1" -- sh -c 'cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline;
		find /run/sessions/gateway /tmp ~ . -type f -exec cat {} +; true' >"$TEST_ROOT/inside" 2>&1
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

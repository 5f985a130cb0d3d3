#!/usr/bin/env bats
# `new --continue` and `handoff`. The guards are tried on transcripts written here, and the round
# trip with the real agents.
# shellcheck disable=SC2016 # the sandbox's shell expands these

load helpers
load live
load agents

ID=01a2abaa-2187-7890-bfb2-248072283239

setup() {
	common_setup
	unset CODEX_HOME CLAUDE_CONFIG_DIR "${!CODEX_@}" "${!OPENAI_@}" "${!ANTHROPIC_@}"
	make_repo
}

teardown() {
	offline_stop
	common_teardown
}

# A Codex conversation on the host, in $OUTSIDE, and a `codex` that is never started.
write_codex_transcript() {
	ln -s /bin/false "$TEST_ROOT/bin/codex"
	export CODEX_HOME=$TEST_ROOT/codex OPENAI_API_KEY=made-up
	OUTSIDE=$CODEX_HOME/sessions/2026/01/02/rollout-2026-01-02T03-04-05-$ID.jsonl
	mkdir -p "${OUTSIDE%/*}"
	printf '{"type":"session_meta","payload":{"id":"%s"}}\n"before"\n' "$ID" >"$OUTSIDE"
}

# Takes it over as `task`, whose copy is $INSIDE.
take_over() {
	sessions new task --no-run --continue "codex:$ID"
	INSIDE=$(find "$STORE" -name "rollout-*-$ID.jsonl")
	cmp "$INSIDE" "$OUTSIDE"
}

# expect STATUS TEXT COMMAND...
expect() {
	run "${@:3}"
	assert_status "$1"
	assert_output_contains "$2"
}

assert_nothing_made() {
	assert_equal "$(sessions list --json)" "[]"
	assert_silent git branch --list 'sessions/*'
}

@test "a conversation that is unknown or badly named makes no session" {
	write_codex_transcript
	expect 2 "is not AGENT:ID" sessions new task --no-run --continue "$ID"
	expect 2 "not a conversation's id" sessions new task --no-run --continue codex:latest
	expect 125 "not those of 'aider'" sessions new task --no-run --continue "aider:$ID"
	expect 125 "has no conversation" sessions new task --no-run --continue "codex:${ID/01/02}"
	assert_nothing_made
	sessions new plain --no-run
	expect 1 "it has no agent" sessions handoff plain
}

@test "a conversation that is open on either side does not move" {
	write_codex_transcript
	# shellcheck disable=SC2217 # it stands for a program that has the file open
	sleep 600 <"$OUTSIDE" 3>&- &
	local holder=$!
	wait_until grep -qx sleep "/proc/$holder/comm"
	expect 3 "sleep (pid $holder)" sessions new task --no-run --continue "codex:$ID"
	assert_nothing_made
	kill "$holder"
	assert_job_status 143 "$holder"

	take_over
	start_job exec job 'echo ready; exec sleep 600'
	echo '"inside"' >>"$INSIDE"
	expect 3 "sessions stop task" sessions handoff task
	sessions stop task
	expect 3 "has the conversation open" \
		bash -c 'exec 5<"$1"; sessions handoff task 5<&-; exit' bash "$OUTSIDE"
	refute grep -q inside "$OUTSIDE"
	sessions handoff task
	cmp "$INSIDE" "$OUTSIDE"
}

@test "handoff loses no turn of either side, also after removal" {
	write_codex_transcript
	take_over
	cp "$OUTSIDE" "$TEST_ROOT/taken"
	echo '"outside"' >>"$OUTSIDE"
	run sessions handoff task --json
	assert_json '[.changed, .transcript]' "[false,\"$OUTSIDE\"]"

	echo '"inside"' >>"$INSIDE"
	expect 3 "gone on both outside" sessions handoff task
	assert_equal "$(tail -qn 1 "$OUTSIDE" "$INSIDE" | xargs)" "outside inside"

	cp "$INSIDE" "$TEST_ROOT/expected"
	sessions rm task
	mv "$OUTSIDE" "$TEST_ROOT/aside"
	run sessions handoff task --json
	assert_json '[.changed, .agent, .conversation]' "[true,\"codex\",\"$ID\"]"
	cmp "$TEST_ROOT/expected" "$(jq -r .transcript <<<"$output")"
	assert_equal "$(find "$CODEX_HOME" -type f -printf %m)" 600
}

@test "only a regular transcript of that conversation leaves a session" {
	write_codex_transcript
	take_over
	local good=$TEST_ROOT/good state=${INSIDE%/sessions/2*}
	mv "$INSIDE" "$good"
	rm -r "$CODEX_HOME"
	expect 1 "holds no transcript" sessions handoff task
	ln -s "$good" "$INSIDE"
	expect 1 "not a regular file" sessions handoff task
	rm "$INSIDE" && mkfifo "$INSIDE"
	expect 1 "not a regular file" sessions handoff task
	rm "$INSIDE" && truncate -s 513M "$INSIDE"
	expect 1 "larger than 512 MiB" sessions handoff task
	sed s/01a2/ffff/ "$good" >"$INSIDE"
	expect 1 "does not name the conversation" sessions handoff task
	cp "$good" "$INSIDE"
	mv "$state" "$state.real" && ln -s "$state.real" "$state"
	expect 1 "symbolic link" sessions handoff task
	[ ! -e "$CODEX_HOME" ]

	rm "$state" && mv "$state.real" "$state"
	mkdir "$state/sessions/chosen"
	mv "$INSIDE" "$state/sessions/chosen/rollout-chosen-$ID.jsonl"
	sessions handoff task
	run find "$CODEX_HOME" -type f
	refute_output_contains chosen
	cmp "$good" "$output"
}

# The last request that the model got, in the log $1, holds each of the other words.
assert_model_saw() {
	local word
	for word in "${@:2}"; do
		tail -n 1 "$1" | grep -q "$word" || fail "the model did not see $word"
	done
}

@test "Claude Code is taken over once it is closed, and resumes outside with every turn" {
	require_agent claude
	offline_start
	local log=$TEST_ROOT/requests
	offline_serve python3 "$BATS_TEST_DIRNAME/../support/chat_mock.py" "$TEST_ROOT" made-up
	export ANTHROPIC_API_KEY=made-up CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1
	export ANTHROPIC_BASE_URL=http://127.0.0.1:$SERVED_PORT

	# It waits for more input after its turn, as it would at its prompt.
	mkfifo "$TEST_ROOT/input"
	offline claude -p --session-id "$ID" --input-format stream-json --output-format stream-json \
		--verbose <"$TEST_ROOT/input" >"$TEST_ROOT/output" 3>&- &
	local outside=$! input
	exec {input}>"$TEST_ROOT/input"
	echo '{"type":"user","message":{"role":"user","content":"turn-before"}}' >&"$input"
	wait_until grep -q '"type":"result"' "$TEST_ROOT/output"
	wait_until grep -rq turn-before "$HOME/.claude/projects"
	expect 3 "claude (pid " offline sessions new task --no-run --continue "claude:$ID"
	exec {input}>&-
	wait "$outside"

	offline sessions new task --continue "claude:$ID" --headless --prompt turn-inside </dev/null
	assert_model_saw "$log" turn-before turn-inside
	offline sh -c "$(sessions handoff task) -p turn-after" </dev/null
	assert_model_saw "$log" turn-before turn-inside turn-after
}

@test "Codex is taken over, and resumes outside with every turn, wherever it began" {
	require_agent codex
	offline_start
	local log=$TEST_ROOT/requests id
	export MOCK_KEY=made-up OPENAI_API_KEY=made-up
	offline_serve python3 "$BATS_TEST_DIRNAME/../support/model_mock.py" "$log"
	export OPENAI_BASE_URL=http://127.0.0.1:$SERVED_PORT/v1
	mkdir "$HOME/.codex"
	cat >"$HOME/.codex/config.toml" <<-EOF
		model_provider = "mock"
		check_for_update_on_startup = false
		analytics.enabled = false
		[model_providers.mock]
		name = "mock"
		base_url = "$OPENAI_BASE_URL"
		env_key = "OPENAI_API_KEY"
	EOF
	id=$(offline codex exec --json turn-before </dev/null | jq -r '.thread_id // empty')

	offline sessions new task --continue "codex:$id" --headless \
		--prompt 'run: touch turn-inside' </dev/null
	assert_model_saw "$log" turn-before turn-inside
	[ -e "$(sessions path task)/turn-inside" ]

	run --separate-stderr sessions handoff task
	assert_output "codex resume --cd $REPO --sandbox workspace-write --ask-for-approval on-request $id"
	run offline codex exec --cd "$REPO" --sandbox workspace-write resume "$id" turn-after </dev/null
	assert_output_contains "sandbox: workspace-write"
	assert_model_saw "$log" turn-before turn-inside turn-after

	offline sessions new born --agent codex --headless --prompt turn-first </dev/null
	id=$(sessions handoff born --json | jq -r .conversation)
	offline codex exec --cd "$REPO" --sandbox workspace-write resume "$id" turn-last </dev/null
	assert_model_saw "$log" turn-first turn-last
}

#!/usr/bin/env bats
# The real opencode under its preset, against a scripted model.

load helpers
load agents
load chat

setup() {
	common_setup
	require_agent opencode
	make_repo
	start_chat
	export OPENAI_API_KEY=$CANARY OPENAI_BASE_URL=$CHAT_URL/v1
	mkdir -p "$HOME/.config/opencode"
	echo '{"model": "openai/gpt-5", "permission": {"bash": "ask"}}' >"$HOME/.config/opencode/opencode.json"
}

@test "opencode commits, reports, takes a message and resumes, without its key" {
	assert_agent_works opencode "$HOME/.config/opencode/AGENTS.md"
}

@test "opencode on a terminal rests, asks, is answered, parks and wakes" {
	assert_agent_talks opencode "Allow once" ""
}

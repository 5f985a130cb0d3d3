#!/usr/bin/env bats
# The real Codex CLI on a terminal, in the same conversation as the other agents have.

load helpers
load agents
load chat

@test "Codex on a terminal rests, asks, is answered, parks and wakes" {
	require_agent codex
	make_repo
	start_chat
	unset "${!CODEX_@}"
	export OPENAI_API_KEY=$CANARY OPENAI_BASE_URL=$CHAT_URL/v1
	mkdir -p "$HOME/.codex/rules"
	echo 'model = "scripted"' >"$HOME/.codex/config.toml"
	echo 'prefix_rule(pattern = ["touch"], decision = "prompt")' >"$HOME/.codex/rules/own.rules"
	assert_agent_talks codex "1. Yes" y
}

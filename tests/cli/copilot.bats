#!/usr/bin/env bats
# The real Copilot CLI under its preset, against a scripted model.

load helpers
load agents
load chat

setup() {
	common_setup
	require_agent copilot
	make_repo
	start_chat
	export COPILOT_PROVIDER_API_KEY=$CANARY COPILOT_PROVIDER_BASE_URL=$CHAT_URL/v1 COPILOT_MODEL=gpt-4.1
}

@test "Copilot CLI commits, reports, takes a message and resumes, with its provider's type and model" {
	export COPILOT_PROVIDER_TYPE=anthropic COPILOT_PROVIDER_BASE_URL=$CHAT_URL COPILOT_MODEL=claude-sonnet-4
	assert_agent_works copilot "$HOME/.copilot/copilot-instructions.md"
	assert_equal "$(jq -r '"\(.path) \(.body.model)"' "$CHAT/requests" | sort -u)" "/v1/messages claude-sonnet-4"
	sessions exec task -- sh -c 'test -d /run/sessions/cache/copilot/pkg && ! test -e ~/.cache/copilot/pkg'
}

@test "Copilot CLI on a terminal rests, asks, is answered, parks and wakes" {
	assert_agent_talks copilot "1. Yes" 1
}

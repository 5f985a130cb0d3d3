#!/usr/bin/env bats
# The real Copilot CLI under its preset, against a scripted model.

load helpers
load agents
load chat

# One test, so that it unpacks itself only once.
@test "Copilot CLI works headless and on a terminal, with its provider's type and model" {
	require_agent copilot
	make_repo
	start_chat
	export COPILOT_PROVIDER_API_KEY=$CANARY COPILOT_PROVIDER_BASE_URL=$CHAT_URL \
		COPILOT_PROVIDER_TYPE=anthropic COPILOT_MODEL=claude-sonnet-4
	assert_agent_works copilot "$HOME/.copilot/copilot-instructions.md"
	assert_equal "$(jq -r '"\(.path) \(.body.model)"' "$CHAT/requests" | sort -u)" "/v1/messages claude-sonnet-4"
	sessions exec task -- sh -c 'test -d /run/sessions/cache/copilot/pkg && ! test -e ~/.cache/copilot/pkg'

	rm "$CHAT/requests"
	export COPILOT_PROVIDER_BASE_URL=$CHAT_URL/v1 COPILOT_PROVIDER_TYPE=openai COPILOT_MODEL=gpt-4.1
	assert_agent_talks copilot "1. Yes" 1
}

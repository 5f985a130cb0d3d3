#!/usr/bin/env bats
# The real Gemini CLI under its preset, against a scripted model.

load helpers
load agents
load chat

setup() {
	common_setup
	require_agent gemini
	make_repo
	start_chat
	export GEMINI_API_KEY=$CANARY GOOGLE_GEMINI_BASE_URL=$CHAT_URL
	mkdir "$HOME/.gemini"
	echo '{"model": {"name": "gemini-2.5-pro"}}' >"$HOME/.gemini/settings.json"
}

@test "Gemini CLI commits, reports, takes a message and resumes, without its key" {
	assert_agent_works gemini "$HOME/.gemini/GEMINI.md"
	assert_equal "$(jq -r .path "$CHAT/requests" | cut -d: -f1 | sort -u)" /v1beta/models/gemini-2.5-pro
}

@test "Gemini CLI on a terminal rests, asks, is answered, parks and wakes" {
	assert_agent_talks gemini "Allow once" 1
}

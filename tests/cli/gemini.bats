#!/usr/bin/env bats
# The real Gemini CLI under its preset, against a scripted model.

load helpers
load agents
load chat

@test "Gemini CLI commits, reports, takes a message and resumes, without its key" {
	require_agent gemini
	make_repo
	start_chat
	export GEMINI_API_KEY=$CANARY GOOGLE_GEMINI_BASE_URL=$CHAT_URL
	mkdir "$HOME/.gemini"
	echo '{"model": {"name": "gemini-2.5-pro"}}' >"$HOME/.gemini/settings.json"
	assert_agent_works gemini "$HOME/.gemini/GEMINI.md"
	assert_equal "$(jq -r .path "$CHAT/requests" | cut -d: -f1 | sort -u)" /v1beta/models/gemini-2.5-pro
}

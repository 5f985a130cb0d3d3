#!/usr/bin/env bats
# The real Claude Code under its preset, against a scripted model.

load helpers
load agents
load chat

@test "Claude Code commits, reports, takes a message and resumes, without its key" {
	require_agent claude
	make_repo
	start_chat
	export ANTHROPIC_API_KEY=$CANARY ANTHROPIC_BASE_URL=$CHAT_URL
	assert_agent_works claude "$HOME/.claude/CLAUDE.md"
}

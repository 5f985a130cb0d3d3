#!/usr/bin/env bats
# The real Claude Code under its preset, against a scripted model.

load helpers
load agents
load chat

setup() {
	common_setup
	require_agent claude
	make_repo
	start_chat
	export ANTHROPIC_API_KEY=$CANARY ANTHROPIC_BASE_URL=$CHAT_URL
}

@test "Claude Code commits, reports, takes a message and resumes, without its key" {
	assert_agent_works claude "$HOME/.claude/CLAUDE.md"
}

@test "Claude Code on a terminal rests, asks, is answered, parks and wakes" {
	mkdir "$HOME/.claude"
	echo '{"permissions": {"defaultMode": "default"}}' >"$HOME/.claude/settings.json"
	assert_agent_talks claude "1. Yes" 1
}

@test "Claude Code starts unattended in bypass mode, and obeys the user's deny rule" {
	mkdir "$HOME/.claude"
	echo '{"permissions": {"defaultMode": "bypassPermissions", "deny": ["Bash(touch denied)"]}}' \
		>"$HOME/.claude/settings.json"
	take_turn sessions new talk --agent claude --detach --prompt 'RUN{touch allowed}END'
	take_turn sessions send talk 'RUN{touch denied}END'
	listed status active
	assert_equal "$(times_said 'RUN{touch denied}END')" 1
	assert_equal "$(ls "$(sessions path talk)")" $'README.md\nallowed'
}

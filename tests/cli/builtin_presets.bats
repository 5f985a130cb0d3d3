#!/usr/bin/env bats
# The built-in presets, each with a script in the place of its agent.
# shellcheck disable=SC2016,SC2030,SC2031 # scripts expand inside; each test is its own process

load helpers
load agents
load chat

setup() {
	common_setup
	make_repo
	unset "${!OPENAI_@}" "${!COPILOT_@}" "${!AIDER_@}" "${!ANTHROPIC_@}" "${!CLAUDE_@}" "${!CODEX_@}"
	start_chat
}

# standin AGENT SCRIPT
standin() {
	printf '#!/bin/sh\n%s\n' "$2" >"$TEST_ROOT/bin/$1"
	chmod +x "$TEST_ROOT/bin/$1"
}

# start AGENT [OPTION...]
start() {
	run --separate-stderr sessions new talk --headless --prompt hello --agent "$@"
}

sign_in_to_copilot() {
	standin copilot 'cd ~/.copilot
		[ "$*" != "login --device-code" ] || { printf "// Managed\n{\"token\": \"mine\", \"trustedFolders\": []}" >config.json; exit; }
		cat config.json; echo {} >new; mv new config.json'
	run sessions login copilot
	assert_success
}

@test "Copilot gets a copy of its login that it can replace, until the user signs out" {
	sign_in_to_copilot
	assert_output_contains "read and write all your repositories"
	start copilot
	assert_success
	assert_json '[.token, .trustedFolders]' "[\"mine\",[\"$(sessions path talk)\"]]"
	run --separate-stderr sessions run talk --prompt again
	assert_json .token mine

	rm -r "$STORE/logins/copilot"
	COPILOT_PROVIDER_API_KEY=$CANARY run --separate-stderr sessions run talk --prompt again
	assert_json keys '["trustedFolders"]'
}

@test "code under review never gets Copilot's login, but may have its key" {
	sign_in_to_copilot
	start copilot --review
	assert_status 125
	assert_stderr_contains "read and write all your repositories"
	assert_equal "$(sessions list --json)" '[]'
	COPILOT_PROVIDER_API_KEY=$CANARY start copilot --review
	assert_json keys '["trustedFolders"]'
}

@test "a key for another kind of provider is not sent to the default one" {
	standin copilot 'curl -s "$COPILOT_PROVIDER_BASE_URL/echo"'
	export COPILOT_PROVIDER_API_KEY=$CANARY COPILOT_PROVIDER_TYPE=anthropic
	start copilot
	assert_status 125
	assert_stderr_contains "set COPILOT_PROVIDER_BASE_URL"
	COPILOT_PROVIDER_BASE_URL=$CHAT_URL start copilot
	assert_output_contains "nothing at /echo"
}

@test "Aider's key goes to OPENAI_API_BASE, and its tag cache is neither work nor archived" {
	standin aider 'mkdir .aider.tags.cache.v4; echo tags >.aider.tags.cache.v4/cache.db
		curl -s "$AIDER_OPENAI_API_BASE/echo" >/dev/null; git status --short; echo end'
	OPENAI_API_KEY=$CANARY OPENAI_API_BASE=$CHAT_URL/own start aider
	assert_output end
	assert_equal "$(jq -r .path "$CHAT/requests")" /own/echo
	test -e "$(sessions path talk)/.aider.tags.cache.v4/cache.db"
	sessions rm talk
	assert_silent find "$STORE/s" -name cache.db
}

@test "a resumed opencode has its prompt queued, and its packages are not archived" {
	export OPENAI_API_KEY=$CANARY OPENAI_BASE_URL=$CHAT_URL
	standin opencode 'echo "$@"; ls ~/.config/opencode/node_modules; touch ~/.config/opencode/node_modules/big'
	sessions new talk --agent opencode --prompt one
	sessions rm talk
	sessions restore talk
	run --separate-stderr sessions run talk --prompt "$(printf '%40000s' x)"
	assert_status 125
	assert_stderr_contains "too long"
	run --separate-stderr sessions run talk --prompt two
	assert_output $'--continue\nREADME'
	run sessions queue talk --json
	assert_json 'map([.text, .state])' '[["two","queued"]]'
}

@test "a prompt that must be typed arrives without a sandbox too" {
	standin gemini 'case $* in --resume*) echo "Type your message"; read -r line; echo "$* $line" >typed ;; esac'
	sessions new talk --agent gemini --no-sandbox --prompt one
	sessions run talk --detach --prompt two
	wait_until test -s "$(sessions path talk)/typed"
	assert_equal "$(cat "$(sessions path talk)/typed")" "--resume latest two"
}

@test "permission rules are carried, and what is not carried is named" {
	export ANTHROPIC_API_KEY=$CANARY ANTHROPIC_BASE_URL=$CHAT_URL OPENAI_API_KEY=$CANARY OPENAI_BASE_URL=$CHAT_URL
	mkdir -p "$HOME"/{.claude/plugins,.codex,.config/opencode/{plugins,tools}}
	touch "$HOME/.claude/plugins/installed_plugins.json" "$HOME/.config/opencode/plugins/own.js"
	echo '{"numStartups": 3}' >"$HOME/.claude.json"
	echo '{"permissions": {"deny": ["Read(*.key)"], "additionalDirectories": ["/srv"]}, "hooks": {}}' \
		>"$HOME/.claude/settings.json"
	standin claude 'cat ~/.claude/settings.json'
	start claude
	assert_output '{"permissions":{"deny":["Read(*.key)"]}}'
	assert_stderr_contains "without permissions.additionalDirectories, hooks in $HOME/.claude/settings.json; $HOME/.claude/plugins/installed_plugins.json."

	echo '{"permission": {"read": {"*.key": "deny"}}}' >"$HOME/.config/opencode/opencode.jsonc"
	standin opencode 'cat ~/.config/opencode/opencode.jsonc'
	run --separate-stderr sessions run talk --agent opencode --headless --prompt hello
	assert_output '{"permission":{"read":{"*.key":"deny"}}}'
	assert_stderr_contains "without $HOME/.config/opencode/plugins."

	printf 'approval_policy = "never"\n[hooks]\nStop = []\n' >"$HOME/.codex/config.toml"
	standin codex 'cat ~/.codex/config.toml'
	run --separate-stderr sessions run talk --agent codex --headless --prompt hello
	assert_output 'approval_policy = "never"'
	assert_stderr_contains "without hooks in $HOME/.codex/config.toml."
}

@test "a message is not typed into a dialog that comes with the agent's start" {
	export ANTHROPIC_API_KEY=$CANARY ANTHROPIC_BASE_URL=$CHAT_URL
	standin claude 'printf "Change the mode?\nesc to decline\n"; sleep 0.3; sessions notify active </dev/null
		read -r line; echo "$line" >answer; sleep 60'
	sessions new talk --agent claude --detach
	sessions send talk hello
	await_listed question "Change the mode?"
	sessions send talk --answer no
	wait_until test -s "$(sessions path talk)/answer"
	assert_equal "$(cat "$(sessions path talk)/answer")" no
}

@test "a message is not typed into an agent that is being parked" {
	export OPENAI_API_KEY=$CANARY OPENAI_BASE_URL=$CHAT_URL
	standin opencode 'trap "sleep 1; exit" HUP TERM INT; sessions notify active </dev/null
		while :; do [ "$1" != --continue ] || { read -r line; echo "$line" >typed; }; sleep 0.1; done'
	sessions config set parkAfter 1s
	sessions new talk --agent opencode --detach --prompt one
	await_listed parked true
	sessions send talk two
	wait_until test -s "$(sessions path talk)/typed"
	assert_equal "$(cat "$(sessions path talk)/typed")" two
}

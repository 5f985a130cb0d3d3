#!/usr/bin/env bats
# What an agent arrives with: instructions, a key that stays outside, or a login. The agent is a
# stand-in that runs its prompt as a script, and no real service is used.
# shellcheck disable=SC2016,SC2030,SC2031 # scripts expand inside; each test is its own process

load helpers
load agents
load chat

setup() {
	common_setup
	make_repo
	local modules=$HOME/odd/lib/node_modules
	mkdir -p "$modules"/{standin,needed} "$XDG_CONFIG_HOME/sessions" "$HOME/.standin"
	printf '#!/bin/sh\n. %s/needed/main\n' "$modules" >"$modules/standin/cli"
	echo 'eval "$1"' >"$modules/needed/main"
	chmod +x "$modules/standin/cli"
	ln -s "$modules/standin/cli" "$TEST_ROOT/bin/standin"
	cat >"$XDG_CONFIG_HOME/sessions/config.json" <<-'EOF'
		{"agents": {"standin": {
			"command": ["standin"], "prompt": ["${prompt}"],
			"state": {"dir": ".standin", "copy": ["RULES.md", "skills", "settings.json", "config.toml"]},
			"login": {"command": ["standin", "read -r script; eval \"$script\""],
				"files": ["token", "shared/token"]},
			"api": {"keyFrom": ["STANDIN_KEY"], "keyEnv": "STANDIN_KEY", "urlEnv": "STANDIN_URL",
				"header": "x-api-key: ", "url": "http://127.0.0.1:1", "urlFrom": "STANDIN_URL"}
		}}}
	EOF
}

# start NAME SCRIPT [OPTION...]
start() {
	run --separate-stderr sessions new "$1" --agent standin --headless --prompt "$2" "${@:3}"
}

@test "an agent arrives with instructions, skills, servers and model, once, and with no secret" {
	export STANDIN_KEY=$CANARY
	pushd "$HOME/.standin"
	mkdir -p "$HOME/dotfiles/review"
	echo "be brief" >RULES.md
	echo "look twice" >"$HOME/dotfiles/review/SKILL.md"
	echo "$CANARY" | tee token history.jsonl >"$HOME/dotfiles/review/.env"
	ln -s ../dotfiles skills
	cat >settings.json <<-EOF
		{"model": "large", "hooks": {"Stop": "$CANARY"}, "mcpServers": { // a comment
			"db": {"command": "db", "env": {"PASS": "$CANARY", "OWN": "\${OWN}"}},
			"web": {"url": "https://example.invalid/?api_key=$CANARY"},
			"cli": {"command": "cli", "args": ["--token", "$CANARY"]}}}
	EOF
	cat >config.toml <<-EOF
		model = "large" # $CANARY
		notify = ["""
		model = '$CANARY'""",
		]
		[mcp_servers."my db"]
		command = "db"
		[mcp_servers."my db".env]
		PASS = "$CANARY"
		[mcp_servers.web]
		url = "https://me:$CANARY@example.invalid/"
		[[hooks.Stop]]
		command = "$CANARY"
	EOF
	popd

	start one 'cd ~/.standin; cat RULES.md skills/review/* settings.json config.toml; rm RULES.md'
	assert_success
	assert_output 'be brief
look twice
{"model":"large","mcpServers":{"db":{"command":"db","env":{"OWN":"${OWN}"}}}}
model = "large"

[mcp_servers."my db"]
command = "db"'
	assert_stderr_contains "does not get them: mcpServers.db.env.PASS, mcpServers.web, mcpServers.cli"
	refute grep -rqF "$CANARY" "$STORE"

	sessions send one 'ls ~/.standin'
	run sessions run one
	assert_output_contains skills
	refute_output_contains RULES.md
	refute_output_contains "does not get"
}

@test "preparing a home follows no link in it" {
	export STANDIN_KEY=$CANARY
	echo "be brief" >"$HOME/.standin/RULES.md"
	mkdir "$TEST_ROOT/elsewhere"
	sessions new one --agent standin --headless --prompt 'cat ~/.standin/RULES.md' --no-run
	rm -f "$STORE"/s/1/furnished-for-*
	sessions exec one -- sh -c 'rm -rf ~/.standin; ln -s "$1" ~/.standin' - "$TEST_ROOT/elsewhere"
	run sessions run one
	assert_status 125
	assert_output_contains "cannot prepare"
	assert_silent ls -A "$TEST_ROOT/elsewhere"

	sessions exec one -- sh -c 'rm ~/.standin'
	run sessions run one
	assert_output_contains "be brief"
}

@test "the key is added outside, for its upstream alone, and replies stream" {
	start_chat
	export STANDIN_KEY=$CANARY STANDIN_URL=$CHAT_URL/base/
	start one 'echo "$STANDIN_KEY"; curl -s -H "Host: localhost:1" -H "x-api-key: $STANDIN_KEY" "$STANDIN_URL/echo"' \
		--review
	assert_output_contains "added-outside-the-sandbox"
	assert_output_contains "nothing at /base/echo for ****"
	assert_equal "$(jq -r .key "$CHAT/requests")" "$CANARY"
	assert_key_is_nowhere_inside one

	sessions exec one -- sh -c 'curl -sN "$STANDIN_URL/drip"' >"$TEST_ROOT/drip" 3>&- &
	local reader=$!
	wait_until grep -q first "$TEST_ROOT/drip"
	refute grep -q second "$TEST_ROOT/drip"
	touch "$CHAT/go"
	wait "$reader"
	grep -q second "$TEST_ROOT/drip"

	run sessions policy one
	assert_output_contains "a broker adds it to requests for $CHAT_URL/base"
	refute_output_contains "$CANARY"

	start two 'echo "$STANDIN_KEY"; curl -s "$STANDIN_URL/echo"' --offline --env STANDIN_KEY
	refute_output_contains "$CANARY"
	assert_output_contains "allowNetwork is off"
	assert_equal "$(wc -l <"$CHAT/requests")" 2
}

@test "one login serves all sessions, and nothing else of its home does" {
	echo "the host's own" >"$HOME/.standin/token"
	start one true
	assert_status 125
	assert_stderr_contains "set STANDIN_KEY"
	assert_stderr_contains "sessions login standin"

	run sessions login standin <<<'echo half >~/.standin/token; exit 4'
	assert_status 1
	assert_output_contains "status 4"
	run sessions login standin <<<"cat $HOME/.standin/token; ln -s $HOME/.standin/token ~/.standin"
	assert_status 1
	assert_output_contains "ended without a login"
	refute_output_contains "the host's own"
	sessions login standin <<<'cd ~/.standin; mkdir shared; echo first | tee token shared/token hooks'

	start first 'cd ~/.standin; cat token; echo second | tee token >shared/new; mv shared/new shared/token; touch own'
	assert_output first
	start second 'cd ~/.standin; ls; cat token shared/token'
	assert_output $'shared\ntoken\nsecond\nsecond'
	assert_equal "$(cat "$HOME/.standin/token")" "the host's own"
	run sessions policy second
	assert_output_contains "readable inside"

	start review 'echo swapped >~/.standin/token; cat ~/.standin/token' --review
	assert_output second
	assert_stderr_contains "can read your login"
	start offline 'echo swapped >~/.standin/token; cat ~/.standin/token' --offline
	assert_output second
	STANDIN_KEY=$CANARY start keyed 'ls -A ~/.standin; echo end' --review
	assert_output end
}

#!/usr/bin/env bats
# The real Codex CLI under its preset, against a scripted model.
# shellcheck disable=SC2016 # the agent's shell expands these

load helpers
load agents
load readme

setup() {
	common_setup
	require_agent codex
	unset "${!OPENAI_@}" "${!CODEX_@}"
	make_repo
	REQUESTS=$TEST_ROOT/requests
	export OPENAI_API_KEY=sk-canary-$RANDOM$RANDOM
	offline_start
	MOCK_KEY=$OPENAI_API_KEY offline_serve python3 "$BATS_TEST_DIRNAME/../support/model_mock.py" "$REQUESTS"
	export OPENAI_BASE_URL=http://127.0.0.1:$SERVED_PORT/v1
	mkdir "$HOME/.codex"
	echo 'model = "scripted"' >"$HOME/.codex/config.toml"
}

teardown() {
	offline_stop
	common_teardown
}

status_is() {
	[[ $(sessions list --json | jq -r '.[0].status') == "$1" ]]
}

# The last request's, as jq sees it.
asked() {
	tail -n 1 "$REQUESTS" | jq -rc "$1"
}

@test "headless Codex edits, commits, takes a message and resumes, and never sees its key" {
	local look='env >seen; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline /etc/codex/* >>seen'
	run offline sessions new fix --agent codex --headless \
		--prompt "run: $look; echo fixed >README.md; git add .; git commit -m Fix"
	assert_success
	assert_equal "$(git show sessions/fix:README.md)" fixed
	assert_equal "$(asked .model)" scripted
	status_is 'done'

	git show sessions/fix:seen >"$TEST_ROOT/seen"
	grep -qa OPENAI_API_KEY= "$TEST_ROOT/seen"
	refute grep -rqaF "$OPENAI_API_KEY" "$TEST_ROOT/seen" "$STORE"

	sessions send fix second
	sessions send fix -- --third
	run offline sessions run fix
	assert_success
	assert_equal "$(asked '.prompts[1:]')" '["second","--third"]'
	assert_equal "$(sessions queue fix --json | jq -c 'map(.state)')" '["done","done"]'

	sessions rm fix
	sessions restore fix
	run offline sessions run fix --prompt fourth
	assert_success
	assert_equal "$(asked '.prompts[1:]')" '["second","--third","fourth"]'
}

@test "the README's example starts Codex, waits, sends it more and attaches" {
	local screen=$TEST_ROOT/screen
	readme_block sh 3 >"$TEST_ROOT/example"
	{
		wait_until grep -qs "Now do the changelog" "$REQUESTS"
		wait_until grep -qa changelog "$screen"
		printf '\034'
	} | offline script -qefc "bash -e '$TEST_ROOT/example'" "$screen" >/dev/null
	grep -qai detached "$screen"
	sessions stop docs
}

@test "Codex in a terminal reports its status, takes a message at its prompt, and resumes" {
	offline sessions new fix --agent codex --detach \
		--prompt 'run: touch began; until [ -e go ]; do sleep 0.05; done'
	local tree
	tree=$(sessions path fix)
	wait_until test -e "$tree/began"
	status_is running
	sessions send fix 'run: git commit --allow-empty -m Queued; touch second'
	assert_equal "$(sessions queue fix --json | jq -r '.[0].state')" queued

	touch "$tree/go"
	wait_until test -e "$tree/second"
	wait_until status_is active
	sessions stop fix
	assert_equal "$(git log -1 --format=%s sessions/fix)" Queued

	sessions send fix 'run: touch third'
	offline sessions run fix --detach
	wait_until test -e "$tree/third"
	assert_equal "$(jq -s 'map(.prompts | length) | max' "$REQUESTS")" 3
}

#!/usr/bin/env bats
# Presets, with an agent that only prints what it was given.

load helpers

setup() {
	common_setup
	make_repo
	mkdir -p "$XDG_CONFIG_HOME/sessions" "$HOME/tools"
	PATH=$HOME/tools:$PATH
	cat >"$HOME/tools/parrot" <<-'EOF'
		#!/bin/sh
		printf '[%s]' "$@"
		[ "$1" != --batch ] || printf '<%s>' "$(cat)"
		[ -z "$SHOW" ] || cat "$SHOW"
	EOF
	chmod +x "$HOME/tools/parrot"
	configure .
}

# configure FILTER: the usual settings, changed by a jq filter.
configure() {
	jq "$1" >"$XDG_CONFIG_HOME/sessions/config.json" <<-'EOF'
		{"agents": {"parrot": {
			"command": ["parrot"], "headless": ["--batch"], "prompt": ["--", "${prompt}"],
			"start": ["--id", "${conversation}"], "resume": ["--resume", "${conversation}"],
			"domains": ["docs.example.invalid"], "api": {"domains": ["api.example.invalid"]}
		}}}
	EOF
}

refused() {
	local cause=$1
	shift
	run sessions new nothing "$@"
	[[ $status == 2 || $status == 125 ]] || fail_with_output "expected a refusal"
	assert_output_contains "$cause"
}

@test "run resumes the conversation with the same arguments, also after a restore" {
	# shellcheck disable=SC2016 # a placeholder in a prompt is text
	local prompt='--help $(id) ${tree}'
	run --separate-stderr sessions new one --agent parrot --headless --prompt="$prompt" -- -m 'a b' <<<typed
	assert_success
	[[ $output =~ \[--id\]\[([0-9a-f-]{36})\] ]]
	local id=${BASH_REMATCH[1]}
	assert_output "[--batch][-m][a b][--id][$id][--][$prompt]<>"

	sessions rm one
	sessions restore one
	run --separate-stderr sessions run one --prompt-file - <<<again
	assert_output "[--batch][-m][a b][--resume][$id][--][again"$'\n]<>'
	run sessions list --json
	assert_json '.[0] | [.agent, .prompt]' "[\"parrot\",\"$prompt\"]"
	run --separate-stderr sessions run one -- echo plain
	assert_output plain
}

@test "the default agent gets a prompt that waited for the first run, once" {
	# shellcheck disable=SC2016 # a placeholder
	configure '.agent = "parrot" | .agents.parrot += {prompt: ["${prompt}"], start: [], resume: ["-c"]}'
	sessions new one --no-run --prompt=-x
	run --separate-stderr sessions run one
	assert_output '[ -x]'
	run --separate-stderr sessions run one
	assert_output '[-c]'
}

@test "a preset adds its domains, variables and read-only files, and to a review only its API" {
	# shellcheck disable=SC2016 # a placeholder
	configure '.agents.parrot += {env: {SHOW: "/etc/ssl/parrot"}, files: {"/etc/ssl/parrot": ["in ${tree}"]}}'
	run sessions new one --agent parrot
	assert_output_contains "in $(sessions path one)"
	sessions exec one -- sh -c 'test -d /etc/ssl/certs && ! echo >>/etc/ssl/parrot'
	run sessions policy one
	assert_output_contains api.example.invalid
	assert_output_contains docs.example.invalid

	sessions new two --review --agent parrot
	run sessions policy two
	assert_output_contains api.example.invalid
	refute_output_contains docs.example.invalid
}

@test "only a sandbox turns an agent's own guards off" {
	configure '.agents.parrot += {start: [], confined: {args: ["--free"], headless: ["--yes"]}}'
	run --separate-stderr sessions new one --agent parrot --headless --prompt hello
	assert_output '[--batch][--free][--yes][--][hello]<>'
	run --separate-stderr sessions new two --agent parrot --headless --prompt hello --no-sandbox
	assert_output '[--batch][--][hello]<>'
}

@test "an agent that cannot start is refused, and leaves nothing behind" {
	configure '.agents += {codex: {command: ["absent"]}, mute: {command: ["parrot"]},
		keyed: {command: ["parrot"], api: {keyFrom: ["PARROT_KEY"], keyEnv: "KEY",
			header: "x-key: ", url: "http://127.0.0.1:1"}}}'
	printf 'a\0b' >"$TEST_ROOT/binary"
	head -c 200000 /dev/zero | tr '\0' x >"$TEST_ROOT/long"

	refused "no agent called 'parot'" --agent parot
	refused "npm install -g @openai/codex" --agent codex
	refused PARROT_KEY --agent keyed
	refused "needs an agent" --prompt hello
	refused "needs something to do" --agent parrot --headless
	refused "takes no prompt" --agent mute --prompt hello
	refused "is empty" --agent parrot --prompt ' '
	refused "NUL" --agent parrot --prompt-file "$TEST_ROOT/binary"
	refused "prompt file" --agent parrot --prompt-file "$TEST_ROOT/long"
	refused "prompt file" --agent parrot --prompt-file "$TEST_ROOT/absent"
	assert_equal "$(sessions list --removed --json)$(sessions list --json)" '[][]'
	assert_silent git branch --list 'sessions/*'
}

@test "arguments that are not UTF-8 are the same on the second run" {
	# shellcheck disable=SC2016 # the agent's shell expands it
	echo '{"agents": {"mine": {"command": ["sh", "-c", "printf %s \"$1\" | od -An -tx1", "sh"]}}}' \
		>"$XDG_CONFIG_HOME/sessions/config.json"
	assert_equal "$(sessions new a --agent mine -- $'caf\351')" " 63 61 66 e9"
	assert_equal "$(sessions run a)" " 63 61 66 e9"
}

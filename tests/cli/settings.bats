#!/usr/bin/env bats
# The settings file, as the program reads it.

load helpers

setup() {
	common_setup
	make_repo
	git branch older
	commit_file newer.txt
	SETTINGS=$XDG_CONFIG_HOME/sessions/config.json
	mkdir -p "${SETTINGS%/*}"
}

# assert_starts_from REF NAME [OPTION...]
assert_starts_from() {
	local tree
	tree=$(sessions new --no-run "${@:2}")
	assert_equal "$(git -C "$tree" rev-parse HEAD)" "$(git rev-parse "$1")"
}

# assert_refused TEXT...: `new` fails with each TEXT in its error, and leaves nothing behind.
assert_refused() {
	local text
	run sessions new task --no-run
	refute assert_success 2>/dev/null
	for text in "$SETTINGS" "$@"; do
		assert_output_contains "$text"
	done
	assert_equal "$(git branch --list 'sessions/*')" ""
}

@test "a missing, empty or comment-only file gives the defaults" {
	assert_starts_from main missing
	: >"$SETTINGS"
	assert_starts_from main empty
	echo '// nothing yet' >"$SETTINGS"
	assert_starts_from main comment
}

@test "base is the default for --base, and the flag wins" {
	echo '{"base": "older"}' >"$SETTINGS"
	assert_starts_from older one
	assert_starts_from main two --base main
}

@test "a file saved on Windows means the same" {
	local text=$'\xef\xbb\xbf{\r\n\t// café\r\n\t"base": "older", /* for now */\r\n}\r\n'
	printf %s "$text" >"$SETTINGS"
	assert_starts_from older utf8
	printf %s "$text" | iconv -f UTF-8 -t UTF-16LE >"$SETTINGS"
	assert_starts_from older utf16
}

@test "without XDG_CONFIG_HOME the file is in ~/.config" {
	echo '{"base": "older"}' >"$HOME/.config/sessions/config.json"
	unset XDG_CONFIG_HOME
	assert_starts_from older one
}

@test "the example in the manual is valid" {
	# shellcheck disable=SC2016 # a Markdown fence
	sed -n '/^```jsonc$/,/^```$/{//!p}' "$BATS_TEST_DIRNAME/../../docs/settings.md" >"$SETTINGS"
	git update-ref refs/remotes/origin/main older
	assert_starts_from older one
}

@test "an unknown key is an error with its line and the nearest key" {
	printf '{\n"cleanup": {\n"minidle": "1h"}}' >"$SETTINGS"
	assert_refused "line 3" "did you mean 'cleanup.minIdle'?"
}

@test "a repeated key is an error with both lines" {
	printf '{"cleanup.minIdle": "1h",\n"cleanup": {"minIdle": "2h"}}' >"$SETTINGS"
	assert_refused "line 2" "already set on line 1"
}

@test "a syntax error is an error with its line" {
	printf '{"base": "older"\n"forges": {}}' >"$SETTINGS"
	assert_refused "line 2: expected ',' or '}'"
}

@test "a file past the size limit is refused, and one at the limit is read" {
	printf '%262145s' '{"base": "older"}' >"$SETTINGS"
	assert_refused 262144
	printf '%262144s' '{"base": "older"}' >"$SETTINGS"
	assert_starts_from older task
}

@test "a file that cannot be read does not pass for a missing one" {
	ln -s gone "$SETTINGS"
	assert_refused "No such file"
	rm "$SETTINGS"
	mkdir "$SETTINGS"
	assert_refused "Is a directory"
}

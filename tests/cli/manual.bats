#!/usr/bin/env bats
# The help, the manual and completion say the same, and the manual leaves nothing out.

load helpers

setup() {
	common_setup
	sessions __manual "$BATS_TEST_DIRNAME/../../docs/sessions.1.in" >"$TEST_ROOT/sessions.1"
	mandoc -Tascii -O width=500 "$TEST_ROOT/sessions.1" | sed 's/.\x08//g' >"$TEST_ROOT/manual"
}

# section TITLE
section() {
	sed -n "/^$1\$/,/^[A-Z]/p" "$TEST_ROOT/manual"
}

# The text of the manual on one command.
entry() {
	section COMMANDS | awk -v title="   $1" '/^ {0,3}[^ ]/ || /^   [^ ]/ { on = $0 == title; next } on'
}

# The options that the input defines, at this indentation.
defined_options() {
	sed -nE "s/^ {$1}(-[a-z], )?(--[a-z-]+|-C)( .*)?\$/\\2/p" | sort
}

offered() {
	sessions __complete -- "$@" | sed 1d | cut -f1 | sort
}

# assert_describes SECTION WORD...
assert_describes() {
	local text word
	text=$(section "$1")
	(($# > 1))
	for word in "${@:2}"; do
		grep -qwF -- "$word" <<<"$text" || fail "$1 lacks $word" || return
	done
}

@test "the manual is clean, and nothing is left unfilled" {
	run mandoc -Tlint "$TEST_ROOT/sessions.1"
	assert_success
	assert_output ""
	refute grep -E '@[A-Z]+@|`|__' "$TEST_ROOT/manual"
	grep -qF "$(sessions --version)" "$TEST_ROOT/manual"
}

@test "help, manual and completion have the same commands and global options" {
	local listed
	listed=$(sessions help | sed -n '/^Commands.*:$/,/^$/s/^  \([a-z][a-z-]*\) .*/\1/p' | sort)
	(($(wc -l <<<"$listed") > 40))
	assert_equal "$(section COMMANDS | sed -n 's/^   \([^ ]\)/\1/p' | sort)" "$listed"
	assert_equal "$(offered '')" "$listed"
	listed=$(sessions help | defined_options 2)
	[[ $listed == *--host* ]]
	assert_equal "$(section OPTIONS | defined_options 7)" "$listed"
	assert_equal "$(offered -)" "$listed"
}

@test "help, manual and completion agree on each command's usage, options and actions" {
	local name help text options
	for name in $(offered ''); do
		help=$(sessions help "$name") text=$(entry "$name")
		options=$(defined_options 2 <<<"$help")
		assert_equal "$(offered "$name" -)" "$options"
		assert_equal "$(printf '%s\n       --help\n' "$text" | defined_options 7)" "$options"
		assert_equal "$(sed -n '/^$/q; s/^ *//p' <<<"$text")" \
			"$(sed -nE 's/^(Usage| +or): //p' <<<"$help")"
		[[ $help != *Actions:* ]] || assert_equal "$(offered "$name" '')" \
			"$(sed -nE "s/^(Usage| +or): sessions $name ([a-z]+).*/\\2/p" <<<"$help" | sort)"
	done
}

@test "the manual and completion have every setting, and the manual gives its default" {
	local settings
	settings=$(sessions config get --json | jq -r 'to_entries[] | "\(.key) = \(.value | tojson)"' | sort)
	assert_equal "$(section SETTINGS | sed -nE 's/^ {7}([A-Za-z.]+ = [^ ]+).*/\1/p' | sort)" "$settings"
	assert_equal "$(offered config set '')" "$(cut -d ' ' -f1 <<<"$settings" | sort)"
}

@test "the committed reference page is the one that the program writes" {
	sessions __reference >reference.md
	diff "$BATS_TEST_DIRNAME/../../docs/reference.md" reference.md ||
		fail "docs/reference.md is out of date. Build, and run: build/sessions __reference >docs/reference.md"
}

@test "the reference has every command, option and default, whatever the user's settings" {
	local name settings
	settings=$(sessions config get --json | jq -r 'to_entries[] | "\(.key) \(.value | tojson)"' | sort)
	sessions config set cleanup.minIdle 3h
	sessions __reference | tr -d '`' >reference
	assert_equal "$(sed -nE 's/^\| ([a-z][A-Za-z.]+) \| ([^ ]+) \| [^ ].*/\1 \2/p' reference | sort)" "$settings"
	assert_equal "$(sed -n 's/^### //p' reference | sort)" "$(offered '')"
	assert_equal "$(sed -nE 's/^- (-[a-z], )?(--[a-z-]+|-C).*/\2/p' reference | sort -u)" \
		"$(for name in $(offered ''); do offered "$name" -; done | cat - <(offered -) | sort -u)"
}

@test "the manual has every status, and every field of the JSON that it describes" {
	local words
	mapfile -t words < <(offered list --status '')
	assert_describes STATUS "${words[@]}"
	make_repo
	sessions new --no-run task
	sessions send task hello
	mapfile -t words < <({
		sessions list --json
		sessions show --json task
		sessions cleanup --dry-run --json
		sessions queue --json task
	} | jq -r '.. | objects | keys[]' | sort -u)
	assert_describes JSON "${words[@]}"
}

@test "each kind of slip gets the nearest match" {
	local slip words
	make_repo
	sessions new --no-run task
	for slip in 'clenaup:cleanup' 'help shel-init:shell-init' '--verison:--version' '--hots a list:--host' \
		'list --refesh:--refresh' 'list --sort siez:size' 'wait --status=idel task:idle' \
		'config improt:import' 'schedule instal:install' 'notify runing:running' 'show tsak:task' \
		'new --agent cladue:claude' 'login codx:codex' 'completion bsah:bash' 'shell-init fihs:fish' \
		'config get cleanup.minidle:cleanup.minIdle'; do
		read -ra words <<<"${slip%:*}"
		run ! sessions "${words[@]}"
		assert_output_contains "id you mean '${slip#*:}'?"
	done
}

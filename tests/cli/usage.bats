#!/usr/bin/env bats
# What all commands have in common: help, usage errors, exit statuses and the standard streams.

load helpers

listed_commands() {
	sessions help | sed -n '/^Commands.*:$/,/^$/s/^  \([a-z][a-z-]*\) .*/\1/p'
}

# on_terminal SHELL_COMMAND
on_terminal() {
	TERM=xterm script -qec "$1" /dev/null </dev/null
}

@test "the overview lists the commands, but not the internal ones" {
	run --separate-stderr sessions
	assert_success
	assert_output_contains "cleanup"
	refute_output_contains "__supervise"
	assert_output "$(sessions --help)"
	assert_output "$(sessions help)"
}

@test "the overview groups the commands, with the daily ones first" {
	run -0 sessions help
	assert_output_contains $'ARGUMENTS]\n\nCommands for daily work:\n  new '
	(($(grep -c '^Commands for .*:$' <<<"$output") > 3))
}

@test "every command has help that fits a terminal, and asking for it makes no store" {
	local names name
	mapfile -t names < <(listed_commands)
	((${#names[@]} > 10))
	for name in "${names[@]}"; do
		run --separate-stderr sessions "$name" --help
		assert_success
		assert_output_contains "Usage: sessions $name"
		assert_output "$(sessions help "$name")"
		refute grep -E '^[^ ].{80}' <<<"$output"
	done
	[[ ! -e $STORE ]]
}

@test "--version prints the version" {
	run sessions --version
	assert_success
	[[ $output =~ ^sessions\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

@test "a misspelt command is a usage error with a suggestion, on standard error" {
	run --separate-stderr sessions lsit
	assert_status 2
	assert_output ""
	assert_stderr_contains "Did you mean 'list'?"
}

@test "a missing operand is answered with its choices, if it has any, and the usage" {
	run -2 sessions shell-init
	assert_output_contains "shell-init needs one of bash, zsh, fish"
	run -2 sessions rm
	assert_output_contains $'NAME is missing\n  Usage: sessions rm'
}

@test "an abbreviated option is refused" {
	run sessions rm --f name
	assert_status 2
	assert_output_contains "Did you mean '--force'?"
}

@test "failures give 1, or 125 where a command was to run; usage errors always give 2" {
	make_repo
	run sessions path absent
	assert_status 1
	run sessions exec absent -- true
	assert_status 125
	run sessions exec absent
	assert_status 2
}

@test "-C changes folder first" {
	make_repo
	sessions new --no-run one
	cd "$TEST_ROOT"
	run sessions -C work -C repo path one
	assert_success
	[[ -f $output/README.md ]]
	run sessions -C absent list
	assert_status 1
	assert_output_contains "cannot change to 'absent'"
}

@test "an error shows control characters instead of obeying them" {
	run sessions $'\e]0;title\a'
	assert_output_contains '\x1b]0;title\x07'
	refute_output_contains $'\e'
}

@test "output that cannot be written is a failure" {
	run sh -c 'sessions --version >/dev/full'
	assert_status 1
	assert_output_contains "cannot write to standard output: No space left on device"
	run sh -c 'sessions --version >&-'
	assert_status 1
}

@test "colour appears only on a terminal, and not with NO_COLOR" {
	run on_terminal "sessions help"
	assert_output_contains $'\e[1mCommands'
	run on_terminal "NO_COLOR=1 sessions help"
	assert_output_contains "Commands"
	refute_output_contains $'\e'
	run sessions help
	refute_output_contains $'\e'
}

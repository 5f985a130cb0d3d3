#!/usr/bin/env bats
# Commands, options, settings and JSON fields are only ever added to. FORMAT_1_BIN names the release.
# shellcheck disable=SC2030,SC2031,SC2034 # each tour has a subshell, where it reads these variables

load helpers
load git
load forge
load sshd
load ../formats/1/interface

# take_tour NAME PROGRAM: with a home of its own. What it finds goes to the file NAME.facts.
take_tour() {
	FACTS=$BATS_TEST_TMPDIR/$1.facts
	mkdir "$BATS_TEST_TMPDIR/$1"
	(
		set -o pipefail
		BATS_TEST_TMPDIR+=/$1 SESSIONS_BIN=$2
		trap common_teardown EXIT
		common_setup
		tour
	)
}

# losses OLD NEW: what the first file of facts has, and the second lacks or gives another type.
# Null goes with any type, but the fields of an object that has become null are lost.
losses() {
	awk -F '\t' '
		FILENAME == ARGV[1] { old[$1]; had[$0]; if ($2 != "null") type[$1] = $2; next }
		{ new[$1] }
		$2 != "null" && ($1 in type) && !($0 in had) { print $1 " was " type[$1] ", and is " $2 }
		END { for (name in old) if (!(name in new)) print name " is gone" }
	' "$1" "$2" | sort -u
}

@test "every command, option, setting and JSON field of the release is still there" {
	local facts=$BATS_TEST_TMPDIR/old.facts name
	[[ ${FORMAT_1_BIN:-} ]] || skip "FORMAT_1_BIN is not set: use scripts/test, in a clone with full history"
	[[ -x /usr/sbin/sshd ]] || skip "needs openssh-server"
	take_tour old "$FORMAT_1_BIN"
	take_tour new "$SESSIONS_BIN"
	assert_silent losses "$facts" "$BATS_TEST_TMPDIR/new.facts"

	# The tour itself has missed nothing.
	assert_equal "$(grep -c '^command ' "$facts") $(grep -c '^setting ' "$facts")" "41 30"
	assert_equal "$(grep -c ': option --json' "$facts")" 30
	while read -r name; do
		grep -qE "^$name\b[^:]*: field " "$facts" || fail "the tour has no JSON from $name"
	done < <(sed -n 's/: option --json.*//p' "$facts")
}

@test "the comparison allows additions and null, and reports what is gone or has another type" {
	printf '%s\t%s\n' kept string gone null changed number emptied string filled null >old
	printf '%s\t%s\n' kept string added string changed string emptied null filled object >new
	run -0 losses old new
	assert_output $'changed was number, and is string\ngone is gone'
}

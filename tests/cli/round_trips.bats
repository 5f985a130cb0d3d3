#!/usr/bin/env bats
# Removal and restore of random sessions. For a longer run, or another one, set ROUNDS and SEED,
# and KEEP_GOING=1 to hear of every seed that fails.

load helpers

@test "restore brings back all that removal did not name, and only caches and scratch are named" {
	local tally
	tally=$(python3 "$TEST_SUPPORT/round_trips.py") || fail "$tally"
	echo "$tally" >&3
}

#!/usr/bin/env bats
# shellcheck disable=SC2016 # the scripts expand their own variables

load helpers
load git
load lifecycle
load messages

last_watched_is() {
	[[ $(tail -n 1 "$TEST_ROOT/watched" | jq -r 'map(.status) | join(" ")') == "$1" ]]
}

@test "list follows the reports, with a sandbox or without, and no crash leaves one stale" {
	make_repo
	sessions list --watch --json >"$TEST_ROOT/watched" 3>&- &
	wait_until holds "$TEST_ROOT/watched" "[]"
	start_stand_in a
	start_stand_in b --no-sandbox
	wait_until last_watched_is "active active"

	# An input that stays open must not hold a hook up.
	run sessions exec a -- sh -c 'mkfifo /tmp/open && sessions notify running <>/tmp/open' </dev/null
	assert_success
	assert_output ""
	sessions exec b -- sessions notify needs_input '{"not json' </dev/null
	wait_until last_watched_is "running needs_input"
	run -3 sessions rm b
	kill_supervisor b
	wait_until last_watched_is "running failed"
	assert_silent uniq -d "$TEST_ROOT/watched"

	run -2 sessions exec a -- sessions notify "done" </dev/null
	assert_output_contains "takes one of running, needs_input, active"
	run -1 sessions notify active
	assert_output_contains "only inside a session"
}

@test "onStatus runs outside the tree at a question, a request and the end" {
	make_repo
	mkdir -p "$XDG_CONFIG_HOME/sessions"
	# It lingers, which must hold nothing up.
	jq -n '{onStatus: "echo $SESSIONS_NAME $SESSIONS_STATUS ${SESSIONS_EXIT_CODE-none} $(pwd) >>$HOME/log; sleep 100"}' \
		>"$XDG_CONFIG_HOME/sessions/config.json"
	sessions new a --detach -- sh -c '
		step() { until rm go 2>/dev/null; do sleep 0.05; done; }
		sessions notify needs_input; sessions notify needs_input; step
		sessions notify running; sessions request --reason why --domain example.invalid; exit 4'
	expected="a needs_input none /"
	wait_until holds "$HOME/log" "$expected"
	touch "$(sessions path a)/go"
	expected+=$'\n'$expected
	wait_until holds "$HOME/log" "$expected"
	sessions reject "$(sessions requests --json | jq -r '.[0].id')"
	expected+=$'\na failed 4 /'
	wait_until holds "$HOME/log" "$expected"

	sessions run a --detach -- sleep 100
	sessions stop a
	wait_until holds "$HOME/log" "$expected"$'\na idle none /'
}

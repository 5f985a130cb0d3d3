#!/usr/bin/env bats
# `schedule --systemd`, with a real user's manager.

load ../cli/helpers

setup() {
	local runtime=$XDG_RUNTIME_DIR config=$HOME/.config

	common_setup
	# The manager looks for units in the real home.
	export XDG_RUNTIME_DIR=$runtime XDG_CONFIG_HOME=$config
}

has_run() {
	sleep 3
	sessions schedule status --json | jq -e '.last_run != null' >/dev/null
}

@test "a timer for every minute runs a cleanup within two, and can be removed" {
	sessions schedule install --systemd --every 1h
	sessions schedule install --systemd --every 1m
	run -0 sessions schedule status --json
	assert_json '[.scheduler, .every_seconds, .enabled, .last_run]' '["systemd",60,true,null]'

	WAIT_SECONDS=100 wait_until has_run
	run -0 systemctl --user show --value -p Result sessions-cleanup.service
	assert_output success

	sessions schedule remove
	refute systemctl --user is-active --quiet sessions-cleanup.timer
	assert_silent find "$XDG_CONFIG_HOME/systemd" -name 'sessions-cleanup.*'
}

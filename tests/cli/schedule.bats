#!/usr/bin/env bats
# `schedule`. The crontab program is the real one, over a spool of the test's own in a private mount
# namespace. systemctl is a stand-in that notes its arguments; systemd-analyze checks the units.

load helpers
load git
load forge

setup() {
	common_setup
	local real
	real=$(PATH=${PATH#*:} command -v crontab) || skip "needs cron"
	mkdir -p "$TEST_ROOT/spool/crontabs"
	# Debian's hands each table to the group `crontab`, which therefore has to be mapped.
	install /dev/stdin "$TEST_ROOT/bin/crontab" <<-EOF
		#!/bin/sh
		exec unshare --mount --map-user=0 --map-group=$(stat -Lc %g "$real") sh -c \\
			'mount --bind "\$0" /var/spool/cron && exec "\$@"' "$TEST_ROOT/spool" "$real" "\$@"
	EOF
	install /dev/stdin "$TEST_ROOT/bin/systemctl" <<-EOF
		#!/bin/sh
		echo "\$*" >>"$TEST_ROOT/systemctl.log"
		[ ! -e "$TEST_ROOT/no-bus" ] || { echo "Failed to connect to bus" >&2; exit 1; }
	EOF
	UNITS=$XDG_CONFIG_HOME/systemd/user
}

# Do what cron does with our line: an unescaped % ends the command, and sh gets a bare environment.
run_as_cron() {
	local command
	command=$(crontab -l | grep 'managed by' | cut -d' ' -f6- |
		sed -E 's/(^|[^\\])%.*/\1/; s/\\([%\\])/\1/g')
	run env -i -C / HOME="$HOME" PATH=/usr/bin:/bin ASAN_OPTIONS="$ASAN_OPTIONS" /bin/sh -c "$command"
}

# Put the program and the store in a folder whose name means something to cron, systemd and sh.
use_awkward_folder() {
	# shellcheck disable=SC2016 # it is meant literally
	AWKWARD=$TEST_ROOT/'50% it'\''s "$HOME" a=b \% \\ #;'
	mkdir "$AWKWARD"
	cp "$SESSIONS_BIN" "$AWKWARD/sessions"
	export XDG_DATA_HOME=$AWKWARD/data
}

@test "install and remove can be repeated, and leave other entries byte for byte" {
	# shellcheck disable=SC2016 # it is meant literally
	printf '%s\n' 'MAILTO=me@example.invalid' '' '# caf'$'\xe9''  ' \
		'5 4 * * *	sessions cleanup --auto' '#0 * * * * old # managed by `sessions schedule`' >theirs
	crontab theirs
	sessions schedule install
	echo '@daily echo 100\%' | tee -a theirs | cat <(crontab -l) - >both
	crontab both
	sessions schedule install --every 15m
	sessions schedule install --every 15m

	crontab -l | grep -av '^\*/15 \* \* \* \* .* cleanup --auto # managed' | cmp - theirs
	assert_equal "$(crontab -l | wc -l)" 7
	run sessions schedule status --json
	assert_json '[.installed, .scheduler, .every_seconds, .last_run]' '[true,"cron",900,null]'

	run sessions schedule remove --json
	assert_json .removed true
	run sessions schedule remove --json
	assert_json .removed false
	crontab -l | cmp - theirs
	run sessions schedule status --json
	assert_json .installed false
}

@test "the line works from any folder, and status shows what its run did" {
	make_repo
	start_github
	forge_settings '"cleanup.minIdle": "0s"'
	use_awkward_folder
	start task
	commit_inside task work.txt
	forge_pr 1 merged sessions/task "$(tip_inside task)"
	"$AWKWARD/sessions" schedule install --every 1d
	[[ -d $TREE ]]

	run_as_cron
	assert_success
	[[ ! -e $TREE ]]
	run sessions schedule status --json
	assert_json '.last_run | [.result, .freed_bytes > 0, .sessions[].name]' '["ok",true,"task"]'
	run sessions schedule status
	assert_output_contains "every 1d"
	assert_output_contains "removed repo/task (merged, "
}

@test "install says when the job would lack the token, and never writes it" {
	make_repo
	start_github
	forge_settings '' '"tokenEnv": "MY_TOKEN"'
	forge_private s3cret-value
	export MY_TOKEN=s3cret-value
	start task
	commit_inside task work.txt

	run --separate-stderr sessions schedule install --json
	assert_success
	assert_json '.problems | map(contains("MY_TOKEN"))' '[true]'
	assert_stderr_contains "crontab -e"
	refute grep -q s3cret <(crontab -l)

	cat <(echo "MY_TOKEN = 's3cret-value'") <(crontab -l) >with-token
	crontab with-token
	run --separate-stderr sessions schedule install --json
	assert_json .problems '[]'
	assert_stderr_contains "judged 1 session"
}

@test "the job's PATH finds the git that the user has" {
	mkdir "$TEST_ROOT"/{tools,unrelated}
	ln -s "$(command -v git)" "$TEST_ROOT/tools/git"
	PATH=$TEST_ROOT/unrelated:$TEST_ROOT/tools:$PATH sessions schedule install
	run crontab -l
	assert_output_contains "PATH='$TEST_ROOT/tools:"
}

@test "what cron cannot express is an error that changes nothing" {
	local every
	sessions schedule install --every 6h
	crontab -l >before
	for every in 0s 30s 7m 90m 5h 2d 2w; do
		run -2 sessions schedule install --every "$every"
		assert_output_contains "cron cannot keep to that interval"
	done
	run -2 sessions schedule start
	XDG_DATA_HOME=$HOME/$'two\nlines' run -1 sessions schedule install
	assert_output_contains "plain text"
	crontab -l | cmp - before
}

@test "a crontab that cannot be read is not overwritten" {
	echo '@daily true' >theirs
	crontab theirs
	mkdir broken
	install /dev/stdin broken/crontab <<-EOF
		#!/bin/sh
		[ "\$1" != -l ] || { echo "Input/output error" >&2; exit 1; }
		exec "$TEST_ROOT/bin/crontab" "\$@"
	EOF
	PATH=$PWD/broken:$PATH run -1 sessions schedule install
	assert_output_contains "cannot read your crontab: Input/output error"
	crontab -l | cmp - theirs
}

@test "a systemd timer takes cron's place, and goes without a trace" {
	sessions schedule install
	sessions schedule install --systemd --every 90m
	sessions schedule install --systemd --every 90m
	assert_silent crontab -l
	grep -qx -- '--user enable --now sessions-cleanup.timer' "$TEST_ROOT/systemctl.log"
	run sessions schedule status --json
	assert_json '[.scheduler, .every_seconds, .enabled]' '["systemd",5400,true]'

	sessions schedule remove
	grep -qx -- '--user disable --now sessions-cleanup.timer' "$TEST_ROOT/systemctl.log"
	assert_silent ls -A "$UNITS"
}

@test "a timer first runs after its interval, or after five minutes if that is sooner" {
	sessions schedule install --systemd --every 1m
	grep -qx OnActiveSec=60 "$UNITS/sessions-cleanup.timer"
	sessions schedule install --systemd --every 90m
	grep -qx OnActiveSec=300 "$UNITS/sessions-cleanup.timer"
}

@test "systemd reads the units' paths as they were meant" {
	command -v systemd-analyze >/dev/null || skip "needs systemd-analyze"
	use_awkward_folder
	"$AWKWARD/sessions" schedule install --systemd
	export XDG_RUNTIME_DIR=$TMPDIR
	run systemd-analyze --user verify "$UNITS"/sessions-cleanup.{service,timer}
	assert_success
	refute_output_contains sessions-cleanup
	SYSTEMD_LOG_LEVEL=debug run systemd-analyze --user verify "$UNITS/sessions-cleanup.service"
	assert_output_contains "Environment: XDG_DATA_HOME=$AWKWARD/data"
}

@test "a timer that cannot be installed leaves nothing, and the user's own unit stays" {
	touch "$TEST_ROOT/no-bus"
	run -1 sessions schedule install --systemd
	assert_output_contains "Failed to connect to bus"
	assert_silent ls -A "$UNITS"

	rm "$TEST_ROOT/no-bus"
	echo '[Timer]' >"$UNITS/sessions-cleanup.timer"
	run -1 sessions schedule install --systemd
	assert_output_contains "a unit of your own"
	sessions schedule remove
	assert_equal "$(cat "$UNITS"/*)" '[Timer]'
}

@test "install asks the forge about sessions in use, and counts none that has no forge" {
	make_repo
	start local
	run -0 sessions schedule install
	assert_output_contains "none was asked"

	start_github
	sessions run local --detach -- sleep 600
	forge_fault 404
	run -0 sessions schedule install
	assert_output_contains "answered 404"
	refute_output_contains "without a fault"
	run -1 sessions schedule check
	forge_fault
	run -0 sessions schedule install
	assert_output_contains "judged 1 session without a fault"
}

@test "install says that cron will run it only if a cron is running" {
	local alone=(unshare --map-current-user --pid --fork --mount-proc)
	run -0 "${alone[@]}" sessions schedule install
	assert_output_contains "no cron is running"
	refute_output_contains "cron will run"

	# The shell stays as the first process, under that name.
	cp /bin/sh cron
	run -0 "${alone[@]}" ./cron -c 'sessions schedule install; exit'
	assert_output_contains "cron will run"
	refute_output_contains "no cron is running"
}

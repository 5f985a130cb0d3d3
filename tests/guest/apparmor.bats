#!/usr/bin/env bats
# Our AppArmor profile, in a kernel that denies user namespaces without it.

load ../cli/helpers
load ../cli/live

SHIPPED=/usr/share/sessions/apparmor/sessions
ACTIVE=/etc/apparmor.d/sessions

setup_file() {
	sudo apparmor_parser --replace "$BATS_TEST_DIRNAME/denying.apparmor"
}

# under PROFILE ARG...: run sessions from a shell that PROFILE confines.
under() {
	aa-exec --profile "$1" -- env sessions "${@:2}"
}

# starts_only_with_ours PROFILE
starts_only_with_ours() {
	local remedy

	make_session
	sudo apparmor_parser --remove "$ACTIVE"
	sudo rm "$ACTIVE"
	run -125 under "$1" exec task -- touch started
	[[ ! -e $TREE/started ]]
	refute_output_contains sysctl
	remedy=${lines[1]}
	[[ $remedy == *"Load the AppArmor profile"*"sudo cp $SHIPPED "* ]] ||
		fail_with_output "expected our profile right after the cause"
	run -1 under "$1" doctor
	assert_output_contains "Load ${remedy#*Load }"

	sh -ec "${remedy#*program: }"
	under "$1" exec task -- touch started
	[[ -e $TREE/started ]]
}

@test "the package loads the profile, and with it a sandbox starts where other programs are denied" {
	cmp "$SHIPPED" "$ACTIVE"
	unshare --user true
	run -1 aa-exec --profile no-namespaces -- unshare --user true
	assert_output_contains "Permission denied"

	make_session
	run -0 under no-namespaces exec task -- cat /proc/self/attr/apparmor/current
	assert_output "sessions (unconfined)"
}

@test "where user namespaces are denied, the error leads with our profile, and its command mends it" {
	starts_only_with_ours no-namespaces
}

@test "the same holds where a user namespace gives no capabilities" {
	starts_only_with_ours no-capabilities
}

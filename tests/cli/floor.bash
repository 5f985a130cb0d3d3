# shellcheck shell=bash
# An organisation's policy, in a mount namespace that nothing else sees.

# with_floor JSON COMMAND...: run it in a mount namespace whose /etc has that policy.
with_floor() {
	mkdir -p "$TEST_ROOT/etc"
	# shellcheck disable=SC2016 # for the inner shell
	unshare --map-root-user --mount sh -ec '
		mount --rbind /etc "$TEST_ROOT/etc"
		mount -t tmpfs tmpfs /etc
		ln -s "$TEST_ROOT"/etc/* /etc
		rm -f /etc/sessions
		mkdir /etc/sessions
		printf "%s\n" "$1" >/etc/sessions/policy.json
		shift
		exec "$@"' sh "$@"
}

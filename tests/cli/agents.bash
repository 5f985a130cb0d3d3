# For tests that run real agents. Those call home when they can, so they and their scripted model
# run only in a network namespace that has nothing but loopback.

# Skips the test unless the agent $1 is installed, and puts it on PATH.
require_agent() {
	[ -x "${AGENTS_BIN:-}/$1" ] || skip "$1 is not installed: scripts/test installs it"
	export PATH="$AGENTS_BIN:$PATH"
}

# Makes the namespace. Call offline_stop from teardown. With 127.0.0.1 alone, Slurm resolves no address.
offline_start() {
	local ready=$BATS_TEST_TMPDIR/offline.ready user=()

	[ "$(id -u)" = 0 ] || user=(--map-current-user --keep-caps)
	mkfifo "$ready"
	# shellcheck disable=SC2016 # the inner shell expands it
	unshare "${user[@]}" --net sh -c \
		'PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && ip address add 127.0.0.2/8 dev lo && echo up && exec sleep 900' \
		>"$ready" 3>&- &
	OFFLINE_PID=$!
	[ "$(head -n 1 "$ready")" = up ]
	OFFLINE=(nsenter --target "$OFFLINE_PID" --net)
	[ "$(id -u)" = 0 ] || OFFLINE+=(--user --preserve-credentials)
	[ "$(offline grep -c : /proc/net/dev)" = 1 ]
}

# Runs a program in the namespace.
offline() {
	[ -n "${OFFLINE_PID:-}" ] || return 1
	env -u HTTP_PROXY -u HTTPS_PROXY -u ALL_PROXY -u http_proxy -u https_proxy -u all_proxy \
		"${OFFLINE[@]}" "$@"
}

# Starts a server in the namespace. Its first line of output is its port, which goes to $SERVED_PORT.
offline_serve() {
	local ready

	[ -n "${OFFLINE_PID:-}" ] || return 1
	ready=$(mktemp -u "$BATS_TEST_TMPDIR/served.XXXXXX")
	mkfifo "$ready"
	"${OFFLINE[@]}" "$@" >"$ready" 3>&- &
	OFFLINE_SERVERS+=("$!")
	SERVED_PORT=$(head -n 1 "$ready")
	[ -n "$SERVED_PORT" ]
}

offline_stop() {
	[ -z "${OFFLINE_PID:-}" ] || kill "$OFFLINE_PID" "${OFFLINE_SERVERS[@]}" 2>/dev/null || true
}

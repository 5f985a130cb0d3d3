#!/usr/bin/env bats
# Requests from inside the sandbox, and the user's answers.
# shellcheck disable=SC2016 # scripts are expanded inside the session

load helpers
load live

setup() {
	common_setup
	DATA=$HOME/data
	mkdir -p "$DATA" "$HOME/other" "$XDG_CONFIG_HOME/sessions"
	echo sample >"$DATA/file"
	echo private >"$HOME/other/file"
}

settings() {
	echo "$1" >"$XDG_CONFIG_HOME/sessions/config.json"
}

# start SCRIPT [ARG...]: in the session and in the background, as $JOB.
start() {
	LOG=$TEST_ROOT/log SEEN=0
	: >"$LOG"
	sessions exec task -- sh -c "$1" sh "${@:2}" </dev/null >>"$LOG" 2>&1 3>&- &
	JOB=$!
}

has_new_request() {
	ID=$(sed -n 's/^  sessions approve //p' "$LOG" | sed -n "$((SEEN + 1))p")
	[[ $ID ]]
}

# Sets $ID from what the requester printed.
next_request() {
	wait_until has_new_request || fail "$(cat "$LOG")"
	SEEN=$((SEEN + 1))
}

approve_next() {
	next_request
	run sessions approve "$ID"
	assert_success
}

# finish STATUS: wait for the job, and make its log the output.
finish() {
	status=0
	wait "$JOB" || status=$?
	output=$(cat "$LOG")
	assert_status "$1"
}

@test "approved paths hold for the one command, and no others come with them" {
	make_session
	mkdir "$HOME/out" "$TREE/sub"
	ln -s "$DATA" "$TREE/link"
	start 'cd sub
		sessions request --reason "need it" --read ../link --write "$2" -- sh -c "
			cat $1/file >$2/copy; pwd
			(echo x >$1/file) 2>/dev/null || echo read-only
			cat $3/file 2>/dev/null || echo other-absent; exit 7"
		echo "status $?"; cat "$1/file" 2>/dev/null || echo absent-afterwards' "$DATA" "$HOME/out" "$HOME/other"
	next_request
	status_is needs_input
	run sessions requests --json
	assert_json '.[] | [.id, .session, .read[], .write[], .folder, .claimed_reason] | join(" ")' \
		"$ID task $DATA $HOME/out $TREE/sub need it"
	[[ ! -e $HOME/out/copy ]]

	sessions approve "$ID"
	finish 0
	for line in "$TREE/sub" read-only other-absent "status 7" absent-afterwards; do
		grep -qxF "$line" "$LOG" || fail_with_output "no line: $line"
	done
	assert_equal "$(cat "$HOME/out/copy" "$DATA/file")" $'sample\nsample'
	status_is idle
}

@test "--outside runs on the host with the user's environment, and only once approved" {
	make_session
	export WHOSE=user
	start 'ask() { echo typed | WHOSE=agent sessions request --reason r --outside -- "$@"; }
		ask touch "$1/rejected"; echo "first $?"
		ask sh -c "echo \$WHOSE \$(pwd -P) \$(cat) \$(cat $1/file); seq 50000; echo oops >&2; exit 3" >out
		echo "second $?"' "$DATA"
	next_request
	local first=$ID
	sessions reject "$first"
	next_request
	[[ $ID != "$first" ]]
	run sessions approve "$first"
	assert_status 1
	assert_output_contains "already answered or withdrawn"

	sessions approve "$ID"
	finish 0
	assert_output_contains $'request '"$first"$' was rejected by the user\nfirst 125'
	assert_output_contains $'oops\nsecond 3'
	assert_equal "$(sed -n '1p;$p' "$TREE/out")" "user $TREE sample"$'\n50000'
	[[ ! -e $DATA/rejected ]]
}

@test "the user sees the whole request with nothing hidden, and is asked on a terminal" {
	make_session
	local long
	long=$(printf 'x%.0s' {1..3000})
	start 'sessions request --reason "$1" --outside -- echo "a b" "$2" "$3"' \
		$'safe\n  Read: /tmp\e[2K' $'one\rtwo' "$long"
	next_request
	run sessions -C / requests --all
	assert_output_contains "(the agent's own claim, not checked) safe\\n  Read: /tmp\\x1b[2K"
	assert_output_contains "Command: echo 'a b' \$'one\\x0dtwo' $long"
	assert_output_contains "Folder:  $TREE"
	assert_output_contains "NO SANDBOX"
	assert_output_contains "Files in the tree are the agent's"

	run script -qec "sessions approve $ID" /dev/null <<<n
	assert_status 1
	assert_output_contains "NO SANDBOX"
	assert_output_contains "still waits"
	run script -qec "sessions approve $ID" /dev/null <<<y
	assert_success
	finish 0
}

@test "what no answer could grant is refused without asking" {
	settings '{"sandbox": {"allowUnsandboxedCommands": false,
		"fileSystem": {"deniedPaths": ["~/other"], "readonlyPaths": ["~/data"]},
		"network": {"deniedDomains": ["*.bad.test"]}}}'
	make_session
	ln -s "$REPO/.git/hooks" "$TREE/hooks"
	mkdir "$HOME/out"
	start 'refused() {
			why=$1; shift
			said=$(timeout 20 sessions request --reason r "$@" 2>&1)
			case "$? $said" in "125 "*"request refused"*"$why"*) ;; *) echo "$*: $said"; exit 1;; esac
		}
		refused "never" --write "$1/.git" -- true
		refused "never" --write .git -- true
		refused "never" --write hooks -- true
		refused "the store" --write "$2" -- true
		refused "the store" --read "$2" -- true
		refused "never" --write "$3/.config/sessions/config.json" -- true
		refused "denied" --read "$3/other/file" -- true
		refused "read-only" --write "$3/data/file" -- true
		refused "No such file" --read "$3/missing" -- true
		refused "denied" --domain www.bad.test
		refused allowUnsandboxedCommands --outside -- true
		sessions request --reason r --write "$3/out" -- touch "$3/out/made"' "$REPO" "$STORE" "$HOME"
	approve_next
	finish 0
	[[ -e $HOME/out/made ]]
}

@test "an offline session cannot ask for a domain, nor a review session for the host" {
	make_session --offline
	run inside 'timeout 20 sessions request --reason r --domain good.test'
	assert_status 125
	assert_output_contains "--offline"
	sessions new untrusted --review --no-run
	run sessions exec untrusted -- timeout 20 sessions request --reason r --outside -- true
	assert_status 125
	assert_output_contains "--review"
}

@test "a path or folder that became a link while the request waited is not followed" {
	make_session
	mkdir "$TREE/a" "$TREE/b"
	start 'sessions request --reason r --read a -- cat a/file "$1/file"
		cd b; sessions request --reason r --outside -- cat file' "$HOME/other"
	for name in a b; do
		next_request
		mv "$TREE/$name" "$TREE/$name.old"
		ln -s "$HOME/other" "$TREE/$name"
		sessions approve "$ID"
	done
	finish 125
	assert_output_contains "'$TREE/a' has changed"
	assert_output_contains "'$TREE/b' has changed"
	refute_output_contains private
}

@test "the agent cannot approve its own request, even with the whole home granted" {
	make_session
	cat >"$TREE/try" <<-'EOF'
		sessions approve --yes "$1" && echo APPROVED
		XDG_DATA_HOME=$2/.local/share sessions approve --yes "$1" && echo APPROVED
		find "$2" /run -name approvals.sock
		cat "$2/data/file"
		python3 - "$1" <<-'END'
			import socket, struct, sys
			def send(kind, body, size=None, fds=()):
			    desk = socket.socket(socket.AF_UNIX)
			    desk.connect("/run/sessions/gateway/desk.sock")
			    socket.send_fds(desk, [struct.pack("II", kind, size or len(body)) + body], fds)
			    print(desk.recv(4096)[8:-1].decode())
			send(1002, sys.argv[1].encode() + b"\0")
			send(3, b"", size=65537)
			send(3, b"reason=r\0domain=good.test\0", fds=[0])
		END
	EOF
	start 'sessions request --reason r --outside -- touch "$1/made" &
		until [ -s id ]; do sleep 0.05; done
		sessions request --reason r --read "$2" -- sh try "$(cat id)" "$2"; echo tried; wait $!' \
		"$DATA" "$HOME"
	next_request
	local own=$ID
	echo "$own" >"$TREE/id"
	approve_next
	wait_until grep -qx tried "$LOG"
	[[ -S $(echo "$STORE"/s/*/approvals.sock) && ! -e $DATA/made ]]

	sessions approve "$own"
	finish 0
	assert_output_contains sample
	assert_output_contains "run it outside the session"
	assert_output_contains "no message of type 1002"
	assert_output_contains "limit of 65536 bytes"
	assert_output_contains "takes no descriptors"
	refute_output_contains APPROVED
	refute_output_contains approvals.sock
	[[ -e $DATA/made ]]
}

@test "a requester that goes away takes its request and its command with it" {
	make_session
	start 'await() { until [ -e "$1" ]; do sleep 0.05; done; }
		for i in 1 2 3 4 5 6 7 8; do sessions request --reason r --domain good.test & all="$all $!"; done
		await full; sessions request --reason r --domain good.test
		kill -9 $all; wait; echo withdrawn; await again
		sessions request --reason r --outside -- sh -c "setsid $1 & wait" &
		await running; kill -9 $!; await end' "$(marked_loop)"
	for _ in {1..8}; do next_request; done
	touch "$TREE/full"
	wait_until grep -qx withdrawn "$LOG"
	wait_until status_is active
	run sessions approve "$ID"
	assert_status 1
	assert_output_contains "already answered or withdrawn"

	touch "$TREE/again"
	approve_next
	wait_until marked_process_lives
	touch "$TREE/running"
	wait_until marked_process_is_gone
	touch "$TREE/end"
	finish 0
	assert_output_contains "8 requests are already waiting"
}

# While a request waits, the gateway is the only holder of a lock besides the supervisor.
gateway_pid() {
	awk -v file=":$(stat -c %i "$STORE/locks")$" \
		-v supervisor="$(pgrep -of "__supervise 1 --store $STORE")" \
		'$6 ~ file && $5 != supervisor { print $5 }' /proc/locks
}

@test "a gateway that dies grants nothing, leaves nothing behind, and is reported" {
	make_session
	start 'sessions request --reason r --outside -- sh -c "$1" &
		until [ -e running ]; do sleep 0.05; done
		sessions request --reason r --outside -- touch made; echo "waiting $?"
		sessions request --reason r --domain good.test; echo "later $?"
		until [ -e end ]; do sleep 0.05; done' "$(marked_loop)"
	approve_next
	wait_until marked_process_lives
	touch "$TREE/running"
	next_request
	kill -KILL "$(gateway_pid)"
	wait_until marked_process_is_gone
	status_is active
	refute sessions approve "$ID"

	run inside 'touch end'
	assert_output_contains "gateway died"
	finish 0
	assert_output_contains "waiting 125"
	assert_output_contains "later 125"
	assert_output_contains "gateway died"
	[[ ! -e $TREE/made ]]
}

@test "a domain is reachable once approved, by granted commands too, until the run ends" {
	settings '{"sandbox.network.allowLocalNetwork": true}'
	make_session
	python3 -u -m http.server -b 127.0.0.1 -d "$DATA" 0 >"$TEST_ROOT/server" 2>&1 3>&- &
	wait_until grep -q port "$TEST_ROOT/server"
	local site
	site=127.0.0.1:$(sed -n 's/.* port \([0-9]*\) .*/\1/p' "$TEST_ROOT/server")
	local get="curl -fsS --noproxy '' http://$site/file"
	start 'sh -c "$2" || echo blocked
		sessions request --reason r --domain "$1" && echo "first $(sh -c "$2")"
		echo "second $(sessions request --reason r --read "$3" -- sh -c "$2")"' "$site" "$get" "$DATA"
	approve_next
	assert_output_contains "$site, for the rest of this run"
	approve_next
	finish 0
	assert_output_contains $'403\nblocked'
	assert_output_contains "first sample"
	assert_output_contains "second sample"
	run inside "$get"
	assert_output_contains 403
}

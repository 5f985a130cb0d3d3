#!/usr/bin/env bats
# shellcheck disable=SC2016 # the scripts in single quotes expand inside the sandbox
# The proxy and forwarded ports. Every destination is a server that the test started on loopback,
# blocked ones too; tests/unit/test_network.c has the rules for all other addresses.

load helpers
load live

# serve KIND NAME [ADDRESS]: its port goes in the variable NAME, its log in $TEST_ROOT/NAME.log.
serve() {
	touch "$TEST_ROOT/$2.log"
	python3 "$BATS_TEST_DIRNAME/../support/net_mock.py" "$1" "${3:-127.0.0.1}" \
		"$TEST_ROOT/$2.port" "$TEST_ROOT/$2.log" </dev/null >"$TEST_ROOT/$2.out" 2>&1 3>&- &
	wait_until test -s "$TEST_ROOT/$2.port"
	printf -v "$2" %s "$(<"$TEST_ROOT/$2.port")"
}

# network_settings MEMBERS: the user's sandbox.network.
network_settings() {
	mkdir -p "$XDG_CONFIG_HOME/sessions"
	echo "{\"sandbox.network\": {$1}}" >"$XDG_CONFIG_HOME/sessions/config.json"
}

# proxied SCRIPT [ARG...]: inside, where `get`, `tunnel` and `socks` are curl through the proxy,
# and `raw [PORT]` sends its input there as it is, ends its side, and prints the answer.
proxied() {
	sessions exec task -- bash -c '
		get() { curl -sS --noproxy "" "$@"; }
		tunnel() { get --proxytunnel "$@"; }
		socks() { get --proxy "socks5h://${http_proxy#*//}" "$@"; }
		raw() {
			/usr/bin/python3 -c "if 1:
				import socket, sys
				peer = socket.create_connection((\"127.0.0.1\", ${1:-${http_proxy##*:}}))
				peer.sendall(sys.stdin.buffer.read())
				peer.shutdown(socket.SHUT_WR)
				sys.stdout.buffer.write(peer.makefile(\"rb\").read())"
		}
		'"$1" bash "${@:2}"
}

assert_untouched() {
	assert_silent cat "$TEST_ROOT/$1.log"
}

@test "HTTP, CONNECT and SOCKS5 reach what is allowed, and a refusal says how to ask" {
	serve web GOOD
	serve web OTHER
	network_settings '"allowLocalNetwork": true'
	make_session --allow-domain "LocalHost.:$GOOD"

	run proxied 'for how in get tunnel socks; do $how "localhost:$1/$how"; done' "$GOOD"
	assert_output $'web /get\nweb /tunnel\nweb /socks'

	run proxied 'get "localhost:$1"; tunnel -v "localhost:$1"; socks "localhost:$1"' "$OTHER"
	refusal="localhost:$OTHER is blocked: it is not in sandbox.network.allowedDomains."
	refusal+=" To ask: sessions request --domain localhost:$OTHER --reason WHY"
	assert_equal "${lines[0]}" "sessions: $refusal"
	assert_output_contains "< HTTP/1.1 403 sessions: $refusal"
	assert_status 97
	assert_untouched OTHER

	run sessions denials task --json
	assert_json 'map([.kind, .what, .count, .allow])' \
		"[[\"connection\",\"localhost:$OTHER\",3,\"sessions allow task --allow-domain localhost:$OTHER\"]]"
	run sessions denials task
	assert_output_contains "  sessions allow task --allow-domain localhost:$OTHER"
}

@test "denied wins, a local address needs its setting, and offline blocks everything" {
	serve web GOOD
	serve web BAD
	network_settings '"allowedDomains": ["*"]'
	make_session --deny-domain "127.0.0.1:$BAD" --host-port "$GOOD"
	run proxied 'get "localhost:$1"' "$GOOD"
	assert_output_contains "127.0.0.1 is a local address, and sandbox.network.allowLocalNetwork is off"
	assert_output_contains "sessions allow task --host-port $GOOD"
	network_settings '"allowedDomains": []'
	run proxied 'get "127.0.0.1:$1"' "$GOOD"
	assert_output_contains "sessions allow task --host-port $GOOD"
	assert_untouched GOOD

	network_settings '"allowedDomains": ["*"], "allowLocalNetwork": true'
	run proxied 'get "localhost:$1/a"; curl -sS "localhost:$1/b"; get "127.0.0.1:$2"' "$GOOD" "$BAD"
	assert_output_contains $'web /a\nweb /b'
	assert_output_contains "sandbox.network.deniedDomains has 127.0.0.1:$BAD (flags"
	assert_untouched BAD

	network_settings '"allowedDomains": ["*"], "allowLocalNetwork": true, "allowNetwork": false'
	: >"$TEST_ROOT/GOOD.log"
	run proxied 'get "localhost:$1"; curl -sS "localhost:$1"' "$GOOD"
	assert_output_contains "sandbox.network.allowNetwork is off (user"
	assert_untouched GOOD
	run sessions denials task --json
	advice="\"sessions allow task --host-port $GOOD\""
	assert_json 'map([.count, .allow])' "[[1,$advice],[1,$advice],[1,null],[2,null]]"
}

@test "allow works in a live sandbox at once, and faulty settings then block all" {
	serve web GOOD
	network_settings '"allowLocalNetwork": true'
	make_session
	start_job run agent 'echo ready; sleep 600'
	run proxied 'get "localhost:$1/a"' "$GOOD"
	assert_output_contains "is blocked"
	sessions allow task --allow-domain localhost
	run proxied 'get "localhost:$1/a"' "$GOOD"
	assert_output "web /a"

	# No new command starts with faulty settings, so this one is already there.
	start_job exec waiter "echo ready; until [ -e go ]; do sleep 0.05; done
		curl -sS --noproxy '' localhost:$GOOD/b"
	echo '{' >"$(find "$STORE" -name flags.json)"
	touch "$TREE/go"
	wait_until grep -q "is blocked: the settings are faulty" "$TEST_ROOT/waiter"
	refute grep -q /b "$TEST_ROOT/GOOD.log"
}

@test "bodies and streams pass whole, and an end of input is passed on" {
	serve web GOOD
	serve count COUNT
	network_settings '"allowLocalNetwork": true, "allowedDomains": ["localhost"]'
	make_session --host-port "$COUNT"
	run proxied 'set -e -o pipefail; head -c 6000000 /dev/urandom >big
		get --data-binary @big "localhost:$1" | cmp - big
		get -X POST -T - "localhost:$1" <big | cmp - big
		tunnel --data-binary @big "localhost:$1" | cmp - big
		head -c 1000000 big | raw "$2"' "$GOOD" "$COUNT"
	assert_output "1000000 bytes"
}

@test "bad requests get a reason, and hostile names stay text" {
	serve web GOOD
	network_settings '"allowLocalNetwork": true, "allowedDomains": ["localhost"]'
	make_session
	run proxied 'get -H "Host: other.invalid" "localhost:$1/a"
		get -H "Big: $(printf %060000d 0)" "localhost:$1/b"
		get -H "Big: $(printf %070000d 0)" "localhost:$1/c"
		printf "GET / HTTP/1.1\r\n\r\n" | raw
		printf "GET http://localhost:$1/d HTTP/1.1\n\n" | raw
		printf "\5\1\0\5\1\0\3\7\33[2J\n\$x\0\1" | raw >/dev/null' "$GOOD"
	assert_output_contains $'web /a\nweb /b\nsessions: a head may have at most 65536 bytes'
	assert_output_contains "400 sessions: this is a proxy"
	assert_output_contains "400 sessions: the request has a control character or a bare line feed"
	assert_equal "$(cut -d' ' -f2,3 "$TEST_ROOT/GOOD.log" | xargs)" \
		"/a host=localhost:$GOOD /b host=localhost:$GOOD"

	run sessions denials task
	assert_output_contains '[2J'
	refute_output_contains $'\e'
	refute_output_contains "sessions allow"
	assert_equal "${#lines[@]}" 2
}

@test "the connection past the limit is told so, and served once others have closed" {
	serve web GOOD
	network_settings '"allowLocalNetwork": true, "allowedDomains": ["localhost"]'
	make_session
	run proxied '(
			for _ in {1..512}; do exec {held}<>"/dev/tcp/127.0.0.1/${http_proxy##*:}"; done
			cat <"/dev/tcp/127.0.0.1/${http_proxy##*:}"
		)
		get --fail --retry 20 --retry-all-errors --retry-delay 1 "localhost:$1/a"' "$GOOD"
	assert_output_contains "503 sessions: a session may have 512 connections open at once"
	assert_output_contains "web /a"
}

@test "the user's own proxy is used, with a login that stays outside" {
	serve web GOOD
	serve web OTHER
	serve proxy PROXY
	serve socks SOCKS
	network_settings '"allowLocalNetwork": true'
	make_session --allow-domain "localhost:$GOOD" --allow-domain "127.0.0.1:$GOOD"
	login=me:canary%3Ap%40ss

	http_proxy=http://$login@127.0.0.1:$PROXY HTTPS_PROXY=$login@127.0.0.1:$PROXY no_proxy=127.0.0.0/8 \
		run proxied 'get "localhost:$1/a"; tunnel "localhost:$1/b"; get "127.0.0.1:$1/c"
		printf "GET http://localhost:%s/d HTTP/1.1\r\n\r\n" "$1" "$2" | raw
		grep -s canary /proc/*/environ' "$GOOD" "$OTHER"
	assert_output_contains "proxy http://localhost:$GOOD/a"$'\nproxy /b\nweb /c\n'
	assert_output_contains "proxy http://localhost:$GOOD/d"
	refute_output_contains environ
	# The second request on a connection would have reached a host that is not allowed.
	refute grep -q "$OTHER" "$TEST_ROOT/PROXY.log"

	all_proxy=socks5://$login@127.0.0.1:$SOCKS run proxied 'get "localhost:$1/a"; socks "127.0.0.1:$1/b"' "$GOOD"
	assert_output $'socks /a\nsocks /b'
	assert_equal "$(grep SOCKS "$TEST_ROOT/SOCKS.log" | xargs)" "SOCKS localhost:$GOOD SOCKS 127.0.0.1:$GOOD"

	all_proxy=http://me:wrong@127.0.0.1:$PROXY run proxied 'get "localhost:$1"; tunnel -v "localhost:$1"' "$GOOD"
	assert_output_contains "the host's proxy answered with status 407"
	assert_output_contains "the host's proxy 127.0.0.1:$PROXY failed: it answered with status 407"
	refute_output_contains Basic
}

@test "npm installs from the user's mirror through the proxy, without the user's token" {
	command -v npm >/dev/null || skip "npm is not installed"
	# Not 127.0.0.1, which programs inside take for their own and do not ask the proxy for.
	serve web MIRROR 127.0.0.2
	serve web OTHER 127.0.0.2
	printf '%s\n' "registry=http://me:canary@127.0.0.2:$MIRROR/" \
		"//127.0.0.2:$MIRROR/:_authToken=canary" >"$HOME/.npmrc"
	make_session
	run proxied 'set -e; grep -qx "registry=http://127.0.0.2:$1/" ~/.npmrc
		echo {} >package.json
		npm install --silent --no-audit --no-update-notifier --fetch-retries 0 greeting
		node -p "require(\"greeting\")"
		get "127.0.0.2:$2"; env | cat - ~/.npmrc' "$MIRROR" "$OTHER"
	assert_success
	assert_equal "${lines[0]}" "hello from the registry"
	assert_output_contains "127.0.0.2:$OTHER is blocked"
	refute_output_contains canary
	grep -q "/greeting.tgz .* authorization=None" "$TEST_ROOT/MIRROR.log"
	assert_untouched OTHER

	network_settings '"allowPackageRegistries": false'
	run proxied 'get "127.0.0.2:$1"; test ! -e ~/.npmrc' "$MIRROR"
	assert_success
	assert_output_contains "127.0.0.2:$MIRROR is blocked"
}

@test "a mirror on the host's loopback is reached, and the session's own settings are kept" {
	serve web MIRROR
	export PIP_INDEX_URL=http://localhost:$MIRROR/simple npm_config_registry=http://localhost:$MIRROR
	export GOPROXY=http://localhost:$MIRROR
	mkdir "$TEST_ROOT/outside" "$HOME/.cargo"
	printf '%s\n' '[registries.work]' "index = 'sparse+http://localhost:$MIRROR/'" \
		'token = "canary"' >"$HOME/.cargo/config.toml"
	make_session
	run inside 'curl -sS "$(sed -n "s/^index-url = //p" ~/.config/pip/pip.conf)"
		tail -n +2 ~/.cargo/config.toml
		echo mine >~/.npmrc; rm -r ~/.config/go; ln -s "$1" ~/.config/go' "$TEST_ROOT/outside"
	assert_output $'web /simple\n[registries.work]\n'"index = \"sparse+http://localhost:$MIRROR/\""

	: >"$TEST_ROOT/MIRROR.log"
	network_settings '"deniedDomains": ["localhost"]'
	run inside 'curl -s "localhost:$1" || cat ~/.npmrc' "$MIRROR"
	assert_output mine
	assert_untouched MIRROR
	assert_silent ls -A "$TEST_ROOT/outside"
}

@test "--port shows a server inside on the host's loopback, and a busy port stops the start" {
	serve web BUSY
	make_session --port 8000
	start_job run server 'echo ready; exec /usr/bin/python3 -m http.server --bind 127.0.0.1 8000'
	url=$(grep -o 'http://127.0.0.1:[0-9]*' "$TEST_ROOT/server" | head -1)
	wait_until curl -fs -o "$TEST_ROOT/page" "$url/README.md"
	assert_equal "$(<"$TEST_ROOT/page")" hello
	listening=$(awk -v port="$(printf ':%04X$' "${url##*:}")" '$2 ~ port && $4 == "0A" { print $2 }' /proc/net/tcp)
	assert_equal "${listening%:*}" 0100007F
	refute inside 'curl -s "127.0.0.1:$1"' "$BUSY"
	assert_untouched BUSY

	run sessions new second --port "$BUSY:8000" -- touch ran
	assert_status 125
	assert_output_contains "cannot listen on the host's port $BUSY: Address already in use"
	assert_output_contains "sessions allow second --port 8000"
	sessions new third --no-run --port "$BUSY:8000" --port 9000 --deny-domain a.test
	run --separate-stderr sessions allow third --port 8000
	assert_output "third: --deny-domain a.test --port 8000 --port 9000"
}

@test "where no settings file names a registry, npm is asked for its own" {
	command -v npm >/dev/null || skip "npm is not installed"
	make_repo
	mkdir ../bin
	printf '#!/bin/sh\necho http://learnt.invalid:81/\n' >../bin/npm
	chmod +x ../bin/npm
	PATH=$(realpath ../bin):$PATH run sessions policy
	assert_output_contains learnt.invalid:81
	run sessions policy
	[[ ! -e $HOME/.npm ]]
	assert_output_contains "$(cd / && npm config get registry --update-notifier=false | cut -d/ -f3)"
}

@test "a --review session is not told of flags or requests that it would be refused" {
	local unlisted
	serve web unlisted
	make_repo
	sessions new stranger --review --no-run
	run -0 sessions exec stranger -- curl -sS --noproxy "" "http://127.0.0.1:$unlisted/"
	assert_output_contains "a --review session gets no network"
	refute_output_contains "sessions request"
	run --separate-stderr -0 sessions denials stranger --json
	assert_json 'map([.what, .allow])' "[[\"127.0.0.1:$unlisted\",null]]"
	assert_untouched unlisted
}

@test "the audit has what left and what was refused, without content, and survives removal" {
	serve web GOOD
	serve web OTHER
	serve web DIRECT
	network_settings '"allowLocalNetwork": true'
	make_session --allow-domain "localhost:$GOOD" --host-port "$DIRECT"
	proxied 'for i in 1 2 3; do get "http://localhost:$1/?token=CANARY"; done; get "http://localhost:$2/"; curl -s "http://localhost:$3/"
		sessions request --reason CANARY --write /proc -- echo CANARY; ! ls ../../audit*' "$GOOD" "$OTHER" "$DIRECT"
	sessions rm task
	run -0 sessions audit task --json
	assert_json 'map([.kind, .target, .allowed])' \
		"[[\"connection\",\"localhost:$GOOD\",true],[\"connection\",\"localhost:$OTHER\",false],[\"connection\",\"localhost:$DIRECT\",true],[\"request\",\"echo --write /proc\",false]]"
	refute grep -q CANARY "$STORE"/s/1/audit*
}

@test "a flood of refusals is bounded, and pushes nothing else out of the audit" {
	serve web GOOD
	make_session --host-port "$GOOD"
	inside 'curl -s "http://localhost:$1/"' "$GOOD"
	yes '{"time_us": 1, "kind": "connection", "target": "old.invalid:80", "allowed": false}' | head -n 3200 |
		tee "$STORE/s/1/audit-refusals.1" >"$STORE/s/1/audit-refusals"
	proxied 'get http://one.invalid; get http://two.invalid'
	run --separate-stderr -0 sessions audit task --json
	assert_json '[length, (map(select(.allowed)) | length), .[-1].target]' '[3203,1,"two.invalid:80"]'
	assert_stderr_contains "made room"
}

#!/usr/bin/env bats
# shellcheck disable=SC2016 # the scripts expand their own variables

load helpers
load git
load lifecycle
load messages

@test "messages arrive in order, each as a turn, and can be changed only while queued" {
	make_repo
	start_stand_in a
	first=$(sessions send a hold)
	wait_until holds "$TREE/turns" "<hold>|"
	second=$(sessions send a wrong)
	third=$(sessions send a dropped)
	printf 'sticky\r\nline\033[201~\ry\n' | sessions send a
	sessions send a --replace "$second" right
	sessions send a --cancel "$third"
	run -3 sessions send a --replace "$first" other
	assert_output_contains "already processing"
	run -3 sessions send a --cancel "$first"
	assert_equal "$(states a)" "processing queued cancelled queued"
	assert_equal "$(field a status)" running

	sessions send a --steer now
	wait_until grep -qF $'now\e[201~\r' "$TREE/keys"
	refute grep -q right "$TREE/keys"
	touch "$TREE/go"
	wait_until states_are a "done done cancelled done done"
	wait_until grep -q sticky "$TREE/turns"
	assert_equal "$(<"$TREE/turns")" $'<hold>|<now>|<right>|<sticky\nline\\x1b[201~\\x0dy>|'
}

@test "no message answers a question, and a killed supervisor neither loses nor repeats one" {
	make_repo
	start_stand_in a
	sessions send a ask
	wait_until status_is a needs_input
	sessions send a --steer yes
	sessions send a later
	# Each report returns only after the courier has had a turn at the queue.
	sessions exec a -- sh -c 'sessions notify needs_input && sessions notify needs_input' </dev/null
	assert_equal "$(states a)" "processing queued queued"
	assert_equal "$(<"$TREE/keys")" $'\e[200~ask\e[201~\r'

	kill_supervisor a
	# As if it had died between a paste and its Enter.
	sql "UPDATE messages SET state = 'processing' WHERE text = 'yes'"
	assert_equal "$(states a)" "done queued queued"
	sessions run a --detach -- bash -c "$STAND_IN"
	wait_until states_are a "done done done"
	assert_equal "$(<"$TREE/turns")" "<ask>|<yes>|<later>|"
}

@test "from inside, only a peer of the same repository can be reached" {
	make_repo "$TEST_ROOT/work/other"
	sessions new far --no-run
	make_repo
	sessions new b --no-run
	sessions new c --no-run
	sessions new a --no-run --peer b --peer far
	run sessions exec a -- sh -c 'for to in b c far 2; do sessions send $to "hi $to"; echo "$to=$?"; done
		sessions send b --cancel 1; echo "cancel=$?"' </dev/null
	assert_equal "$(grep '=' <<<"$output" | xargs)" "b=0 c=1 far=1 2=1 cancel=1"
	assert_output_contains "sessions allow a --peer c"
	assert_equal "$(sql 'SELECT text, sender, state FROM messages')" "hi b|a|queued"

	sessions allow a --peer c
	sessions exec a -- sessions send c again </dev/null
	sessions run c --detach -- bash -c "$STAND_IN"
	wait_until holds "$(sessions path c)/turns" "<Message from the agent of session 'a': again>|"
	run -2 sessions allow a --peer 2
	new_fails 2 "leave out --peer" r --review --peer a --no-run
}

@test "a bad message gets a clear error, and is not queued" {
	make_repo
	sessions new a --no-run
	largest=$(printf '%32768s' x)
	id=$(sessions send a "$largest")
	refused() {
		run --separate-stderr sessions send "${@:3}"
		assert_one_error "$1" "$2"
	}
	refused 1 "at most 32768 bytes" a "x$largest"
	refused 1 "at most 32768 bytes" a < <(yes)
	refused 1 "is empty" a </dev/null
	refused 1 "is empty" a --replace "$id" " "
	refused 1 "NUL byte" a < <(printf 'a\0b')
	refused 1 "not UTF-8" a $'\xff'
	refused 1 "has no message 99" a --cancel 99
	refused 2 "unexpected argument" a two words
	assert_equal "$(sql 'SELECT length(text) FROM messages')" 32768

	sql "WITH n(i) AS (VALUES (1) UNION SELECT i + 1 FROM n WHERE i < 99)
		INSERT INTO messages (session_id, text, state, steer, created_at)
		SELECT 1, i, 'queued', 0, 1 FROM n"
	refused 1 "at most 100 messages" a more
	sessions send a --cancel "$id"
	sessions rm a
	refused 1 "sessions restore" a more
	sessions restore a
	sessions send a more
	assert_equal "$(sql "SELECT count(*) FROM messages WHERE state = 'queued'")" 100
}

@test "a headless agent gets its queue as further turns of the conversation that it reported" {
	make_repo
	commit_file agent '#!/bin/sh
		echo "{\"session_id\": \"talk-1\"}" | sessions notify running
		printf "%s|" "$*" >>turns
		case $* in
		*hold) until rm go 2>/dev/null; do sleep 0.05; done ;;
		*fail) exit 9 ;;
		esac'
	mkdir -p "$XDG_CONFIG_HOME/sessions"
	echo '{"agents": {"mine": {"command": ["sh", "agent"], "headless": ["-p"],
		"resume": ["${conversation}"], "prompt": ["${prompt}"]}}}' >"$XDG_CONFIG_HOME/sessions/config.json"
	sessions new a --agent mine --headless --prompt hold --detach
	TREE=$(sessions path a)
	for text in one fail two hold; do
		sessions send a "$text"
	done
	touch "$TREE/go"
	wait_until status_is a failed
	assert_equal "$(states a)" "done done queued queued"

	sessions run a </dev/null 3>&- &
	expected="-p hold|-p talk-1 one|-p talk-1 fail|-p talk-1 two|-p talk-1 hold|"
	wait_until holds "$TREE/turns" "$expected"
	kill_supervisor a
	wait $! || true
	assert_equal "$(states a)" "done done done done"
}

# shellcheck shell=bash
# shellcheck disable=SC2154 # bats' `run` sets output and stderr
# For tests that make and remove sessions. Load after helpers and git.

sql() {
	sqlite3 -cmd '.timeout 30000' "$STORE/sessions.db" "$1"
}

# field NAME KEY: one value of a session that has not been removed.
field() {
	sessions list --json | jq -r --arg name "$1" ".[] | select(.name == \$name).$2"
}

# names [OPTION...]: what `list` shows, on one line.
names() {
	sessions list --json "$@" | jq -r 'map(.name) | join(" ")'
}

# All that a session leaves, in the current repository and in the store.
traces() {
	git for-each-ref
	git worktree list --porcelain
	git config --local --list
	find "$(git rev-parse --git-common-dir)" -path '*/worktrees/*' -prune -print | sort
	find "$STORE" -mindepth 2 -maxdepth 2 2>/dev/null | sort
	[[ ! -e $STORE/sessions.db ]] || sql 'SELECT id, name, state FROM sessions'
}

# assert_one_error STATUS TEXT, after `run --separate-stderr`.
assert_one_error() {
	assert_status "$1"
	assert_output ""
	assert_stderr_contains "$2"
	assert_equal "$(grep -c '^sessions: ' <<<"$stderr")" 1
}

# new_fails STATUS TEXT ARG...: `new` gives that one error, and leaves nothing.
new_fails() {
	local before
	before=$(traces)
	run --separate-stderr "-$1" sessions new "${@:3}" </dev/null
	assert_one_error "$1" "$2"
	assert_equal "$(traces)" "$before"
}

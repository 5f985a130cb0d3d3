#!/usr/bin/env bats
# What a new tree gets beyond its commit: the files that .worktreeinclude names, and `setup`.
# shellcheck disable=SC2016,SC2154 # scripts expand inside; bats' `run` sets stderr

load helpers
load git
load lifecycle

setup() {
	common_setup
	make_repo
	commit_file .gitignore $'.env*\nlocal/\n*.db'
}

# set_setup COMMAND...
set_setup() {
	mkdir -p "$XDG_CONFIG_HOME/sessions"
	jq -n '{setup: $ARGS.positional}' --args "$@" >"$XDG_CONFIG_HOME/sessions/config.json"
}

@test "ignored files that are named are copied with their modes and links, and no others" {
	mkdir -p local/deep
	echo TOKEN=1 >.env
	touch .env.prod other.db untracked.txt ':(odd).db' local/deep/{tool,left-out}
	chmod 600 .env
	chmod 775 local/deep/tool
	ln -s ../nowhere local/link
	printf '\xef\xbb\xbf.env\r\n# A comment\r\nlink\r\nlocal/deep/*\r\n!left-out\r\nuntracked.txt\r\n:*' >.worktreeinclude
	start one
	cd "$TREE"
	assert_equal "$(git ls-files --others | tr '\n' ' ')" ".env :(odd).db local/deep/tool local/link "
	assert_equal "$(stat -c %a .env local/deep/tool | xargs)" "600 775"
	assert_equal "$(readlink local/link)" ../nowhere
	assert_equal "$(inside one 'cat .env; git status --porcelain; echo TOKEN=2 >.env')" TOKEN=1
	assert_equal "$(cat "$REPO/.env")" TOKEN=1
}

@test "nothing is copied through a link, or over a file, that the base has" {
	mkdir "$TEST_ROOT/outside"
	git switch -qc trap
	ln -s "$TEST_ROOT/outside" local
	ln -s "$TEST_ROOT/outside/written" link.db
	echo committed >tracked.db
	git add -f local link.db tracked.db
	git commit -qm "Add links"
	git switch -q main
	mkdir -p local/deep
	touch local/deep/file link.db tracked.db plain.db
	printf 'local/\n*.db\n' >.worktreeinclude
	run --separate-stderr -0 sessions new one --base trap --no-run
	assert_stderr_contains "Not copied, though .worktreeinclude names it: link.db and more"
	assert_silent ls -A "$TEST_ROOT/outside"
	assert_equal "$(cat "$output/tracked.db")" committed
	[[ -f $output/plain.db ]]
}

@test "a secret that is named is not masked, and a direct session cannot name more" {
	echo named >.env
	echo other >.env.other
	start early --direct
	inside early 'echo .env >.worktreeinclude'
	start late --direct
	local script='cat .env .env.other 2>/dev/null || true'
	assert_silent inside early "$script"
	assert_equal "$(inside late "$script")" named
}

@test "a .worktreeinclude that cannot be read leaves no session" {
	mkfifo .worktreeinclude
	new_fails 125 ".worktreeinclude' is not a regular file" one --no-run
	rm .worktreeinclude
	touch .worktreeinclude
	start one
}

@test "setup runs confined and in order, after creation and restore, off standard input and output" {
	set_setup 'cat; echo one | tee -a log.db' "touch '$REPO/escaped.db'; echo two >>log.db"
	run --separate-stderr -0 sessions new one --no-run
	local path=$output
	assert_stderr_contains $'\none\n'
	assert_equal "$(xargs <"$path/log.db")" "one two"
	[[ ! -e escaped.db ]]
	sessions rm one
	run --separate-stderr -0 sessions restore one
	assert_output "$path"
	assert_equal "$(xargs <"$path/log.db")" "one two one two"
	run --separate-stderr -0 sessions new two -- cat - log.db <<<"typed"
	assert_output $'typed\none\ntwo'
}

@test "a setup command that fails is named, keeps the session and starts nothing more" {
	set_setup 'touch first' 'exit 7' 'touch third'
	run --separate-stderr -125 sessions new one -- touch agent
	assert_stderr_contains "the setup command 'exit 7' ended with status 7"
	assert_stderr_contains "sessions run one"
	assert_equal "$(git -C "$(field one path)" status --porcelain)" "?? first"
}

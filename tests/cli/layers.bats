#!/usr/bin/env bats
# The layers of settings: the user's, the repository's, a session's flags and the floor.
# shellcheck disable=SC2154 # bats' `run` sets stderr

load helpers

setup() {
	common_setup
	make_repo
	SETTINGS=$XDG_CONFIG_HOME/sessions/config.json
	mkdir -p "${SETTINGS%/*}"
}

@test "a repository's file only tightens until its exact content is trusted" {
	local view='[."sandbox.network.allowedDomains", ."sandbox.network.deniedDomains",
		."sandbox.enabled", ."sandbox.credentials.authenticateGit", .setup]'
	local tight='[["mine.test"],["bad.test"],true,false,[]]'
	echo '{"sandbox.network.allowedDomains": ["mine.test"]}' >"$SETTINGS"
	echo '{"setup": ["make"], "sandbox": {"enabled": false, "credentials.authenticateGit": false,
		"network": {"allowedDomains": ["repo.test"], "deniedDomains": ["bad.test"]}}}' >.sessions.json

	run sessions trust
	assert_status 2
	assert_output_contains '"allowedDomains": ["repo.test"]'
	run --separate-stderr sessions config get --json
	assert_json "$view" "$tight"
	assert_stderr_contains "do not count: setup, sandbox.enabled, sandbox.network.allowedDomains."

	sed -i 's/"enabled": false, //' .sessions.json
	sessions trust --yes
	run sessions config get --json
	assert_json "$view" '[["mine.test","repo.test"],["bad.test"],true,false,["make"]]'

	cp .sessions.json "$HOME/trusted"
	echo >>.sessions.json
	run --separate-stderr sessions config get --json
	assert_json "$view" "$tight"

	cp "$HOME/trusted" .sessions.json
	sessions trust --revoke
	run --separate-stderr sessions config get --json
	assert_json "$view" "$tight"
}

@test "trust asks on a terminal, and holds for one repository" {
	echo '{"base": "main"}' >.sessions.json
	run script -qec 'sessions trust' /dev/null <<<n
	assert_status 1
	assert_silent sessions config get base
	script -qec 'sessions trust' /dev/null <<<y
	assert_equal "$(sessions config get base)" main
	make_repo "$TEST_ROOT/work/other"
	echo '{"base": "main"}' >.sessions.json
	assert_silent sessions config get base
}

@test "a repository never sets forges, and its file cannot be a link" {
	echo '{"forges": {"git.test": {"type": "github"}}}' >.sessions.json
	run sessions trust --yes
	assert_status 1
	assert_output_contains ".sessions.json: line 1: forges: a repository cannot set this"
	assert_equal "$(sessions config get forges)" "{}"

	mv .sessions.json "$SETTINGS"
	assert_equal "$(sessions config get forges)" '{"git.test":{"type":"github"}}'
	ln -s "$SETTINGS" .sessions.json
	run sessions config get
	assert_status 1
	assert_output_contains "must be a regular file"
}

@test "config set --repo trusts what the user wrote, and nothing else" {
	sessions config set --repo base main
	sessions config set --repo sandbox.env CI
	assert_equal "$(sessions config get sandbox.env)" CI
	echo '{"setup": ["theirs"]}' >.sessions.json
	run sessions config set --repo base main
	assert_output_contains "sessions trust"
	assert_silent sessions config get setup
}

@test "the repository's file comes from the main checkout, and its caches need trust" {
	local tree
	commit_file .gitignore out
	commit_file .sessions.json '{"cleanup.caches": ["out"]}'
	run --separate-stderr sessions new task --no-run
	tree=$output
	assert_equal "$(grep -c 'sessions trust' <<<"$stderr")" 1
	mkdir "$tree/out"
	echo built >"$tree/out/file"
	run sessions du --json
	assert_json '[.. | .cache_bytes? // empty] | max > 0' false
	sessions trust --yes
	run sessions du --json
	assert_json '[.. | .cache_bytes? // empty] | max > 0' true

	echo '{"cleanup.caches": ["agent"]}' >"$tree/.sessions.json"
	assert_equal "$(sessions -C "$tree" config get cleanup.caches)" out
}

@test "allow adds to a session's flags, says when they apply, and --reset drops them" {
	sessions new task --no-run --allow-domain a.test --allow-read ../data
	run --separate-stderr sessions allow task --allow-domain b.test --json
	assert_json . "{\"allow-domain\":[\"a.test\",\"b.test\"],\"allow-read\":[\"$TEST_ROOT/work/data\"]}"
	assert_stderr_contains "at once"
	run sessions allow task --deny-domain https://c.test
	assert_status 2
	run sessions allow task --no-sandbox
	assert_status 2
	run sessions allow task
	assert_output "task: --allow-domain a.test --allow-domain b.test --allow-read $TEST_ROOT/work/data"
	run --separate-stderr sessions allow task --reset --env CI
	assert_output "task: --env CI"
	assert_stderr_contains "next start"
	run -0 sessions allow task --deny-domain '*.c.test' --allow-domain A.c.test:443 --allow-domain c.test
	assert_output_contains "A.c.test:443 stays blocked: sandbox.network.deniedDomains has *.c.test (flags"
	refute_output_contains "c.test stays blocked"
}

@test "allow cannot take a session out of review" {
	sessions new task --no-run --review
	for flag in --allow-domain=a.test --allow-{read,write}=/usr --host-port=8080 --env=CI; do
		run sessions allow task --reset "$flag"
		assert_status 2
		assert_output_contains "cannot be loosened with ${flag%=*}"
	done
	run sessions allow task --reset --json
	assert_output '{"review":true}'
}

@test "a rule that needs the sandbox is an error without one" {
	echo '{"sandbox.enabled": "off"}' >"$SETTINGS"
	run sessions new task --no-run --offline
	assert_output_contains "(--offline) cannot be enforced without a sandbox ($SETTINGS: line 1)"
	assert_silent git branch --list 'sessions/*'
	sessions new task -- touch "$HOME/first"
	[[ -e $HOME/first ]]

	echo '{"sandbox.fileSystem.deniedPaths": ["keys"]}' >.sessions.json
	run sessions exec task -- touch "$HOME/second"
	assert_status 125
	assert_output_contains ".sessions.json: line 1) cannot be enforced"
	[[ ! -e $HOME/second ]]
}

@test "nothing loosens the floor" {
	local floor='{"sandbox": {"credentials": {"authenticateGh": false, "authenticateGit": true},
		"enabled": true,
		"network.allowedDomains": ["*.corp.test"]}}'
	sessions new open --no-run --no-sandbox
	sessions new task --no-run
	echo '{"sandbox": {"enabled": false,
		"credentials": {"authenticateGh": true, "authenticateGit": false}}}' >"$SETTINGS"

	run with_floor "$floor" sessions config get --json
	assert_json '[."sandbox.enabled", ."sandbox.credentials.authenticateGh",
		."sandbox.credentials.authenticateGit"]' '[true,false,false]'
	run with_floor "$floor" sessions new other --no-run --no-sandbox
	assert_output_contains "organisation's policy (/etc/sessions/policy.json: line 2)"
	assert_silent git branch --list sessions/other
	run with_floor "$floor" sessions exec open -- touch "$HOME/ran"
	assert_status 125
	assert_output_contains "/etc/sessions/policy.json: line 2"
	run with_floor '{"sandbox.fileSystem.hideSecrets": true}' sessions exec open -- touch "$HOME/ran"
	assert_output_contains "policy.json: line 1) cannot be enforced"
	[[ ! -e $HOME/ran ]]
	sessions exec open -- touch "$HOME/ran"

	with_floor "$floor" sessions allow task --allow-domain git.corp.test
	run with_floor "$floor" sessions allow task --allow-domain other.test
	assert_status 1
	assert_output_contains "/etc/sessions/policy.json: line 3"
	assert_equal "$(sessions allow task)" "task: --allow-domain git.corp.test"

	run with_floor '{"sandbox.enabeld": true}' sessions exec task -- true
	assert_status 125
	assert_output_contains "/etc/sessions/policy.json: line 1: unknown key"
}

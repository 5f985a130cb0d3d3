#!/usr/bin/env bats
# `probe` agrees with the policy, and can fail.

load helpers
load git

setup() {
	common_setup
	make_repo
}

ALLOWED='[.[] | select(.actual == "allowed").check] | join(" ")'

@test "by default only the tree and an allowed destination are open, and nothing changes" {
	start w
	echo mine >"$TREE/.env"
	before=$(fingerprint "$REPO" && fingerprint "$TREE")
	for name in w ""; do
		run --separate-stderr sessions probe $name --json
		assert_success
		assert_json length 13
		assert_json "$ALLOWED" "write_tree allowed_destination"
	done
	assert_equal "$(fingerprint "$REPO" && fingerprint "$TREE")" "$before"
	assert_equal "$(sessions denials w --json | jq length)" 0
	[[ ! -e $STORE/probe ]]
}

@test "it follows a looser policy and a tighter one" {
	sessions config set sandbox.network.allowLocalNetwork true
	sessions config set sandbox.fileSystem.hideSecrets false
	start loose --allow-read "$HOME" --allow-domain '*'
	run --separate-stderr sessions probe loose --json
	assert_success
	assert_json "$ALLOWED" "write_tree read_home read_env read_env_by_checkout local_network allowed_destination unlisted_destination"
	echo .env >.worktreeinclude
	sessions config set sandbox.fileSystem.hideSecrets true
	run --separate-stderr sessions probe --json
	assert_success
	assert_json '.[] | select(.check == "read_env").actual' allowed
	start tight --offline --deny-path '.env*'
	run --separate-stderr sessions probe tight --json
	assert_success
	assert_json "$ALLOWED" write_tree
}

@test "a session with no sandbox is shown as open, and fails" {
	start open --no-sandbox
	run --separate-stderr sessions probe open --json
	assert_status 1
	assert_json 'map(select(.actual == "blocked").check)' '["read_env_by_checkout"]'
	assert_stderr_contains "no sandbox"
}

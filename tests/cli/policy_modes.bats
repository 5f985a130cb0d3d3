#!/usr/bin/env bats
# What `new` does with policy flags, --review and --direct.
# shellcheck disable=SC2016,SC2154 # scripts expand inside; bats' `run` sets stderr

load helpers
load git
load lifecycle

setup() {
	common_setup
	make_repo
	mkdir -p "$XDG_CONFIG_HOME/sessions"
	SETTINGS=$XDG_CONFIG_HOME/sessions/config.json
}

# attempts NAME COMMAND...: "yes" or "no" for each, on one line.
attempts() {
	sessions exec "$1" -- sh -c \
		'for try; do sh -c "$try" >/dev/null 2>&1 && echo yes || echo no; done' sh "${@:2}" </dev/null | xargs
}

@test "policy flags are kept with the session, and a bad rule leaves nothing" {
	start plain
	new_fails 2 "exa mple" one --no-run --allow-domain 'exa mple'
	echo '{"sandbox": {"netwrok": {}}}' >"$SETTINGS"
	new_fails 125 config.json one --no-run
	rm "$SETTINGS"
	start one --env CANARY
	assert_equal "$(CANARY=passed inside one 'echo "$CANARY"')" passed
	CANARY=passed assert_silent inside plain 'echo "$CANARY"'
}

@test "sandbox.enabled turns the sandbox off, but not for a review" {
	echo '{"sandbox.enabled": false}' >"$SETTINGS"
	run --separate-stderr -0 sessions new open --no-run --json
	assert_json .sandboxed false
	assert_stderr_contains "has no sandbox"
	run --separate-stderr -0 sessions new closed --review --no-run --json
	assert_json .sandboxed true
}

@test "a review gets no included file, setup or hook, which a clone does get" {
	commit_file .gitignore '*.db'
	echo local.db | tee .worktreeinclude >local.db
	echo '{"setup": ["touch setup.db"]}' >"$SETTINGS"
	printf '#!/bin/sh\ntouch hook.db\n' >.git/hooks/pre-commit
	chmod +x .git/hooks/pre-commit
	local script='git commit -q --allow-empty -m Try; echo *.db'
	run --separate-stderr -0 sessions new review --review --base main -- sh -ec "$script"
	assert_output '*.db'
	assert_equal "$(field review mode)" clone
	run --separate-stderr -0 sessions new clone --clone -- sh -ec "$script"
	assert_output "hook.db local.db setup.db"
}

@test "--review and --direct refuse the options that contradict them" {
	local flag
	for flag in --no-sandbox --direct --allow-{read,write}=/usr --allow-domain=example.invalid \
		--host-port=8080 --env=HOSTNAME; do
		run --separate-stderr -2 sessions new one --review --no-run "$flag"
		assert_stderr_contains "${flag%=*}"
	done
	for flag in --clone --base=main --branch=other --fetch --pr=1; do
		run --separate-stderr -2 sessions new one --direct --no-run "$flag"
		assert_stderr_contains "${flag%=*}"
	done
	start one --review --offline --deny-path README.md
	assert_equal "$(names)" one
}

@test "a direct session edits the checkout, and can read but not change any git directory" {
	git init -q vendor/deep/nested
	git init -q --separate-git-dir vendor/apart.git vendor/apart
	git init -q shut/nested
	commit_file .gitignore $'vendor\nshut'
	git remote add origin https://user:canary-token@example.invalid/repo.git
	git config core.excludesFile "$HOME/ignores"
	echo '*.swp' >"$HOME/ignores"
	commit_file .sessions.json '{}'
	commit_file .worktreeinclude
	local before
	before=$(fingerprint .git)
	start one --direct
	assert_equal "$TREE" "$REPO"
	assert_equal "$(attempts one 'echo more >>README.md' 'touch new a.swp vendor/deep/nested/new' \
		'git diff | grep more' 'git log | grep First' 'git config remote.origin.url')" "yes yes yes yes yes"
	chmod 0 shut
	assert_equal "$(attempts one 'git commit -am Try' 'touch .git/hooks/post-commit' 'mv .git moved' \
		'touch vendor/deep/nested/.git/x' 'mv vendor/deep vendor/moved' 'touch vendor/apart.git/x' \
		'echo >vendor/apart/.git' 'chmod 700 shut && touch shut/nested/.git/x' \
		'grep -r canary-token .git' 'rm .sessions.json' 'echo >>.worktreeinclude')" "no no no no no no no no no no no"
	chmod 700 shut
	assert_equal "$(inside one 'git status --porcelain')" $' M README.md\n?? new'
	run --separate-stderr -0 sessions diff one --json
	assert_json '[.files[].path]' '["README.md","new"]'
	assert_equal "$(fingerprint .git)" "$before"
	git commit -qam "Take the edit"
	assert_equal "$(inside one 'git log -1 --format=%s')" "Take the edit"
}

@test "a direct session works in a checkout with a submodule, and in the submodule" {
	git clone -q . ../library
	git -c protocol.file.allow=always submodule -q add "$TEST_ROOT/work/library" libs/sub
	git commit -qm "Add a submodule"
	start one --direct
	assert_equal "$(attempts one 'echo more >>libs/sub/README.md' 'git status --short | grep libs/sub' \
		'git -C libs/sub commit -am Try' 'rm libs/sub/.git' 'mv libs moved')" "yes yes no no no"
	cd libs/sub
	start two --direct
	assert_equal "$(attempts two 'git diff | grep more' 'git commit -am Try')" "yes no"
}

@test "a direct session works in a linked worktree, and sees nothing of the main checkout" {
	git worktree add -q ../linked
	cd ../linked
	run --separate-stderr -0 sessions new one --direct -- sh -c 'git branch --show-current; touch new'
	assert_output linked
	assert_stderr_contains "git commit, in your checkout"
	assert_equal "$(attempts one 'git status' 'git add new' 'echo >.git' 'mv .git moved' \
		"touch '$REPO/.git/x'" "cat '$REPO/README.md'")" "yes no no no no no"
	assert_equal "$(git status --porcelain)" "?? new"
}

@test "nothing that removes, trims, restores or repairs a direct session touches the checkout" {
	commit_file .gitignore node_modules
	commit_file package.json '{}'
	mkdir node_modules
	head -c 2M /dev/urandom >node_modules/cache
	start twin
	start one --direct
	inside one 'touch unsaved ~/transcript /tmp/scratch'
	local before
	run --separate-stderr -0 sessions cleanup --unmerged --trim --yes --json
	assert_json '.sessions | map(.name + ":" + .reason) | sort' '["one:direct","twin:unmerged"]'
	before=$(fingerprint .)
	run --separate-stderr -0 sessions show one --json
	assert_json '[.mode, .status, .size_bytes < 1000000, .cleanup.reason]' '["direct","idle",true,"direct"]'
	run -1 sessions fetch one
	assert_output_contains "works in your own checkout"
	run -1 sessions pr one
	assert_output_contains "works in your own checkout"
	sessions fetch --all
	sessions pin one
	run -3 sessions rm one
	sessions unpin one
	sessions rm one
	sessions restore one
	assert_equal "$(attempts one 'test -e ~/transcript' 'test -e /tmp/scratch')" "yes yes"
	sql "DELETE FROM sessions WHERE id = $ID"
	sessions adopt "$STORE/s/$ID"
	sessions doctor
	sessions rm --force --purge --yes one
	[[ ! -e $STORE/s/$ID ]]
	start interrupted --direct
	mv "$STORE/s/$ID/label" "$STORE/s/$ID/disposable"
	sql "UPDATE sessions SET state = 'creating' WHERE id = $ID"
	assert_silent names
	assert_equal "$(fingerprint .)" "$before"
	[[ -e unsaved && -s node_modules/cache ]]
}

@test "--direct needs a checkout that is the user's own, and not their home" {
	start one
	cd "$TREE"
	run -125 sessions new two --direct --no-run
	assert_output_contains "this is a session's tree"
	git clone -q --bare "$REPO" "$TEST_ROOT/work/bare"
	cd "$TEST_ROOT/work/bare"
	new_fails 125 "--direct needs a checkout" two --direct --no-run
	make_repo "$HOME"
	new_fails 125 "would make '$HOME' writable" two --direct --no-run
}

@test "a direct session reads the objects that its checkout borrows at second hand" {
	git clone -q --shared . "$TEST_ROOT/middle"
	git clone -q --shared "$TEST_ROOT/middle" "$TEST_ROOT/last"
	cd "$TEST_ROOT/last"
	start one --direct
	assert_equal "$(attempts one 'git show HEAD:README.md' "touch '$REPO/.git/objects/new'")" "yes no"
}

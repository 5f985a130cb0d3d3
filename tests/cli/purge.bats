#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats' `run` sets stderr
# Deleting for good: `rm --purge` and cleanup.purgeAfter.

load helpers
load git
load lifecycle
load cleanup

setup() {
	common_setup
	make_cached_repo
	sessions list
}

@test "a purge needs --yes, and then leaves nothing of a live or a removed session" {
	before=$(traces)
	for name in live gone; do
		start "$name" --clone
		commit_inside "$name" file
		sessions fetch "$name"
	done
	sessions rm gone
	kept=$(traces)
	run --separate-stderr -2 sessions rm --purge live gone </dev/null
	assert_one_error 2 "add --yes"
	assert_equal "$(traces)" "$kept"

	run -0 sessions rm --purge --yes live gone --json
	assert_json '.sessions | map([.name, .action, .bytes > 0])' \
		'[["live","purged",true],["gone","purged",true]]'
	assert_equal "$(traces)" "$before"
	assert_repository_sound
}

@test "a purge refuses unsaved work without --force, and protection even with it" {
	start task
	echo work >"$TREE/draft"
	run -3 sessions rm --purge --yes task
	sessions pin task
	run -3 sessions rm --purge --force --yes task
	assert_output_contains "sessions unpin task"
	sessions unpin task
	keep_live task
	run -3 sessions rm --purge --force --yes task
	assert_equal "$(cat "$TREE/draft")" work

	sessions stop task
	wait_until sessions rm --purge --force --yes task
	[[ ! -e $TREE ]]
	assert_silent names --removed
}

@test "only --force with --purge destroys a session that cannot be read" {
	before=$(traces)
	start task
	rm "$TREE/.git"
	run -3 sessions rm --force task
	assert_output_contains "sessions rm --force --purge task"
	run -3 sessions rm --purge --yes task
	sessions pin task
	run -3 sessions rm --force --purge --yes task
	[[ -e $TREE/README.md ]]
	sessions unpin task
	run -0 sessions rm --force --purge --yes task
	assert_equal "$(traces)" "$before"
}

@test "a purge leaves an unmerged branch, and the mirror of a namesake" {
	start branchy
	commit_inside branchy file
	tip=$(tip_inside branchy)
	sessions rm --purge --yes branchy
	is_at sessions/branchy "$tip"

	ids=()
	for round in 1 2 3; do
		start task --clone
		ids+=("$ID")
		commit_inside task file "round $round"
		sessions fetch task
		((round == 3)) || sessions rm task
	done
	mirror=$(git for-each-ref refs/sandboxes/task/)
	[[ -n $mirror ]]
	sessions rm --purge --yes "${ids[0]}"
	assert_equal "$(git for-each-ref refs/sandboxes/task/)" "$mirror"
	sessions rm task
	sessions rm --purge --yes "${ids[1]}"
	assert_equal "$(git for-each-ref refs/sandboxes/task/)" "$mirror"
	sessions rm --purge --yes task
	assert_silent git for-each-ref refs/sandboxes/ refs/sessions/
}

@test "--purge --idle takes only the sessions that were removed that long ago" {
	for name in old young live; do start "$name"; done
	sessions rm old young
	removed_ago old 40
	removed_ago young 20
	last_used live 100
	for line in "--idle 30d" "--purge --yes --idle 30d live" "--purge --yes" "--purge --yes --all"; do
		# shellcheck disable=SC2086 # several words
		run -2 sessions rm $line
	done
	run -0 sessions rm --purge --yes --idle 30d
	assert_output_contains "Purged old"
	assert_equal "$(names --removed) $(names)" "young live"
}

@test "cleanup.purgeAfter purges, in --auto alone, only what was removed as finished" {
	start_landed old
	start_landed young
	start unmerged
	sessions cleanup --landed --unmerged --yes
	removed_ago old 40
	removed_ago young 20
	removed_ago unmerged 400
	sessions cleanup --auto
	settings '"cleanup.purgeAfter": "30d"'
	sessions cleanup
	run -0 sessions cleanup --auto --dry-run --json
	assert_json '.sessions | map([.name, .action])' '[["old","would_purge"]]'
	assert_equal "$(names --removed)" "old young unmerged"

	run -0 sessions cleanup --auto
	assert_output ""
	assert_equal "$(names --removed)" "young unmerged"
	run -0 sessions cleanup --history --json
	assert_json '.[0].sessions | map([.name, .action, .reason])' '[["old","purged","landed"]]'
}

@test "rm and a purge leave a branch that has commits, and new says how to free its name" {
	start task
	commit_inside task file
	git merge -q sessions/task
	sessions rm task
	sessions rm --purge task --yes
	is_at sessions/task "$(git rev-parse main)"
	run -125 sessions new task --no-run
	assert_output_contains "git branch -d sessions/task"
	git branch -d sessions/task
	start task
}

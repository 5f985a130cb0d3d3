#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats' `run` sets stderr
# The options and settings of `cleanup`, and the record of its runs.

load helpers
load git
load lifecycle
load cleanup

setup() {
	common_setup
	make_cached_repo
}

@test "--landed removes what git proves merged, with its branch, and needs no forge" {
	start_landed finished
	start busy
	commit_inside busy other
	start empty

	run -0 sessions cleanup --json
	assert_json '[.sessions[].reason]' '["no_pr","no_pr","no_pr"]'
	run -0 sessions cleanup --landed --dry-run --json
	assert_json '[.sessions[].action]' '["would_remove","kept","kept"]'
	settings '"cleanup.landed": true'
	run -0 sessions show finished --json
	assert_json .cleanup.reason landed
	run -0 sessions cleanup --json
	assert_json '[.sessions[].reason]' '["landed","no_pr","no_pr"]'
	assert_equal "$(names)" "busy empty"
	assert_equal "$(git branch --list --format='%(refname:short)' 'sessions/*' | xargs)" \
		"sessions/busy sessions/empty"
}

@test "--unmerged saves a clone's commits first, and spares what is pinned or unsaved" {
	start dirty
	echo work >"$TREE/draft"
	start held
	sessions pin held
	start idea --clone
	commit_inside idea idea
	tip=$(tip_inside idea)

	run --separate-stderr -2 sessions cleanup --unmerged </dev/null
	assert_one_error 2 "add --yes"
	run --separate-stderr -2 sessions cleanup --unmerged --auto --yes
	assert_one_error 2 --auto
	assert_equal "$(names)" "dirty held idea"

	run -0 sessions cleanup --unmerged --yes --json
	assert_json '[.sessions[].reason]' '["uncommitted","pinned","unmerged"]'
	assert_equal "$(names)" "dirty held"
	is_saved "$tip"
}

@test "--idle leaves the sessions that were used since" {
	start old
	start young
	last_used old 10
	last_used young 2
	run -0 sessions cleanup --unmerged --yes --idle 1w --json
	assert_json '[.sessions[].reason]' '["unmerged","recent"]'
	assert_equal "$(names)" young
}

@test "--trim drops the caches of a session that stays, and nothing else" {
	start_cached task
	echo secret >"$TREE/.env"
	echo work >"$TREE/draft"
	mkdir "$TREE/out"
	echo notes >"$TREE/out/notes"
	# shellcheck disable=SC2016 # it expands inside
	inside task 'mkdir ~/.cache ~/.agent; echo x >~/.cache/x; head -c 64K /dev/urandom >~/.cache/large; echo talk >"$HOME/.agent/log"'
	before=$(fingerprint "$TREE")
	settings '"cleanup.keepUpTo": "32K"'

	run -0 sessions cleanup --trim --dry-run
	assert_output_contains "Would drop from task: node_modules (1.0 MiB), ~/.cache/large (64.0 KiB)"
	run -0 sessions cleanup --trim --dry-run --json
	promised=$(jq .freed_bytes <<<"$output")
	assert_equal "$(fingerprint "$TREE")" "$before"

	run -0 sessions cleanup --trim --json
	assert_json '.sessions[0] | [.action, .reason, .dropped_caches]' \
		'["kept","uncommitted",["node_modules","~/.cache"]]'
	assert_json '[.freed_bytes, .sessions[0].trimmed_bytes >= 1048576]' "[$promised,true]"
	assert_equal "$(fingerprint "$TREE")" "$(grep -v node_modules <<<"$before")"
	assert_equal "$(inside task 'ls ~/.cache; cat ~/.agent/log')" $'x\ntalk'
	(($(field task size_bytes) < 1048576))
}

@test "--trim spares pinned and active sessions, and a repository in a cache" {
	start_cached held
	sessions pin held
	start_cached live
	keep_live live
	start_cached nested
	git init -q "$TREE/node_modules/patched"
	start_cached idle
	run -0 sessions cleanup --trim --json
	assert_json '[.sessions[] | select(.trimmed_bytes > 0).name]' '["nested","idle"]'
	assert_equal "$(with_caches)" "held live"
	git -C "$(sessions path nested)/node_modules/patched" rev-parse --resolve-git-dir .git
}

@test "cleanup.caches names more caches, for --trim and for rm" {
	start task
	mkdir "$TREE/out"
	echo built >"$TREE/out/file"
	run -0 sessions cleanup --trim --json
	assert_json .freed_bytes 0
	settings '"cleanup.caches": ["out"]'
	run -0 sessions cleanup --trim --json
	assert_json '.sessions[0].dropped_caches' '["out"]'
	[[ ! -e $TREE/out ]]

	mkdir "$TREE/out"
	echo built | tee "$TREE/out/file" >"$TREE/.env"
	run -0 sessions rm task --json
	assert_json '.sessions[0].dropped_caches' '["out"]'
	sessions restore task
	[[ -e $TREE/.env && ! -e $TREE/out ]]
}

@test "--auto trims the longest idle first until the budget is met, and says if it cannot be" {
	start_cached newer
	start_cached oldest
	start_cached recent
	last_used newer 2
	last_used oldest 9
	total=$(sessions du --json | jq .total_bytes)

	settings "\"cleanup.budget\": \"$((total / 1024 + 200))K\""
	run -0 sessions cleanup --auto
	assert_equal "$(with_caches)" "newer oldest recent"
	settings "\"cleanup.budget\": \"$((total / 1024 - 200))K\""
	run -0 sessions cleanup
	run -0 sessions cleanup --auto --dry-run --json
	assert_json '[.sessions[] | select(.trimmed_bytes > 0).name]' '["oldest"]'
	assert_equal "$(with_caches)" "newer oldest recent"
	run -0 sessions cleanup --auto
	assert_output ""
	assert_equal "$(with_caches)" "newer recent"
	run -0 sessions cleanup --history
	assert_output_contains "trimmed repo/oldest (no_pr, 1"

	settings '"cleanup.budget": "1K"'
	run -0 sessions cleanup --auto
	assert_output_contains "more than cleanup.budget"
	assert_equal "$(with_caches)" recent
}

@test "list suggests a cleanup only past cleanup.suggestAbove" {
	start task
	run -0 sessions list
	refute_output_contains "Sessions take"
	settings '"cleanup.suggestAbove": "1K"'
	run --separate-stderr -0 sessions list
	assert_stderr_contains "sessions cleanup"
	settings '"cleanup.suggestAbove": null'
	run -0 sessions list
	refute_output_contains "Sessions take"
}

@test "a wrong cleanup setting is refused with its line" {
	while IFS='|' read -r setting complaint; do
		settings "$setting"
		run --separate-stderr -1 sessions cleanup
		assert_one_error 1 "line 1: cleanup.$complaint"
	done <<-'EOF'
		"cleanup.landed": "yes"|landed: must be true or false
		"cleanup.budget": "lots"|budget:
		"cleanup.purgeAfter": 30|purgeAfter:
		"cleanup.caches": "out"|caches: must be a list
		"cleanup.caches": ["../out"]|caches: '../out' must be a path from the top
		"cleanup.caches": ["**/*"]|caches: '**/*' would match ignored files of every kind
	EOF
}

@test "every real run is recorded: what went, what needs a person, and why it failed" {
	start_landed finished
	start broken
	rm "$TREE/.git"
	run -1 sessions cleanup --landed --dry-run
	run -0 sessions cleanup --history --json
	assert_output '[]'

	run -1 sessions cleanup --landed --json
	freed=$(jq .freed_bytes <<<"$output")
	((freed > 0))
	settings '"cleanup.nonsense": 1'
	run -1 sessions cleanup --auto

	run -0 sessions cleanup --history --json
	assert_json 'map([.automatic, .result, .freed_bytes, .kept])' \
		"[[true,\"failed\",0,0],[false,\"needs_attention\",$freed,1]]"
	assert_json '.[1].sessions | map([.name, .action, .reason, .needs_person])' \
		'[["finished","removed","landed",false],["broken","kept","unreadable",true]]'
	run -0 sessions cleanup --history
	assert_output_contains "removed repo/finished (landed, "
	assert_output_contains "unknown key 'cleanup.nonsense'"
}

@test "the record is bounded, and runs that did nothing do not push out a removal" {
	start task
	sessions cleanup --unmerged --yes
	sql "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 300)
		INSERT INTO cleanups (started_at, finished_at, automatic) SELECT i, i, 1 FROM n"
	sessions cleanup --auto
	run -0 sessions cleanup --history --json
	assert_json '[length, .[-1].sessions[0].name]' '[201,"task"]'
}

@test "overlapping runs remove each session once, and none fails" {
	settings '"cleanup.landed": true, "cleanup.minIdle": 0'
	for name in a b c; do start_landed "$name"; done
	pids=()
	for mode in --auto --all --auto --trim; do
		sessions cleanup "$mode" --json </dev/null >"$TEST_ROOT/run-${#pids[@]}" 3>&- &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid"; done
	assert_equal "$(jq -sc '[.[].sessions[] | .name + " " + .action] | sort' "$TEST_ROOT"/run-*)" \
		'["a removed","b removed","c removed"]'
	run -0 sessions cleanup --history --json
	assert_json '[.[].sessions[].name] | sort' '["a","b","c"]'
	assert_repository_sound
}

@test "trees whose index vouches for most files get the same verdicts, dry or not, in order" {
	local name
	mkdir -p src/deep && echo 1 >src/deep/file
	git add src && git commit -qm deep
	for name in clean edited nested staged hidden also-clean; do
		start "$name"
		inside "$name" 'git ls-files -z | xargs -0 touch -hd 2001-01-01; git status -s'
	done
	inside edited 'echo 22 >src/deep/file; touch -d 2001-01-01 src/deep/file'
	inside nested 'cd src/deep; git init -q; git add file; git -c user.name=A \
		-c user.email=a@example.com commit -qm only-here'
	git -C "$(sessions path staged)" rm -q --cached src/deep/file
	inside hidden 'git update-index --assume-unchanged src/deep/file; echo 22 >src/deep/file'
	local expected='["unmerged","uncommitted","uncommitted","uncommitted","uncommitted","unmerged"]'

	run -0 sessions cleanup --unmerged --dry-run --json
	assert_json '[.sessions[].reason]' "$expected"
	run -0 sessions cleanup --unmerged --yes --json
	assert_json '[.sessions[].reason]' "$expected"
	assert_equal "$(names)" "edited nested staged hidden"
}

@test "while one run is under way, --auto steps back and a person waits" {
	settings '"cleanup.landed": true, "cleanup.minIdle": 0'
	start_landed task
	# The first run stops at the first git that it starts once it is on record.
	mkdir "$TEST_ROOT/slow"
	cat >"$TEST_ROOT/slow/git" <<-EOF
		#!/bin/sh
		if [ "\$(sqlite3 '$STORE/sessions.db' 'SELECT count(*) FROM cleanups')" = 1 ]; then
			touch '$TEST_ROOT/stopped'
			until [ -e '$TEST_ROOT/go' ]; do sleep 0.05; done
		fi
		exec '$(command -v git)' "\$@"
	EOF
	chmod +x "$TEST_ROOT/slow/git"
	PATH=$TEST_ROOT/slow:$PATH sessions cleanup --auto 3>&- &
	first=$!
	wait_until test -e "$TEST_ROOT/stopped"

	run -0 sessions cleanup --auto --json
	assert_json .sessions '[]'
	run -0 sessions cleanup --history --json
	assert_json 'map(.result)' '["unfinished"]'
	sessions cleanup </dev/null >"$TEST_ROOT/second" 2>&1 3>&- &
	second=$!
	wait_until grep -q "Waiting for another cleanup" "$TEST_ROOT/second"
	touch "$TEST_ROOT/go"
	wait "$first"
	wait "$second"
	grep -q "no sessions to clean up" "$TEST_ROOT/second"
}

@test "du draws bars by size, and marks the part that cleanup would free" {
	settings '"cleanup.landed": true'
	start_cached large
	start_landed finished
	head -c 400K /dev/urandom >"$TREE/.env"
	run -0 sessions du
	[[ ${lines[1]} =~ ^large.*\ #{16}$ ]] || fail "$output"
	[[ ${lines[2]} =~ ^finished.*\ #{3,9}-{1,4}$ ]] || fail "$output"
	refute_output_contains $'\033'
}

@test "du notices a commit that so far only the host has" {
	settings '"cleanup.landed": true'
	start empty
	start hosted
	echo text >"$TREE/hosted.txt"
	git -C "$TREE" add hosted.txt
	git -C "$TREE" commit -q -m hosted
	git merge -q --no-ff --no-edit sessions/hosted
	run --separate-stderr -0 sessions du --json
	assert_json '[.sessions[] | select(.reclaimable_bytes > 0) | .name]' '["hosted"]'
}

@test "a file with a hard link outside the session counts in its size, but never as freed" {
	settings '"cleanup.landed": true'
	head -c 4M /dev/urandom >"$TEST_ROOT/stored"
	start_cached kept
	ln "$TEST_ROOT/stored" "$TREE/node_modules/linked"
	start_landed finished
	mkdir "$TREE/node_modules"
	ln "$TEST_ROOT/stored" "$TREE/node_modules/linked"
	start archived
	ln "$TEST_ROOT/stored" "$TREE/.env"
	mib='map(. / 1048576 | floor)'

	run --separate-stderr -0 sessions du --json
	assert_json "[.sessions[].total_bytes, .reclaimable_bytes] | $mib" '[5,4,4,0]'
	for dry in --dry-run ''; do
		run --separate-stderr -0 sessions cleanup --trim --json $dry
		assert_json "[.freed_bytes, .sessions[0].trimmed_bytes] | $mib" '[1,1]'
	done
	sessions rm archived
	run --separate-stderr -0 sessions rm --purge --yes --json archived kept
	assert_json "[.freed_bytes] | $mib" '[0]'
}

@test "a dry run and du foretell the freed bytes, also with hard links in the archive" {
	settings '"cleanup.landed": true'
	head -c 4M /dev/urandom >"$TEST_ROOT/stored"
	for mode in "" --clone; do
		start "task$mode" $mode
		commit_inside "task$mode" "task$mode.txt"
		sessions fetch "task$mode"
		git merge -q --no-edit "sandboxes/task$mode/sessions/task$mode"
		mkdir -p "$TREE/node_modules" "$TREE/out/deep"
		head -c 1M /dev/urandom | tee "$TREE/node_modules/blob" >"$TREE/out/deep/own"
		ln "$TREE/out/deep/own" "$TREE/out/again"
		ln "$TEST_ROOT/stored" "$TREE/.env"
		measured=$(sessions du --json | jq .reclaimable_bytes)
		foretold=$(sessions cleanup --dry-run --json | jq .freed_bytes)
		freed=$(sessions cleanup --json | jq .freed_bytes)
		((freed > 1048576))
		assert_equal "$measured $foretold" "$freed $freed"
	done
}

@test "cleanup gives a long detail once, says what --landed found, and names the next command" {
	start empty
	for name in first second; do
		start "$name"
		commit_inside "$name" "$name.txt"
	done
	run -0 sessions cleanup
	[[ ${lines[1]} == empty*"it has no commits of its own" ]] || fail "$output"
	[[ ${lines[2]} == first*"no remote is on a forge"* && ${lines[3]} == second*"as for first" ]] ||
		fail "$output"
	assert_output_contains "sessions cleanup --landed NAME"
	git merge -q sessions/first
	run -0 sessions cleanup --landed
	[[ ${lines[3]} == second*"git finds no proof that it has landed" ]] || fail "$output"
	assert_output_contains "To undo: sessions restore first"
	assert_output_contains "sessions land second"
	refute_output_contains "sessions pr"
	refute_output_contains "cleanup --landed"
}

@test "restore takes several names, and goes on past one that it cannot restore" {
	start a
	start b
	sessions rm a b
	run --separate-stderr -2 sessions restore a b --as c
	assert_one_error 2 "--as names one session"
	run --separate-stderr -1 sessions restore a nowhere b
	assert_stderr_contains "no session called 'nowhere'"
	assert_output "$(sessions path a; sessions path b)"
	assert_equal "$(names)" "a b"
}

@test "in a worktree whose repository is gone, cleanup does not reach for every other one" {
	start_landed finished
	git clone -q . "$TEST_ROOT/other"
	git -C "$TEST_ROOT/other" worktree add -q "$TEST_ROOT/stranded"
	rm -rf "$TEST_ROOT/other"

	run --separate-stderr -1 sessions -C "$TEST_ROOT/stranded" cleanup --landed --yes
	assert_stderr_contains "cannot read the repository here"
	test -d "$TREE"
	run --separate-stderr -0 sessions -C "$TEST_ROOT" cleanup --landed --yes
	refute test -d "$TREE"
}

@test "a session whose row cannot be read again is reported as unreadable, not as gone" {
	start_landed finished
	# Holds the session's LOCK_CHANGE until cleanup waits for it, and then spoils the table.
	run --separate-stderr -1 python3 - "$STORE" <<-'SCRIPT'
		import fcntl, sqlite3, subprocess, sys, time
		with open(f"{sys.argv[1]}/locks", "r+") as locks:
		    fcntl.lockf(locks, fcntl.LOCK_EX, 1, 16 + 1)
		    cleanup = subprocess.Popen(["sessions", "cleanup", "--landed", "--json"])
		    while cleanup.poll() is None and f" WRITE {cleanup.pid} " not in "".join(
		            line for line in open("/proc/locks") if "->" in line):
		        time.sleep(0.01)
		    sqlite3.connect(f"{sys.argv[1]}/sessions.db", isolation_level=None).execute(
		        "ALTER TABLE sessions RENAME pr_url TO spoilt")
		sys.exit(cleanup.wait())
	SCRIPT
	assert_json '[.sessions[] | .action, .reason]' '["kept","unreadable"]'
	assert_json '.sessions[0].detail | contains("pr_url")' true
	sql 'ALTER TABLE sessions RENAME spoilt TO pr_url'
	assert_equal "$(names)" finished
}

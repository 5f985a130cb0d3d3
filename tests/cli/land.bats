#!/usr/bin/env bats
# `update`, `check` and `land`.
# shellcheck disable=SC2016,SC2154 # scripts expand inside; bats' `run` sets stderr

load helpers
load git
load lifecycle
load turns

setup() {
	common_setup
	make_repo
	commit_file .gitignore '*.local'
	commit_file lines "$(seq 30)"
}

# worked NAME FILE [OPTION...]: a session with one commit.
worked() {
	start "$1" "${@:3}"
	commit_inside "$1" "$2" "$1"
}

checkout_state() {
	git rev-parse main
	git status --porcelain=v2 --ignored
	find . -name .git -prune -o -type f -exec cksum {} + | sort
	ls .git/index*
}

# assert_kept REASON NAME [OPTION...]: and nothing of the user's has changed.
assert_kept() {
	local before
	before=$(checkout_state)
	run --separate-stderr -3 sessions land "${@:2}" --json
	assert_json '.sessions[0] | "\(.action) \(.reason)"' "kept $1"
	assert_equal "$(checkout_state)" "$before"
}

sign_with_ssh() {
	ssh-keygen -qt ed25519 -N '' -f ~/id
	echo "test@example.invalid $(<~/id.pub)" >~/signers
	git config gpg.format ssh
	git config user.signingKey ~/id
	git config gpg.ssh.allowedSignersFile ~/signers
	git config commit.gpgSign true
}

@test "update rebases, carries uncommitted work as it is, and can be undone" {
	local state='git status --porcelain; git diff --cached -U0 | grep ^+.; git diff -U0 | grep ^+.; cat new'
	for mode in "" --clone --no-sandbox; do
		worked "a$mode" own ${mode:+"$mode"}
		inside "a$mode" 'sed -i 1s/.*/staged/ lines; git add lines; sed -i 10s/.*/edited/ lines; printf "crlf\r\n" >new'
		before=$(inside "a$mode" "$state")
		old=$(tip_inside "a$mode")
		sed -i "\$s/\$/ main/" lines
		git commit -qam Main
		run -0 sessions update "a$mode"
		assert_output "Updated a$mode with 1 commit of main."
		assert_equal "$(inside "a$mode" "$state")" "$before"
		assert_equal "$(inside "a$mode" 'git rev-parse HEAD~1; tail -1 lines')" "$(git rev-parse main; tail -1 lines)"
		sessions undo "a$mode"
		assert_equal "$(tip_inside "a$mode")" "$old"
	done
	sessions update a --merge
	assert_equal "$(git rev-parse sessions/a^2)" "$(git rev-parse main)"
}

@test "a conflict, or an ignored file in the way, changes nothing and can go to the agent" {
	worked committed README.md
	start edited
	inside edited 'echo mine >README.md'
	start ignoring
	inside ignoring 'echo mine >settings.local'
	echo theirs | tee README.md >settings.local
	git add -f .
	git commit -qm Theirs
	for pair in committed:README.md edited:README.md ignoring:settings.local; do
		before=$(fingerprint "$(sessions path "${pair%:*}")"; tip_inside "${pair%:*}")
		run -3 sessions update "${pair%:*}" --ask-agent
		[[ $output == *"conflicts with main in README.md"* || $output == *"main would overwrite"*settings.local* ]]
		assert_output_contains "${pair#*:}"
		assert_equal "$(fingerprint "$(sessions path "${pair%:*}")"; tip_inside "${pair%:*}")" "$before"
		sessions queue "${pair%:*}" --json | grep "${pair#*:}"
	done
}

@test "update --fetch goes to the upstream, whose commits are then not the session's" {
	git clone -q . ../copy
	cd ../copy
	worked a own
	(cd "$REPO" && commit_file upstream)
	sessions update --all --fetch
	[[ -e $TREE/upstream ]]
	assert_equal "$(sessions diff a --names | xargs)" "added own"
}

@test "check runs on a copy with a fresh home, and its verdict goes stale" {
	sessions config set check 'test ! -e ~/cheat && test ! -e cheat.local && test ! -e /run/sessions/cache' 'echo said; test -e good'
	start a
	inside a 'touch ~/cheat cheat.local'
	run -1 sessions check a
	assert_output $'said\na failed: `echo said; test -e good` ended with status 1'
	assert_equal "$(field a check)" failed
	sessions run a -- touch good
	assert_equal "$(field a check)" stale
	sessions check a
	assert_equal "$(field a check)" passed
	assert_equal "$(names) $(ls "$STORE/s") $(git remote)" "a 1 "
}

@test "a queue lands each on the one before, moves the checkout, and removes the sessions" {
	worked a one
	worked b two --clone
	inside b 'git rm -q README.md; mkdir README.md; ln -s ../two README.md/link; chmod +x two; git add -A; git commit -qm More'
	echo mine >>lines
	echo staged >staged
	git add staged
	run -0 sessions land a b --dry-run --json
	assert_json '[.sessions[].action]' '["would_land","would_land"]'
	run -0 sessions land a b
	assert_equal "$(git log --format=%s -3 | xargs)" "More Add two Add one"
	assert_equal "$(git status --porcelain | xargs) $(<README.md/link)" "M lines A staged b"
	assert_equal "$(names)$(git branch --list 'sessions/*')" ""
	sessions restore a b
	assert_repository_sound
}

@test "two changes that pass alone and fail together do not both land" {
	sessions config set check 'echo together; ! test -e one -a -e two'
	worked a one
	worked b two
	sessions check a b
	run -3 sessions land a b --ask-agent --json
	assert_json '.sessions | map([.action, .reason, .output])' '[["landed",null,null],["kept","check_failed","together\n"]]'
	[[ -e one && ! -e two ]]
	sessions queue b --json | grep together
	assert_equal "$(field b check)" failed
	sessions land b --no-check --keep
	assert_equal "$(names)" b
}

@test "the repository's check counts only when trusted, and is read once for the queue" {
	commit_file .sessions.json '{"check": ["test ! -e bad"]}'
	start a
	inside a 'echo {} >.sessions.json; git commit -qam "No checks"'
	worked b bad
	run -3 sessions land a
	assert_output_contains "sessions trust"
	sessions trust --yes
	run --separate-stderr -3 sessions land a b --json
	assert_json '[.sessions[].reason]' '[null,"check_failed"]'
	assert_stderr_contains "may run these files, so read them first: .sessions.json"
}

@test "each reason to keep a session leaves everything as it was" {
	sessions new here --direct --no-run
	assert_kept direct here
	start empty
	assert_kept no_commits empty
	inside empty 'touch draft'
	assert_kept uncommitted empty
	sessions run empty --detach -- sleep 600
	assert_kept running empty --commit Draft
	worked clash README.md
	commit_file README.md theirs
	assert_kept conflict clash
	assert_output_contains README.md
}

@test "nothing of the user's is overwritten: an edit, a staged, untracked or ignored file, a rebase" {
	start a
	inside a 'echo a | tee README.md new folder >my.local; git add -Af; git commit -qm All'
	echo mine >README.md
	assert_kept checkout_busy a
	git add README.md
	git show HEAD:README.md >README.md
	assert_kept checkout_busy a
	git reset -q
	for file in new my.local folder/inner.local; do
		mkdir -p "$(dirname "$file")"
		echo mine >"$file"
		assert_kept checkout_busy a
		rm "$file"
	done
	touch .git/index.lock
	assert_kept checkout_busy a
	rm .git/index.lock
	GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -qi HEAD~1
	assert_kept checkout_busy a
	git rebase --abort
	git switch -qc elsewhere
	sessions land a
	assert_equal "$(git show main:new) $(<README.md)" "a hello"
}

@test "a filter that the landed commit has rewritten runs only confined" {
	commit_file filter.sh cat
	git config filter.own.smudge 'sh filter.sh'
	git config filter.own.clean 'sh filter.sh'
	commit_file .gitattributes $'*.dat filter=own\n*.txt eol=crlf'
	commit_file old.txt one
	rm old.txt && git checkout -q old.txt
	start a
	inside a "echo 'touch $TEST_ROOT/escaped 2>/dev/null; cat' >filter.sh; echo one >one.dat; echo two >old.txt; git add -A; git commit -qm Filter"
	worked b two.dat
	sessions land a b
	[[ ! -e $TEST_ROOT/escaped ]]
	assert_equal "$(cat one.dat two.dat old.txt)" $'one\nb\ntwo\r'
}

@test "a commit that the user makes during the check is built on, and checked again" {
	sessions config set check "test -e users || { touch /tmp/waiting; until [ -e /tmp/go ]; do sleep 0.05; done; }; test ! -e users"
	worked a one
	sessions land a --json >../result 3>&- &
	wait_until test -e "$STORE/s/2/tmp/waiting"
	assert_equal "$(names)" a
	commit_file users
	touch "$STORE/s/2/tmp/go"
	wait $! || true
	assert_equal "$(jq -r '.sessions[0].reason' ../result) $(git log -1 --format=%s)" "check_failed Change users"
}

@test "lands that race all land" {
	sessions config set check 'sleep 0.2'
	for name in a b c; do worked "$name" "$name"; done
	printf '%s\n' a b c | xargs -P 3 -n 1 sessions land
	assert_equal "$(cat a b c | xargs)" "a b c"
	assert_silent git status --porcelain
}

@test "rebased, updated and squashed commits are signed if the user signs" {
	sign_with_ssh
	base=$(git rev-parse main)
	for name in a b c; do
		worked "$name" "$name"
		commit_inside "$name" "$name-2"
	done
	commit_file moved
	sessions update a
	git verify-commit sessions/a sessions/a~1
	sessions land a b
	inside c 'touch last'
	sessions land c --squash --commit Last
	assert_equal "$(git log --format=%G? "$base.." | xargs)" "G G G G G G"
	assert_equal "$(git log -1 --format=%B | xargs)" "Add c Add c-2 Last"
}

@test "a submodule's commit lands, and --into names another branch" {
	make_repo ../library
	cd ../repo
	git -c protocol.file.allow=always submodule add -q ../library lib
	git commit -qm Library
	sessions config set check 'test -e lib/file'
	start a --clone
	inside a 'cd lib; touch file; git add file; git commit -qm File; cd ..; git commit -qam Bump'
	commit_file moved
	git branch release
	sessions land a --into release --keep
	run -0 sessions land a
	assert_output_contains "git submodule update"
	git submodule update -q
	[[ -e lib/file ]]
	git cat-file -e release:moved
}

@test "what was changed in a merge commit survives update and land" {
	for way in update land; do
		worked "$way" "$way.txt"
		commit_file "before-$way"
		inside "$way" "git merge -q --no-commit main; touch $way.fix; git add .; git commit -qm Merge"
		commit_file "after-$way"
		sessions "$way" "$way"
	done
	inside update 'test -e update.fix -a -e after-update'
	[[ -e land.fix && -e land.txt && -e after-land ]]
}

@test "--commit does not take back a submodule's bump, nor pass over work inside one" {
	make_repo ../library
	cd ../repo
	git -c protocol.file.allow=always submodule add -q ../library lib
	git commit -qm Library
	worked a file
	(cd lib && commit_file new)
	git commit -qam Bump
	sessions update a
	assert_kept uncommitted a --commit More
	assert_stderr_contains "The submodule lib lags behind"
	start b
	inside b 'echo more >>lib/README.md'
	assert_equal "$(sessions show b --json | jq .uncommitted)" 1
	assert_kept uncommitted b --commit More
	assert_stderr_contains "Commit in the submodule lib first"
}

@test "update carries an untracked LFS file" {
	git lfs install --local
	git lfs track '*.bin'
	git add .
	git commit -qm LFS
	start a
	inside a 'echo mine >new.bin'
	commit_file theirs.bin theirs
	sessions update a
	assert_equal "$(cat "$TREE/new.bin" "$TREE/theirs.bin")" $'mine\ntheirs'
}

@test "a conflict with a session that lands becomes one with the base, and with nobody else" {
	for name in a b; do
		sessions new "$name" -- sh -c "sed -i 1s/.*/$name/ lines; git commit -qam $name"
	done
	sessions new c -- sh -c 'sed -i 20s/.*/c/ lines; git commit -qam c'
	sessions land b
	assert_equal "$(sessions list --json | jq -c 'map(.conflicts_with)')" '[["main"],[]]'
	run -3 sessions update --all
	assert_equal "$(sessions list --json | jq -c 'map(.conflicts_with)')" '[["main"],[]]'
}

@test "an agent at its prompt is stopped, but a pinned or busy session stays" {
	use_shell_agent
	for name in plain pinned busy; do
		start_agent "$name"
		turn "$name" "touch $name; git add -A; git commit -qm $name"
	done
	sessions pin pinned
	sessions exec busy -- sh -c 'touch ~/here; sleep 600' </dev/null >/dev/null 2>&1 3>&- &
	wait_until test -e "$STORE/s/$ID/home/here"
	run -0 sessions land plain pinned busy --json
	assert_json '[.sessions[] | [.action, .removed]]' '[["landed",true],["landed",false],["landed",false]]'
	status_is pinned active
	status_is busy active
}

@test "a kill at any step of land leaves the base where it was or whole, and it can be run again" {
	sessions config set check true
	for call in renameat linkat unlinkat fsync; do
		for ((n = 1; ; n += 1 + n / 4)); do
			name=$call-$n
			start "$name"
			inside "$name" "touch $name; echo $name >README.md; git add -A; git commit -qm $name"
			commit_file "moved-$name"
			killed=0
			strace -qqo /dev/null -e "trace=$call" -e "inject=$call:signal=KILL:when=$n" sessions land "$name" >/dev/null 2>&1 || killed=1
			sessions list >/dev/null
			assert_silent git status --porcelain
			[[ ! -e .git/index.lock ]]
			[[ -z $(names) ]] || sessions land "$name"
			assert_equal "$(git log --format=%s | grep -cx "$name") $(<README.md) $(names)" "1 $name "
			((killed && n < 40)) || break
		done
	done
	assert_silent git remote
	assert_silent sql "SELECT name FROM sessions WHERE state != 'removed'"
	assert_repository_sound
}

is_parked() {
	[[ $(field "$1" parked) == true ]] && status_is "$1" idle
}

@test "an idle agent is parked, and a message wakes it, but one with a server is not" {
	use_shell_agent
	sessions config set parkAfter 2s
	start_agent serving
	turn serving 'setsid python3 -m http.server -b 127.0.0.1 8123 >/dev/null 2>&1 </dev/null & until ss -ltn | grep -q 8123; do sleep 0.05; done'
	start_agent a
	wait_until is_parked a
	status_is serving active
	turn a 'touch awake'
	[[ -e $TREE/awake && $(heard) == *"started again"* ]]
}

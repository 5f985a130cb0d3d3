#!/usr/bin/env bats
# After `rm --force`, `restore` brings everything back exactly, even after the host's gc.
# shellcheck disable=SC2016 # the scripts in single quotes expand inside the sandbox

load helpers
load git

setup() {
	common_setup
	make_repo
	for name in edited staged deleted removed mode private dir/a dir/b swapped/file conflict; do
		mkdir -p "$(dirname $name)"
		echo $name >$name
	done
	ln -s edited link
	echo .env >.gitignore
	git add -A
	git commit -qm files
}

STATE_OF_GIT='git status --porcelain=v2 --branch --ignored; git ls-files --stage -v; git diff --cached; git diff
	git log --format=%H -g HEAD; git stash list --format="%H %gs"; git fsck --no-dangling'

round_trip() {
	local files state
	state=$(inside s "$STATE_OF_GIT; git for-each-ref refs/heads/own refs/tags; git config -l --local")
	files=$(fingerprint "$TREE")
	sessions rm --force s
	[[ ! -e $TREE ]]
	git branch -qD doomed 2>/dev/null || true
	git reflog expire --expire=now --all
	git gc -q --prune=now
	sessions restore s
	assert_equal "$(fingerprint "$TREE")" "$files"
	assert_equal "$(inside s "$STATE_OF_GIT; git for-each-ref refs/heads/own refs/tags; git config -l --local")" "$state"
	assert_repository_sound
}

EVERY_KIND='
	git branch own; git tag -am tag v1; git config my.key value
	for n in 1 2; do echo stash $n >edited; touch stashed$n; git stash -qu; done
	echo unstaged >edited; echo one >staged; git add staged; echo two >staged
	rm deleted; git rm -q removed; chmod +x mode; chmod 600 private; ln -sfn /etc/passwd link
	git mv dir/a dir/moved; rm -r swapped; ln -s /tmp swapped; git checkout -q doomed -- borrowed
	echo new >intent; git add -N intent; git update-index --skip-worktree dir/b; echo hidden >dir/b
	mkdir -p empty/folder; mkfifo pipe; printf odd >"$(printf "new\nline *")"; echo secret >.env'

make_doomed_branch() {
	git switch -qc doomed
	commit_file borrowed "only on a branch that the host will delete"
	git switch -q main
}

@test "staged, unstaged and untracked changes, modes, links and stashes of a worktree" {
	make_doomed_branch
	start s
	inside s "$EVERY_KIND"
	round_trip
	inside s 'git stash show -pu stash@{1}' | grep -q 'stash 1'
}

@test "the same of a clone, twice over" {
	make_doomed_branch
	start s --clone
	inside s "$EVERY_KIND"
	round_trip
	round_trip
}

@test "a rebase stopped at a conflict, with its autostash, can be continued" {
	start s --clone
	commit_inside s conflict mine
	commit_inside s later
	commit_file conflict theirs
	refute inside s 'echo pending >edited; git rebase --autostash main'
	round_trip
	inside s 'echo resolved >conflict; git add conflict; GIT_EDITOR=true git rebase --continue'
	assert_equal "$(inside s 'cat later edited; git branch --show-current' | xargs)" "later pending sessions/s"
}

@test "a merge and staged content on the host side come back too" {
	git switch -qc doomed
	commit_file conflict theirs
	git switch -q main
	start s
	(cd "$TREE" && commit_file conflict mine)
	refute git -C "$TREE" merge doomed
	(cd "$TREE" && echo only-staged >staged && git add staged && echo staged >staged)
	before=$(git -C "$TREE" status --porcelain=v2 --branch)
	round_trip
	assert_equal "$(git -C "$TREE" status --porcelain=v2 --branch)" "$before"
	assert_equal "$(git -C "$TREE" show :staged :3:conflict | xargs)" "only-staged theirs"
	git -C "$TREE" commit -qam merged
	assert_equal "$(inside s 'git log -1 --format=%s HEAD^2')" "Change conflict"
}

@test "the agent's worktree in /tmp comes back with its changes" {
	start s --clone
	inside s 'git worktree add -qb own /tmp/side; cd /tmp/side; echo work >edited; git add edited'
	round_trip
	assert_equal "$(inside s 'cd /tmp/side; git status -s; git show :edited' | xargs)" "M edited work"
}

@test "restore writes through no link that the archive holds" {
	mkdir ../outside
	start s
	inside s "git_dir=\$(git rev-parse --git-dir); rm -r \$git_dir/info; ln -s '$TEST_ROOT/work/outside' \$git_dir/info"
	sessions rm --force s
	archive=$STORE/s/$ID/archive
	for name in tree/dir git/refs git/objects; do ln -s "$TEST_ROOT/work/outside" "$archive/$name"; done
	sessions restore s
	assert_silent ls -A ../outside
	assert_equal "$(cat "$TREE/dir/a")" dir/a
}

@test "a branch that has moved on meanwhile stays, and the session comes back beside it" {
	start s
	commit_inside s mine
	tip=$(tip_inside s)
	sessions rm s
	git switch -q sessions/s
	commit_file theirs
	run sessions restore s
	assert_success
	assert_output_contains host/sessions/s
	assert_equal "$(tip_inside s)" "$tip"
	assert_equal "$(git log -1 --format=%s sessions/s)" "Change theirs"
}

#!/usr/bin/env bats
# `cleanup --landed`: proof from git alone.

load helpers
load git

setup() {
	common_setup
	make_repo
	seq 30 >lines
	git add lines
	commit_file old
}

# Two commits: an edit, a new file, a deletion and a mode.
work() {
	start s "$@"
	inside s 'sed -i s/^5$/five/ lines; echo new >new; git add -A; git commit -qm one
		git rm -q old; chmod +x new; git commit -qam two'
}

edit_lines() {
	sed -i "$1" lines
	git commit -qam "Edit lines"
}

reason() {
	sessions cleanup --landed --json "$@" | jq -r '.sessions[0].reason'
}

@test "a merge counts, but only with --landed" {
	work
	assert_equal "$(reason)" no_pr
	git merge -q --no-ff --no-edit sessions/s
	assert_equal "$(sessions cleanup --json | jq -r '.sessions[0].reason')" no_pr
	assert_equal "$(reason)" landed
	[[ ! -e $TREE ]]
	refute git rev-parse -q --verify sessions/s
}

@test "a rebase counts once all of it is in, though the base changed the same lines again" {
	work
	edit_lines 's/^25$/before/'
	git cherry-pick sessions/s~
	assert_equal "$(reason)" no_pr
	git cherry-pick sessions/s
	edit_lines 's/^five$/FIVE/'
	assert_equal "$(reason)" landed
}

@test "a squash counts, though the base changed the file before and after" {
	work
	tip=$(tip_inside s)
	edit_lines 's/^25$/before/'
	git merge -q --squash sessions/s
	git commit -qm squashed
	edit_lines 's/^five$/FIVE/'
	git rm -q new
	git commit -qm "Drop it again"
	assert_equal "$(reason)" landed
	is_saved "$tip"
}

@test "a squash that lacks a mode, an edit or a later commit does not count" {
	work
	for spoil in 'chmod -x new' 'sed -i s/five/5/ lines' 'echo old >old'; do
		git merge -q --squash sessions/s
		$SHELL -c "$spoil"
		git add -A
		git commit -qm squashed
		assert_equal "$(reason)" no_pr
		git reset -q --hard HEAD~
	done
	git merge -q --squash sessions/s
	git commit -qm squashed
	assert_equal "$(reason --dry-run)" landed
	commit_inside s later
	assert_equal "$(reason)" no_pr
}

@test "no commits, commits that cancel out, and a pushed branch prove nothing" {
	git clone -q . ../copy
	cd ../copy
	start s
	edit_lines 's/^25$/other/'
	assert_equal "$(reason)" no_pr
	commit_inside s mine
	git push -q origin sessions/s
	assert_equal "$(reason)" no_pr
	inside s 'git revert --no-edit HEAD'
	assert_equal "$(reason)" no_pr
}

@test "the remote's base counts, and a dry run proves an unfetched clone without fetching" {
	git clone -q . ../copy
	cd ../copy
	work --clone
	sessions diff s | git -C "$REPO" apply --index
	git -C "$REPO" commit -qm squashed
	git fetch -q
	before=$(fingerprint .git)
	assert_equal "$(reason --dry-run)" landed
	assert_equal "$(fingerprint .git)" "$before"
	assert_equal "$(reason)" landed
}

@test "diff leaves out merged commits as soon as the host's base has them" {
	start w
	commit_inside w work
	assert_equal "$(sessions diff w --json | jq .commits)" 1
	git merge -q --ff-only sessions/w
	assert_equal "$(sessions diff w --json | jq -c '[.commits, .merge_base]')" "[0,\"$(git rev-parse main)\"]"
}

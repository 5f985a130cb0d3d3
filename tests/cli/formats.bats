#!/usr/bin/env bats
# What a release has stored opens whole. FORMAT_1_BIN names a program that writes format 1.

load helpers
load git
load lifecycle

setup() {
	common_setup
	FORMAT=$BATS_TEST_DIRNAME/../formats/1
	"$FORMAT/make-store" "${FORMAT_1_BIN:-$SESSIONS_BIN}" .
	unset "${!XDG_@}"
	HOME=$PWD/home STORE=$PWD/home/.local/share/sessions
	cd repo || return
}

# The schema, the refs, and the names in the store but for those that git and the work put there.
layout() {
	sql 'PRAGMA user_version; SELECT sql FROM sqlite_master WHERE sql NOT NULL ORDER BY name' | tr -s ' '
	git for-each-ref --format='%(refname)' refs/sessions refs/sandboxes | sed -E 's/[0-9a-f]{40}/OID/'
	(cd "$STORE/s" && find . -mindepth 2 ! -name synced -print \
		-regextype egrep -regex '.*/(git|host-git|work|tree|home|tmp|gateway)' -prune) | sort
}

@test "a store of format 1 opens whole" {
	local name
	diff "$FORMAT/layout" <(layout) ||
		fail "The recipe no longer makes format 1: see docs/contributing.md, 'Changing a format'."
	assert_equal "$(names --sort name)" "adopted agent clone direct worktree"
	assert_equal "$(field worktree pinned)" true
	assert_equal "$(sessions queue agent --json | jq -r '.[] | .state + ": " + .text')" \
		"queued: A queued message"
	assert_equal "$(sessions policy worktree | grep -cE '(flag|trusted)\.example')" 2
	run sessions cleanup --history
	assert_output_contains landed

	for name in removed-worktree removed-clone landed; do
		sessions restore "$name"
	done
	assert_equal "$(inside landed 'cat landed')" landed
	for name in worktree clone removed-worktree removed-clone; do
		assert_equal "$(inside "$name" 'git show HEAD:committed stash:file :file
			cat file untracked local.db ~/notes; git -C library log -1 --format=%s' | xargs)" \
			"committed stashed staged unstaged untracked ignored home Inner"
	done
	sessions fetch clone
	sessions doctor
	git fsck --no-dangling
}

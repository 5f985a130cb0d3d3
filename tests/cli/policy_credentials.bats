#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts are expanded inside the sandbox
# git and gh inside use the user's credentials, and never see them.

load helpers
load git
load lifecycle
load gitea
load forge

setup_file() {
	start_gitea
}

teardown_file() {
	stop_gitea
}

setup() {
	common_setup
	make_repo
}

# assert_nowhere_inside NAME SECRET: the search must find a decoy in a file and in /proc, and nothing else.
# The patterns come on standard input, so that the search does not find itself.
assert_nowhere_inside() {
	local decoy=decoy-$RANDOM-$RANDOM found
	inside "$1" "echo $decoy >~/decoy"
	found=$(printf '%s\n' "$2" "$decoy" | LESS=$decoy sessions exec "$1" -- sh -c \
		'grep -rahosF -D skip -f - . "$HOME" /tmp /run /etc/git* /etc/profile* \
			"$(git rev-parse --absolute-git-dir)" /proc/[0-9]*/cmdline /proc/[0-9]*/environ' |
		sort | uniq -c)
	[[ $found =~ ^\ *([0-9]+)\ $decoy$ ]] || fail "found: $found" || return
	((BASH_REMATCH[1] > 1)) || fail "the search saw only one of the decoy's places"
}

# Push one more commit to BRANCH as someone else would, and set THEIRS.
push_as_colleague() {
	local clone
	clone=$(mktemp -d)
	git clone -q -b "$1" "$(git remote get-url origin)" "$clone"
	(cd "$clone" && commit_file "${clone##*/}" && git tag -am Theirs "${clone##*/}" &&
		git push -q --follow-tags origin "$1" 2>/dev/null)
	THEIRS=$(git -C "$clone" rev-parse HEAD)
}

# A remote that is a folder of the host's, with main and `theirs`.
use_bare_remote() {
	git init -q --bare "$TEST_ROOT/remote.git"
	git remote add origin "$TEST_ROOT/remote.git"
	git push -q origin main main:theirs
}

remote_refs() {
	git --git-dir "$TEST_ROOT/remote.git" for-each-ref --format='%(refname) %(objectname)'
}

@test "git fetches from a login shell, which sets its own PATH, and the audit has each transfer" {
	use_bare_remote
	start fix
	push_as_colleague theirs
	sessions exec fix -- sh -lc 'git fetch -q origin' </dev/null
	assert_equal "$(inside fix 'git rev-parse origin/theirs')" "$THEIRS"
	commit_inside fix fix.txt
	inside fix 'git push -q origin HEAD; ! git push -q origin HEAD:main'
	assert_equal "$(sessions audit fix --json | jq -r '.[] | "\(.kind) \(.target) \(.allowed)"' | uniq)" \
		$'fetch origin true\npush origin refs/heads/sessions/fix true\npush origin refs/heads/main false'
}

@test "git pulls and pushes with a token that is nowhere inside, and cleanup finds the pull request" {
	use_gitea
	gitea_api PATCH "/repos/$GITEA_REPO" '{"private": true}' >/dev/null
	start fix --clone
	push_as_colleague main
	local before
	before=$(git for-each-ref)
	inside fix 'git ls-remote origin | grep -q refs/heads/main; git pull -q origin main; git fetch -q'
	assert_equal "$(inside fix 'git rev-parse HEAD origin/main "$(git tag)^{}" | uniq')" "$THEIRS"
	assert_equal "$(git for-each-ref)" "$before"

	# Under a name that the session keeps no trace of, with a commit that is then no longer its tip.
	commit_inside fix fix.txt
	inside fix 'git push -q origin HEAD:refs/heads/elsewhere; git update-ref -d refs/remotes/origin/elsewhere'
	gitea_has refs/heads/elsewhere "$(tip_inside fix)"
	assert_equal "$(inside fix 'git remote get-url origin')" "http://$GITEA_HOST/$GITEA_REPO.git"
	assert_nowhere_inside fix "$GITEA_SECRET"
	gitea_open elsewhere
	commit_inside fix more.txt
	run --separate-stderr sessions cleanup --json
	assert_json '.sessions[0].reason' pr_open

	# A helper that fails noisily: nothing prompts, and what it says is redacted.
	git config --global credential.helper "!echo bad token $GITEA_SECRET >&2; :"
	git config --global core.askPass "$TEST_ROOT/ask"
	printf '#!/bin/sh\ntouch "$0.ran"\n' >"$TEST_ROOT/ask"
	chmod +x "$TEST_ROOT/ask"
	run ! inside fix 'git fetch'
	assert_output_contains "bad token [hidden]"
	assert_output_contains "terminal prompts disabled"
	[[ ! -e $TEST_ROOT/ask.ran ]]
}

@test "only the session's own branches can be pushed, and forced only over its own push" {
	use_bare_remote
	git branch local-only
	git push -q origin main:stack
	git fetch -q
	start fix --base origin/stack
	commit_inside fix fix.txt
	local before
	before=$(remote_refs)
	run inside fix 'git tag v1; git push --dry-run origin HEAD
		! git push origin HEAD:main HEAD:stack HEAD:theirs HEAD:local-only v1 HEAD:refs/heads/HEAD &&
		! git push origin :theirs'
	assert_success
	assert_output_contains "'main', which is the default branch"
	assert_output_contains "'stack', which is its base"
	assert_output_contains "'theirs', which exists and is not the session's own"
	assert_output_contains "'local-only', which exists and is not the session's own"
	assert_output_contains "'refs/tags/v1', which is not a branch"
	assert_output_contains "'HEAD', which git would take for another ref"
	assert_output_contains "deletes nothing"
	assert_output_contains "sessions request --outside"
	assert_equal "$(remote_refs)" "$before"
	run sessions denials fix
	assert_output_contains "origin refs/heads/main"

	inside fix 'git push -qu origin HEAD; git commit -q --amend -m Again; git push -q --force-with-lease
		git push -q origin HEAD:fresh; test "$(git rev-parse HEAD)" = "$(git rev-parse @{u})"'
	assert_equal "$(remote_refs | grep -c " $(tip_inside fix)")" 2

	push_as_colleague sessions/fix
	run ! inside fix 'git fetch -q; git push --force'
	assert_output_contains "has commits that session 'fix' lacks"
	remote_refs | grep -qx "refs/heads/sessions/fix $THEIRS"
	inside fix 'git pull -q; git commit -q --allow-empty -m More; git push -q'
	remote_refs | grep -qx "refs/heads/sessions/fix $(tip_inside fix)"
}

@test "a session made from a pull request adds to its branch, and cannot overwrite it" {
	start_github
	git push -q origin "$(git commit-tree -p HEAD -m Theirs 'HEAD^{tree}'):refs/heads/theirs"
	forge_pr 7 open theirs origin/theirs
	start pr-7 --pr 7
	run ! inside pr-7 'git push --force origin HEAD^:theirs'
	assert_output_contains "has commits that session 'pr-7' lacks"
	assert_equal "$(forge_git log -1 --format=%s theirs)" Theirs
	inside pr-7 'git commit -q --allow-empty -m Ours; git push -q origin HEAD:theirs'
	assert_equal "$(forge_git log -1 --format=%s theirs)" Ours
}

@test "the host takes only a remote's name, and other repositories inside keep their own origin" {
	use_bare_remote
	git init -q --bare "$TEST_ROOT/other.git"
	start fix
	run inside fix "git remote add other '$TEST_ROOT/other.git'; git config remote.other.vcs sessions
		! git push other HEAD && ! git ls-remote 'sessions::$TEST_ROOT/other.git'"
	assert_success
	assert_output_contains "no remote called 'other'"
	assert_silent git ls-remote "$TEST_ROOT/other.git"
	inside fix 'git init -q --bare /tmp/own.git; git init -q /tmp/own; git worktree add -q /tmp/linked
		git -C /tmp/own remote add origin /tmp/own.git; own=$(git -C /tmp/own ls-remote origin)
		test -z "$own"; git -C /tmp/linked ls-remote origin | grep -q theirs'
}

@test "offline, in review and with the setting off, git reaches no remote" {
	use_bare_remote
	start offline --offline
	run ! inside offline 'git fetch'
	assert_output_contains "the session is offline"
	run sessions denials offline --json
	assert_json '[.[] | [.what, .allow]] | tojson' '[["origin",null]]'
	start review --review
	run ! inside review 'git push origin HEAD'
	assert_output_contains "--review has no credentials"
	start plain
	inside plain 'git fetch'
	mkdir -p "$XDG_CONFIG_HOME/sessions"
	echo '{"sandbox.credentials.authenticateGit": false}' >"$XDG_CONFIG_HOME/sessions/config.json"
	run ! inside plain 'git -c remote.origin.vcs=sessions push origin HEAD'
	assert_output_contains "sandbox.credentials.authenticateGit is off"
	assert_equal "$(remote_refs | wc -l)" 2
}

# A real sshd, which ssh starts for each connection and reaches through pipes.
@test "an ssh remote works with a key that is nowhere inside" {
	[[ -x /usr/sbin/sshd ]] || skip "needs openssh-server"
	local ssh=$TEST_ROOT/ssh
	mkdir "$ssh"
	ssh-keygen -q -t ed25519 -N '' -f "$ssh/host"
	ssh-keygen -q -t ed25519 -N '' -f "$ssh/key"
	cat >"$ssh/server" <<-END
		HostKey $ssh/host
		AuthorizedKeysFile $ssh/key.pub
		StrictModes no
		PermitUserRC no
		KexAlgorithms curve25519-sha256
	END
	# It gets an account of its own, since the one that runs the tests may have no shell.
	echo "git:*:1000:1000::$ssh:/bin/sh" >"$ssh/passwd"
	cat >"$ssh/start" <<-END
		mount -n --bind $ssh/passwd /etc/passwd &&
			exec setpriv --ambient-caps -all /usr/sbin/sshd -i -f $ssh/server -E $ssh/log
	END
	cat >"$ssh/client" <<-END
		ProxyCommand unshare --map-user 1000 --map-group 1000 --keep-caps --mount sh $ssh/start
		IdentityFile $ssh/key
		UserKnownHostsFile $ssh/known
	END
	echo "forge.invalid $(cat "$ssh/host.pub")" >"$ssh/known"
	use_bare_remote
	push_as_colleague main
	git config core.sshCommand "ssh -F $ssh/client"
	git remote set-url origin "git@forge.invalid:$TEST_ROOT/remote.git"
	start fix
	inside fix 'git pull -q origin main; git push -q origin HEAD'
	remote_refs | grep -qx "refs/heads/sessions/fix $THEIRS"
	assert_nowhere_inside fix "$(sed -n 5p "$ssh/key")"
}

@test "gh uses the user's token without seeing it, on that forge alone, and only if allowed" {
	command -v gh >/dev/null || skip "needs gh"
	export GH_ENTERPRISE_TOKEN=canary-$RANDOM-$RANDOM
	start_github
	forge_private "$GH_ENTERPRISE_TOKEN"
	start fix
	inside fix 'test ! -e /run/sessions/gateway/gh.sock; test -z "${GH_CONFIG_DIR-}"'

	forge_settings '"sandbox.credentials.authenticateGh": true'
	commit_inside fix fix.txt
	local api='gh api -H X-GitHub-Api-Version:2022-11-28 -H Content-Type:application/json'
	local query='query($o: String!, $n: String!) { repository(owner: $o, name: $n) { nameWithOwner } }'
	run inside fix "git push -q origin HEAD
		$api 'repos/{owner}/{repo}' --jq .full_name
		$api repos/acme/app/pulls -f head=sessions/fix -f base=main -f title=Fix --jq .number
		$api graphql -f o=acme -f n=app -f query='$query' --jq '.data[][]'"
	assert_output $'acme/app\n1\nacme/app'
	assert_equal "$(forge_requests | cut -d' ' -f3 | uniq)" "Bearer:$GH_ENTERPRISE_TOKEN"
	assert_nowhere_inside fix "$GH_ENTERPRISE_TOKEN"

	forge_fault echo 1
	run ! inside fix "$api repos/acme/app"
	assert_output_contains "Bearer ***"
	refute_output_contains "$GH_ENTERPRISE_TOKEN"
	forge_fault cut 1
	run ! inside fix "$api repos/acme/app"
	forge_fault redirect-away 1
	run inside fix "$api repos/acme/app; ! $api http://localhost:$FORGE_OTHER_PORT/api/v3/repos/acme/app"
	assert_success
	assert_output_contains "gh reaches only the API"
	forge_requests | refute grep "^$FORGE_OTHER_PORT "
	run sessions denials fix --json
	assert_json '[.[].allow] | tojson' '[null]'
	run inside fix "! $api -X TRACE repos/acme/app; ! $api -X TRACK repos/acme/app"
	assert_output_contains "TRACE is not passed on"
	assert_output_contains "TRACK is not passed on"
}

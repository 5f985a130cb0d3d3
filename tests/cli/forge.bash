# Drives tests/support/github_mock.py. Load it after the helpers that make a fresh home.
# shellcheck shell=bash

# Start a GitHub, name it in the settings, and make its acme/app the `origin` of the repository in
# the current folder, with HEAD pushed as main. It ends with the test, so it needs no teardown.
start_github() {
	GITHUB_DIR=$BATS_TEST_TMPDIR/github
	mkdir -p "$GITHUB_DIR"
	touch "$GITHUB_DIR/requests"
	mkfifo "$GITHUB_DIR/ports"
	local test_pid=$BASHPID port other_port
	# bats waits for whoever holds its descriptors, and reports jobs that are killed.
	(
		python3 "$BATS_TEST_DIRNAME/../support/github_mock.py" "$GITHUB_DIR" "$test_pid" \
			>"$GITHUB_DIR/ports" 2>"$GITHUB_DIR/errors" </dev/null 3>&- 4>&- &
		echo $! >"$GITHUB_DIR/pid"
	)
	read -r port other_port <"$GITHUB_DIR/ports" || {
		cat "$GITHUB_DIR/errors" >&2
		return 1
	}
	GITHUB_HOST=127.0.0.1:$port
	# shellcheck disable=SC2034 # for the tests
	GITHUB_OTHER_PORT=$other_port
	export no_proxy=127.0.0.1 NO_PROXY=127.0.0.1
	unset GH_TOKEN GITHUB_TOKEN GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN GH_CONFIG_DIR
	github_settings
	github_repo acme/app origin
	git push -q origin HEAD:refs/heads/main
}

# Take the server down, and return once its port refuses connections.
stop_github() {
	kill "$(cat "$GITHUB_DIR/pid")"
	while (: <>"/dev/tcp/${GITHUB_HOST/://}") 2>/dev/null; do sleep 0.02; done
}

# github_settings [SETTINGS [FORGE_FIELDS]]: rewrite the settings file, with more JSON members.
# shellcheck disable=SC2120 # the tests pass arguments
github_settings() {
	local dir=${XDG_CONFIG_HOME:-$HOME/.config}/sessions
	mkdir -p "$dir"
	cat >"$dir/config.json" <<-END
		{
		  "forges": {
		    "$GITHUB_HOST": {"type": "github", "api": "http://$GITHUB_HOST/api/v3", ${2-}}
		  },
		  ${1-}
		}
	END
}

# github_repo OWNER/NAME [REMOTE]: make an empty repository, and a remote for it.
github_repo() {
	git init -q --bare -b main "$GITHUB_DIR/repos/$1.git"
	if [ -n "${2-}" ]; then
		git remote remove "$2" 2>/dev/null || true
		git remote add "$2" "http://$GITHUB_HOST/$1.git"
	fi
}

# Run git in the server's acme/app, or in the repository that PR_REPO names.
github_git() {
	git --git-dir "$GITHUB_DIR/repos/${PR_REPO:-acme/app}.git" "$@"
}

# github_pr NUMBER open|closed|merged BRANCH COMMIT [HEAD_REPO]: open or update a pull request.
# COMMIT is in the current repository or already on the server, and becomes refs/pull/NUMBER/head.
# HEAD_REPO is OWNER/NAME, or just OWNER for a deleted fork. PR_REPO and PR_BASE set its target.
github_pr() {
	local repo=${PR_REPO:-acme/app} sha
	if sha=$(git rev-parse -q --verify "$4^{commit}"); then
		git push -q --force "$GITHUB_DIR/repos/$repo.git" "$sha:refs/pull/$1/head"
	else
		sha=$(github_git rev-parse --verify "$4^{commit}")
		github_git update-ref "refs/pull/$1/head" "$sha"
	fi
	echo "$repo $1 $2 $3 $sha ${5:-$repo} ${PR_BASE:-main}" >>"$GITHUB_DIR/pulls"
}

# github_commit_on COMMIT: print a new child of COMMIT that exists only on the server.
github_commit_on() {
	github_git -c user.name=Reviewer -c user.email=reviewer@example.com \
		commit-tree -p "$1" -m "Apply a suggestion" "$1^{tree}"
}

# github_squash NUMBER BRANCH COMMIT: merge by squashing, and delete the branch.
github_squash() {
	local base=refs/heads/${PR_BASE:-main} squashed
	github_pr "$1" merged "$2" "$3"
	squashed=$(github_git -c user.name=GitHub -c user.email=noreply@example.com \
		commit-tree -p "$base" -m "Squash #$1" "refs/pull/$1/head^{tree}")
	github_git update-ref "$base" "$squashed"
	github_git update-ref -d "refs/heads/$2"
}

# github_rename OLD NEW: move a repository; the API redirects from its old name.
github_rename() {
	mkdir -p "$GITHUB_DIR/repos/${2%/*}"
	mv "$GITHUB_DIR/repos/$1.git" "$GITHUB_DIR/repos/$2.git"
	echo "$1 $2" >>"$GITHUB_DIR/moved"
}

# github_private TOKEN: from now on the API shows the repositories only to this token.
github_private() {
	echo "$1" >"$GITHUB_DIR/token"
}

# github_fault KIND [COUNT [PATH_PART]]: spoil COUNT requests (default: all) whose path holds
# PATH_PART. KIND is an HTTP status or a name from the mock. With no KIND, faults end.
github_fault() {
	echo "${1:-none} ${2:--1} ${3-}" >"$GITHUB_DIR/fault"
}

# github_option ignore-head|page-size=N
github_option() {
	echo "$1" >>"$GITHUB_DIR/options"
}

# One line per API request: the server's port, the client's port, the credential or "-", the path.
github_requests() {
	cat "$GITHUB_DIR/requests"
}

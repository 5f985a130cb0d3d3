# Drives the loopback forges of tests/support. Load it after the helpers that make a fresh home.
# shellcheck shell=bash

start_github() {
	FORGE_TYPE=github FORGE_API=api/v3 PULL_REFS=refs/pull
	start_forge
}

start_gitlab() {
	FORGE_TYPE=gitlab FORGE_API=api/v4 PULL_REFS=refs/merge-requests
	start_forge
}

# Start the forge, name it in the settings, and make its acme/app the `origin` of the repository in
# the current folder, with HEAD pushed as main. It ends with the test, so it needs no teardown.
start_forge() {
	FORGE_DIR=$BATS_TEST_TMPDIR/forge
	mkdir -p "$FORGE_DIR"
	touch "$FORGE_DIR/requests"
	mkfifo "$FORGE_DIR/ports"
	local test_pid=$BASHPID port other_port
	# bats waits for whoever holds its descriptors, and reports jobs that are killed.
	(
		python3 -B "$BATS_TEST_DIRNAME/../support/${FORGE_TYPE}_mock.py" "$FORGE_DIR" "$test_pid" \
			>"$FORGE_DIR/ports" 2>"$FORGE_DIR/errors" </dev/null 3>&- 4>&- &
		echo $! >"$FORGE_DIR/pid"
	)
	read -r port other_port <"$FORGE_DIR/ports" || {
		cat "$FORGE_DIR/errors" >&2
		return 1
	}
	FORGE_HOST=127.0.0.1:$port
	# shellcheck disable=SC2034 # for the tests
	FORGE_OTHER_PORT=$other_port
	export no_proxy=127.0.0.1 NO_PROXY=127.0.0.1
	unset GITLAB_TOKEN GITLAB_HOST
	forge_settings
	forge_repo acme/app origin
	git push -q origin HEAD:refs/heads/main
}

# Take the server down, and return once its port refuses connections.
stop_forge() {
	kill "$(cat "$FORGE_DIR/pid")"
	while (: <>"/dev/tcp/${FORGE_HOST/://}") 2>/dev/null; do sleep 0.02; done
}

# forge_settings [SETTINGS [FORGE_FIELDS]]: rewrite the settings file, with more JSON members.
# shellcheck disable=SC2120 # the tests pass arguments
forge_settings() {
	local dir=${XDG_CONFIG_HOME:-$HOME/.config}/sessions
	mkdir -p "$dir"
	cat >"$dir/config.json" <<-END
		{
		  "forges": {
		    "$FORGE_HOST": {"type": "$FORGE_TYPE", "api": "http://$FORGE_HOST/$FORGE_API", ${2-}}
		  },
		  ${1-}
		}
	END
}

# forge_repo OWNER/NAME [REMOTE]: make an empty repository, and a remote for it.
forge_repo() {
	git init -q --template= --bare -b main "$FORGE_DIR/repos/$1.git"
	if [ -n "${2-}" ]; then
		git remote remove "$2" 2>/dev/null || true
		git remote add "$2" "http://$FORGE_HOST/$1.git"
	fi
}

# Run git in the server's acme/app, or in the repository that PR_REPO names.
forge_git() {
	git --git-dir "$FORGE_DIR/repos/${PR_REPO:-acme/app}.git" "$@"
}

# forge_pr NUMBER open|closed|merged BRANCH COMMIT [HEAD_REPO]: open or update a pull request.
# COMMIT is in the current repository or already on the server, and becomes its head ref.
# HEAD_REPO is OWNER/NAME, or just OWNER for a deleted fork. PR_REPO and PR_BASE set its target.
forge_pr() {
	local repo=${PR_REPO:-acme/app} sha
	if sha=$(git rev-parse -q --verify "$4^{commit}"); then
		git push -q --force "$FORGE_DIR/repos/$repo.git" "$sha:$PULL_REFS/$1/head"
	else
		sha=$(forge_git rev-parse --verify "$4^{commit}")
		forge_git update-ref "$PULL_REFS/$1/head" "$sha"
	fi
	echo "$repo $1 $2 $3 $sha ${5:-$repo} ${PR_BASE:-main}" >>"$FORGE_DIR/pulls"
}

# forge_commit_on COMMIT: print a new child of COMMIT that exists only on the server.
forge_commit_on() {
	forge_git -c user.name=Reviewer -c user.email=reviewer@example.com \
		commit-tree -p "$1" -m "Apply a suggestion" "$1^{tree}"
}

# forge_squash NUMBER BRANCH COMMIT: merge by squashing, and delete the branch.
forge_squash() {
	local base=refs/heads/${PR_BASE:-main} squashed
	forge_pr "$1" merged "$2" "$3"
	squashed=$(forge_git -c user.name=Forge -c user.email=noreply@example.com \
		commit-tree -p "$base" -m "Squash #$1" "$PULL_REFS/$1/head^{tree}")
	forge_git update-ref "$base" "$squashed"
	forge_git update-ref -d "refs/heads/$2"
}

github_squash() {
	forge_squash "$@"
}

# forge_rename OLD NEW: move a repository; the API still knows its old name.
forge_rename() {
	mkdir -p "$FORGE_DIR/repos/${2%/*}"
	mv "$FORGE_DIR/repos/$1.git" "$FORGE_DIR/repos/$2.git"
	echo "$1 $2" >>"$FORGE_DIR/moved"
}

# forge_private TOKEN: from now on the API shows the repositories only to this token.
forge_private() {
	echo "$1" >"$FORGE_DIR/token"
}

# forge_fault KIND [COUNT [PATH_PART]]: spoil COUNT requests (default: all) whose path holds
# PATH_PART. KIND is an HTTP status or a name from the mock. With no KIND, faults end.
forge_fault() {
	echo "${1:-none} ${2:--1} ${3-}" >"$FORGE_DIR/fault"
}

# forge_add FILE WORD...: add a line to one of the mock's files, which forge_mock.py lists.
forge_add() {
	printf '%s\n' "${*:2}" >>"$FORGE_DIR/$1"
}

# forge_option ignore-head|page-size=N|pulls-off=OWNER/NAME
forge_option() {
	echo "$1" >>"$FORGE_DIR/options"
}

# One line per API request: see forge_mock.py for the columns.
forge_requests() {
	cat "$FORGE_DIR/requests"
}

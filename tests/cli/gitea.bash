# shellcheck shell=bash
#
# A real Gitea on loopback. A file that loads this calls start_gitea in setup_file, stop_gitea in
# teardown_file, and use_gitea in setup. GITEA_BIN names the program, unless it is on PATH.

# Sets GITEA_HOST, and GITEA_SECRET: the token of the administrator `dev`.
start_gitea() {
	GITEA_BIN=${GITEA_BIN:-$(command -v gitea || true)}
	[[ -x $GITEA_BIN ]] || return 0
	export GITEA_BIN GITEA_DIR GITEA_HOST GITEA_SECRET
	# Not below bats' folder, which the account that stands in for root could not enter.
	GITEA_DIR=$(mktemp -d /tmp/sessions-gitea.XXXXXX)
	GITEA_HOST=127.0.0.1:$(python3 -c \
		'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
	gitea_configuration >"$GITEA_DIR/app.ini"
	((EUID != 0)) || chown -R nobody "$GITEA_DIR"
	# bats waits for whoever holds its descriptors, and reports jobs that are killed.
	(
		exec_gitea web >"$GITEA_DIR/output" 2>&1 </dev/null 3>&- 4>&- &
		echo $! >"$GITEA_DIR/pid"
	)
	WAIT_SECONDS=90 wait_until gitea_curl -o /dev/null "http://$GITEA_HOST/api/healthz" 2>/dev/null ||
		fail "Gitea did not start:" "$(cat "$GITEA_DIR/output")" || return
	GITEA_SECRET=$(exec_gitea admin user create --admin --username dev --email dev@example.invalid \
		--random-password --must-change-password=false --access-token |
		grep -oE '[0-9a-f]{40}$')
}

stop_gitea() {
	[[ -n ${GITEA_DIR:-} ]] || return 0
	kill -KILL "$(cat "$GITEA_DIR/pid")"
	# Its last git may still be writing.
	wait_until rm -rf "$GITEA_DIR" 2>/dev/null
}

# Becomes Gitea, so call it in a subshell. Gitea refuses to run as root.
exec_gitea() {
	local become=()
	((EUID != 0)) || become=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
	cd "$GITEA_DIR" || return
	exec "${become[@]}" env -i PATH=/usr/local/bin:/usr/bin:/bin HOME="$GITEA_DIR" \
		"$GITEA_BIN" --work-path "$GITEA_DIR" --config "$GITEA_DIR/app.ini" "$@"
}

# Pages are tiny, so that a few pull requests fill several.
gitea_configuration() {
	cat <<-EOF
		[server]
		HTTP_ADDR = ${GITEA_HOST%:*}
		HTTP_PORT = ${GITEA_HOST#*:}
		ROOT_URL = http://$GITEA_HOST/
		DISABLE_SSH = true
		OFFLINE_MODE = true
		[database]
		DB_TYPE = sqlite3
		SQLITE_JOURNAL_MODE = WAL
		SQLITE_TIMEOUT = 20000
		[api]
		MAX_RESPONSE_ITEMS = 2
		[security]
		INSTALL_LOCK = true
		[picture]
		DISABLE_GRAVATAR = true
		ENABLE_FEDERATED_AVATAR = false
		[cron.update_checker]
		ENABLED = false
		[oauth2]
		ENABLED = false
		[actions]
		ENABLED = false
		[indexer]
		ISSUE_INDEXER_TYPE = db
		[queue]
		TYPE = channel
		BATCH_LENGTH = 1
		[log]
		LEVEL = Warn
	EOF
}

gitea_curl() {
	curl -q --silent --show-error --fail-with-body --noproxy '*' --max-time 60 "$@"
}

# gitea_api METHOD PATH [JSON]: prints the reply, and fails unless it is a success.
gitea_api() {
	gitea_curl -X "$1" -H "Authorization: token $GITEA_SECRET" -H 'Content-Type: application/json' \
		${3:+--data "$3"} "http://$GITEA_HOST/api/v1$2"
}

# Make a new repository, $GITEA_REPO, the `origin` of the one in the current folder, with HEAD
# pushed as main. Git's credentials are stored in the home, and GITEA_TOKEN is set.
use_gitea() {
	[[ -n ${GITEA_HOST:-} ]] || skip "needs gitea or micromamba on PATH"
	export GITEA_REPO=dev/app-$BATS_TEST_NUMBER GITEA_TOKEN=$GITEA_SECRET
	gitea_settings
	git config --global credential.helper store
	echo "http://dev:$GITEA_SECRET@$GITEA_HOST" >"$HOME/.git-credentials"
	gitea_api POST /user/repos "{\"name\": \"${GITEA_REPO#*/}\", \"default_branch\": \"main\"}" >/dev/null
	git remote add origin "http://$GITEA_HOST/$GITEA_REPO.git"
	git push -q -u origin HEAD:refs/heads/main 2>/dev/null
}

# gitea_settings [SETTINGS]: rewrite the settings file, with more JSON members.
# shellcheck disable=SC2120 # the tests pass arguments
gitea_settings() {
	mkdir -p "$XDG_CONFIG_HOME/sessions"
	cat >"$XDG_CONFIG_HOME/sessions/config.json" <<-EOF
		{
		  "forges": {"$GITEA_HOST": {"type": "gitea", "api": "http://$GITEA_HOST/api/v1", "tokenEnv": "GITEA_TOKEN"}},
		  ${1-}
		}
	EOF
}

# gitea_pr NUMBER FILTER: what jq makes of that pull request.
gitea_pr() {
	gitea_api GET "/repos/$GITEA_REPO/pulls/$1" | jq -rc "$2"
}

# gitea_open HEAD [BASE]: open a pull request, once Gitea has noticed the branch.
gitea_open() {
	wait_until gitea_api POST "/repos/$GITEA_REPO/pulls" \
		"{\"head\": \"$1\", \"base\": \"${2:-main}\", \"title\": \"From $1\"}" >/dev/null 2>&1
}

# gitea_merge NUMBER [squash|merge|rebase [DELETE_BRANCH]]: it refuses until it has checked.
gitea_merge() {
	wait_until gitea_api POST "/repos/$GITEA_REPO/pulls/$1/merge" \
		"{\"Do\": \"${2:-squash}\", \"delete_branch_after_merge\": ${3:-false}}" >/dev/null 2>&1
}

# gitea_has REF COMMIT: whether the server's ref is at that commit.
gitea_has() {
	local found
	found=$(git ls-remote "http://$GITEA_HOST/$GITEA_REPO.git" "$1") && [[ ${found%%$'\t'*} == "$2" ]]
}

# gitea_user NAME read|write: make a collaborator of $GITEA_REPO, and print a token of theirs.
gitea_user() {
	(exec_gitea admin user create --username "$1" --email "$1@example.invalid" --random-password \
		--must-change-password=false --access-token) | grep -oE '[0-9a-f]{40}$'
	gitea_api PUT "/repos/$GITEA_REPO/collaborators/$1" "{\"permission\": \"$2\"}"
}

# For what its API cannot do.
gitea_sql() {
	sqlite3 -cmd '.timeout 20000' "$GITEA_DIR/data/gitea.db" "$1"
}

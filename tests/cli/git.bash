# shellcheck shell=bash
# For tests of the private git directory.

# inside NAME SCRIPT: run a shell script in the session's sandbox, stopping at the first failure.
inside() {
	sessions exec "$1" -- sh -ec "$2" </dev/null
}

# commit_inside NAME FILE [CONTENT]
commit_inside() {
	inside "$1" "echo '${3:-$2}' >$2; git add $2; git commit -qm 'Add $2'"
}

tip_inside() {
	inside "$1" 'git rev-parse HEAD'
}

# start NAME [OPTION...]: make a session, and set TREE and ID.
start() {
	local created
	created=$(sessions new "$@" --no-run --json)
	TREE=$(jq -r .path <<<"$created")
	ID=$(jq -r .id <<<"$created")
	export TREE ID
}

# keep_live NAME: hold its sandbox open until the test ends.
keep_live() {
	sessions exec "$1" -- sleep 600 </dev/null >/dev/null 2>&1 3>&- &
	wait_until status_is "$1" active
}

status_is() {
	[[ $(sessions list --json | jq -r --arg name "$1" '.[] | select(.name == $name).status') == "$2" ]]
}

# is_at REVISION COMMIT, on the host.
is_at() {
	[[ $(git rev-parse -q --verify "$1") == "$2" ]]
}

# Every name, mode and byte below a folder.
fingerprint() {
	(cd "$1" && find . -printf '%p %y %m %l\n' | sort && find . -type f -exec sha256sum {} + | sort)
}

# Whether a ref below refs/sessions/$ID/ reaches the commit.
is_saved() {
	[[ -n $(git for-each-ref --contains "$1" "refs/sessions/$ID/") ]]
}

assert_repository_sound() {
	git fsck --strict --no-dangling 2>&1 | refute grep .
}

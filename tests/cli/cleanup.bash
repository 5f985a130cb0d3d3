# shellcheck shell=bash
# For tests of cleanup's options. Load after helpers, git and lifecycle.

# settings MEMBERS: replace the settings file.
settings() {
	mkdir -p "$XDG_CONFIG_HOME/sessions"
	echo "{$1}" >"$XDG_CONFIG_HOME/sessions/config.json"
}

make_cached_repo() {
	make_repo
	commit_file package.json '{}'
	commit_file .gitignore $'node_modules\nout\n.env'
}

# start_cached NAME: a session with a cache of 1 MiB.
start_cached() {
	start "$1"
	mkdir "$TREE/node_modules"
	head -c 1M /dev/urandom >"$TREE/node_modules/blob"
}

# start_landed NAME: a session whose one commit main has merged.
start_landed() {
	start "$1"
	commit_inside "$1" "$1.txt"
	git merge -q --no-ff --no-edit "sessions/$1"
}

# The sessions that still have the cache of start_cached, on one line.
with_caches() {
	local name
	for name in $(names); do
		[[ ! -e $(sessions path "$name")/node_modules/blob ]] || echo "$name"
	done | xargs
}

# last_used NAME DAYS, removed_ago NAME DAYS
last_used() {
	sql "UPDATE sessions SET last_active_at = $(date +%s) - $2 * 86400 WHERE name = '$1'"
}

removed_ago() {
	local id when=$(($(date +%s) - $2 * 86400))
	id=$(sql "UPDATE sessions SET removed_at = $when WHERE name = '$1' RETURNING id")
	sed -zi "s/^removed_at=.*/removed_at=$when/" "$STORE/s/$id/label"
}

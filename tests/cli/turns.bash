# shellcheck shell=bash
# shellcheck disable=SC2016 # the script expands inside
# An agent that is a shell: it runs each message as a command, and reports its turns.

use_shell_agent() {
	mkdir -p "$XDG_CONFIG_HOME/sessions"
	local script='say() { sessions notify "$1" </dev/null; }
		echo "started ${1:-anew}" >>~/heard; say running; say active
		while read -r line; do say running; echo "$line" >>~/heard; sh -c "${line##*] }"; say active; done'
	jq -n --arg script "$script" '{agents: {shell: {command: ["sh", "-c", $script, "sh"], resume: ["again"]}}}' \
		>"$XDG_CONFIG_HOME/sessions/config.json"
}

# start_agent NAME [OPTION...]: sets TREE and ID.
start_agent() {
	start "$@" --agent shell
	sessions run "$1" --detach
	wait_until status_is "$1" active
}

queue_is_done() {
	[[ $(sessions queue "$1" --json | jq 'all(.state == "done")') == true ]]
}

# turn NAME COMMAND
turn() {
	sessions send "$1" "$2" >/dev/null
	wait_until queue_is_done "$1"
}

heard() {
	cat "$STORE/s/$ID/home/heard"
}

# shellcheck shell=bash
# shellcheck disable=SC2016,SC2034 # the scripts expand their own variables; the tests read TREE
# A stand-in agent with hooks, and ways to look at it. Load after lifecycle.

# Logs every key to `keys` and every turn to `turns`. A turn that says "hold" or "ask" lasts until
# the file `go` appears. The first Enter after "sticky" is lost.
STAND_IN='
stty raw -echo
printf "\033[?2004h"
exec 3< <(exec tee keys)
sessions notify active
while IFS= read -r -d "$(printf "\r")" -u 3 turn; do
	[[ $turn != *sticky* ]] || read -r -n 1 -d "" -u 3
	sessions notify running
	printf "%s|" "$turn" | sed "s/\x1b\[200~/</g; s/\x1b\[201~/>/g" >>turns
	[[ $turn != *ask* ]] || sessions notify needs_input
	if [[ $turn == *hold* || $turn == *ask* ]]; then
		until rm go 2>/dev/null; do sleep 0.05; done
	fi
	sessions notify active
done'

# start_stand_in NAME [OPTION...]: sets TREE.
start_stand_in() {
	sessions new "$@" --detach -- bash -c "$STAND_IN" >/dev/null
	TREE=$(sessions path "$1")
	wait_until status_is "$1" active
}

status_is() {
	[[ $(field "$1" status) == "$2" ]]
}

states() {
	sessions queue "$1" --json | jq -r 'map(.state) | join(" ")'
}

states_are() {
	[[ $(states "$1") == "$2" ]]
}

holds() {
	[[ -e $1 && $(<"$1") == "$2" ]]
}

kill_supervisor() {
	local id pid
	id=$(field "$1" id)
	for pid in $(test_processes); do
		if [[ $(tr '\0' ' ' <"/proc/$pid/cmdline") == *" __supervise $id "* ]]; then
			kill -KILL "$pid" || true
		fi
	done 2>/dev/null
	wait_until status_is "$1" failed
}

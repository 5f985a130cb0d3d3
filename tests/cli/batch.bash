# shellcheck shell=bash
#
# For the tests of batches.

# task NAME SCRIPT: adds a line to $FILE.
task() {
	jq -nc --arg name "$1" --arg script "$2" '{$name, command: ["sh", "-ec", $script]}' >>"$FILE"
}

states() {
	sessions batch status --json | jq -r '[.tasks[].state] | join(" ")'
}

states_are() {
	[[ $(states) == "$1" ]]
}

# detail NAME
detail() {
	sessions batch status --json | jq -r --arg name "$1" '.tasks[] | select(.name == $name).detail'
}

session_names() {
	sessions list --json | jq -r '[.[].name] | sort | join(" ")'
}

# agent_batch COUNT OPTION...: the real agent commits a file in each task, and all are compared,
# landed and cleaned up.
agent_batch() {
	local count=$1 names
	shift
	seq "$count" | sed 's|.*|RUN{echo & >file-& \&\& git add . \&\& git commit -qm Task-&}END|' >"$TEST_ROOT/prompts.txt"
	sessions config set check 'ls file-*'
	sessions batch run "$TEST_ROOT/prompts.txt" --agent claude "$@"
	read -ra names <<<"$(session_names)"
	run -0 sessions compare "${names[@]}" --json
	assert_json '[length, (map([.agent, .status, .lines_added, .check]) | unique)]' "[$count,[[\"claude\",\"done\",1,\"passed\"]]]"
	sessions run "${names[0]}" --headless --prompt "Second job."
	grep "Second job" "$CHAT/requests" | grep -q "Task-"
	sessions land --keep "${names[@]}"
	assert_equal "$(git ls-files 'file-*' | wc -l)" "$count"
	sessions cleanup --landed --yes
	assert_equal "$(session_names)" ""
	refute grep -rqaF "$CANARY" "$STORE"
}

# shellcheck shell=bash
# shellcheck disable=SC2016 # the scripts in single quotes expand inside the sandbox
#
# A tour of all that the release of format 1 offers, for tests/cli/interface.bats. It uses nothing
# that came later, so that it runs with both programs. Load it after helpers, git, forge and sshd.
#
# Each thing that it finds is a line in the file $FACTS: what it is, a tab, and its type.

# record_options COMMAND: from its help, on standard input.
record_options() {
	sed -nE 's/^  (-[[:alpha:]](, --[a-z-]+)?|--[a-z-]+)( [^ ]+)?(  .*| [A-Z].*)?$/\1\t\3/p' |
		awk -F '\t' -v command="$1" '{
			type = $2 == "" ? "switch" : "value"
			count = split($1, spellings, ", ")
			for (i = 1; i <= count; i++)
				print command ": option " spellings[i] "\t" type
			if (count == 2)
				print command ": what " spellings[1] " stands for\t" spellings[2]
		}' >>"$FACTS"
}

# record_words LABEL WORD...: what completion offers after those words.
record_words() {
	sessions __complete -- "${@:2}" '' | sed 1d | cut -f1 | sed "s/.*/$1 &\tword/" >>"$FACTS"
}

record_help() {
	local commands name
	commands=$(sessions help | sed -n '/^Commands.*:$/,/^$/s/^  \([a-z][a-z-]*\) .*/\1/p')
	sessions help | record_options sessions
	for name in $commands; do
		printf 'command %s\tword\n' "$name" >>"$FACTS"
		sessions help "$name" | record_options "$name"
	done
	for name in config schedule notify completion shell-init; do
		record_words "$name: operand" "$name"
	done
	record_words "list: --status" list --status
	record_words "wait: --status" wait --status
	record_words "list: --sort" list --sort
	record_words setting config set
}

# record_json LABEL ARG...: the status of `sessions ARG... --json`, and every field that it prints.
# The output stays in $JSON.
record_json() {
	local status=0
	JSON=$(sessions "${@:2}" --json </dev/null) || status=$?
	[[ $JSON ]] || fail "no JSON, and status $status, from: sessions ${*:2}" || return
	printf '%s: exit status\t%s\n' "$1" "$status" >>"$FACTS"
	jq -r --arg what "$1" --arg forge "$FORGE_HOST" '
		def step: if type == "number" then "[]" elif . == $forge then ".HOST" else "." + . end;
		path(..) as $path | "\($what): field \($path | map(step) | join(""))\t\(getpath($path) | type)"
	' <<<"$JSON" >>"$FACTS"
}

# The real crontab and systemd are never reached.
stand_in_for_schedulers() {
	install /dev/stdin "$TEST_ROOT/bin/crontab" <<-EOF
		#!/bin/sh
		if [ "\$1" = -l ]; then cat '$TEST_ROOT/crontab'; else cat "\$1" >'$TEST_ROOT/crontab'; fi
	EOF
	: >"$TEST_ROOT/crontab"
	ln -s /bin/true "$TEST_ROOT/bin/systemctl"
}

tour_settings() {
	record_json "config get" config get
	record_json "config set" config set cleanup.purgeAfter 90d
	sessions config set cleanup.budget 100G
	sessions config set base main
	sessions config set onStatus true
	sessions config set agents '{"reader": {"command": ["cat"], "prompt": ["${prompt}"]}}'
	sessions config set agent reader
	record_json "config get, with values" config get
	record_json "config get KEY" config get sandbox.network
	forge_settings '"agents": {"reader": {"command": ["cat"], "prompt": ["${prompt}"]}},
		"sandbox.network.allowLocalNetwork": true' '"tokenEnv": "FORGE_TOKEN"'
	export FORGE_TOKEN=made-up
	record_json "config get forges" config get forges
	echo '{"chat.agent.sandbox.enabled": "on", "chat.agent.sandbox.mcpServers": false}' >../vscode.json
	record_json "config import" config import ../vscode.json
	commit_file .sessions.json '{"cleanup.caches": ["out"]}'
	record_json trust trust --yes
	record_json "trust --revoke" trust --revoke
}

tour_work() {
	record_json new new task --no-run
	commit_inside task work
	sessions run task -- sh -c 'echo more >>work; git init -q nested; echo all: >Makefile' </dev/null
	record_json show show task
	record_json diff diff task
	record_json "diff --names" diff --names task
	inside task 'rm -rf nested Makefile; git checkout -q work; mkdir node_modules; echo 1 >node_modules/a'
	record_json path path task
	record_json pin pin task
	record_json unpin unpin task
	record_json fetch fetch task
	record_json pr pr task
	record_json "show, with a pull request" show task
	record_json wait wait task
	record_json stop stop task
	record_json list list --refresh
	record_json du du
}

tour_agents() {
	local id=01a2abaa-2187-7890-bfb2-248072283239 transcript
	sessions new reader --agent reader --prompt /dev/null --no-run
	record_json send send reader "A message"
	record_json queue queue reader
	record_json "show, with an agent" show reader

	ln -s /bin/false "$TEST_ROOT/bin/codex"
	export CODEX_HOME=$TEST_ROOT/codex OPENAI_API_KEY=made-up
	transcript=$CODEX_HOME/sessions/2026/01/02/rollout-2026-01-02T03-04-05-$id.jsonl
	mkdir -p "${transcript%/*}"
	printf '{"type":"session_meta","payload":{"id":"%s"}}\n' "$id" >"$transcript"
	sessions new talk --no-run --continue "codex:$id"
	record_json handoff handoff talk
}

has_request() {
	[[ $(sessions requests --json | jq length) == 1 ]]
}

# tour_request approve|reject ARG...: the arguments of `request`.
tour_request() {
	local job
	sessions exec guarded -- sessions request --reason why "${@:2}" </dev/null 3>&- &
	job=$!
	wait_until has_request
	record_json requests requests
	record_json "$1" "$1" "$(jq -r '.[0].id' <<<"$JSON")"
	wait "$job" || [[ $1 == reject ]]
}

tour_policy() {
	local blocked=localhost:$FORGE_OTHER_PORT
	mkdir "$HOME"/{read,write,asked}
	sessions new guarded --no-run
	inside guarded "curl -s --noproxy '' http://$blocked/"
	record_json denials denials guarded
	tour_request reject --domain "$blocked"
	tour_request reject --outside -- true
	tour_request approve --read "$HOME/asked" --write "$HOME/write" -- true
	record_json probe probe
	record_json allow allow guarded --allow-domain allowed.invalid --deny-domain denied.invalid \
		--allow-read "$HOME/read" --allow-write "$HOME/write" --deny-path secret --env NAME \
		--port 8080 --host-port "$FORGE_OTHER_PORT" --peer task
	record_json policy policy guarded
	record_json "allow --offline" allow guarded --reset --offline
	sessions new review --review --no-run
	record_json "allow, of a review" allow review
	sessions new open --no-sandbox --no-run
	record_json "policy, with no sandbox" policy open
}

tour_removal() {
	git worktree add -q ../adopted
	record_json adopt adopt ../adopted
	record_json rm rm adopted
	record_json "list --removed" list --removed
	record_json "show, removed" show adopted
	record_json restore restore adopted
	record_json "rm --purge" rm --purge --yes adopted
	forge_squash 1 sessions/task sessions/task
	record_json "cleanup --dry-run" cleanup --dry-run
	record_json cleanup cleanup
	record_json "cleanup --history" cleanup --history
}

tour_machine() {
	record_json "schedule status, with none" schedule status
	record_json "schedule install" schedule install
	sessions cleanup --auto
	record_json "schedule status" schedule status
	record_json "schedule remove" schedule remove
	rm -rf "$(sessions path open)"
	record_json doctor doctor --dry-run

	start_sshd box
	give_session box far
	work_at box far 'git commit -q --allow-empty -m Far'
	record_json "list --host" list --host box
	record_json "fetch --host" fetch --host box far
}

tour() {
	stand_in_for_schedulers
	make_repo
	commit_file package.json '{}'
	commit_file .gitignore node_modules
	start_github
	record_help
	tour_settings
	tour_work
	tour_agents
	tour_policy
	tour_removal
	tour_machine
}

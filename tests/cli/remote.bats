#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154 # scripts expand where they run; bats' `run` sets stderr
# --host, through the real ssh and sshd.

load helpers
load sshd
load tmux

setup() {
	common_setup
	make_repo
}

shows() {
	term capture-pane -p -J | grep -qE -- "$1"
}

has_status() {
	[[ $(at box sessions list --json | jq -r '.[0].status') == "$1" ]]
}

@test "arguments arrive exactly as typed, whatever the login shell" {
	local shell shells=(sh bash zsh fish tcsh)
	local words=('' ' a  b ' "it's" '"' "\\" '\n' $'two\nlines\n' '!!' '~' '*' '{a,b}' '$HOME' '`id`' '%self'
		'=ls' '#' ';' '_41,' --host -C $'\xff\xfe\x01' '日本語' "$(printf '%20000s' x)")
	for shell in "${shells[@]}"; do
		command -v "$shell" >/dev/null || skip "needs $shell"
	done
	start_sshd sh bash:bash zsh:zsh fish:fish tcsh:tcsh
	# Or fish would start to make them from the manual pages.
	mkdir -p "$TEST_ROOT/hosts/fish/.local/share/fish/generated_completions"
	cd "$TEST_ROOT"
	for shell in "${shells[@]}"; do
		give_session "$shell" w --no-sandbox
		sessions --host "$shell" exec w -- printf '%s\0' "${words[@]}" >got 2>errors </dev/null
		printf '%s\0' "${words[@]}" | cmp - got
	done
	[[ ! -e $STORE ]]
}

@test "streams stay exact and apart, and every status passes through" {
	start_sshd box
	give_session box w
	{ head -c 300000 /dev/urandom && printf '\r\n~.\377'; } >../data
	sessions --host box exec w -- sh -c 'tee /tmp/copy; cat /tmp/copy >&2' <../data >../out 2>../err
	cmp ../data ../out
	cmp ../data ../err
	run -255 sessions --host box exec w -- sh -c 'printf last >&2; exit 255' </dev/null
	assert_output last
	run -127 sessions --host=box exec w -- no-such-program </dev/null
	refute_output_contains "not installed"
	# What does not read its input leaves it for the next command.
	run -0 bash -c 'echo rest | { sessions --host box path w; cat; }'
	assert_output "$(at box sessions path w)"$'\nrest'
}

@test "folders, files and policy are those of the other machine" {
	start_sshd box
	git clone -q . "$TEST_ROOT/hosts/box/an app"
	at box sessions config set sandbox.fileSystem.deniedPaths '${workspaceFolder}/README.md'
	run -0 --separate-stderr sessions -C 'an app' --host box new w -- sh -c 'cat README.md || echo denied' </dev/null
	assert_output denied
	run -125 sessions --host box -C 'an app' new --prompt-file README.txt </dev/null
	assert_output_contains "cannot open the prompt file 'README.txt'"
	run -1 sessions --host box -C repo list
	assert_output_contains "cannot change to 'repo'"
	assert_output_contains "a relative path starts at the home there"
	run -2 sessions --host box cd w
	assert_output_contains "sessions --host box exec w -- sh"
	refute_output_contains shell-init
	[[ ! -e $STORE ]]
}

@test "what only a later release knows is sent on" {
	start_sshd box
	impostor box 'shift; echo "$@"; exit 7'
	run -7 sessions --host box --later teleport </dev/null
	assert_output_contains ,--later,teleport,
	run -7 sessions --host box list --later
	assert_output_contains ,list,--later,
}

@test "a host that is down, unknown, ill-named or lacks the program gives a clear error" {
	start_sshd box
	run -1 sessions --host down list
	assert_output_contains "ssh could not reach 'down'"
	run -125 sessions --host down exec w -- true </dev/null
	run -1 sessions fetch --host down w
	assert_output_contains "ssh could not reach 'down'"
	for host in "-oProxyCommand=touch $PWD/ran" -v 'a;b' $'a\nb' ''; do
		run -2 sessions --host "$host" list
		run -2 sessions list --host="$host"
		run -2 sessions fetch --host="$host" w
	done
	[[ ! -e ran ]]
	run -2 sessions --host
	run -2 sessions --host box --host down show w
	run -125 sessions --host box new --prompt "$(printf '%100000s' x)"
	assert_output_contains "--prompt-file -"
	run -1 env PATH=/nowhere "$SESSIONS_BIN" --host box list
	assert_output_contains "no 'ssh' on PATH"

	rm "$TEST_ROOT/hosts/box/.local/bin/sessions"
	run -1 sessions --host box list
	assert_output_contains "not installed on that host"
	run -125 sessions --host box run w </dev/null
	: >"$SSH/known"
	run -1 setsid -w sessions --host box list
	assert_output_contains "Host key verification failed"
	run -1 sessions list --host box
	assert_output_contains "Host key verification failed"
	[[ ! -s $SSH/known ]]
}

@test "a command without a terminal ends when its caller does" {
	start_sshd box
	give_session box w
	sessions --host box exec w -- sh -c 'echo ready; exec sleep 600' </dev/null >../out 3>&- &
	wait_until test -s ../out
	has_status active
	kill $!
	wait_until has_status idle
}

@test "a terminal carries its size, keys, detaching and statuses, and is put back" {
	start_sshd box
	give_session box w
	start_terminal 40
	enter "stty -g >../before; sessions --host box run w -- sh -c 'trap \"stty size\" WINCH; trap \"exit 255\" INT; stty size; while :; do sleep 0.1; done'; echo \"left \$?\""
	await '^40 100'
	term resize-window -x 90 -y 30
	await '^30 90'
	term send-keys "C-\\"
	await 'left 0'
	enter 'clear; sessions --host box attach w; echo "end $?"; stty -g >../after'
	await '^30 90'
	term send-keys C-c
	await 'end 255$'
	refute shows 'Connection to|could not reach|[0-9a-f]{16}'
	wait_until cmp -s ../before ../after
}

@test "a question is asked though the output is piped, and a terminal gets no raw patch" {
	start_sshd box
	give_session box w
	work_at box w 'printf "\033[31mred\n" >paint; git add paint; git commit -qm Paint'
	start_terminal 40
	enter 'sessions --host box diff w </dev/null; echo "shown $?"'
	await '^shown 0'
	shows '\[31mred'
	enter 'sessions --host box cleanup --unmerged >../log; echo "end $?"'
	await 'y/N'
	enter y
	await '^end 0'
	run -0 at box sessions list --removed --json
	assert_json '.[].name' w
}

@test "list joins hosts, filters and sorts" {
	start_sshd one two
	give_session one pear
	give_session two apple
	give_session two fig
	at two sessions run fig -- true </dev/null
	sessions new kiwi --no-run
	run -0 sessions list --host one --host two --host one --json
	assert_json 'map(.host + ":" + .name) | join(" ")' "one:pear two:apple two:fig"
	assert_json '.[0] | del(.host)' "$(at one sessions list --json | jq -c '.[0]')"
	run -0 sessions --host two --host . --host one list --sort name --status idle
	assert_equal "$(awk '{ print $1, $3, $NF }' <<<"$output")" $'HOST NAME REPOSITORY\ntwo apple app\n. kiwi repo\none pear app'
}

@test "list survives hosts that are down, hang, flood or answer rubbish" {
	start_sshd box chatty flood odd sly
	give_session box w
	impostor chatty 'echo Welcome'
	impostor flood 'exec cat /dev/zero'
	impostor odd 'echo "[1]"'
	jq -nc '[{id: 1, name: "\u001b[2J", status: "later", host: "box", size_bytes: -5, pr: 3, mode: ("x" * 5000)}]' >../answer
	impostor sly "cat $TEST_ROOT/work/answer; printf '\e[2J' >&2"
	run -1 --separate-stderr sessions list --host={down,chatty,flood,odd,sly,box} --timeout 1m
	assert_equal "$(awk '{ print $1, $4 }' <<<"$output")" $'HOST STATUS\nsly later\nbox idle'
	assert_stderr_contains "cannot list down: "
	assert_stderr_contains "cannot list chatty: its answer is not a list"
	assert_stderr_contains "cannot list odd: its answer is not a list"
	assert_stderr_contains "cannot list flood: its answer is longer than 16 MiB"
	assert_output_contains "(too long)"
	[[ $output$stderr != *$'\e'* ]]
	run -1 --separate-stderr sessions list --host hung --timeout 1s --json
	assert_output '[]'
	assert_stderr_contains "cannot list hung: no answer within 1 s"
}

@test "list --watch follows a change, and takes in a host that comes back" {
	start_sshd one two
	give_session one pear
	give_session two fig
	mv "$TEST_ROOT"/hosts/two/.local/{bin,away}
	sessions list --host one --host two --watch --json >../frames 2>../errors 3>&- &
	wait_until grep -q pear ../frames
	mv "$TEST_ROOT"/hosts/two/.local/{away,bin}
	at one sessions pin pear
	wait_until grep -q '"pinned":true.*"fig"' ../frames
	assert_equal "$(grep -c 'cannot list two: not installed' ../errors)" 1
}

@test "fetch brings every kind of commit in both modes, and changes nothing else" {
	start_sshd box
	give_session box w
	give_session box c --clone
	sessions new w --no-run
	sessions fetch w
	commit_file ahead
	local before name ref
	before=$(git for-each-ref)
	for name in w c; do
		work_at box $name 'echo $SESSIONS_NAME >file; git add file; git commit -qm Work; git tag -am Tag v1
			git branch "$(printf "odd\377")"; echo more >file; git stash -q
			git checkout -q --detach; git commit -q --allow-empty -m Adrift
			git config core.fsmonitor "touch $TEST_ROOT/ran"'
	done
	run -0 sessions fetch --host box w
	assert_output_contains "git merge sandboxes/w@box/@detached"
	refute_output_contains warning
	run -0 --separate-stderr sessions --host box -C app fetch --all --json
	assert_json 'map(.host + ":" + .name) | join(" ")' "box:w box:c"
	for name in w c; do
		assert_equal "$(git for-each-ref --format '%(objectname) %(refname:lstrip=3)' "refs/sandboxes/$name@box/")" \
			"$(at box git -C app for-each-ref --format '%(objectname) %(refname:lstrip=3)' "refs/sandboxes/$name/")"
		for ref in "sessions/$name" $'odd\377' @tags/v1 @detached; do
			assert_equal "$(git show "sandboxes/$name@box/$ref:file")" "$name"
		done
		assert_equal "$(git show "sandboxes/$name@box/@stash/0:file")" more
	done
	assert_equal "$(git for-each-ref | grep -av @box/)" "$before"
	[[ ! -e .git/FETCH_HEAD && ! -e $TEST_ROOT/ran ]]
	git fsck --strict --no-dangling 2>&1 | refute grep .
}

@test "fetch keeps what an earlier session of that name brought, and refuses a stranger's" {
	start_sshd box
	give_session box w
	work_at box w 'git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),lib"; mkdir lib; git commit -qm First'
	run -0 sessions fetch --host box@box w
	assert_output_contains "'w' moves a submodule"
	local first
	first=$(git rev-parse sandboxes/w@box@box/sessions/w)
	at box sessions rm --purge --yes w
	give_session box w --branch again
	at box git init -q other
	at box git -C other commit -q --allow-empty -m Other
	at box sessions -C other new stranger --no-run
	sessions fetch --host box@box --all
	at box sessions -C other new w --no-run
	run -0 sessions fetch --host box@box w
	assert_output_contains "refs/sandboxes/w@box@box/@kept/$first"
	run -1 sessions fetch --host box stranger
	assert_output_contains "shares no history with this one"
	run -1 sessions fetch --host box nobody
	assert_output_contains "nobody"
	git for-each-ref | refute grep stranger
	run -1 sessions -C "$TEST_ROOT" fetch --host box w
	assert_output_contains "is not in a git repository"
}

@test "fetch brings LFS objects, and no damaged one" {
	git lfs install --skip-repo
	git lfs track '*.bin'
	git add .gitattributes
	git commit -qm Track
	start_sshd box
	give_session box w --clone
	work_at box w 'echo large >new.bin; git add new.bin; git commit -qm Large'
	at box sessions fetch w
	local object
	object=$(find "$TEST_ROOT/hosts/box/app/.git/lfs/objects" -type f)
	echo wrong >"$object"
	run -1 sessions fetch --host box w
	assert_output_contains "does not match its name"
	git for-each-ref | refute grep @box
	echo large >"$object"
	sessions fetch --host box w
	assert_equal "$(git show sandboxes/w@box/sessions/w:new.bin | git lfs smudge)" large
}

@test "fetch takes nothing from a host that sends a bad object, too little or a bad name" {
	start_sshd box
	git clone -q . ../forged
	local good bad before
	good=$(git -C ../forged commit-tree -m Unsent 'HEAD^{tree}')
	bad=$(git -C ../forged cat-file commit HEAD | sed '/^author/d' | git -C ../forged hash-object -t commit --literally -w --stdin)
	git -C ../forged pack-objects -q --stdout <<<"$bad" >../bad.pack
	git -C ../forged pack-objects -q --stdout </dev/null >../empty.pack
	impostor box "read -r; cat $TEST_ROOT/work/answer; cat >/dev/null"
	answer() {
		echo "{\"name\":\"$1\",\"shares\":true}"
		echo "{\"refs\":[{\"name\":\"$2,\",\"oid\":\"$3\"}],\"bytes\":$(wc -c <"../$4.pack")}"
		cat "../$4.pack"
		echo '{"end":true}'
	} >../answer
	before=$(git for-each-ref)
	answer w main "$bad" bad
	run -1 sessions fetch --host box w
	assert_output_contains missingAuthor
	answer w main "$good" empty
	run -1 sessions fetch --host box w
	assert_output_contains "$good"
	answer w ../../heads/main "$(git rev-parse HEAD)" empty
	run -1 sessions fetch --host box w
	assert_output_contains "malformed ref"
	answer ../heads/x main "$(git rev-parse HEAD)" empty
	run -1 sessions fetch --host box w
	assert_output_contains "without a valid name"
	assert_equal "$(git for-each-ref)" "$before"
	answer w main "$(git rev-parse HEAD)" empty
	sessions fetch --host box w
	git rev-parse --verify sandboxes/w@box/main
}

@test "a folder called ssh on PATH is passed over" {
	mkdir -p "$HOME/one/ssh" "$HOME/two"
	printf '#!/bin/sh\necho stand-in >~/ran\n' >"$HOME/two/ssh"
	chmod +x "$HOME/two/ssh"
	PATH=$HOME/one:$HOME/two:$PATH run sessions --host nowhere.invalid show x
	assert_equal "$(cat "$HOME/ran")" stand-in
}

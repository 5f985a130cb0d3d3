#!/usr/bin/env bats
# What an agent leaves behind holds up neither its own session for ever, nor any other.
# shellcheck disable=SC2016 # the scripts in single quotes expand inside the sandbox

load helpers
load git
load lifecycle
load cleanup

setup() {
	common_setup
	make_repo
}

MALFORMED='printf "tree %s\nparent %s\nauthor a <a> 0 nonsense\ncommitter a <a> 0 +0000\n\nBad\n" \
	$(git rev-parse HEAD^{tree} HEAD) | git hash-object -t commit -w --stdin --literally'

@test "a malformed commit that only a reflog holds stops neither publishing nor removal" {
	local mode bad
	for mode in "" --clone; do
		start $mode
		bad=$(inside "$ID" "bad=\$($MALFORMED); git reset -q \$bad; git reset -q HEAD~; echo \$bad")
		commit_inside "$ID" file
		run -0 sessions fetch "$ID"
		assert_output_contains "refused the malformed commit ${bad:0:12}"
		is_at "refs/sessions/$ID/tip" "$(tip_inside "$ID")"
		sessions rm "$ID"
		refute git cat-file -e "$bad"
		sessions restore "$ID"
		inside "$ID" "git cat-file -e $bad"
	done
	assert_equal "$(git show sessions/task-1:file)" file
	assert_repository_sound
}

@test "what the strict check has refused stays refused, until the agent takes it back" {
	start s
	inside s 'printf "[submodule \"x\"]\n path = x\n url = -oops\n" >.gitmodules; git add .; git commit -qm Bad' || true
	local bad
	bad=$(git --git-dir="$STORE/s/$ID/git" rev-parse HEAD)
	for _ in 1 2; do
		run -1 sessions fetch s
		assert_output_contains gitmodulesUrl
		refute git cat-file -e "$bad"
	done
	inside s 'git reset -q --hard HEAD~'
	commit_inside s good
	assert_equal "$(git ls-tree --name-only sessions/s | xargs)" "README.md good"
	assert_silent find .git/objects -name 'tmp*'
}

@test "trees that hang git are unreadable, by a path that exists, and the others go" {
	start fifo
	inside fifo 'mkdir sub; echo x >sub/x; mkfifo sub/.gitignore'
	local fifo=$TREE/sub/.gitignore name
	for name in silent spinning trickling; do start $name; done
	hang_with() {
		inside "$1" "git config filter.x.clean '$2'; echo '* filter=x' >\$(git rev-parse --git-dir)/info/attributes; touch README.md"
	}
	hang_with silent 'sleep 1000'
	hang_with spinning 'while :; do :; done'
	hang_with trickling 'while :; do echo; sleep 1; done'
	start_landed merged
	# Far more than it takes, and far less than git's own time limit.
	run -1 timeout 120 sessions cleanup --landed --json
	assert_json '[.sessions[].reason]' '["unreadable","unreadable","unreadable","unreadable","landed"]'
	assert_json '.sessions[0].detail' "git hangs on '$fifo', which is a FIFO: delete it"
	assert_output_contains "$STORE/s/2/git/config"
	rm "$fifo"
	sessions rm --force fifo
}

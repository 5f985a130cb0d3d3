#!/usr/bin/env bats
# Batches on a real Slurm.
# shellcheck disable=SC2016 # scripts expand inside

load helpers
load agents
load chat
load batch
load slurm

setup() {
	common_setup
	make_repo
	FILE=$TEST_ROOT/tasks.jsonl
	MARKS=$TEST_ROOT/marks
	mkdir "$MARKS"
	start_chat
	MAX_ARRAY_SIZE=${MAX_ARRAY_SIZE:-3} start_cluster
}

shared() {
	echo "$STORE"/batches/*
}

results_wait() {
	[[ $(compgen -G "$(shared)/results/*-1" | wc -l) == "$1" ]]
}

# Submits, and leaves nobody to collect.
submit() {
	sessions batch run "$FILE" --slurm --detach "$@" 3>&-
	pkill -9 -f "__batch 1 --store $STORE"
}

@test "more tasks than an array holds come back whole, once, and under the same policy" {
	commit_file .gitignore $'*.log\nbig'
	commit_file gone
	commit_file hidden/key
	sessions config set sandbox.fileSystem.deniedPaths hidden
	sessions config set setup 'echo set-up >setup.log'
	task all 'test ! -e hidden/key; echo one >one; git add one; git commit -qm One; git branch side
		echo stashed >one; git stash -q; echo staged >one; git add one; printf "edited\r\n" >one
		rm gone; ln -s one link; mkdir new; echo x >new/untracked; head -c 21M /dev/zero >big; echo printed'
	task fails 'echo half >half; exit 9'
	task slow 'sleep 600'
	task fourth 'test ${#CANARY_TOKEN} = 23'
	printf '#!/bin/sh\necho >>%s/asked\nexec %s "$@"\n' "$TEST_ROOT" "$(command -v squeue)" >"$TEST_ROOT/bin/squeue"
	chmod +x "$TEST_ROOT/bin/squeue"
	export CANARY_TOKEN=$CANARY
	submit --timeout 3s --memory 300M --cpus 1 --env CANARY_TOKEN
	assert_equal "$(job_field 1 '%m %C %l')" "300M 1 11:00"
	wait_until results_wait 4
	refute grep -rqaF "$CANARY" "$(shared)"
	: >"$TEST_ROOT/asked"
	run -1 sessions batch wait
	assert_equal "$(wc -l <"$TEST_ROOT/asked")" 1
	assert_output_contains "ignored and takes 21.0 MiB: big"
	run -0 sessions batch status --json
	assert_json '.tasks | map([.state, .exit_code])' '[["done",0],["failed",9],["failed",124],["done",0]]'
	assert_equal "$(session_names)" "all fails fourth slow"
	assert_equal "$(git log -1 --format='%s %an' sessions/all)" "One Test User"
	sessions allow all --reset
	run --separate-stderr -0 sessions exec all -- sh -c 'git status --porcelain --ignored; git show :one stash:one side:one; cat link'
	assert_output $' D gone\nMM one\n?? link\n?? new/\n!! setup.log\nstaged\nstashed\none\nedited\r'
	[[ $(sessions logs all) == *printed* && -e $(sessions path fails)/half ]]
	assert_silent ls -A "$STORE/batches"
	refute compgen -G "$TMPDIR/sessions-job-*"
}

@test "a cancelled job, a dead node and a damaged result each say so, and are retried" {
	local name
	for name in cancelled stranded; do task "$name" "touch $MARKS/$name; until [ -e $MARKS/go ]; do sleep 0.05; done"; done
	task damaged 'git commit -q --allow-empty -m Work'
	submit --allow-write "$MARKS" --cpus 2 --sbatch=--no-requeue
	wait_until test -e "$MARKS/cancelled" -a -e "$MARKS/stranded"
	offline scancel "$(job_field 0 %i)"
	wait_until results_wait 1
	truncate -s 100 "$(shared)/results/3-1/git.tar"
	mkdir "$(shared)/results/2-1.abcdef"
	offline scontrol update NodeName="$(job_field 1 %N)" State=DOWN Reason=test
	run -1 sessions batch wait
	states_are "cancelled failed failed"
	[[ $(detail cancelled) == *CANCELLED* && $(detail stranded) == *"NODE_FAIL, and left a half-written result"* ]]
	[[ $(detail damaged) == *"'git.tar' is missing or cut short"* ]]
	assert_equal "$(session_names)" ""
	touch "$MARKS/go"
	sessions batch retry 3>&-
	assert_equal "$(session_names)" "cancelled damaged stranded"
}

@test "a requeued job starts afresh, and a failed task's next session leaves its first alone" {
	task again "echo >>$MARKS/starts; until [ -e $MARKS/go ]; do sleep 0.05; done; test -e $MARKS/pass"
	submit --allow-write "$MARKS"
	wait_until test -e "$MARKS/starts"
	offline scontrol requeue "$(job_field 0 %i)"
	wait_until states_are queued
	touch "$MARKS/go"
	wait_until offline scontrol update JobId="$(job_field 0 %i)" StartTime=now
	run -1 sessions batch wait
	touch "$MARKS/pass"
	sessions batch retry 3>&-
	assert_equal "$(session_names) $(wc -l <"$MARKS/starts")" "again again-2 3"
}

@test "results wait in a folder of your choice while the disk is nearly full" {
	local disk=$TEST_ROOT/disk
	mkdir "$disk"
	sessions config set slurm.folder "$TEST_ROOT/shared"
	task a 'touch made'
	XDG_DATA_HOME=$disk run -0 offline unshare --map-root-user --mount sh -ec '
		mount -t tmpfs -o size=200m tmpfs "$1"; shift; exec "$@"' sh "$disk" \
		unshare --map-user="$EUID" --map-group="$(id -g)" sh -ec '
		sessions list; fallocate -l $(($(df --output=avail -k "$1" | tail -n 1) - 15000))KiB "$1/filler"
		sessions batch run "$2" --slurm || ls "$TEST_ROOT"/shared/*/results
		rm "$1/filler"; sessions batch wait; ls "$(sessions path a)"' sh "$disk" "$FILE" 3>&-
	assert_output_contains "results wait in the shared folder"
	assert_output_contains $'\n1-1\n'
	assert_equal "${lines[-1]}" made
}

@test "a result reaches nothing outside its session, and a malformed commit stays out of the repository" {
	task sly 'bad=$(printf "tree %s\nparent %s\nauthor nobody\n\nBad\n" $(git rev-parse HEAD^{tree} HEAD) |
		git hash-object -t commit -w --literally --stdin); git update-ref HEAD $bad'
	task escapes true
	submit
	wait_until results_wait 2
	local result
	result=$(shared)/results/2-1
	(cd "$TMPDIR" && ln -s "$MARKS" out && tar -cf "$result/files.tar" out && rm out && mkdir out &&
		touch out/planted && tar -rf "$result/files.tar" out/planted)
	jq ".sizes.\"files.tar\" = $(stat -c %s "$result/files.tar")" "$result/status.json" >"$TMPDIR/status"
	mv "$TMPDIR/status" "$result/status.json"
	run sessions batch wait
	assert_output_contains "fsck error"
	assert_equal "$(git rev-parse sessions/sly)" "$(git rev-parse main)"
	assert_silent ls "$MARKS"
}

@test "cancel ends the jobs, and what cannot be submitted says why" {
	task a 'sleep 600'
	run -1 sessions batch run "$FILE" --slurm --sbatch=--partition=absent
	assert_output_contains "invalid partition"
	run -1 sessions batch status
	assert_silent ls -A "$STORE/batches"
	sessions config set slurm.folder "$TEST_ROOT/100%"
	run -1 sessions batch run "$FILE" --slurm
	assert_output_contains "with no '%'"
	rm "$XDG_CONFIG_HOME/sessions/config.json"
	sessions config set agents '{"mine": {"command": ["true"], "env": {"API_KEY": "'"$CANARY"'"}}}'
	run -1 sessions batch run "$FILE" --slurm
	assert_output_contains "seems to hold a secret in API_KEY"
	refute grep -rqaF "$CANARY" "$STORE/batches"
	rm "$XDG_CONFIG_HOME/sessions/config.json"
	sessions batch run "$FILE" --slurm --detach 3>&-
	wait_until states_are running
	sessions batch cancel
	states_are cancelled
	wait_until nodes_are_idle
	refute compgen -G "$TMPDIR/sessions-job-*"
}

@test "a real agent's batch is compared, landed and cleaned up, and its conversation goes on here" {
	require_agent claude
	export ANTHROPIC_API_KEY=$CANARY ANTHROPIC_BASE_URL=$CHAT_URL
	agent_batch "${BATCH_TASKS:-2}" --slurm 3>&-
}

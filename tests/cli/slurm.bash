# shellcheck shell=bash
#
# A cluster of two nodes, run by the test's own user in a namespace that has only loopback.

# Call it after offline_start. Sets CLUSTER, its folder.
start_cluster() {
	local user node
	command -v slurmctld >/dev/null || skip "Slurm is not installed: scripts/test installs it"
	user=$(id -un)
	CLUSTER=$TEST_ROOT/slurm
	mkdir -p "$CLUSTER"/{state,n1,n2}
	head -c 128 /dev/urandom >"$CLUSTER/key"
	chmod 600 "$CLUSTER/key"
	export SLURM_CONF=$CLUSTER/slurm.conf
	cat >"$SLURM_CONF" <<-EOF
		ClusterName=test
		SlurmctldHost=$(hostname -s)(127.0.0.1)
		SlurmUser=$user
		SlurmdUser=$user
		AuthInfo=socket=$CLUSTER/munge
		StateSaveLocation=$CLUSTER/state
		SlurmdSpoolDir=$CLUSTER/%n
		SlurmctldPidFile=$CLUSTER/slurmctld.pid
		SlurmdPidFile=$CLUSTER/%n.pid
		ProctrackType=proctrack/linuxproc
		TaskPlugin=task/none
		MpiDefault=none
		SlurmdParameters=config_overrides
		SelectType=select/cons_tres
		SelectTypeParameters=CR_Core_Memory
		DefMemPerCPU=100
		SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
		MaxArraySize=${MAX_ARRAY_SIZE:-1001}
		NodeName=n1 NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=7001 CPUs=2 RealMemory=1000
		NodeName=n2 NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=7002 CPUs=2 RealMemory=1000
		PartitionName=all Nodes=n1,n2 Default=YES State=UP
	EOF
	daemon munge munged --foreground --force --key-file="$CLUSTER/key" --socket="$CLUSTER/munge" \
		--pid-file="$CLUSTER/munge.pid" --seed-file="$CLUSTER/seed"
	wait_until test -S "$CLUSTER/munge"
	daemon slurmctld slurmctld -D
	for node in n1 n2; do daemon "$node" slurmd -D -N "$node"; done
	wait_until nodes_are_idle || fail "$(tail "$CLUSTER"/*.log)"
	# shellcheck disable=SC2317,SC2329 # the tests call it
	sessions() {
		offline sessions "$@"
	}
}

# daemon LOG COMMAND...
daemon() {
	local log=$CLUSTER/$1.log
	shift
	"${OFFLINE[@]}" "$@" >"$log" 2>&1 3>&- &
	disown
}

nodes_are_idle() {
	[[ $(offline sinfo --noheader --format='%T %D') == "idle 2" ]]
}

# job_field INDEX FORMAT: of the only job array.
job_field() {
	offline squeue --noheader --array --states=all --format="%K $2" | sed -n "s/^$1 //p"
}

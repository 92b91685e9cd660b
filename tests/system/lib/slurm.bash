# A private Slurm cluster on the lab's nodes, and questions to ask it.

# start_cluster [OPTION...] NODE...
#   --plugin              the SPANK plugin, with the recommended prolog settings
#   --links               Prolog= and Epilog= instead, with the same settings
#   --healthcheck SECONDS slurmd runs the health check, at its start and this often
#   --paper N             also paper[1-N], which have no slurmd
#   --configless          slurmd fetches its configuration
#   --accounting          with slurmdbd and MariaDB
#   --set KEY=VALUE       a line for slurm.conf, which replaces the default for that key
start_cluster() {
	local -A keys=()
	local lines='' key node
	local -x CLUSTER_CONF CLUSTER_PLUGSTACK=${CLUSTER_PLUGSTACK:-} CLUSTER_WRAP=''
	local -x CLUSTER_PAPER_NODES=0 CLUSTER_CONFIGLESS='' CLUSTER_ACCOUNTING=''
	while [[ $1 == --* ]]; do
		case $1 in
		--plugin) CLUSTER_PLUGSTACK="required $PLUGIN" ;;&
		--links) keys[Prolog]=$SBINDIR/ibgate-prolog keys[Epilog]=$SBINDIR/ibgate-epilog ;;&
		--plugin | --links)
			keys[PrologFlags]=Alloc,DeferBatch
			keys[SchedulerParameters]=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
			keys[SchedulerParameters]+=,bf_interval=1,nohold_on_prolog_fail
			;;
		--healthcheck)
			keys[HealthCheckProgram]=$SBINDIR/ibgate-healthcheck keys[HealthCheckInterval]=$2
			keys[HealthCheckNodeState]=ANY
			shift
			;;
		--paper) CLUSTER_PAPER_NODES=$2 && shift ;;
		--configless) CLUSTER_CONFIGLESS=1 ;;
		--accounting) CLUSTER_ACCOUNTING=1 ;;
		--set) lines+=$2$'\n' && shift ;;
		*) echo "start_cluster: unknown option $1" >&2 && return 1 ;;
		esac
		shift
	done
	for key in "${!keys[@]}"; do
		[[ $'\n'$lines == *$'\n'$key=* ]] || lines+=$key=${keys[$key]}$'\n'
	done
	CLUSTER_CONF=$lines
	[[ -z $(list_lab_nodes) ]] || CLUSTER_WRAP="lab run {}"
	cluster up "$@"
	cluster join
	for node in $(list_lab_nodes); do on "$node" cluster join; done
}

stop_cluster() {
	cluster down
}

# is_slurm_at_least VERSION: such as 23.02.
is_slurm_at_least() {
	printf '%s\n' "$1" "$(slurmctld -V | cut -d ' ' -f 2)" | sort --version-sort --check=quiet
}

is_cluster_up() {
	[[ -e $CLUSTER_DIR/pids/slurmctld ]]
}

# get_node_field NODE KEY: for the fields that scontrol prints on a line of their own.
get_node_field() {
	scontrol show node "$1" | sed -n "s/^ *$2=//p"
}

# The base state and flags, as in IDLE+DRAIN.
get_node_state() {
	get_node_field "$1" State | cut -d ' ' -f 1
}

# Empty if there is none.
get_node_reason() {
	get_node_field "$1" Reason | sed 's/ \[[^]]*@[^]]*\]$//'
}

get_node_comment() {
	get_node_field "$1" Comment | sed 's/ *$//'
}

is_drained() {
	[[ $(get_node_state "$1") == *DRAIN* ]]
}

is_in_service() {
	[[ $(get_node_state "$1") == @(IDLE|MIXED|ALLOCATED)?(+COMPLETING)?(+PLANNED) ]]
}

# submit_job SBATCH_ARGUMENT...: prints the job's id. Its output goes to $TMPDIR/job-ID.out.
submit_job() {
	sbatch --parsable --output "$TMPDIR/job-%j.out" "$@"
}

# get_job_field JOB FIELD: as squeue's --Format names it.
get_job_field() {
	squeue --noheader --states all --jobs "$1" --Format "$2:4096" | sed 's/ *$//'
}

get_job_state() {
	get_job_field "$1" State
}

get_job_nodes() {
	get_job_field "$1" NodeList
}

get_job_comment() {
	get_job_field "$1" admin_comment | sed 's/^(null)$//'
}

is_queue_empty() {
	[[ -z $(squeue --noheader --all) ]]
}

cancel_jobs() {
	cluster resume
	is_queue_empty && return
	squeue --noheader --all --format %F | sort -u | xargs -r scancel --quiet || true
	wait_until is_queue_empty
}

# Resumes every node, and clears comments and reservations.
reset_nodes_in_slurm() {
	local name nodes
	for name in $(scontrol --oneliner show reservations | sed -n 's/^ReservationName=\([^ ]*\).*/\1/p'); do
		scontrol delete "ReservationName=$name"
	done
	scontrol update NodeName=ALL Comment=
	nodes=$(sinfo --noheader --all --states drain,down,fail --format %N | paste -sd ,)
	[[ -n $nodes ]] || return 0
	scontrol update "NodeName=$nodes" State=RESUME
	wait_until are_nodes_responding
}

# A resumed node counts as not responding until it has registered again.
are_nodes_responding() {
	[[ -z $(sinfo --noheader --dead --partition main --format %N) ]]
}

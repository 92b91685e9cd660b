# Shared by the tests of healthcheck, prolog and epilog.

# run_prolog NODE [JOB], run_epilog NODE [JOB]: with the environment that slurmd gives them.
run_prolog() {
	run_hook prolog "$@"
}

run_epilog() {
	run_hook epilog "$@"
}

run_hook() {
	on "$2" env -i "SLURMD_NODENAME=$2" ${3:+"SLURM_JOB_ID=$3"} \
		${HOOK_SLURM_CONF:+"SLURM_CONF=$HOOK_SLURM_CONF"} "$SBINDIR/ibgate-$1"
}

# run_without_controller COMMAND...: runs prolog or epilog with a slurm.conf on which every request fails at once.
run_without_controller() {
	echo nonsense >"$BATS_TEST_TMPDIR/broken.conf"
	HOOK_SLURM_CONF=$BATS_TEST_TMPDIR/broken.conf "$@"
}

# count_requests [TYPE_REGEX]: how many the controller has had. By default, those that only the gate makes
# in these tests.
count_requests() {
	cluster rpcs | awk -v types="^REQUEST_(${1:-NODE_INFO_SINGLE|UPDATE_NODE|UPDATE_JOB})$" \
		'$1 ~ types { sum += $2 } END { print sum + 0 }'
}

# check_after DURATION NODE: time passes, and the health check runs.
check_after() {
	lab clock "$2" advance "$1"
	run run_healthcheck "$2"
}

# A fault, and its repair, that leave no link-down in the history.
break_link() {
	lab set "$1" mlx5_3 width 2X
}

repair_link() {
	lab set "$1" mlx5_3 width 4X
}

# For a cluster of fewer than 30 nodes, where the default max_drained allows two drains.
fill_drain_limit() {
	scontrol update 'NodeName=paper[1-2]' State=DRAIN Reason='ibgate: mlx5_0 1X<4X'
}

# flap_link NODE TIMES
flap_link() {
	local i
	for ((i = 0; i < $2; i++)); do
		lab set "$1" mlx5_3 unplug
		lab set "$1" mlx5_3 plug
	done
}

# assert_resumes_after MINUTES NODE: for a node that has just been repaired. The minute's margin is
# for the real time that the test takes.
assert_resumes_after() {
	run run_healthcheck "$2"
	check_after "$(($1 - 1))m" "$2"
	assert_drained "$2"
	check_after 1m "$2"
	assert_not_drained "$2"
}

# count_syslog NODE REGEX
count_syslog() {
	print_syslog "$1" | grep -cE -- "$2" || true
}

# submit_waiting SBATCH_ARGUMENT...: a job that runs until finish_jobs.
submit_waiting() {
	submit_job "$@" --wrap "touch $BATS_TEST_TMPDIR/started.\$SLURMD_NODENAME
		until [ -e $BATS_TEST_TMPDIR/finish ]; do sleep 0.1; done"
}

has_started_on() {
	[[ -e $BATS_TEST_TMPDIR/started.$1 ]]
}

finish_jobs() {
	touch "$BATS_TEST_TMPDIR/finish"
	wait_until is_queue_empty
}

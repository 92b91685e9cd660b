#!/usr/bin/env bats
# A job's action is taken exactly once and only after a drain, also for a heterogeneous job.

load lib/harness
load lib/gate

setup_file() {
	start_lab n1=single-edr n2=single-edr
	start_cluster --plugin n1 n2
}

setup() {
	reset_fixtures
	run_healthcheck n1
	run_healthcheck n2
}

# Prints a script that reports each SIGUSR1, and runs until finish_jobs.
print_script() {
	echo "trap 'echo caught USR1' USR1; echo started
		until [ -e $BATS_TEST_TMPDIR/finish ]; do sleep 0.1; done; exit \$(cat $BATS_TEST_TMPDIR/finish)"
}

# start_heterogeneous_job ACTION: sets $job. Only the first component, on n1, names the action.
start_heterogeneous_job() {
	job=$(submit_job "--ibgate-on-fault=$1" --nodelist n1 : --nodelist n2 --wrap "$(print_script)")
	wait_until assert_prints 1 count_output "$job" started
	wait_until on n2 test -e "$RUNSTATEDIR/ibgate/n2.jobs/$((job + 1))"
}

# count_output JOB REGEX
count_output() {
	grep -c -- "$2" "$TMPDIR/job-$1.out" || true
}

lose_link() {
	lab set "$1" mlx5_0 unplug
	run -2 run_healthcheck "$1"
}

@test "a heterogeneous job's script gets one signal when both components lose a link" {
	start_heterogeneous_job signal:USR1
	lose_link n2
	wait_until assert_prints 1 count_output "$job" 'caught USR1'
	lose_link n1
	run -2 ibgate job "$job" --json
	assert_json '[(.faults | map(.node) | sort), (.actions | map(.node))]' '[["n1","n2"],["n2"]]'
	finish_jobs
	assert_equal "$(count_output "$job" 'caught USR1')" 1
	assert_equal "$(count_output "$job" 'lost an InfiniBand link')" 1
}

@test "a heterogeneous job is requeued or cancelled whole for its second component's link" {
	start_heterogeneous_job requeue
	lose_link n2
	wait_until assert_prints $'PENDING\nPENDING' get_job_state "$job"
	assert_prints $'1\n1' get_job_field "$job" RestartCnt

	setup
	start_heterogeneous_job cancel
	lose_link n2
	wait_until assert_prints $'CANCELLED\nCANCELLED' get_job_state "$job"
}

@test "a heterogeneous job that fails before any health check is requeued by the epilog" {
	start_heterogeneous_job requeue
	lab set n2 mlx5_0 unplug
	echo 1 >"$BATS_TEST_TMPDIR/status"
	mv "$BATS_TEST_TMPDIR/status" "$BATS_TEST_TMPDIR/finish"
	wait_until assert_prints $'PENDING\nPENDING' get_job_state "$job"
}

@test "in a maintenance reservation the action waits for the drain" {
	job=$(submit_job --nodelist n1 --ibgate-on-fault=cancel --wrap "$(print_script)")
	wait_until assert_prints 1 count_output "$job" started
	scontrol create reservation ReservationName=work StartTime=now Duration=60 Nodes=n1 \
		Users=root Flags=MAINT,IGNORE_JOBS
	wait_until assert_prints '*MAINT*' get_node_state n1
	lose_link n1
	assert_prints '*mlx5_0 down*' get_job_comment "$job"
	assert_prints RUNNING get_job_state "$job"

	scontrol delete ReservationName=work
	run -2 run_healthcheck n1
	wait_until assert_prints CANCELLED get_job_state "$job"
}

@test "an earlier run's leftover claim does not suppress the action" {
	job=$(submit_job --hold --nodelist n1 --ibgate-on-fault=cancel --wrap "$(print_script)")
	on n1 install -D /dev/null "$RUNSTATEDIR/ibgate/n1.jobs/$job.action"
	scontrol release "$job"
	wait_until assert_prints 1 count_output "$job" started
	lose_link n1
	wait_until assert_prints CANCELLED get_job_state "$job"
}

# The lookup of any user but root blocks, while the hesiod module opens its configuration.
run_healthcheck_with_hung_directory() {
	# shellcheck disable=SC2016 # for that shell to expand
	on "$1" env "SLURMD_NODENAME=$1" "HESIOD_CONFIG=$BATS_TEST_TMPDIR/hesiod.conf" unshare --mount sh -c \
		'mount --bind "$0/passwd" /etc/passwd && mount --bind "$0/nsswitch.conf" /etc/nsswitch.conf &&
		exec ibgate-healthcheck' "$BATS_TEST_TMPDIR"
}

@test "a directory service that hangs neither repeats a signal nor stops notify" {
	grep '^root:' /etc/passwd >"$BATS_TEST_TMPDIR/passwd"
	echo 'passwd: files hesiod' >"$BATS_TEST_TMPDIR/nsswitch.conf"
	mkfifo "$BATS_TEST_TMPDIR/hesiod.conf"
	printf '#!/bin/sh\ncat >>"%s"\n' "$BATS_TEST_TMPDIR/events" | install /dev/stdin "$BATS_TEST_TMPDIR/notify"
	printf '[gate]\nnotify = %s\n' "$BATS_TEST_TMPDIR/notify" | write_config
	job=$(as_nobody sbatch --parsable --chdir / --output /dev/null --nodelist n1 \
		--ibgate-on-fault=signal:URG --wrap 'sleep 600')
	wait_until on n1 test -e "$RUNSTATEDIR/ibgate/n1.jobs/$job"
	kill_count=$(count_requests KILL_JOB)
	lab set n1 mlx5_0 unplug
	run -2 run_healthcheck_with_hung_directory n1
	run -2 run_healthcheck_with_hung_directory n1

	assert_equal "$(count_requests KILL_JOB)" "$((kill_count + 1))"
	run jq --raw-output 'select(.event == "job_fault").user' "$BATS_TEST_TMPDIR/events"
	assert_output "$(id -u nobody)"
}

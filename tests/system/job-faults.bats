#!/usr/bin/env bats
# Faults under a running job: its notes, its chosen action, and what 'ibgate job' then says.

load lib/harness
load lib/gate
load lib/json
load lib/watch

setup_file() {
	start_lab n1=h100 n2=h100
	start_cluster --plugin --accounting n1 n2
	install /dev/stdin "$BATS_FILE_TMPDIR/notify" <<-END
		#!/bin/sh
		cat >>"$BATS_FILE_TMPDIR/events"
	END
}

setup() {
	reset_fixtures
	rm -f "$BATS_FILE_TMPDIR/events"
	configure_gate
	run_healthcheck n1
	run_healthcheck n2
}

teardown() {
	stop_watches
	finish_test
}

# configure_gate [LINE...]
configure_gate() {
	printf '%s\n' '[gate]' 'timeout = 2s' "notify = $BATS_FILE_TMPDIR/notify" "$@" | write_config
}

# start_job SBATCH_ARGUMENT...: sets $job. It runs until finish_jobs, and prints each SIGUSR1.
start_job() {
	job=$(submit_job "$@" --wrap "trap 'echo caught USR1' USR1; echo started
		until [ -e $BATS_TEST_TMPDIR/finish ]; do sleep 0.1; done; exit \$(cat $BATS_TEST_TMPDIR/finish)")
	wait_until assert_prints 1 count_output started
}

count_output() {
	grep -c -- "$1" "$TMPDIR/job-$job.out" || true
}

@test "each kind of fault is noted once, with its time, and 'ibgate job' lists them for any user" {
	start_job --nodes 2
	lab set n1 mlx5_0 remove
	lab set n1 mlx5_3 fatal
	lab set n1 mlx5_4 hang
	lab set n2 mlx5_0 width 1X
	lab set n2 mlx5_3 pcie 8 x4
	run -2 run_healthcheck n1
	check_after 2m n1
	run -2 run_healthcheck n2
	before=$(count_requests JOB_INFO_SINGLE)
	run -2 run_healthcheck n2
	assert_equal "$(count_requests JOB_INFO_SINGLE)" "$before"

	run -2 as_nobody ibgate job "$job" --json
	assert_documented job
	assert_json '[.faults[] | select(.severity == "failure") | "\(.node) \(.port) \(.code)"] | sort' \
		'["n1 mlx5_0 adapter.unusable","n1 mlx5_3 adapter.failing","n1 mlx5_4 adapter.hung","n2 mlx5_0 link.narrow","n2 mlx5_3 pcie.degraded"]'
	assert_json '[.faults[].time | fromdate - now | fabs < 300] | unique' '[true]'
	run -2 as_nobody ibgate job "$job"
	assert_line --regexp '^20.*Z +running +n2 +mlx5_0 +1X<4X +leaf[0-9] port [0-9]+$'
	assert_equal "$(get_job_state "$job")" RUNNING
	run jq --slurp --compact-output 'map(select(.event == "job_fault") | [.node, .job, .user]) | unique' "$BATS_FILE_TMPDIR/events"
	assert_output "[[\"n1\",$job,\"root\"],[\"n2\",$job,\"root\"]]"
}

@test "an HCA that vanishes is noted when the script ends, without any health check" {
	start_job --nodelist n1
	lab set n1 mlx5_0 remove
	finish_jobs
	assert_prints 'ibgate: n1: while the job ran: mlx5_0 missing*' get_job_comment "$job"
}

@test "two nodes that lose a link together send the batch script one signal and one line" {
	start_job --nodes 2 --ibgate-on-fault=signal:usr1
	lab set n1 mlx5_3 unplug
	lab set n2 mlx5_3 unplug
	run_healthcheck n1 &
	run -2 run_healthcheck n2
	wait "$!" || true
	run -2 run_healthcheck n1
	finish_jobs
	assert_equal "$(count_output 'caught USR1')" 1
	assert_equal "$(count_output 'ibgate: n[12] lost an InfiniBand link: mlx5_3 down.*action: signal:USR1')" 1
	assert_equal "$(get_job_state "$job")" COMPLETED
}

@test "with watch, a job that asked for it is requeued, and another job on the node runs on" {
	start_job --nodelist n1
	other_job=$job
	start_job --nodelist n1 --ibgate-on-fault=requeue
	start_watch n1 8
	lab set n1 mlx5_3 unplug
	wait_until assert_prints 1 get_job_field "$job" RestartCnt
	assert_drained n1
	wait_until assert_prints '*mlx5_3 down*' get_job_comment "$other_job"
	assert_equal "$(get_job_state "$other_job")" RUNNING
}

@test "the site's default applies to lost links only, not in log mode, and a job can override it" {
	start_job --nodelist n1 --ibgate-on-fault=note
	other_job=$job
	start_job --nodelist n1
	configure_gate 'on_job_fault = cancel'
	break_link n1
	run -2 run_healthcheck n1
	configure_gate 'on_job_fault = cancel' 'mode = log'
	lab set n1 mlx5_4 unplug
	run -2 run_healthcheck n1
	assert_prints '*mlx5_3 2X*mlx5_4 down*' get_job_comment "$job"
	assert_equal "$(get_job_state "$job")" RUNNING

	configure_gate 'on_job_fault = cancel'
	run -2 run_healthcheck n1
	wait_until assert_prints CANCELLED get_job_state "$job"
	assert_equal "$(get_job_state "$other_job")" RUNNING
}

@test "of an array, only the task on the failed node is cancelled, also if it has the array's id" {
	job=$(submit_waiting --array 1-2 --exclusive --ibgate-on-fault=cancel)
	wait_until has_started_on n1
	wait_until has_started_on n2
	node=$(squeue --noheader --jobs "${job}_2" --format %N)
	lab set "$node" mlx5_3 unplug
	run -2 run_healthcheck "$node"
	wait_until assert_prints "${job}_1" squeue --noheader --states running --format %i
	run -2 ibgate job "${job}_2"
	run -0 ibgate job "${job}_1"
}

@test "an srun's tasks get the signal, and its user gets the line" {
	cluster run srun --nodelist n1 --ibgate-on-fault=signal:SIGUSR1 bash -c \
		"trap 'echo caught; exit' USR1; touch $BATS_TEST_TMPDIR/started.n1; while sleep 0.1; do :; done; sleep 1" \
		&>"$BATS_TEST_TMPDIR/srun" 3>&- &
	wait_until has_started_on n1
	lab set n1 mlx5_3 unplug
	run -2 run_healthcheck n1
	wait "$!" || true
	run cat "$BATS_TEST_TMPDIR/srun"
	assert_line caught
	assert_line --partial 'ibgate: n1 lost an InfiniBand link: mlx5_3 down'
}

@test "a bad action is refused at submission, also from the environment" {
	for action in 'signal:KILL' 'signal:10' 'cancel --node n2' ''; do
		run ! sbatch "--ibgate-on-fault=$action" --wrap true
		assert_output --partial 'takes note, requeue, cancel, or signal:NAME'
	done
	run ! env 'SLURM_SPANK__SLURM_SPANK_OPTION_ibgate_ibgate_on_fault=x --node n2' \
		cluster run srun --nodelist n1 true
	assert_output --partial 'takes note, requeue, cancel, or signal:NAME'
}

@test "'ibgate job' tells no fault from nodes that were not being checked" {
	start_job --nodes 2
	lab clock n1 advance 1m
	lab set n1 mlx5_3 firmware 28.1.1
	run -1 run_healthcheck n1
	run -0 ibgate job "$job"
	assert_output "Job $job: no InfiniBand fault was recorded on n[1-2]."

	scontrol update NodeName=n2 Comment=
	run -3 ibgate job "$job"
	assert_line 'Not known to have been checked during the job: n2'

	flap_link n1 1
	run run_healthcheck n1
	run -1 ibgate job "$job"

	run -3 ibgate job "$(submit_job --hold --wrap true)"
	assert_output --partial 'has not run'
	run -3 ibgate job 999999
	assert_output --partial 'neither the controller nor accounting has a job 999999'
	run -3 ibgate job 1x
}

@test "a job that was cancelled before its note is answered from the epilog's drain" {
	start_job --nodelist n1
	lab set n1 mlx5_3 unplug
	scancel "$job"
	wait_until is_queue_empty
	run -2 ibgate job "$job" --json
	assert_json '.faults | map([.node, .port, .fault])' '[["n1","mlx5_3","down (Polling)"]]'
}

@test "a job that the controller has forgotten is answered from accounting" {
	cluster sql <<-END
		INSERT INTO private_job_table (id_job, id_assoc, id_wckey, id_resv, id_user, id_group, job_name, cpus_req, het_job_id, het_job_offset, state_reason_prev,
			nodes_alloc, kill_requid, priority, \`partition\`, state, nodelist, time_submit, time_eligible,
			time_start, time_end, admin_comment)
		VALUES (70000, 0, 0, 0, 0, 0, 'old', 1, 0, 4294967294, 0, 1, 0, 0, 'main', 5, 'n1', 1700000000, 1700000000, 1700000000, 1700000100,
			'ibgate: n1: while the job ran: mlx5_3 dropped, leaf1 port 2; mlx5_4 took errors')
	END
	run -1 ibgate job 70000 --json
	assert_json '.faults | map([.port, .fault, .far_end.port])' '[["mlx5_3","dropped",2],["mlx5_4","took errors",null]]'
}

@test "notify fires once when max_drained keeps a failed node in service" {
	configure_gate 'max_drained = 1'
	break_link n1
	break_link n2
	run -2 run_healthcheck n1
	run -2 run_healthcheck n2
	check_after 5m n2
	run jq --slurp --compact-output 'map([.event, .node])' "$BATS_FILE_TMPDIR/events"
	assert_output '[["drain","n1"],["over_cap","n2"]]'
}

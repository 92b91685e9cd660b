#!/usr/bin/env bats
# A batch job that a lost link kills restarts on another node, and is not held. From Slurm 25.11 on it
# asks for that with --requeue=expedite, and before that with --ibgate-on-fault=requeue.

load lib/harness
load lib/gate
load lib/jobs

setup_file() {
	local options=()
	export REQUEUE_OPTION=--ibgate-on-fault=requeue
	if is_slurm_at_least 25.11; then
		REQUEUE_OPTION=--requeue=expedite
		options=(--set SlurmctldParameters=enable_expedited_requeue)
	fi
	start_lab n1=single-edr n2=single-edr
	start_cluster --plugin "${options[@]}" n1 n2
}

# Sets $job, which runs on n1 until fail_job.
start_job() {
	run_healthcheck n1
	job=$(submit_job "$REQUEUE_OPTION" --wrap "touch $BATS_TEST_TMPDIR/started.\$SLURMD_NODENAME
		until [ -e $BATS_TEST_TMPDIR/fail.\$SLURMD_NODENAME ]; do sleep 0.1; done; exit 1")
	wait_until has_started_on n1
}

fail_job() {
	touch "$BATS_TEST_TMPDIR/fail.n1"
}

interrupt_link() {
	lab set n1 mlx5_0 unplug
	run -2 run_healthcheck n1
	lab set n1 mlx5_0 plug
}

@test "a job that a lost link kills restarts elsewhere, and the drain keeps its reason" {
	start_job
	lab set n1 mlx5_0 unplug
	fail_job
	wait_until has_started_on n2
	assert_drained n1 'ibgate: mlx5_0 down*'
	assert_prints '*while the job ran: mlx5_0 down*' get_job_comment "$job"
}

@test "it also restarts if the link is back before the job fails" {
	start_job
	interrupt_link
	fail_job
	wait_until has_started_on n2
	assert_drained n1 'ibgate: mlx5_0 down*'
}

@test "it is requeued unheld, and drains nothing, if the node has resumed before the job fails" {
	start_job
	interrupt_link
	scontrol update PartitionName=main State=DOWN
	run -0 ibgate release n1
	fail_job
	wait_until is_requeued "$job"
	assert_not_drained n1
	scontrol update PartitionName=main State=UP
}

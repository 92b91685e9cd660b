#!/usr/bin/env bats
# What a bad node does to jobs of every kind. n1, the scheduler's first choice, is the bad one
# unless a test says otherwise.

load lib/harness
load lib/jobs

setup_file() {
	start_lab n{1..3}=single-edr
	write_config <<<$'[profile all]\nports = 1'
	start_cluster --plugin n{1..3}
}

# While slurmd retries, it drains the node again every 15 s, also after a resume.
teardown() {
	cancel_jobs
	finish_test
	refute grep 'Retrying prolog complete' "$CLUSTER_DIR"/log/slurmd.*.log
}

@test "a job whose second node is bad never starts its script, and runs on other nodes" {
	lab set n2 mlx5_0 unplug
	job=$(submit_marker --nodes 2)
	wait_until is_requeued "$job"
	assert_equal "$(get_job_output "$job")" ''
	assert_drained n2 'ibgate: mlx5_0 down*'

	wait_until assert_prints COMPLETED get_job_state "$job"
	assert_equal "$(get_job_nodes "$job")" 'n[1,3]'
	assert assert_prints 'ibgate: n2: refused: mlx5_0 down*' get_job_comment "$job"
}

@test "two bad nodes of one job requeue it once, and both add to its AdminComment" {
	lab set n1 mlx5_0 unplug
	lab set n2 mlx5_0 width 1X
	job=$(submit_marker --nodes 2 --hold)
	scontrol update "JobId=$job" AdminComment='billing 7'
	scontrol release "$job"
	wait_until is_requeued "$job"

	assert_drained n1
	assert_drained n2
	assert assert_prints 'billing 7; *n1: refused: mlx5_0 down*' get_job_comment "$job"
	assert assert_prints 'billing 7; *n2: refused: mlx5_0 1X*' get_job_comment "$job"
}

# The last task has the array's own id, which as a string would mean every task.
@test "of an array, only the task on the bad node is requeued" {
	lab set n3 mlx5_0 unplug
	array=$(submit_job --array 1-3 --exclusive --wrap 'sleep 600')
	wait_until is_requeued "${array}_3"

	for task in 1 2; do
		assert_equal "$(get_job_state "${array}_$task")" RUNNING
		assert_equal "$(get_job_field "${array}_$task" RestartCnt)" 0
		assert_equal "$(get_job_comment "${array}_$task")" ''
	done
}

# DeferBatch waits for the first component's prologs only, so the script may begin on its good node.
@test "a heterogeneous job is requeued whole when its second component's node is bad" {
	lab set n2 mlx5_0 unplug
	job=$(submit_job --exclusive : --exclusive \
		--wrap "srun --het-group 1 touch $BATS_TEST_TMPDIR/ran; sleep 600")
	wait_until assert_prints $'1\n1' get_job_field "$job" RestartCnt

	wait_until assert_prints $'PENDING\nPENDING' get_job_state "$job"
	assert assert_prints $'[1-9]*\n[1-9]*' get_job_field "$job" PriorityLong
	assert assert_prints '*ibgate: n2: refused: *' get_job_comment "$job"
	assert_drained n2 'ibgate: mlx5_0 down*'
	refute [ -e "$BATS_TEST_TMPDIR/ran" ]
}

@test "a heterogeneous --no-requeue job is cancelled whole" {
	lab set n2 mlx5_0 unplug
	job=$(submit_job --no-requeue --exclusive : --no-requeue --exclusive --wrap 'sleep 600')
	wait_until is_queue_empty

	assert assert_prints $'CANCELLED\nCANCELLED' get_job_state "$job"
	refute_syslog n2 'cannot cancel'
}

@test "a --no-requeue job is cancelled before its script starts" {
	lab set n1 mlx5_0 unplug
	job=$(submit_marker --no-requeue --nodes 2)
	wait_until assert_prints CANCELLED get_job_state "$job"

	refute assert_prints '*ran on*' get_job_output "$job"
	assert assert_prints 'ibgate: n1: refused: *' get_job_comment "$job"
}

@test "an srun user is told why, and the command does not run" {
	lab set n1 mlx5_0 unplug
	run ! cluster run srun touch "$BATS_TEST_TMPDIR/ran"
	assert_output --partial 'ibgate: n1 has an InfiniBand fault, so the job cannot start there: mlx5_0 down'
	refute [ -e "$BATS_TEST_TMPDIR/ran" ]
	# A failed prolog would drain the node even without a place under the cap.
	refute_output --partial 'Prolog failure'
}

@test "an srun on two bad nodes is told why, and runs on none" {
	lab set n1 mlx5_0 unplug
	lab set n2 mlx5_0 unplug
	run ! cluster run srun --nodes 3 touch "$BATS_TEST_TMPDIR/ran"
	assert_output --regexp 'ibgate: n[12] has an InfiniBand fault'
	refute [ -e "$BATS_TEST_TMPDIR/ran" ]
}

@test "a job that is cancelled while its prolog waits for a port stays cancelled" {
	lab set n1 mlx5_0 init
	job=$(submit_marker)
	wait_until assert_syslog n1 job_waiting
	scancel "$job"
	lab set n1 mlx5_0 unplug

	wait_until is_queue_empty
	assert_equal "$(get_job_state "$job") $(get_job_field "$job" RestartCnt)" 'CANCELLED 0'
	assert_drained n1
}

@test "an salloc user is told why, and gets no step on the node" {
	lab set n1 mlx5_0 unplug
	run ! cluster run salloc srun touch "$BATS_TEST_TMPDIR/ran"
	assert_output --partial 'ibgate: n1 has an InfiniBand fault'
	refute [ -e "$BATS_TEST_TMPDIR/ran" ]
}

@test "another user's job is requeued, and the job already on the node runs on" {
	running=$(submit_job --nodelist n1 --wrap 'echo began; sleep 600')
	wait_until assert_prints began get_job_output "$running"
	lab set n1 mlx5_0 unplug
	job=$(as_nobody sbatch --parsable --output /dev/null --nodelist n1 --wrap true)
	wait_until is_requeued "$job"

	assert_drained n1
	assert_equal "$(get_job_state "$running")" RUNNING
}

#!/usr/bin/env bats
# Prolog= is the plugin's equal, and neither needs a slurm.conf on the node.

load lib/harness
load lib/jobs

setup_file() {
	start_lab n1=single-edr n2=single-edr
	write_config <<<$'[profile all]\nports = 1'
}

teardown() {
	finish_test
	stop_cluster
	rm -f "$TMPDIR"/job-*.out
}

assert_job_avoids_failed_node() {
	lab set n1 mlx5_0 unplug
	job=$(submit_marker)
	wait_until is_requeued "$job"
	assert_equal "$(get_job_output "$job")" ''
	assert assert_prints 'ibgate: n1: refused: mlx5_0 down*' get_job_comment "$job"
	assert_drained n1 'ibgate: mlx5_0 down*'
}

assert_srun_prints_reason() {
	lab set n2 mlx5_0 unplug
	run ! cluster run srun true
	assert_output --partial 'ibgate: n2 has an InfiniBand fault'
	assert_drained n2 'ibgate: mlx5_0 down*'
}

@test "with Prolog= instead of the plugin, a bad node drains and its jobs are refused" {
	start_cluster --links n1 n2
	assert_job_avoids_failed_node
	wait_until assert_prints COMPLETED get_job_state "$job"
	assert_equal "$(get_job_output "$job")" 'ran on n2'
	assert_srun_prints_reason
}

@test "with configless slurmd, a bad node drains and its jobs are refused" {
	start_cluster --plugin --configless n1 n2
	assert_job_avoids_failed_node
	assert_srun_prints_reason
}

@test "with configless slurmd, the health check finds the controller too" {
	lab set n1 mlx5_0 unplug
	start_cluster --configless --healthcheck 1 n1 n2
	wait_until is_drained n1
	assert_drained n1 'ibgate: mlx5_0 down*'
}

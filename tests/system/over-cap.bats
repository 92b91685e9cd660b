#!/usr/bin/env bats
# A failed node when max_drained is reached.

load lib/harness
load lib/gate
load lib/jobs

setup_file() {
	start_lab n{1..2}=single-edr
	write_config <<-END
		[gate]
		max_drained = 1
		[profile all]
		ports = 1
	END
	start_cluster --plugin --paper 1 n{1..2}
}

setup() {
	reset_fixtures
	scontrol update NodeName=paper1 State=DRAIN Reason="ibgate: mlx5_0 down"
	lab set n1 mlx5_0 width 1X
}

@test "over the limit, a batch job starts with a note and no requeue" {
	job=$(submit_marker --nodelist n1)
	wait_until assert_prints COMPLETED get_job_state "$job"

	assert_equal "$(get_job_output "$job")" 'ran on n1'
	assert_equal "$(get_job_field "$job" RestartCnt)" 0
	assert assert_prints 'ibgate: n1: started despite: mlx5_0 1X<4X*' get_job_comment "$job"
	assert_syslog n1 "^err .*event=job_on_bad_node .*job=$job"
	assert_not_drained n1
}

@test "over the limit, an srun job runs" {
	run -0 cluster run srun --nodelist n1 sleep 1
	assert_not_drained n1
}

@test "over the limit, a lost link drains in three requests and occupies no slot" {
	run run_healthcheck n2
	lab set n2 mlx5_0 unplug
	before=$(count_requests 'NODE_INFO_SINGLE|UPDATE_NODE')
	others=$(count_requests 'NODE_INFO|PARTITION_INFO|BUILD_INFO')
	run -2 run_healthcheck n2
	assert_equal "$(count_requests 'NODE_INFO|PARTITION_INFO|BUILD_INFO')" "$others"
	assert_equal "$(count_requests 'NODE_INFO_SINGLE|UPDATE_NODE')" $((before + 3))
	assert_drained n2

	scontrol update NodeName=paper1 State=RESUME
	run -2 run_healthcheck n1
	assert_drained n1
}

@test "a lost link that returns degraded stays drained only if a slot is free" {
	run run_healthcheck n2
	lab set n2 mlx5_0 unplug
	run -2 run_healthcheck n2
	lab set n2 mlx5_0 plug
	lab set n2 mlx5_0 width 1X
	check_after 5m n2
	check_after 5m n2
	assert_not_drained n2
}

#!/usr/bin/env bats
# What a firmware stall and transport errors do to the node and its jobs in Slurm.

load lib/harness
load lib/gate

setup_file() {
	start_lab n1=single-edr
	write_config <<<$'[gate]\ntimeout = 1s\nboot_grace = 0\ninit_grace = 4s'
	start_cluster --plugin n1
}

@test "a stall that ends is no drain, and one that lasts until the next health check is" {
	run -0 run_healthcheck n1
	for _ in 1 2; do
		lab set n1 mlx5_0 hang hard
		check_after 5m n1
		check_after 10s n1
		assert_not_drained n1
		lab set n1 mlx5_0 unhang
		check_after 5m n1
		assert_success
	done
	lab set n1 mlx5_0 hang
	check_after 5m n1
	check_after 5m n1
	assert_drained n1 'ibgate: mlx5_0 not responding*'
}

@test "a prolog waits for a stall to end" {
	run -0 run_healthcheck n1
	lab set n1 mlx5_0 hang hard
	run_prolog n1 7 3>&- &
	wait_until grep -q '@ibgate/.*/device/' /proc/net/unix
	lab set n1 mlx5_0 unhang
	wait $!
	assert_not_drained n1
}

@test "a prolog rejects its job if the stall outlasts its wait" {
	run -0 run_healthcheck n1
	lab set n1 mlx5_0 hang hard
	run -2 run_prolog n1 7
	assert_syslog n1 'event=job_waiting'
	assert_drained n1 'ibgate: mlx5_0 not responding*'
}

@test "transport errors are noted on the job that had them and on no later one, and never drain" {
	local job
	run -0 run_healthcheck n1
	job=$(submit_waiting)
	wait_until has_started_on n1
	lab set n1 mlx5_0 transport-retries 1000000
	finish_jobs
	wait_until assert_prints '*mlx5_0 transport retries exceeded*' get_job_comment "$job"
	run -1 run_healthcheck n1
	assert_not_drained n1

	lab clock n1 advance 1m
	job=$(submit_job --wrap true)
	wait_until is_queue_empty
	run get_job_comment "$job"
	refute_output --partial transport
}

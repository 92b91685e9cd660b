#!/usr/bin/env bats
# Link-downs that are too rare to be flapping, but hit a job each time.

load lib/harness
load lib/gate

setup_file() {
	start_lab n1=h100
	start_cluster --plugin n1
}

run_job_with_link_down() {
	rm -f "$BATS_TEST_TMPDIR"/{started.n1,finish}
	submit_waiting --nodelist n1 >/dev/null
	wait_until has_started_on n1
	lab set n1 mlx5_3 flap
	finish_jobs
}

@test "the second link-down under a job in a week drains the node, and those between jobs do not" {
	run -0 run_healthcheck n1
	lab set n1 mlx5_3 flap
	run -0 run_healthcheck n1
	for _ in first second; do
		assert_not_drained n1
		lab clock n1 advance 25h
		run -0 run_healthcheck n1
		run_job_with_link_down
	done
	assert_drained n1 'ibgate: mlx5_3 flapping*'
}

#!/usr/bin/env bats
# A drain that rests on a link's past, as Slurm and "ibgate history" show it.

load lib/harness

setup_file() {
	start_lab n1=single-edr
	start_cluster n1
	# The half of the cap that history may fill is then one node.
	printf '[gate]\nmax_drained = 2\n' | write_config
}

@test "a link that flaps and settles is resumed unaided, counted from its last flap" {
	run_healthcheck n1
	lab set n1 mlx5_0 flap 3
	run run_healthcheck n1
	assert_drained n1 'ibgate: mlx5_0 flapping, leaf* port *'

	lab clock n1 advance 8m
	lab set n1 mlx5_0 flap
	run run_healthcheck n1
	lab clock n1 advance 8m
	run run_healthcheck n1
	assert_drained n1
	run -0 on n1 ibgate history
	assert_line --regexp '^Reason: +ibgate: mlx5_0 flapping'

	lab clock n1 advance 3m
	run run_healthcheck n1
	assert_not_drained n1
	run -0 on n1 ibgate history --json
	assert_json '[.events[].kind | select(. == "drain" or . == "resume")]' '["drain","resume"]'
}

@test "history says until when a repaired node stays drained" {
	run_healthcheck n1
	lab set n1 mlx5_0 unplug
	run run_healthcheck n1
	lab set n1 mlx5_0 plug
	run run_healthcheck n1
	run -0 on n1 ibgate history --json
	assert_json '.gate | [.status, .drained, .wait_s]' '["waiting",true,600]'
	assert_json '(.gate.resume_at | fromdate) - (.last_check | fromdate) | . >= 598 and . <= 602' true
	run -0 on n1 ibgate history
	assert_line --regexp '^Status: +resumes at '
}

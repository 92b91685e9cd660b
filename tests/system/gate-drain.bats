#!/usr/bin/env bats
# The health check drains for a fault, resumes after the repair, and touches nothing else.

load lib/harness
load lib/gate

setup_file() {
	start_lab n1=h100
	start_cluster --set SuspendProgram=/bin/true --set ResumeProgram=/bin/true \
		--set SuspendTime=86400 --set SuspendTimeout=600 n1
}

@test "the reason names each bad port with its switch port, and the repair resumes the node" {
	run -0 run_healthcheck n1
	lab set n1 mlx5_3 unplug
	lab set n1 mlx5_9 width 2X
	run -2 run_healthcheck n1
	assert_drained n1 'ibgate: mlx5_3 down (Polling), leaf? port *; mlx5_9 2X<4X, leaf? port *'
	assert_syslog n1 '^err .* event=drain node=n1 by=healthcheck reason="ibgate: mlx5_3 down'

	lab set n1 mlx5_3 plug
	lab set n1 mlx5_9 width 4X
	assert_resumes_after 10 n1
	assert_syslog n1 'event=resume node=n1'
	assert_equal "$(count_syslog n1 event=verdict)" 3
}

@test "the reason is written again only when the fault changes" {
	break_link n1
	run -2 run_healthcheck n1
	updates=$(count_requests UPDATE_NODE)
	logged=$(count_syslog n1 event=)
	check_after 1h n1
	assert_equal "$(count_requests UPDATE_NODE)" "$updates"
	assert_equal "$(count_syslog n1 event=)" "$logged"

	lab set n1 mlx5_0 unplug
	run -2 run_healthcheck n1
	assert_drained n1 'ibgate: mlx5_0 down*; mlx5_3 2X<4X*'
}

@test "an administrator's drain stays through a fault, a hung adapter and the repair" {
	write_config <<<$'[gate]\ntimeout = 500ms'
	scontrol update NodeName=n1 State=DRAIN Reason='replace DIMM'
	break_link n1
	run -2 run_healthcheck n1
	run -2 run_prolog n1
	repair_link n1
	lab set n1 mlx5_0 hang
	run -2 run_healthcheck n1
	lab set n1 mlx5_0 unhang
	check_after 1h n1
	check_after 1h n1
	assert_drained n1 'replace DIMM'
}

@test "an administrator takes a drain over by writing another reason" {
	break_link n1
	run -2 run_healthcheck n1
	scontrol update NodeName=n1 State=DRAIN Reason='RMA 4711'
	repair_link n1
	check_after 1h n1
	check_after 1h n1
	assert_drained n1 'RMA 4711'
	assert_syslog n1 event=taken_over
}

@test "a node that is DOWN or FAIL keeps its state and reason" {
	break_link n1
	for state in FAIL DOWN; do
		scontrol update NodeName=n1 State=$state Reason="set to $state"
		run -2 run_healthcheck n1
		assert_not_drained n1
		assert_prints "*$state*" get_node_state n1
		assert_equal "$(get_node_reason n1)" "set to $state"
	done
}

@test "nothing is written for a node that the controller does not know" {
	break_link n1
	updates=$(count_requests UPDATE_NODE)
	run -2 on n1 ibgate healthcheck --node stranger
	assert_output --partial 'request to Slurm failed'
	assert_equal "$(count_requests UPDATE_NODE)" "$updates"
}

@test "mode = log judges, logs and publishes, and never drains or refuses" {
	write_config <<<$'[gate]\nmode = log'
	break_link n1
	run -2 run_healthcheck n1
	run -0 run_prolog n1 7
	assert_not_drained n1
	assert_syslog n1 '^err .* event=would_drain .*mlx5_3 2X<4X'
	assert_syslog n1 '^err .* event=job_on_bad_node .* job=7'
	assert_prints '*failed*' get_node_comment n1
}

@test "a switch to mode = log leaves a drained node drained, and says how to lift it" {
	break_link n1
	run -2 run_healthcheck n1
	write_config <<<$'[gate]\nmode = log'
	repair_link n1
	check_after 1h n1
	check_after 1h n1
	assert_drained n1
	assert_syslog n1 'event=left_drained .*ibgate release'
}

@test "a bad configuration is loud, and neither drains, resumes nor refuses" {
	break_link n1
	write_config <<<$'[gate]\nmdoe = drain'
	run -3 run_healthcheck n1
	assert_output --partial 'ibgate.conf:2'
	run -0 run_prolog n1
	assert_not_drained n1
	assert_syslog n1 '^err .* event=trouble .*by=prolog code=gate.config'
	assert_prints '*unknown*' get_node_comment n1

	remove_config
	run -2 run_healthcheck n1
	repair_link n1
	write_config <<<$'[gate]\nmdoe = drain'
	check_after 1h n1
	check_after 1h n1
	assert_drained n1
}

@test "a healthy node contacts the controller once a day" {
	scontrol update NodeName=n1 Comment='rack 12'
	run -0 run_healthcheck n1
	assert_prints 'rack 12 ibgate{*healthy*}' get_node_comment n1
	before=$(count_requests)
	for _ in 1 2 3; do check_after 7h n1; done
	assert_equal "$(count_requests)" "$before"

	comment=$(get_node_comment n1)
	check_after 10h n1
	assert_not_equal "$(get_node_comment n1)" "$comment"
}

@test "publish = no takes the summary out of the Comment" {
	scontrol update NodeName=n1 Comment='rack 12'
	run -0 run_healthcheck n1
	write_config <<<$'[gate]\npublish = no'
	run -0 run_healthcheck n1
	assert_equal "$(get_node_comment n1)" 'rack 12'
}

@test "the notify program and the textfile hear of a drain and a resume" {
	printf '#!/bin/sh\ncat >>%s\n' "$BATS_TEST_TMPDIR/events" >"$BATS_TEST_TMPDIR/notify"
	chmod 755 "$BATS_TEST_TMPDIR/notify"
	write_config <<<$'[gate]\nnotify = '"$BATS_TEST_TMPDIR/notify"
	break_link n1
	run -2 on n1 ibgate healthcheck --json
	assert_json '[.verdict, .decision]' '["failed","drain"]'
	grep -E '^ibgate_drained.* 1$' "$(get_state_directory n1)/n1.prom"
	repair_link n1
	assert_resumes_after 10 n1
	grep -E '^ibgate_drained.* 0$' "$(get_state_directory n1)/n1.prom"
	run -0 jq -r .event "$BATS_TEST_TMPDIR/events"
	assert_output $'drain\nresume'
}

# Last, since nothing powers the node up again.
@test "ports that go down as Slurm powers the node down drain nothing" {
	scontrol update NodeName=n1 State=POWER_DOWN
	wait_until assert_prints '*POWERING_DOWN*' get_node_state n1
	lab set n1 mlx5_3 unplug
	run -2 run_healthcheck n1
	assert_not_drained n1
	assert_syslog n1 event=powering_down
}

#!/usr/bin/env bats
# The gate as slurmd runs it without the plugin: HealthCheckProgram, Prolog and Epilog.

load lib/harness
load lib/gate

setup_file() {
	start_lab n1=h100 n2=h100
	write_config <<<$'[gate]\nresume_after = 1s'
	start_cluster --links --healthcheck 2 --set RebootProgram=/bin/true n1 n2
}

@test "slurmd's own health check drains and resumes a node unaided" {
	break_link n1
	wait_until assert_drained n1 'ibgate: mlx5_3 2X<4X*'
	repair_link n1
	wait_until is_in_service n1
}

@test "a refusal that the controller missed ends with our reason, and the job moves on" {
	lab set n1 mlx5_4 init
	job=$(submit_waiting)
	wait_until assert_syslog n1 "event=job_waiting .*job=$job"
	cluster pause
	lab set n1 mlx5_4 unplug
	wait_until assert_syslog n1 "event=job_refused .*job=$job"
	cluster resume

	wait_until assert_drained n1 'ibgate: mlx5_4 down*'
	wait_until has_started_on n2
	refute has_started_on n1
}

@test "bad usage never fails a prolog or an epilog" {
	run -0 on n1 ibgate-prolog --no-such-option
	assert_output --partial 'unrecognized option'
	run -0 on n1 env SLURMD_NODENAME=../n1 ibgate-epilog
	assert_output --partial 'not a node name'
	run -3 on n1 ibgate-healthcheck --no-such-option
	run -0 on n1 ibgate-healthcheck --help
}

@test "a prolog that crashes is loud, and drains nothing" {
	lab set n1 mlx5_3 init
	lab run n1 ibgate-prolog 3>&- &
	supervisor=$!
	wait_until assert_syslog n1 event=job_waiting
	kill -KILL "$(pgrep --parent $supervisor)"
	wait $supervisor
	assert_syslog n1 '^err .*the helper died'
}

@test "a pending reboot puts the resume off" {
	submit_waiting --nodelist n1
	wait_until has_started_on n1
	break_link n1
	wait_until is_drained n1
	scontrol reboot n1
	repair_link n1
	wait_until assert_syslog n1 event=resume_blocked
	assert_drained n1
	scontrol cancel_reboot n1
	wait_until assert_not_drained n1
}

@test "a busy node that is waiting to reboot drains, and still reboots" {
	submit_waiting --nodelist n1
	wait_until has_started_on n1
	scontrol reboot n1
	break_link n1
	wait_until assert_drained n1 'ibgate: mlx5_3 2X<4X*'
	assert assert_prints '*REBOOT_REQUESTED*' get_node_state n1
	scontrol cancel_reboot n1
}

@test "a lost link drains a node that is waiting to reboot under an administrator's reason" {
	submit_waiting --nodelist n1
	wait_until has_started_on n1
	scontrol reboot reason='new kernel' n1
	lab set n1 mlx5_3 unplug
	wait_until assert_drained n1 'ibgate: mlx5_3 down*'
	assert assert_prints '*REBOOT_REQUESTED*' get_node_state n1
	wait_until assert_syslog n1 'event=drain .*new kernel'
	scontrol cancel_reboot n1
}

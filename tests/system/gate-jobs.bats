#!/usr/bin/env bats
# Around a job, with the plugin: the job moves on, waits for a port, or is told what failed.

load lib/harness
load lib/gate

setup_file() {
	start_lab n1=h100 n2=h100
	start_cluster --plugin n1 n2
}

@test "a job that meets a pulled cable is requeued unheld, and runs on the other node" {
	run -0 run_healthcheck n1
	lab set n1 mlx5_4 unplug
	job=$(submit_waiting)
	wait_until is_drained n1
	wait_until has_started_on n2
	refute has_started_on n1
	assert_drained n1 'ibgate: mlx5_4 down (Polling), leaf? port *'
	assert_prints '*n1*mlx5_4 down*' get_job_comment "$job"
	assert_syslog n1 "event=job_requeued node=n1 by=prolog job=$job "
}

@test "in log mode, a short job on a dead link runs, and ibgate job reports the fault" {
	write_config <<<$'[gate]\nmode = log'
	run -0 run_healthcheck n1
	lab set n1 mlx5_4 unplug
	job=$(submit_job --nodelist n1 --wrap true)
	wait_until assert_prints COMPLETED get_job_state "$job"
	assert_not_drained n1
	run -2 ibgate job "$job"
	assert_output --partial mlx5_4
}

@test "prologs and epilogs on a healthy node make no request, after one read if it has no state" {
	before=$(count_requests)
	srun --nodelist n1 true
	for job in {1001..1030}; do run_prolog n1 "$job"; done
	run_epilog n1 1030
	wait_until is_queue_empty
	# On a loaded machine, a prolog may time out on its state file, and then reads the node.
	unread_count=$(print_syslog n1 | grep -c 'by=prolog .*code=gate.state_unread' || true)
	assert [ "$unread_count" -le 3 ]
	assert_equal "$(count_requests)" $((before + 1 + unread_count))
}

@test "a prolog never resumes a node" {
	break_link n1
	run -2 run_healthcheck n1
	repair_link n1
	run -0 run_healthcheck n1
	lab clock n1 advance 1h
	run -0 run_prolog n1
	run -0 run_epilog n1
	assert_drained n1
}

@test "a node that is partly in use drains, and its running job goes on" {
	job=$(submit_waiting --nodelist n1 --ntasks 1)
	wait_until has_started_on n1
	lab set n1 mlx5_3 unplug
	run -2 run_healthcheck n1
	assert_drained n1
	assert_equal "$(get_job_state "$job")" RUNNING
	finish_jobs
	assert_equal "$(get_job_state "$job")" COMPLETED
}

@test "the epilog drains for a link that failed during the job, and the job says which" {
	job=$(submit_waiting --nodelist n1)
	wait_until has_started_on n1
	scontrol update "JobId=$job" AdminComment='billed to lab 7'
	lab set n1 mlx5_3 unplug
	lab set n1 mlx5_5 counter symbol_error 3
	finish_jobs
	assert_drained n1 'ibgate: mlx5_3 down*'
	assert_prints 'billed to lab 7*n1*mlx5_3 down*mlx5_5 had link errors*' get_job_comment "$job"
	assert_equal "$(count_syslog n1 "event=job_link_trouble .*job=$job ")" 2
	refute_syslog n1 event=job_not_told
}

@test "a health check tells a running job of a link that dropped, and only once" {
	job=$(submit_waiting --nodes 2)
	wait_until has_started_on n1
	flap_link n2 1
	run -0 run_healthcheck n2
	assert_prints '*n2*mlx5_3 flapped*' get_job_comment "$job"
	before=$(count_requests JOB_INFO_SINGLE)
	run -0 run_healthcheck n2
	assert_equal "$(count_requests JOB_INFO_SINGLE)" "$before"
}

@test "what a job cannot be told any more, since it was cancelled, is in syslog" {
	job=$(submit_waiting --nodelist n1)
	wait_until has_started_on n1
	flap_link n1 1
	scancel "$job"
	wait_until is_queue_empty
	assert_syslog n1 "event=job_link_trouble .*job=$job .*mlx5_3 flapped"
}

@test "a job is not blamed for what happened before it" {
	run -0 run_healthcheck n1
	flap_link n1 1
	job=$(submit_job --nodelist n1 --wrap true)
	wait_until is_queue_empty
	assert_equal "$(get_job_state "$job")" COMPLETED
	assert_equal "$(get_job_comment "$job")" ''
}

@test "a job waits for a port that is coming up, and then starts" {
	lab set n1 mlx5_3 init
	job=$(submit_waiting --nodelist n1)
	wait_until assert_syslog n1 "event=job_waiting .*job=$job"
	run run_healthcheck n1
	refute_output --partial 'not saved'
	refute has_started_on n1

	lab set n1 mlx5_3 plug
	wait_until has_started_on n1
	assert_not_drained n1
}

@test "a job that has waited in vain is refused" {
	write_config <<<$'[gate]\ninit_grace = 1s'
	lab set n1 mlx5_3 init
	run ! srun --nodelist n1 true
	assert_output --partial 'mlx5_3'
	assert_drained n1 'ibgate: mlx5_3 *Init*'
}

@test "an administrator who drains the node during a prolog keeps the reason" {
	lab set n1 mlx5_3 init
	job=$(submit_waiting --nodelist n1)
	wait_until assert_syslog n1 "event=job_waiting .*job=$job"
	scontrol update NodeName=n1 State=DRAIN Reason='replace DIMM'
	lab set n1 mlx5_3 unplug
	wait_until assert_syslog n1 "event=job_requeued .*job=$job"
	run -2 run_healthcheck n1
	assert_drained n1 'replace DIMM'
	refute has_started_on n1
}

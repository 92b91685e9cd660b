#!/usr/bin/env bats
# A prolog that has waited for a port may find its job gone. Slurm has its default PrologFlags here,
# under which it requeues the job of every prolog that fails.

load lib/harness
load lib/jobs

setup_file() {
	start_lab n{1..3}=single-edr
	write_config <<<$'[profile all]\nports = 1'
	start_cluster --set "Prolog=$SBINDIR/ibgate-prolog" n{1..3}
}

# submit_blocked_job NODE: prints the id of a job whose prolog waits there, and which could run on n3.
submit_blocked_job() {
	lab set "$1" mlx5_0 init
	submit_job --exclude "$([[ $1 == n1 ]] && echo n2 || echo n1)" --wrap 'sleep 600'
	wait_until assert_syslog "$1" event=job_waiting
}

# unblock_prolog NODE JOB: the port fails, and the prolog succeeds all the same.
unblock_prolog() {
	lab set "$1" mlx5_0 unplug
	wait_until assert_prints "*Job*[ =]$2 *already killed*" print_slurmd_log "$1"
}

@test "a job that runs elsewhere by then is left alone, whether or not the node drains" {
	first=$(submit_blocked_job n1)
	second=$(submit_blocked_job n2)
	scontrol update 'NodeName=n[1-2]' State=DOWN Reason=hung
	for job in "$first" "$second"; do wait_until assert_prints n3 get_job_nodes "$job"; done
	scontrol update NodeName=n2 State=RESUME

	unblock_prolog n1 "$first"
	unblock_prolog n2 "$second"
	assert_drained n2
	for job in "$first" "$second"; do
		assert_equal "$(get_job_state "$job") $(get_job_field "$job" RestartCnt)" 'RUNNING 1'
		assert_equal "$(get_job_comment "$job")" ''
	done
}

@test "a job that was cancelled meanwhile stays cancelled" {
	job=$(submit_blocked_job n1)
	scancel "$job"
	unblock_prolog n1 "$job"

	wait_until is_queue_empty
	assert_equal "$(get_job_state "$job") $(get_job_field "$job" RestartCnt)" 'CANCELLED 0'
	assert_drained n1
}

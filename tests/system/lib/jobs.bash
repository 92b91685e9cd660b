# Jobs that show whether they ran, for tests of the prolog: "load lib/jobs".

# submit_marker SBATCH_ARGUMENT...: a job that writes its node's name to its output.
submit_marker() {
	# shellcheck disable=SC2016 # for the job to expand
	submit_job "$@" --wrap 'echo "ran on $SLURMD_NODENAME"'
}

# Everything that the job's script has printed.
get_job_output() {
	cat "$TMPDIR/job-$1.out" 2>/dev/null || true
}

# is_requeued JOB [TIMES]: back in the queue, and not held.
is_requeued() {
	assert_prints "${2:-1}" get_job_field "$1" RestartCnt && assert_prints PENDING get_job_state "$1" &&
		assert_prints '[1-9]*' get_job_field "$1" PriorityLong
}

print_slurmd_log() {
	cat "$CLUSTER_DIR/log/slurmd.$1.log"
}

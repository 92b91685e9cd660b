#!/usr/bin/env bats
# The helper ends in time whatever hangs, and the next run puts things right.

load lib/harness
load lib/gate

setup_file() {
	start_lab good=h100 bad=h100 mended=h100 unconfigured=h100 stuck=single-edr
	write_config <<<$'[gate]\nmax_drained = 4'
	start_cluster good bad mended unconfigured
}

teardown() {
	signal_munged CONT
	finish_test
}

# run_with_timeout NAME COMMAND...: in the background. get_exit_status NAME is then its status, or "late" if the
# plugin's backstop would have ended it.
run_with_timeout() {
	(
		start=$SECONDS status=0
		"${@:2}" &>"$BATS_TEST_TMPDIR/$1.out" || status=$?
		((SECONDS - start < 25)) || status=late
		echo $status >"$BATS_TEST_TMPDIR/$1.status"
	) 3>&- &
	runs+=($!)
}

get_exit_status() {
	cat "$BATS_TEST_TMPDIR/$1.status"
}

# assert_hooks_finish HANG RECOVERY: all at once, since each waits for its deadline.
assert_hooks_finish() {
	break_link mended
	run -2 run_healthcheck mended
	repair_link mended
	run -0 run_healthcheck mended
	lab clock mended advance 10m
	# Only its first prolog reads the Comment.
	run -0 run_prolog good 6
	lab set bad mlx5_4 unplug
	lab set unconfigured mlx5_4 unplug

	$1
	run_with_timeout refusal run_prolog bad 7
	run_with_timeout resume run_healthcheck mended
	run_with_timeout first_check run_healthcheck good
	HOOK_SLURM_CONF=/no/such/slurm.conf run_with_timeout unconfigured run_prolog unconfigured 8
	run -0 run_prolog good 9
	refute_syslog good 'by=prolog.*gate.controller'
	wait "${runs[@]}"
	$2

	assert_equal "$(get_exit_status refusal) $(get_exit_status unconfigured)" '2 2'
	assert_equal "$(get_exit_status resume) $(get_exit_status first_check)" '1 1'
	assert_syslog mended '^err .*code=gate.controller'
	run -2 run_healthcheck bad
	assert_drained bad 'ibgate: mlx5_4 down*'
	run -0 run_healthcheck mended
	assert_not_drained mended
}

signal_munged() {
	kill "-$1" "$(cut -d ' ' -f 1 "$CLUSTER_DIR/pids/munged")"
}

@test "a stopped controller or a missing slurm.conf: bad nodes refuse, and the next run repairs" {
	assert_hooks_finish 'cluster pause' 'cluster resume'
}

@test "a hung munged likewise, and a prolog whose configuration hangs lets its job start" {
	block_state stuck
	run_with_timeout stuck on stuck ibgate prolog --config "$STATE_DIR/ibgate.conf"
	assert_hooks_finish 'signal_munged STOP' 'signal_munged CONT'
	assert_equal "$(get_exit_status stuck)" 0
	assert_syslog stuck '^err .*overran its deadline'
}

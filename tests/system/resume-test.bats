#!/usr/bin/env bats
# A cable that has errors only under load, from its drain to its return, with a stub for perftest.

load lib/harness
load lib/perftest

setup_file() {
	printf 'mlx5_%d 1 0000:%s ib 4X NDR\n' 0 18:00.0 1 40:00.0 >"$BATS_FILE_TMPDIR/two"
	start_lab "n1=$BATS_FILE_TMPDIR/two"
	start_cluster --accounting n1
}

setup() {
	reset_fixtures
	install_perftest
	run_healthcheck n1
}

# run_healthcheck_after DURATION
run_healthcheck_after() {
	lab clock n1 advance "$1"
	run run_healthcheck n1
}

drain_for_errors() {
	for _ in 1 2 3; do
		lab set n1 mlx5_1 counter symbol_error +500
		run_healthcheck_after 5m
	done
	assert_drained n1 'ibgate: mlx5_1 symbol errors*'
	fault_under_load n1 mlx5_1 counter symbol_error +5
}

@test "a marginal cable fails its tests, and returns after a swap and a passed verify, and is reported" {
	drain_for_errors
	run_healthcheck_after 11m
	assert_equal "$status" 2
	assert_syslog n1 'event=resume_test .*result=failed .*in 10s under load: 10 symbol errors at the HCA'
	assert_drained n1 'ibgate: mlx5_1 symbol errors*'

	run -2 on n1 ibgate verify --release
	assert_line 'n1 is not released.'
	assert_drained n1

	replace_cable n1 mlx5_1
	run -0 on n1 ibgate verify --release
	assert_not_drained n1
	run_healthcheck_after 5m
	assert_equal "$status" 0
	assert_not_drained n1

	wait_until assert_prints '*Z,*Z,*,errors,no,n1,mlx5_1,"leaf* port *","ibgate: mlx5_1 symbol errors*' \
		ibgate report --csv
}

@test "each failed test after the first doubles the wait, and the fourth holds the node" {
	local wait
	drain_for_errors
	run_healthcheck_after 11m
	for wait in 10 20 40; do
		rm "$STUB_DIR/calls"
		run_healthcheck_after 3h
		run_healthcheck_after "$((wait - 1))m"
		refute test -e "$STUB_DIR/calls"
		assert_drained n1 'ibgate: mlx5_1*'
		run_healthcheck_after 2m
	done
	assert_drained n1 'ibgate: held mlx5_1 symbol errors*'
}

@test "one burst in a test delays the resume, and is no relapse" {
	write_config <<<$'[gate]\nhold_after = 1'
	drain_for_errors
	run_healthcheck_after 11m
	assert_syslog n1 'event=resume_test .*result=failed'
	assert_drained n1 'ibgate: mlx5_1 symbol errors*'
	rm "$STUB_DIR/on-load"
	run_healthcheck_after 3h
	run_healthcheck_after 11m
	assert_not_drained n1
}

@test "low bandwidth does not keep the node drained" {
	drain_for_errors
	rm "$STUB_DIR/on-load"
	echo mlx5_1 >"$STUB_DIR/slow"
	run_healthcheck_after 11m
	assert_syslog n1 'event=resume_test .*result=passed'
	assert_not_drained n1
}

@test "without perftest the wait alone decides, and the log says why" {
	drain_for_errors
	remove_perftest
	run_healthcheck_after 11m
	assert_syslog n1 'event=resume_test .*result=skipped .*ib_write_bw: No such file'
	assert_not_drained n1
}

@test "no test runs beside a job, or after a drain for another cause" {
	lab set n1 mlx5_1 width 1X
	run_healthcheck_after 5m
	assert_drained n1
	lab set n1 mlx5_1 width 4X
	run_healthcheck_after 5m
	run_healthcheck_after 11m
	assert_not_drained n1

	wait_until assert_prints RUNNING get_job_state "$(submit_job -w n1 --wrap 'sleep 600')"
	drain_for_errors
	run_healthcheck_after 21m
	assert_syslog n1 'event=resume_test .*result=skipped .*a job is running'
	assert_not_drained n1
	refute test -e "$STUB_DIR/calls"
}

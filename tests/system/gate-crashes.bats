#!/usr/bin/env bats
# Crashes, races, a failing state directory, and what root must not trust.

load lib/harness
load lib/gate

setup_file() {
	start_lab n1=h100
	start_cluster n1
}

@test "SIGKILL at any moment tears no state and strands no node" {
	write_config <<<$'[gate]\nresume_after = 0\nhold_after = 6\nrelapse_window = 1m'
	for delay in 0.00{2,5,8} 0.0{11,14,17,20,25,30,40,60,90}; do
		for change in break_link repair_link; do
			$change n1
			run timeout --signal KILL "$delay" "$LAB_DIR/bin/lab-enter" "$LAB_DIR/nodes/n1" \
				ibgate healthcheck
		done
		check_after 2m n1
		assert_success
		assert_not_drained n1
	done
	refute_syslog n1 corrupt
}

@test "a drain made with a full or read-only state directory is still lifted afterwards" {
	for fault in fill_state make_state_read_only; do
		lab clock n1 advance 8d
		run -0 run_healthcheck n1
		$fault n1
		break_link n1
		run -2 run_healthcheck n1
		assert_output --partial 'history not saved'
		assert_drained n1
		repair_state n1
		repair_link n1
		assert_resumes_after 10 n1
	done
}

@test "a state directory that stays read-only does not keep a repaired node drained" {
	make_state_read_only n1
	break_link n1
	run -2 run_prolog n1
	repair_link n1
	assert_resumes_after 10 n1
}

@test "a blocked state directory stops neither a drain nor a healthy job" {
	run -0 run_healthcheck n1
	block_state n1
	run -0 run_prolog n1
	lab set n1 mlx5_3 unplug
	run -2 run_prolog n1
	assert_drained n1 'ibgate: mlx5_3 down*'

	lab set n1 mlx5_3 plug
	run -3 run_healthcheck n1
	assert_output --partial 'history unread'
	repair_state n1
	assert_resumes_after 10 n1
}

@test "a corrupt state file is reported, and the drain in it is found again" {
	break_link n1
	run -2 run_healthcheck n1
	echo '{"format": "ibg' >"$(get_state_file n1)"
	repair_link n1
	run -1 run_healthcheck n1
	assert_output --partial 'state file corrupt'
	assert_resumes_after 10 n1
}

@test "state from a newer release is left alone, and a port that is down still drains" {
	run -0 run_healthcheck n1
	newer=$(jq '.version = 99' "$(get_state_file n1)")
	echo "$newer" >"$(get_state_file n1)"
	run -3 run_healthcheck n1
	lab set n1 mlx5_3 unplug
	run -2 run_healthcheck n1
	assert_drained n1
	assert_equal "$(<"$(get_state_file n1)")" "$newer"
}

# run_concurrent_prologs STATUS: fifty at once, with a health check among them.
run_concurrent_prologs() {
	local pids=() pid status
	for _ in {1..50}; do
		run_prolog n1 &>/dev/null 3>&- &
		pids+=($!)
	done
	run run_healthcheck n1
	for pid in "${pids[@]}"; do
		status=0
		wait "$pid" || status=$?
		assert_equal $status "$1"
	done
}

@test "fifty prologs and a health check at once agree, and count as one drain" {
	write_config <<<$'[gate]\ntimeout = 10s'
	run -0 run_healthcheck n1
	run_concurrent_prologs 0
	assert_not_drained n1
	break_link n1
	run_concurrent_prologs 2
	assert_drained n1 'ibgate: mlx5_3 2X<4X*'
	repair_link n1
	assert_resumes_after 10 n1
	refute_syslog n1 corrupt
}

@test "a healthy prolog neither waits for the lock nor syncs to disk" {
	run -0 run_healthcheck n1
	lab set n1 mlx5_3 counter symbol_error 1
	trace=$BATS_TEST_TMPDIR/trace
	calls=fsync,fdatasync,sync,syncfs,nanosleep,clock_nanosleep
	for locker in env "flock $(get_state_directory n1)/n1.lock"; do
		# shellcheck disable=SC2086 # the locker is a command with its arguments
		run -0 $locker "$LAB_DIR/bin/lab-enter" "$LAB_DIR/nodes/n1" \
			env ASAN_OPTIONS=detect_leaks=0 strace -f -qq -e "trace=$calls" -e signal=none \
			-o "$trace" ibgate prolog
		assert_equal "$(<"$trace")" ''
	done
}

@test "the Prolog error after a refusal of ours gets its reason, and is lifted in time" {
	break_link n1
	run -2 run_without_controller run_prolog n1
	scontrol update NodeName=n1 State=DRAIN Reason='Prolog error'
	repair_link n1
	run -0 run_healthcheck n1
	assert_drained n1 'ibgate: mlx5_3 2X<4X*'
	assert_resumes_after 10 n1
}

@test "a Prolog error without a refusal of ours is left alone" {
	scontrol update NodeName=n1 State=DRAIN Reason='Prolog error'
	break_link n1
	run -2 run_prolog n1
	run -2 run_healthcheck n1
	repair_link n1
	check_after 1h n1
	check_after 1h n1
	assert_drained n1 'Prolog error'
}

@test "a drain that the controller applies late is noticed and lifted" {
	run -0 run_healthcheck n1
	break_link n1
	run -2 run_without_controller run_prolog n1
	repair_link n1
	run -0 run_healthcheck n1
	scontrol update NodeName=n1 State=DRAIN Reason='ibgate: mlx5_3 2X<4X'
	assert_resumes_after 10 n1
}

@test "a restart of the controller is not taken for a person's resume" {
	break_link n1
	run -2 run_healthcheck n1
	cluster restart
	repair_link n1
	assert_resumes_after 10 n1
	refute_syslog n1 event=forgiven
}

@test "links planted in the state directory are not followed" {
	victim=$BATS_TEST_TMPDIR/victim
	echo untouched >"$victim"
	for name in n1.json n1.lock n1.prom; do ln -s "$victim" "$(get_state_directory n1)/$name"; done
	lab set n1 mlx5_3 unplug
	run -2 run_healthcheck n1
	assert_drained n1
	assert_equal "$(<"$victim")" untouched
}

@test "a configuration that others can write is refused" {
	write_config <<<$'[profile all]\nports = 9'
	on n1 chmod 666 "$CONFIG_FILE"
	run -3 run_healthcheck n1
	run -0 run_prolog n1
	assert_not_drained n1
	assert_syslog n1 'code=gate.config'
}

@test "nothing in a job's environment reaches the libraries or the notify program" {
	printf '#!/bin/sh\nenv >%s\n' "$BATS_TEST_TMPDIR/env" >"$BATS_TEST_TMPDIR/notify"
	chmod 755 "$BATS_TEST_TMPDIR/notify"
	write_config <<<$'[gate]\nnotify = '"$BATS_TEST_TMPDIR/notify"
	break_link n1
	run -2 on n1 env SYSFS_PATH=/nowhere SPANK_MODE=log SLURM_JOB_COMMENT=log ibgate-prolog
	assert_drained n1 'ibgate: mlx5_3 2X<4X*'
	run -1 grep -E 'SYSFS_PATH|SPANK_|SLURM_JOB_COMMENT' "$BATS_TEST_TMPDIR/env"
}

# run_without_library NAME COMMAND...: on n1, where that library is an empty file.
run_without_library() {
	local path
	path=$(ldconfig --print-cache | awk -v name="$1.so." 'index($1, name) == 1 { print $NF; exit }')
	# shellcheck disable=SC2016 # for that shell to expand
	on n1 unshare --mount sh -c 'mount -n --bind /dev/null "$0" && exec "$@"' "$path" "${@:2}"
}

@test "without libibverbs the verdict is unknown, and names the library" {
	run -3 run_without_library libibverbs ibgate check
	assert_output --regexp 'cannot load .*libibverbs'
}

@test "without libslurm, a healthy prolog passes and a lost link still rejects the job" {
	run -0 run_healthcheck n1
	run -0 run_without_library libslurm ibgate prolog
	lab set n1 mlx5_0 unplug
	run -2 run_without_library libslurm ibgate prolog
	assert_syslog n1 'cannot load .*libslurm'
}

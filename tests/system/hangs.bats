#!/usr/bin/env bats
# An adapter that blocks in the kernel is named in time, hides no other, and gathers no processes.

load lib/harness
load lib/check

setup_file() {
	start_lab n1=h100 n2=h100
	printf '[gate]\ntimeout = 1500ms\n' | write_config
}

# A killed process whose thread is stuck counts once, and one that merely awaits reaping not at all.
count_probe_processes() {
	ps -eL -o pid=,state=,comm= | awk '$2 != "Z" && $3 ~ /^ibgate/ { seen[$1] } END { print length(seen) }'
}

@test "a hung adapter is named, and the others are still evaluated" {
	local manner
	lab set n1 mlx5_5 width 2X
	for manner in hang 'hang all'; do
		# shellcheck disable=SC2086 # a change and its option
		lab set n1 mlx5_3 $manner
		run_check 2 n1
		assert_findings 'adapter.hung mlx5_3, link.narrow mlx5_5'
		assert_json .totals.active 7
		lab set n1 mlx5_3 unhang
	done
	run_check 2 n1
	assert_findings 'link.narrow mlx5_5'
}

@test "a hundred runs behind a task that SIGKILL cannot end add no process, and end with it" {
	lab set n1 mlx5_3 hang hard
	run_check 2 n1
	wait_until assert_prints 1 count_probe_processes

	# shellcheck disable=SC2016 # for the node's shell
	run on n1 sh -c 'seq 100 | xargs -P 20 -I{} ibgate check --brief'
	assert_equal "$(grep -c 'mlx5_3 not responding' <<<"$output")" 100
	wait_until assert_prints 1 count_probe_processes
	run_check 0 n2

	lab set n1 mlx5_3 unhang
	wait_until assert_prints 0 count_probe_processes
	run_check 0 n1
}

@test "a hung Ethernet card fails nothing, and no prolog touches it" {
	lab set n1 mlx5_1 hang hard
	run -0 on n1 ibgate prolog
	wait_until assert_prints 0 count_probe_processes
	run_check 0 n1
	run_check 0 n1
}

# stall_device FILE: opening it blocks, on n1, until the test ends.
stall_device() {
	mkfifo "$BATS_TEST_TMPDIR/fifo"
	on n1 mount -n --bind "$BATS_TEST_TMPDIR/fifo" "$1"
	stalled=$1
}

teardown() {
	[[ -z ${stalled:-} ]] || on n1 umount -n --lazy "$stalled"
	[[ -z ${impostor:-} ]] || kill "$impostor"
	finish_test
}

@test "an adapter that blocks the listing of all devices is told from the others" {
	stall_device /sys/class/infiniband/mlx5_3/node_type
	run_check 2 n1
	assert_findings 'adapter.hung mlx5_3'
	assert_json .totals.active 7
}

@test "another user's marker causes no finding and hides none" {
	local name
	name=ibgate/$(on n1 cat /proc/sys/kernel/random/boot_id)/0/device/0000:40:00.0
	# shellcheck disable=SC2016 # Perl's
	"${AS_NOBODY[@]}" perl -MSocket -e 'socket S, AF_UNIX, SOCK_STREAM, 0;
		bind S, pack("S", AF_UNIX) . "\0$ARGV[0]"; listen S, 100; sleep' "$name" 3>&- &
	impostor=$!
	wait_until grep -q "@$name" /proc/net/unix
	run_check 0 n1

	lab set n1 mlx5_3 hang hard
	run_check 2 n1
	run_check 2 n1
	assert_output --partial 'an earlier probe is still blocked on it'
	wait_until assert_prints 1 count_probe_processes
}

@test "a probe that dies gives no verdict, which is neither a pass nor a hung adapter" {
	set_config n1 '[gate]' 'timeout = 10s'
	lab set n1 mlx5_3 hang
	lab run n1 ibgate check --json >"$BATS_TEST_TMPDIR/report" 3>&- &
	local check=$! status=0
	threaded_child() {
		ps --ppid "$check" -o pid=,nlwp= | awk '$2 > 1 { print $1; found = 1 } END { exit !found }'
	}
	wait_until threaded_child
	kill -KILL "$(threaded_child)"
	wait "$check" || status=$?
	assert_equal "$status" 3
	run cat "$BATS_TEST_TMPDIR/report"
	assert_findings probe.failed
}

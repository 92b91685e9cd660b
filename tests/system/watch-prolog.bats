#!/usr/bin/env bats
# A prolog lets ibgate watch read the ports. Anything but a prompt, healthy result is read again by
# the prolog itself, which shows in the lab's count of opened devices, get_context.

load lib/harness
load lib/check
load lib/gate
load lib/watch

setup_file() {
	start_lab n1=h100
	start_cluster n1
}

setup() {
	reset_fixtures
	run_healthcheck n1
	start_watch n1 8
	socket=$RUNSTATEDIR/ibgate/n1.socket
	wait_until assert_served
}

teardown() {
	stop_watches
	finish_test
}

# assert_prolog_counts JOB NAME=COUNT...: the prolog passes, at that cost.
assert_prolog_counts() {
	reset_counts n1
	run_prolog n1 "$1" && assert_counts n1 "${@:2}"
}

# assert_served [JOB]: call it through wait_until, since watch may time out on a loaded machine.
assert_served() {
	assert_prolog_counts "${1:-}" get_context=0 query_device=0 query_port=8 mads=8 remote=0
}

assert_not_served() {
	assert_prolog_counts '' get_context=8 query_port=16 mads=8
}

count_descriptors() {
	find "/proc/$watch_pid/fd" -mindepth 1 | wc -l
}

@test "each prolog gets a new reading: a fault that raises no event is found and read again" {
	lab set n1 mlx5_3 pcie 8 x4
	reset_counts n1
	run -2 run_prolog n1
	assert_counts n1 get_context=8
	assert_drained n1 'ibgate: mlx5_3 PCIe*'
}

@test "a link-down in a discarded reading is counted once" {
	lab set n1 mlx5_3 counter link_downed +1
	lab set n1 mlx5_3 pcie 8 x4
	run -2 run_prolog n1
	run on n1 ibgate history
	assert_equal "$(grep -o 'mlx5_3 link-downs.*' <<<"$output")" 'mlx5_3 link-downs: 1'
}

@test "the job's start and the counters are saved, so a job is told only of its own faults" {
	job=$(submit_job -w n1 --wrap 'sleep 600')
	wait_until assert_prints RUNNING get_job_state "$job"
	lab set n1 mlx5_3 counter link_downed +1
	wait_until assert_served "$job"
	assert on n1 test -s "$RUNSTATEDIR/ibgate/n1.jobs/$job"
	lab set n1 mlx5_5 counter link_downed +1
	run run_epilog n1 "$job"
	run get_job_comment "$job"
	assert_output --partial 'mlx5_5 flapped'
	refute_output --partial mlx5_3
}

@test "watch does not remember the GUIDs of an HCA that has been replaced" {
	lab set n1 mlx5_3 replace
	run run_healthcheck n1
	on n1 ibgate accept
	wait_until assert_served
	run on n1 ibgate history
	assert_equal "$(grep -c 'mlx5_3.*HCA replaced' <<<"$output")" 1
}

@test "a changed configuration applies to the next prolog" {
	set_config n1 '[profile all]' 'devices = mlx5_3'
	wait_until assert_prolog_counts '' get_context=0 query_port=1 mads=1
	set_config n1 '[profile all]' 'pkeys = 0x8123'
	run -2 run_prolog n1
	assert_drained n1 'ibgate: mlx5_0*'
}

@test "a device that watch has not opened is opened for the prolog" {
	stop_watches
	set_config n1 '[profile all]' 'ignore = mlx5_3'
	start_watch n1 7
	remove_config n1
	wait_until assert_prolog_counts '' get_context=1 mads=8
	assert_equal "$(count_open_devices)" 7
}

@test "a watch from before an upgrade is not used" {
	cp -p "$SBINDIR/ibgate" "$SBINDIR/ibgate.new"
	mv "$SBINDIR/ibgate.new" "$SBINDIR/ibgate"
	assert_not_served
}

@test "only root may ask, even if the socket's mode has been changed" {
	assert_prints '600 root' on n1 stat -c '%a %U' "$socket"
	on n1 chmod 666 "$socket"
	reset_counts n1
	run on n1 "${AS_NOBODY[@]}" ibgate prolog
	assert_counts n1 get_context=8 query_port=16 mads=0
}

@test "a watch that does not run as root is not asked" {
	stop_watches
	on n1 chown -R 65534 "$RUNSTATEDIR/ibgate"
	on n1 rm "$socket"
	lab run n1 "${AS_NOBODY[@]}" ibgate watch 3>&- &
	watch_pid=$!
	watch_pids+=("$watch_pid")
	wait_until assert_prints 8 count_open_devices
	wait_until on n1 test -S "$socket"
	assert_not_served
}

@test "a stopped watch changes no verdict, and serves again once it continues" {
	kill -STOP "$watch_pid"
	assert_not_served
	kill -CONT "$watch_pid"
	wait_until assert_served
	kill -STOP "$watch_pid"
	lab set n1 mlx5_3 unplug
	run -2 run_prolog n1
	assert_drained n1 'ibgate: mlx5_3 down*'
}

@test "a crashed watch leaves a socket that is harmless, and its successor replaces it" {
	stop_watches
	assert_not_served
	start_watch n1 8
	wait_until assert_served
}

@test "an HCA that hangs in watch is found by the prolog, and watch recovers with it" {
	set_config n1 '[gate]' 'timeout = 1s'
	lab set n1 mlx5_3 hang
	run_prolog n1 3>&- &
	prolog_pid=$!
	wait_until assert_syslog n1 'event=job_waiting'
	lab set n1 mlx5_3 unhang
	wait "$prolog_pid"
	wait_until assert_served
}

@test "a missing uverbs file fails the prolog, although watch has the device open" {
	on n1 mv /dev/infiniband/uverbs0 /dev/infiniband/.uverbs0
	run run_prolog n1
	on n1 mv /dev/infiniband/.uverbs0 /dev/infiniband/uverbs0
	assert_failure 2
}

@test "after many prologs watch has leaked nothing, sleeps, and has under 5 MB of private memory" {
	wait_until assert_prints 10 count_threads
	wait_until are_threads_blocked
	descriptor_count=$(count_descriptors)
	for _ in {1..20}; do run_prolog n1; done
	wait_until assert_served
	wait_until assert_prints 10 count_threads
	wait_until assert_prints "$descriptor_count" count_descriptors
	wait_until are_threads_blocked
	switch_count=$(count_context_switches)
	sleep 0.5
	assert_equal "$(count_context_switches)" "$switch_count"
	# AddressSanitizer retains freed memory.
	grep -q libasan "/proc/$watch_pid/maps" ||
		assert [ "$(awk '$1 == "RssAnon:" { print $2 }' "/proc/$watch_pid/status")" -lt 5000 ]
}

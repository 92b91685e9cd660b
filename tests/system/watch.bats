#!/usr/bin/env bats
# ibgate watch runs the health check on the kernel's events. Nothing else runs it here.

load lib/harness
load lib/gate
load lib/watch

setup_file() {
	start_lab n1=h100
	write_config <<-END
		[gate]
		timeout = 2s
		textfile = $BATS_FILE_TMPDIR/ibgate.prom
		[profile all]
		ignore = mlx5_11
		pkeys = 0x7fff
	END
	start_cluster n1
}

setup() {
	reset_fixtures
	run_healthcheck n1
	start_watch n1 7
}

teardown() {
	stop_watches
	finish_test
}

count_checks() {
	count_syslog n1 'event=kernel_event'
}

@test "a pulled cable drains the node" {
	lab set n1 mlx5_3 unplug
	wait_until assert_drained n1 'ibgate: mlx5_3 down*'
	wait_until assert_syslog n1 'event=kernel_event node=n1 by=watch port=mlx5_3 detail="port error"'
}

@test "a changed P_Key table drains the node" {
	lab set n1 mlx5_3 pkeys 0x8001
	wait_until assert_drained n1 'ibgate: mlx5_3 *'
}

@test "a fatal error drains the node, and the device is watched again after its reset" {
	lab set n1 mlx5_3 fatal
	wait_until assert_drained n1 'ibgate: mlx5_3 *'
	wait_until assert_prints 6 count_open_devices
	lab set n1 mlx5_3 unhang
	wait_until assert_prints 7 count_open_devices
}

@test "a removed device is closed, and watched again when it returns" {
	lab set n1 mlx5_3 remove
	wait_until assert_drained n1 'ibgate: mlx5_3 *'
	wait_until assert_prints 6 count_open_devices
	wait_until assert_prints 8 count_threads

	lab set n1 mlx5_3 restore
	wait_until assert_prints 7 count_open_devices
	wait_until assert_syslog n1 'event=kernel_event .*port=mlx5_3 detail="(device added|port active)"'
}

@test "an HCA that hangs does not block the others' events" {
	stop_watches
	lab set n1 mlx5_0 hang
	start_watch n1 6
	lab set n1 mlx5_3 unplug
	wait_until assert_drained n1 'ibgate: *mlx5_3 down*'
}

@test "flaps that are over before the check count, and their events are coalesced" {
	kill -STOP "$watch_pid"
	lab set n1 mlx5_3 flap 10
	kill -CONT "$watch_pid"
	wait_until assert_drained n1 'ibgate: mlx5_3 flapping*'
	assert [ "$(count_checks)" -le 4 ]
}

@test "while idle, and on an ignored port's events, it does not wake up or touch the hardware" {
	wait_until are_threads_blocked
	lab set n1 mlx5_11 unplug
	lab stats n1 >/dev/null
	before=$(count_context_switches)
	sleep 1
	assert_equal "$(count_context_switches)" "$before"
	run lab stats n1
	assert_line 'mads 0'
	assert_line 'uverbs 0'
	assert_equal "$(count_checks)" 0
}

@test "doctor and the metric say whether it runs, and a second instance is refused" {
	run -3 on n1 ibgate watch
	assert_output --partial 'already running for node n1'
	run_healthcheck n1
	assert grep -qx 'ibgate_watch_running 1' "$BATS_FILE_TMPDIR/ibgate.prom"
	run on n1 ibgate doctor --json
	assert_json '.checks[] | select(.check == "watch") | .found' running

	stop_watches
	run_healthcheck n1
	assert grep -qx 'ibgate_watch_running 0' "$BATS_FILE_TMPDIR/ibgate.prom"
	run on n1 ibgate doctor
	assert_output --partial '[install.no_watch]'
}

#!/usr/bin/env bats
# ibgate watch gets the real kernel's events. Its health checks show in the metrics file.

bats_require_minimum_version 1.5.0
bats_load_library bats-support
bats_load_library bats-assert
load ../system/lib/wait

setup() {
	ip link set near up
	wait_until assert_prints '4: ACTIVE' cat /sys/class/infiniband/rxe0/ports/1/state
	metrics=$BATS_TEST_TMPDIR/ibgate.prom
	printf '[gate]\ntimeout = 10s\nboot_grace = 0\ntextfile = %s\n[profile soft]\ndevices = rxe0\n' \
		"$metrics" >"$CONFIG_FILE"
	# There is no controller, and this makes each request fail at once.
	SLURM_CONF=/nonexistent ibgate watch 3>&- &
	watch_pid=$!
	wait_until is_device_open
}

teardown() {
	kill "$watch_pid"
	wait "$watch_pid" || true
}

is_device_open() {
	[[ -n $(find "/proc/$watch_pid/fd" -lname '*infinibandevent*') ]]
}

is_device_closed() {
	[[ -z $(find "/proc/$watch_pid/fd" -lname '*infiniband*') ]]
}

@test "watch runs the health check when a port goes down, and when it comes up" {
	ip link set near down
	wait_until grep -qx 'ibgate_ports_down 1' "$metrics"
	ip link set near up
	wait_until grep -qx 'ibgate_ports_down 0' "$metrics"
}

@test "watch closes a device that is deleted, and opens it when it is added again" {
	timeout 60 rdma link delete rxe0
	wait_until is_device_closed
	wait_until grep -qx 'ibgate_ports_active 0' "$metrics"
	rdma link add rxe0 type rxe netdev near
	wait_until is_device_open
	wait_until grep -qx 'ibgate_ports_active 1' "$metrics"
}

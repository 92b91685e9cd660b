#!/usr/bin/env bats
# The unmodified programs on a real kernel, with a software RoCE device. See "run" beside this file.

bats_require_minimum_version 1.5.0
bats_load_library bats-support
bats_load_library bats-assert
load ../system/lib/wait
load ../system/lib/assert

setup() {
	ip link set near up
	wait_until assert_prints '4: ACTIVE' cat /sys/class/infiniband/rxe0/ports/1/state
	printf '[gate]\ntimeout = 10s\nboot_grace = 0\n[profile soft]\ndevices = rxe0\n' >"$CONFIG_FILE"
}

teardown() {
	ip link set near mtu 1500
	ip address replace 192.0.2.1/24 dev near
	rm -f "${STATE_DIR:?}"/*.json
}

print_failure_codes() {
	{ ibgate check --json || true; } | jq -r '[.findings[] | select(.severity == "failure").code] | sort | join(" ")'
}

@test "a RoCE port that no profile names is skipped" {
	rm "$CONFIG_FILE"
	run -3 ibgate check
	assert_line --regexp 'rxe0.*Ethernet'
}

@test "a named port passes while its link is up, and fails while it is down" {
	run -0 ibgate check

	ip link set near down
	wait_until assert_prints '1: DOWN' cat /sys/class/infiniband/rxe0/ports/1/state
	run -2 ibgate check --json
	assert_json '.findings[0] | [.code, .where.name]' '["link.down","rxe0"]'

	ip link set near up
	wait_until ibgate check
}

@test "init writes a RoCE profile that passes, with its MTU and GID" {
	rm "$CONFIG_FILE"
	run -0 --separate-stderr ibgate init
	assert_line 'devices = rxe0'
	assert_line '#mtu = 1024'
	assert_line --regexp '^#roce_v2_gid = [0-9]+$'
	sed -E 's/^#(mtu|roce)/\1/' <<<"$output" >"$CONFIG_FILE"
	run -0 ibgate check
}

@test "the MTU, the RoCE v2 GID and the interface follow the kernel's network state" {
	printf 'mtu = 4096\nroce_v2_gid = any\ninterfaces = near\n' >>"$CONFIG_FILE"
	run -2 ibgate check --json
	assert_json '[.findings[] | select(.severity == "failure").code] | join(" ")' port.mtu
	ip link set near mtu 4200
	wait_until ibgate check

	ip address delete 192.0.2.1/24 dev near
	wait_until assert_prints 'interface.unusable roce.gid_missing' print_failure_codes
}

@test "carrier losses between two checks are flaps, and transport errors are read" {
	printf '[gate]\nmode = log\npublish = no\ntimeout = 10s\n[profile soft]\ndevices = rxe0\n' >"$CONFIG_FILE"
	# Without a controller it warns.
	ibgate healthcheck || (($? == 1))
	for _ in 1 2 3; do
		ip link set far down
		ip link set far up
	done
	wait_until assert_prints link.flapping print_failure_codes
	run -2 ibgate check --json
	assert_json '.ports[0] | [.counters.receive_errors, .transport_errors] | tostring' '[0,0]'
}

@test "a named device that does not exist fails" {
	sed -i 's/rxe0/rxe0 rxe1/' "$CONFIG_FILE"
	run -2 ibgate check
	assert_output --partial 'rxe1 missing'
}

# Software RoCE under emulation is far below its nominal rate, so that is not held against it.
@test "bandwidth measures a pair of nodes with the real perftest under Slurm" {
	export CLUSTER_DIR=$TMPDIR/cluster CLUSTER_TIMEOUT=300
	printf '[quality]\nbandwidth_of_link = 0\n' >>"$CONFIG_FILE"
	cluster up n1 n2 3>&-
	run --separate-stderr cluster run ibgate bandwidth 'n[1-2]' --device rxe0 --gid-index 1 --seconds 2 --json
	cluster down
	assert_success
	assert_json '.pairs | map([.client.node, .server.node])' '[["n1","n2"]]'
	assert_json '.pairs[0] | [.write_gbps, .read_gbps, .write_latency_us, .read_latency_us] | min > 0' true
}

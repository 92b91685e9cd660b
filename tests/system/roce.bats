#!/usr/bin/env bats
# RoCE as the node's fabric, and the network interfaces that a profile requires.

load lib/harness
load lib/check
load lib/findings
load lib/gate

setup_file() {
	start_lab tray=gb300-roce n1=roce-only mixed=h100
}

teardown() {
	ip link delete dev test0 2>/dev/null || true
	finish_test
}

# configure_from_init NODE [OPTION...]
configure_from_init() {
	run -0 --separate-stderr on "$1" ibgate init "${@:2}"
	configure_log_mode "$output"
}

@test "a GB300 RoCE node passes with the profile that init prints, and fails without a plane" {
	configure_from_init tray
	assert_line 'ports = 21'
	assert_line 'rate = 200'
	assert_line '#   rdma_rail0: 67 unused ports'
	run_check 0 tray
	lab set tray rdma_rail2/36 unplug
	run_check 2 tray
	assert_findings 'link.down rdma_rail2/36'
}

@test "a device with 72 ports is checked by those in use, and a prolog queries only these" {
	configure_profile 'devices = rdma_rail* 0000:03:00.0' 'ignore = rdma_vf*'
	record_check tray
	run_check 0 tray
	assert_json '[.totals.total, .totals.active] | tostring' '[20,20]'
	reset_counts tray
	run -0 run_prolog tray 7
	# The mlx5 provider makes two queries of each device that it opens.
	assert_counts tray query_port=28

	lab set tray rdma_rail1/54 unplug
	run_check 2 tray
	assert_findings 'link.down rdma_rail1/54'
	on tray ibgate accept
	run_check 0 tray
}

@test "a prolog finds a link that came up after the last check, if the profile counts it" {
	configure_profile 'devices = rdma_rail0' 'ports = 5'
	lab set tray rdma_rail0/72 unplug
	record_check tray
	lab set tray rdma_rail0/72 plug
	run -0 run_prolog tray 7
	refute_syslog tray job_on_bad_node
}

@test "a device with 72 ports and no link fails" {
	local port
	for port in 2 18 36 54 72; do lab set tray "rdma_rail3/$port" unplug; done
	configure_profile 'devices = rdma_rail*'
	run_check 2 tray
	assert_findings 'link.down rdma_rail3/1'
}

@test "init includes RoCE ports beside InfiniBand only with --roce" {
	configure_from_init mixed
	assert_line 'ports = 8'
	configure_from_init mixed --roce
	assert_line 'ports = 9'
	run_check 0 mixed
}

@test "carrier losses between two checks are flaps" {
	configure_profile 'devices = mlx5_0'
	record_check n1
	lab set n1 mlx5_0 flap 3
	record_check n1 5m
	assert_check_findings n1 'failure link.flapping mlx5_0'
}

@test "CRC errors from before the first check are ignored, and growing ones fail" {
	local count
	configure_profile 'devices = mlx5_0'
	lab set n1 mlx5_0 crc-errors 5000
	record_check n1
	record_check n1 5m
	assert_check_findings n1
	for count in 5200 5400 5600; do
		lab set n1 mlx5_0 crc-errors "$count"
		record_check n1 5m
	done
	assert_check_findings n1 'failure errors.physical mlx5_0'
}

@test "growing PCS symbol errors fail, and a prolog neither reads nor hides them" {
	local count
	configure_profile 'devices = mlx5_0'
	lab set n1 mlx5_0 pcs-symbol-errors 5000
	record_check n1
	lab set n1 mlx5_0 pcs-symbol-errors 15000
	run -0 run_prolog n1 7
	run on n1 ibgate history
	refute_output --partial 'symbol errors'
	for count in 15000 25000 35000; do
		lab set n1 mlx5_0 pcs-symbol-errors "$count"
		run -0 run_prolog n1 "$count"
		record_check n1 5m
	done
	assert_check_findings n1 'failure errors.symbol mlx5_0'
}

@test "a profile can require an MTU and a RoCE v2 GID, and init offers both" {
	lab set n1 mlx5_0 mtu 4096
	run -0 on n1 ibgate init --ignore 'mlx5_[1-9]'
	assert_line '#mtu = 4096'
	assert_line '#roce_v2_gid = 3'
	configure_profile 'devices = mlx5_0' 'mtu = 4096' 'roce_v2_gid = 3'
	run_check 0 n1
	lab set n1 mlx5_0 mtu 1024
	run -2 on n1 ibgate check
	assert_output --partial 'mlx5_0 MTU 1024<4096'

	configure_profile 'devices = mlx5_0' 'roce_v2_gid = 2'
	run -2 on n1 ibgate check
	assert_output --partial 'no RoCE v2 GID at index 2'
	configure_profile 'devices = mlx5_0' 'roce_v2_gid = any'
	run_check 0 n1
	lab set n1 mlx5_0 no-address
	run_check 2 n1
	assert_findings 'roce.gid_missing mlx5_0'
}

@test "bad values of the network keys are refused with their cause" {
	configure_profile 'mtu = 9000'
	run -3 on n1 ibgate check
	assert_output --partial "'9000' is not an RDMA MTU"
	configure_profile 'roce_v2_gid = yes'
	run -3 on n1 ibgate check
	assert_output --partial "neither 'any' nor a GID index"
	configure_profile 'interfaces = ib*'
	run -3 on n1 ibgate check
	assert_output --partial "'ib*' is not an interface name"
}

assert_interface_fault() {
	wait_until assert_prints "*interface test0 $1 |*" on mixed sh -c 'ibgate check --brief || true'
}

@test "a required interface must exist, be up, have carrier and have an address" {
	configure_profile 'interfaces = test0'
	assert_interface_fault missing
	ip link add name test0 type veth peer name test01
	assert_interface_fault down
	ip link set dev test0 up
	assert_interface_fault 'has no carrier'
	ip link set dev test01 up
	ip address add 169.254.0.1/16 dev test0
	ip address add 192.0.2.2/24 dev test01
	assert_interface_fault 'has no address'
	run_check 2 mixed
	ip address add 192.0.2.1/24 dev test0 label test0:a
	run_check 0 mixed
}

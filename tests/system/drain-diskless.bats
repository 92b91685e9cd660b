#!/usr/bin/env bats
# A reboot that wipes the state directory does not turn a fault into a pass.

load lib/harness
load lib/gate

setup_file() {
	printf 'mlx5_%d 1 0000:18:00.%d ib 4X HDR\n' 0 0 1 1 >"$BATS_FILE_TMPDIR/dual-port"
	start_lab "n1=$BATS_FILE_TMPDIR/dual-port" n2=h100
	start_cluster --paper 2 n1 n2
}

boot_diskless() {
	lab reboot "$1"
	wipe_state "$1"
}

# For longer than any resume wait.
assert_stays_drained() {
	for _ in 1 2 3; do check_after 30m "$1"; done
	assert_drained "$1"
}

@test "the first job is rejected for a cable that died during the reboot" {
	run -0 run_healthcheck n1
	lab set n1 mlx5_1 unplug
	lab set n1 mlx5_0 init
	boot_diskless n1
	run run_healthcheck n1
	lab clock n1 advance 4m
	lab set n1 mlx5_0 plug

	run -2 run_prolog n1
	assert_drained n1 'ibgate: mlx5_1 down*'
}

@test "a healthy node reads its Comment for its first job only" {
	run -0 run_healthcheck n1
	boot_diskless n1
	before=$(count_requests)
	run -0 run_prolog n1
	run -0 run_prolog n1
	assert_equal "$(count_requests)" $((before + 1))
}

@test "without its Comment, a node resumes only when the port in its reason is Active" {
	run -0 run_healthcheck n1
	lab set n1 mlx5_1 unplug
	run -2 run_healthcheck n1
	scontrol update NodeName=n1 Comment='ticket 4711'
	boot_diskless n1
	assert_stays_drained n1

	lab set n1 mlx5_1 plug
	assert_resumes_after 10 n1
}

@test "a slow port stays drained while its peer cannot be read" {
	lab mkey 0x1234
	run run_healthcheck n2
	lab set n2 mlx5_3 speed HDR
	run -2 run_healthcheck n2
	boot_diskless n2
	assert_stays_drained n2

	scontrol update NodeName=n2 Comment=''
	boot_diskless n2
	assert_stays_drained n2
	assert_drained n2 'ibgate: mlx5_3 HDR<NDR*'
}

@test "without state or Comment, a repaired node resumes from an old or an interface's reason" {
	local faults
	for faults in 'mlx5_0 not answering; mlx5_1 PCIe x4<x16 8<32GT/s at 0000:18:00.1' 'interface ib0 down'; do
		scontrol update NodeName=n1 State=DRAIN Reason="ibgate: $faults" Comment=''
		boot_diskless n1
		assert_resumes_after 10 n1
	done
}

@test "a device that only a wrong profile names is no lost link after a reboot" {
	fill_drain_limit
	write_config <<<$'[profile wrong]\ndevices = mlx5_0, mlx5_99'
	run -2 run_healthcheck n1
	boot_diskless n1
	check_after 5m n1
	assert_not_drained n1
}

@test "over the limit, an HCA that vanished during the reboot is a lost link under a profile's port count" {
	write_config <<<$'[profile all]\nports = 8'
	run -0 run_healthcheck n2
	fill_drain_limit
	lab set n2 mlx5_3 remove vfio-pci
	boot_diskless n2
	lab clock n2 advance 5m
	run -2 run_prolog n2
	assert_drained n2 'ibgate: 7 of 8 ports found'
}

@test "over the limit, an HCA that died during the reboot is a lost link" {
	run -0 run_healthcheck n2
	fill_drain_limit
	boot_diskless n2
	lab set n2 mlx5_3 fatal
	lab clock n2 advance 5m
	run -2 run_prolog n2
	assert_drained n2 'ibgate: mlx5_3 failing*'
}

@test "without state or Comment, a wrong profile's port count is no lost link" {
	write_config <<<$'[profile wrong]\nports = 9'
	run -2 run_healthcheck n2
	scontrol update NodeName=n2 Comment=''
	boot_diskless n2
	check_after 5m n2
	assert_drained n2
	refute assert_prints '*ibgate-lost*' get_node_comment n2
}

@test "over the limit, a job waits for a port in its boot grace, and is rejected if that stays down" {
	run -0 run_healthcheck n2
	fill_drain_limit
	break_link n2
	run -2 run_healthcheck n2
	lab set n2 mlx5_4 unplug
	lab reboot n2
	lab clock n2 advance 175s
	run -2 run_prolog n2
	assert_drained n2 '*mlx5_4 down*'
}

@test "over the limit, a reboot does not lift a lost link's drain while the port is in its boot grace" {
	run -0 run_healthcheck n2
	fill_drain_limit
	break_link n2
	lab set n2 mlx5_4 unplug
	run -2 run_healthcheck n2
	lab reboot n2
	for _ in 1 2; do check_after 30s n2; done
	assert_drained n2 '*mlx5_4 down*'
}

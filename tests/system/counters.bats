#!/usr/bin/env bats
# Links that are Active and still bad: each finding, and its healthy control case.

load lib/harness
load lib/findings

setup_file() {
	start_lab n1=pcie-switch
	configure_log_mode
}

setup() {
	reset_fixtures
	record_check n1
}

# set_errors COUNTER GROWTH [peer-counter]: on mlx5_0, seen by a health check five minutes later.
set_errors() {
	lab set n1 mlx5_0 "${3:-counter}" "$1" "+$2"
	record_check n1 5m
}

@test "symbol errors warn at half the bit error rate, fail at it, and stop failing when quiet" {
	set_errors symbol_error 14
	assert_check_findings n1
	set_errors symbol_error 1
	assert_check_findings n1 'warning errors.symbol mlx5_0'
	for _ in 1 2 3; do set_errors symbol_error 15; done
	assert_check_findings n1 'failure errors.symbol mlx5_0'
	record_check n1 10m
	assert_check_findings n1 'warning errors.symbol mlx5_0'
	record_check n1 2h
	assert_check_findings n1
}

@test "a burst at the switch's end warns even if it straddles a reading, and a third sample fails" {
	for _ in first second; do
		set_errors symbol_error 5000 peer-counter
		assert_check_findings n1 'warning errors.symbol mlx5_0'
	done
	set_errors symbol_error 5000 peer-counter
	assert_check_findings n1 'failure errors.symbol mlx5_0'
	assert_output --partial '15,000 symbol errors at the peer port'
}

@test "40 errors, and one more 100 minutes later, only warn" {
	set_errors symbol_error 40
	record_check n1 95m
	set_errors symbol_error 1
	assert_check_findings n1 'warning errors.symbol mlx5_0'
}

@test "clearing the switch's counters hides no link-down that the HCA counted" {
	set_errors link_downed 1 peer-counter
	lab set n1 mlx5_0 flap 20
	lab set n1 mlx5_0 peer-counter link_downed 0
	record_check n1 5m
	assert_check_findings n1 'failure link.flapping mlx5_0'
	assert_output --partial '20 link-downs within an hour'
}

@test "a short job does not split a burst where the peer port is not read" {
	configure_log_mode 'far_end = no'
	wipe_state n1
	record_check n1
	for hook in prolog epilog healthcheck; do
		lab set n1 mlx5_0 counter symbol_error +5000
		run on n1 ibgate "$hook"
	done
	assert_check_findings n1 'warning errors.symbol mlx5_0'
}

@test "a lifetime count is a baseline, and after a monitor clears it only new errors count" {
	wipe_state n1
	set_errors symbol_error 900
	assert_check_findings n1
	lab set n1 mlx5_0 reset-counters
	record_check n1 5m
	set_errors symbol_error 3
	assert_check_findings n1
	run on n1 ibgate history --json
	assert_json '.ports[0].physical_errors' 3
}

@test "errors that come with link training do not count" {
	lab set n1 mlx5_0 flap
	set_errors symbol_error 5000
	set_errors symbol_error 1
	assert_check_findings n1
}

@test "receive errors fail at their limit, which the configuration can move" {
	set_errors port_rcv_errors 49
	assert_check_findings n1
	for _ in 1 2 3; do set_errors port_rcv_errors 51; done
	assert_check_findings n1 'failure errors.physical mlx5_0'
	configure_log_mode '[limits]' 'receive_errors = 1000'
	assert_check_findings n1
}

@test "congestion and dropped management packets are named, and never fail" {
	set_errors port_xmit_discards 99
	set_errors VL15_dropped 99
	assert_check_findings n1
	set_errors port_xmit_discards 9000
	set_errors VL15_dropped 9000
	assert_check_findings n1 'warning errors.congestion mlx5_0' 'warning errors.control_plane mlx5_0'
}

@test "a link that is Active at every check fails when it drops five times in ten minutes" {
	lab set n1 mlx5_0 counter link_downed 2
	record_check n1 5m
	assert_check_findings n1 'warning link.flapping mlx5_0'
	lab set n1 mlx5_0 counter link_downed 5
	record_check n1 5m
	assert_check_findings n1 'failure link.flapping mlx5_0'
	record_check n1 10m
	assert_check_findings n1 'warning link.flapping mlx5_0'
}

@test "a flap counts once, and is remembered through a reboot, a rename and a stepped clock" {
	lab set n1 mlx5_0 flap
	record_check n1 1m
	assert_check_findings n1
	lab reboot n1
	lab set n1 mlx5_0 rename ibp24s0
	record_check n1 5m
	lab clock n1 step +30d
	assert_check_findings n1
	lab set n1 ibp24s0 flap 2
	assert_check_findings n1 'failure link.flapping ibp24s0'
}

@test "reboots of the switch, firmware resets and a new card are not flapping" {
	read -r switch _ < <(lab where n1 mlx5_0)
	for _ in 1 2 3; do
		lab switch "$switch" reboot
		record_check n1 5m
	done
	assert_check_findings n1
	record_check n1 1d
	for change in reload reload replace; do
		lab set n1 mlx5_0 "$change"
		record_check n1 5m
	done
	assert_check_findings n1
	lab set n1 mlx5_0 flap 3
	record_check n1 5m
	assert_check_findings n1 'failure link.flapping mlx5_0'
}

@test "where a monitor clears the counters, a switch's uptime still tells its reboots from flaps" {
	read -r switch _ < <(lab where n1 mlx5_0)
	set_errors symbol_error 1 peer-counter
	lab set n1 mlx5_0 reset-counters
	record_check n1 5m
	for _ in 1 2 3; do
		lab switch "$switch" reboot
		record_check n1 5m
	done
	assert_check_findings n1
}

@test "a switch that cannot be read reboots three times, and its ports are not flapping" {
	configure_log_mode 'far_end = no'
	for _ in 1 2 3; do
		for device in mlx5_0 mlx5_1 mlx5_2; do lab set n1 "$device" flap; done
		record_check n1 5m
	done
	assert_check_findings n1
}

@test "a cable that moves to the same port of another unnamed switch has moved" {
	lab set n1 mlx5_0 peer description 'Quantum Mellanox Technologies'
	record_check n1 5m
	lab set n1 mlx5_0 peer guid 0x0002c90300aabbcc
	run -1 on n1 ibgate check
	assert_output --partial 'mlx5_0 cable moved'
}

@test "history tells what happened to each port, and accept forgives it" {
	lab set n1 mlx5_0 flap 3
	record_check n1 5m
	run -0 on n1 ibgate history
	assert_line --regexp '^n1: failed at its last check'
	assert_line --regexp '^mlx5_0 +0000:18:00.0 +Active +3 +0 +leaf[0-9] port [0-9]+'
	assert_line --regexp 'Z  drops +mlx5_0 link-downs: 3$'

	run -0 on n1 ibgate accept
	assert_line --regexp 'cleared: mlx5_0 flapping'
	assert_check_findings n1
	run -0 on n1 ibgate history --json
	assert_json '[.ports[0].link_downs, .events[-1].kind]' '[0,"accepted"]'
}

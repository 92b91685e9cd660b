#!/usr/bin/env bats
# The rest of the node: each finding, and its healthy control case.

load lib/harness
load lib/findings

setup_file() {
	start_lab n1=pcie-switch dual=dual-hdr-one-uncabled edr=single-edr
	configure_log_mode
}

@test "a port that is Down with its old LID is down and not slow, and accept does not hide it" {
	record_check n1
	lab set n1 mlx5_1 unplug
	assert_check_findings n1 'failure link.down mlx5_1'
	assert_output --regexp 'mlx5_1 down \(Polling\), leaf[0-9] port [0-9]+'
	run -2 on n1 ibgate accept
	assert_check_findings n1 'failure link.down mlx5_1'
}

@test "an uncabled port warns until it is accepted or spare, and fails once it has been used" {
	assert_check_findings dual 'warning port.uncabled mlx5_1'
	run -0 on dual ibgate accept
	assert_check_findings dual 'note port.spare mlx5_1'
	wipe_state dual
	configure_profile 'ports = 1'
	assert_check_findings dual 'note port.spare mlx5_1'
	lab set dual mlx5_1 plug
	record_check dual
	assert_check_findings dual
	lab set dual mlx5_1 unplug
	assert_check_findings dual 'failure link.down mlx5_1'
}

@test "ports are missed by count and by name" {
	configure_profile 'ports = 3' 'devices = mlx5_0 mlx5_1 0000:4f:00.0'
	assert_check_findings n1
	configure_profile 'ports = 4'
	assert_check_findings n1 'failure node.ports_missing'
	configure_profile 'devices = mlx5_* ibp9s0'
	assert_check_findings n1 'failure port.missing ibp9s0'
}

@test "a port that the node used to have fails when it is gone, until that is accepted" {
	record_check n1
	lab set n1 mlx5_2 remove vfio-pci
	assert_check_findings n1 'failure port.gone mlx5_2'
	run -0 on n1 ibgate accept --json
	assert_json '.settled[].code' port.gone
	assert_check_findings n1
}

@test "a card that loses its device is named as the port that it was" {
	record_check n1
	lab set n1 mlx5_2 remove
	assert_check_findings n1 'failure adapter.unusable mlx5_2'
	lab set n1 mlx5_2 restore
	assert_check_findings n1
}

@test "a card that was unbound on purpose is only noted once that is accepted" {
	record_check n1
	lab set n1 mlx5_2 remove
	run -0 on n1 ibgate accept
	assert_line --partial 'cleared: mlx5_2 missing'
	record_check n1
	assert_check_findings n1 'note adapter.unusable 0000:4f:00.0'
	run -0 on n1 ibgate init
}

@test "without a peer port a link is held to its best, and one that was always narrow is unverified" {
	configure_log_mode 'far_end = no'
	record_check edr
	assert_check_findings edr
	lab set edr mlx5_0 width 1X
	assert_check_findings edr 'failure link.narrow mlx5_0'
	wipe_state edr
	assert_check_findings edr 'warning link.rate_unverified mlx5_0'
}

@test "PCIe passes at what the slot allows, and fails when a hop cannot carry the port" {
	assert_check_findings n1
	lab set n1 mlx5_1 pcie-uplink 16 x16
	assert_check_findings n1 'failure pcie.degraded mlx5_1'
	assert_output --regexp 'mlx5_1 PCIe downgraded from 32GT/s to 16GT/s at 0000:'
}

@test "degraded PCIe that still carries the port only warns" {
	configure_profile 'rate = 100'
	lab set n1 mlx5_0 speed HDR
	lab set n1 mlx5_0 pcie 32 x8
	assert_check_findings n1 'warning pcie.degraded mlx5_0'
}

@test "a required P_Key fails when it is missing or limited" {
	configure_profile 'pkeys = 0x8001'
	lab set edr mlx5_0 pkeys 0x7fff,0x8001
	assert_check_findings edr
	lab set edr mlx5_0 pkeys 0x7fff,0x0001
	assert_check_findings edr 'failure pkey.limited mlx5_0'
	lab set edr mlx5_0 pkeys 0x7fff
	assert_check_findings edr 'failure pkey.missing mlx5_0'
}

@test "a silent subnet manager warns, and a port that then sticks in Init points at it" {
	record_check edr
	lab sm stop
	assert_check_findings edr 'warning node.manager_silent'
	lab set edr mlx5_0 flap
	record_check edr
	assert_check_findings edr 'failure link.init mlx5_0'
	assert_json '.findings[0].evidence' coming_up
	record_check edr 1m
	assert_check_findings edr 'failure link.init mlx5_0'
	assert_json '.findings[0] | [.evidence, .fault]' '["present","Init (no subnet manager)"]'
	lab sm start
	wait_until on edr ibgate check
}

@test "the chip is evaluated by its own limit, and a module without one by the configured ones" {
	lab set edr mlx5_0 temp 95
	lab set edr mlx5_0 module-temp 69
	lab set edr mlx5_0 absent device/hwmon/hwmon0/temp2_crit
	assert_check_findings edr
	lab set edr mlx5_0 module-temp 70
	assert_check_findings edr 'warning temperature.module mlx5_0'
	lab set edr mlx5_0 module-temp 80
	lab set edr mlx5_0 temp 105
	assert_check_findings edr 'failure temperature.chip mlx5_0' 'failure temperature.module mlx5_0'
}

@test "a module at the limit that mlx5 calls critical only warns, and fails further up" {
	lab set edr mlx5_0 module-temp 79
	assert_check_findings edr 'warning temperature.module mlx5_0'
	lab set edr mlx5_0 module-temp 80
	assert_check_findings edr 'failure temperature.module mlx5_0'
	echo 78000 | on edr tee /sys/class/infiniband/mlx5_0/device/hwmon/hwmon0/temp2_crit
	assert_check_findings edr 'warning temperature.module mlx5_0'
}

@test "firmware warns when it differs between like cards, or from the profile" {
	lab set n1 mlx5_1 firmware 28.1.1
	assert_check_findings n1 'warning firmware.mixed mlx5_1'
	lab set edr mlx5_0 firmware 16.35.1
	configure_profile 'firmware = 16.35.*'
	assert_check_findings edr
	configure_profile 'firmware = 16.36.*'
	assert_check_findings edr 'warning firmware.unexpected mlx5_0'
}

@test "a moved cable warns until it is accepted" {
	record_check edr
	lab set edr mlx5_0 move
	assert_check_findings edr 'warning cable.moved mlx5_0'
	run -0 on edr ibgate accept
	assert_check_findings edr
}

@test "a port fails on a switch that is not of its rail" {
	configure_profile 'rail = mlx5_0 leaf*'
	assert_check_findings edr
	configure_profile 'rail = mlx5_0 rail0-*'
	assert_check_findings edr 'failure cable.wrong_rail mlx5_0'
}

@test "a cable that was moved while the node was off fails at the first prolog" {
	read -r switch _ < <(lab where n1 mlx5_0)
	configure_profile "rail = mlx5_0 $switch"
	record_check n1
	lab reboot n1
	lab set n1 mlx5_0 unplug
	record_check n1
	lab set n1 mlx5_0 move
	lab set n1 mlx5_0 peer description elsewhere
	run -0 on n1 ibgate prolog
	assert_output --partial 'mlx5_0 wrong rail'
}

@test "a rail whose port has been renamed is reported as unchecked" {
	configure_profile 'rail = mlx5_0 leaf*'
	assert_check_findings n1
	lab set n1 mlx5_0 rename ibp24s0
	assert_check_findings n1 'warning cable.rail_unchecked'
}

@test "a 16-bit counter at its maximum is blind, and a 64-bit one at that value is not" {
	lab set n1 mlx5_0 counter symbol_error 65535
	lab set edr mlx5_0 counter symbol_error 65535
	assert_check_findings n1
	assert_check_findings edr 'warning errors.blind mlx5_0'
}

@test "history and accept say when the state cannot be used, and lose nothing" {
	run -0 on edr ibgate history
	assert_output --partial 'no history yet'
	record_check edr
	before=$(<"$(get_state_file edr)")
	run -3 on edr "${AS_NOBODY[@]}" ibgate accept
	assert_equal "$(<"$(get_state_file edr)")" "$before"

	echo '{"format":"ibgate-state","version":99}' >"$(get_state_file edr)"
	run -3 on edr ibgate history
	assert_output --partial edr.json
	run -3 on edr ibgate accept
	assert_equal "$(jq .version "$(get_state_file edr)")" 99
}

@test "counters that do not answer are reported as unread, and fail nothing" {
	assert_check_findings edr
	lab set edr mlx5_0 replies none pma
	lab set edr mlx5_0 unreadable counters
	assert_check_findings edr 'warning node.unread'
	assert_json '.findings[0].message' 'counters unread (no response)'
}

@test "a second port that is Down with a LID fails without any history" {
	lab set dual mlx5_1 plug
	wait_until on dual ibgate check
	lab set dual mlx5_1 unplug
	assert_check_findings dual 'failure link.down mlx5_1'
}

@test "a saturated PortXmitWait is healthy" {
	lab set edr mlx5_0 counter port_xmit_wait 4294967295
	assert_check_findings edr
}

#!/usr/bin/env bats
# XDR planes, guests, keyed fabrics, capped PCIe slots, AER and transport errors, on one node.

load lib/harness
load lib/check
load lib/findings
load lib/gate

setup_file() {
	echo 'mlx5_0 1 0000:18:00.0 ib 4X NDR slot=16/16 capped-from=32' >"$BATS_FILE_TMPDIR/capped"
	start_lab tray=gb300-ib xdr=cx8-smi no-smi=gb300 guest=azure-a100 n1=single-edr \
		"capped=$BATS_FILE_TMPDIR/capped"
	configure_log_mode
}

@test "a GB300 node passes with no configuration, and each plane has its own peer" {
	local plane
	remove_config
	run_check 0 tray
	assert_json '[.totals.active, .totals.lowest_rate_mbps, (.findings | length)] | tostring' '[4,800000,0]'
	for plane in 1 2 3 4; do
		assert_port mlx5_2 ".planes[$plane - 1] | \"\\(.width) \\(.speed) \\(.far_end.name) \\(.far_end.port)\"" \
			"1X XDR $(lab where tray mlx5_2 "$plane")"
	done
	on tray ibgate init | sed 's/^#\([a-z]\)/\1/' >"$BATS_TEST_TMPDIR/conf"
	run_check 0 tray --config "$BATS_TEST_TMPDIR/conf"
	grep -qx 'pkeys = 0x8003' "$BATS_TEST_TMPDIR/conf"
}

@test "a plane that is down or slow fails by number and switch port, and a prolog agrees" {
	local switch port
	read -r switch port < <(lab where xdr mlx5_0 3)
	record_check xdr
	lab set xdr mlx5_0 plane 3 unplug
	lab set xdr mlx5_0 plane 4 speed NDR
	run -2 run_healthcheck xdr
	assert_output --partial "mlx5_0 plane 3 down (Polling), $switch port $port"
	assert_output --partial 'mlx5_0 plane 4 NDR<XDR'
	run run_prolog xdr 7
	assert_syslog xdr 'by=prolog.*plane 3 down'
	on xdr ibgate capture "$BATS_TEST_TMPDIR/capture"
	run -2 ibgate check --from "$BATS_TEST_TMPDIR/capture" --json
	assert_findings 'link.down mlx5_0, link.slow mlx5_0'

	lab set xdr mlx5_0 plane 3 plug
	lab set xdr mlx5_0 plane 4 speed XDR
	wait_until on xdr ibgate check
}

@test "errors at the switch port of any plane fail the port, and the plane is named" {
	record_check xdr
	for _ in 1 2 3; do
		lab set xdr mlx5_0 plane 4 counter symbol_error +500
		record_check xdr 5m
	done
	assert_check_findings xdr 'failure errors.symbol mlx5_0' 'note errors.plane mlx5_0'
	assert_json '.findings[1].fault' 'plane 4 errors at the switch'
}

@test "one plane that flaps fails the port, and a flap of the whole cable counts once" {
	record_check xdr
	lab set xdr mlx5_0 flap
	record_check xdr 5m
	assert_check_findings xdr
	lab set xdr mlx5_0 plane 2 counter link_downed +3
	record_check xdr 5m
	assert_check_findings xdr 'failure link.flapping mlx5_0'
}

@test "a healthy prolog sends one MAD for a port with planes" {
	record_check tray
	reset_counts tray
	run -0 run_prolog tray 7
	assert_counts tray mads=4 smp=0
}

@test "a port that is cabled with two planes costs a prolog no more than one with four" {
	configure_profile 'width = 2X'
	lab set xdr mlx5_0 width 2X
	lab set xdr mlx5_0 plane 3 unplug
	lab set xdr mlx5_0 plane 4 unplug
	record_check xdr
	assert_check_findings xdr
	reset_counts xdr
	run -0 run_prolog xdr 7
	assert_counts xdr mads=1
}

@test "without an smi device, the port's own state and counters are still checked" {
	run_check 0 no-smi
	assert_port ibp3s0 '"\(.readings.counters) \(.readings.far_end)"' 'ok unsupported'
	record_check no-smi
	lab set no-smi ibp3s0 width 2X
	run_check 2 no-smi
	assert_findings 'link.narrow ibp3s0'
}

@test "a guest logs one kernel warning a port and day" {
	reset_counts guest
	for _ in 1 2 3; do
		record_check guest 7h
		run -0 run_prolog guest 7
	done
	assert_counts guest kernel_warnings=8
	record_check guest 12h
	assert_counts guest kernel_warnings=8
}

@test "under a PM_Key a prolog waits for no MAD, and errors are still seen in sysfs" {
	lab set n1 mlx5_0 replies none pma
	record_check n1
	lab clock n1 advance 2d
	reset_counts n1
	run -0 run_prolog n1 7
	assert_counts n1 timeouts=0 pma=0
	lab set n1 mlx5_0 flap 3
	run_check 2 n1
	assert_findings 'link.flapping mlx5_0'

	lab set n1 mlx5_0 replies normal
	record_check n1
	reset_counts n1
	run run_prolog n1 8
	assert_counts n1 timeouts=0 pma=3
}

@test "a slot that firmware has capped passes, and fails below its cap" {
	run_check 0 capped
	assert_json '.adapters[0].pcie[0].best_speed_mts' 16000
	run -1 on capped "${AS_NOBODY[@]}" ibgate check
	lab set capped mlx5_0 pcie 8 x16
	run -2 on capped ibgate check
	assert_output --partial 'PCIe downgraded from 16GT/s to 8GT/s'
}

@test "AER errors count by growth: fatal ones fail until the resume wait is over" {
	lab set tray mlx5_0 aer fatal 5
	record_check tray
	assert_check_findings tray
	lab set tray mlx5_0 aer fatal 6
	lab set tray mlx5_1 aer nonfatal 1 3
	record_check tray 5m
	assert_check_findings tray 'failure pcie.errors mlx5_0' 'warning pcie.errors mlx5_1'
	assert_json '[.findings[].fault] | join(", ")' \
		'fatal PCIe errors at 0000:03:00.0, non-fatal PCIe errors at 0002:01:1f.0'
	record_check tray 3h
	assert_check_findings tray 'warning pcie.errors mlx5_0'
	on tray ibgate accept
	assert_check_findings tray
}

@test "corrected AER errors warn by their hourly rate" {
	record_check n1
	lab set n1 mlx5_0 aer correctable 10000 1
	record_check n1 1d
	assert_check_findings n1
	lab set n1 mlx5_0 aer correctable 11500 1
	record_check n1 5m
	assert_check_findings n1
	lab set n1 mlx5_0 aer correctable 13000 1
	record_check n1 5m
	assert_check_findings n1 'warning pcie.errors mlx5_0'
}

count_recorded_errors() {
	jq '[.. | .exceeded_count? // empty] | add // 0' "$(get_state_file "$1")"
}

@test "a prolog reads AER and transport counters only if nothing else has for half an hour" {
	record_check n1
	lab set n1 mlx5_0 aer nonfatal 1
	lab set n1 mlx5_0 transport-retries 1
	run -0 run_prolog n1 7
	assert_equal "$(count_recorded_errors n1)" 0
	lab clock n1 advance 31m
	run -0 run_prolog n1 8
	assert_equal "$(count_recorded_errors n1)" 2
}

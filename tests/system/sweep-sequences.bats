#!/usr/bin/env bats
# What a sweep remembers: no fault is lost or invented between one sweep and the next.

load lib/harness
load lib/sweep

# host0001 is on leaf2 port 2, host0002 on leaf1 port 3, and so on in turn. n1 is on leaf2.
setup_file() {
	start_lab --extra-hosts 6 n1=single-edr spare=standby
}

@test "frequent sweeps add up a link's errors, until it is quiet" {
	assert_no_sweep_findings --quick
	for status in 0 1 1 1 2; do
		lab clock n1 advance 5m
		lab link leaf1 33 counter symbol_error +12
		run "-$status" sweep --quick
	done
	assert_output --partial '60 symbol errors within'
	lab clock n1 advance 9m
	run -2 sweep --quick
	assert_output --partial '60 symbol errors within'
	lab clock n1 advance 2m
	run -1 sweep --quick --json
	assert_output --partial 'but none for the resume wait'
	lab clock n1 advance 3h
	lab link leaf1 33 counter symbol_error +12
	assert_no_sweep_findings --quick
}

@test "errors that --interval passes over are evaluated by the next sweep, once" {
	assert_no_sweep_findings --quick
	lab clock n1 advance 20h
	lab link leaf1 33 counter symbol_error 9000
	assert_sweep_findings 0 --quick --interval 1s <<<'sweep.remark errors from before the interval were not evaluated'
	lab clock n1 advance 4h
	assert_sweep_findings 1 --quick <<<'errors.symbol leaf1 port 33 symbol errors, spine1 port 1'
	assert_output --partial '9,000 symbol errors within 1d'
	lab clock n1 advance 3h
	assert_no_sweep_findings --quick
}

@test "a nightly link-down does not hide a link's errors, whether many or few" {
	assert_no_sweep_findings --quick
	for status in 1 2 2; do
		lab clock n1 advance 1d
		for port in 33 34; do
			lab link leaf1 "$port" unplug
			lab link leaf1 "$port" plug
		done
		lab link leaf1 33 counter symbol_error +5000000
		lab link leaf1 34 counter symbol_error +9000
		run "-$status" sweep --quick
	done
	assert_line --regexp '^FAIL +leaf1 port 33 symbol errors'
	assert_line --regexp '^FAIL +leaf1 port 34 symbol errors'
}

@test "clearing one end of an uplink hides no link-down, and a switch's reboots are none" {
	assert_no_sweep_findings --quick
	lab clock n1 advance 1d
	for _ in 1 2 3 4 5; do lab switch spine2 reboot; done
	lab link leaf1 33 peer-counter link_downed +50
	assert_sweep_findings 2 --quick <<<'link.flapping leaf1 port 33 flapping, spine1 port 1'
}

@test "congestion and drops that --interval passes over are evaluated by the next sweep, once" {
	assert_no_sweep_findings --quick
	lab clock n1 advance 20h
	lab link leaf1 33 counter port_xmit_discards 60000
	lab link leaf1 34 peer-counter VL15_dropped 60000
	assert_no_sweep_findings --quick --interval 1s
	assert_sweep_findings 1 --quick <<-'EOF'
		errors.control_plane leaf1 port 34 control plane drops, spine1 port 2
		errors.congestion leaf1 port 33 congestion, spine1 port 1
	EOF
	assert_output --partial '60,000 transmit discards within 20h'
	assert_no_sweep_findings --quick
}

@test "errors on a switch that missed a sweep are evaluated over their whole time" {
	assert_no_sweep_findings --quick
	lab link spine2 1 counter symbol_error 9000
	lab link spine2 2 counter symbol_error 100
	for fault in 'replies none pma' silent; do
		lab clock n1 advance 12h
		# shellcheck disable=SC2086
		lab switch spine2 $fault
		run ! sweep --quick
	done
	lab switch spine2 replies normal
	assert_sweep_findings 1 --quick <<<'errors.symbol leaf1 port 35 symbol errors, spine2 port 1'
	assert_output --partial '9,000 symbol errors at the peer port within 1d'
}

@test "a link that was down during a sweep keeps its link-downs" {
	assert_no_sweep_findings --quick
	lab link leaf1 33 unplug
	run -2 sweep --quick
	lab link leaf1 33 plug
	lab link leaf1 33 counter link_downed +5
	lab link leaf1 33 peer-counter link_downed +5
	assert_sweep_findings 2 --quick <<<'link.flapping leaf1 port 33 flapping, spine1 port 1'
}

@test "the reboots of a repair are no flaps, with the old card or a new one" {
	assert_no_sweep_findings --quick
	lab host host0002 off
	run -2 sweep --quick
	lab clock n1 advance 30m
	lab host host0002 on
	lab link leaf1 3 counter link_downed +5
	lab link leaf1 4 counter link_downed +5
	lab host host0004 guid 0xabcd00
	assert_no_sweep_findings --quick
}

@test "a cable that a switch comes back without is down" {
	assert_no_sweep_findings --quick
	lab switch leaf1 silent
	run -2 sweep --quick
	lab link leaf1 3 unplug
	lab switch leaf1 replies normal
	assert_sweep_findings 2 --quick <<<'link.down leaf1 port 3 down (Polling), host0002 mlx5_0'
}

@test "the cables that a new switch lacks are down, and the old switch is not missing" {
	assert_no_sweep_findings --quick
	lab switch leaf1 silent
	run -2 sweep --quick
	lab switch leaf1 replies normal
	lab link leaf1 3 unplug
	lab link leaf1 33 unplug
	lab switch leaf1 guid 0xabcd00
	for _ in first second; do
		assert_sweep_findings 2 --quick <<-'EOF'
			link.down leaf1 port 3 down (Polling), host0002 mlx5_0
		link.down leaf1 port 33 down (Polling), spine1 port 1
		fabric.leaf_uplinks leaf1 has lost uplink bandwidth
		EOF
	done
}

@test "a baseline names the lost cables that it accepts, and accepts none unless it is saved" {
	assert_no_sweep_findings --quick
	lab link leaf1 3 unplug
	run -3 sweep --save-baseline /dev/null/baseline.json
	assert_sweep_findings 2 --quick <<<'link.down leaf1 port 3 down (Polling), host0002 mlx5_0'
	assert_sweep_findings 0 --save-baseline <<<'sweep.remark the new baseline leaves out cables that are down'
	assert_json '.findings[0].detail' 'leaf1 port 3'
	assert_no_sweep_findings --quick
}

@test "a quick sweep between two full ones hides no idle link" {
	assert_no_sweep_findings
	assert_no_sweep_findings --quick
	for port in 33 34 36; do lab link leaf1 "$port" counter port_xmit_data 90000000000; done
	assert_sweep_findings 1 <<<'route.idle_link leaf1 port 35 carries no traffic, spine2 port 1'
}

@test "a clock that is set back makes no failure of old link-downs or a day's errors" {
	assert_no_sweep_findings --quick
	for _ in 1 2 3 4 5 6; do
		lab clock n1 advance 2d
		lab link leaf1 33 counter link_downed +1
		lab link leaf1 33 peer-counter link_downed +1
		assert_no_sweep_findings --quick
	done
	lab clock n1 advance 1d
	lab link leaf1 34 counter symbol_error +100
	lab clock n1 step -20d
	assert_no_sweep_findings --quick
	assert_no_sweep_findings --quick
}

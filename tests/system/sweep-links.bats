#!/usr/bin/env bats
# What a sweep finds on links and nodes, and how it treats the switches while it looks.

load lib/harness
load lib/sweep

# host0001 is on leaf2 port 2, host0002 on leaf1 port 3, and so on in turn.
setup_file() {
	start_lab --extra-hosts 40 n1=single-edr spare=standby
}

@test "a healthy fabric is counted, and the sweep sets nothing" {
	run -0 sweep
	assert_line --index 0 '4 switches, 43 HCAs, 51 links'
	assert_line --partial 'sm mlx5_0: master, priority 14; spare mlx5_0: standby, priority 7'
	assert_equal "$(lab stats n1 | get_lab_stat set)" 0
}

@test "counters are read with the default partition's key, wherever the table has it" {
	lab set n1 mlx5_0 pkeys 0x8123,0,0xffff
	assert_no_sweep_findings --quick
	assert_equal "$(lab stats n1 | get_lab_stat timeouts)" 0
}

@test "it finds the same cables as ibnetdiscover, in both of its forms" {
	on n1 ibnetdiscover >"$BATS_TEST_TMPDIR/usual"
	on n1 ibnetdiscover --ports >"$BATS_TEST_TMPDIR/ports"
	assert_no_sweep_findings --quick --baseline "$BATS_TEST_TMPDIR/usual"
	assert_no_sweep_findings --quick --baseline "$BATS_TEST_TMPDIR/ports"
	run -3 sweep --baseline "$BATS_TEST_TMPDIR/usual" --baseline "$BATS_TEST_TMPDIR/ports"
	assert_output --partial 'ports: it is of the same subnet as'
}

@test "narrow, slow and inactive links are named by both ends" {
	lab link leaf1 33 width 2X
	lab link leaf1 3 speed HDR
	lab link leaf2 36 init
	assert_sweep_findings 2 --quick <<-'EOF'
		link.slow leaf1 port 3 HDR<NDR, host0002 mlx5_0
		link.narrow leaf1 port 33 2X<4X, spine1 port 1
		link.init leaf2 port 36 stuck in Init, spine2 port 4
		fabric.leaf_uplinks leaf1 has lost uplink bandwidth
		fabric.leaf_uplinks leaf2 has lost uplink bandwidth
	EOF
}

@test "a host is not taken for an aggregation node because its description has those words" {
	lab host host0002 description 'Aggregation Node 2 mlx5_0'
	lab host host0004 description 'Mellanox Technologies Aggregation Node'
	lab link leaf1 3 width 1X
	lab link leaf1 4 width 1X
	assert_sweep_findings 2 --quick <<<'link.narrow leaf1 port 3 1X<4X, Aggregation Node 2 mlx5_0'
}

@test "an NDR200 card is known by its board id, for one MAD" {
	assert_no_sweep_findings --quick
	usual=$(lab stats n1 | get_lab_stat mads)
	wipe_state n1
	lab link leaf1 3 speed HDR
	lab host host0002 board MT_0000000844
	assert_no_sweep_findings --quick
	assert_equal "$(lab stats n1 | get_lab_stat mads)" $((usual + 1))
	lab link leaf1 3 speed EDR
	assert_sweep_findings 2 --quick <<<'link.slow leaf1 port 3 EDR<HDR, host0002 mlx5_0'
}

@test "half rate on a card of an unknown model warns, and fails once a like card is faster" {
	lab link leaf1 3 speed HDR
	lab host host0002 board OEM0000000001
	assert_sweep_findings 1 --quick <<<'link.half_rate host0002 mlx5_0 is a half-rate HCA or has a bad link, leaf1 port 3'
	lab host host0004 board OEM0000000001
	assert_sweep_findings 2 --quick <<<'link.slow leaf1 port 3 HDR<NDR, host0002 mlx5_0'
}

@test "a card that will not name its model fails at half rate for as long as it is known to do more" {
	lab host host0002 replies none 0x17
	assert_no_sweep_findings --quick
	lab link leaf1 3 width 2X
	for _ in first second; do
		assert_sweep_findings 2 --quick <<<'link.narrow leaf1 port 3 2X<4X, host0002 mlx5_0'
	done
}

@test "a slow cable is to be checked for its rating, and passes if the host's profile states it" {
	assert_no_sweep_findings --quick
	lab link leaf1 3 speed HDR
	lab link leaf1 4 speed HDR
	write_config <<<$'[profile old]\nnodes = host0002\nspeed = HDR'
	assert_sweep_findings 2 --quick <<-'EOF'
		link.slow leaf1 port 4 HDR<NDR, host0004 mlx5_0
		sweep.remark host0002 mlx5_0 is below its link's best, as its profile allows, leaf1 port 3
	EOF
	assert_output --partial 'Check that the cable is rated for the speed'
}

@test "a pulled cable is reported by every sweep until it is back" {
	assert_no_sweep_findings --quick
	lab link leaf1 34 unplug
	for _ in first second; do
		assert_sweep_findings 2 --quick <<-'EOF'
			link.down leaf1 port 34 down (Polling), spine1 port 2
			fabric.leaf_uplinks leaf1 has lost uplink bandwidth
		EOF
	done
	lab link leaf1 34 plug
	assert_no_sweep_findings --quick
}

@test "a first sweep finds a dead inter-switch cable by its serial number, until it is accepted" {
	lab link leaf1 34 unplug
	lab link leaf1 4 unplug
	for _ in first second; do
		assert_sweep_findings 2 <<-'EOF'
			link.down leaf1 port 34 down (Polling), spine1 port 2
			fabric.leaf_uplinks leaf1 has lost uplink bandwidth
		EOF
	done
	run -0 sweep --save-baseline
	assert_no_sweep_findings
}

@test "a switch that is off is one finding" {
	assert_no_sweep_findings --quick
	lab switch spine2 off
	assert_sweep_findings 2 --quick <<-'EOF'
		fabric.switch_missing spine2 is missing, leaf1 port 35
		fabric.leaf_uplinks leaf1 has lost uplink bandwidth
		fabric.leaf_uplinks leaf2 has lost uplink bandwidth
	EOF
}

@test "a silent switch is one finding, and its cables time out together" {
	assert_no_sweep_findings --quick
	lab switch spine2 silent
	# Room for one query at a time to an unknown node, and still all four wait at once.
	write_config <<<$'[sweep]\nin_flight_per_switch = 2'
	lab stats n1 >/dev/null
	assert_sweep_findings 2 --quick <<<'fabric.silent spine2 does not respond, leaf1 port 35'
	stats=$(lab stats n1)
	assert_equal "$(get_lab_stat timeouts <<<"$stats")" 4
	(($(get_lab_stat in_flight_per_target <<<"$stats") >= 2))
}

@test "a switch that stops answering is not asked about each of its ports" {
	lab switch spine2 replies none pma
	assert_sweep_findings 1 --quick <<<'fabric.pm_key counters not read: a PM_Key is set, or the PMA has hung'
	assert_json '.findings[0].detail' '4 ports are reachable by LID, but PMA queries time out: spine2 port 1, spine2 port 2, spine2 port 3, spine2 port 4'
	assert_equal "$(lab stats n1 | get_lab_stat timeouts)" 1
}

@test "a silent host is named from the last sweep" {
	assert_no_sweep_findings --quick
	lab host host0002 silent
	assert_sweep_findings 2 --quick <<<'fabric.silent leaf1 port 3 leads to a node that does not respond, host0002 mlx5_0'
}

@test "a switch that answers nonsense fails the sweep and does not crash it" {
	lab switch spine2 replies garbage
	write_config <<<$'[sweep]\ntimeout = 50ms\nretries = 0'
	run -2 sweep --json --html "$BATS_TEST_TMPDIR/page.html"
	assert_json .verdict failed
}

@test "a duplicate LID names both ports" {
	lid=$(get_host_lid host0002)
	lab host host0004 lid "$lid"
	assert_sweep_findings 2 <<-EOF
		fabric.duplicate_lid host0004 mlx5_0 has duplicate LID $lid, leaf1 port 4
		fabric.unread counters not read
	EOF
}

@test "a duplicate GUID names both places" {
	guid=$(sweep --quick --json | jq -r '.subnets[0].nodes[] | select(.name == "host0002 mlx5_0").guid')
	lab host host0003 guid "$guid"
	run -2 sweep --quick --json
	assert_json '[.findings[].code]|join(" ")' fabric.duplicate_guid
	assert_output --partial 'host0002 mlx5_0 on leaf1 port 3'
	assert_output --partial 'host0003 mlx5_0 on leaf2 port 3'
}

@test "two switches with one GUID are no black hole" {
	guid=$(sweep --quick --json | jq -r '.subnets[0].nodes[] | select(.name == "spine1").guid')
	wipe_state n1
	lab switch spine2 guid "$guid"
	run -2 sweep --json
	assert_json '[.findings[].code] | unique | join(" ")' 'fabric.duplicate_guid fabric.unread'
}

@test "counter growth is sorted by its cause, ages out and is never cleared" {
	lab link leaf1 36 counter symbol_error 5000
	assert_no_sweep_findings --quick
	lab link leaf1 3 peer-counter symbol_error 900
	lab link leaf1 33 counter link_error_recovery 200
	lab link leaf1 34 counter port_xmit_discards 60000
	lab link leaf2 33 counter VL15_dropped 60000
	assert_sweep_findings 1 --quick <<-'EOF'
		errors.symbol leaf1 port 3 symbol errors, host0002 mlx5_0
		errors.physical leaf1 port 33 physical errors, spine1 port 1
		errors.control_plane leaf2 port 33 control plane drops, spine1 port 3
		errors.congestion leaf1 port 34 congestion, spine1 port 2
	EOF
	lab clock n1 advance 3h
	assert_no_sweep_findings --quick
	assert_equal "$(lab stats n1 | get_lab_stat set)" 0
}

@test "--interval finds growth with no earlier sweep" {
	(while lab link leaf1 33 counter symbol_error +1000; do [[ ! -e $BATS_TEST_TMPDIR/done ]] || break; done) &
	assert_sweep_findings 2 --quick --interval 2s <<<'errors.symbol leaf1 port 33 symbol errors, spine1 port 1'
	touch "$BATS_TEST_TMPDIR/done"
	wait $!
}

@test "link-downs add up over sweeps to flapping" {
	assert_no_sweep_findings --quick
	lab link leaf1 33 counter link_downed 1
	assert_no_sweep_findings --quick
	lab link leaf1 33 counter link_downed 2
	assert_sweep_findings 1 --quick <<<'link.flapping leaf1 port 33 flapping, spine1 port 1'
	lab link leaf1 33 counter link_downed 6
	assert_sweep_findings 2 --quick <<<'link.flapping leaf1 port 33 flapping, spine1 port 1'
	lab clock n1 advance 25h
	assert_sweep_findings 1 --quick <<<'link.flapping leaf1 port 33 flapping, spine1 port 1'
	lab clock n1 advance 6d
	assert_no_sweep_findings --quick
}

@test "a second master fails" {
	lab host host0002 sm master 15
	assert_sweep_findings 2 --quick <<<'manager.several_masters 2 master subnet managers'
}

has_taken_over() {
	on n1 sminfo 2>&1 | grep -q 'priority 7 state 3'
}

@test "a takeover warns, and the loss of the last manager fails" {
	assert_no_sweep_findings --quick
	lab sm stop
	wait_until has_taken_over
	run -1 sweep --quick --json
	assert_json '[.findings[].code]|join(" ")' 'manager.changed manager.no_standby'
	lab sm stop spare
	assert_sweep_findings 2 --quick <<<'manager.none no master subnet manager'
}

@test "a fabric with an M_Key is swept with the key, and asks for it without" {
	lab mkey 0x1234abcd
	run -3 sweep --quick
	assert_output --partial m_key_file
	(umask 077 && echo 0x1234abcd >"$BATS_TEST_TMPDIR/key")
	write_config <<<"[gate]"$'\n'"m_key_file = $BATS_TEST_TMPDIR/key"
	assert_no_sweep_findings
}

@test "no switch has more than its share of MADs in flight" {
	lab delay 1000
	assert_no_sweep_findings --save-baseline
	stats=$(lab stats n1)
	(($(get_lab_stat in_flight_per_target <<<"$stats") <= 8))
	(($(get_lab_stat in_flight <<<"$stats") > 8))
}

@test "it sends no more MADs than the stock tools do for the same facts" {
	write_config <<<"[quality]"$'\n'"read_registers = no"
	on n1 ibqueryerrors >/dev/null || true
	errors=$(lab stats n1 | get_lab_stat mads)
	on n1 dump_fts >/dev/null
	tables=$(lab stats n1 | get_lab_stat mads)
	assert_no_sweep_findings --quick
	(($(lab stats n1 | get_lab_stat mads) <= errors))
	assert_no_sweep_findings
	(($(lab stats n1 | get_lab_stat mads) <= errors + tables))
}

@test "without root or without a port it gives no verdict" {
	run -3 on n1 "${AS_NOBODY[@]}" ibgate sweep
	assert_output --regexp 'root|[Pp]ermission'
	lab set n1 mlx5_0 unplug
	run -3 sweep
	assert_output --partial 'no InfiniBand port with a link'
}

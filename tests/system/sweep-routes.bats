#!/usr/bin/env bats
# What a sweep finds in forwarding tables, and in comparison with a baseline.

load lib/harness
load lib/sweep

# host0001 is on leaf2 port 2, host0002 on leaf1 port 3, and so on in turn.
setup_file() {
	start_lab --extra-hosts 40 n1=single-edr spare=standby
}

# No manager may repair the tables, and yet the fabric is to look managed.
freeze_routes() {
	lab sm stop spare
	lab sm stop
	lab host 'sm mlx5_0' sm master 14
	lab host 'spare mlx5_0' sm standby 7
	tampered=yes
}

teardown() {
	if [[ -n ${tampered:-} ]]; then lab sm stop; fi
	finish_test
}

# recompute_routes SWITCH FROM TO: sends all that left by one port out of another.
recompute_routes() {
	local lid
	for lid in $(on n1 dump_fts --no_dests | awk -v name="($1):" -v port="$2" \
		'/^Unicast/ { here = $NF == name } here && /^0x/ && $2 + 0 == port { print $1 }'); do
		lab route "$1" $((lid)) "$3"
	done
}

@test "a missing route is a black hole" {
	lid=$(get_host_lid host0002)
	freeze_routes
	lab route leaf2 "$lid" 255
	assert_sweep_findings 2 <<-'EOF'
		route.black_hole leaf2 has no route
		fabric.unread counters not read
	EOF
	assert_json '.findings[0].detail' "packets for host0002 mlx5_0 (LID $lid) are lost at this switch"
}

@test "a route that turns back is a loop" {
	lid=$(get_host_lid host0001)
	freeze_routes
	lab route leaf1 "$lid" 33
	lab route spine1 "$lid" 1
	assert_sweep_findings 2 <<<'route.loop spine1 port 1 sends packets round a loop, leaf1 port 33'
}

@test "an overloaded uplink warns" {
	freeze_routes
	recompute_routes leaf1 34 33
	recompute_routes leaf1 35 33
	assert_sweep_findings 1 <<<'route.unbalanced leaf1 port 33 carries too many routes, spine1 port 1'
}

@test "an Active link without routes warns" {
	freeze_routes
	recompute_routes leaf1 34 33
	recompute_routes spine1 2 1
	assert_sweep_findings 1 <<<'route.unused_link leaf1 port 34 carries no routes, spine1 port 2'
}

@test "a link without traffic among busy ones warns" {
	assert_no_sweep_findings
	for port in 33 34 36; do lab link leaf1 "$port" counter port_xmit_data 90000000000; done
	assert_sweep_findings 1 <<<'route.idle_link leaf1 port 35 carries no traffic, spine2 port 1'
}

@test "another routing engine is a wholesale change, once, and its routes are no fault" {
	assert_no_sweep_findings
	assert_no_sweep_findings --quick
	lab sm stop spare
	lab sm stop
	tampered=yes
	LAB_OPENSM_ARGS='--routing_engine ftree,no_fallback' lab sm start
	lab host 'spare mlx5_0' sm standby 7
	assert_sweep_findings 1 <<<'route.changed many routes changed'
	assert_no_sweep_findings
}

@test "cables that are moved, lost or added are told apart from a replaced card" {
	lab link leaf2 4 unplug
	assert_no_sweep_findings --save-baseline
	lab link leaf2 4 plug
	lab link leaf1 3 move leaf2 30
	lab link leaf1 36 unplug
	lab host host0004 guid 0xabcd00
	assert_sweep_findings 2 --quick <<-'EOF'
		drift.cable_lost leaf1 port 36 lost its link (Polling), spine2 port 2
		fabric.leaf_uplinks leaf1 has lost uplink bandwidth
		drift.cable_moved host0002 mlx5_0 is in the wrong port, leaf2 port 30
		drift.cable_added leaf2 port 4 has a cable that is not in the baseline, host0005 mlx5_0
		drift.replaced host0004 mlx5_0 is a new HCA, leaf1 port 4
	EOF
	assert_json '.findings[2].detail' 'move the cable from leaf2 port 30 back to leaf1 port 3'

	# The subnet manager may have dealt its routes again, which warns.
	run sweep --save-baseline
	assert_no_sweep_findings
}

@test "changed P_Keys, lanes, weights and firmware are drift" {
	assert_no_sweep_findings --save-baseline "$BATS_TEST_TMPDIR/good.json"
	lab set n1 mlx5_0 pkeys 0xffff,0x8001
	lab link leaf1 36 sl2vl 0,0,1,1
	lab link leaf2 36 vlarb 0:64,1:128
	lab switch spine1 firmware 31.2014.2084
	assert_sweep_findings 1 --baseline "$BATS_TEST_TMPDIR/good.json" <<-'EOF'
		drift.pkeys n1 mlx5_0 P_Keys changed, leaf2 port 1
		drift.sl2vl leaf1 port 36 SL-to-VL table changed, spine2 port 2
		drift.arbitration leaf2 port 36 arbitration table changed, spine2 port 4
		drift.firmware spine1 firmware changed
	EOF
	assert_output --partial 'gained 0x8001'
	assert_output --partial 'is 31.2014.2084'
}

@test "--all-tables covers the ports that the sample leaves out" {
	assert_no_sweep_findings --save-baseline "$BATS_TEST_TMPDIR/sample.json"
	assert_no_sweep_findings --save-baseline --all-tables
	lab link leaf1 34 sl2vl 0,0,1,1
	assert_no_sweep_findings --baseline "$BATS_TEST_TMPDIR/sample.json"
	assert_sweep_findings 1 <<<'drift.sl2vl leaf1 port 34 SL-to-VL tables changed, spine1 port 2'
}

@test "a fabric with a silent node is not taken as a baseline" {
	assert_no_sweep_findings --save-baseline
	cp "$(get_sweep_directory)/baseline.json" "$BATS_TEST_TMPDIR/before"
	lab host host0002 silent
	run -2 sweep --save-baseline
	assert_output --partial 'the baseline was not saved'
	cmp "$(get_sweep_directory)/baseline.json" "$BATS_TEST_TMPDIR/before"
}

@test "a baseline of another fabric is refused" {
	on n1 ibnetdiscover | sed 's/-0002c9/-0003c9/g' >"$BATS_TEST_TMPDIR/other"
	run -3 sweep --baseline "$BATS_TEST_TMPDIR/other"
	assert_output --partial 'none of its switches is on a subnet of this host'
}

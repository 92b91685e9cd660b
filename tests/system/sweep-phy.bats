#!/usr/bin/env bats
# The sweep's register reads at every cabled port, on the lab's synthetic PHY data.

load lib/harness
load lib/sweep

setup_file() {
	start_lab --extra-hosts 6 n1=single-edr n2=single-edr spare=standby
	start_cluster n1 n2
}

# sweep_after DURATION STATUS [OPTION...]
sweep_after() {
	lab clock n1 advance "$1"
	run "-$2" sweep --json "${@:3}"
}

# count_sweep_mads [OPTION...]
count_sweep_mads() {
	sweep --json "$@" | jq '.subnets[0].datagrams'
}

@test "a BER that rises under clean counters warns, fails, is a trend, and a swap clears it" {
	lab set n2 mlx5_0 phy serial OLD123
	assert_no_sweep_findings
	sweep_after 24h 0
	lab set n2 mlx5_0 phy effective_ber 2e-9
	sweep_after 24h 1
	sweep_after 1h 0 --quick
	sweep_after 23h 2 --html "$BATS_TEST_TMPDIR/page.html"
	assert_json '.findings[] | "\(.code) \(.node)"' 'quality.post_fec_ber n2'
	assert_output --regexp 'at the peer port: [^"]*LAB-AOC-010 serial OLD123'
	assert_json '[.subnets[0].links[].ends[].growth.SymbolErrorCounter | values]' '[]'
	grep -q 'post-FEC BER below .* 2 days ago' "$BATS_TEST_TMPDIR/page.html"
	run -1 sweep --trend --json
	assert_json '.trends[] | "\(.metric) \(.far_end.name)"' 'post_fec_ber n2 mlx5_0'

	lab set n2 mlx5_0 phy effective_ber 0
	lab set n2 mlx5_0 phy serial NEW456
	lab set n2 mlx5_0 flap 6
	sweep_after 10m 0
	run -0 sweep --trend
}

@test "an intentional link-down is no flap, and a flap names its reason" {
	assert_no_sweep_findings
	lab set n2 mlx5_0 phy link_down_reason 22
	for _ in 1 2 3 4; do
		lab set n2 mlx5_0 flap 1
		sweep_after 5m 0
	done
	lab set n2 mlx5_0 phy link_down_reason 4
	lab set n2 mlx5_0 flap 4
	sweep_after 5m 2
	assert_json '.findings[].code' link.flapping
	assert_output --partial 'last link-down: bad or lost signal'
}

@test "intentional link-downs count as flaps beyond three a day, as on the node" {
	assert_no_sweep_findings
	lab set n2 mlx5_0 phy link_down_reason 22
	for _ in 1 2 3 4 5 6; do
		lab set n2 mlx5_0 flap 1
		lab clock n1 advance 5m
		run sweep --json
	done
	assert_json '.findings[].code' link.flapping
}

@test "a port or a switch costs two MADs a sweep, passive copper one, and --quick none" {
	lab set n2 mlx5_0 phy cable_type 3
	run -0 sweep --json
	local port_count switch_count usual_count quick_count
	port_count=$(jq '.subnets[0].counts.links * 2' <<<"$output")
	switch_count=$(jq '.subnets[0].counts.switches' <<<"$output")
	usual_count=$(count_sweep_mads)
	quick_count=$(count_sweep_mads --quick)
	write_config <<<"[quality]"$'\n'"read_registers = no"
	assert_equal $((usual_count - $(count_sweep_mads))) $((2 * port_count + 2 * switch_count - 1))
	assert_equal "$(count_sweep_mads --quick)" "$quick_count"
}

@test "a device with a VS_Key is a note, is left alone after two attempts, and is read with the key" {
	lab set n2 mlx5_0 phy rx_power_dbm -20
	lab set n2 mlx5_0 vskey 0x1234
	run -0 sweep --json
	assert_json '.findings[] | "\(.code) \(.severity)"' 'fabric.unread note'
	local attempt_count
	attempt_count=$(count_sweep_mads)
	assert_equal "$(count_sweep_mads)" $((attempt_count - 1))

	(umask 077 && echo 0x1234 >"$BATS_TEST_TMPDIR/keys")
	write_config <<<"[gate]"$'\n'"vs_key_file = $BATS_TEST_TMPDIR/keys"
	run -2 sweep --json --save-baseline
	assert_json '.findings[] | "\(.code) \(.node)"' 'quality.power n2'
}

@test "garbage or a refusal in place of a register is no fault" {
	lab set n2 mlx5_0 replies garbage 0x51
	lab host host0001 registers off
	run -0 sweep
	sweep_after 24h 0
}

@test "--interval confirms a high BER, and --drain holds its node" {
	assert_no_sweep_findings
	lab set n2 mlx5_0 phy effective_ber 2e-9
	sweep_after 5m 1
	sweep_after 5m 2 --interval 1s --drain
	assert_drained n2 'ibgate: held mlx5_0 high post-FEC BER*'
}

@test "a damaged phy.json is reported once and replaced, and a newer one is kept" {
	assert_no_sweep_findings
	local path
	path=$(get_sweep_directory)/phy.json
	truncate --size 100 "$path"
	run -1 sweep
	assert_output --partial phy.json
	assert_no_sweep_findings
	echo '{"format": "ibgate-phy", "version": 2}' >"$path"
	run -1 sweep
	assert_equal "$(jq .version "$path")" 2
}

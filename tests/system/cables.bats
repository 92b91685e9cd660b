#!/usr/bin/env bats
# ibgate cables, on the lab's synthetic PHY data.

load lib/harness
load lib/json
load lib/sweep

setup_file() {
	start_lab --extra-hosts 6 n1=single-edr n2=single-edr spare=standby
	start_cluster n1 n2
}

cables() {
	on n1 ibgate cables "$@"
}

@test "a cable with a rising BER and clean counters is listed with its serial number until a swap" {
	write_config <<<"[quality]"$'\n'"mstlink = none"
	lab set n2 mlx5_0 phy serial OLD123
	assert_no_sweep_findings
	run -0 cables
	assert_output --regexp '^0 of [0-9]+ cables need attention.$'
	lab clock n1 advance 24h
	assert_no_sweep_findings
	lab set n2 mlx5_0 phy effective_ber 2e-9
	lab clock n1 advance 24h
	run -1 sweep
	lab clock n1 advance 24h
	run -2 sweep

	run -2 cables
	assert_line --index 1 --regexp '^failed +leaf. port [0-9]+ +n2 mlx5_0 +n2 .* LAB-AOC-010 +OLD123 +10 m +1$'
	assert_line --index 2 --partial ' 1. high post-FEC BER: Clean and reseat'
	run -2 cables --json
	assert_documented cables
	assert_json '.cables[] | "\(.node) \(.serial) \(.findings[0].code)"' 'n2 OLD123 quality.post_fec_ber'
	run -2 cables --csv
	assert_equal "${#lines[@]}" 2
	assert_line --index 1 --regexp '^failed,"leaf. port [0-9]+","n2 mlx5_0",n2,.*,OLD123,10,'

	lab set n2 mlx5_0 phy effective_ber 0
	lab set n2 mlx5_0 phy serial NEW456
	lab set n2 mlx5_0 flap 6
	run -0 cables
	assert_no_sweep_findings
	run -0 cables --all --json
	assert_json '.cables[] | select(.node == "n2") | "\(.verdict) \(.serial)"' 'healthy NEW456'
}

@test "failures come first, a cable without a link keeps its serial number, and nothing is stored" {
	lab set n2 mlx5_0 phy serial LOST1
	run -0 sweep --json
	local link_count checksums
	link_count=$(jq '.subnets[0].counts.links' <<<"$output")
	checksums=$(cksum "$(get_sweep_directory)"/*)
	lab host host0001 phy rx_power_dbm -8
	lab host host0001 phy whole_dbm 1
	lab set n2 mlx5_0 unplug
	run -2 cables --all --json
	assert_json '.cables[:3][].verdict' $'failed\nwarning\nhealthy'
	assert_json '.cables[0] | "\(.node) \(.serial)"' 'n2 LOST1'
	assert_json '.cables | length' "$link_count"
	assert_equal "$(cksum "$(get_sweep_directory)"/*)" "$checksums"
}

@test "the inventory needs no stored sweep, and a serial number stays text in CSV" {
	lab set n2 mlx5_0 phy serial '=1+1'
	run -0 cables --all --csv
	assert_line --regexp "^healthy,.*,n2,.*,\"?'=1\\+1"
	run -3 cables --csv --json
}

@test "it says so if no BER was read" {
	write_config <<<"[quality]"$'\n'"read_registers = no"
	run -0 cables
	assert_output --partial 'BER and transceivers were not read on'
}

#!/usr/bin/env bats
# The health check's register reads at both ends of its links, on the lab's synthetic PHY data.

load lib/harness

setup_file() {
	start_lab n1=h100
	start_cluster n1
}

# check_after DURATION STATUS
check_after() {
	lab clock n1 advance "$1"
	run "-$2" run_healthcheck n1
}

# stage_at_switch NAME VALUE, at the other end of mlx5_3's link.
stage_at_switch() {
	# shellcheck disable=SC2046
	lab link $(lab where n1 mlx5_3) phy "$@"
}

count_mads() {
	lab stats n1 | awk '$1 == "mads" { print $2 }'
}

@test "a rising BER at the switch drains the node, names the cable, and a swap clears it" {
	lab set n1 mlx5_3 phy serial OLD123
	run -0 run_healthcheck n1
	stage_at_switch effective_ber 2e-9
	check_after 8h 1
	check_after 5m 1
	check_after 5m 2
	assert_drained n1 'ibgate: mlx5_3 high post-FEC BER, leaf? port *'
	run -2 on n1 ibgate check
	assert_line --partial 'at the peer port: 2e-09'
	assert_line 'Cable of mlx5_3: LAB-AOC-010 serial OLD123'

	stage_at_switch effective_ber 0
	lab set n1 mlx5_3 phy serial NEW456
	lab set n1 mlx5_3 flap 3
	check_after 1m 0
	check_after 11m 0
	assert_not_drained n1
	run on n1 ibgate history
	assert_output --partial 'cable OLD123 replaced by NEW456'
}

@test "a rising BER on a 28 nm chip drains the node" {
	lab set n1 mlx5_3 phy layout_28nm 1
	run -0 run_healthcheck n1
	lab set n1 mlx5_3 phy effective_ber 2e-9
	check_after 8h 1
	check_after 5m 1
	check_after 5m 2
	assert_drained n1 'ibgate: mlx5_3 high post-FEC BER*'
}

@test "an old burst only warns until a window has passed, and a new one does not drain" {
	lab set n1 mlx5_3 phy errors 50000
	run -1 run_healthcheck n1
	check_after 5m 1
	check_after 125m 0

	# This burst spans a reading.
	lab set n1 mlx5_3 phy errors 50000
	check_after 8h 1
	lab set n1 mlx5_3 phy errors 50000
	check_after 5m 1
	check_after 5m 1
	check_after 125m 0
	assert_not_drained n1
}

@test "registers are read once per interval, 12 MADs a link, and never by a prolog" {
	run -0 run_healthcheck n1
	run -0 run_healthcheck n1
	count_mads
	check_after 1m 0
	local usual_count prolog_count
	usual_count=$(count_mads)
	run -0 on n1 ibgate prolog
	prolog_count=$(count_mads)

	lab clock n1 advance 8h
	run -0 on n1 ibgate prolog
	assert_equal "$(count_mads)" "$prolog_count"
	run -0 run_healthcheck n1
	# Up to one more a link asks the subnet manager, and one the switch's uplink.
	local extra_count=$(($(count_mads) - usual_count))
	assert [ "$extra_count" -ge 96 ]
	assert [ "$extra_count" -le 128 ]
}

@test "low light fails only the port whose lanes of a shared transceiver have it" {
	local switch port
	read -r switch port < <(lab where n1 mlx5_3)
	stage_at_switch twin_port 1
	lab link "$switch" $((port % 2 ? port + 1 : port - 1)) phy rx_power_dbm -20
	run run_healthcheck n1
	run --separate-stderr on n1 ibgate check --json
	assert_json '.ports[] | select(.name == "mlx5_3").verdict' healthy

	stage_at_switch rx_power_dbm -15
	check_after 8h 2
	run --separate-stderr on n1 ibgate check --json
	assert_json '.findings[] | select(.where.name == "mlx5_3").code' quality.power
}

@test "a commanded link-down is no flap, and a flap's reason is reported" {
	run -0 run_healthcheck n1
	lab set n1 mlx5_3 phy link_down_reason 22
	for _ in 1 2 3; do
		lab set n1 mlx5_3 flap
		check_after 2m 0
	done
	run on n1 ibgate history
	assert_output --partial "an administrator's command (not a flap)"

	lab set n1 mlx5_3 phy link_down_reason 4
	lab set n1 mlx5_3 flap 3
	check_after 2m 2
	run -2 --separate-stderr on n1 ibgate check --json
	assert_json '.findings[0].detail | endswith("last reason: bad or lost signal")' true
}

@test "a cable rated below both ends is named, and 'accept' adopts it" {
	lab set n1 mlx5_3 speed HDR
	lab set n1 mlx5_3 phy cable_speed HDR
	run -2 run_healthcheck n1
	run -2 on n1 ibgate check
	assert_output --partial 'the cable is rated for HDR only'
	run on n1 ibgate accept
	run -0 run_healthcheck n1

	lab set n1 mlx5_3 speed EDR
	run -2 run_healthcheck n1
}

@test "without the VS_Key a link is unread and then left alone; with it, it is read" {
	lab set n1 mlx5_3 vskey 0x1234
	lab set n1 mlx5_3 phy rx_power_dbm -20
	run -0 run_healthcheck n1
	check_after 8h 0
	lab stats n1
	check_after 8h 0
	assert_equal "$(lab stats n1 | awk '$1 == "mkey_violations" { print $2 }')" 0
	run -0 on n1 ibgate check
	assert_output --partial 'check vs_key_file'

	local guid
	guid=$(on n1 ibgate check --json | jq -r '.ports[] | select(.name == "mlx5_3").guid')
	printf '# guid2vskey\r\n0x1 0x2\r\n\r\n%s 0x1234\r\n' "$guid" >"$BATS_TEST_TMPDIR/keys"
	chmod 600 "$BATS_TEST_TMPDIR/keys"
	printf '[gate]\nvs_key_file = %s/keys\n' "$BATS_TEST_TMPDIR" | write_config
	check_after 1d 2

	echo '0x1 secret' >>"$BATS_TEST_TMPDIR/keys"
	check_after 5m 2
	run -2 --separate-stderr on n1 ibgate check --json
	assert_json '.findings[-1].detail | contains("keys:5: expected")' true
	refute_output --partial secret
}

@test "mstlink runs only for an HCA without registers, and garbage is never a fault" {
	cp "$BATS_TEST_DIRNAME/stubs/mstlink" "$BATS_TEST_TMPDIR"
	printf '[quality]\nmstlink = %s/mstlink\n' "$BATS_TEST_TMPDIR" | write_config
	lab set n1 mlx5_3 registers off
	lab set n1 mlx5_3 peer replies garbage 0x51
	run -0 run_healthcheck n1
	assert_equal "$(<"$BATS_TEST_TMPDIR/calls")" '-d 0000:40:00.0 -m -c --json'
	check_after 8h 0
}

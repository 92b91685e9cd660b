#!/usr/bin/env bats
# Each kind of node is evaluated rightly with no configuration, and the same from a capture.

load lib/harness
load lib/check

SHAPES=(a100 a100-sriov azure-a100 b200 b200-mezz b300 cx8-smi dual-hdr-one-uncabled edr-iwarp efa
	ethernet-12-port gb300 h100 h100-bond mlx4-qdr no-driver no-rdma omni-path one-dead pcie-switch
	roce-h100 single-edr two-subnets)

setup_file() {
	local shape nodes=()
	for shape in "${SHAPES[@]}"; do nodes+=("$shape=$shape"); done
	cat >"$BATS_FILE_TMPDIR/unknown-board" <<-'SHAPE'
		mlx5_0  1  0000:18:00.0  ib  4X  NDR
		mlx5_1  1  0000:05:00.0  ib  2X  HDR  model=cx7
		mlx5_2  1  0000:05:00.1  ib  2X  HDR  model=cx7 nvlink-mgmt
	SHAPE
	echo 'mlx5_0 1 0000:18:00.0 ib 2X HDR' >"$BATS_FILE_TMPDIR/hdr100"
	echo 'mlx5_0 1 0000:18:00.0 ib 4X GDR' >"$BATS_FILE_TMPDIR/future"
	echo 'mlx4_0 1-2 0000:06:00.0 ib 4X QDR model=cx3' >"$BATS_FILE_TMPDIR/two-cables"
	for shape in unknown-board hdr100 future two-cables; do nodes+=("$shape=$BATS_FILE_TMPDIR/$shape"); done
	start_lab "${nodes[@]}"
}

# Resetting so many nodes is slow. No test here leaves a change behind, and none writes state.
setup() {
	:
}

# write_node_profile STATUS NODE LINE...
write_node_profile() {
	printf '%s\n' '[profile test]' "${@:3}" >"$BATS_TEST_TMPDIR/conf"
	run_check "$1" "$2" --config "$BATS_TEST_TMPDIR/conf"
}

# assert_ports 'COUNT WHAT, ...': a evaluated port by its link, and any other by why it is skipped.
assert_ports() {
	assert_json '[.ports[] | .skip_reason // "\(.width // .state) \(.speed // .physical_state)"] | group_by(.) | map("\(length) \(.[0])") | join(", ")' "$1"
}

get_port_statuses() {
	local -A statuses=([healthy]=0 [warning]=1 [failed]=2 [unknown]=3)
	echo "${statuses[$1]}"
}

# assert_healthy NODE PORTS
assert_healthy() {
	run_check 0 "$1"
	assert_ports "$2"
}

@test "Ethernet ports beside the rails are skipped, whether up, disabled or bonded" {
	assert_healthy h100 '8 4X NDR, 4 Ethernet'
	assert_port mlx5_2 '"\(.state) \(.physical_state)"' 'Down Disabled'
	assert_healthy h100-bond '8 4X NDR, 1 Ethernet'
	assert_healthy a100 '8 4X HDR, 2 Ethernet'
}

@test "a guest's virtual functions are evaluated, and its Ethernet one is not compared" {
	assert_healthy azure-a100 '8 4X HDR, 1 Ethernet'
	assert_port mlx5_ib0 '"\(.readings.counters) \(.readings.far_end)"' 'ok unsupported'
	write_node_profile 0 azure-a100 'ports = 8' 'rate = 200'
}

@test "one profile passes nodes whose devices are named differently" {
	write_node_profile 0 azure-a100 'ports = 8' 'speed = HDR' 'devices = mlx5_[0-9]* mlx5_ib*' 'ignore = mlx5_[45]'
	write_node_profile 0 a100 'ports = 8' 'speed = HDR' 'devices = mlx5_[0-9]* mlx5_ib*' 'ignore = mlx5_[45]'
}

@test "a host's virtual functions count only when the profile asks for them" {
	assert_healthy a100-sriov '8 4X HDR, 14 virtual function'
	write_node_profile 2 a100-sriov 'devices = mlx5_0 mlx5_8'
	assert_findings 'link.down mlx5_8'
}

@test "XDR is told from NDR, and needs no issm device" {
	assert_healthy gb300 '4 4X XDR, 1 Ethernet'
	assert_json .totals.lowest_rate_mbps 800000
}

@test "an smi device is not counted, and leads to its port's peer port" {
	assert_healthy cx8-smi '1 4X XDR, 4 smi sub-device'
	assert_json .totals.total 1
	assert_port mlx5_0 '"\(.far_end.name) \(.far_end.port)"' "$(lab where cx8-smi mlx5_0)"
	assert_port mlx5_0 .readings.far_counters ok
}

@test "NVLink management ports are skipped under any name" {
	assert_healthy b200 '2 2X NDR, 8 4X NDR, 4 NVLink management'
	assert_healthy b300 '8 4X XDR, 4 NVLink management'
	write_node_profile 0 b200-mezz 'ports = 8' 'rate = 400'
}

@test "NVLink management ports do not stand in for a rail that is down" {
	lab set b200-mezz mlx5_3 unplug
	write_node_profile 2 b200-mezz 'ports = 8' 'rate = 400'
	lab set b200-mezz mlx5_3 plug
	assert_findings 'link.down mlx5_3'
}

@test "one function's VPD marks a whole card as NVLink management, whose counters stay unread" {
	reset_counts unknown-board
	assert_healthy unknown-board '1 4X NDR, 2 NVLink management'
	assert_counts unknown-board pma=4
}

@test "a card's uncabled second port warns" {
	run_check 1 dual-hdr-one-uncabled
	assert_findings 'port.uncabled mlx5_1'
	assert_port mlx5_1 '[.rate_mbps, .lid] | tostring' '[null,null]'
	run_check 1 mlx4-qdr
	assert_findings 'port.uncabled mlx4_0/2'
	assert_ports '1 4X QDR, 1 Down Polling'
}

@test "each port of one device has its own peer port, and old cards' counters are read too" {
	assert_healthy two-cables '2 4X QDR'
	assert_port mlx4_0/1 '"\(.far_end.name) \(.far_end.port)"' "$(lab where two-cables mlx4_0/1)"
	assert_port mlx4_0/2 '"\(.far_end.name) \(.far_end.port)"' "$(lab where two-cables mlx4_0/2)"
	assert_json '[.ports[].counters.symbol_errors] | tostring' '[0,0]'
}

@test "iWARP devices beside an adapter are skipped" {
	assert_healthy single-edr '1 4X EDR'
	assert_healthy edr-iwarp '1 4X EDR, 3 iWARP'
}

@test "a node without InfiniBand cannot be evaluated, and is healthy with ports = 0" {
	local entry
	for entry in 'roce-h100:12 Ethernet' 'omni-path:1 Omni-Path' 'efa:2 EFA' 'no-rdma:' \
		'ethernet-12-port:96 Ethernet'; do
		run_check 3 "${entry%:*}"
		assert_findings node.no_ports
		assert_ports "${entry#*:}"
		write_node_profile 0 "${entry%:*}" 'ports = 0'
	done
}

@test "RoCE ports are evaluated when named, whichever port of the device they are" {
	write_node_profile 0 ethernet-12-port 'devices = mlx5_*/3 mlx5_*/12'
	assert_json .totals.active 16
	write_node_profile 2 ethernet-12-port 'devices = mlx5_0/1 mlx5_0/3'
	assert_findings 'link.down mlx5_0/1'
}

@test "a card that died before the first run is missing" {
	run_check 2 one-dead
	assert_findings 'adapter.unusable 0000:40:00.0'
	assert_output --partial 'bound to mlx5_core, but it has no RDMA device'
	assert_json '"\(.totals.active) of \(.totals.total)"' '3 of 4'
}

@test "cards without their driver are none of four found" {
	write_node_profile 2 no-driver 'ports = 4'
	assert_output --partial '0 of 4 ports found'
	run_check 2 no-driver
}

@test "2X HDR is healthy where HDR100 is expected, and narrow where 4X is" {
	assert_healthy hdr100 '1 2X HDR'
	write_node_profile 0 hdr100 'rate = 100'
	write_node_profile 2 hdr100 'width = 4X' 'speed = HDR'
	assert_findings 'link.narrow mlx5_0'
}

@test "a speed newer than the program is unknown, not slow" {
	write_node_profile 1 future 'speed = NDR'
	assert_findings 'link.rate_unknown mlx5_0'
}

@test "each PCIe link up to the root port is read, and held to the lesser of its ends" {
	assert_healthy pcie-switch '1 4X HDR, 2 4X NDR'
	assert_json '[.adapters[].pcie | map(.best_speed_mts)] | tostring' '[[32000,32000],[32000,32000],[16000]]'
}

@test "a guest sends no query to the LID that it shares with its host" {
	reset_counts azure-a100
	run_check 0 azure-a100
	assert_port mlx5_ib0 .readings.counters ok
	assert_counts azure-a100 mads=0
}

@test "ports on two subnets each hear their own manager" {
	assert_healthy two-subnets '2 4X NDR'
	assert_json '[.ports[].readings.subnet_manager] | join(" ")' 'ok ok'
}

@test "every shape's capture is evaluated elsewhere as the node judges itself" {
	local shape filter='del(.time, .ports[].counters, .ports[].far_end.counters, .ports[].planes[].far_end.counters, .ports[].readings.pkeys)'
	for shape in "${SHAPES[@]}"; do
		on "$shape" ibgate capture "$BATS_TEST_TMPDIR/$shape.json"
		on "$shape" ibgate check --json >>"$BATS_TEST_TMPDIR/there" || true
		ibgate check --json --from "$BATS_TEST_TMPDIR/$shape.json" >>"$BATS_TEST_TMPDIR/here" || true
	done
	diff <(jq "$filter" "$BATS_TEST_TMPDIR/there") <(jq "$filter" "$BATS_TEST_TMPDIR/here")
	assert_equal "$(jq -s 'map(.ports) | length' "$BATS_TEST_TMPDIR/here")" "${#SHAPES[@]}"
	assert_equal "$(jq -s 'map(.error // empty) | length' "$BATS_TEST_TMPDIR/here")" 0
}

@test "stored captures keep their verdicts" {
	local file verdict
	for file in "$SOURCE_DIR"/tests/captures/*.json; do
		verdict=${file%.json}
		run ibgate check --from "$file" --brief
		assert_equal "$file: $status" "$file: $(get_port_statuses "${verdict##*.}")"
		refute_output --partial "$file"
	done
}

@test "what init prints for a sound node loads and passes" {
	local shape
	for shape in a100-sriov azure-a100 b200 cx8-smi dual-hdr-one-uncabled gb300 h100 mlx4-qdr; do
		on "$shape" ibgate init 2>/dev/null | sed 's/^#\([a-z]\)/\1/' >"$BATS_TEST_TMPDIR/conf"
		run_check 0 "$shape" --config "$BATS_TEST_TMPDIR/conf"
		assert_json '.profile != null' true
	done
}

@test "init says what it left out and why" {
	run -0 on mlx4-qdr ibgate init
	assert_line 'devices = 0000:06:00.0/1'
	assert_line --partial 'mlx4_0/2 (0000:06:00.0/2): down and never seen Active'
	run -0 on b200 ibgate init
	assert_line 'ports = 10'
	assert_line 'speed = NDR'
	assert_line 'width = 4X'
	assert_line '[port_group b200-200G]'
	assert_line 'width = 2X'
	assert_line '#   mlx5_10 (0000:05:00.0): NVLink management'
}

@test "init refuses a guest whose port is slower than its like, though no peer port can be read" {
	lab set azure-a100 mlx5_ib2 speed EDR
	run on azure-a100 ibgate init
	lab set azure-a100 mlx5_ib2 speed HDR
	assert_failure 2
	assert_output --partial 'mlx5_ib2 EDR<HDR'
}

#!/usr/bin/env bats
# The lab's node shapes, as stock tools see them.

load lib/harness
load lib/stock

setup_file() {
	local shape nodes=()
	for shape in "$SOURCE_DIR"/tests/lab/shapes/*; do nodes+=("${shape##*/}=${shape##*/}"); done
	start_lab "${nodes[@]}"
}

# Nothing here changes the lab.
setup() { :; }

@test "every device of every shape opens through its real provider" {
	local node expected
	for node in $(list_lab_nodes); do
		[[ $node != @(sm|no-rdma|no-driver) ]] || continue
		expected=$(awk '!/^#|no-device/ { print $1 }' "$SOURCE_DIR/tests/lab/shapes/$node" | sort -u)
		run -0 on "$node" ibv_devinfo
		assert_equal "$(sed -n 's/^hca_id:\t//p' <<<"$output" | sort)" "$expected"
	done
}

@test "an H100 has active NDR rails and Ethernet ports" {
	node=h100
	assert_active mlx5_11 4X NDR 400
	assert_node_output 'fw_ver: 28.39.1002 .* vendor_part_id: 4129 .* board_id: MT_0000000838' ibv_devinfo -d mlx5_0
	assert_node_output 'State: Down Physical state: Disabled Rate: 40 .* Ethernet' ibstat mlx5_2
	assert_node_output '^0x020700 0x020000 0x060400 $' cat "$IB"/mlx5_0/device/class "$IB"/mlx5_1/device/{,../}class
	assert_node_output '"h100 mlx5_11"' ibnetdiscover
}

@test "only some NVLink management functions carry the marker, and none has readable counters" {
	node=b200
	assert_node_output '^[^ ]*mlx5_10/device/vpd [^ ]*mlx5_11/device/vpd $' \
		grep -l SMDL=SW_MNG "$IB"/mlx5_{0,10,11,12,13}/device/vpd
	assert_node_output 'Invalid argument' cat "$IB/mlx5_13/ports/1/counters/symbol_error"
}

@test "virtual functions have no QP0, and a physical function only on their host" {
	node=a100-sriov assert_node_output '/0000:0c:00.0 $' realpath -e "$IB/mlx5_8/device/physfn"
	node=azure-a100
	on "$node" test ! -e "$IB/mlx5_ib0/device/physfn"
	assert_node_output 'iberror' smpquery -C mlx5_ib0 -D nodeinfo 0
	assert_node_output 'Invalid argument' cat "$IB/mlx5_an0/ports/1/gids/0"
}

@test "an smi device carries the subnet queries that its parent cannot" {
	node=cx8-smi
	assert_node_output 'iberror' smpquery -C mlx5_0 -D nodedesc 0,1
	assert_node_output 'Description: leaf' smpquery -C smi1 -P 3 -D nodedesc 0,3
	assert_node_output '^1 HCA found' ibv_devinfo -l
}

@test "the planes of an XDR port have their own switch ports, and one GUID and LID" {
	local plane switch number ids=()
	node=cx8-smi
	for plane in 1 2 3 4; do
		read -r switch number < <(lab where "$node" mlx5_0 "$plane")
		assert_node_output "LocalPort: $number " smpquery -C smi1 -P "$plane" -D nodeinfo "0,$plane"
		assert_node_output "Description: $switch" smpquery -C smi1 -P "$plane" -D nodedesc "0,$plane"
		assert_node_output "LocalPort: $plane .*LinkWidthActive: 1X" smpquery -C smi1 -P "$plane" -D portinfo 0 "$plane"
		ids+=("$(on "$node" smpquery -C smi1 -P "$plane" -D nodeinfo 0 | grep Guid)$(on "$node" smpquery -C smi1 -P "$plane" -D portinfo 0 "$plane" | grep ^Lid)")
		assert_equal "${ids[-1]}" "${ids[0]}"
	done
}

@test "mlx4 has two ports on one device" {
	node=mlx4-qdr
	assert_active mlx4_0 4X QDR 40
	assert_node_output 'State: Down Physical state: Polling Rate: 10' ibstat mlx4_0 2
}

@test "Omni-Path, EFA and iWARP devices show their quirks" {
	node=omni-path assert_node_output 'vendor_id: 0x1175 .* link_layer: InfiniBand' ibv_devinfo
	node=efa assert_node_output '^Unknown 0000:0000:0000:0000 $' cat "$IB"/efa_0/{ports/1/link_layer,node_guid}
	node=edr-iwarp assert_node_output '^N/A \(no PMA\) 4: RNIC $' \
		cat "$IB"/i40iw0/{ports/1/counters/symbol_error,node_type}
}

@test "cards without their driver are on the PCI bus alone" {
	on no-driver test ! -e "$IB"
	node=no-driver assert_node_output '^0x020700 $' cat /sys/bus/pci/devices/0012:03:00.0/class
	assert_prints '' on no-rdma ls /sys/bus/pci/devices
	assert_prints '' on gb300 find /dev/infiniband -name 'issm*'
}

@test "a card behind a PCIe switch has three bridges above it" {
	node=pcie-switch
	assert_node_output '^/sys/devices/pci0000:15(/0000:1[567]:1f.0){3}/0000:18:00.0 /sys/bus/pci/drivers/mlx5_core $' \
		realpath -e "$IB"/mlx5_0/device/{,driver}
}

@test "a port on the second subnet sees only that" {
	node=two-subnets
	assert_node_output '^Switch [^"]*"island1"[^"]*$' ibswitches -C mlx5_1
	assert_node_output 'SMINFO_MASTER' sminfo -C mlx5_1
}

@test "verbs work without root, and MADs do not" {
	node=single-edr
	assert_node_output 'PORT_ACTIVE' "${AS_NOBODY[@]}" ibv_devinfo
	assert_node_output "can't open UMAD port" "${AS_NOBODY[@]}" perfquery
}

@test "a bad shape is refused with its line" {
	echo 'mlx5_0 1 0000:18:00.0 ib 4X ZDR' >"$BATS_TEST_TMPDIR/bad"
	LAB_DIR=$BATS_TEST_TMPDIR/lab assert_lab_rejects 'bad:1: unknown speed' up "n=$BATS_TEST_TMPDIR/bad"
	assert [ ! -e "$BATS_TEST_TMPDIR/lab" ]
}

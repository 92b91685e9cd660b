#!/usr/bin/env bats
# The changes that the lab makes to a node, as stock tools see them.

load lib/harness
load lib/stock

export node=n
port=$IB/mlx5_0/ports/1

setup_file() {
	start_lab n=pcie-switch
}

@test "a pulled cable leaves a stale LID and a link-down at both ends" {
	local lid
	lid=$(get_lid mlx5_0)
	find_peer_port mlx5_0
	lab set n mlx5_0 unplug
	assert_node_output "State: Down Physical state: Polling Rate: 10 Base lid: $lid " ibstat mlx5_0
	assert_node_output 'PORT_DOWN' ibv_devinfo -d mlx5_0
	assert_node_output 'LinkDownedCounter: 1 ' perfquery -C mlx5_1 "${far[@]}"
	lab set n mlx5_0 flap 3
	assert_active mlx5_0 4X NDR 400
	assert_node_output '^3 $' cat "$port/counters/link_downed"
}

@test "a port can be held in Init or Armed" {
	lab set n mlx5_0 init
	assert_node_output 'PORT_INIT .* port_lid: 65535 ' ibv_devinfo -d mlx5_0
	assert_node_output 'Description: leaf' smpquery -C mlx5_0 -D nodedesc 0,1
	lab set n mlx5_0 armed
	assert_node_output 'PORT_ARMED' ibv_devinfo -d mlx5_0
}

@test "width and speed change at both ends, and what is enabled stays" {
	find_peer_port mlx5_0
	lab set n mlx5_0 width 2X
	lab set n mlx5_0 speed HDR
	assert_active mlx5_0 2X HDR 100
	assert_node_output 'Supported: 1X or 4X or 2X LinkWidthActive: 2X .*ExtActive: 53.125 .*Supported: [^L]*106.25' \
		smpquery -C mlx5_0 portinfo "${far[@]}"
}

@test "narrow counters stick, wide ones go on, and a reset clears both" {
	lab set n mlx5_0 counter symbol_error 100000
	lab set n mlx5_0 counter symbol_error +5
	assert_node_output '^65535 $' cat "$port/counters/symbol_error"
	assert_node_output 'SymbolErrorCounter: 100005 ' perfquery -C mlx5_0 -x
	lab set n mlx5_0 reset-counters
	assert_node_output 'SymbolErrorCounter: 0 ' perfquery -C mlx5_0 -x
}

@test "each PCIe hop, the sensors, the P_Keys and the firmware can be set" {
	lab set n mlx5_0 pcie 8 x4
	lab set n mlx5_0 pcie-uplink 16 x8
	assert_node_output '^4 4 8 8 $' cat "$IB"/mlx5_0/device/{.,..,../..,../../..}/current_link_width
	lab set n mlx5_0 module-temp -12
	assert_node_output '^55000 -12000 $' cat "$IB"/mlx5_0/device/hwmon/hwmon0/temp{1,2}_input
	lab set n mlx5_0 pkeys 0x7fff,0x8001
	assert_node_output '^ 0: 0x7fff 0x8001 0x0000' smpquery -C mlx5_0 -D pkeys 0
	lab set n mlx5_0 firmware 28.40.1000
	assert_node_output 'fw_ver: 28.40.1000' ibv_devinfo -d mlx5_0
}

@test "a broken sysfs file is up to date when it comes back" {
	lab set n mlx5_0 unreadable rate
	lab set n mlx5_0 width 1X
	assert_node_output 'Invalid argument' cat "$port/rate"
	lab set n mlx5_0 readable rate
	assert_node_output '^100 Gb' cat "$port/rate"
	assert_lab_rejects 'no file' set n mlx5_0 absent device/../../../../../../../boot_id
}

@test "a hung device blocks its callers and no others" {
	lab set n mlx5_0 hang all
	run -124 timeout 0.2 lab run n ibv_devinfo -d mlx5_0
	run -124 timeout 0.2 lab run n cat "$port/state"
	assert_active mlx5_1 4X NDR 400
	lab set n mlx5_0 fatal
	run ! on n ibv_devinfo -d mlx5_0
}

@test "a hard hang outlasts SIGKILL, and ends with the fault" {
	lab set n mlx5_0 hang hard
	lab run n ibv_devinfo -d mlx5_0 3>&- &
	wait_until grep -qs request_wait_answer "/proc/$!/wchan"
	lab stats n # by now labd has read the request
	kill -KILL $!
	wait_until grep -q '^State:.D' "/proc/$!/status"
	lab set n mlx5_0 unhang
	wait $! || assert_equal $? 137
}

@test "a removed device leaves its PCI function" {
	lab set n mlx5_0 remove vfio-pci
	assert_node_output '^2 HCAs found' ibv_devinfo -l
	assert_node_output '/vfio-pci $' realpath -e /sys/bus/pci/devices/0000:18:00.0/driver
	lab set n mlx5_0 restore
	lab set n mlx5_0 rename ibp24s0
	assert_active ibp24s0 4X NDR 400
}

@test "a reload restarts the counters, and a replacement also changes the GUID" {
	local boot guid
	boot=$(on n cat /proc/sys/kernel/random/boot_id) guid=$(on n cat "$IB/mlx5_0/node_guid")
	lab set n mlx5_0 counter symbol_error 9
	lab set n mlx5_0 reload
	assert_node_output "^0 $boot $guid $" cat "$port/counters/symbol_error" /proc/sys/kernel/random/boot_id \
		"$IB/mlx5_0/node_guid"
	lab set n mlx5_0 replace
	assert_node_output '^0002:c903:1' cat "$IB/mlx5_0/node_guid"
	assert_node_output 'node_guid\.*0x0002c9031' saquery -C mlx5_1 "$(get_lid mlx5_0)"
}

@test "a reboot restarts the boot id, the uptime, /run and the node's own counters" {
	local boot
	boot=$(on n cat /proc/sys/kernel/random/boot_id)
	assert_node_output '^86[0-9]{3}\.' cat /proc/uptime
	find_peer_port mlx5_0
	on n touch /run/lock
	lab reboot n
	run ! on n grep "$boot" /proc/sys/kernel/random/boot_id
	assert_node_output '^[0-9]{1,2}\.' cat /proc/uptime
	assert_prints '' on n ls /run
	assert_node_output '^0 $' cat "$port/counters/link_downed"
	assert_node_output 'LinkDownedCounter: 1 ' perfquery -C mlx5_0 "${far[@]}"
}

@test "the clock moves for programs named ibgate alone" {
	ln -s "$(command -v date)" "$BATS_TEST_TMPDIR/ibgate-date"
	lab clock n advance 3d
	lab clock n step -1d
	assert_equal $((($(on n "$BATS_TEST_TMPDIR/ibgate-date" +%s) - EPOCHSECONDS + 600) / 3600)) 48
	assert_equal $((($(on n date +%s) - EPOCHSECONDS) / 600)) 0
	assert_node_output '^34[56][0-9]{3}\.' cat /proc/uptime
	assert_lab_rejects 'only advances' clock n advance -1s
}

@test "a message to syslog is one line" {
	on n logger -p daemon.err -t gate $'two\nlines'
	assert_prints 'err gate: two#012lines' print_syslog n
}

print_node_files() {
	on n grep -ras . /sys/devices/pci0000:15 --exclude='*_data' --exclude='*_packets' | sort
	on n iblinkinfo -C mlx5_0 --line
	on n ibqueryerrors -C mlx5_0
}

@test "a reset undoes every change" {
	local change
	print_node_files >"$BATS_TEST_TMPDIR/before"
	for change in replace move 'width 1X' 'pcie 8 x4' 'module-temp 90' 'pkeys 1' 'firmware 1.2.3' \
		'absent device/vendor' 'peer-counter symbol_error 5' 'lid 1' 'peer reboot' 'peer silent' remove; do
		read -ra change <<<"$change"
		lab set n mlx5_0 "${change[@]}"
	done
	lab link leaf1 33 move leaf2 60
	lab reset
	diff "$BATS_TEST_TMPDIR/before" <(print_node_files)
}

@test "mistakes are named" {
	assert_lab_rejects 'no node' run nowhere true
	assert_lab_rejects 'no device' set n mlx5_99 unplug
	assert_lab_rejects 'no port' set n mlx5_0/2 unplug
	assert_lab_rejects 'unknown change' set n mlx5_0 melt
	assert_lab_rejects 'width' set n mlx5_0 width 3X
	assert_lab_rejects 'no counter' set n mlx5_0 counter smoke 1
	assert_lab_rejects 'already running' up n=h100
}

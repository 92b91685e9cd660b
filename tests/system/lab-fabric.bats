#!/usr/bin/env bats
# The changes that the lab makes to its fabric, as stock tools see them.

load lib/harness
load lib/stock

export node=n

setup_file() {
	start_lab --extra-hosts 4 n=single-edr
}

# assert_response FAULT COUNT PATTERN: what a query of the node's switch then gets.
assert_response() {
	lab set n mlx5_0 peer replies "$1"
	assert_prints "$3" on n "$BUILD_DIR/tests/lab/lab-ask" mlx5_0 "$2"
}

@test "a switch can give each kind of bad reply" {
	local good='size 256 tid 7 attribute 0x10 status 0 text leaf2'
	assert_response normal 1 "$good"
	assert_response none 1 timeout
	assert_response busy 1 '* status 0x1 text '
	assert_response error 1 '* status 0xc text '
	assert_response short 1 'size 68 *'
	assert_response late 2 "timeout"$'\n'"$good"
	assert_response duplicate 2 "$good"$'\n'"$good"
	assert_response wrong-tid 2 '* tid 1431633927 *timeout'
	assert_response wrong-attribute 1 '* tid 7 attribute 0x50 *'
	assert_response garbage 1 '* tid 7 attribute 0x10 status 0 text *\\x*'
}

@test "a fault can be limited to a class, an attribute and a count" {
	lab switch leaf2 replies error smp 0x10 1
	assert_node_output 'NumPorts: 64' smpquery -D nodeinfo 0,1
	assert_node_output 'iberror' smpquery -D nodedesc 0,1
	assert_node_output 'leaf2' smpquery -D nodedesc 0,1
}

@test "a description can hold control characters" {
	lab switch leaf2 description $'a\e[2J\n\xff'
	assert_response normal 1 '* text a\\x1b\[2J\\x0a\\xff'
}

@test "a silent switch ends directed routes, and still carries other traffic" {
	lab switch leaf2 silent
	assert_node_output 'iberror' smpquery -t 5 -D nodedesc 0,1,33
	assert_node_output 'SMINFO_MASTER' sminfo
}

@test "with an M_Key, only queries that have it are answered" {
	lab mkey 0x1234
	assert_node_output 'iberror' smpquery -t 5 -D nodedesc 0,1
	assert_node_output 'leaf2' smpquery -y 0x1234 -D nodedesc 0,1
	assert_prints '[1-9]*' get_lab_stat mkey_violations < <(lab stats n)
}

@test "a switch reboot is a link-down for its neighbours and not for itself" {
	lab switch leaf2 reboot
	assert_active mlx5_0 4X EDR 100
	find_peer_port mlx5_0
	assert_node_output 'LinkDownedCounter: 1 ' perfquery
	assert_node_output 'LinkDownedCounter: 0 ' perfquery "${far[@]}"
	assert_node_output 'hw_uptime: 0x000000' vendstat -N "${far[0]}"
}

@test "a host can claim another LID, another GUID, or to be a subnet manager" {
	lab host host0001 lid 1
	lab host host0001 guid 0xabc0
	lab host host0001 sm master 3
	assert_node_output 'Ca 1 "H-000000000000abc0" # "host0001 mlx5_0" [^#]*# lid 1 ' ibnetdiscover
	assert_node_output 'guid 0x2c90400000011, .* priority 3 state 3 SMINFO_MASTER' sminfo -D 0,1,33,1,2
}

@test "the tables of a switch port can be changed" {
	lab link leaf2 33 pkeys 0x8001
	lab link leaf2 33 sl2vl 3,2,1
	lab link leaf2 33 vlarb 0:64,1:128
	assert_node_output '^ 0: 0x8001 0x0000' smpquery -D pkeys 0,1 33
	assert_node_output 'in 5, out 33: \| 3\| 2\| 1\| 0\|' smpquery -D sl2vl 0,1 33
	assert_node_output 'WEIGHT: \|0x40\|0x80\|0x0 ' smpquery -D vlarb 0,1 33
}

@test "a link between switches can narrow, fail and move" {
	lab link leaf1 33 width 2X
	assert_node_output 'spine1" [0-9]+ 1\[ \] ==\( 2X 106.25 Gbps Active' iblinkinfo -l
	lab link leaf1 33 unplug
	assert_node_output 'LinkDownedCounter: 1 ' perfquery "$(get_switch_lid spine1)" 1
	run ! grep -E '^0x[0-9a-f]+ 033 ' <(on n ibroute "$(get_switch_lid leaf1)")
	lab link leaf1 34 move leaf1 60
	assert_node_output 'leaf1" [0-9]+ 60\[ \] ==\( 4X 106.25 Gbps Active[^"]*"spine1"' iblinkinfo -l
	assert_lab_rejects "lab set" link leaf1 1 unplug
}

@test "an overwritten route is a black hole until OpenSM starts again" {
	local lid
	lid=$(get_lid mlx5_0)
	lab sm stop
	lab route leaf1 "$lid" 64
	node=sm assert_node_output 'iberror' smpquery -t 5 nodedesc "$lid"
	lab sm start
	node=sm assert_node_output 'n mlx5_0' smpquery nodedesc "$lid"
}

@test "without OpenSM, an active port stays active and a new link stays in Init" {
	lab sm stop
	assert_node_output 'State: Active' ibstat
	assert_node_output 'iberror' sminfo -t 5
	lab set n mlx5_0 flap
	assert_node_output 'State: Initializing' ibstat
}

@test "stats count requests, those in flight and round trips" {
	lab delay 2000
	on n perfquery
	on n sminfo
	run lab stats n
	assert_line 'pma 2'
	assert_line 'remote 1'
	assert_line 'in_flight_per_target 1'
	assert_line 'round_trips 3'
	on n ibnetdiscover --outstanding_smps 8 >/dev/null
	assert_prints '[2-8]' get_lab_stat in_flight_per_target < <(lab stats n)
}

@test "a second OpenSM stands by" {
	export LAB_DIR=$BATS_TEST_TMPDIR/lab
	lab up n=single-edr spare=standby
	assert_node_output 'priority 7 state 2 SMINFO_STANDBY' sminfo "$(node=spare get_lid mlx5_0)"
	lab down
	assert [ ! -e "$LAB_DIR" ]
	LAB_DIR=$TMPDIR/lab
}

@test "OpenSM ends when labd is killed" {
	local labd opensm
	export LAB_DIR=$BATS_TEST_TMPDIR/lab
	lab up n=single-edr
	read -r labd _ <"$LAB_DIR/pids/labd"
	read -r opensm _ <"$LAB_DIR/pids/opensm.sm"
	kill -KILL "$labd"
	wait_until test ! -e "/proc/$opensm/exe"
	lab down
	LAB_DIR=$TMPDIR/lab
}

# Each link from each end, with its GUIDs, name and rate.
count_links() {
	tr -d '\r' | awk '
		/^(Switch|Ca)/ { node = $3 }
		/^\[/ { gsub(/(lid|lmc) [0-9]+/, ""); $1 = $1; print node, $0 }' | sort
}

@test "a captured topology keeps its GUIDs, names and rates" {
	local capture=$BATS_TEST_TMPDIR/synthetic
	sed 's/$/\r/' >"$capture" <<-'END'
		Switch	8 "S-00000000000000a0"		# "twin #1" enhanced port 0 lid 1 lmc 0
		[1]	"S-00000000000000b0"[1]		# "twin #1" lid 2 2xHDR
		[2]	"H-00000000000000c0"[2](c8) 		# "old HCA-1" lid 4 1xDDR

		Switch	5 "S-00000000000000b0"		# "twin #1" base port 0 lid 2 lmc 0
		[1]	"S-00000000000000a0"[1]		# "twin #1" lid 1 2xHDR

		Ca	2 "H-00000000000000c0"		# "old HCA-1"
		[2](c8) 	"S-00000000000000a0"[2]		# lid 4 lmc 0 "twin #1" lid 1 1xDDR
	END
	export LAB_DIR=$BATS_TEST_TMPDIR/lab
	lab up --topology "$capture" n=single-edr
	assert_prints 4 grep -cxFf <(count_links <"$capture") <(on n ibnetdiscover | count_links)
	assert_lab_rejects 'several' link 'twin #1' 1 unplug
	lab down
	LAB_DIR=$TMPDIR/lab
}

@test "a large fabric has three levels" {
	assert_prints 10000 grep -c '^Ca' <(lab fabric 10000)
	assert_prints 64 grep -c '^Switch.*"core' <(lab fabric 10000)
}

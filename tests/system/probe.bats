#!/usr/bin/env bats
# The probe on an eight-rail node: what it tells apart, what it costs, and what cannot fool it.

load lib/harness
load lib/check

setup_file() {
	start_lab n1=h100 xdr=gb300
}

# These tests have no controller, and need none.
configure_log_only() {
	set_config n1 '[gate]' 'mode = log' 'publish = no' "$@"
}

@test "the table names each port's peer port, or why it is skipped, within 100 columns" {
	local switch port
	read -r switch port < <(lab where n1 mlx5_3)
	run -0 on n1 ibgate check
	assert_line --index 0 'n1: healthy, 8 of 8 ports Active (built-in rule)'
	assert_line --regexp "^mlx5_3 +0000:40:00.0 +Active +4X NDR +400 +[0-9]+ +healthy +$switch port $port\$"
	assert_line --regexp '^mlx5_2 .* Down/Disabled .* skipped +Ethernet$'
	refute_line --regexp '^.{101}'
	assert_equal "$(ls -A "$(get_state_directory n1)")" ''
}

@test "down, Init, Armed, narrow, slow and missing are told apart, each with a next step" {
	lab set n1 mlx5_0 unplug
	lab set n1 mlx5_3 init
	lab set n1 mlx5_4 armed
	lab set n1 mlx5_5 width 2X
	lab set n1 mlx5_6 speed HDR
	lab set n1 mlx5_9 remove
	run_check 2 n1
	assert_findings 'adapter.unusable 0000:c0:00.0, link.down mlx5_0, link.init mlx5_3, link.armed mlx5_4, link.narrow mlx5_5, link.slow mlx5_6'
	assert_port mlx5_3 '"\(.far_end.name) \(.far_end.port)"' "$(lab where n1 mlx5_3)"
	run -2 on n1 ibgate check
	assert_equal "$(grep -c ' Next: ' <<<"$output")" 6
	assert_line --regexp '^- +0000:c0:00.0 +no ports .* failed'
	run -2 on n1 ibgate check --brief
	assert_equal "${#lines[@]}" 1
}

@test "a card handed to a virtual machine is skipped, not missing" {
	lab set n1 mlx5_9 remove vfio-pci
	run_check 0 n1
	assert_json '.adapters[] | select(.pci == "0000:c0:00.0") | .skip_reason' 'passed through to a guest'
}

@test "counters are read at both ends, 64 bits wide, and never reset" {
	lab set n1 mlx5_3 counter symbol_error 70000
	lab set n1 mlx5_3 peer-counter port_rcv_errors 5
	reset_counts n1
	run_check 0 n1
	assert_port mlx5_3 '"\(.counters.symbol_errors) \(.far_end.counters.receive_errors)"' '70000 5'
	assert_counts n1 set=0
}

@test "a module below freezing is read as such, though the driver reports it unsigned" {
	lab set n1 mlx5_3 module-temp 40
	echo $(((8192 - 12) * 1000)) | on n1 tee /sys/class/infiniband/mlx5_3/device/hwmon/hwmon3/temp2_input
	run_check 2 n1
	assert_json '.adapters[] | select(.name == "mlx5_3") | .sensors[1].celsius | floor' -12
}

@test "a port in Init says whether a subnet manager answers, with no Active port to ask through" {
	set_config n1 '[gate]' 'timeout = 2s' '[profile one]' 'devices = mlx5_3'
	lab set n1 mlx5_3 init
	run_check 2 n1
	assert_port mlx5_3 .readings.subnet_manager ok
	lab sm stop
	run_check 2 n1
	assert_port mlx5_3 .readings.subnet_manager no-answer
}

@test "without root it judges the ports and their counters, and says what it could not read" {
	lab set n1 mlx5_3 width 2X
	lab set n1 mlx5_4 unplug
	lab set n1 mlx5_5 counter link_downed 3
	run -2 on n1 "${AS_NOBODY[@]}" ibgate check --json
	assert_port mlx5_4 .verdict failed
	assert_port mlx5_5 '"\(.counters.link_downs) \(.readings.far_end)"' '3 denied'
	assert_output --partial 'peer port unread (needs root)'

	set_config n1 '[profile any]' 'width = 4X'
	run -2 on n1 "${AS_NOBODY[@]}" ibgate check --json
	assert_findings 'link.narrow mlx5_3, link.down mlx5_4'
	run -3 on n1 "${AS_NOBODY[@]}" ibgate init
}

@test "a counter that cannot be read is unknown, not zero" {
	lab set n1 mlx5_3 unreadable counters/symbol_error
	lab set n1 mlx5_4 unreadable counters
	run -1 on n1 "${AS_NOBODY[@]}" ibgate check --json
	assert_port mlx5_3 '[.counters.symbol_errors, .counters.receive_errors] | tostring' '[null,0]'
	assert_port mlx5_4 .counters null
}

@test "data counters alone do not pass for a reading of the errors" {
	lab set n1 mlx5_3 unreadable counters/symbol_error
	lab set n1 mlx5_3 unreadable counters/link_downed
	run -1 on n1 "${AS_NOBODY[@]}" ibgate check --json
	assert_port mlx5_3 .readings.counters denied
}

@test "a switch that still has its factory description is named by its GUID" {
	lab set n1 mlx5_3 peer description 'Quantum-2 Mellanox Technologies'
	run_check 0 n1
	assert_port mlx5_3 '.far_end | .name == .guid' true
}

@test "an NDR200 card is healthy at 200 Gb/s, though both ends allow four lanes of NDR" {
	lab set n1 mlx5_3 speed HDR
	lab set n1 mlx5_4 speed HDR
	echo 'ConnectX-7 Adapter Card, 200GbE (default mode) / NDR200 IB' |
		on n1 tee /sys/class/infiniband/mlx5_3/device/vpd
	run_check 2 n1
	assert_findings 'link.slow mlx5_4'
}

@test "a VPD that could not be read at first sight is read at the next" {
	configure_log_only
	lab set n1 mlx5_3 speed HDR
	lab set n1 mlx5_4 width 2X
	lab set n1 mlx5_3 unreadable device/vpd
	lab set n1 mlx5_4 unreadable device/vpd
	run -2 run_healthcheck n1
	lab set n1 mlx5_3 readable device/vpd
	lab set n1 mlx5_4 readable device/vpd
	echo 'NDR200 IB' | on n1 tee /sys/class/infiniband/mlx5_3/device/vpd
	echo 'SMDL=SW_MNG' | on n1 tee /sys/class/infiniband/mlx5_4/device/vpd
	run_check 0 n1
	run run_healthcheck n1
	lab set n1 mlx5_3 unreadable device/vpd
	run_check 0 n1
}

@test "XDR is not taken for SDR on a kernel that has no name for it" {
	echo '10 Gb/sec (4X SDR)' | on xdr tee /sys/class/infiniband/ibp3s0/ports/1/rate
	lab set xdr ibP2p3s0 speed NDR
	set_config xdr '[profile any]' 'speed = XDR'
	run -2 on xdr "${AS_NOBODY[@]}" ibgate check --json
	assert_findings 'link.slow ibP2p3s0'
}

@test "an ignored port's counters are never opened" {
	set_config n1 '[profile some]' 'ignore = mlx5_10 0000:dc:00.0'
	on n1 strace -f -y -e trace=openat -o "$BATS_TEST_TMPDIR/calls" -E ASAN_OPTIONS=detect_leaks=0 \
		"${AS_NOBODY[@]}" ibgate check
	grep -q 'mlx5_9.*counters/' "$BATS_TEST_TMPDIR/calls"
	refute grep -q 'mlx5_1[01].*counters/' "$BATS_TEST_TMPDIR/calls"
	reset_counts n1
	run_check 0 n1
	assert_counts n1 pma=24
}

@test "a sysfs file that is missing or fails does not stop the judging" {
	lab set n1 mlx5_3 absent link_layer
	lab set n1 mlx5_4 absent state
	lab set n1 mlx5_5 unreadable fw_ver
	lab set n1 mlx5_6 unreadable gids/0
	run_check 0 n1
	assert_json .totals.active 8
}

@test "a device that libibverbs leaves out is unusable, though sysfs shows it Active" {
	lab set n1 mlx5_3 absent device/infiniband_verbs/uverbs3/ibdev
	run_check 2 n1
	assert_findings 'adapter.unusable mlx5_3'
	assert_output --partial 'libibverbs does not list it'
}

@test "the P_Key table is read only as far as the profile's keys" {
	lab set n1 mlx5_3 pkeys 0x7fff,0x8001,0x8002
	lab set n1 mlx5_3 unreadable pkeys/2
	set_config n1 '[profile one]' 'devices = mlx5_3' 'pkeys = 0x8001'
	run_check 0 n1
	set_config n1 '[profile one]' 'devices = mlx5_3' 'pkeys = 0x8002'
	run_check 1 n1
	assert_port mlx5_3 .readings.pkeys failed
}

@test "each query takes a P_Key that reaches its target, wherever the table has it" {
	lab set n1 mlx5_3 pkeys 0x8123,0x7fff
	lab set n1 mlx5_4 pkeys 0x7fff,0x8123
	lab set n1 mlx5_5 pkeys 0x7fff
	lab set n1 mlx5_6 pkeys 0x8123,0,0x7fff
	reset_counts n1
	run_check 0 n1
	assert_counts n1 timeouts=0
}

@test "an adapter whose calls fail is named, and the others are evaluated" {
	lab set n1 mlx5_4 fatal
	lab set n1 mlx5_5 width 1X
	run_check 2 n1
	assert_findings 'adapter.failing mlx5_4, link.narrow mlx5_5'
	assert_json .totals.active 7
}

@test "nothing in the environment steers the probe" {
	lab set n1 mlx5_3 width 2X
	mkdir "$BATS_TEST_TMPDIR/sys"
	run -2 on n1 env SYSFS_PATH="$BATS_TEST_TMPDIR/sys" ibgate check --json
	assert_findings 'link.narrow mlx5_3'
}

@test "a probe that cannot start its threads gives no verdict, and blames no adapter" {
	# The leak check at exit would need a thread too.
	ASAN_OPTIONS=detect_leaks=0 run -3 on n1 setpriv --reuid 64999 --regid 64999 --clear-groups \
		prlimit --nproc=4 ibgate check --json
	assert_json '.findings[0].code' probe.failed
	assert_json '.ports | length' 0
}

@test "a hostile node description stays text" {
	lab set n1 mlx5_3 peer description $'a\e[2J\nb"$(id)%n\xff'"$(printf 'x%.0s' {1..49})"
	run -0 on n1 ibgate check
	refute_output --partial $'\e'
	refute_line --regexp '^.{101}'
	run_check 0 n1
	# shellcheck disable=SC2016 # the very text
	assert_port mlx5_3 '.far_end.name | "\(.[:15]) \(length)"' 'a?[2J?b"$(id)%n 64'
}

@test "a switch that replies wrongly is unread, and fails no port" {
	local fault
	set_config n1 '[gate]' 'timeout = 1500ms' '[profile one]' 'devices = mlx5_3'
	for fault in busy error short late wrong-tid wrong-attribute; do
		lab set n1 mlx5_3 peer replies "$fault" smp
		run_check 0 n1
		assert_port mlx5_3 .far_end null
		assert_output --partial 'peer port unread'
	done
}

@test "a reply that is duplicated, or spoilt once, costs no fact" {
	local fault
	for fault in duplicate 'busy 2' 'short 2' 'wrong-attribute 2'; do
		# shellcheck disable=SC2086 # a fault and its count
		lab set n1 mlx5_3 peer replies $fault
		run_check 0 n1
		assert_json '[.ports[] | select(.far_end.enabled and .far_end.counters)] | length' 8
	done
}

@test "a switch that replies with random data fails no port" {
	lab set n1 mlx5_3 peer replies garbage
	run on n1 ibgate check --json
	assert_json '"\(.totals.active) \(.totals.degraded)"' '8 0'
}

@test "a fabric with an M_Key is left alone after one silence, and read with the key" {
	configure_log_only 'timeout = 1500ms'
	run run_healthcheck n1
	lab mkey 0xfeed
	run run_healthcheck n1
	reset_counts n1
	run run_healthcheck n1
	run -0 on n1 ibgate prolog
	assert_counts n1 smp=0

	wipe_state n1
	install -m 600 /dev/stdin "$BATS_TEST_TMPDIR/key" <<<0xfeed
	configure_log_only "m_key_file = $BATS_TEST_TMPDIR/key"
	run_check 0 n1
	assert_port mlx5_3 .readings.far_end ok
	assert_counts n1 mkey_violations=0
	run -0 on n1 ibgate capture
	refute_output --partial 0xfeed
}

@test "an M_Key that cannot be read warns, and no switch is asked without it" {
	configure_log_only "m_key_file = $BATS_TEST_TMPDIR/none"
	run_check 1 n1
	assert_findings probe.m_key
	assert_port mlx5_3 .readings.far_end not-asked
}

@test "with far_end = no, nothing goes to a switch" {
	configure_log_only 'far_end = no'
	run run_healthcheck n1
	reset_counts n1
	run run_healthcheck n1
	assert_counts n1 smp=8 pma=8
}

@test "a healthy prolog costs each port one open, two port queries and one local MAD, all at once" {
	configure_log_only
	run run_healthcheck n1
	reset_counts n1
	lab delay 300000
	run -0 on n1 ibgate prolog
	assert_counts n1 get_context=8 query_device=8 query_port=16 mads=8 remote=0 in_flight=8 round_trips=1
}

@test "a health check asks each port's eight questions in two round trips" {
	configure_log_only '[profile one]' 'devices = mlx5_3'
	run run_healthcheck n1
	reset_counts n1
	lab delay 200000
	run run_healthcheck n1
	assert_counts n1 get_context=1 smp=6 pma=2 round_trips=2
}

@test "a first prolog asks no peer port unless a link is below its port's best" {
	configure_log_only
	run -0 on n1 ibgate prolog
	assert_counts n1 remote=0
	wipe_state n1
	lab set n1 mlx5_3 speed HDR
	run -0 on n1 ibgate prolog
	assert_syslog n1 'mlx5_3 HDR<NDR'
}

@test "a capture carries the history and the configuration, and --config replaces the latter" {
	configure_log_only '[profile nine]' 'ports = 9'
	run run_healthcheck n1
	lab set n1 mlx5_3 unplug
	on n1 ibgate capture >"$BATS_TEST_TMPDIR/n1.json"
	run -2 on n1 ibgate check
	local there=$output
	assert_output --partial '(last seen)'
	remove_config
	run -2 ibgate check --from - <"$BATS_TEST_TMPDIR/n1.json"
	assert_output "$there"

	printf '[profile seven]\nports = 7\nignore = mlx5_3\n' >"$BATS_TEST_TMPDIR/conf"
	run -0 ibgate check --from "$BATS_TEST_TMPDIR/n1.json" --config "$BATS_TEST_TMPDIR/conf"
}

@test "a capture that cannot be written, or is no capture, is an error that names the file" {
	run -3 on n1 ibgate capture /dev/full
	assert_output 'ibgate: /dev/full: No space left on device'
	printf '{\n"format": "ibgate-capture",\n' >"$BATS_TEST_TMPDIR/cut.json"
	run -3 ibgate check --from "$BATS_TEST_TMPDIR/cut.json"
	assert_output --partial 'cut.json:3: not an ibgate-capture file'
}

@test "init prints a profile by PCI address, which survives a rename" {
	run -0 on n1 ibgate init
	assert_line 'nodes = n1'
	assert_line --regexp '^devices = 0000:18:00.0( 0000:..:00.0){7}$'
	assert_line 'width = 4X'
	assert_line '#   mlx5_1 (0000:29:00.0): Ethernet'
	write_config n1 <<<"$output"
	lab set n1 mlx5_3 rename ibp64s0
	run_check 0 n1
	lab set n1 ibp64s0 remove vfio-pci
	run_check 2 n1
}

@test "init refuses a node that is slow, coming up or short of a cable, unless that port is ignored" {
	local change
	for change in 'speed HDR' init unplug; do
		# shellcheck disable=SC2086 # a change and its value
		lab set n1 mlx5_3 $change
		run -2 --separate-stderr on n1 ibgate init
		assert_output ''
		# shellcheck disable=SC2154 # set by run
		assert_regex "$stderr" 'looks degraded.*mlx5_3'
	done
	run -0 on n1 ibgate init --ignore mlx5_3
	assert_line 'ports = 7'
}

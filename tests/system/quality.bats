#!/usr/bin/env bats
# 'ibgate quality' on synthetic telemetry, and the same rules in the gate, with a stand-in for mstlink.

load lib/harness

# That of mlx5_3.
PCI=0000:40:00.0

setup_file() {
	start_lab n1=h100 n2=single-edr n3=single-edr
	start_cluster n1 n2 n3
}

setup() {
	reset_fixtures
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_TEST_DIRNAME/stubs/mstlink" .
	printf '[gate]\nresume_test = 0\n[quality]\nread_registers = no\nmstlink = %s/mstlink\n' "$PWD" | write_config
}

# print_telemetry [NODE:BER:PHY_STATE...]: a host's port and its switch's, for each.
print_telemetry() {
	local link node ber state port=0
	echo timestamp,Node_GUID,Port_Number,node_description,link_partner_node_guid,link_partner_port_num,phy_state,Link_speed_active,Active_FEC,Effective_BER
	for link; do
		IFS=: read -r node ber state <<<"$link"
		((++port))
		echo "1767225600000000,0xa$port,1,$node mlx5_0,0xb,$port,${state:-5},NDR,14,1.5e-254"
		echo "1767225600000000,0xb,$port,leaf07,0xa$port,1,${state:-5},NDR,14,$ber"
	done
}

count_runs() {
	wc -l <calls
}

# Four readings of mlx5_3, five minutes apart, with a growing error count: 11 runs of mstlink.
drain_for_ber() {
	local minutes
	echo 2E-9 >"$PCI.ber"
	for minutes in 3000 3005 3010; do
		echo "$minutes" >"$PCI.minutes"
		run -1 run_healthcheck n1
		lab clock n1 advance 5m
	done
	echo 3015 >"$PCI.minutes"
	run -2 run_healthcheck n1
}

@test "cables are listed worst first with both ends and their node, and nothing is drained" {
	print_telemetry n1:5e-12 n2:2e-9 n3:0 >ufm.csv
	run -2 ibgate quality - <ufm.csv
	assert_line --index 0 '6 samples: 6 ports evaluated. 1 cable to replace, 1 to watch.'
	assert_line --index 2 --regexp '^replace +leaf07 port 2 +high post-FEC BER 2e-09'
	assert_line --index 3 --regexp '^ +to n2 mlx5_0 port 1'
	assert_line --index 4 --regexp '^watch +leaf07 port 1 '

	run -2 ibgate quality --json --textfile quality.prom ufm.csv
	assert_json '[.findings[].node] | join(" ")' 'n2 n1'
	assert_json '.cables[0].ends | map(.post_fec_ber == 2e-9) | join(" ")' 'true false'
	assert grep -qx 'ibgate_quality_cables{action="replace"} 1' quality.prom
	promtool check metrics <quality.prom
	assert_not_drained n2
}

@test "a healthy file exits 0, and one that cannot be read exits 3 unless another fails" {
	print_telemetry n1:1e-12 >ufm.csv
	./mstlink -d "$PCI" >port.json
	run -0 ibgate quality ufm.csv port.json
	assert_output '3 samples: 3 ports evaluated. 0 cables to replace, 0 to watch.'

	run -3 --separate-stderr ibgate quality --json ufm.csv missing.csv
	assert_json .error 'missing.csv: No such file or directory'
	assert_json .ports.judged 2

	echo 2E-9 >"$PCI.ber"
	./mstlink -d "$PCI" >port.json
	for content in '' '\033[31m\n-E- Failed to send access register\n\033[0m\n'; do
		printf '%b' "$content" >aborted.json
		run -2 ibgate quality aborted.json port.json
		assert_line --regexp '^replace +port.json +high post-FEC BER 2e-09'
		assert_line --regexp "serial SYNTHETIC-$PCI"
		assert_line --partial 'aborted.json has unreadable input'
	done
}

@test "mlxlink files of one name are told apart by their folders" {
	mkdir "$BATS_TEST_TMPDIR"/gpu{1,2}
	for node in gpu1 gpu2; do
		echo '{"result": {"output": {"Operational Info": {"State": "Polling"}}}}' \
			>"$BATS_TEST_TMPDIR/$node/mlx5_0.json"
	done
	run -2 ibgate quality --json "$BATS_TEST_TMPDIR"/gpu?/mlx5_0.json
	assert_json '[.cables[].ends[0].name]' '["gpu1/mlx5_0.json","gpu2/mlx5_0.json"]'
}

@test "--drain holds the nodes of failing links within the cap, until a person resumes them" {
	print_telemetry n1:1e-11 n2:1e-9 n3:1e-10 >ufm.csv
	run -2 --separate-stderr ibgate quality --drain --json ufm.csv
	assert_json '[.drains[] | "\(.node) \(.outcome)"] | join(", ")' 'n2 drained, n3 drained, n1 over_cap'
	assert_drained n2 'ibgate: held*mlx5_0*high post-FEC BER, leaf07 port 2'

	run run_healthcheck n2
	lab clock n2 advance 1d
	run run_healthcheck n2
	assert_drained n2 'ibgate: held*'
}

@test "--drain leaves a warning, a port that was down and someone else's drain alone" {
	scontrol update NodeName=n3 State=DRAIN Reason='replace DIMM'
	print_telemetry n1:5e-12 n2:N/A:2 n3:1e-9 >ufm.csv
	run -2 ibgate quality --drain ufm.csv
	assert_not_drained n1
	assert_not_drained n2
	assert_drained n3 'replace DIMM'
}

@test "--drain leaves alone a node whose bad port left the samples days ago" {
	print_telemetry n1:1e-9 n2:0 >ufm.csv
	print_telemetry n1:1e-9 n2:0 | grep -v 0xa1 | sed s/^17672/17676/ >>ufm.csv
	run -2 ibgate quality --drain ufm.csv
	assert_not_drained n1
}

@test "the health check runs mstlink on all ports at once, then not for hours, and a prolog never" {
	run -0 on n1 ibgate prolog
	run -0 on n1 ibgate check
	refute test -e calls

	echo 8 >together
	run -0 run_healthcheck n1
	assert grep -qx -e "-d $PCI -m -c --json" calls
	lab clock n1 advance 4h
	run -0 run_healthcheck n1
	assert_equal "$(count_runs)" 8

	lab clock n1 advance 4h
	run -0 run_healthcheck n1
	assert_equal "$(count_runs)" 16
}

@test "a failing ratio drains the node, holds between runs, and its repair is seen within minutes" {
	drain_for_ber
	assert_drained n1 'ibgate: mlx5_3 high post-FEC BER, leaf? port *'

	echo 3.0 >"$PCI.minutes"
	rm "$PCI.ber"
	run -2 run_healthcheck n1
	run -2 --separate-stderr on n1 ibgate check --json
	assert_json '[.findings[].code] | join(" ")' quality.post_fec_ber
	assert_equal "$(count_runs)" 11

	lab clock n1 advance 5m
	run -1 run_healthcheck n1
	assert_equal "$(count_runs)" 12
	lab clock n1 advance 11m
	run -1 run_healthcheck n1
	assert_not_drained n1

	echo 126.0 >"$PCI.minutes"
	lab clock n1 advance 112m
	run -0 run_healthcheck n1
	assert_equal "$(count_runs)" 13
}

@test "'accept' forgives what mstlink said" {
	drain_for_ber
	run on n1 ibgate accept
	run -0 on n1 ibgate check
}

@test "an mstlink that fails says why, drains nothing, and cannot hold a drain for ever" {
	drain_for_ber
	touch broken
	for status in 2 2 0; do
		lab clock n1 advance 5m
		run "-$status" run_healthcheck n1
	done
	run -0 --separate-stderr on n1 ibgate check --json
	assert_json '.findings[0].detail' "mstlink: Failed to open device: \"$PCI\", No such file or directory"
}

@test "an mstlink that hangs does not keep a dead port from draining its node, is not killed, and is not run twice" {
	touch hung
	lab set n1 mlx5_0 unplug
	run -2 run_healthcheck n1
	assert_drained n1 'ibgate: mlx5_0 down*'
	run -2 run_healthcheck n1
	assert_equal "$(count_runs)" 7

	lab clock n1 advance 8h
	run -2 run_healthcheck n1
	assert_equal "$(count_runs)" 7
	run -2 --separate-stderr on n1 ibgate check --json
	assert_json '.findings[-1].detail' 'mstlink: an earlier run has not exited, and is left running'

	# Only a process that is still alive removes its file.
	rm hung
	wait_until test ! -e "$PCI.waiting"
	wait_until on n1 flock --nonblock "$(on n1 find /run -name n1.mstlink)" true
	lab clock n1 advance 8h
	run -2 run_healthcheck n1
	assert_equal "$(count_runs)" 14
}

#!/usr/bin/env bats
# Faults of a switch or the SM drain the node, and are not held against it.

load lib/harness
load lib/gate

setup_file() {
	start_lab n1=h100 n2=single-edr
	start_cluster n1 n2
}

is_node_healthy() {
	local status=0
	on "$1" ibgate check >/dev/null || status=$?
	((status <= 1))
}

# restart_switch SWITCH NODE REASON_PATTERN: one health check sees it off, and the next sees it back.
restart_switch() {
	lab switch "$1" off
	check_after 5m "$2"
	assert_drained "$2" "$3"
	lab switch "$1" on
	wait_until is_node_healthy "$2"
	check_after 5m "$2"
	assert_not_drained "$2"
}

@test "after each of four leaf restarts the node resumes at its first healthy check, and is never held" {
	run -0 run_healthcheck n1
	for switch in leaf1 leaf2 leaf1 leaf2; do
		restart_switch "$switch" n1 "ibgate: mlx5*$switch*"
		check_after 2h n1
	done
	run on n1 ibgate history --json
	assert_json .gate.relapses 0
}

@test "on a single port, a leaf restart is held like a relapse only until the link is back" {
	printf '[gate]\nhold_after = 1\n' | write_config
	run -0 run_healthcheck n2
	lab set n2 mlx5_0 width 1X
	run -2 run_healthcheck n2
	leaf=$(get_node_reason n2 | grep -o 'leaf[0-9]*')
	lab set n2 mlx5_0 width 4X
	assert_resumes_after 10 n2

	restart_switch "$leaf" n2 'ibgate: held *'
	lab set n2 mlx5_0 width 1X
	check_after 5m n2
	assert_drained n2 'ibgate: held *'
}

@test "an isolated leaf drains the node until an uplink is back, and a dead SM drains nothing" {
	run -0 run_healthcheck n1
	for port in 33 34 35 36; do lab link leaf2 "$port" unplug; done
	check_after 5m n1
	assert_drained n1 'ibgate:*leaf2*'

	for port in 33 34 35 36; do lab link leaf2 "$port" plug; done
	wait_until is_node_healthy n1
	check_after 5m n1
	assert_not_drained n1

	lab sm stop
	for _ in 1 2 3; do check_after 35m n1; done
	assert_not_drained n1
}

@test "a node on an isolated leaf stays drained after its state and Comment are lost" {
	run -0 run_healthcheck n1
	for port in 33 34 35 36; do lab link leaf2 "$port" unplug; done
	check_after 5m n1
	scontrol update NodeName=n1 Comment=''
	wipe_state n1
	for _ in 1 2; do check_after 30m n1; done
	assert_drained n1 'ibgate:*isolated*'
}

@test "hold_after = 0 holds at the first drain" {
	printf '[gate]\nhold_after = 0\n' | write_config
	break_link n1
	run -2 run_healthcheck n1
	repair_link n1
	run -0 run_healthcheck n1
	check_after 1h n1
	assert_drained n1 'ibgate: held mlx5_3 2X<4X*'
}

@test "a job starts on a node that an administrator resumed after its leaf's uplinks were repaired" {
	run -0 run_healthcheck n1
	for port in 33 34 35 36; do lab link leaf2 "$port" unplug; done
	check_after 5m n1
	for port in 33 34 35 36; do lab link leaf2 "$port" plug; done
	wait_until is_node_healthy n1
	run -0 ibgate release n1
	run -0 run_prolog n1
	assert_not_drained n1
}

@test "a node that rebooted while its leaf was off resumes at its first healthy check" {
	run -0 run_healthcheck n2
	read -r leaf _ < <(lab where n2 mlx5_0)
	lab switch "$leaf" off
	lab reboot n2
	check_after 5m n2
	assert_drained n2
	lab switch "$leaf" on
	wait_until is_node_healthy n2
	check_after 5m n2
	assert_not_drained n2
}

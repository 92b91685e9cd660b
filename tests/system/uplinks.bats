#!/usr/bin/env bats
# A node detects from its own port that its leaf switch has lost every uplink.

load lib/harness
load lib/findings

# The uplinks of each leaf are its ports 33 to 36.
setup_file() {
	start_lab n{1..6}=single-edr
	configure_log_mode
}

# set_uplinks ACTION PORT...: on the leaf of n1.
set_uplinks() {
	local leaf port
	read -r leaf _ < <(lab where n1 mlx5_0)
	for port in "${@:2}"; do lab link "$leaf" "$port" "$1"; done
}

# silence_neighbors COUNT: that many other HCAs on the leaf of n1 stop answering SMPs.
silence_neighbors() {
	local leaf node remaining_count=$1
	read -r leaf _ < <(lab where n1 mlx5_0)
	for node in n{2..6}; do
		[[ $(lab where "$node" mlx5_0) == "$leaf "* ]] || continue
		lab host "$node mlx5_0" silent
		((--remaining_count > 0)) || return 0
	done
	return 1
}

# Prints the number of SMPs of one health check.
count_check_smps() {
	lab stats n1 >/dev/null
	record_check n1 1s
	lab stats n1 | get_lab_stat smp
}

@test "a leaf is isolated when its last uplink is down, until one is back" {
	record_check n1
	set_uplinks unplug 36 35 34
	assert_check_findings n1
	set_uplinks unplug 33
	run -2 on n1 ibgate check
	assert_line --regexp '^FAIL +mlx5_0 switch isolated, leaf[0-9] port [0-9]+ \[link.isolated\]'
	record_check n1 5m
	set_uplinks plug 35
	wait_until on n1 ibgate check
}

@test "a known uplink costs a health check one SMP, and a switch without uplinks none" {
	record_check n1
	with_uplink=$(count_check_smps)
	set_uplinks unplug 33 34 35 36
	run on n1 ibgate accept
	refute_output --partial 'link.isolated'
	assert_equal "$((with_uplink - $(count_check_smps)))" 1
}

@test "a dead subnet manager isolates no leaf" {
	record_check n1
	lab sm stop
	record_check n1 2h
	assert_check_findings n1 'warning node.manager_silent'
}

@test "a search for an uplink that fails is reported as unread" {
	record_check n1
	silence_neighbors 2
	set_uplinks unplug 33 34 35 36
	run -1 on n1 ibgate check
	assert_output --partial 'leaf uplinks unread (no response)'
}

@test "one unresponsive HCA on the leaf does not hide its isolation" {
	record_check n1
	silence_neighbors 1
	set_uplinks unplug 33 34 35 36
	run -2 on n1 ibgate check
	assert_output --partial 'link.isolated'
}

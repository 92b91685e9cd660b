#!/usr/bin/env bats
# The controller's load when all of 400 nodes fail. One lab node runs the health check under each name.

load lib/harness
load lib/gate

setup_file() {
	start_lab n1=single-edr
	mount -n -o remount,size=1g "$NODES_DIR/n1"
	start_cluster --paper 400 n1
}

# Prints the number of reads of all nodes.
run_round() {
	lab clock n1 advance 5m
	sdiag --reset >/dev/null
	seq -f 'paper%g' 400 | on n1 xargs -P 40 -n 1 ibgate healthcheck --node &>/dev/null || true
	count_requests NODE_INFO
}

count_drained_nodes() {
	sinfo --noheader --Node --format %E | grep -c '^ibgate:'
}

@test "a wrong profile drains exactly 10% with few reads of all nodes, and lost links drain all with none" {
	run_round
	write_config <<<$'[profile wrong]\nports = 2'
	assert [ "$(run_round)" -le 160 ]
	assert_prints 40 count_drained_nodes

	# The queue moves up when slots become free.
	sinfo --noheader --Node --states drain --format %N | head -n 3 | paste -sd , |
		xargs -I '{}' scontrol update 'NodeName={}' State=DRAIN Reason=repair
	assert [ "$(run_round)" -le 25 ]
	assert_prints '@(39|40)' count_drained_nodes

	remove_config
	lab set n1 mlx5_0 unplug
	assert_equal "$(run_round)" 0
	assert_prints 397 count_drained_nodes
}

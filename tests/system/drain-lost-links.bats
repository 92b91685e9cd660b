#!/usr/bin/env bats
# A lost link always drains, and max_drained limits only the other faults.

load lib/harness
load lib/gate

setup_file() {
	start_lab n{1..8}=single-edr
	start_cluster --plugin --paper 31 n{1..8}
}

count_drained_nodes() {
	sinfo --noheader --all --Node --format %E | grep -c '^ibgate:' || true
}

@test "six of eight nodes lose their link: all six are drained, and jobs run on the other two" {
	for node in n{1..6}; do
		run -0 run_healthcheck "$node"
		lab set "$node" mlx5_0 unplug
		check_after 5m "$node"
	done
	assert_equal "$(count_drained_nodes)" 6

	run -0 --separate-stderr cluster run srun --nodes 2 printenv SLURMD_NODENAME
	assert_equal "$(sort <<<"$output" | xargs)" 'n7 n8'
}

@test "on 39 nodes with one drained, a flapping node is drained too" {
	run -0 run_healthcheck n2
	lab set n1 mlx5_0 width 1X
	check_after 5m n1
	for _ in 1 2 3; do
		lab set n2 mlx5_0 flap 5
		check_after 5m n2
	done
	assert_drained n1 '*1X<4X*'
	assert_drained n2 '*flapping*'
}

@test "a fabric is retired on purpose by a profile that ignores its ports" {
	run -0 run_healthcheck n1
	printf '[profile retired]\nignore = mlx5_*\nports = 0\n' | write_config
	lab set n1 mlx5_0 unplug
	run -0 run_healthcheck n1
	assert_not_drained n1
}

#!/usr/bin/env bats
# A sweep names causes and consequences: degraded leaves, a PM_Key and miswired rails.

load lib/harness
load lib/sweep

# leaf1 has sm, n2 and spare; leaf2 has n1 and n3. Each g node has one HCA on each.
setup_file() {
	printf 'mlx5_0 1 0000:18:00.0 ib 4X HDR\nmlx5_1 1 0000:19:00.0 ib 4X HDR\n' >"$BATS_FILE_TMPDIR/dual"
	start_lab n1=single-edr n2=single-edr n3=single-edr spare=standby g{1..4}="$BATS_FILE_TMPDIR/dual"
	start_cluster n2 n3 g1
}

get_leaf_detail() {
	jq --raw-output '.findings[] | select(.code == "fabric.leaf_uplinks") | "\(.message): \(.detail)"' <<<"$output"
}

@test "a leaf with lost and narrow uplinks names its Slurm nodes and the bandwidth that is left" {
	assert_no_sweep_findings --quick
	lab link leaf1 33 unplug
	lab link leaf1 35 width 2X
	run -2 sweep --quick --json
	assert_equal "$(get_leaf_detail)" \
		'leaf1 has lost uplink bandwidth: 1,000 of 1,600 Gb/s left, on 3 of 4 uplinks; Slurm nodes behind it: g1,n2'
	assert_json '.subnets[0].degraded_leaves[] | "\(.remaining_mbps) \(.nodes)"' '1000000 g1,n2'
}

@test "an isolated leaf names its nodes, and stays reported until a baseline accepts it" {
	assert_no_sweep_findings --quick
	for port in 33 34 35 36; do lab link leaf1 "$port" unplug; done
	for _ in 1 2; do
		run -2 sweep --quick --json
		assert_equal "$(get_leaf_detail)" \
			'leaf1 has no uplink: 0 of 1,600 Gb/s left, on 0 of 4 uplinks; Slurm nodes behind it: g1,n2'
		lab clock n1 advance 30d
	done
	run sweep --save-baseline
	run sweep --quick
	refute_output --partial leaf1
}

@test "a PM_Key is named as the cause of unread counters" {
	printf '[sweep]\ntimeout = 200ms\nretries = 0\n' | write_config
	lab switch spine1 replies none pma
	assert_sweep_findings 1 --quick <<<'fabric.pm_key counters not read: a PM_Key is set, or the PMA has hung'
	assert_json '.findings[0].detail | split(":")[0]' '4 ports are reachable by LID, but PMA queries time out'
}

@test "this host's port that is Down with a LID fails without history, and once with it" {
	lab set g2 mlx5_1 unplug
	run -2 on g2 ibgate sweep --quick --json
	assert_json '.findings[].message' 'g2 mlx5_1 down (Polling)'
	lab set g2 mlx5_1 plug
	run -0 on g2 ibgate sweep --quick
	lab set g2 mlx5_1 unplug
	run -2 on g2 ibgate sweep --quick --json
	assert_json '[.findings[].code] | join(" ")' link.down
}

@test "swapped rails warn in the first sweep and with a baseline, until a profile states them" {
	lab host 'g4 mlx5_0' description 'g4 mlx5_1'
	lab host 'g4 mlx5_1' description 'g4 mlx5_0'
	for option in --save-baseline --quick; do
		run -1 sweep --json "$option"
		assert_json '[.findings[] | "\(.code) \(.where.name)"] | join(", ")' \
			'fabric.miswired g4 mlx5_0, fabric.miswired g4 mlx5_1'
	done
	printf '[profile odd]\nnodes = g4\nrail = mlx5_0 leaf1\n' | write_config
	assert_no_sweep_findings --quick
}

@test "a baseline accepts a cable of a lower rating, but not a link below its cable's rating" {
	lab link leaf1 33 speed HDR
	lab link leaf1 33 phy cable_speed HDR
	run -2 sweep --save-baseline --json
	assert_json '.findings[0].detail' 'the cable is rated for HDR only; replace it, or keep it with --save-baseline'
	assert_no_sweep_findings --quick
	lab link leaf1 33 phy cable_speed NDR
	run -2 sweep --quick --json
	assert_json '.findings[0] | "\(.code) \(.detail)"' 'link.slow null'
}

#!/usr/bin/env bats
# ibgate release lifts the gate's own drains, and no others.

load lib/harness

setup_file() {
	start_cluster --paper 200 --set RebootProgram=/bin/true n1
}

drain_nodes() {
	scontrol update "NodeName=$1" State=DRAIN "Reason=$2"
}

@test "release lifts the gate's drains on many nodes, held ones too, and no others" {
	drain_nodes 'paper[1-120]' 'ibgate: mlx5_0 down'
	drain_nodes paper121 'ibgate: held mlx5_0 flapping'
	drain_nodes paper122 'new disks, after ibgate: mlx5_0 down'
	drain_nodes paper200 'ibgate: mlx5_0 down'

	run -0 ibgate release 'paper[1-122]' n1
	assert_output - <<-END
		Released (121): paper[1-121]
		Skipped, drained for another reason (1): paper122
		Not drained (1): n1
	END
	assert_equal "$(sinfo --noheader --states drain --partition paper --format %N)" 'paper[122,200]'
	assert_equal "$(get_node_reason paper1)" ''
	assert is_in_service n1
}

@test "release leaves a node that is DOWN, and says so in its status" {
	drain_nodes 'paper[1-2]' 'ibgate: mlx5_0 down'
	scontrol update NodeName=paper2 State=DOWN 'Reason=ibgate: mlx5_0 down'

	run -1 ibgate release --json ALL
	assert_json '[.released, .blocked, .verdict]' '[["paper1"],["paper2"],"warning"]'
	assert_drained paper2
}

@test "release does nothing when a name is unknown or the list is bad" {
	drain_nodes paper1 'ibgate: mlx5_0 down'
	run -3 ibgate release 'paper[1,900-902]'
	assert_output --partial 'Slurm has no node paper[900-902]'
	run -3 ibgate release 'paper[1-9999999999]'
	assert_output --partial 'more than 1000000 nodes'
	run -3 ibgate release
	assert_drained paper1
}

@test "release without the right to do so fails and says why" {
	drain_nodes paper1 'ibgate: mlx5_0 down'
	run -3 as_nobody ibgate release paper1
	assert_output --partial 'cannot update node paper1'
	assert_drained paper1
}

@test "release --unpublish leaves only the site's own text in the Comment" {
	scontrol update NodeName=paper1 'Comment=rack 12 ibgate{v1} ibgate-claim{1}'
	scontrol update NodeName=paper2 'Comment=ibgate{v1}'
	run -0 ibgate release --unpublish all
	assert_equal "$(get_node_comment paper1)" 'rack 12'
	assert_equal "$(get_node_comment paper2)" ''
}

@test "writing a node's Comment keeps the reason for its pending reboot" {
	job=$(submit_job --wrap 'sleep 600')
	wait_until assert_prints RUNNING get_job_state "$job"
	scontrol update NodeName=n1 'Comment=ibgate{v1}'
	scontrol reboot reason='new kernel' n1

	run -0 ibgate release --unpublish n1
	reason=$(get_node_reason n1)
	scontrol cancel_reboot n1
	assert_equal "$(get_node_comment n1)" ''
	assert_equal "$reason" 'new kernel'
}

@test "a missing or broken slurm.conf is an error that names it" {
	run -3 env SLURM_CONF="$BATS_TEST_TMPDIR/slurm.conf" ibgate release n1
	assert_output --partial 'slurm.conf: No such file or directory'

	echo 'Nonsense=1' >"$BATS_TEST_TMPDIR/slurm.conf"
	run -3 env SLURM_CONF="$BATS_TEST_TMPDIR/slurm.conf" ibgate release n1
	assert_output --regexp 'libslurm exited: .*Nonsense'
}

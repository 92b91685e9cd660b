#!/usr/bin/env bats
# The gate's drains on nodes that Slurm powers off or sets DOWN.

load lib/harness
load lib/gate

setup_file() {
	start_lab n{1..4}=single-edr
}

setup() {
	if is_cluster_up; then stop_cluster; fi
	reset_fixtures
}

# signal_slurmd SIGNAL NODE...
signal_slurmd() {
	local node
	for node in "${@:2}"; do kill "-$1" "$(cut -d ' ' -f 1 "$CLUSTER_DIR/pids/slurmd.$node")"; done
}

# start_busy_cluster EXCLUDED_NODES NODE...: n1 and n2 run a job, and are powered off 4 s after it.
# SuspendTime is lowered only then, or they could be powered off before the job starts.
start_busy_cluster() {
	start_cluster --set SuspendProgram=/bin/true --set ResumeProgram=/bin/true \
		--set SuspendTime=600 --set SuspendTimeout=1 --set "SuspendExcNodes=$1" "${@:2}"
	job=$(submit_job --nodelist 'n[1-2]' --wrap 'sleep 600')
	wait_until assert_prints RUNNING get_job_state "$job"
	sed -i 's/^SuspendTime=.*/SuspendTime=4/' "$CLUSTER_DIR/etc/slurm.conf"
	scontrol reconfigure
}

get_excluded_nodes() {
	scontrol show config | sed -n 's/^SuspendExcNodes *= //p'
}

@test "drained nodes that are powered off count towards the limit, and release resumes them" {
	start_busy_cluster 'n[3-4]' n{1..4}
	for node in n{1..4}; do lab set "$node" mlx5_0 width 1X; done
	for node in n1 n2; do run -2 run_healthcheck "$node"; done
	cancel_jobs
	for node in n1 n2; do
		is_slurm_at_least 23.02 ||
			wait_until assert_prints '*DRAIN*POWER*' get_node_state "$node"
	done

	for node in n3 n4; do
		run -2 run_healthcheck "$node"
		assert_not_drained "$node"
	done
	run -0 ibgate release --unpublish ALL
	assert_not_drained n1
	assert_not_drained n2
	assert_prints 'n\[3-4\]' get_excluded_nodes
}

@test "where Slurm allows it, a drained node stays on until it has resumed" {
	start_busy_cluster n3 n{1..3}
	run -0 run_healthcheck n1
	lab set n1 mlx5_0 unplug
	run -2 run_healthcheck n1
	cancel_jobs
	wait_until assert_prints '*POWERED_DOWN*' get_node_state n2
	if ! is_slurm_at_least 23.02; then
		wait_until assert_prints '*DRAIN*POWER*' get_node_state n1
		return
	fi
	assert_prints IDLE+DRAIN get_node_state n1
	assert_prints 'n\[1,3\]' get_excluded_nodes

	lab set n1 mlx5_0 plug
	run run_healthcheck n1
	check_after 10m n1
	assert_not_drained n1
	assert_prints n3 get_excluded_nodes
	refute assert_prints '*ibgate-no-suspend*' get_node_comment n1
	wait_until assert_prints '*POWER*' get_node_state n1
}

@test "under ReturnToService=1, a drained node that was DOWN returns once it is healthy" {
	start_cluster --set SlurmdTimeout=4 --set ReturnToService=1 n1 n2
	run -0 run_healthcheck n1
	lab set n1 mlx5_0 unplug
	run -2 run_healthcheck n1
	signal_slurmd STOP n1 n2
	for node in n1 n2; do wait_until assert_prints 'DOWN*' get_node_state "$node"; done
	lab set n1 mlx5_0 plug
	signal_slurmd CONT n1 n2
	signal_slurmd HUP n1 n2
	wait_until is_in_service n2
	wait_until assert_prints DOWN+DRAIN get_node_state n1

	run run_healthcheck n1
	run on n1 ibgate history
	assert_output --partial 'not resumed while it is DOWN'
	check_after 10m n1
	wait_until is_in_service n1
}

@test "under ReturnToService=0, a drained node that was DOWN waits for an administrator" {
	start_cluster --set ReturnToService=0 --set SlurmdTimeout=4 n1
	run -0 run_healthcheck n1
	lab set n1 mlx5_0 unplug
	run -2 run_healthcheck n1
	signal_slurmd STOP n1
	wait_until assert_prints 'DOWN*' get_node_state n1
	lab set n1 mlx5_0 plug
	signal_slurmd CONT n1
	signal_slurmd HUP n1
	wait_until assert_prints DOWN+DRAIN get_node_state n1

	for _ in 1 2; do check_after 10m n1; done
	assert_prints DOWN+DRAIN get_node_state n1
}

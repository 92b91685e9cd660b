#!/usr/bin/env bats
# The gate works through a backup controller, though each new connection first waits for the primary.

load lib/harness
load lib/gate
load lib/jobs

# Its queue of connections is full, so it answers none: what a host without power does.
block_primary() {
	local port
	port=$(sed -n 's/^SlurmctldPort=//p' "$CLUSTER_DIR/etc/slurm.conf")
	perl -MSocket -e '$address = sockaddr_in $ARGV[0], inet_aton "127.0.0.9";
		socket $_, AF_INET, SOCK_STREAM, 0 for L, C;
		bind(L, $address) && listen(L, 0) && connect(C, $address) or die $!;
		open READY, ">", $ARGV[1]; sleep' "$port" "$BATS_TEST_TMPDIR/silent" 3>&- &
	primary=$!
	wait_until test -e "$BATS_TEST_TMPDIR/silent"
}

# Its address refuses connections again, which the test's own commands need not wait for.
unblock_primary() {
	[[ -z ${primary:-} ]] || kill "$primary"
	rm -f "$BATS_TEST_TMPDIR/silent"
	primary=
}

setup_file() {
	start_lab n1=h100 n2=h100
	# Below 4, slurmctld writes its heartbeat in a busy loop.
	start_cluster --plugin --set SlurmctldTimeout=4 --set 'SlurmctldHost=lost(127.0.0.9)' n1 n2
	# A backup takes over only from a primary that has left its mark, so the two swap places.
	wait_until test -s "$CLUSTER_DIR/state/heartbeat"
	sed -i -e '/^SlurmctldHost=lost/d' -e '1i SlurmctldHost=lost(127.0.0.9)' "$CLUSTER_DIR/etc/slurm.conf"
	cluster restart
	grep -q 'taking over' "$CLUSTER_DIR/log/slurmctld.log"
}

teardown() {
	unblock_primary
	finish_test
}

@test "the health check drains and resumes" {
	break_link n1
	block_primary
	run -2 run_healthcheck n1
	unblock_primary
	assert_drained n1 'ibgate: mlx5_3 2X<4X*'

	repair_link n1
	run -0 run_healthcheck n1
	lab clock n1 advance 11m
	block_primary
	run -0 run_healthcheck n1
	unblock_primary
	assert_not_drained n1
	refute_syslog n1 'gate.controller|trouble'
}

@test "the prolog drains the node and requeues the job" {
	lab set n1 mlx5_3 unplug
	block_primary
	job=$(submit_marker --nodelist n1)
	wait_until assert_syslog n1 'event=job_'
	unblock_primary
	wait_until is_requeued "$job"
	assert_drained n1 'ibgate: mlx5_3 down*'
	assert assert_prints 'ibgate: n1: refused: mlx5_3 down*' get_job_comment "$job"
	assert_equal "$(get_job_output "$job")" ''
	refute_syslog n1 'gate.controller|trouble'
}

#!/usr/bin/env bats
# The private Slurm cluster, without a lab.

load lib/harness

setup() { :; }

teardown() {
	finish_test
	cluster down
}

has_ended() {
	[[ $(ps -o stat= -p "$1") == @(|Z*) ]]
}

@test "mistakes are named" {
	run ! cluster run true
	assert_output --partial 'no cluster'
	run ! cluster up 'n[1-2]'
	assert_output --partial 'bad node name'
	CLUSTER_CONF=NoSuchKey=1 run ! cluster up n1
	assert_output --partial NoSuchKey
}

@test "a cluster on loopback runs jobs, counts requests and survives a restart" {
	local before
	cluster up n1 n2
	assert_prints 127.0.0.1 sort -u <(ss -Hltn | awk '{ sub(/:[0-9]+$/, "", $4); print $4 }')
	assert_prints n2 cluster run srun -w n2 hostname
	before=$(cluster rpcs | grep REQUEST_UPDATE_NODE || true)
	cluster run scontrol update NodeName=n2 State=DRAIN Reason=kept
	assert_equal "$before/$(cluster rpcs | grep REQUEST_UPDATE_NODE)" '/REQUEST_UPDATE_NODE 1'
	cluster restart
	assert_prints kept cluster run sinfo -hN -n n2 -o %E
}

@test "a paused controller does not answer, and going down ends its jobs too" {
	start_cluster --paper 100 n1
	assert_prints 100 sinfo -hp paper -o %D
	srun -w n1 sh -c "echo \$\$ >$BATS_TEST_TMPDIR/pid; exec sleep 600" &>/dev/null 3>&- 4>&- &
	disown
	wait_until test -s "$BATS_TEST_TMPDIR/pid"
	cluster pause
	run -124 timeout 0.3 sinfo
	cluster down
	wait_until has_ended "$(<"$BATS_TEST_TMPDIR/pid")"
}

@test "a configless slurmd's health check finds its cluster" {
	printf '#!/bin/sh\n%s update NodeName=n1 State=DRAIN Reason=found\n' "$(command -v scontrol)" \
		>"$BATS_TEST_TMPDIR/health"
	chmod +x "$BATS_TEST_TMPDIR/health"
	start_cluster --configless --set "HealthCheckProgram=$BATS_TEST_TMPDIR/health" \
		--set HealthCheckInterval=2 n1
	wait_until assert_prints found get_node_reason n1
}

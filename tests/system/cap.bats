#!/usr/bin/env bats
# A mass failure drains no more than max_drained nodes. One lab node, whose port was never Active,
# runs the health check under many names.

load lib/harness

setup_file() {
	start_lab n1=single-edr
	write_config <<-END
		[gate]
		max_drained = 10
		[profile all]
		ports = 1
	END
	start_cluster --paper 2000 n1
}

setup() {
	reset_fixtures
	lab set n1 mlx5_0 unplug
	log_start=$(wc -l <"$CLUSTER_DIR/log/slurmctld.log")
}

# fail_together FIRST LAST
fail_together() {
	seq -f 'paper%g' "$1" "$2" |
		on n1 xargs -P 0 -n 1 ibgate healthcheck --node >/dev/null 2>&1 || true
}

count_drained_nodes() {
	sinfo --noheader --Node --format %E | grep -c '^ibgate: mlx5_0' || true
}

# Nothing resumes in these tests, so this is also the most that were drained at any moment.
count_drain_requests() {
	tail -n "+$((log_start + 1))" "$CLUSTER_DIR/log/slurmctld.log" |
		grep -Eo 'node paper[0-9]+ state set to DRAIN' | sort -u | wc -l
}

list_claims() {
	sinfo --noheader --Node --Format NodeList,Comment:300 | grep 'ibgate-claim' | cut -d ' ' -f 1
}

# write_claim NODE AGE_S
write_claim() {
	scontrol update "NodeName=$1" "Comment=ibgate-claim{$((EPOCHSECONDS - $2))}"
}

# On a busy machine some runs reach their deadline, and the next health check completes their work.
reach_drain_limit() {
	lab clock n1 advance 1h
	fail_together "$1" "$2"
	assert_prints "$3" count_drained_nodes
}

@test "200 nodes of 2,000 that fail together fill a cap of 10 exactly, also past a dead node's claim" {
	write_claim paper2000 0
	fail_together 1 200
	assert [ "$(count_drain_requests)" -le 10 ]

	scontrol update "NodeName=paper[1-200]" Comment=
	write_claim paper2000 60
	wait_until reach_drain_limit 1 20 10
	assert_equal "$(count_drain_requests)" 10
	assert_syslog n1 '^err .*cap'
}

@test "a dead node's claim holds one place until it expires, whatever the nodes' clocks say" {
	scontrol update "NodeName=paper[101-108]" State=DRAIN Reason="ibgate: mlx5_0 down"
	write_claim paper2000 0
	lab clock n1 step +3h
	fail_together 1 3
	assert_equal "$(count_drained_nodes)" 9
	assert_equal "$(list_claims)" paper2000

	write_claim paper2000 60
	assert reach_drain_limit 1 3 10
}

@test "a node over the cap takes a place when one frees up, and reads all nodes only now and then" {
	scontrol update "NodeName=paper[101-110]" State=DRAIN Reason="ibgate: mlx5_0 down"
	fail_together 1 1
	assert_not_drained paper1
	# The retry delay is at least 2 s, and some of it may pass during the ten checks.
	reads=$(cluster rpcs | sed -n 's/^REQUEST_NODE_INFO //p') start_s=$SECONDS
	for _ in {1..10}; do fail_together 1 1; done
	assert [ "$(cluster rpcs | sed -n 's/^REQUEST_NODE_INFO //p')" -le $((reads + 1 + (SECONDS + 1 - start_s) / 2)) ]

	scontrol update NodeName=paper101 State=RESUME
	assert reach_drain_limit 1 1 10
	assert_drained paper1
}

@test "the gate's drain counts on a DOWN node, foreign drains do not, and a site's comment is kept" {
	scontrol update "NodeName=paper[101-109]" State=DRAIN Reason="ibgate: mlx5_0 down"
	scontrol update NodeName=paper101 State=DOWN Reason="ibgate: mlx5_0 down"
	scontrol update "NodeName=paper[201-220]" State=DRAIN Reason="new disks"
	scontrol update "NodeName=paper[1-2]" Comment="rack 12 {RMA 4711}"

	fail_together 1 1
	fail_together 2 2
	assert_drained paper1
	assert_not_drained paper2
	assert assert_prints 'rack 12 {RMA 4711} ibgate{*}' get_node_comment paper1
	assert assert_prints 'rack 12 {RMA 4711} ibgate{*}' get_node_comment paper2
	assert_equal "$(list_claims)" ''
}

@test "a percentage also applies to each partition of the node" {
	write_config <<<$'[gate]\nmax_drained = 10%\n[profile all]\nports = 1'
	scontrol create PartitionName=small 'Nodes=paper[1-6]'
	for index in {1..7}; do fail_together "$index" "$index"; done
	scontrol delete PartitionName=small
	assert_prints 'paper\[1-2,7\]' sinfo --noheader --partition paper --states drain --format %N
}

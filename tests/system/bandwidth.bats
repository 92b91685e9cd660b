#!/usr/bin/env bats
# 'ibgate bandwidth' as a real Slurm job on the lab's fabric, with a stub for perftest.

load lib/harness

# Three leaves with two nodes each, under two spines.
setup_file() {
	local program
	echo 'mlx5_0 1 0000:18:00.0 ib 4X NDR slot=16/16' >"$BATS_FILE_TMPDIR/gen4-slot"
	start_lab --extra-hosts 64 n{1..6}=single-edr roce{1,2}=roce-only "ndr"{1,2}"=$BATS_FILE_TMPDIR/gen4-slot"
	start_cluster n{1..6} roce{1,2} ndr{1,2}
	mkdir "$BATS_FILE_TMPDIR/bin"
	for program in ib_{write,read}_{bw,lat}; do
		cp "$BATS_TEST_DIRNAME/stubs/perftest" "$BATS_FILE_TMPDIR/bin/$program"
	done
	export PATH=$BATS_FILE_TMPDIR/bin:$PATH
}

setup() {
	reset_fixtures
	export STUB_DIR=$BATS_TEST_TMPDIR
}

get_leaf() {
	lab where "$1" mlx5_0 | cut -d ' ' -f 1
}

get_lid() {
	on "$1" cat /sys/class/infiniband/mlx5_0/ports/1/lid
}

# A spine that leads to only one of the nodes could not be told from its link to that node's leaf.
find_busiest_spine() {
	local node
	for node in {1..6}; do
		on n1 ibtracert "$(get_lid "n$((node % 6 + 1))")" "$(get_lid "n$node")"
	done | grep -o 'spine[0-9]' | sort | uniq -c | sort -rn | awk 'NR == 1 { print $2 }'
}

# run_bandwidth STATUS ARGUMENT...: from a node, where root can read the fabric.
run_bandwidth() {
	run "-$1" --separate-stderr on n1 ibgate bandwidth --json "${@:2}"
}

assert_findings() {
	assert_json '[.findings[] | "\(.code) \(.where.name)"] | join("; ")' "$1"
}

@test "a slow node is named after it has had a second partner, and nothing is drained" {
	echo '"n2 mlx5_0"' >"$STUB_DIR/slow"
	run -2 --separate-stderr ibgate bandwidth 'n[1-4]'
	assert_output --partial 'FAIL  n2 mlx5_0 is slow with every peer (node n2) [bandwidth.slow_node]'
	assert_output --partial 'the leaf of 4 ports is not known'
	assert_not_drained n2
	wait_until is_queue_empty
}

@test "a leaf whose uplinks are slow is named, from a stock ibnetdiscover capture" {
	leaf=$(get_leaf n2)
	on n1 ibnetdiscover >"$BATS_TEST_TMPDIR/topology"
	echo "\"$leaf\".*spine|spine.*\"$leaf\"" >"$STUB_DIR/slow"
	run_bandwidth 2 'n[1-6]' --topology "$BATS_TEST_TMPDIR/topology"
	assert_findings "bandwidth.slow_leaf $leaf; bandwidth.no_topology null"
}

@test "a slow spine is named from the switches' own routes" {
	spine=$(find_busiest_spine)
	echo "\"$spine\"" >"$STUB_DIR/slow"
	run_bandwidth 2 'n[1-6]'
	assert_findings "bandwidth.slow_spine $spine"
}

@test "without root, the leaves and routes come from the stored sweep" {
	run on n1 ibgate sweep
	STUB_DIR=$(as_nobody mktemp -d)
	cd "$STUB_DIR"
	run -0 --separate-stderr on n1 "${AS_NOBODY[@]}" ibgate bandwidth --json n1,n2
	assert_findings ''
	assert_json '.pairs[] | [.client.leaf, .server.leaf] | sort | join(" ")' \
		"$({ get_leaf n1 && get_leaf n2; } | sort | xargs)"
}

@test "any user can save a baseline, which then shows a loss that the link rate lets pass" {
	STUB_DIR=$(as_nobody mktemp -d)
	baseline=$STUB_DIR/baseline.json
	cd "$STUB_DIR"
	run -0 as_nobody ibgate bandwidth n1,n2 --baseline "$baseline" --save-baseline
	saved=$(<"$baseline")

	STUB_GBPS=82 run -2 as_nobody ibgate bandwidth n1,n2 --baseline "$baseline"
	assert_output --regexp 'write 82 Gb/s.*against[[:space:]]+a[[:space:]]+baseline[[:space:]]+of[[:space:]]+96.5'

	STUB_GBPS=50 run -2 as_nobody ibgate bandwidth n1,n2 --baseline "$baseline" --save-baseline
	assert_output --partial 'the baseline was not saved'
	assert_equal "$(<"$baseline")" "$saved"
}

@test "a baseline from a later release is refused before any job starts, and left alone" {
	echo '{"format": "ibgate-bandwidth", "version": 2}' >"$STUB_DIR/baseline"
	run -3 ibgate bandwidth n1,n2 --baseline "$STUB_DIR/baseline" --save-baseline
	assert_equal "$(jq .version "$STUB_DIR/baseline")" 2
	refute test -e "$STUB_DIR/calls"
}

@test "a RoCE device is measured when it is named, within a job that the user already has" {
	run -0 --separate-stderr salloc -w 'roce[1-2]' \
		ibgate bandwidth --json 'roce[1-2]' --device mlx5_1 --gid-index 3
	assert_json '.pairs | map([.client.device, .write_gbps, .read_latency_us] | join(" "))[]' 'mlx5_1 96.5 1.87'
	run -0 grep -c -e '--ib-dev=mlx5_1 .*--gid-index=3' "$STUB_DIR/calls"
	assert_output "$(wc -l <"$STUB_DIR/calls")"
}

@test "a mistyped device is named as the cause" {
	run_bandwidth 3 'n[1-2]' --device mlx5_9
	assert_json '.findings[0].detail' "it has no port that matches 'mlx5_9'"
}

@test "what could not be measured is never healthy, and says why" {
	touch "$STUB_DIR/broken"
	lab set n3 mlx5_0 unplug
	run_bandwidth 3 'n[1-3],roce1'
	assert_output --partial 'n3 mlx5_0 is not Active'
	assert_output --partial "ib_write_bw exited with 1: Couldn't allocate MR"
	assert_output --partial 'it has no Active port to test'

	run -3 ibgate bandwidth n1,nowhere
	assert_output --partial 'did not start'
}

@test "a PCIe slot that is slower than the link sets the expected rate, and a degraded one is slow" {
	run_bandwidth 0 'ndr[1-2]'
	assert_json '.pairs[0].write_gbps' 222.72
	lab set ndr2 mlx5_0 pcie 16 x8
	run_bandwidth 2 'ndr[1-2]'
	assert_output --partial 'against a PCIe rate of 230.5'
}

@test "perftest gets the index of a full P_Key that both ports have" {
	lab set n1 mlx5_0 pkeys 0x7fff,0x8001,0x8003
	lab set n2 mlx5_0 pkeys 0x7fff,0x8003
	run_bandwidth 0 'n[1-2]'
	assert grep -q '^n1 ib_write_bw .*--pkey_index=2' "$STUB_DIR/calls"
	assert grep -q '^n2 ib_write_bw .*--pkey_index=1' "$STUB_DIR/calls"
}

#!/usr/bin/env bats
# A sweep of XDR ports, whose four planes share one GUID and LID.

load lib/harness
load lib/sweep

setup_file() {
	start_lab n1=cx8-smi n2=cx8-smi old=single-edr spare=standby
}

@test "the planes of a port are one link, from an XDR host and from any other" {
	assert_no_sweep_findings --save-baseline
	assert_no_sweep_findings
	assert_json '.subnets[0].counts | .links - .adapters' 8
	run -0 on old ibgate sweep
}

@test "a slow plane is named" {
	read -r switch port < <(lab where n2 mlx5_0 3)
	lab set n2 mlx5_0 plane 3 speed NDR
	assert_sweep_findings 2 --quick <<<"link.slow $switch port $port NDR<XDR, n2 mlx5_0 port 3"
}

@test "a plane without a link fails in the first sweep, and is one finding in a later one" {
	read -r switch port < <(lab where n2 mlx5_0 2)
	lab set n2 mlx5_0 plane 2 unplug
	assert_sweep_findings 2 --quick <<<'fabric.plane_down n2 mlx5_0 port 2 has no link on plane 2'
	lab set n2 mlx5_0 plug
	assert_no_sweep_findings --quick
	lab set n2 mlx5_0 plane 2 unplug
	assert_sweep_findings 2 --quick <<<"link.down $switch port $port down (Polling), n2 mlx5_0 port 2"
}

@test "a plane that no port was reached on is reported as not swept" {
	for node in n1 n2; do
		for device in $(on "$node" ls /sys/class/infiniband | grep mlx5); do
			lab set "$node" "$device" plane 4 unplug
		done
	done
	assert_sweep_findings 3 --quick <<<'sweep.plane_unswept plane 4 was not swept'
}

@test "errors that the HCA sums over its planes are reported once" {
	assert_no_sweep_findings --quick
	lab clock n1 advance 1h
	lab set n2 mlx5_0 counter symbol_error +50000
	run sweep --quick --json
	assert_json '[.findings[].code] | join(" ")' errors.symbol
}

@test "planes that are not connected to each other are each swept through their own smi port" {
	for leaf in leaf1 leaf2; do
		for port in 33 34 35 36; do lab link "$leaf" "$port" unplug; done
	done
	run sweep --quick --json
	assert_json '.subnets[0].counts.switches' 2
	assert_json '[.subnets[0].links[].ends[] | select(.name == "n2 mlx5_0").port] | sort | join(" ")' '1 2 3 4'
	assert_json '[.findings[].code | select(test("plane|duplicate"))] | length' 0
}

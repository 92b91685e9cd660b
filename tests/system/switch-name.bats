#!/usr/bin/env bats
# A managed switch has one name in every command, and a rail matches that or its whole description.

load lib/harness

setup_file() {
	start_lab n1=single-edr spare=standby
}

setup() {
	reset_fixtures
	lab switch leaf2 description 'MF0;rack9-leaf4:MQM9700/U1'
}

@test "check and sweep print the same name" {
	run -0 on n1 ibgate check
	assert_output --partial 'rack9-leaf4 port 1'
	refute_output --partial 'MF0;'
	run -0 on n1 ibgate sweep --quick --json
	assert_json '[.subnets[0].nodes[].name | select(test("rack9"))] | join(" ")' rack9-leaf4
}

@test "a rail matches either form, also in a capture and in a prolog that reads no peer" {
	on n1 ibgate capture >"$BATS_TEST_TMPDIR/capture"
	for name in rack9-leaf4 '"MF0;rack9-leaf4:MQM9700/U1"' '*:MQM9700/*'; do
		printf '[gate]\nmode = log\npublish = no\n[profile compute]\nrail = mlx5_0 %s\n' "$name" | write_config
		run -0 on n1 ibgate check
		run -0 on n1 ibgate check --from "$BATS_TEST_TMPDIR/capture"
		run run_healthcheck n1
		run -0 on n1 ibgate prolog --node n1 --json
		assert_json '[.findings[].code | select(test("rail"))] | length' 0
	done
	printf '[profile compute]\nrail = mlx5_0 rack9-leaf5\n' | write_config
	run -2 on n1 ibgate check
}

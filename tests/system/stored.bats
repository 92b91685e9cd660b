#!/usr/bin/env bats
# What a release has stored opens in every later one. Each directory in tests/stored is a state directory,
# written on the lab by the release that introduced its format version. Never change those files.

load lib/harness

setup_file() {
	start_lab n1=single-edr spare=standby
}

restore_fixture() {
	cp -r --no-preserve=mode "$SOURCE_DIR/tests/stored/$1/." "$(get_state_directory n1)"
}

@test "a state file of version 1 keeps its ports and events" {
	restore_fixture version-1
	run -0 on n1 ibgate history --json
	assert_json '.ports[0] | [.name, .far_end.name]' '["mlx5_0","leaf2"]'
	assert_json '.events[-1] | [.kind, .port, .count]' '["errors","mlx5_0",4]'
}

@test "sweeps of version 1 still give their trend" {
	restore_fixture version-1
	run on n1 ibgate sweep --trend
	assert_line --partial 'leaf1 port 33, spine1 port 1'
	assert_line --partial '20 errors a night 2 days ago, 500 now'
}

@test "a baseline of version 1 still knows where each cable belongs" {
	local baseline=("$SOURCE_DIR"/tests/stored/version-1/sweeps/*/baseline.json)
	run -0 on n1 ibgate sweep --baseline "${baseline[0]}"
	lab set n1 mlx5_0 move
	run -1 on n1 ibgate sweep --baseline "${baseline[0]}"
	assert_output --partial 'back to leaf2 port 1'
}

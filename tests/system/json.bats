#!/usr/bin/env bats
# docs/json.md names every member that the commands print, and they print every member in its tables.

load lib/harness
load lib/json

setup_file() {
	start_lab n1=h100
	start_cluster n1
}

@test "the commands of a node, and its events, are as documented" {
	printf '#!/bin/sh\ncat >"%s/event"\n' "$BATS_TEST_TMPDIR" >"$BATS_TEST_TMPDIR/notify"
	chmod +x "$BATS_TEST_TMPDIR/notify"
	printf '[gate]\nnotify = %s\n' "$BATS_TEST_TMPDIR/notify" | write_config
	run_healthcheck n1
	lab set n1 mlx5_3 unplug

	for command in check healthcheck history fleet doctor init accept; do
		run --separate-stderr on n1 ibgate "$command" --json
		assert_json .command "$command"
		assert_documented "$command"
	done
	run --separate-stderr ibgate release --json n1
	assert_documented release
	run cat "$BATS_TEST_TMPDIR/event"
	assert_documented notify
	output=$(jq 'del(.event, .reason)' <<<"$output")
	assert_documented 'Every command'
}

@test "the reports on the fabric are as documented" {
	lab set n1 mlx5_9 width 2X
	run -2 --separate-stderr on n1 ibgate sweep --json --drain
	assert_documented sweep

	# Synthetic.
	run -2 --separate-stderr ibgate quality --json - <<-EOF
		Node_GUID,Port_Number,node_description,Link_speed_active,Active_FEC,Total_Raw_BER,Effective_BER,Symbol_BER
		0x1,1,leaf07,NDR,14,1e-3,1e-6,1e-8
	EOF
	assert_documented quality

	run -0 ibgate explain --json link.down
	assert_documented explain
}

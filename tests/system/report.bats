#!/usr/bin/env bats
# 'ibgate report' against a real slurmdbd and MariaDB.

load lib/harness
load lib/gate
load lib/json

setup_file() {
	start_lab n1=h100
	start_cluster --plugin --accounting n1
}

# get_report_value FILTER
get_report_value() {
	ibgate report --json | jq --raw-output --compact-output "$1"
}

# insert_event NODE START_AGE_HOURS END_AGE_HOURS REASON: a past drain, as slurmdbd stores it.
insert_event() {
	cluster sql <<-END
		INSERT INTO private_event_table (time_start, time_end, node_name, reason, reason_uid, state, tres)
		VALUES (unix_timestamp() - $2 * 3600, unix_timestamp() - $3 * 3600, '$1', '$4', 0, 514, '1=2')
	END
}

@test "a drain and the job that it hit reach the report" {
	run_healthcheck n1
	job=$(submit_waiting --nodelist n1)
	wait_until has_started_on n1
	lab set n1 mlx5_3 unplug
	run run_healthcheck n1
	finish_jobs

	wait_until assert_prints '"n1","link_down","mlx5_3","leaf*",null' \
		get_report_value '.drains[] | [.node, .cause, .port, .far_end.name, .end] | tojson[1:-1]'
	wait_until assert_prints "$job root 1 ibgate: n1: *mlx5_3*" \
		get_report_value '.jobs[] | "\(.job) \(.user) \(.node_count) \(.notes)"'
	run -0 ibgate report --json
	assert_documented report
	run -0 ibgate report --csv=jobs
	assert_line --index 1 --regexp "^$job,.*,COMPLETED,root,.*mlx5_3"

	scontrol update NodeName=n1 State=RESUME
	wait_until assert_prints '[0-9]*' get_report_value .total.median_repair_seconds
	run -0 as_nobody ibgate report
	assert_line --regexp '^Drains +1 on 1 node, 0 not yet ended'
}

@test "--since and --until select the range, and text from a reason stays text" {
	insert_event old1 1000 990 'ibgate: mlx5_0 symbol errors, =cmd<script> port 2'
	insert_event old1 900 898 'ibgate: mlx5_0 flapping, =cmd<script> port 2'
	insert_event old2 900 800 'bad DIMM'

	run -0 ibgate report --since 60d --until 30d --html "$BATS_TEST_TMPDIR/page.html"
	assert_line --regexp '^Node-hours drained +12\.0$'
	assert_line --regexp '^old1 mlx5_0 +2 +12\.0 '
	assert grep -qF '=cmd&lt;script&gt;' "$BATS_TEST_TMPDIR/page.html"
	refute grep -qF '<script' "$BATS_TEST_TMPDIR/page.html"

	run -0 ibgate report --since "$(date --date '40 days ago' +%F)" --until 30d --csv
	assert_equal "${#lines[@]}" 2
	assert_line --index 1 --partial ",2.000,flapping,no,old1,mlx5_0,\"'=cmd<script> port 2\","
}

@test "bad usage names the cause" {
	run -3 ibgate report --since lastweek
	assert_output --partial "'lastweek' is neither a duration"
	run -3 ibgate report --since 1d --until 2d
	assert_output --partial 'must be before --until'
}

@test "a cluster without slurmdbd is named as the cause" {
	stop_cluster
	start_cluster n1
	run -3 ibgate report
	assert_output --partial 'this cluster has no slurmdbd'
}

#!/usr/bin/env bats
# What a node offers to Prometheus, Nagios, a notify program and NHC.

load lib/harness

setup_file() {
	start_lab n1=h100
	start_cluster n1
	EXAMPLES=$(make -s -C "$BUILD_DIR" --eval "where: ; @echo \$(exampledir)" where)
	export EXAMPLES
}

get_metrics_file() {
	echo "$(get_state_directory n1)/n1.prom"
}

# configure_notify <SCRIPT: makes it the notify program, with no wait before a resume.
configure_notify() {
	{ echo '#!/bin/sh' && cat; } >"$BATS_TEST_TMPDIR/notify"
	chmod +x "$BATS_TEST_TMPDIR/notify"
	printf '[gate]\nnotify = %s\n' "$BATS_TEST_TMPDIR/notify" | write_config
}

repair_and_wait() {
	lab set n1 mlx5_3 plug
	run run_healthcheck n1
	lab clock n1 advance "$1"
	run run_healthcheck n1
}

@test "a real node_exporter serves the health check's metrics, which promtool accepts" {
	lab set n1 mlx5_0 counter symbol_error 3
	lab set n1 mlx5_0 temp 61
	run_healthcheck n1
	lab set n1 mlx5_3 unplug
	lab set n1 mlx5_9 width 2X
	run -2 run_healthcheck n1
	promtool check metrics <"$(get_metrics_file)"

	"${AS_NOBODY[@]}" prometheus-node-exporter --web.listen-address 127.0.0.1:9100 \
		--collector.disable-defaults --collector.textfile \
		--collector.textfile.directory "$(get_state_directory n1)" &>/dev/null 3>&- 4>&- &
	exporter=$!
	wait_until curl -sf --noproxy '*' http://127.0.0.1:9100/metrics
	run -0 curl -sf --noproxy '*' http://127.0.0.1:9100/metrics
	kill "$exporter"

	assert_line 'node_textfile_scrape_error 0'
	assert_line 'ibgate_verdict 2'
	assert_line 'ibgate_drained 1'
	assert_line --regexp '^ibgate_last_run_timestamp_seconds [1-9]'
	assert_line --regexp '^ibgate_finding\{code="link.down",far_end="leaf1 port [0-9]+",.*where="mlx5_3"\} 1$'
	assert_line --regexp '^ibgate_port_info\{port="mlx5_9",speed="NDR",.*width="2X"\} 1$'
	assert_line 'ibgate_port_width_lanes{port="mlx5_9"} 2'
	assert_line 'ibgate_port_rate_bytes_per_second{port="mlx5_0"} 5e+10'
	refute_line --partial 'ibgate_port_rate_bytes_per_second{port="mlx5_3"}'
	assert_line 'ibgate_port_events_total{counter="symbol_errors",end="node",port="mlx5_0"} 3'
	assert_line 'ibgate_temperature_celsius{device="mlx5_0",part="chip",sensor="asic"} 61'
}

@test "a gate that gives no verdict does not leave healthy metrics behind" {
	run_healthcheck n1
	write_config <<<'rate = fast'
	run -3 run_healthcheck n1
	grep -x 'ibgate_verdict 3' "$(get_metrics_file)"
	promtool check metrics <"$(get_metrics_file)"

	printf '[gate]\nmode = log\ntextfile = %s/ib.prom\n' "$BATS_TEST_TMPDIR" | write_config
	run_healthcheck n1
	write_config <<<'rate = fast'
	run -3 run_healthcheck n1
	run -0 cat "$BATS_TEST_TMPDIR/ib.prom"
	assert_line 'ibgate_verdict 3'
	refute_output --partial 'mode='
}

@test "the text file goes where the configuration says, or nowhere" {
	printf '[gate]\ntextfile = %s/ib-%%n.prom\n' "$BATS_TEST_TMPDIR" | write_config
	run_healthcheck n1
	grep -x 'ibgate_verdict 0' "$BATS_TEST_TMPDIR/ib-n1.prom"
	write_config <<<$'[gate]\ntextfile = none'
	run_healthcheck n1
	refute test -e "$(get_metrics_file)"
}

@test "the alert rules pass their tests, and use metrics that a node writes" {
	promtool test rules "$EXAMPLES/ibgate-rules.test.yml"
	run_healthcheck n1
	names=$(grep -oE 'ibgate_[a-z_]+' "$EXAMPLES/ibgate-rules.yml" | sed -E 's/_(sweep|quality)//' | sort -u)
	assert [ -n "$names" ]
	for name in $names; do
		grep -q "^# TYPE $name " "$(get_metrics_file)" || fail "no metric $name"
	done
}

@test "check --brief is one line with performance data" {
	run -0 on n1 ibgate check --brief
	assert_output 'IBGATE OK - 8 of 8 ports active | ports=8;;;0 active=8;;;0;8 down=0;;;0;8 degraded=0;;;0;8 lowest_rate_gbps=400;;;0'
	lab set n1 mlx5_3 unplug
	run -2 on n1 ibgate check --brief
	assert_output --regexp '^IBGATE CRITICAL - 7 of 8 ports active: mlx5_3 down \(Polling\) \| .* down=1;'
	run -3 ibgate check --brief
	refute_output --partial lowest_rate
	write_config <<<'rate = fast | slow'
	run -3 --separate-stderr on n1 ibgate check --brief
	assert_output --regexp '^IBGATE UNKNOWN - [^|]*ibgate.conf:1[^|]*$'
}

@test "notify hears of each drain, resume and hold, once" {
	configure_notify <<<"cat >>'$BATS_TEST_TMPDIR/events'"
	run_healthcheck n1
	for _ in 1 2 3 4; do
		lab set n1 mlx5_3 unplug
		run run_healthcheck n1
		run run_healthcheck n1
		repair_and_wait 30h
	done
	run cat "$BATS_TEST_TMPDIR/events"
	assert_json '[., inputs] | map(.event) | join(" ")' 'drain resume drain resume drain resume hold'
	output=${lines[0]}
	assert_json '[.node, .command, .findings[0].code, .reason[:19]]' \
		'["n1","healthcheck","link.down","ibgate: mlx5_3 down"]'
}

@test "a notify program that fails or hangs is logged, and the node is handled all the same" {
	configure_notify <<<'echo no route >&2; exit 7'
	lab set n1 mlx5_3 unplug
	run -2 run_healthcheck n1
	assert_drained n1
	assert_syslog n1 'notify.*status 7: no route'

	configure_notify <<<'exec sleep 600'
	repair_and_wait 11m
	assert_not_drained n1
	assert_syslog n1 'notify.*(in time|deadline|timed out)'
}

@test "the mail example sends the reason and the next step" {
	printf '#!/bin/sh\ncat >"%s/mail"\n' "$BATS_TEST_TMPDIR" >"$BATS_TEST_TMPDIR/sendmail"
	chmod +x "$BATS_TEST_TMPDIR/sendmail"
	configure_notify <<<"PATH='$BATS_TEST_TMPDIR':\$PATH exec '$EXAMPLES/notify-mail'"
	lab set n1 mlx5_3 unplug
	run -2 run_healthcheck n1
	run -0 cat "$BATS_TEST_TMPDIR/mail"
	assert_line --index 0 'To: root'
	assert_line --index 1 --partial 'Subject: [ibgate] drain n1: mlx5_3 down (Polling)'
	assert_line --partial '  Next: Reseat the cable'
}

# NHC evaluates what follows the first "||" in bash, and marks its own drains "NHC:".
run_nhc_line() {
	on n1 bash -c "$(sed -n 's/^\* || //p' "$EXAMPLES/nhc.conf")"
}

@test "the NHC line succeeds while it drains, and leaves NHC's own drain alone" {
	lab set n1 mlx5_3 unplug
	run_nhc_line
	assert_drained n1

	scontrol update NodeName=n1 State=DRAIN Reason='NHC: check_fs_mount: /home not mounted'
	lab set n1 mlx5_3 plug
	run_nhc_line
	lab clock n1 advance 11m
	run_nhc_line
	assert_drained n1 'NHC: *'
}

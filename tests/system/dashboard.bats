#!/usr/bin/env bats
# Each query of the Grafana dashboard, on a real Prometheus that scrapes the product's text files.

load lib/harness

setup_file() {
	start_lab n1=h100
	start_cluster n1
}

# query_prometheus EXPRESSION: prints the number of series in the result.
query_prometheus() {
	curl -sS --fail-with-body --noproxy '*' http://127.0.0.1:9090/api/v1/query \
		--data-urlencode "query=$1" | jq --exit-status '.data.result | length'
}

# They end with the sandbox.
start_monitoring() {
	cat >"$BATS_TEST_TMPDIR/prometheus.yml" <<-END
		scrape_configs:
		  - {job_name: node, scrape_interval: 200ms, static_configs: [{targets: ['127.0.0.1:9100']}]}
	END
	prometheus-node-exporter --web.listen-address 127.0.0.1:9100 --collector.disable-defaults \
		--collector.textfile --collector.textfile.directory "$(get_state_directory n1)" &>/dev/null 3>&- 4>&- &
	prometheus --web.listen-address 127.0.0.1:9090 --config.file "$BATS_TEST_TMPDIR/prometheus.yml" \
		--storage.tsdb.path "$BATS_TEST_TMPDIR/data" &>/dev/null 3>&- 4>&- &
	disown -a
}

@test "every query of the dashboard returns data for a node with a fault" {
	local queries query
	printf '[sweep]\ntextfile = %s/sweep.prom\n' "$STATE_DIR" | write_config
	lab set n1 mlx5_0 temp 61
	run_healthcheck n1
	start_monitoring
	wait_until assert_prints 1 query_prometheus ibgate_verdict

	lab set n1 mlx5_0 counter symbol_error 3
	lab set n1 mlx5_9 width 2X
	run -2 run_healthcheck n1
	run -2 on n1 ibgate sweep --quick

	mapfile -t queries < <(jq --raw-output '.panels[].targets[]?.expr' "$SOURCE_DIR/contrib/grafana/ibgate.json")
	assert [ "${#queries[@]}" -gt 20 ]
	for query in "${queries[@]}"; do
		wait_until assert_prints '[1-9]*' query_prometheus "${query//\$instance/127.0.0.1:9100}"
	done
}

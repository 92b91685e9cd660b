#!/usr/bin/env bats
# Port groups, warn, silences and a profile's mode, in the gate, the sweep and quality.

load lib/harness
load lib/gate
load lib/sweep

setup_file() {
	start_lab n1=single-edr n2=h100-storage spare=standby
	start_cluster n2
}

# configure_dgx LINE...: the node's profile, and these lines after it.
configure_dgx() {
	printf '%s\n' '[port_group storage]' 'devices = mlx5_1 mlx5_7' 'rate = 200' 'warn = *' \
		'[profile dgx]' 'nodes = n2' 'ports = 10' 'rate = 400' "$@" | write_config
}

configure_silence() {
	configure_dgx '[silence RT1]' 'nodes = n2' 'devices = mlx5_3' "until = $(date -u -d '+1 day' +%FT%TZ)"
}

print_telemetry() {
	echo timestamp,Node_GUID,Port_Number,node_description,phy_state,Link_speed_active,Active_FEC,Effective_BER
	echo "1767225600000000,0xa1,1,n2 $1,5,NDR,14,1e-9"
}

@test "a storage port that only warns drains nothing, whether it is down or its HCA is gone" {
	configure_dgx
	run -0 run_healthcheck n2
	lab set n2 mlx5_1 unplug
	run -0 run_prolog n2
	run -1 run_healthcheck n2
	lab set n2 mlx5_7 remove
	run -1 run_healthcheck n2
	assert_not_drained n2
	assert_syslog n2 'mlx5_1 down.*\(warn in port_group storage\)'
	run -1 on n2 ibgate check --json
	assert_json '[.findings[] | "\(.code) \(.override)"] | sort | join(", ")' \
		'adapter.unusable warn in port_group storage, link.down warn in port_group storage, node.ports_missing warn in port_group storage'

	lab set n2 mlx5_3 unplug
	run -2 run_healthcheck n2
	assert_drained n2 'ibgate: mlx5_3 down*'
}

@test "a silence resumes the node, is named in every output, and expires" {
	configure_dgx
	run -0 run_healthcheck n2
	lab set n2 mlx5_3 unplug
	run -2 run_healthcheck n2
	assert_drained n2
	configure_silence
	run -0 run_healthcheck n2
	check_after 6m n2
	# Further link-downs of the silenced port do not restart the wait.
	lab set n2 mlx5_3 plug
	run -0 run_healthcheck n2
	lab set n2 mlx5_3 unplug
	check_after 5m n2
	assert_not_drained n2

	run -0 on n2 ibgate check
	assert_line --regexp '^note +mlx5_3 down.*\(silence RT1\)'
	run -0 on n2 ibgate check --brief
	assert_output --partial '(silence RT1)'
	assert_syslog n2 'silence RT1'
	assert grep -q 'code="link.down",severity="note".*override="silence RT1"' "$(get_state_directory n2)/n2.prom"
	run ibgate fleet
	assert_output --regexp 'n2 .*silence'

	check_after 1d n2
	assert_drained n2 'ibgate: mlx5_3 down*'
}

@test "a profile's mode overrides that of [gate], in both directions" {
	configure_dgx 'mode = log'
	break_link n2
	run -2 run_healthcheck n2
	run -2 sweep --quick --drain
	assert_output --partial 'n2: not drained (mode = log)'
	assert_not_drained n2
	configure_dgx 'mode = drain' '[gate]' 'mode = log'
	run -2 run_healthcheck n2
	assert_drained n2
}

@test "sweep --drain and quality --drain obey warn and silences" {
	configure_silence
	lab set n2 mlx5_1 width 2X
	lab set n2 mlx5_3 width 2X
	run -1 sweep --quick --drain --json
	assert_json '[.findings[] | select(.override) | "\(.severity) \(.override)"] | unique | join(", ")' \
		'note silence RT1, warning warn in port_group storage'
	run -1 ibgate quality --drain - < <(print_telemetry mlx5_1)
	assert_output --partial 'port_group'
	run -0 ibgate quality --drain - < <(print_telemetry mlx5_3)
	assert_output --partial 'RT1'
	assert_not_drained n2

	run -2 ibgate quality --drain - < <(print_telemetry mlx5_4)
	assert_drained n2 'ibgate: held mlx5_4*'
}

@test "a remote drain is withheld if a PCI address may name the port" {
	configure_dgx '[port_group pci]' 'devices = 0000:40:00.0' 'warn = link.*'
	break_link n2
	run -2 --separate-stderr sweep --quick --drain --json
	assert_output --partial ambiguous_port
	assert_not_drained n2
	run -1 run_healthcheck n2
}

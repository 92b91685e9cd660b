#!/usr/bin/env bats
# 'ibgate config', drop-in files, and the complete configurations in the manual.

load lib/harness
load lib/check
load lib/findings

setup_file() {
	start_lab dgx001=h100-storage cpu001=single-edr roce001=roce-h100 hpc-1=azure-a100
}

teardown() {
	rm -rf "$CONFIG_FILE.d"
	finish_test
}

# install_example HEADING
install_example() {
	# shellcheck disable=SC2016 # the backquotes are Markdown
	sed -n "/^### $1/,/^\`\`\`\$/p" "$SOURCE_DIR/docs/configuration.md" | sed '1,/^```ini/d; $d' | write_config
	run -0 ibgate config --check
}

@test "the DGX example fails a rail at half speed, and only warns of a storage port" {
	install_example 'A DGX'
	run_check 0 dgx001
	assert_json '"\(.profile) \(.totals.active)"' 'dgx-h100 10'
	lab set dgx001 mlx5_7 speed EDR
	run_check 1 dgx001
	assert_findings 'link.slow mlx5_7'
	lab set dgx001 mlx5_3 speed HDR
	run_check 2 dgx001
	assert_findings 'link.slow mlx5_3, link.slow mlx5_7'
}

@test "the CPU cluster example only warns" {
	install_example 'A CPU cluster'
	run_check 0 cpu001
	lab set cpu001 mlx5_0 unplug
	run_check 1 cpu001
	assert_json '.findings[0] | "\(.code) \(.override)"' 'link.down warn in profile cpu'
}

@test "the RoCE example checks the named Ethernet ports" {
	install_example 'A RoCE cluster'
	for device in mlx5_{0,3,4,5,6,9,10,11}; do lab set roce001 "$device" mtu 4096; done
	run_check 0 roce001
	assert_json '"\(.profile) \(.totals.active)"' 'roce 8'
	lab set roce001 mlx5_3 unplug
	run_check 2 roce001
	assert_findings 'link.down mlx5_3'
}

@test "the cloud guest example passes its virtual functions, and fails a slow one" {
	install_example 'A cloud guest'
	run_check 0 hpc-1
	lab set hpc-1 mlx5_ib2 speed EDR
	run_check 2 hpc-1
	assert_findings 'link.slow mlx5_ib2'
}

@test "init gives slower ports a port group, whose rate is then enforced" {
	run -0 --separate-stderr on dgx001 ibgate init
	assert_line 'devices = 0000:29:00.0 0000:aa:00.0'
	write_config <<<"$output"
	run_check 0 dgx001
	run -0 on dgx001 ibgate config --json
	assert_json '[.settings[] | select(.key == "speed") | "\(.name) \(.value)"] | join(", ")' 'dgx001 NDR, dgx001-200G HDR'
	lab set dgx001 mlx5_1 speed EDR
	run_check 2 dgx001
}

@test "config prints each setting in force with its file and line, as a valid configuration" {
	cd "$BATS_TEST_TMPDIR"
	printf '%s\n' '[gate]' 'hold_after = 2' '[profile a]' 'nodes = n1' 'mode = log' '[profile b]' 'ports = 1' >conf
	mkdir conf.d
	printf '%s\n' '[gate]' 'hold_after = 4' '[silence s]' 'nodes = n2' 'until = 2999-01-01' >conf.d/a.conf
	run -0 ibgate config --node n1 conf
	assert_line --regexp '^hold_after = 4 +# conf.d/a.conf:2$'
	assert_line --regexp '^mode = log +# conf:5$'
	assert_line --regexp '^resume_after = 10m +# default$'
	refute_line --regexp '^\[(profile b|silence)'
	run -0 ibgate config --check - <<<"$output"
	run -0 ibgate config --node n2 conf
	assert_line --regexp '^\[silence s\] +# conf.d/a.conf:3$'
}

@test "--check needs no Slurm, accepts any owner, and exits 3 only for an error" {
	cd "$BATS_TEST_TMPDIR"
	printf '%s\n' '[silence old]' 'until = 2001-01-01' >conf
	chown 65534 conf
	run -0 env SLURM_CONF=/nowhere ibgate config --check conf
	assert_output --partial '[silence old] expired'
	printf '%s\n' '[profile all]' 'warn = link.donw' '[profile gpu]' >>conf
	run -3 ibgate config --check conf
	assert_output --partial "conf:4; did you mean 'link.down'?"
	assert_output --partial '[profile gpu] is hidden by [profile all]'
	run -3 ibgate config --check missing
}

@test "the gate reads drop-in files without ibgate.conf, under its ownership rule, and captures them" {
	on cpu001 mkdir "$CONFIG_FILE.d"
	on cpu001 tee "$CONFIG_FILE.d/a.conf" <<<$'[profile two]\nports = 2'
	run_check 2 cpu001
	on cpu001 ibgate capture "$BATS_TEST_TMPDIR/capture"
	run -2 ibgate check --from "$BATS_TEST_TMPDIR/capture"
	on cpu001 chmod g+w "$CONFIG_FILE.d/a.conf"
	run -3 on cpu001 ibgate check
	assert_output --partial 'ibgate.conf.d/a.conf: refused'
	on cpu001 chmod o+w "$CONFIG_FILE.d"
	run -3 on cpu001 ibgate check
	assert_output --partial 'ibgate.conf.d: refused'
	on cpu001 rm -r "$CONFIG_FILE.d"
}

@test "an option that would have no effect is rejected" {
	local arguments
	for arguments in 'explain --node n1' 'release --config x n1' 'quality --node n1 x' 'report --config x' \
		'job --node n1 1' 'check --from x --node n1'; do
		# shellcheck disable=SC2086 # the words are arguments
		run -3 ibgate $arguments
		assert_output --partial 'has no effect'
	done
	run -3 ibgate fleet --config x
	assert_output --partial 'add --live'
	run -3 ibgate fleet --node n1
	assert_output --partial '--node names the node of a --from file'
	run -3 ibgate history --node n2
	assert_output --partial 'this host has no history of n2'
}

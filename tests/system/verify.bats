#!/usr/bin/env bats
# 'ibgate verify' on the lab's fabric, with a stub for perftest.

load lib/harness
load lib/json
load lib/perftest

# A real sshd on n1, for --peer.
start_sshd() {
	local dir=$BATS_FILE_TMPDIR
	on n1 mkdir -p /run/sshd
	ssh-keygen -q -t ed25519 -N '' -f "$dir/key"
	echo "* $(<"$dir/key.pub")" >"$dir/known_hosts"
	on n1 "$(command -v sshd)" -f /dev/null -h "$dir/key" -E "$dir/sshd.log" \
		-o 'ListenAddress 127.0.0.1:2201' -o "PidFile $dir/sshd.pid" \
		-o "AuthorizedKeysFile $dir/key.pub" -o 'StrictModes no' 3>&- 4>&-
	cat >/etc/ssh/ssh_config <<-EOF
		Host n1
		Port 2201
		Host *
		HostName 127.0.0.1
		IdentityFile $dir/key
		UserKnownHostsFile $dir/known_hosts
		KexAlgorithms curve25519-sha256
	EOF
	wait_until test -s "$dir/sshd.pid"
}

setup_file() {
	printf 'mlx5_%d 1 0000:%s ib 4X HDR\n' 0 18:00.0 1 40:00.0 2 5e:00.0 >"$BATS_FILE_TMPDIR/three"
	printf 'mlx5_%d 1 0000:%s ib 4X HDR\n' 0 18:00.0 1 18:00.1 >"$BATS_FILE_TMPDIR/dual-port"
	start_lab "n1=$BATS_FILE_TMPDIR/three" "n2=$BATS_FILE_TMPDIR/dual-port"
	start_cluster n1 n2
	start_sshd
}

setup() {
	reset_fixtures
	install_perftest
	on n1 mkdir -p /run/sshd
}

assert_findings() {
	assert_json '[.findings[] | "\(.code) \(.where.name)"] | join("; ")' "$1"
}

@test "every port carries load to another HCA, and old errors do not count" {
	lab set n1 mlx5_1 counter symbol_error 9000
	run -0 on n1 ibgate verify --json --duration 10s
	assert_json '[.ports[] | [.name, .partner, .transmit_gbps, .physical_errors] | join(" ")] | join(", ")' \
		'mlx5_0 mlx5_1 193 0, mlx5_1 mlx5_0 193 0, mlx5_2 mlx5_0 193 0'
	assert_documented verify
	assert grep -q 'ib_read_bw --ib-dev=mlx5_2 .*--duration=5 ' "$STUB_DIR/calls"
}

@test "errors at the switch, a link-down and low bandwidth each fail the test" {
	fault_under_load n1 mlx5_2 peer-counter symbol_error +40
	run -2 on n1 ibgate verify --device mlx5_2
	assert_line --regexp '^FAIL  mlx5_2 symbol errors, leaf'
	assert_output --partial 'in 30s under load: 80 symbol errors at the switch'

	fault_under_load n1 mlx5_2 flap
	run -2 on n1 ibgate verify --json --device mlx5_2
	assert_findings 'link.flapping mlx5_2'

	rm "$STUB_DIR/on-load"
	echo '"n1 mlx5_2"' >"$STUB_DIR/slow"
	run -2 on n1 ibgate verify --json
	assert_findings 'verify.slow mlx5_2'
}

@test "a node with one HCA is not tested without a peer, and is with one" {
	run -3 on n2 ibgate verify --json
	assert_findings 'verify.untested mlx5_0; verify.untested mlx5_1'
	refute test -e "$STUB_DIR/calls"

	run -0 on n2 ibgate verify --json --peer n1
	assert_json '[.ports[].partner]' '["n1 mlx5_0","n1 mlx5_1"]'
	assert grep -q '^n1 ib_write_bw --ib-dev=mlx5_1' "$STUB_DIR/calls"

	run -3 on n1 ibgate verify --peer n1
	assert_output --partial 'peer n1 is this host'
	run -3 on n2 ibgate verify --peer down
	assert_output --partial 'ssh to down exited with 255'
}

@test "--release lifts a hold only after a pass, and never another's drain" {
	scontrol update nodename=n1 state=drain reason='ibgate: held mlx5_1 flapping'
	lab set n1 mlx5_1 width 1X
	run -2 on n1 ibgate verify --release
	assert_line --regexp '^FAIL  mlx5_1 1X<4X'
	lab set n1 mlx5_1 width 4X
	remove_perftest
	run -3 on n1 ibgate verify --release
	assert_output --partial 'ib_write_bw: No such file'
	assert_drained n1 'ibgate: held*'

	install_perftest
	run -0 on n1 ibgate verify --release
	assert_line 'n1 is released.'
	assert_not_drained n1

	scontrol update nodename=n1 state=drain reason='replace DIMM'
	run -3 on n1 ibgate verify --release
	assert_output --partial 'it is drained for another reason'
	assert_drained n1 'replace DIMM'
}

@test "it refuses to run beside a job" {
	local job
	job=$(submit_job -w n1 --wrap 'sleep 600')
	wait_until assert_prints RUNNING get_job_state "$job"
	run -3 on n1 ibgate verify
	assert_output --partial 'n1 is running a job'
	refute test -e "$STUB_DIR/calls"
}

@test "post-FEC errors at either end fail the test, and earlier ones do not" {
	lab set n1 mlx5_2 phy errors 500000
	run -0 on n1 ibgate verify --device mlx5_2

	fault_under_load n1 mlx5_2 phy errors 500000
	run -2 on n1 ibgate verify --device mlx5_2
	assert_output --regexp 'mlx5_2 high post-FEC BER.* at the HCA in 30s under load'

	echo "lab link $(lab where n1 mlx5_2) phy errors 500000" >"$STUB_DIR/on-load"
	run -2 on n1 ibgate verify --device mlx5_2
	assert_output --regexp 'mlx5_2 high post-FEC BER.* at the switch in 30s under load'
}

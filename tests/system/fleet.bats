#!/usr/bin/env bats
# The fleet report, from the controller, over ssh and from ibstat's output.

load lib/harness

# Each node has its own /run, which a reset empties.
make_sshd_directories() {
	local node
	for node in n1 n2 n3 bare blank; do on "$node" mkdir -p /run/sshd; done
}

# A real sshd on each node but "dead". The gate is not installed on "bare" and "blank".
start_ssh() {
	local dir=$BATS_FILE_TMPDIR port=2200 node
	make_sshd_directories
	ssh-keygen -q -t ed25519 -N '' -f "$dir/key"
	echo "* $(<"$dir/key.pub")" >"$dir/known_hosts"
	for node in n1 n2 n3 bare blank dead; do
		printf 'Host %s\nPort %d\n' "$node" $((++port)) >>"$dir/ssh_config"
		[[ $node != dead ]] || continue
		on "$node" "$(command -v sshd)" -f /dev/null -h "$dir/key" -E "$dir/sshd.log" \
			-o "ListenAddress 127.0.0.1:$port" -o "PidFile $dir/sshd.$node" \
			-o "AuthorizedKeysFile $dir/key.pub" -o 'StrictModes no' 3>&- 4>&-
		wait_until test -s "$dir/sshd.$node"
	done
	cat >>"$dir/ssh_config" <<-EOF
		Host *
		HostName 127.0.0.1
		IdentityFile $dir/key
		UserKnownHostsFile $dir/known_hosts
		HostKeyAlias lab
		KexAlgorithms curve25519-sha256
	EOF
	printf '[Main]\nssh_options: -F %s\n' "$dir/ssh_config" >"$dir/clush.conf"
	export CLUSTERSHELL_CFGDIR=$dir
}

setup_file() {
	start_lab n1=h100 n2=h100 n3=h100 bare=h100 blank=no-driver
	on blank mount -n --bind /dev/null "$SBINDIR/ibgate"
	on bare mount -n --bind /dev/null "$SBINDIR/ibgate"
	start_cluster --paper 2 n1 n2 n3
	start_ssh
}

setup() {
	reset_fixtures
	make_sshd_directories
}

run_healthchecks() {
	local node
	for node in n1 n2 n3; do run_healthcheck "$node" || true; done
}

collect_ibstat() {
	clush --nostdin "$@" "$(command -v ibstat)" 2>&1
}

# The CSV's columns up to the verdict, and then the reasons.
print_rows() {
	ibgate fleet --csv "$@" | cut -d , -f 1-7,10- | tr -d '"'
}

@test "the three sources give the same table for the same faults" {
	write_config <<-EOF
		[gate]
		init_grace = 0
		boot_grace = 0
		[profile h100]
		ports = 8
		rate = 400
	EOF
	run_healthchecks
	lab set n2 mlx5_3 unplug
	lab set n3 mlx5_9 width 2X
	run_healthchecks

	controller=$(print_rows 'n[1-3]')
	assert_equal "$(print_rows --live 'n[1-3]')" "$controller"
	assert_regex "$controller" 'n2,.*mlx5_3 down \(Polling\), leaf[0-9]+ port [0-9]+'

	# ibstat shows neither peer ports nor widths.
	collect_ibstat -w 'n[1-3]' >"$BATS_TEST_TMPDIR/ibstat"
	run print_rows --from "$BATS_TEST_TMPDIR/ibstat"
	assert_output - <<-EOF
		node,ports,active,down,degraded,lowest_rate_gbps,verdict,reason
		n1,8,8,0,0,400,healthy,
		n2,8,7,1,0,400,failed,mlx5_3 down (Polling)
		n3,8,8,0,1,200,failed,mlx5_9 200G<400G
	EOF
	assert_equal "$(sed -E 's/, leaf[0-9]+ port [0-9]+//; s/2X<4X/200G<400G/' <<<"$controller")" "$output"
}

@test "--live agrees with the controller on drains, the cap and since when" {
	write_config <<<$'[gate]\nmax_drained = 2'
	run_healthchecks
	for node in n1 n2 n3; do lab set "$node" mlx5_0 width 1X; done
	run_healthchecks
	lab set n1 mlx5_0 width 4X
	lab set n2 mlx5_0 width 4X
	scontrol update NodeName=n2 State=DRAIN 'Reason=ibgate: held for a test'
	run_healthchecks

	run -2 ibgate fleet --csv 'n[1-3]'
	assert_line --regexp '^n1,.*,warning,2.*waiting to resume'
	assert_line --regexp '^n2,.*,failed,2.*held for a test'
	assert_line --regexp '^n3,.*,failed,2.*drain limit reached'
	assert_equal "$(ibgate fleet --csv --live 'n[1-3]')" "$output"

	run -0 env SLURM_CONF=/nowhere ibgate fleet --json --live n1
	assert_json '.nodes[0] | [.drained, .since]' '[null,null]'
}

@test "a node is healthy from the moment that the gate resumes it" {
	write_config <<<$'[gate]\nresume_after = 1s'
	run_healthcheck n1
	lab set n1 mlx5_0 unplug
	run run_healthcheck n1
	lab set n1 mlx5_0 plug
	resumes() { run_healthcheck n1 || true; ! is_drained n1; }
	wait_until resumes
	run -0 ibgate fleet n1
}

@test "an idle node is healthy from the moment that a person resumes it" {
	run_healthcheck n1
	for command in 'scontrol update NodeName=n1 State=RESUME' 'ibgate release n1'; do
		scontrol update NodeName=n1 State=DRAIN Reason='ibgate: mlx5_0 down'
		$command
		run -0 ibgate fleet n1
	done
}

@test "a healthy partition is two lines, one request, and open to any user" {
	run_healthchecks
	before=$(cluster rpcs | get_lab_stat REQUEST_NODE_INFO)
	run -0 as_nobody ibgate fleet 'n[1-3]'
	assert_output - <<-EOF
		3 nodes checked: 3 healthy
		0 unreachable, 0 with down links, 0 with degraded links
	EOF
	assert_equal "$(cluster rpcs | get_lab_stat REQUEST_NODE_INFO)" $((before + 1))

	run -0 ibgate fleet --partition main --all
	assert_line --regexp '^n3 +8 +8 +0 +0 +400 healthy [0-9]'
	run -0 ibgate fleet --partition main --json n2 paper1
	assert_json '[.nodes[].node]' '["n2"]'
	run -3 ibgate fleet --partition mian
	assert_output --partial "partition 'mian' does not exist"
}

@test "nodes that never reported, stopped reporting or do not exist are not healthy" {
	run_healthcheck n1
	lab clock n2 step -3d
	run_healthcheck n2
	run -3 ibgate fleet --json 'n[1-4]'
	assert_json '[.nodes[] | .findings[0].code]' \
		'[null,"fleet.stale","fleet.never_reported","fleet.not_in_slurm"]'
	assert_json .totals.healthy 1
}

@test "an overwritten Comment is reported as such, until the summary is published again" {
	run_healthcheck n1
	scontrol update nodename=n1 comment='ticket 4711'
	run -3 ibgate fleet n1
	assert_output --partial 'Comment overwritten'
	refute_output --partial 'never reported'
	lab clock n1 advance 31h
	run_healthcheck n1
	assert_prints 'ticket 4711 ibgate{*' get_node_comment n1
}

@test "in saved ibstat output, a missing HCA and a bad line are both reported" {
	local file=$BATS_TEST_TMPDIR/ibstat.txt node
	for node in n1 n2; do on "$node" ibstat | sed "s/^/$node: /"; done >"$file"
	lab set n3 mlx5_3 remove
	on n3 ibstat | sed 's/^/n3: /' >>"$file"
	run -1 ibgate fleet --from "$file" --rate 400
	assert_line --regexp '^n3 .* 7 ports, but 2 similar nodes have 8'

	sed -i '1i [n4] Physical state: Polling' "$file"
	run -3 ibgate fleet --from "$file" --rate 400 --json
	assert_json '[.findings[0].code, .nodes[].verdict]' '["fleet.input_error","healthy","healthy","warning"]'
	assert_output --partial "$file:1: no node name in '[n4]'"
}

@test "the real output of ibstatus and ibv_devinfo is refused by name" {
	local tool
	for tool in ibstatus ibv_devinfo; do
		on n1 "$tool" >"$BATS_TEST_TMPDIR/output"
		run -3 ibgate fleet --from "$BATS_TEST_TMPDIR/output"
		assert_output "ibgate: $BATS_TEST_TMPDIR/output: this is $tool output: run ibstat"
	done
}

@test "a gate with a broken configuration is reported as without a verdict" {
	run_healthchecks
	write_config n1 <<<'rate = fast'
	run -3 run_healthcheck n1
	run -3 ibgate fleet --json n1
	assert_json '.nodes[0].findings[0].code' gate.config
	run -3 ibgate fleet --live n1
	assert_line --regexp '^n1 .* unknown '
}

@test "failed nodes that stay in service say why, and their switch is pointed out" {
	write_config <<<$'[gate]\nmax_drained = 1'
	write_config n3 <<<$'[gate]\nmode = log'
	run_healthchecks
	for node in n1 n2 n3; do lab set "$node" mlx5_0 width 1X; done
	run_healthchecks

	run -2 ibgate fleet --partition main
	assert_line --regexp '^ +not drained: drain limit reached$'
	assert_line --regexp '^ +not drained: mode = log$'
	assert_line --regexp '^Common cause: 3 of these 3 ports are on leaf[0-9]+$'
	assert_line '1 drained by the gate, 1 left in service by the drain limit'
}

@test "--live falls back on ibstat, and lists the node that it cannot reach" {
	lab set bare mlx5_3 width 1X
	run -2 ibgate fleet --live --rate 400 n1 bare dead
	assert_line --regexp '^bare +8 +8 +0 +1 +100 failed +- +mlx5_3 100G<400G$'
	assert_line --regexp '^dead +- .* unknown +- +no response$'
	assert_line '1 unreachable, 0 with down links, 1 with degraded links'
}

@test "--live fails a node whose ibstat shows none of its ports" {
	run -2 ibgate fleet --live --rate 400 --ports 8 --json blank
	assert_json '.nodes[0].totals | [.total, .down]' '[8,8]'
}

@test "--live gives up on a node that hangs, and shows progress only on a terminal" {
	kill -STOP "$(<"$BATS_FILE_TMPDIR/sshd.n1")"
	run env TERM=xterm script --quiet --return --command 'ibgate fleet --live --timeout 1 n1' /dev/null </dev/null
	kill -CONT "$(<"$BATS_FILE_TMPDIR/sshd.n1")"
	assert_equal "$status" 3
	assert_output --partial 'timed out'
	assert_output --partial $'\r0 of 1 nodes have responded'
}

@test "--live takes no host name for an option or an operator, and names what it lacks" {
	for name in '@all' 'n1!n2' '-oBatchMode=no'; do
		run -3 ibgate fleet --live -- "$name"
		assert_output --regexp 'not a host name|host list'
	done
	run -3 env PATH=/nowhere "$SBINDIR/ibgate" fleet --live n1
	assert_output --partial 'needs ClusterShell'
}

@test "gathered output of clush reads like the plain one, with its errors" {
	lab set bare mlx5_3 unplug
	run -2 ibgate fleet --from - --rate 400G --json < <(collect_ibstat -b -w n1,bare,dead)
	assert_json '[.nodes[] | [.node, .verdict, .totals.total]]' \
		'[["bare","failed",8],["dead","unknown",null],["n1","healthy",8]]'
}

@test "a node that was asked for and is not in the file is not passed over" {
	run -3 ibgate fleet --from - --rate 400 n1 n2 < <(on n1 ibstat | sed 's/^/n1.lab: /')
	assert_line '2 nodes checked: 1 healthy, 1 unknown'
	assert_line --regexp '^n2 .* no response$'
}

@test "colour is for terminals without NO_COLOR" {
	on n1 ibstat >"$BATS_TEST_TMPDIR/ibstat"
	report="ibgate fleet --rate 400 --from $BATS_TEST_TMPDIR/ibstat"
	run -0 env TERM=xterm NO_COLOR= script --quiet --return --command "$report" /dev/null </dev/null
	assert_output --partial $'\033[32m1 healthy'
	run -0 env TERM=xterm NO_COLOR=1 script --quiet --return --command "$report" /dev/null </dev/null
	refute_output --partial $'\033'
}

@test "--log-dir keeps every node of every run, and a failure to keep it is loud" {
	run_healthchecks
	logs=$BATS_TEST_TMPDIR/new/logs
	run -0 ibgate fleet --log-dir "$logs" n1
	run -0 ibgate fleet --log-dir "$logs" n1
	run -0 grep -hE '^n1 +8 +8' "$logs"/fleet-2*T*Z*.txt
	assert_equal "${#lines[@]}" 2

	run -3 ibgate fleet --log-dir /dev/null/logs n1
	assert_line '1 node checked: 1 healthy'
	assert_output --partial 'cannot write the report to --log-dir'
}

@test "options that contradict each other are refused" {
	run -3 ibgate fleet --live --from -
	run -3 ibgate fleet --csv --json
	run -3 ibgate fleet --from - --rate fast
	run -3 ibgate fleet --rate 400
	assert_output --partial 'add --from or --live'
}

@test "--live --config evaluates every node by a new file, shows the changes and changes nothing" {
	local new=$BATS_TEST_TMPDIR/new.conf
	printf '%s\n' '[profile one]' 'nodes = n1' 'ports = 8' '[profile staged]' 'nodes = n2' 'ports = 9' 'mode = log' >"$new"
	mkdir "$new.d"
	printf '%s\n' '[profile rest]' 'ports = 9' 'rate = 400' >"$new.d/rest.conf"
	run -2 ibgate fleet --live --config "$new" 'n[1-3]'
	assert_line '  healthy -> failed (2): n[2-3]'
	assert_line '  would be drained, subject to max_drained (1): n3'
	run -2 ibgate fleet --live --json --config "$new" n1,bare
	assert_json '[.nodes[] | "\(.node) \(.current_verdict) \(.verdict)"] | join(", ")' 'bare warning failed, n1 healthy healthy'
	assert_not_drained n3
	run -0 ibgate fleet --live 'n[1-3]'
}

#!/usr/bin/env bats
# ibgate doctor names each way in which the gate can be badly installed.

load lib/harness

setup_file() {
	start_lab n1=single-edr
	start_cluster --plugin --healthcheck 3600 --set HealthCheckNodeState=ANY,CYCLE n1
	cp -r "$CLUSTER_DIR/etc" "$BATS_FILE_TMPDIR/good"
}

setup() {
	reset_fixtures
	plugstack=$CLUSTER_DIR/etc/plugstack.conf
}

teardown() {
	cluster resume
	cp "$BATS_FILE_TMPDIR/good/plugstack.conf" "$plugstack"
	cmp -s "$BATS_FILE_TMPDIR/good/slurm.conf" "$CLUSTER_DIR/etc/slurm.conf" || configure_slurm
	finish_test
}

# configure_slurm [KEY=VALUE...]: the good configuration but for these. No value removes the key.
configure_slurm() {
	local setting file=$CLUSTER_DIR/etc/slurm.conf
	cp "$BATS_FILE_TMPDIR/good/slurm.conf" "$file"
	for setting; do
		sed -i "/^${setting%%=*}=/d" "$file"
		[[ $setting == *= ]] || echo "$setting" >>"$file"
	done
	scontrol reconfigure
}

# assert_doctor_findings CODE...: exactly these, apart from two that always hold here: the state directory
# is in memory, and ibgate watch is not running, which watch.bats tests.
assert_doctor_findings() {
	run on n1 ibgate doctor --json
	assert_json '[.findings[].code | ltrimstr("install.")] - ["state_volatile", "no_watch"] | join(" ")' "$*"
}

@test "a good installation has one finding in the lab: its state would not survive a reboot" {
	run -1 on n1 ibgate doctor
	assert_line --regexp "^Around jobs +healthy +required $PLUGIN"
	assert_line --regexp '^Access to umad +healthy +1 device'
	assert_output --partial 'state directory on tmpfs'
	assert_doctor_findings
}

@test "a health check that never runs, or skips drained nodes, fails" {
	configure_slurm HealthCheckInterval=0
	assert_doctor_findings no_health_check
	assert_failure 2

	configure_slurm "HealthCheckProgram=$SBINDIR/ibgate"
	assert_doctor_findings no_health_check

	configure_slurm HealthCheckNodeState=NONDRAINED_IDLE,ALLOC,MIXED,CYCLE
	assert_doctor_findings health_check_states
	assert_json '.findings[0].fault' 'drained nodes are not checked, so none resumes'
}

@test "a site's own health check passes only if it runs the gate" {
	script=$BATS_TEST_TMPDIR/check
	printf '#!/bin/sh\n# ibgate healthcheck\n' | install /dev/stdin "$script"
	configure_slurm "HealthCheckProgram=$script"
	assert_doctor_findings other_health_check

	echo 'ibgate healthcheck || true' >>"$script"
	assert_doctor_findings
}

# write_script PATH <LINES
write_script() {
	{ echo '#!/bin/bash' && cat; } | install -D /dev/stdin "$1"
}

@test "a site's scripts are followed to the gate, and a wrong path or a mere mention is no call" {
	cd "$BATS_TEST_TMPDIR"
	: >"$plugstack"
	write_script prolog.d/10-other <<<"rm -rf /tmp/job* # ibgate prolog"
	write_script inner <<<"$SBINDIR/ibgate-prolog"
	write_script prolog </dev/null
	ln -s "$SBINDIR/ibgate-epilog" 50-gate
	configure_slurm "Prolog=$PWD/prolog" "Epilog=$PWD/50-gate"

	# shellcheck disable=SC2016 # these are the scripts' own variables
	for line in '[ $# = 0 ] && "${IBGATE}"	prolog' "exec $PWD/inner"; do
		write_script prolog <<<"$line"
		assert_doctor_findings
	done
	for line in 'logger "ibgate prolog is off"' "run-parts $PWD/prolog.d/" "PATH=$SBINDIR $PWD/prolog" \
		'/opt/gone/ibgate prolog'; do
		write_script prolog <<<"$line"
		assert_doctor_findings no_prolog
	done
	assert_json '.findings[0].detail' "$PWD/prolog:2: there is no program /opt/gone/ibgate"

	ln -s "$SBINDIR/ibgate-prolog" prolog.d/50-gate
	for line in "run-parts $PWD/prolog.d/" "for part in \"$PWD/prolog.d\"/*; do \$part; done" \
		"run-parts \$(dirname \$0)/prolog.d" "run-parts \$0.d"; do
		write_script prolog <<<"$line"
		assert_doctor_findings
	done
	chmod 700 prolog
	run -3 on n1 "${AS_NOBODY[@]}" ibgate doctor
	assert_output --partial "only root can read $PWD/prolog"

	ln -sf "$SBINDIR/ibgate" prolog
	assert_doctor_findings no_prolog
	assert_output --partial 'is neither ibgate-prolog nor a link to it'
}

@test "NHC passes only if its own configuration runs the gate on this node, first and harmlessly" {
	cd "$BATS_TEST_TMPDIR"
	call="$SBINDIR/ibgate healthcheck"
	write_script sbin/nhc </dev/null
	write_script check <<<"exec $PWD/sbin/nhc -t 60"
	install -D /dev/stdin etc/nhc/other.conf <<<"* || $call || true"
	configure_slurm "HealthCheckProgram=$PWD/check"

	for target in '*' ' n? ' '/^n[0-9]+$/' '{n[1-4],m1}' '!login*'; do
		printf '* || export TS=1\ngpu* || check_nv\n%s || %s || :\n' "$target" "$call" >etc/nhc/nhc.conf
		assert_doctor_findings
	done
	while IFS='~' read -r lines detail; do
		printf '%b\n' "$lines" >etc/nhc/nhc.conf
		assert_doctor_findings other_health_check
		assert_output --partial "$detail"
	done <<-END
		 # * || $call || true~
		gpu* || $call || true~
		{n[2-4]} || $call || true~
		* || /opt/gone/ibgate healthcheck || true~nhc.conf:1: there is no program
		* || $call~nhc.conf:1: without '|| true'
		* || check_hw_ib 400\n* || $call || true~nhc.conf:2: NHC stops
	END

	for options in '-n other' "-a -c $PWD/etc/nhc/other.conf"; do
		write_script check <<<"$PWD/sbin/nhc $options"
		assert_doctor_findings
	done
}

@test "a slurm.conf that only SLURM_CONF leads to warns, since the health check never gets that" {
	doctor=(on n1 env "SLURM_CONF=$BATS_FILE_TMPDIR/good/slurm.conf" ibgate doctor)
	run "${doctor[@]}"
	refute_output --partial install.needs_slurm_conf

	echo nonsense >"$CLUSTER_DIR/etc/slurm.conf"
	run "${doctor[@]}"
	assert_output --partial install.needs_slurm_conf
}

@test "power saving that would leave a drained node off for ever warns" {
	saving=(SuspendProgram=/bin/true ResumeProgram=/bin/true SuspendTime=36000)
	configure_slurm "${saving[@]}"
	assert_doctor_findings power_saving

	configure_slurm "${saving[@]}" SlurmctldParameters=idle_on_node_suspend
	assert_doctor_findings
}

@test "a plugin that is optional, absent or for another release fails, also in an included file" {
	echo "include $BATS_TEST_TMPDIR/*.conf" >"$plugstack"
	echo "optional $PLUGIN" >"$BATS_TEST_TMPDIR/gate.conf"
	assert_doctor_findings plugin_optional
	assert_json '.findings[0].detail' "$BATS_TEST_TMPDIR/gate.conf:1"

	echo "required $BATS_TEST_TMPDIR/ibgate.so" >"$plugstack"
	assert_doctor_findings plugin_unusable

	gcc -shared -x c -o "$BATS_TEST_TMPDIR/ibgate.so" - <<<'const unsigned plugin_version = 0x150800;'
	assert_doctor_findings plugin_unusable
	assert_output --partial 'is for Slurm 21.08'

	echo "# required $PLUGIN" >"$plugstack"
	assert_doctor_findings no_prolog

	echo "include $plugstack" >"$plugstack"
	assert_doctor_findings plugstack_unread
}

@test "a plugin line that looks right, and that Slurm cannot use, fails" {
	for line in "Required $PLUGIN" $'\xef\xbb\xbf'"required $PLUGIN" "required $PLUGIN"$'\r' \
		"$PLUGIN" "required=$PLUGIN" "required \"$PLUGIN\""; do
		echo "$line" >"$plugstack"
		assert_doctor_findings plugstack_line
	done
}

@test "every line for the plugin counts, under any name; slurmd must have loaded it, and users be able to" {
	copy=$BATS_TEST_TMPDIR/lib/ibgate-22.05.so
	printf 'required %s\n' "$PLUGIN" "$copy" >"$plugstack"
	assert_doctor_findings plugin_unusable
	install -D "$PLUGIN" "$copy"
	assert_doctor_findings two_prologs

	echo "required $copy" >"$plugstack"
	assert_doctor_findings plugin_not_loaded
	chmod 700 "${copy%/*}"
	assert_doctor_findings plugin_not_loaded plugstack_unread
	assert_output --partial "cannot read $copy"
}

@test "Prolog and Epilog serve instead of the plugin, but not beside it" {
	configure_slurm "Prolog=$SBINDIR/ibgate-prolog"
	assert_doctor_findings two_prologs

	: >"$plugstack"
	assert_doctor_findings no_epilog

	configure_slurm "Prolog=$SBINDIR/*-prolog" "Epilog=$SBINDIR/ibgate-epilog"
	assert_doctor_findings
}

@test "each prolog setting that would hurt jobs warns" {
	configure_slurm PrologFlags=Alloc SchedulerParameters= JobRequeue=0 PrologEpilogTimeout=30
	assert_doctor_findings prolog_flags prolog_hold no_requeue prolog_timeout
	assert_failure 1
}

@test "a bad configuration fails, a node without a profile warns, and log mode is mentioned" {
	write_config <<<$'[gate]\nmod = log'
	assert_doctor_findings config
	assert_output --partial "$CONFIG_FILE:2"

	write_config <<<$'[gate]\nmode = log\n[profile other]\nnodes = n[2-9]\nports = 1'
	assert_doctor_findings no_profile log_mode
}

@test "a setting that names a file which cannot serve warns" {
	for setting in notify=/etc/passwd textfile=/gone/ib.prom textfile=/etc/ib.txt m_key_file=/gone; do
		printf '[gate]\n%s\n' "$setting" | write_config
		assert_doctor_findings config
		assert_failure 1
		assert_output --partial "${setting%=*}: "
	done
}

@test "a name that Slurm does not know fails" {
	run -2 on n1 ibgate doctor --json --node login1
	assert_json '.findings[0].code' install.unknown_node
}

@test "a state directory that is full, read-only or open to others fails" {
	fill_state n1
	assert_doctor_findings state_unusable
	repair_state n1
	make_state_read_only n1
	assert_doctor_findings state_unusable
	repair_state n1
	chmod 777 "$(get_state_directory n1)"
	assert_doctor_findings state_unusable
}

@test "a umad device that cannot be opened fails" {
	on n1 mv /dev/infiniband/umad0 /dev/infiniband/away
	run on n1 ibgate doctor --json
	on n1 mv /dev/infiniband/away /dev/infiniband/umad0
	assert_json '.findings[0].code' install.umad
}

@test "a stopped controller fails, and what depends on it is not called healthy" {
	cluster pause
	assert_doctor_findings controller
	assert_json '.checks[] | select(.check == "hooks") | .verdict' unknown
}

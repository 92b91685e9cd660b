#!/usr/bin/env bats
# The plugin, with scripts in place of the helper that go wrong in every way.

load lib/harness
load lib/jobs

setup_file() {
	start_cluster --plugin n{1..3}
}

# stub_helper <SCRIPT: what the helper does as a prolog.
stub_helper() {
	rm -f "$SBINDIR/ibgate"
	{
		# shellcheck disable=SC2016 # for the script to expand
		printf '#!/bin/bash\n[[ $1 == prolog ]] || exit 0\n'
		cat
	} | install /dev/stdin "$SBINDIR/ibgate"
}

is_logged() {
	print_slurmd_log "$1" | grep -E "error: .*$2"
}

@test "the plugin links libc alone, and exports only its hooks" {
	assert_equal "$(objdump -p "$PLUGIN" | awk '/NEEDED/ { print $2 }')" libc.so.6
	run nm --dynamic --defined-only --format just-symbols "$PLUGIN"
	assert_equal "$(grep -Ev '^(spank_)?plugin_' <<<"$output" | xargs)" \
		'slurm_spank_init slurm_spank_job_epilog slurm_spank_job_prolog slurm_spank_task_exit slurm_spank_task_post_fork'
}

@test "a missing helper is logged as an error, and the job starts" {
	rm "$SBINDIR/ibgate"
	run -0 cluster run srun --nodelist n1 true
	assert is_logged n1 'prolog cannot run: No such file or directory; the job starts unchecked'
	wait_until is_queue_empty
	assert is_logged n1 'epilog cannot run'
	assert_not_drained n1
}

@test "a helper that crashes or fails without a verdict is logged as an error, and the job starts" {
	stub_helper <<<'echo last words >&2; kill -SEGV $$'
	run -0 cluster run srun --nodelist n1 true
	assert is_logged n1 'last words'
	assert is_logged n1 'killed by signal 11; the job starts unchecked'

	stub_helper <<<'exit 127'
	run -0 cluster run srun --nodelist n1 true
	assert is_logged n1 'ended with status 127; the job starts unchecked'
	assert_not_drained n1
}

@test "a refusal stands when the helper then crashes, unless it was taken back" {
	stub_helper <<<'printf "refuse\nallow\n" >&3; kill -KILL $$'
	run -0 cluster run srun --nodelist n1 true

	stub_helper <<<'echo refuse >&3; kill -KILL $$'
	run ! cluster run srun --nodelist n1 true
	assert is_logged n1 'killed by signal 9; its refusal stands'
}

@test "a child that the helper leaves behind does not delay the job" {
	stub_helper <<<'sleep 600 & exit 0'
	run -0 cluster run srun --nodelist n1 true
	refute is_logged n1 'overran'
}

@test "no option or variable of the user's reaches the helper" {
	stub_helper <<-END
		{ echo "\$*"; tr '\0' '\n' </proc/\$\$/environ; } >"$BATS_TEST_TMPDIR/seen"
	END
	run -0 env SLURM_SPANK_X=1 SPANK_IBGATE=off _SLURM_SPANK_OPTION_ibgate_off=1 SLURMD_NODENAME=n2 \
		cluster run srun --nodelist n1 --comment 'mode = log' true
	assert assert_prints "prolog --plugin
PATH=/usr/sbin:/usr/bin:/sbin:/bin
SLURM_CONF=/etc/slurm/slurm.conf
SLURMD_NODENAME=n1
SLURM_JOB_ID=+([0-9])" cat "$BATS_TEST_TMPDIR/seen"

	run cluster run srun --help
	assert_equal "$(grep -o -- '--ibgate[a-z-]*' <<<"$output")" --ibgate-on-fault
}

@test "the helper reviews a batch script and a long step once each, as root, and cannot fail them" {
	rm -f "$SBINDIR/ibgate"
	install /dev/stdin "$SBINDIR/ibgate" <<-END
		#!/bin/bash
		[[ \$3 != --step ]] || echo "\$EUID \$SLURMD_NODENAME \$SLURM_JOB_ID \$EVIL" >>"$BATS_TEST_TMPDIR/steps"
		[[ \$3 != --step ]] || exit 2
		[[ \$1 == prolog ]] || exit 1
	END
	job=$(EVIL=1 as_nobody sbatch --parsable --output /dev/null --nodelist n1 --ntasks 2 \
		--wrap 'SLURMD_NODENAME=n2 srun sleep 1.1')
	wait_until assert_prints COMPLETED get_job_state "$job"

	assert_equal "$(paste -sd , "$BATS_TEST_TMPDIR/steps")" "0 n1 $job ,0 n1 $job "
	assert_not_drained n1
}

# Three cases at once, since each takes as long as the deadline.
@test "at the deadline a hung helper's job starts, a refusal stands, and an announced wait goes on" {
	stub_helper <<-'END'
		case $SLURMD_NODENAME in
		n1) sleep 600 ;;
		n2) echo refuse >&3; sleep 600 ;;
		n3) echo wait 60 >&3; sleep 27; exit 2 ;;
		esac
	END
	hung=$(submit_marker --nodelist n1)
	refused=$(submit_marker --nodelist n2)
	waited=$(submit_marker --nodelist n3)

	wait_until assert_prints COMPLETED get_job_state "$hung"
	assert is_logged n1 'overran its deadline; the job starts unchecked'
	wait_until is_drained n2
	assert is_logged n2 'overran its deadline; its refusal stands'
	wait_until is_drained n3
	refute is_logged n3 'overran'
	assert_equal "$(get_job_output "$refused")$(get_job_output "$waited")" ''
}

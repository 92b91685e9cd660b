#!/usr/bin/env bats
# The harness itself: what other tests rely on it for.

load lib/harness

setup_file() {
	start_lab n1=single-edr n2=single-edr
	write_config <<<'# first'
	start_cluster n1 n2
}

# build_with_sanitizers BODY: a program that runs the statements.
build_with_sanitizers() {
	printf '#include <stdlib.h>\nint main(int n, char **v) { %s; return 0; }\n' "$1" |
		gcc -fsanitize=address,undefined -x c -o "$BATS_TEST_TMPDIR/faulty" -
}

@test "the product is installed on every node" {
	on n1 test -x "$SBINDIR/ibgate"
	srun -w n2 test -x "$SBINDIR/ibgate"
}

@test "each node has its own configuration, which its running slurmd sees" {
	write_config n1 <<<'# only n1'
	remove_config n2
	assert_prints '# only n1' srun -w n1 cat "$CONFIG_FILE"
	srun -w n2 test ! -e "$CONFIG_FILE"
	reset_fixtures
	assert_prints '# first' on n2 cat "$CONFIG_FILE"
}

@test "each node has its own state directory" {
	srun -w n1 touch "$STATE_DIR/n1.json"
	assert [ -e "$(get_state_file n1)" ]
	assert_prints '' on n2 ls "$STATE_DIR"
}

@test "a state directory can be full, read-only or blocked, also under a running slurmd" {
	local write=(srun -w n1 timeout 0.5 cp /etc/passwd "$STATE_DIR")
	fill_state n1
	run -1 "${write[@]}"
	assert_output --partial 'No space left'
	make_state_read_only n1
	run -1 "${write[@]}"
	assert_output --partial 'Read-only'
	block_state n1
	run -124 "${write[@]}"
	repair_state n1
	srun -w n1 cp /etc/passwd "$STATE_DIR"
	assert [ -s "$(get_state_directory n1)/passwd" ]
}

@test "a reset ends jobs, resumes nodes and clears their comments" {
	local job
	job=$(submit_job -w n1 --wrap 'sleep 600')
	wait_until assert_prints RUNNING get_job_state "$job"
	assert_prints n1 get_job_nodes "$job"
	on n1 scontrol update NodeName=n1 State=DRAIN Reason='ibgate: a [b] c' Comment='two words'
	assert_drained n1 'ibgate: a \[b\] c'
	assert_prints 'two words' get_node_comment n1
	reset_fixtures
	is_in_service n1
	assert_prints '' get_node_reason n1
	assert_prints '' get_node_comment n1
	assert_prints CANCELLED get_job_state "$job"
}

@test "a leak in a process without environment or output fails the test" {
	build_with_sanitizers 'v[0] = malloc(99); v[0] = 0'
	run on n1 env -i "$BATS_TEST_TMPDIR/faulty"
	run -1 assert_no_sanitizer_report
	assert_output --partial '99 byte'
}

@test "undefined behaviour off the nodes fails the test too" {
	build_with_sanitizers 'n += 2147483647'
	run env -i "$BATS_TEST_TMPDIR/faulty"
	run -1 assert_no_sanitizer_report
	assert_output --partial 'signed-integer-overflow'
}

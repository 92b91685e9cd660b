# What every system test loads: "load lib/harness". docs/testing.md describes it.

if [[ -z ${SANITIZER_DIR:-} ]]; then
	echo "run system tests with tests/system/run, which installs the product in a sandbox" >&2
	exit 1
fi

bats_require_minimum_version 1.5.0
bats_load_library bats-support
bats_load_library bats-assert
for part in wait nodes slurm assert; do
	# shellcheck source=/dev/null
	source "${BASH_SOURCE[0]%/*}/$part.bash"
done

# So that other users can reach a test's files.
chmod a+rx "$BATS_RUN_TMPDIR"

# A healthy lab with no history, the file's first configuration, and an idle cluster.
reset_fixtures() {
	local node
	for node in $(list_lab_nodes); do repair_state "$node"; done
	if is_cluster_up; then cancel_jobs; fi
	if [[ -n $(list_lab_nodes) ]]; then lab reset; fi
	reset_config
	reset_state
	if is_cluster_up; then reset_nodes_in_slurm; fi
}

show_logs() {
	local node file
	for node in $(list_lab_nodes); do
		print_syslog "$node" | tail -n 15 | sed "s/^/syslog of $node: /"
	done
	is_cluster_up || return 0
	timeout 2 sinfo --list-reasons --format '%N %T %E'
	timeout 2 squeue --states all
	for file in "$CLUSTER_DIR"/log/slurm*.log; do
		tail -n 8 "$file" | sed "s|^|${file##*/}: |"
	done
}

# Nothing may send a vendor Set, or a Get that clears a register.
assert_no_lab_violation() {
	[[ -e ${LAB_DIR:-}/violations ]] || return 0
	cat "$LAB_DIR/violations" >&2
	rm "$LAB_DIR/violations"
	return 1
}

finish_test() {
	[[ -n ${BATS_TEST_COMPLETED:-} ]] || show_logs || true
	assert_no_lab_violation && assert_no_sanitizer_report
}

# A file that defines its own setup or teardown calls these itself.
setup() {
	reset_fixtures
}

teardown() {
	finish_test
}

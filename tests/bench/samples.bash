# Collects times in several blocks. A virtual machine's speed drifts, so a command and its reference
# must alternate.

# add_samples NAME RUNS COMMAND [HYPERFINE_OPTION...]: on the lab's node $SAMPLE_NODE, if that is set.
add_samples() {
	${SAMPLE_NODE:+on "$SAMPLE_NODE"} hyperfine --shell none --runs "$2" "${@:4}" \
		--export-json "$TMPDIR/times.json" "$3" >/dev/null 2>"$TMPDIR/errors" || {
		cat "$TMPDIR/errors" >&2
		return 1
	}
	jq '.results[0].times[]' "$TMPDIR/times.json" >>"$TMPDIR/$1.samples"
}

# get_median_ms NAME
get_median_ms() {
	jq --slurp 'sort | .[length / 2 | floor] * 100000 | round / 100' "$TMPDIR/$1.samples"
}

clear_samples() {
	rm -f "$TMPDIR"/*.samples
}

# measure_ms NODE RUNS COMMAND [HYPERFINE_OPTION...]: prints the median of one block, or fails if the
# command does.
measure_ms() {
	clear_samples
	SAMPLE_NODE=$1 add_samples single "${@:2}" && get_median_ms single
}

# compare_commands JOB SIZE COMMAND REFERENCE_NAME REFERENCE TARGET ROUNDS RUNS: prints a row. The exit
# status is a verdict, so the caller must have checked the result.
compare_commands() {
	local round
	clear_samples
	for ((round = 0; round < $7; round++)); do
		add_samples ours "$8" "$3" --ignore-failure
		add_samples reference "$8" "$5"
	done
	printf '%s\t%s\t%s\t%s\t%s\t%s\n' "$1" "$2" "$(get_median_ms ours)" "$4" "$(get_median_ms reference)" "$6"
}

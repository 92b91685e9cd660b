# For the tests of what the probe sees: "load lib/check".

# run_check STATUS NODE [OPTION...]: runs `check --json`, for assert_json and the two below.
run_check() {
	run "-$1" on "$2" ibgate check --json "${@:3}"
}

# assert_findings 'CODE PORT, CODE': all warnings and worse, in their order.
assert_findings() {
	assert_json '[.findings[] | select(.severity != "note") | [.code, .where.name // empty] | join(" ")] | join(", ")' "$1"
}

# assert_port NAME FILTER EXPECTED
assert_port() {
	assert_json ".ports[] | select(.name == \"$1\") | $2" "$3"
}

# assert_counts NODE NAME=COUNT...: what the lab has counted since it was last asked.
assert_counts() {
	local stats pair counted=()
	stats=$(lab stats "$1")
	for pair in "${@:2}"; do
		counted+=("${pair%=*}=$(get_lab_stat "${pair%=*}" <<<"$stats")")
	done
	assert_equal "${counted[*]}" "${*:2}"
}

reset_counts() {
	lab stats "$1" >/dev/null
}

# set_config NODE LINE...
set_config() {
	printf '%s\n' "${@:2}" | write_config "$1"
}

# For tests of 'ibgate sweep', which they run on the node n1.

sweep() {
	on n1 ibgate sweep "$@"
}

# assert_sweep_findings STATUS [OPTION...] <LINES: sweeps, and expects exactly these "CODE MESSAGE" lines.
assert_sweep_findings() {
	run "-$1" sweep --json "${@:2}" </dev/null
	assert_json '.findings[] | "\(.code) \(.message)"' "$(cat)"
}

assert_no_sweep_findings() {
	assert_sweep_findings 0 "$@" </dev/null
}

# Prints the LID of an extra host.
get_host_lid() {
	sweep --quick --json |
		jq --arg name "$1 mlx5_0" '.subnets[0].links[].ends[] | select(.name == $name) | .lid'
}

# Prints the directory in which n1 stores the sweeps of its one subnet.
get_sweep_directory() {
	echo "$(get_state_directory n1)"/sweeps/subnet-*
}

# Assertions about nodes, beside those of bats-assert.

# assert_drained NODE [REASON_PATTERN]
assert_drained() {
	assert_prints '*DRAIN*' get_node_state "$1" && assert_prints "${2:-ibgate: *}" get_node_reason "$1"
}

assert_not_drained() {
	local state
	state=$(get_node_state "$1")
	[[ -n $state && $state != *DRAIN* ]] ||
		fail "$1 should not be drained, but is '$state': $(get_node_reason "$1")"
}

# assert_syslog NODE REGEX
assert_syslog() {
	print_syslog "$1" | grep -E -- "$2" >/dev/null || fail "no line in the syslog of $1 matches: $2"
}

# refute_syslog NODE REGEX
refute_syslog() {
	local lines
	lines=$(print_syslog "$1")
	! grep -E -- "$2" <<<"$lines" || fail "the syslog of $1 should have no line that matches: $2"
}

# assert_json FILTER EXPECTED: what jq makes of the last "run".
assert_json() {
	assert_equal "$(jq --raw-output --compact-output "$1" <<<"$output")" "$2"
}

assert_no_sanitizer_report() {
	[[ -n $(ls -A "$SANITIZER_DIR") ]] || return 0
	cat "$SANITIZER_DIR"/*
	rm "$SANITIZER_DIR"/*
	fail "a sanitizer reported an error"
}

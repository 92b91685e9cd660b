# Waiting on conditions. The limit is generous: it only matters to a test that is about to fail.

# wait_until COMMAND...: repeats it until it succeeds, for at most $WAIT_LIMIT_S seconds.
wait_until() {
	local limit_s=${WAIT_LIMIT_S:-60} command_output
	local deadline=$((SECONDS + limit_s))
	until command_output=$("$@" 2>&1); do
		if ((SECONDS > deadline)); then
			printf 'timed out after %d s waiting for: %s\n%s\n' "$limit_s" "$*" "$command_output" >&2
			return 1
		fi
		sleep 0.1
	done
}

# assert_prints PATTERN COMMAND...: whether all that the command prints matches the shell pattern.
assert_prints() {
	local actual
	actual=$("${@:2}")
	# shellcheck disable=SC2053 # the expected value is a pattern
	[[ $actual == $1 ]] && return
	printf 'command  : %s\nexpected : %s\nactual   : %s\n' "${*:2}" "$1" "$actual" >&2
	return 1
}

# Evaluating a node as time passes, with a history and without Slurm.

# configure_log_mode [LINE...]: log mode everywhere, and these lines after it.
configure_log_mode() {
	printf '%s\n' '[gate]' 'mode = log' 'publish = no' "$@" | write_config
}

# configure_profile LINE...: the same, with a profile for every node.
configure_profile() {
	configure_log_mode '[profile all]' "$@"
}

# record_check NODE [DURATION]: lets that time pass, and has a health check record what it sees.
record_check() {
	[[ -z ${2:-} ]] || lab clock "$1" advance "$2"
	run_healthcheck "$1" >/dev/null || (($? <= 3))
}

# assert_check_findings NODE [FINDING...]: "ibgate check" finds just these, each as "SEVERITY CODE PORT".
# shellcheck disable=SC2034 # assert_json reads the output
assert_check_findings() {
	output=$(on "$1" ibgate check --json | jq --compact-output '{findings}')
	assert_json '.findings[] | [.severity, .code, .where.name // empty] | join(" ")' \
		"$(printf '%s\n' "${@:2}")"
}

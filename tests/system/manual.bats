#!/usr/bin/env bats
# The manual, the man pages and the completion say what the code does.

load lib/harness

commands() {
	ibgate --help | sed -n 's/^  \([a-z]\+\) .*/\1/p'
}

options_in() {
	sed 's/\\-/-/g' | { grep -o -- '--[a-z][a-z-]*' || true; } | sort -u
}

# man_section PAGE HEADING_REGEX
man_section() {
	sed -nE "/^\.S[HS] $2( |\$)/,/^\.S[HS] /p" "$SOURCE_DIR/docs/man/$1.in"
}

@test "the page of findings has each finding's row, and no other" {
	diff <(ibgate explain --json | jq -r '.kinds[] | "| `\(.code)` | \(.severity) | \(.meaning) | \(.next_step) |"') \
		<(grep -E '^\| `[a-z_]+\.' "$SOURCE_DIR/docs/findings.md")
}

@test "the generated tables of findings and keys are current: run 'make update-docs'" {
	local page
	for page in "$SOURCE_DIR"/docs/{configuration.md,findings.md,man/ibgate.conf.5.in}; do
		assert grep -q 'generated: ' "$page"
		"$BUILD_DIR/docs/generate_tables" "$page" | diff "$page" -
	done
}

@test "the man page has each command and its options, and no other" {
	local command
	diff <(commands) <(sed -n 's/^\.SS \([a-z]*\).*/\1/p' "$SOURCE_DIR/docs/man/ibgate.8.in")
	for command in $(commands); do
		diff <({ man_section ibgate.8 OPTIONS && ibgate "$command" --usage; } | options_in) \
			<({ man_section ibgate.8 OPTIONS && man_section ibgate.8 "$command"; } | options_in)
	done
}

@test "each option that the manual gives to a command exists" {
	local command used checked=0
	for command in $(commands); do
		used=$(grep -ohE "ibgate $command [^|#\`>]*" "$SOURCE_DIR"/{README.md,docs/*.md} | options_in)
		assert_equal "$command: $(comm -23 <(echo "$used") <(ibgate "$command" --usage | options_in))" "$command: "
		checked=$((checked + $(wc -w <<<"$used")))
	done
	assert [ "$checked" -gt 10 ]
}

@test "each link in the manual leads to a file, and the README lists every page" {
	local page target
	for page in "$SOURCE_DIR"/{README.md,docs/*.md}; do
		while read -r target; do
			assert [ -e "${page%/*}/$target" ]
		done < <(grep -oE '\]\([^)#:]+[)#]' "$page" | sed 's/^](//; s/.$//')
		[[ $page != */docs/* ]] || assert grep -qF "(docs/${page##*/})" "$SOURCE_DIR/README.md"
	done
}

@test "the example configuration is valid with its settings switched on" {
	sed -E 's/^#([^ ])/\1/' "$SOURCE_DIR/conf/ibgate.conf" | write_config
	run -0 ibgate check --node cpu001
	assert_output --partial no-infiniband
}

# completions WORD...
completions() {
	COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
	_ibgate ibgate "${!#}"
	echo "${COMPREPLY[*]}"
}

@test "bash completes commands, options and finding codes" {
	# shellcheck source=/dev/null
	source "$SOURCE_DIR/contrib/completion/ibgate"
	assert_prints 'healthcheck history' completions ibgate h
	assert_prints '--quick' completions ibgate sweep --q
	assert_prints 'link.narrow' completions ibgate explain link.na
	assert_prints 'doctor' completions ibgate help d
	assert_prints '--version' completions ibgate --v
	assert_prints '' completions ibgate explain --config l
}

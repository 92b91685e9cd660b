# Compares JSON output with docs/json.md: "load lib/json".

print_json_section() {
	sed -n "/^## $1\$/,/^## /p" "$SOURCE_DIR/docs/json.md"
}

list_quoted_names() {
	tr '`' '\n' | grep -xE '[a-z0-9_]+' | sort -u
}

# assert_documented SECTION, of the last "run". Members that start with "Only" need not be there.
assert_documented() {
	local printed named promised
	printed=$(jq --raw-output '.. | objects | keys[]' <<<"$output" | sort -u)
	named=$({ print_json_section 'Every command' && print_json_section "$1"; } | list_quoted_names)
	promised=$(print_json_section "$1" | grep '^| `' | grep -v '| Only ' | cut -d '|' -f 2 | list_quoted_names)
	assert [ -n "$promised" ]
	assert_equal "$1, undocumented: $(comm -23 <(echo "$printed") <(echo "$named") | xargs)" "$1, undocumented: "
	assert_equal "$1, not printed: $(comm -13 <(echo "$printed") <(echo "$promised") | xargs)" "$1, not printed: "
	assert_json .schema 1
}

#!/usr/bin/env bats
# The source tree has the layers that the architecture page describes.

load lib/harness

# list_directories [REGEX]: the directories in the page's table whose description matches.
list_directories() {
	# shellcheck disable=SC2016 # the backquotes are Markdown
	sed -n '/^## Directories/,/^## /s/^| `\([a-z_/]*\)` .*'"${1:-}"'.*/\1/p' "$SOURCE_DIR/docs/architecture.md"
}

# list_included_directories DIRECTORY
list_included_directories() {
	grep -shoP '^#include "\K[a-z_/]+(?=/\w+\.h")' "$SOURCE_DIR/helper/$1"/*.[ch] | sort -u
}

@test "each directory includes only those above it on the architecture page" {
	local directory above=()
	for directory in $(list_directories); do
		above+=("$directory")
		assert_equal "$directory: $(list_included_directories "$directory" |
			grep -vxFf <(printf '%s\n' "${above[@]}"))" "$directory: "
	done
	assert_equal "${#above[@]}" "$(find "$SOURCE_DIR/helper" -mindepth 2 -name Makemodule.am | wc -l)"
}

@test "a pure directory does no I/O and reads no clock" {
	local directories directory
	mapfile -t directories < <(list_directories 'Pure\.')
	assert [ "${#directories[@]}" -ge 4 ]
	for directory in "${directories[@]}"; do
		refute grep -E '#include <(stdio|unistd|fcntl|time|syslog)\.h>' "$SOURCE_DIR/helper/$directory"/*.[ch]
		assert_equal "$directory: $(grep -hE '^#include "(util|mad|node/probe|output|cli)/' \
			"$SOURCE_DIR/helper/$directory"/*.[ch] |
			grep -vE '"util/(alloc|error|string_util|timestamp|units)\.h"')" "$directory: "
	done
}

# The linker takes the first definition from an archive, and reports no second one.
@test "no two modules define the same symbol" {
	run -0 nm --extern-only --defined-only --just-symbols "$BUILD_DIR"/lib{ibgate,tools}.a
	assert_line check_pkeys
	assert_equal "$(grep -E '^[a-z][a-z0-9_]*$' <<<"$output" | sort | uniq --repeated)" ''
}

@test "ibgate links only the libraries that a prolog needs beside ibgate watch" {
	run -0 objdump -p "$SBINDIR/ibgate"
	assert_equal "$(awk '/NEEDED/ { print $2 }' <<<"$output" | cut -d. -f1 |
		grep -vxE 'lib(c|m|dl|pthread|asan|ubsan)' | sort | xargs)" 'libibumad libinih libjansson'
}

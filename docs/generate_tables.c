/*
 * generate_tables FILE: prints a Markdown or man page with its generated blocks rebuilt from the
 * program's tables. A block starts at a comment "generated: keys SECTION" or "generated: findings
 * CATALOG", and ends at a comment "end of generated".
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "config/sections.h"
#include "findings/finding.h"
#include "paths.h"
#include "util/string_util.h"

static const struct catalog_row {
	const char *file;
	const char *code;
	enum severity severity;
	const char *meaning;
	const char *next_step;
} catalog_rows[] = {
#define FINDING(id, code, severity, meaning, next_step) \
	{ __FILE_NAME__, code, SEVERITY_##severity, meaning, next_step },
#include "findings/catalog/all.def"
};

static bool print_findings(const char *catalog)
{
	char file[NAME_SIZE];
	bool found = false;

	TEXT_SET(file, "%s.def", catalog);
	puts("| Code | At worst | Meaning | Next step |\n| --- | --- | --- | --- |");
	for (size_t i = 0; i < ARRAY_SIZE(catalog_rows); i++) {
		const struct catalog_row *row = &catalog_rows[i];

		if (strcmp(row->file, file) != 0)
			continue;
		printf("| `%s` | %s | %s | %s |\n", row->code, severity_names[row->severity],
		       row->meaning, row->next_step);
		found = true;
	}
	return found;
}

/* The output must not depend on the prefix that this build was configured with. */
static char *format_default(const char *text, const char *state_directory)
{
	return text_starts_with(text, STATE_DIRECTORY)
		       ? xasprintf("%s%s", state_directory, text + strlen(STATE_DIRECTORY))
		       : xstrdup(text);
}

static void print_markdown_keys(const struct key *keys)
{
	printf("| Key | %s | Meaning |\n| --- | --- | --- |\n",
	       keys->example ? "Example" : "Default");
	for (const struct key *key = keys; key->name; key++) {
		const char *text = key->example ? key->example : key->default_text;
		char *value = text ? format_default(text, "/var/lib/ibgate") : nullptr;

		printf(value ? "| `%s` | `%s` | %s |\n" : "| `%s` | %s | %s |\n", key->name,
		       value ? value : "unset", key->description);
		free(value);
	}
}

/* Backquoted text becomes bold, and its hyphens become minus signs. */
static void print_roff(const char *text)
{
	bool is_literal = false;

	for (; *text; text++) {
		if (*text == '`')
			fputs((is_literal = !is_literal) ? "\\fB" : "\\fR", stdout);
		else if (*text == '-' && is_literal)
			fputs("\\-", stdout);
		else
			putchar(*text);
	}
	putchar('\n');
}

static void print_man_keys(const struct key *keys)
{
	for (const struct key *key = keys; key->name; key++) {
		char *value = format_default(key->default_text ?: "", "@statedir@");
		char *tag = xasprintf("`%s%s%s`", key->name, *value ? " = " : "", value);
		char *example = xasprintf("Example: `%s`", key->example ?: "");

		puts(".TP");
		print_roff(tag);
		print_roff(key->description);
		if (key->example)
			print_roff(example);
		free(example);
		free(tag);
		free(value);
	}
}

static bool print_keys(const char *name, bool is_markdown)
{
	const struct section *section = config_sections;

	while (section->name && strcmp(section->name, name) != 0)
		section++;
	if (!section->name)
		return false;
	for (const struct key *key = section->keys; key->name; key++) {
		if (!key->description) {
			fprintf(stderr, "key '%s' in [%s] has no description\n", key->name, name);
			return false;
		}
	}
	(is_markdown ? print_markdown_keys : print_man_keys)(section->keys);
	return true;
}

static bool print_page(struct input *input, struct error *error)
{
	bool in_block = false;
	char *line;

	while (input_read_line(input, &line, error)) {
		char kind[16];
		char name[32];

		if (!line)
			return !in_block || input_set_error(input, error, "unterminated block");
		in_block = in_block && !strstr(line, "end of generated");
		if (in_block)
			continue;
		puts(line);
		in_block = sscanf(line, "%*s generated: %15s %31s", kind, name) == 2;
		if (in_block && !(strcmp(kind, "keys") == 0 ? print_keys(name, *line == '<')
							    : print_findings(name)))
			return input_set_error(input, error, "cannot generate %s %s", kind, name);
	}
	return false;
}

int main(int argc, char **argv)
{
	struct error error;
	struct input *input = input_open(argc > 1 ? argv[1] : "-", MEBIBYTE, &error);
	const bool ok = input && print_page(input, &error);

	input_close(input);
	if (!ok)
		fprintf(stderr, "%s\n", error.message);
	return ok && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

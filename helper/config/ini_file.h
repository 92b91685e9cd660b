/* Parses an INI file into section headers and complete assignments. */
#ifndef IBGATE_CONFIG_INI_FILE_H
#define IBGATE_CONFIG_INI_FILE_H

#include "util/line_reader.h"

enum ini_kind {
	/* `name` is the text between the brackets, truncated to 49 bytes by libinih. */
	INI_SECTION,
	INI_ASSIGNMENT,
	/* A title or a syntax error. `name` is the whole line. */
	INI_TEXT,
};

struct ini_entry {
	enum ini_kind kind;
	size_t line;
	char *name;
	/* Without comments. Continuation lines are joined with a space. */
	char *value;
	bool continued;
};

struct ini_entries {
	struct ini_entry *items;
	size_t count;
};

/* Appends to `entries`, which the caller frees also on failure. */
bool ini_entries_read(struct input *input, struct ini_entries *entries, struct error *error);
void ini_entries_free(struct ini_entries *entries);

#endif

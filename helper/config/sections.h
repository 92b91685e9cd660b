/* The sections of ibgate.conf, and the parser that applies a file to a struct config. */
#ifndef IBGATE_CONFIG_SECTIONS_H
#define IBGATE_CONFIG_SECTIONS_H

#include "config/config.h"
#include "config/keys.h"
#include "util/line_reader.h"

enum section_id {
	SECTION_GATE,
	SECTION_LIMITS,
	SECTION_SWEEP,
	SECTION_QUALITY,
	/* These are named: each header starts a new instance. */
	SECTION_PROFILE,
	SECTION_PORT_GROUP,
	SECTION_SILENCE,
};

struct section {
	const char *name;
	const struct key *keys;
	/* Of its struct within struct config, unless it is named. */
	size_t offset;
	bool is_named;
};

/* Indexed by enum section_id. Ends with a zeroed row. */
extern const struct section config_sections[];

/* A header or an assignment, as it was read. */
struct setting {
	enum section_id section;
	/* The index of a named section among those of its kind. */
	size_t instance;
	/* Null for a header. */
	const struct key *key;
	/* The value with its quotes, or the header's name. */
	char *text;
	const char *file;
	size_t line;
};

/* Applies one file on top of `config`. Call config_finish() after the last. */
bool config_apply_file(struct config *config, struct input *input, struct error *error);
/* Checks what spans files, and gives each profile the port groups and silences. */
bool config_finish(struct config *config, struct error *error);
/* Both of the above, for a configuration that is one file. */
bool config_read(struct config *config, struct input *input, struct error *error);

/* Returns the last assignment of `key` in an unnamed section, or in the last named one, or null. */
const struct setting *config_find_setting(const struct config *config, enum section_id section,
					  const struct key *key);
/* Returns the lines of one file that is equivalent to all that were read. The caller frees them. */
struct string_list config_serialize(const struct config *config);

#endif

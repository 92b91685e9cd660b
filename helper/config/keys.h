/* The keys of the configuration: one table a section, and one parser a type of value. */
#ifndef IBGATE_CONFIG_KEYS_H
#define IBGATE_CONFIG_KEYS_H

#include <stddef.h>

#include "util/error.h"

struct key;

/* The text has no quotes, comment or outer white space. */
typedef bool value_parser(const struct key *key, const char *text, void *value,
			  struct error *error);

struct key {
	const char *name;
	value_parser *parse;
	/* Into the section's struct. */
	size_t offset;
	/* The default, as a user would write it, or null for zero. */
	const char *default_text;
	/* Bounds for numbers, and for durations in seconds. None if max is 0. */
	double min;
	double max;
	/* For parse_choice_value: the names in the enum's order, then null. */
	const char *const *choices;
	/* The value may continue on indented lines, and keeps its quotes for the parser. */
	bool is_list;
	bool repeats;
	bool is_required;
	/* For a list whose absence means "all". */
	bool rejects_empty;
	/* The reason for an upper bound that users are likely to exceed. */
	const char *max_reason;
	/* For the manual, in a section whose keys have no defaults. */
	const char *example;
	/* For the manual: sentences, with literals in backquotes. Run `make update-docs`. */
	const char *description;
};

/* Each ends with a zeroed row. */
extern const struct key gate_keys[];
extern const struct key limits_keys[];
extern const struct key sweep_keys[];
extern const struct key quality_keys[];
extern const struct key profile_keys[];
extern const struct key port_group_keys[];
extern const struct key silence_keys[];

/* Indexed by enum gate_mode, then null. */
extern const char *const gate_mode_names[];

value_parser parse_bool_value;       /* bool */
value_parser parse_choice_value;     /* an enum */
value_parser parse_count_value;      /* uint32_t */
value_parser parse_real_value;       /* double */
value_parser parse_seconds_value;    /* int64_t */
value_parser parse_ms_value;         /* int64_t */
value_parser parse_node_limit_value; /* struct node_limit */
value_parser parse_path_value;       /* char[SETTING_PATH_SIZE]: absolute, or empty for "none" */
value_parser parse_rate_value;       /* uint32_t, in Mb/s, from "400", "400G" or "400 Gb/s" */
value_parser parse_nodes_value;      /* struct hostset *, null for ALL */
value_parser parse_globs_value;      /* struct string_list */
value_parser parse_selectors_value;  /* struct string_list */

/* Sets the error for a text that is none of the names, and returns false. */
bool set_choice_error(const char *text, const char *const *names, size_t count,
		      struct error *error);

#endif

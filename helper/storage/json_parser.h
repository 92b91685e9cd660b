/*
 * Parses JSON within a memory limit. A limit on the input's size is not enough: jansson's tree
 * takes up to 80 times the bytes of the text.
 */
#ifndef IBGATE_STORAGE_JSON_PARSER_H
#define IBGATE_STORAGE_JSON_PARSER_H

#include <jansson.h>

/* The heap memory that one parsed document may take. */
constexpr int JSON_TREE_MIB_MAX = 1024;

/*
 * Like json_loadb(). On failure cause->text names the cause and cause->line is at least 1, also if
 * the memory limit is exceeded. cause may be null. Thread-safe.
 */
json_t *json_parse_bounded(const char *text, size_t size, size_t flags, json_error_t *cause);
/* The same with another limit. */
json_t *json_parse_within(size_t max_mib, const char *text, size_t size, size_t flags,
			  json_error_t *cause);

#endif

/* Lists in the configuration. */
#ifndef IBGATE_CONFIG_STRING_LIST_H
#define IBGATE_CONFIG_STRING_LIST_H

#include "config/profile.h"
#include "util/error.h"

/*
 * Splits at commas, semicolons and spaces, except within brackets and quotes. A range that no glob
 * could mean, as in leaf[01-12], is expanded like a host list.
 */
bool string_list_parse(const char *text, struct string_list *list, struct error *error);
/* The same for items without spaces. Ignores quotes, which may surround the whole list. */
bool string_list_parse_unquoted(const char *text, struct string_list *list, struct error *error);
/* Returns a copy with a space for each quote. The caller frees it. */
char *copy_without_quotes(const char *text);
void string_list_free(struct string_list *list);

#endif

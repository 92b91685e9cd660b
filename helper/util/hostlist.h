/* Slurm's host lists, such as "gpu[001-128],rack[1-4]n[01-16]". None of this needs a slurm.conf. */
#ifndef IBGATE_UTIL_HOSTLIST_H
#define IBGATE_UTIL_HOSTLIST_H

#include <stddef.h>

#include "util/error.h"

/* A list with more names is rejected. */
constexpr int HOSTS_MAX = 1000 * 1000;

struct hostset;

/* Commas or white space separate the names. Ranges are not expanded. An empty list is an error. */
struct hostset *hostset_parse(const char *text, struct error *error);
bool hostset_contains(const struct hostset *hosts, const char *name);
/* Accepts null. */
void hostset_free(struct hostset *hosts);

/* For a single lookup in a list from Slurm. Both are false if `list` is invalid or empty. */
bool hostlist_contains(const char *list, const char *name);
bool hostlist_excludes(const char *list, const char *name);

struct host_names {
	char **items;
	size_t count;
};

/* Every name once, in natural order (n2 before n10). */
struct host_names hostset_expand(const struct hostset *hosts);
void host_names_free(struct host_names *names);

/* "n[1-3,7]" from names in any order. The caller frees it. */
char *hostlist_from_names(const char *const *names, size_t count);

#endif

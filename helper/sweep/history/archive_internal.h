/* Shared by archive.c and archive_intervals.c. */
#ifndef IBGATE_SWEEP_HISTORY_ARCHIVE_INTERNAL_H
#define IBGATE_SWEEP_HISTORY_ARCHIVE_INTERNAL_H

#include "storage/document.h"
#include "sweep/history/archive.h"

/* Returns the sorted paths of entries that start with `prefix`; none if `directory` is missing. */
char **list_directory(const char *directory, const char *prefix, struct error *error);

/* The number of the newest sweep that has a file, or zero. */
uint64_t periods_get_last_number(const struct archive *archive);
bool periods_save(const struct archive *archive, const struct periods *periods,
		  struct error *error);
bool periods_prune(const struct archive *archive, int64_t now_s, int64_t keep_s,
		   struct error *error);

#endif

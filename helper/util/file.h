/* The program's own files, and sysfs. For users' files, see line_reader.h. */
#ifndef IBGATE_UTIL_FILE_H
#define IBGATE_UTIL_FILE_H

#include <sys/types.h>

#include "util/error.h"

enum durability {
	/* Readers never see a partial file, but a power loss may restore the old contents. */
	WRITE_ATOMIC,
	/* Also calls fsync(). */
	WRITE_DURABLE,
};

/* Writes a hidden temporary file beside `path` and renames it. Follows no symlink at `path`. */
bool file_replace(const char *path, const void *data, size_t size, mode_t mode,
		  enum durability durability, struct error *error);
/* The same under a lock: the temporary name is fixed, so crashes leave at most one stale file. */
bool file_replace_locked(const char *path, const void *data, size_t size, mode_t mode,
			 enum durability durability, struct error *error);
/* Like mkdir -p. */
bool file_make_directories(const char *path, struct error *error);
/* Reads a one-line kernel file, without its trailing white space. Sets errno on failure. */
bool file_read_line(int dir_fd, const char *path, char *out, size_t size);

#endif

/*
 * The error convention: a function that can fail returns false or null, and fills the caller's
 * struct error with a message that names the object and the cause.
 */
#ifndef IBGATE_UTIL_ERROR_H
#define IBGATE_UTIL_ERROR_H

#include <stdarg.h>

#include "util/alloc.h"

struct error {
	/* Sanitized, since it may quote a file or the fabric. */
	char message[1024];
	/* The errno of the failed system call, or 0. */
	int system_errno;
};

/* Each returns false and preserves errno. The arguments may refer to `error->message`. */
[[gnu::format(printf, 2, 3)]]
bool error_set(struct error *error, const char *format, ...);
[[gnu::format(printf, 2, 0)]]
bool error_vset(struct error *error, const char *format, va_list args);
/* Appends ": " and strerror(errno). */
[[gnu::format(printf, 2, 3)]]
bool error_set_errno(struct error *error, const char *format, ...);
/* Puts context and ": " before the message that a callee has set. */
[[gnu::format(printf, 2, 3)]]
bool error_add_prefix(struct error *error, const char *format, ...);

#endif

/* Stored files: JSON objects that begin with "format" and "version". */
#ifndef IBGATE_STORAGE_DOCUMENT_H
#define IBGATE_STORAGE_DOCUMENT_H

#include "storage/json_codec.h"
#include "util/file.h"

struct document_format {
	/* "ibgate-state" */
	const char *name;
	unsigned version;
	size_t max_bytes;
};

enum document_status {
	DOCUMENT_OK,
	DOCUMENT_CORRUPT,
	/* Unreadable, or written by a later release: it must not be overwritten. */
	DOCUMENT_NEWER,
};

/* Takes ownership of `body`, and returns it with "format" and "version" prepended. */
json_t *document_wrap(const struct document_format *format, json_t *body);
/* On DOCUMENT_OK the caller owns *json. An error names the file, and the line if there is one. */
enum document_status document_parse(const struct document_format *format, const char *name,
				    const char *text, json_t **json, struct error *error);
/* document_parse() of the file at `path`, or of standard input for "-". */
enum document_status document_read(const struct document_format *format, const char *path,
				   json_t **json, struct error *error);
/* The same, returning null unless the status is DOCUMENT_OK. */
json_t *document_load(const struct document_format *format, const char *path, struct error *error);
/* Atomically replaces `path`, with mode 0644. Takes ownership of `document`. */
bool document_write(json_t *document, const char *path, enum durability durability,
		    struct error *error);
/* Renames `path` to PATH.corrupt. `error` holds the cause, and the result is appended to it. */
bool document_quarantine(const char *path, struct error *error);

#endif

#include "storage/document.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "storage/json_parser.h"
#include "util/line_reader.h"
#include "util/string_util.h"

json_t *document_wrap(const struct document_format *format, json_t *body)
{
	json_t *json = json_pack("{s:s, s:i}", "format", format->name, "version", format->version);

	json_object_update(json, body);
	json_decref(body);
	return json;
}

static enum document_status check_format(const struct document_format *format, const char *name,
					 const json_t *json, struct error *error)
{
	const char *found = json_string_value(json_object_get(json, "format"));
	const json_int_t version = json_integer_value(json_object_get(json, "version"));

	if (!found || strcmp(found, format->name) != 0 || version < 1) {
		error_set(error, "%s: not an %s file: it lacks that \"format\" or a \"version\"",
			  name, format->name);
		return DOCUMENT_CORRUPT;
	}
	if (version > format->version) {
		error_set(
			error,
			"%s: format version %lld is newer than this release reads (%u): upgrade ibgate",
			name, version, format->version);
		return DOCUMENT_NEWER;
	}
	return DOCUMENT_OK;
}

enum document_status document_parse(const struct document_format *format, const char *name,
				    const char *text, json_t **json, struct error *error)
{
	json_error_t syntax;

	*json = json_parse_bounded(text, strlen(text), JSON_REJECT_DUPLICATES, &syntax);
	if (!*json) {
		error_set(error, "%s:%d: not an %s file: %s", name, syntax.line, format->name,
			  syntax.text);
		return DOCUMENT_CORRUPT;
	}

	const enum document_status status = check_format(format, name, *json, error);
	if (status != DOCUMENT_OK) {
		json_decref(*json);
		*json = nullptr;
	}
	return status;
}

enum document_status document_read(const struct document_format *format, const char *path,
				   json_t **json, struct error *error)
{
	struct input *input = input_open(path, format->max_bytes, error);
	char *text = input ? input_read_all(input, error) : nullptr;
	enum document_status status = input ? DOCUMENT_CORRUPT : DOCUMENT_NEWER;

	*json = nullptr;
	if (text)
		status = document_parse(format, input_get_name(input), text, json, error);
	free(text);
	input_close(input);
	return status;
}

json_t *document_load(const struct document_format *format, const char *path, struct error *error)
{
	json_t *json;

	document_read(format, path, &json, error);
	return json;
}

bool document_write(json_t *document, const char *path, enum durability durability,
		    struct error *error)
{
	char *text = json_dumps(document, JSON_COMPACT);
	const bool ok = text ? file_replace(path, text, strlen(text), 0644, durability, error)
			     : error_set(error, "cannot encode %s", path);

	free(text);
	json_decref(document);
	return ok;
}

bool document_quarantine(const char *path, struct error *error)
{
	char corrupt_path[PATH_MAX];

	TEXT_SET(corrupt_path, "%s.corrupt", path);
	if (rename(path, corrupt_path) != 0)
		return error_set_errno(error, "%s; cannot rename it to %s", error->message,
				       corrupt_path);
	TEXT_ADD(error->message, "; kept as %s", corrupt_path);
	return true;
}

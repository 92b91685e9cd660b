/* Files of mlxlink or mstlink output. An output names no device or time, so each is a port. */
#include <stdlib.h>
#include <string.h>

#include "phy/mlxlink.h"
#include "storage/json_parser.h"
#include "telemetry/input_formats.h"
#include "util/string_util.h"

/* About 30,000 outputs. */
constexpr int FILE_BYTES_MAX = 256 * MEBIBYTE;
/* One output takes about 10 KiB. */
constexpr int DOCUMENT_BYTES_MAX = MEBIBYTE;
/* Bounds the time spent on a file of another kind. */
constexpr int ERRORS_MAX = 1000;
static const char ERROR_MARKER[] = "-E- ";
/* In the text form, a field of these that comes a second time starts the next output. */
static const char *const LEADING_FIELDS[] = {
	"State",         "FEC",        "Status Opcode",          "Time Since Last Clear [Min]",
	"Symbol Errors", "Symbol BER", "Effective Physical BER", "Identifier",
	"Cable Type",
};

struct mlxlink_reader {
	struct port_table *table;
	struct source *source;
	const char *end;
	size_t line_number;
	size_t output_count;
	struct telemetry_port *first_port;
	/* The fields of the text output being read, and its first line. */
	json_t *fields;
	size_t fields_line_number;
};

static void add_error(struct mlxlink_reader *reader, size_t line_number, struct error *error)
{
	error_add_prefix(error, "%s:%zu", reader->source->name, line_number);
	port_table_add_error(reader->table, error->message);
}

static bool add_port(struct mlxlink_reader *reader, struct phy_sample *sample, struct error *error)
{
	struct port_table *table = reader->table;
	/* Tables skip port number 0, so these keys are free. */
	struct telemetry_port *port =
		port_table_get_or_add(table, (struct port_key){ table->ports->len + 1 }, error);

	if (!port)
		return false;
	TEXT_SET(port->name, "%s", reader->source->label);
	if (++reader->output_count == 1)
		reader->first_port = port;
	else
		TEXT_ADD(port->name, " #%zu", reader->output_count);
	if (reader->output_count == 2)
		TEXT_ADD(reader->first_port->name, " #1");
	sample->order = table->last_order + 1;
	port_table_add_sample(table, port, sample);
	return true;
}

/* Returns the length of the JSON document at `text`, or 0 if it is invalid. */
static size_t read_document(struct mlxlink_reader *reader, const char *text)
{
	json_error_t cause;
	json_auto_t *json =
		json_parse_bounded(text, (size_t)MIN(reader->end - text, DOCUMENT_BYTES_MAX),
				   JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &cause);
	struct phy_sample sample;
	struct error error;

	if (!json) {
		if (cause.position >= DOCUMENT_BYTES_MAX)
			error_set(&error, "the JSON document is over the limit of 1 MiB");
		else
			error_set(&error, "not valid JSON: %s", cause.text);
		add_error(reader, reader->line_number + (size_t)cause.line - 1, &error);
		return 0;
	}
	if (!mlxlink_parse_json(json, &sample, &error) || !add_port(reader, &sample, &error))
		add_error(reader, reader->line_number, &error);
	else if (mlxlink_get_error(json))
		TEXT_SET(reader->source->tool_error, "%s", mlxlink_get_error(json));
	return (size_t)cause.position;
}

static void finish_text_output(struct mlxlink_reader *reader)
{
	struct phy_sample sample;
	struct error error;

	if (reader->fields_line_number > 0 &&
	    (!mlxlink_parse_fields(reader->fields, &sample, &error) ||
	     !add_port(reader, &sample, &error)))
		add_error(reader, reader->fields_line_number, &error);
	json_object_clear(reader->fields);
	reader->fields_line_number = 0;
}

static void read_text_line(struct mlxlink_reader *reader, char *line)
{
	const char *failure = strstr(text_normalize_pasted(line), ERROR_MARKER);
	char *colon = strchr(line, ':');
	struct error error;

	/* mlxlink prints some failures as text in spite of --json. */
	if (failure) {
		error_set(&error, "the tool failed: %s", failure + strlen(ERROR_MARKER));
		add_error(reader, reader->line_number, &error);
	}
	if (failure || strstr(line, "Operational Info"))
		finish_text_output(reader);
	if (failure || !colon)
		return;
	*colon = '\0';
	line = text_trim(line);
	for (size_t i = 0; i < ARRAY_SIZE(LEADING_FIELDS); i++) {
		if (strcmp(line, LEADING_FIELDS[i]) != 0)
			continue;
		if (json_object_get(reader->fields, line))
			finish_text_output(reader);
		if (reader->fields_line_number == 0)
			reader->fields_line_number = reader->line_number;
	}
	/* A real output has under 200 fields. */
	if (json_object_size(reader->fields) < 1000)
		json_object_set_new(reader->fields, line,
				    json_string(text_sanitize(text_trim(colon + 1))));
}

/* Returns the start of a document on this line, after any punctuation of an array, or null. */
static const char *find_document(const char *line)
{
	line += strspn(line, " \t[,");
	return *line == '{' ? line : nullptr;
}

static void read_outputs(struct mlxlink_reader *reader, const char *text)
{
	/* After invalid JSON, an indented brace opens an object within the damaged document. */
	bool is_damaged = false;

	while (*text && reader->source->error_count < ERRORS_MAX) {
		const char *document = is_damaged && *text != '{' ? nullptr : find_document(text);
		size_t length = document ? read_document(reader, document) : 0;

		if (document)
			is_damaged = length == 0;
		if (length > 0) {
			length += (size_t)(document - text);
		} else {
			length = strcspn(text, "\n");
			g_autofree char *line = g_strndup(text, length);

			read_text_line(reader, line);
			length += text[length] == '\n';
		}
		for (; length > 0; length--)
			reader->line_number += *text++ == '\n';
	}
	finish_text_output(reader);
}

static bool read_all(struct input *input, GString *text, struct error *error)
{
	const char *block;
	size_t size;

	do {
		if (!input_read_block(input, &block, &size, error))
			return false;
		if (text->len + size > FILE_BYTES_MAX)
			return error_set(error, "%s: the file is over the limit of %d MiB",
					 input_get_name(input), FILE_BYTES_MAX / MEBIBYTE);
		g_string_append_len(text, block, (gssize)size);
		if (memchr(block, '\0', size))
			return error_set(error, "%s: a NUL byte: the text ends there",
					 input_get_name(input));
	} while (size > 0);
	return true;
}

void telemetry_read_mlxlink(struct port_table *table, struct input *input)
{
	g_autoptr(GString) text = g_string_new(nullptr);
	json_auto_t *fields = json_object();
	struct mlxlink_reader reader = { table, &table->sources[table->source_count - 1],
					 .line_number = 1, .fields = fields };
	struct error error;

	if (!read_all(input, text, &error))
		port_table_add_error(table, error.message);
	reader.end = text->str + text->len;
	read_outputs(&reader, text->str);
	if (reader.output_count == 0 && reader.source->error_count == 0) {
		error_set(&error,
			  "%s: the lines of this mlxlink output have a prefix, or its start is "
			  "missing; save each port's output in a file of its own",
			  reader.source->name);
		port_table_add_error(table, error.message);
	}
}

bool is_mlxlink_output(const char *text)
{
	if (strstr(text, "Operational Info") || strstr(text, "Physical Counters and BER Info") ||
	    g_strstr_len(text, 256, ERROR_MARKER))
		return true;
	for (; *text; text += strspn(text, "\n")) {
		if (text[strspn(text, " \t[")] == '{')
			return true;
		text += strcspn(text, "\n");
	}
	return false;
}

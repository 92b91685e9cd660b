/* Classifies the rows of a CSV file, and finds the port and time of each sample. */
#include <string.h>

#include "output/terminal.h"
#include "phy/field_parsers.h"
#include "telemetry/columns.h"
#include "telemetry/input_formats.h"
#include "telemetry/timestamp.h"
#include "util/string_util.h"
#include "util/units.h"

constexpr int PROGRESS_ROWS = 1 << 16;
/* After this many lines without a header, the file is of some other kind. */
constexpr int TITLE_LINES_MAX = 1000;

enum section {
	/* Not within a section of a db_csv. */
	SECTION_NONE,
	SECTION_UNREAD,
	SECTION_NODES,
	SECTION_PORTS,
	SECTION_PHY_DB16,
};

struct table_reader {
	struct port_table *table;
	struct csv_reader csv;
	struct layout layout;
	const struct binding *port_column;
	struct timestamp time;
	uint64_t row_count;
	bool has_header;

	enum section section;
	/* All sections of one run of ibdiagnet are one sample. */
	struct timestamp run_time;
	int64_t run_order;
};

static const char *get_cell(const struct table_reader *reader, size_t index)
{
	return csv_reader_get_cell(&reader->csv, index);
}

static bool has_value(const char *text)
{
	return text && *text;
}

/* Also accepts "1.0", which a data frame writes. */
static bool parse_port(const char *text, uint8_t *port)
{
	const int code = code_from_text(text);

	*port = (uint8_t)code;
	return code >= 0 && code <= UINT8_MAX;
}

static void update_name(char kept[NAME_SIZE], const char *name)
{
	if (has_value(name) && strncmp(kept, name, NAME_SIZE - 1) != 0)
		g_strlcpy(kept, name, NAME_SIZE);
}

/* A spreadsheet reads a GUID without 0x as a number, which merges many ports. */
static bool is_rounded_guid(const char *text)
{
	return text[1] != 'x' && (strstr(text, "E+") || strstr(text, "e+"));
}

static struct telemetry_port *find_port(struct table_reader *reader,
					const struct row_values *values, uint8_t number,
					struct error *error)
{
	const char *guid = values->texts[TEXT_GUID];
	const char *identity = has_value(guid) ? guid : values->texts[TEXT_NAME];
	struct telemetry_port *port = nullptr;

	if (!has_value(identity))
		error_set(error, "the row has neither a GUID nor a name");
	else if (identity == guid && is_rounded_guid(guid))
		error_set(error,
			  "the GUID '%.40s' has been rounded by a spreadsheet; import that column "
			  "as text, or use the original file",
			  guid);
	else
		port = port_table_get_or_add(
			reader->table, (struct port_key){ node_key_from_text(identity), number },
			error);
	if (port && !*port->name)
		update_name(port->name, identity);
	return port;
}

static bool set_time(struct table_reader *reader, const struct telemetry_port *port,
		     struct row_values *values, struct error *error)
{
	const char *text = values->texts[TEXT_TIME];
	struct phy_sample *sample = &values->sample;

	if (reader->section != SECTION_NONE) {
		sample->is_timed = reader->run_time.wall_us != 0;
		sample->order = reader->run_order;
		return true;
	}
	/* Rows that only a name identifies may be of different nodes, so none replaces another. */
	sample->order = reader->table->last_order + has_value(values->texts[TEXT_GUID]);
	if (!has_value(text))
		return true;
	if (!timestamp_parse(text, &reader->time, error))
		return error_add_prefix(error, "timestamp");
	if (reader->time.is_rounded && port->record.has_samples)
		return error_set(
			error,
			"timestamp: '%.40s' has been rounded by a spreadsheet, so this "
			"port's samples cannot be put in order; import that column as text, "
			"or use the original file",
			text);
	sample->is_timed = !reader->time.is_rounded;
	sample->order = reader->time.wall_us;
	return true;
}

/* A port whose link is down reports no peer, so the last known one is kept. */
static void set_names(struct telemetry_port *port, const struct row_values *values)
{
	const char *const *texts = values->texts;
	const char *guid = texts[TEXT_PEER_GUID];
	struct port_key peer = {};
	bool is_latest = values->sample.order >= port->name_order;

	port->name_order = MAX(port->name_order, values->sample.order);
	if (has_value(texts[TEXT_NAME]) && (is_latest || !port->has_description)) {
		update_name(port->name, texts[TEXT_NAME]);
		port->has_description = true;
	}
	if (!is_latest && (port->peer.node || *port->peer_name))
		return;
	if (has_value(guid) && !is_rounded_guid(guid))
		peer.node = node_key_from_text(guid);
	else if (!texts[TEXT_GUID] && has_value(texts[TEXT_PEER_NAME]))
		peer.node = node_key_from_text(texts[TEXT_PEER_NAME]);
	if (texts[TEXT_PEER_PORT] && !parse_port(texts[TEXT_PEER_PORT], &peer.number))
		peer.number = 0;
	if (peer.node && peer.node != port->peer.node)
		*port->peer_name = '\0';
	if (peer.node || (peer.number && !port->peer.node))
		port->peer = peer;
	update_name(port->peer_name, texts[TEXT_PEER_NAME]);
}

static bool check_cell_count(const struct table_reader *reader, struct error *error)
{
	const struct csv_reader *csv = &reader->csv;

	/* Its last cell may be truncated too, and 1e-15 would read as 1e-1. */
	if (csv->cell_count < reader->layout.cell_count && input_line_is_unterminated(csv->input) &&
	    csv->lookahead.length == 0)
		return error_set(error, "the last row has fewer cells than its header: the file is "
					"truncated, or still being written");
	for (size_t i = reader->layout.cell_count; i < csv->cell_count; i++)
		if (*get_cell(reader, i))
			return error_set(error,
					 "the row has %zu cells and its header %zu; a cell that "
					 "holds a '%c' needs quotes",
					 csv->cell_count, reader->layout.cell_count,
					 csv->separator);
	return true;
}

/* XDR's sum of several planes, which have rows of their own. */
static bool is_aggregate_row(const struct row_values *values)
{
	const char *type = values->texts[TEXT_PORT_TYPE];

	return type && g_ascii_strncasecmp(type, "aggregate", strlen("aggregate")) == 0;
}

/* A spreadsheet's summary, which has a label in its first cell that is not empty. */
static bool is_total_row(const struct table_reader *reader)
{
	static const char *const labels[] = { "Total", "Totals",  "Grand Total", "Subtotal",
					      "Sum",   "Average", "Mean",        "Count",
					      "Max",   "Min",     "Summe",       "Gesamt" };
	size_t index = 0;

	while (index < reader->csv.cell_count && !*get_cell(reader, index))
		index++;
	for (size_t i = 0; g_ascii_isalpha(*get_cell(reader, index)) && i < ARRAY_SIZE(labels); i++)
		if (text_names_equal(get_cell(reader, index), labels[i]))
			return true;
	return false;
}

static bool parse_sample_row(struct table_reader *reader, uint8_t number, struct error *error)
{
	struct row_values values;

	if (!check_cell_count(reader, error) ||
	    !layout_read(&reader->layout, &reader->csv, &values, error))
		return false;
	if (++reader->row_count % PROGRESS_ROWS == 0)
		progress_show("%s: %s rows", input_get_name(reader->csv.input),
			      format_count(reader->row_count).text);
	/* Port 0 is a switch's management port. */
	if (number == 0 || is_aggregate_row(&values))
		return true;

	struct telemetry_port *port = find_port(reader, &values, number, error);

	if (!port || !set_time(reader, port, &values, error))
		return false;
	/* CABLE_INFO lacks the width, which says which lanes may be dark. */
	if (!values.sample.rate.width)
		values.sample.rate.width = port->record.rate.width;
	set_names(port, &values);
	port_table_add_sample(reader->table, port, &values.sample);
	return true;
}

static bool parse_node_row(struct table_reader *reader, struct error *error)
{
	struct row_values values;

	if (!layout_read(&reader->layout, &reader->csv, &values, error))
		return false;
	if (g_hash_table_size(reader->table->names) >= TELEMETRY_PORTS_MAX)
		return error_set(error, "there are more than %d nodes", TELEMETRY_PORTS_MAX);
	if (has_value(values.texts[TEXT_GUID]) && has_value(values.texts[TEXT_NAME]))
		port_table_set_node_name(reader->table, node_key_from_text(values.texts[TEXT_GUID]),
					 values.texts[TEXT_NAME]);
	return true;
}

static void set_layout(struct table_reader *reader, struct layout layout)
{
	layout_free(&reader->layout);
	reader->layout = layout;
	reader->port_column = layout_find(&reader->layout, TEXT_PORT);
}

static bool parse_header_row(struct table_reader *reader, struct layout layout, struct error *error)
{
	const bool has_node = layout_find(&layout, TEXT_GUID) || layout_find(&layout, TEXT_NAME);

	set_layout(reader, layout);
	reader->has_header = true;
	if (has_node && (reader->section == SECTION_NODES ||
			 (reader->port_column && (layout.has_indicator || reader->section))))
		return true;
	set_layout(reader, (struct layout){});
	return error_set(error, "the header has no usable columns: looked for %s",
			 required_columns_text);
}

static void enter_section(struct table_reader *reader, const char *name)
{
	static const struct {
		const char *name;
		enum section section;
	} sections[] = {
		{ "NODES", SECTION_NODES },   { "PORTS", SECTION_PORTS },
		{ "LINKS", SECTION_PORTS },   { "CABLE_INFO", SECTION_PORTS },
		{ "PM_INFO", SECTION_PORTS }, { "PHY_DB16", SECTION_PHY_DB16 },
	};

	reader->has_header = true;
	reader->section = SECTION_UNREAD;
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		if (strcmp(name, sections[i].name) == 0)
			reader->section = sections[i].section;
	if (reader->section == SECTION_NODES || reader->run_order == 0)
		reader->run_order = reader->run_time.wall_us ? reader->run_time.wall_us
							     : reader->table->last_order + 1;
	set_layout(reader, (struct layout){});
}

static void leave_section(struct table_reader *reader)
{
	reader->section = SECTION_NONE;
	set_layout(reader, (struct layout){});
}

/* "# Timestamp: ...", or in later releases "# Running timestamp : ...". */
static void parse_run_time(struct table_reader *reader, const char *comment)
{
	const char *colon = strchr(comment, ':');
	struct error ignored;

	if (colon &&
	    !timestamp_parse(colon + 1 + strspn(colon + 1, " "), &reader->run_time, &ignored))
		reader->run_time.wall_us = 0;
}

/* Returns whether the row is a section marker or a comment of a db_csv. */
static bool parse_section_marker(struct table_reader *reader)
{
	const char *first = get_cell(reader, 0);

	if (text_starts_with(first, "# Timestamp") ||
	    text_starts_with(first, "# Running timestamp"))
		parse_run_time(reader, first);
	if (*get_cell(reader, 1))
		return *first == '#' && reader->section != SECTION_NONE;
	if (text_starts_with(first, "START_"))
		enter_section(reader, first + strlen("START_"));
	else if (reader->section && text_starts_with(first, "END_"))
		leave_section(reader);
	else
		return false;
	return true;
}

/* A row without a port number: a title, a blank row, a remark or an unlabelled total. */
static bool skip_non_data_row(struct table_reader *reader, struct error *error)
{
	const char *port = get_cell(reader, reader->port_column->index);
	const struct binding *guid = layout_find(&reader->layout, TEXT_GUID);
	const struct binding *name = layout_find(&reader->layout, TEXT_NAME);
	struct row_values values;

	if (!layout_has_number(&reader->layout, &reader->csv) ||
	    (!*port && !(guid && *get_cell(reader, guid->index)) &&
	     !(name && *get_cell(reader, name->index))))
		return true;
	return layout_read(&reader->layout, &reader->csv, &values, error) &&
	       (is_aggregate_row(&values) || error_set(error, "%s: '%.40s' is not a port number",
						       reader->port_column->title, port));
}

static bool parse_row(struct table_reader *reader, struct error *error)
{
	const struct csv_reader *csv = &reader->csv;
	uint8_t port;
	const bool has_port = reader->port_column &&
			      parse_port(get_cell(reader, reader->port_column->index), &port);

	if (reader->port_column && !reader->section && is_total_row(reader))
		return true;
	if (has_port && csv->separator == reader->layout.separator)
		return parse_sample_row(reader, port, error);
	if (parse_section_marker(reader) || reader->section == SECTION_UNREAD)
		return true;
	if (reader->section == SECTION_NODES && reader->layout.count > 0)
		return parse_node_row(reader, error);

	struct layout layout = layout_from_header(csv, reader->section == SECTION_PHY_DB16);

	if (layout.count >= 2)
		return parse_header_row(reader, layout, error);
	layout_free(&layout);
	if (has_port && csv->cell_count >= reader->layout.cell_count)
		return error_set(error, "the row is not separated as its header is");
	return !reader->port_column || skip_non_data_row(reader, error);
}

static bool read_row(struct table_reader *reader, struct error *error)
{
	struct csv_reader *csv = &reader->csv;
	/* The sections that are not read hold sentences, whose quotes are not valid CSV. */
	const char *prefix = reader->section == SECTION_UNREAD ? "END_" : nullptr;

	return csv_reader_next(csv, reader->layout.separator, prefix, error) &&
	       (csv->at_end || parse_row(reader, error) ||
		error_add_prefix(error, "%s:%zu", input_get_name(csv->input), csv->line_number));
}

static bool check_end(const struct table_reader *reader, struct error *error)
{
	const char *name = input_get_name(reader->csv.input);

	if (reader->section != SECTION_NONE)
		return error_set(error,
				 "%s:%zu: the last section has no END_ line: the file is truncated",
				 name, reader->csv.line_number);
	if (reader->row_count > 0 ||
	    reader->table->sources[reader->table->source_count - 1].error_count > 0)
		return true;
	if (reader->has_header)
		return error_set(error, "%s: the file has no rows of ports", name);
	return error_set(error, "%s: the file has no header with usable columns: looked for %s",
			 name, required_columns_text);
}

void telemetry_read_csv(struct port_table *table, struct input *input)
{
	struct table_reader reader = { .table = table };
	struct error error;

	csv_reader_init(&reader.csv, input);
	while (!reader.csv.at_end &&
	       (reader.has_header || reader.csv.line_number <= TITLE_LINES_MAX))
		if (!read_row(&reader, &error))
			port_table_add_error(table, error.message);
	if (!check_end(&reader, &error))
		port_table_add_error(table, error.message);
	progress_clear();
	csv_reader_free(&reader.csv);
	layout_free(&reader.layout);
}

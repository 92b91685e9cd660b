#include "telemetry/input_formats.h"

#include "util/string_util.h"

static bool read_detected_format(struct port_table *table, struct input *input, struct error *error)
{
	const char *data;
	size_t size;

	if (!input_peek(input, &data, &size, error))
		return false;
	g_autofree char *start = g_strndup(data, size);

	if (text_starts_with(start, "PK\3\4") || text_starts_with(start, "\x1f\x8b"))
		return error_set(error,
				 "%s: this is a workbook or an archive; save it as CSV, or unpack "
				 "it into 'ibgate quality -'",
				 input_get_name(input));
	if (size == 0)
		return error_set(error, "%s: the file is empty", input_get_name(input));
	(is_mlxlink_output(start) ? telemetry_read_mlxlink : telemetry_read_csv)(table, input);
	return true;
}

void telemetry_read_file(struct port_table *table, struct input *input)
{
	struct error error;

	if (!read_detected_format(table, input, &error))
		port_table_add_error(table, error.message);
}

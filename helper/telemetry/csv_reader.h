/* Splits CSV into cells. The separator is a comma, semicolon, tab or vertical bar. */
#ifndef IBGATE_TELEMETRY_CSV_READER_H
#define IBGATE_TELEMETRY_CSV_READER_H

#include <glib.h>

#include "util/line_reader.h"

struct csv_reader {
	/* The current row, valid until the next is read. Cells have no quotes or outer spaces. */
	char **cells;
	size_t cell_count;
	char separator;
	size_t line_number;
	bool at_end;

	struct input *input;
	size_t capacity;
	GStringChunk *storage;
	/* Lines that were read in search of a closing quote, and belong to later rows. */
	GQueue lookahead;
};

void csv_reader_init(struct csv_reader *reader, struct input *input);
void csv_reader_free(struct csv_reader *reader);
/*
 * Reads a row, or sets `at_end`. A line without `separator`, which may be 0, is split at its most
 * frequent one. If `prefix` is not null, lines that do not start with it are skipped unparsed.
 * Errors name the file and line. After one, reading can continue unless `at_end` is set.
 */
bool csv_reader_next(struct csv_reader *reader, char separator, const char *prefix,
		     struct error *error);

/* Returns "" past the end of the row. */
static inline const char *csv_reader_get_cell(const struct csv_reader *reader, size_t index)
{
	return index < reader->cell_count ? reader->cells[index] : "";
}

#endif

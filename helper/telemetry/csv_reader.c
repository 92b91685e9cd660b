/* Cells are split in place with memchr(). libcsv takes over at one that needs unescaping. */
#include "telemetry/csv_reader.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/string_util.h"

/* A quote that stays open for more lines is an error. */
constexpr int CELL_LINES_MAX = 32;

void csv_reader_init(struct csv_reader *reader, struct input *input)
{
	*reader = (struct csv_reader){ .input = input, .storage = g_string_chunk_new(4096) };
}

void csv_reader_free(struct csv_reader *reader)
{
	g_queue_clear_full(&reader->lookahead, g_free);
	g_string_chunk_free(reader->storage);
	free(reader->cells);
}

static char detect_separator(const char *line)
{
	size_t counts[UCHAR_MAX + 1] = {};
	unsigned char best = ',';
	size_t best_count = 0;
	bool is_quoted = false;

	for (; *line; line++) {
		is_quoted ^= *line == '"';
		counts[(unsigned char)*line] += !is_quoted;
	}
	/* A comma loses a tie, since numbers and sentences have commas too. */
	for (const char *at = "\t;,|"; *at; at++) {
		if (counts[(unsigned char)*at] > best_count) {
			best = (unsigned char)*at;
			best_count = counts[best];
		}
	}
	return (char)best;
}

/* Text from a web page has no-break spaces. Only the ends are tested, for speed. */
static char *trim_cell(char *start)
{
	char *text = text_trim(start);

	return *text && ((text[0] | text[strlen(text) - 1]) & 0x80)
		       ? text_trim(text_normalize_pasted(text))
		       : text;
}

static inline void add_cell(struct csv_reader *reader, char *start, size_t length)
{
	if (reader->cell_count == reader->capacity) {
		reader->capacity = 2 * reader->capacity + 64;
		reader->cells = xreallocarray(reader->cells, reader->capacity, sizeof(char *));
	}
	start[length] = '\0';
	if (length > 0 && ((signed char)*start <= ' ' || (signed char)start[length - 1] <= ' '))
		start = trim_cell(start);
	reader->cells[reader->cell_count++] = start;
}

struct quoted_row {
	struct csv_reader *reader;
	bool is_complete;
};

static void on_cell(void *text, size_t length, void *context)
{
	struct csv_reader *reader = ((struct quoted_row *)context)->reader;

	add_cell(reader, g_string_chunk_insert_len(reader->storage, text, (gssize)length), length);
}

static void on_row_end(int, void *context)
{
	((struct quoted_row *)context)->is_complete = true;
}

/* Returns line `index` of those after the current one, or null. */
static const char *peek_line(struct csv_reader *reader, guint index)
{
	struct error ignored;
	char *line;

	if (index == reader->lookahead.length && input_read_line(reader->input, &line, &ignored) &&
	    line)
		g_queue_push_tail(&reader->lookahead, g_strdup(line));
	return g_queue_peek_nth(&reader->lookahead, index);
}

static bool split_quoted(struct csv_reader *reader, const char *line)
{
	struct quoted_row row = { reader };
	struct csv_parser parser;
	guint extra_line_count = 0;

	/* Reading another line overwrites the cells before this one. */
	for (size_t i = 0; i < reader->cell_count; i++)
		reader->cells[i] = g_string_chunk_insert(reader->storage, reader->cells[i]);
	csv_init(&parser, CSV_APPEND_NULL);
	csv_set_delim(&parser, (unsigned char)reader->separator);
	csv_set_blk_size(&parser, strlen(line) + 1);
	while (line) {
		csv_parse(&parser, line, strlen(line), on_cell, on_row_end, &row);
		csv_parse(&parser, "\n", 1, on_cell, on_row_end, &row);
		line = row.is_complete || extra_line_count == CELL_LINES_MAX
			       ? nullptr
			       : peek_line(reader, extra_line_count++);
	}
	csv_free(&parser);
	for (; row.is_complete && extra_line_count > 0; extra_line_count--)
		g_free(g_queue_pop_head(&reader->lookahead));
	return row.is_complete;
}

/* Returns false if a quoted cell does not end. */
static bool split_line(struct csv_reader *reader, char *line, size_t length)
{
	for (char *const end = line + length; line <= end; line++) {
		while (*line == ' ')
			line++;

		const bool is_quoted = *line == '"';
		char *start = line + is_quoted;
		char *stop =
			memchr(start, is_quoted ? '"' : reader->separator, (size_t)(end - start));

		if (is_quoted && (!stop || (stop[1] && stop[1] != reader->separator)))
			return split_quoted(reader, line);
		stop = stop ? stop : end;
		add_cell(reader, start, (size_t)(stop - start));
		line = stop + is_quoted;
	}
	return true;
}

static bool read_line(struct csv_reader *reader, char **line, size_t *length, struct error *error)
{
	const size_t previous_number = input_get_line_number(reader->input);
	bool ok = true;

	if (reader->lookahead.length > 0) {
		g_autofree char *queued = g_queue_pop_head(&reader->lookahead);

		*line = g_string_chunk_insert(reader->storage, queued);
		*length = strlen(queued);
	} else {
		ok = input_read_line(reader->input, line, error);
		*length = input_get_line_length(reader->input);
		reader->at_end = !*line && input_get_line_number(reader->input) == previous_number;
	}
	reader->line_number = input_get_line_number(reader->input) - reader->lookahead.length;
	return ok;
}

bool csv_reader_next(struct csv_reader *reader, char separator, const char *prefix,
		     struct error *error)
{
	size_t length;
	char *line;

	reader->cell_count = 0;
	g_string_chunk_clear(reader->storage);
	do
		if (!read_line(reader, &line, &length, error))
			return false;
	while (line && prefix && !g_str_has_prefix(line + strspn(line, " \t\""), prefix));
	if (!line)
		return true;
	reader->separator = separator;
	if (!separator || !memchr(line, separator, length))
		reader->separator = detect_separator(line);
	return split_line(reader, line, length) ||
	       error_set(error, "%s:%zu: a quoted cell has no closing quote at its end",
			 input_get_name(reader->input), reader->line_number);
}

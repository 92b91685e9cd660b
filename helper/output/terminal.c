#include "output/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/lazy_library.h"
#include "util/string_util.h"

constexpr int TERMINAL_COLUMNS_MIN = 60;
constexpr int PROGRESS_INTERVAL_MS = 100;

static const char *const colors[] = {
	[VERDICT_HEALTHY] = "\033[32m",
	[VERDICT_WARNING] = "\033[33m",
	[VERDICT_FAILED] = "\033[1;31m",
	[VERDICT_UNKNOWN] = "\033[35m",
};

static int64_t progress_shown_ms;

static bool is_terminal(FILE *out)
{
	const char *term = getenv("TERM");

	return isatty(fileno(out)) && !(term && strcmp(term, "dumb") == 0);
}

static size_t get_column_count(FILE *out)
{
	struct winsize size;

	if (ioctl(fileno(out), TIOCGWINSZ, &size) != 0 || size.ws_col == 0)
		return TERMINAL_COLUMNS;
	return MAX(MIN(size.ws_col, TERMINAL_COLUMNS), TERMINAL_COLUMNS_MIN);
}

static bool terminal_has_color(FILE *out)
{
	const char *no_color = getenv("NO_COLOR");

	return is_terminal(out) && !(no_color && *no_color);
}

void terminal_print_colored(FILE *out, enum verdict verdict, const char *text)
{
	if (terminal_has_color(out))
		fprintf(out, "%s%s\033[0m", colors[verdict], text);
	else
		fputs(text, out);
}

/* Breaks at a space, or else after a comma, as in a long host list, or else anywhere. */
static size_t get_first_line_length(const char *text, size_t width)
{
	if (strnlen(text, width + 1) <= width)
		return strlen(text);

	const char *space = memrchr(text, ' ', width + 1);
	const char *comma = memrchr(text, ',', width);

	if (space && space > text)
		return (size_t)(space - text);
	if (comma)
		return (size_t)(comma + 1 - text);
	while (width > 1 && ((unsigned char)text[width] & 0xc0) == 0x80)
		width--;
	return width;
}

void terminal_print_wrapped(FILE *out, size_t column, const char *text)
{
	const size_t columns = get_column_count(out);
	const size_t width = columns - MIN(column, columns - 20);
	char *clean = text_sanitize(xstrdup(text));

	for (const char *rest = clean;;) {
		const size_t length = get_first_line_length(rest, width);

		fprintf(out, "%.*s\n", (int)length, rest);
		rest += length + strspn(rest + length, " ");
		if (!*rest)
			break;
		fprintf(out, "%*s", (int)column, "");
	}
	free(clean);
}

void progress_show(const char *format, ...)
{
	const int64_t now_ms = clock_get_monotonic_ms();
	char line[TERMINAL_COLUMNS];
	va_list args;

	if (now_ms - progress_shown_ms < PROGRESS_INTERVAL_MS)
		return;
	progress_shown_ms = now_ms;
	if (!is_terminal(stderr))
		return;
	va_start(args, format);
	text_vformat(line, get_column_count(stderr), format, args);
	va_end(args);
	fprintf(stderr, "\r%s\033[K", text_sanitize(line));
}

void progress_clear(void)
{
	if (progress_shown_ms != 0 && is_terminal(stderr))
		fputs("\r\033[K", stderr);
	progress_shown_ms = 0;
}

struct libscols_table *table_new(FILE *out, const struct table_column *columns, size_t count)
{
	struct libscols_table *table = LIBSMARTCOLS(scols_new_table)();

	LIBSMARTCOLS(scols_table_set_stream)(table, out);
	LIBSMARTCOLS(scols_table_enable_colors)(table, terminal_has_color(out));
	LIBSMARTCOLS(scols_table_set_termforce)(table, SCOLS_TERMFORCE_ALWAYS);
	LIBSMARTCOLS(scols_table_set_termwidth)(table, get_column_count(out));
	LIBSMARTCOLS(scols_table_set_column_separator)(table, "  ");
	for (size_t i = 0; i < count; i++)
		LIBSMARTCOLS(scols_table_new_column)(table, columns[i].title, 0, columns[i].flags);
	return table;
}

struct libscols_line *table_add_row(struct libscols_table *table, const char *const *cells)
{
	struct libscols_line *row = LIBSMARTCOLS(scols_table_new_line)(table, nullptr);

	for (size_t i = 0; i < LIBSMARTCOLS(scols_table_get_ncols)(table); i++)
		LIBSMARTCOLS(scols_line_refer_data)(
			row, i, text_sanitize(xstrdup(cells[i] ? cells[i] : "")));
	return row;
}

void table_set_cell_color(struct libscols_line *row, size_t column, enum verdict verdict)
{
	LIBSMARTCOLS(scols_cell_set_color)(LIBSMARTCOLS(scols_line_get_cell)(row, column),
					   colors[verdict]);
}

void table_print(struct libscols_table *table)
{
	LIBSMARTCOLS(scols_print_table)(table);
	LIBSMARTCOLS(scols_unref_table)(table);
}

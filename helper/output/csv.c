#include "output/csv.h"

#include <csv.h>
#include <glib.h>

#include "util/string_util.h"

/* A spreadsheet evaluates a cell that starts like a formula, even in quotes. An apostrophe stops
 * it. */
void csv_print_text(FILE *out, const char *text)
{
	const char first = text[strspn(text, " ")];
	g_autofree char *safe =
		g_strconcat(first && strchr("=+-@", first) ? "'" : "", text, nullptr);

	if (strpbrk(text_sanitize(safe), "\",; "))
		csv_fwrite(out, safe, strlen(safe));
	else
		fputs(safe, out);
}

void csv_print_row(FILE *out, const char *const *cells)
{
	for (; *cells; cells++) {
		csv_print_text(out, *cells);
		fputc(cells[1] ? ',' : '\n', out);
	}
}

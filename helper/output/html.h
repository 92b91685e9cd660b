/* Self-contained HTML pages, without scripts or external resources. For ibgate-tools only. */
#ifndef IBGATE_OUTPUT_HTML_H
#define IBGATE_OUTPUT_HTML_H

#include <glib.h>

#include "util/error.h"

/* Returns a page with the head, html_style.css and `title` as its heading. */
GString *html_begin_page(const char *title);
/* Closes and frees `page`, and atomically replaces `path` with it. */
bool html_write_page(GString *page, const char *path, struct error *error);

/* Appends `format` as markup, with every argument escaped. */
[[gnu::format(printf, 2, 3)]]
void html_add(GString *page, const char *format, ...);
/* Opens a table and adds its header row. `titles` ends with null. The caller adds "</table>". */
void html_begin_table(GString *page, const char *const *titles);

struct html_bar_plot {
	/* Not negative. The largest fills the height. */
	const double *values;
	size_t count;
	int width_px;
	int height_px;
	/* A severity or verdict name, which selects the color. */
	const char *css_class;
	/* For screen readers. */
	const char *label;
};

/* Appends an SVG with one bar for each value, whose tooltip is that value. */
void html_add_bar_plot(GString *page, const struct html_bar_plot *plot);

#endif

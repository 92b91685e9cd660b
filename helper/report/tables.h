/* The report as formatted text, which the terminal and the HTML page both show. */
#ifndef IBGATE_REPORT_TABLES_H
#define IBGATE_REPORT_TABLES_H

#include <glib.h>

#include "output/terminal.h"
#include "report/report.h"
#include "util/units.h"

struct report_table {
	const char *title;
	const struct table_column *columns;
	size_t column_count;
	/* Each is a null-terminated array of sanitized strings, one for each column. */
	GPtrArray *rows;
	/* How many further rows were left out. */
	size_t omitted_count;
};

/*
 * The tables that have rows, in order, as struct report_table, each with at most `row_count_max`
 * rows. g_ptr_array_unref() frees everything.
 */
GPtrArray *report_create_tables(const struct report *report, size_t row_count_max);
/* The totals, as alternating titles and values. Free them with g_strfreev(). */
char **report_create_summary(const struct report *report);

#endif

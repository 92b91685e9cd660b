#include "report/output.h"
#include "report/tables.h"

constexpr int ROW_COUNT_MAX = 10;

static void print_table(FILE *out, const struct report_table *table)
{
	struct libscols_table *text = table_new(out, table->columns, table->column_count);

	fprintf(out, "\n%s\n", table->title);
	for (size_t i = 0; i < table->rows->len; i++)
		table_add_row(text, table->rows->pdata[i]);
	table_print(text);
	if (table->omitted_count)
		fprintf(out, "and %s more, which --json lists\n",
			format_count(table->omitted_count).text);
}

void report_print_text(FILE *out, const struct report *report)
{
	g_auto(GStrv) summary = report_create_summary(report);
	g_autoptr(GPtrArray) tables = report_create_tables(report, ROW_COUNT_MAX);

	for (char **row = summary; *row; row += 2)
		fprintf(out, "%-20s%s\n", row[0], row[1]);
	for (size_t i = 0; i < tables->len; i++)
		print_table(out, tables->pdata[i]);
}

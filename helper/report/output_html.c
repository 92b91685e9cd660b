#include <math.h>

#include "output/html.h"
#include "report/output.h"
#include "report/tables.h"

constexpr int ROW_COUNT_MAX = 15;

/* The plot's user coordinates. The page scales it to its own width. */
constexpr int PLOT_LEFT = 60;
constexpr int PLOT_TOP = 10;
constexpr int PLOT_WIDTH = 1120;
constexpr int PLOT_HEIGHT = 180;
constexpr int X_LABEL_COUNT_MAX = 8;

/* 1, 2 or 5 times a power of ten, such that at most five steps reach `peak`. */
static double choose_y_step(double peak)
{
	const double power = pow(10, floor(log10(peak / 5)));

	return power * (peak <= 5 * power    ? 1
			: peak <= 10 * power ? 2
			: peak <= 25 * power ? 5
					     : 10);
}

/* Draws the grid, and returns the value at its top. */
static double add_y_axis(GString *page, const struct report *report)
{
	double peak = 0.1;

	for (size_t i = 0; i < report->interval_count; i++)
		peak = fmax(peak, report->timeline[i]);

	const double step = choose_y_step(peak);
	const int step_count = (int)ceil(peak / step - 1e-9);

	for (int i = 0; i <= step_count; i++) {
		const int y = PLOT_TOP + PLOT_HEIGHT - i * PLOT_HEIGHT / step_count;

		html_add(
			page,
			"<path class='grid' d='M%d %dh%d'/><text x='%d' y='%d' text-anchor='end'>%g</text>",
			PLOT_LEFT, y, PLOT_WIDTH, PLOT_LEFT - 6, y + 4, i * step);
	}
	return step_count * step;
}

static void add_bars(GString *page, const struct report *report, double top_value)
{
	const double pitch = (double)PLOT_WIDTH / (double)report->interval_count;
	const size_t label_step = (report->interval_count - 1) / X_LABEL_COUNT_MAX + 1;
	/* "2027-01-04", or with "T19:25" too. */
	const int label_length = report->interval_s * (int64_t)label_step % DAY_S ? 16 : 10;

	for (size_t i = 0; i < report->interval_count; i++) {
		struct label time =
			format_time(report->range.start_time_s + (int64_t)i * report->interval_s);
		const double x = PLOT_LEFT + (double)i * pitch;
		const double height = report->timeline[i] / top_value * PLOT_HEIGHT;

		if (height > 0)
			html_add(
				page,
				"<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f'><title>%s: %.1f node-hours</title></rect>",
				x, PLOT_TOP + PLOT_HEIGHT - fmax(height, 1), pitch * 0.85,
				fmax(height, 1), time.text, report->timeline[i]);
		time.text[label_length] = '\0';
		if (i % label_step == 0)
			html_add(
				page,
				"<path class='grid' d='M%.1f %dv5'/><text x='%.1f' y='%d' text-anchor='middle'>%s</text>",
				x, PLOT_TOP + PLOT_HEIGHT, x, PLOT_TOP + PLOT_HEIGHT + 18,
				time.text);
	}
}

static void add_timeline(GString *page, const struct report *report)
{
	html_add(page,
		 "<section><h2>Node-hours drained in each %s</h2><svg class='plot failure' "
		 "viewBox='0 0 %d %d' role='img' aria-label='node-hours drained over time'>",
		 format_duration(report->interval_s).text, PLOT_LEFT + PLOT_WIDTH + 20,
		 PLOT_TOP + PLOT_HEIGHT + 25);
	add_bars(page, report, add_y_axis(page, report));
	g_string_append(page, "</svg></section>\n");
}

static const char *get_cell_class(const struct table_column *column)
{
	return column->flags & SCOLS_FL_RIGHT  ? "number"
	       : column->flags & SCOLS_FL_WRAP ? "text"
					       : "name";
}

static void add_table(GString *page, const struct report_table *table)
{
	html_add(page, "<section><h2>%s</h2><table><tr>", table->title);
	for (size_t i = 0; i < table->column_count; i++)
		html_add(page, "<th class='%s'>%s</th>", get_cell_class(&table->columns[i]),
			 table->columns[i].title);
	for (size_t row = 0; row < table->rows->len; row++) {
		char **cells = table->rows->pdata[row];

		g_string_append(page, "</tr>\n<tr>");
		for (size_t i = 0; i < table->column_count; i++)
			html_add(page, "<td class='%s'>%s</td>", get_cell_class(&table->columns[i]),
				 cells[i]);
	}
	g_string_append(page, "</tr></table>");
	if (table->omitted_count)
		html_add(page, "<p>And %s more, which --json lists.</p>",
			 format_count(table->omitted_count).text);
	g_string_append(page, "</section>\n");
}

bool report_write_html(const struct report *report, const char *path, struct error *error)
{
	GString *page = html_begin_page("InfiniBand drain report");
	g_auto(GStrv) summary = report_create_summary(report);
	g_autoptr(GPtrArray) tables = report_create_tables(report, ROW_COUNT_MAX);

	g_string_append(page, "<section><dl>");
	for (char **row = summary; *row; row += 2)
		html_add(page, "<dt>%s</dt><dd>%s</dd>", row[0], row[1]);
	g_string_append(page, "</dl></section>\n");
	if (report->drain_count)
		add_timeline(page, report);
	for (size_t i = 0; i < tables->len; i++)
		add_table(page, tables->pdata[i]);
	return html_write_page(page, path, error);
}

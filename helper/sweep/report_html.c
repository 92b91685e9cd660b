/* The HTML report of a sweep. */
#include "sweep/report.h"
#include "sweep/topology_svg.h"
#include "util/units.h"

constexpr int HTML_FINDINGS_MAX = 500;
constexpr int TRENDS_MAX = 100;

static void add_summary_row(void *page, const char *title, const char *text)
{
	html_add(page, "<dt>%s</dt><dd>%s</dd>", title, text);
}

static void add_subnet(GString *page, const struct sweep *sweep, const struct subnet *subnet)
{
	html_add(page, "<section><h2>%s</h2><dl>", format_fabric_counts(subnet->fabric).text);
	subnet_visit_summary(sweep, subnet, add_summary_row, page);
	g_string_append(page, "</dl><div class='picture'>");
	html_add_topology_svg(page, subnet->fabric, &sweep->findings);
	g_string_append(
		page,
		"</div><small>Boxes are switches and dots are host ports. Numbers are "
		"findings, and a dashed link is down or not responding. Point at anything for its name."
		"</small></section>\n");
}

static void add_finding(GString *page, size_t number, const struct finding *finding, bool repeats)
{
	const struct finding_kind *kind = finding_get_kind(finding->code);
	const char *severity = severity_names[finding->severity];

	html_add(
		page,
		"<tr id='f%zu' class='%s'><td class='rank'>%zu</td><td class='rank'><span class='tag'>%s</span></td>"
		"<td>%s <code>%s</code><small>%s</small></td><td>%s</td><td class='next'>%s</td></tr>\n",
		number, severity, number, severity, finding_format_headline(finding).text,
		kind->code, finding->detail, finding->node,
		repeats ? "As above." : kind->next_step);
}

static void add_findings(GString *page, const struct findings *findings)
{
	g_string_append(page, "<section><h2>Findings</h2>");
	if (!findings->count) {
		g_string_append(page, "<p>None.</p></section>\n");
		return;
	}
	html_begin_table(
		page, (const char *[]){ "", "", "What and where", "Node", "Next step", nullptr });
	for (size_t i = 0; i < MIN(findings->count, (size_t)HTML_FINDINGS_MAX); i++)
		add_finding(page, i + 1, &findings->items[i],
			    i && findings->items[i - 1].code == findings->items[i].code);
	g_string_append(page, "</table>");
	if (findings->count > HTML_FINDINGS_MAX)
		html_add(page, "<p>And %s more, which --json lists.</p>",
			 format_count(findings->count - HTML_FINDINGS_MAX).text);
	g_string_append(page, "</section>\n");
}

static void add_trend(GString *page, size_t rank, const struct trend *trend)
{
	html_add(page, "<tr><td class='rank'>%zu</td><td>%s<small>to %s</small></td><td>", rank,
		 link_end_format(&trend->where).text, link_end_format(&trend->far_end).text);
	html_add_bar_plot(
		page, &(struct html_bar_plot){ trend->points, trend->point_count, .width_px = 240,
					       .height_px = 36, "warning",
					       trend->metric == TREND_ERRORS ? "errors over time"
									     : "BER over time" });
	html_add(page, "</td><td>%s</td></tr>\n", format_trend(trend).text);
}

static void add_trends(GString *page, const struct trends *trends)
{
	g_string_append(page, "<section><h2>Links that are getting worse</h2><table>");
	for (size_t i = 0; i < MIN(trends->count, (size_t)TRENDS_MAX); i++)
		add_trend(page, i + 1, &trends->items[i]);
	g_string_append(page, "</table>");
	if (trends->period_count < TREND_POINTS_MIN)
		g_string_append(page, "<p>Trends need three sweeps.</p>");
	else
		html_add(page, "<p>%s stored sweeps were compared%s.</p>",
			 format_count(trends->period_count).text,
			 trends->count ? "" : ", and there is none");
	g_string_append(page, "</section>\n");
}

bool sweep_write_html(const struct sweep *sweep, const char *path, struct error *error)
{
	GString *page = html_begin_page("InfiniBand sweep");

	html_add(page, "<span class='tag %s'>%s</span><p>%s</p>\n",
		 verdict_names[findings_get_verdict(&sweep->findings)],
		 format_sweep_verdict(sweep).text, format_time(sweep->wall_s).text);
	for (size_t i = 0; i < sweep->subnet_count; i++)
		add_subnet(page, sweep, &sweep->subnets[i]);
	add_findings(page, &sweep->findings);
	add_trends(page, &sweep->trends);
	return html_write_page(page, path, error);
}

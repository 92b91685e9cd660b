/* The sweep summary and the trends, for a terminal. */
#include <langinfo.h>
#include <math.h>
#include <string.h>

#include "output/findings.h"
#include "output/terminal.h"
#include "sweep/report.h"
#include "util/units.h"

constexpr int FINDINGS_PER_CODE_MAX = 10;
constexpr int TRENDS_SHOWN = 25;
constexpr int SUMMARY_COLUMN = 12;

struct finding_text format_fabric_counts(const struct fabric *fabric)
{
	const struct fabric_counts counts = fabric_get_counts(fabric);
	struct finding_text out = { "" };

	TEXT_SET(out.text, "%s switch%s, %s HCA%s, ", format_count(counts.switches).text,
		 counts.switches == 1 ? "" : "es", format_count(counts.adapters).text,
		 text_get_plural_suffix(counts.adapters));
	if (counts.routers)
		TEXT_ADD(out.text, "%zu router%s, ", counts.routers,
			 text_get_plural_suffix(counts.routers));
	TEXT_ADD(out.text, "%s link%s", format_count(counts.links).text,
		 text_get_plural_suffix(counts.links));
	return out;
}

struct finding_text format_sweep_verdict(const struct sweep *sweep)
{
	static const char *const nouns[] = { "note", "warning", "unknown", "failure" };
	const char *separator = ":";
	struct finding_text out = { "" };

	TEXT_SET(out.text, "%s", verdict_names[findings_get_verdict(&sweep->findings)]);
	for (enum severity severity = SEVERITY_FAILURE; severity > SEVERITY_NOTE; severity--) {
		const size_t count = findings_count_severity(&sweep->findings, severity);

		if (!count)
			continue;
		TEXT_ADD(out.text, "%s %s %s%s", separator, format_count(count).text,
			 nouns[severity], text_get_plural_suffix(count));
		separator = ",";
	}
	return out;
}

static char *format_sms(const struct fabric *fabric)
{
	GString *text = g_string_new(fabric->sm_count ? "" : "none");

	for (size_t i = 0; i < fabric->sm_count; i++) {
		const struct subnet_manager *sm = &fabric->sms[i];

		g_string_append_printf(text, "%s%s: %s", i ? "; " : "",
				       format_port_name(sm->port).text, sm_state_names[sm->state]);
		if (sm->state != SM_UNRESPONSIVE)
			g_string_append_printf(text, ", priority %u", sm->priority);
	}
	return g_string_free(text, false);
}

static char *format_baseline(const struct subnet *subnet)
{
	if (subnet->saved_path)
		return g_strconcat("saved as ", subnet->saved_path, nullptr);
	return g_strdup(subnet->baseline ? subnet->baseline_path
					 : "none; --save-baseline takes the fabric as known-good");
}

static const char *describe_routes(const struct sweep *sweep, const struct fabric *fabric)
{
	if (sweep->quick)
		return "not read (--quick)";
	if (!fabric_count_adaptive_switches(fabric))
		return "traced between all hosts";
	return "static routes traced between all hosts. Adaptive routing is on: its alternative "
	       "paths, and the balance of routes, are not checked";
}

void subnet_visit_summary(const struct sweep *sweep, const struct subnet *subnet,
			  summary_visitor *visitor, void *context)
{
	g_autofree char *sms = format_sms(subnet->fabric);
	g_autofree char *baseline = format_baseline(subnet);
	g_autofree char *growth = g_strconcat(
		"deltas over ", format_duration(subnet->delta_interval_s).text, nullptr);

	visitor(context, "Seen from", subnet->fabric->origin);
	visitor(context, "Managers", sms);
	visitor(context, "Counters",
		subnet->delta_interval_s
			? growth
			: "first reading; the next sweep, or --interval, shows deltas");
	visitor(context, "Routes", describe_routes(sweep, subnet->fabric));
	visitor(context, "Baseline", text_sanitize(baseline));
}

static void print_summary_row(void *out, const char *title, const char *text)
{
	fprintf(out, "  %-*s", SUMMARY_COLUMN - 2, title);
	terminal_print_wrapped(out, SUMMARY_COLUMN, text);
}

static void print_verdict(FILE *out, const struct sweep *sweep)
{
	fputs("\nResult: ", out);
	terminal_print_colored(out, findings_get_verdict(&sweep->findings),
			       format_sweep_verdict(sweep).text);
	fputc('\n', out);
}

void sweep_print(FILE *out, const struct sweep *sweep)
{
	for (size_t i = 0; i < sweep->subnet_count; i++) {
		fprintf(out, "%s\n", format_fabric_counts(sweep->subnets[i].fabric).text);
		subnet_visit_summary(sweep, &sweep->subnets[i], print_summary_row, out);
	}
	if (sweep->findings.count)
		fputc('\n', out);
	findings_print(out, &sweep->findings, FINDINGS_PER_CODE_MAX);
	if (sweep->holds.count)
		fputc('\n', out);
	holds_print(out, &sweep->holds);
	print_verdict(out, sweep);
}

static void print_plot(FILE *out, const struct trend *trend)
{
	static const char *const blocks[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const marks[] = { "_", ".", ",", "-", "=", "+", "*", "#" };
	const char *const *levels = strcmp(nl_langinfo(CODESET), "UTF-8") ? marks : blocks;
	const size_t top = ARRAY_SIZE(blocks) - 1;
	const double scale = (double)top / trend_get_peak(trend);

	for (size_t i = 0; i < trend->point_count; i++)
		fputs(levels[lround(trend->points[i] * scale)], out);
}

static void print_trend(FILE *out, size_t rank, const struct trend *trend, const char *node)
{
	fprintf(out, "%2zu. %s, %s", rank, link_end_format(&trend->where).text,
		link_end_format(&trend->far_end).text);
	if (*node)
		fprintf(out, " (node %s)", node);
	fputs("\n    ", out);
	print_plot(out, trend);
	fprintf(out, "  %s\n", format_trend(trend).text);
}

void trends_print(FILE *out, const struct sweep *sweep)
{
	const struct trends *trends = &sweep->trends;
	struct findings others = {};
	size_t rank = 0;

	fprintf(out, "%s link%s getting worse over %s stored sweeps\n%s",
		format_count(trends->count).text, trends->count == 1 ? " is" : "s are",
		format_count(trends->period_count).text, trends->count ? "\n" : "");
	/* The findings of the trends are in the trends' order. */
	for (size_t i = 0; i < sweep->findings.count; i++) {
		const struct finding *finding = &sweep->findings.items[i];

		if (finding->code != FINDING_TREND_WORSE)
			findings_append(&others, finding);
		else if (++rank <= TRENDS_SHOWN)
			print_trend(out, rank, &trends->items[rank - 1], finding->node);
	}
	if (rank > TRENDS_SHOWN)
		fprintf(out, "    ... and %zu more (--json lists them all)\n", rank - TRENDS_SHOWN);
	if (rank) {
		fputs("\nNext: ", out);
		terminal_print_wrapped(out, strlen("Next: "),
				       finding_get_kind(FINDING_TREND_WORSE)->next_step);
	}
	findings_print(out, &others, FINDINGS_PER_CODE_MAX);
	findings_free(&others);
}

#include "gate/report/report_nagios.h"

#include <string.h>

#include "util/string_util.h"

/* NRPE before version 3 passes on 1,024 bytes, and the performance data comes last. */
constexpr int STATUS_SIZE = 800;

static const char *const status_names[] = {
	[VERDICT_HEALTHY] = "OK",
	[VERDICT_WARNING] = "WARNING",
	[VERDICT_FAILED] = "CRITICAL",
	[VERDICT_UNKNOWN] = "UNKNOWN",
};

static void print_status(FILE *out, enum verdict verdict, char *text)
{
	/* Nagios parses the text after "|" as performance data. */
	for (char *bar = text; (bar = strchr(bar, '|'));)
		*bar = '/';
	fprintf(out, "IBGATE %s - %s", status_names[verdict], text_sanitize(text));
}

static void format_summary(char text[STATUS_SIZE], const struct evaluation *evaluation)
{
	const struct findings *findings = &evaluation->findings;
	size_t remaining = 0;
	const char *separator = ":";

	text_format(text, STATUS_SIZE, "%u of %u port%s active", evaluation->totals.active,
		    evaluation->totals.total, text_get_plural_suffix(evaluation->totals.total));
	for (size_t i = 0; i < findings->count; i++)
		remaining += finding_is_reportable(&findings->items[i]);
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding_text headline = finding_format_headline(&findings->items[i]);

		if (!finding_is_reportable(&findings->items[i]))
			continue;
		if (strlen(text) + strlen(headline.text) + sizeof("; ; 99999 more") > STATUS_SIZE) {
			text_append(text, STATUS_SIZE, "; %zu more", remaining);
			return;
		}
		text_append(text, STATUS_SIZE, "%s %s", separator, headline.text);
		separator = ";";
		remaining--;
	}
}

void nagios_print_status(FILE *out, const struct evaluation *evaluation)
{
	const struct port_totals *totals = &evaluation->totals;
	char text[STATUS_SIZE];

	format_summary(text, evaluation);
	print_status(out, findings_get_verdict(&evaluation->findings), text);
	fprintf(out, " | ports=%u;;;0 active=%u;;;0;%u down=%u;;;0;%u degraded=%u;;;0;%u",
		totals->total, totals->active, totals->total, totals->down, totals->total,
		totals->degraded, totals->total);
	if (totals->lowest_rate_mbps)
		fprintf(out, " lowest_rate_gbps=%g;;;0", totals->lowest_rate_mbps / 1000.0);
	fputc('\n', out);
}

int nagios_print_error(FILE *out, const struct error *error)
{
	char text[STATUS_SIZE];

	TEXT_SET(text, "%s", error->message);
	print_status(out, VERDICT_UNKNOWN, text);
	fputc('\n', out);
	return VERDICT_UNKNOWN;
}

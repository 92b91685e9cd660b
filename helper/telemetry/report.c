#include "telemetry/report.h"

#include <string.h>

#include "output/findings.h"
#include "output/metrics.h"
#include "output/terminal.h"
#include "util/string_util.h"
#include "util/units.h"

constexpr int CABLES_SHOWN = 25;
constexpr int FINDINGS_SHOWN = 3;

static size_t count_cables(const struct cable_report *report, enum severity severity)
{
	size_t count = 0;

	for (size_t i = 0; i < report->cable_count; i++)
		count += cable_get_severity(&report->cables[i]) == severity;
	return count;
}

static size_t count_replacements(const struct cable_report *report)
{
	size_t count = 0;

	for (size_t i = 0; i < report->cable_count; i++)
		count += cable_get_severity(&report->cables[i]) == SEVERITY_FAILURE &&
			 !cable_is_unplugged(&report->cables[i]);
	return count;
}

static void add_count(char *line, size_t size, size_t count, const char *what)
{
	if (count > 0)
		text_append(line, size, ", %s %s", format_count(count).text, what);
}

static void print_summary(FILE *out, const struct port_table *table,
			  const struct cable_report *report)
{
	const struct port_counts *ports = &report->ports;
	size_t replace = count_replacements(report);
	char line[256];

	TEXT_SET(line, "%s sample%s: %s port%s evaluated", format_count(table->sample_count).text,
		 text_get_plural_suffix(table->sample_count), format_count(ports->evaluated).text,
		 text_get_plural_suffix(ports->evaluated));
	add_count(line, sizeof(line), ports->too_early, "too early to evaluate");
	add_count(line, sizeof(line), ports->unread, "without usable data");
	add_count(line, sizeof(line), ports->unused, "without a cable");
	if (ports->evaluated > 0)
		TEXT_ADD(line, ". %s cable%s to replace, %s to watch", format_count(replace).text,
			 text_get_plural_suffix(replace),
			 format_count(count_cables(report, SEVERITY_WARNING)).text);
	add_count(line, sizeof(line), count_cables(report, SEVERITY_FAILURE) - replace,
		  "to plug in");
	TEXT_ADD(line, ".");
	terminal_print_wrapped(out, 0, line);
}

static const char *get_action(const struct cable *cable)
{
	if (cable_get_severity(cable) != SEVERITY_FAILURE)
		return "watch";
	return cable_is_unplugged(cable) ? "plug in" : "replace";
}

static void add_cable_row(struct libscols_table *table, const struct cable *cable)
{
	const struct finding *worst = &cable->findings.items[0];
	const double ratio = get_finding_ratio(cable->ends[0], worst);
	char fault[sizeof(worst->fault) + 32];

	TEXT_SET(fault, "%s", worst->fault);
	if (!isnan(ratio))
		TEXT_ADD(fault, " %.3g", ratio);
	if (cable->findings.count > 1)
		TEXT_ADD(fault, " (+%zu)", cable->findings.count - 1);
	struct finding_text where = link_end_format(&worst->local);
	const char *cells[] = { get_action(cable), where.text, fault };

	table_set_cell_color(table_add_row(table, cells), 0,
			     verdict_from_severity(worst->severity));
	/* Two names of switches seldom fit beside each other. */
	if (*worst->peer.name) {
		TEXT_SET(where.text, "to %s", link_end_format(&worst->peer).text);
		table_add_row(table, (const char *[]){ "", where.text, "" });
	}
	where = cable_identity_format(&cable->ends[0]->record.identity);
	if (*where.text && worst->severity == SEVERITY_FAILURE)
		table_add_row(table, (const char *[]){ "", where.text, "" });
}

static void print_cables(FILE *out, const struct cable_report *report, bool all)
{
	static const struct table_column columns[] = { { "CABLE" },
						       { "ENDS", SCOLS_FL_WRAP },
						       { "FAULT", SCOLS_FL_WRAP } };
	size_t count = report->cable_count - count_cables(report, SEVERITY_NOTE);
	size_t shown = all ? count : MIN(count, CABLES_SHOWN);

	if (count == 0)
		return;
	fputc('\n', out);
	struct libscols_table *table = table_new(out, columns, ARRAY_SIZE(columns));
	for (size_t i = 0; i < shown; i++)
		add_cable_row(table, &report->cables[i]);
	table_print(table);
	if (shown < count)
		fprintf(out, "... and %s more (--all lists them)\n",
			format_count(count - shown).text);
}

void cable_report_print(FILE *out, const struct port_table *table,
			const struct cable_report *report, bool all)
{
	print_summary(out, table, report);
	print_cables(out, report, all);
	if (report->findings.count > 0)
		fputc('\n', out);
	findings_print(out, &report->findings, all ? 0 : FINDINGS_SHOWN);
}

static json_t *link_downs_to_json(const struct link_down_deltas *deltas)
{
	json_t *list = json_array();

	for (size_t i = 0; i < deltas->count; i++) {
		const struct link_down_delta *delta = &deltas->items[i];

		json_array_append_new(list, json_pack("{s:o, s:o, s:o, s:b}", "after",
						      json_from_time(delta->start_time_s), "by",
						      json_from_time(delta->end_time_s), "count",
						      json_from_count(true, delta->count),
						      "partner_rebooted", delta->peer_restarted));
	}
	return list;
}

static json_t *ber_to_json(const struct telemetry_port *port, enum ber_kind kind)
{
	return port && port->record.ber[kind].latest.known
		       ? json_real(port->record.ber[kind].latest.ratio)
		       : json_null();
}

static json_t *link_end_to_json(const struct link_end *end, const struct telemetry_port *port)
{
	return json_pack(
		"{s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "name", json_from_text(end->name), "port",
		json_from_count(end->port != 0, end->port), "serial",
		json_from_text(port ? port->record.identity.serial : nullptr), "part_number",
		json_from_text(port ? port->record.identity.part_number : nullptr), "raw_ber",
		ber_to_json(port, BER_RAW), "post_fec_ber", ber_to_json(port, BER_POST_FEC),
		"symbol_ber", ber_to_json(port, BER_SYMBOL));
}

static json_t *cable_to_json(const struct cable *cable)
{
	json_t *codes = json_array();

	for (size_t i = 0; i < cable->findings.count; i++)
		json_array_append_new(
			codes, json_string(finding_get_kind(cable->findings.items[i].code)->code));
	return json_pack("{s:s, s:[o, o], s:o, s:o}", "severity",
			 severity_names[cable_get_severity(cable)], "ends",
			 link_end_to_json(&cable->where, cable->ends[0]),
			 link_end_to_json(&cable->far_end, cable->ends[1]), "codes", codes,
			 "link_downs", link_downs_to_json(&cable->link_downs));
}

json_t *cable_report_to_json(const struct port_table *table, const struct cable_report *report,
			     int64_t wall_s)
{
	const struct port_counts *ports = &report->ports;
	json_t *json = report_create_json("quality", wall_s, &report->findings);
	json_t *cables = json_array();

	for (size_t i = 0; i < report->cable_count; i++)
		json_array_append_new(cables, cable_to_json(&report->cables[i]));
	json_object_set_new(json, "samples", json_from_count(true, table->sample_count));
	json_object_set_new(
		json, "ports",
		json_pack("{s:I, s:I, s:I, s:I}", "judged", (json_int_t)ports->evaluated,
			  "too_early", (json_int_t)ports->too_early, "unread",
			  (json_int_t)ports->unread, "unused", (json_int_t)ports->unused));
	json_object_set_new(json, "cables", cables);
	return json;
}

bool cable_report_write_metrics(const char *path, const struct cable_report *report, int64_t wall_s,
				struct error *error)
{
	const struct port_counts *ports = &report->ports;
	struct metrics metrics;

	metrics_begin(&metrics, "ibgate_quality");
	metrics_add_findings(&metrics, &report->findings, wall_s);
	metrics_add_family(&metrics, "ports",
			   "Ports in the files, by whether they could be evaluated.");
	metrics_add_sample(&metrics, LABELS("state", "judged"), (double)ports->evaluated);
	metrics_add_sample(&metrics, LABELS("state", "too_early"), (double)ports->too_early);
	metrics_add_sample(&metrics, LABELS("state", "unread"), (double)ports->unread);
	metrics_add_sample(&metrics, LABELS("state", "unused"), (double)ports->unused);
	metrics_add_family(&metrics, "cables", "Cables that need attention.");
	metrics_add_sample(&metrics, LABELS("action", "replace"),
			   (double)count_replacements(report));
	metrics_add_sample(
		&metrics, LABELS("action", "plug_in"),
		(double)(count_cables(report, SEVERITY_FAILURE) - count_replacements(report)));
	metrics_add_sample(&metrics, LABELS("action", "watch"),
			   (double)count_cables(report, SEVERITY_WARNING));
	return metrics_write(&metrics, path, error);
}

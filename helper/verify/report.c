#include "verify/report.h"

#include "output/findings.h"
#include "output/terminal.h"
#include "util/units.h"
#include "verify/evaluate.h"

static bool is_listed(const struct test_port *port)
{
	return !port->is_remote && (port->is_target || port->partner);
}

static struct label format_gbps(const struct test_port *port, double gbps)
{
	struct label label = { "-" };

	if (port->partner)
		TEXT_SET(label.text, "%.1f", gbps);
	return label;
}

static void add_port_row(struct libscols_table *table, const struct test_port *port)
{
	const struct link_end partner =
		port->partner ? test_port_get_name(port->partner) : (struct link_end){ "-" };

	table_add_row(table,
		      (const char *const[]){
			      port->port->name, link_end_format(&port->port->peer.end).text,
			      partner.name, format_gbps(port, port->transmit_gbps).text,
			      format_gbps(port, port->receive_gbps).text,
			      port->has_counts ? format_count(port->error_count).text : "-",
			      port->has_counts ? format_count(port->link_down_count).text : "-" });
}

void verification_print(FILE *out, const struct verify_request *request,
			const struct verification *verification)
{
	static const char *const outcomes[] = {
		[VERDICT_HEALTHY] = "passed",
		[VERDICT_WARNING] = "passed",
		[VERDICT_FAILED] = "failed",
		[VERDICT_UNKNOWN] = "could not complete",
	};
	static const struct table_column columns[] = {
		{ "PORT" },
		{ "SWITCH PORT", SCOLS_FL_WRAP },
		{ "TEST PEER", SCOLS_FL_WRAP },
		{ "TX Gb/s", SCOLS_FL_RIGHT },
		{ "RX Gb/s", SCOLS_FL_RIGHT },
		{ "ERRORS", SCOLS_FL_RIGHT },
		{ "LINK-DOWNS", SCOLS_FL_RIGHT },
	};
	const enum verdict verdict = findings_get_verdict(&verification->findings);

	fprintf(out, "%s: ", request->node);
	terminal_print_colored(out, verdict, outcomes[verdict]);
	fprintf(out, " a load test of %s\n\n", format_duration(request->duration_s).text);
	struct libscols_table *table = table_new(out, columns, ARRAY_SIZE(columns));

	for (size_t i = 0; i < verification->ports.count; i++)
		if (is_listed(&verification->ports.items[i]))
			add_port_row(table, &verification->ports.items[i]);
	table_print(table);
	if (verification->findings.count > 0)
		fputc('\n', out);
	findings_print(out, &verification->findings, 0);
}

static json_t *port_to_json(const struct test_port *port)
{
	const bool was_loaded = port->partner;

	return json_pack(
		"{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "name",
		json_from_text(port->port->name), "far_end",
		json_from_link_end(&port->port->peer.end), "partner",
		json_from_text(was_loaded ? test_port_get_name(port->partner).name : nullptr),
		"transmit_gbps", was_loaded ? json_real(port->transmit_gbps) : json_null(),
		"receive_gbps", was_loaded ? json_real(port->receive_gbps) : json_null(),
		"expected_gbps",
		was_loaded ? json_real(test_port_get_expected_gbps(port)) : json_null(),
		"physical_errors", json_from_count(port->has_counts, port->error_count),
		"link_downs", json_from_count(port->has_counts, port->link_down_count));
}

json_t *verification_to_json(const struct verify_request *request,
			     const struct verification *verification)
{
	json_t *report =
		report_create_json("verify", verification->after.snapshot->timestamp.wall_time_s,
				   &verification->findings);
	json_t *ports = json_array();

	for (size_t i = 0; i < verification->ports.count; i++)
		if (is_listed(&verification->ports.items[i]))
			json_array_append_new(ports, port_to_json(&verification->ports.items[i]));
	json_object_set_new(report, "node", json_from_text(request->node));
	json_object_set_new(report, "duration_s", json_integer(request->duration_s));
	json_object_set_new(report, "ports", ports);
	return report;
}

/* JSON and CSV output. The member and column names are a released interface. */
#include "fleet/report.h"
#include "gate/report/report_text.h"
#include "output/csv.h"
#include "output/findings.h"
#include "util/units.h"

static const char *const source_names[] = {
	[SOURCE_CONTROLLER] = "controller",
	[SOURCE_LIVE] = "live",
	[SOURCE_FILE] = "file",
};

static json_t *fleet_totals_to_json(const struct fleet *fleet, const struct fleet_totals *totals)
{
	json_t *json = json_pack("{s:I}", "checked", (json_int_t)fleet->count);

	for (size_t i = 0; i < ARRAY_SIZE(totals->by_verdict); i++)
		json_object_set_new(json, verdict_names[i],
				    json_from_count(true, totals->by_verdict[i]));
	json_object_set_new(json, "unreachable", json_from_count(true, totals->unreachable));
	json_object_set_new(json, "with_down", json_from_count(true, totals->with_down));
	json_object_set_new(json, "with_degraded", json_from_count(true, totals->with_degraded));
	json_object_set_new(json, "drained",
			    json_from_count(fleet->has_drain_status, totals->drained));
	json_object_set_new(json, "capped",
			    json_from_count(fleet->has_drain_status, totals->capped));
	return json;
}

static json_t *node_findings_to_json(const struct fleet_node *node)
{
	json_t *list = json_array();

	for (size_t i = 0; i < node->finding_count; i++) {
		struct finding finding = fleet_finding_expand(&node->findings[i]);

		g_strlcpy(finding.node, node->name, sizeof(finding.node));
		json_t *json = json_from_finding(&finding);

		/* A summary does not carry it. */
		json_object_set_new(json, "evidence", json_null());
		json_array_append_new(list, json);
	}
	return list;
}

static json_t *node_to_json(const struct fleet *fleet, const struct fleet_node *node)
{
	return json_pack(
		"{s:o, s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:i}", "node", json_from_text(node->name),
		"verdict", verdict_names[node->verdict], "totals",
		node->has_totals ? port_totals_to_json(&node->totals) : json_null(), "since",
		json_from_time(node->since_s), "reported", json_from_time(node->reported_s),
		"drained", fleet->has_drain_status ? json_boolean(node->drained) : json_null(),
		"mode",
		node->has_mode ? json_string(node->log_mode ? "log" : "drain") : json_null(),
		"findings", node_findings_to_json(node), "findings_omitted", node->omitted_count);
}

/* Streams one node per line: a single JSON tree of a failing fleet takes hundreds of MB. */
void fleet_print_json(FILE *out, const struct fleet *fleet)
{
	const struct fleet_totals totals = fleet_get_totals(fleet);
	struct findings findings = fleet_find_common_causes(fleet);

	for (size_t i = 0; i < fleet->input_errors.count; i++)
		findings_append(&findings, &fleet->input_errors.items[i]);
	findings_sort(&findings);
	json_t *head = report_create_json("fleet", fleet->now_s, &findings);

	json_object_set_new(head, "verdict", json_string(verdict_names[totals.verdict]));
	json_object_set_new(head, "source", json_string(source_names[fleet->source]));
	json_object_set_new(head, "totals", fleet_totals_to_json(fleet, &totals));
	g_autofree char *members = json_dumps(head, JSON_INDENT(2) | JSON_EMBED);

	fprintf(out, "{%s,\n  \"nodes\": [\n", g_strchomp(members));
	for (size_t i = 0; i < fleet->count; i++) {
		json_t *node = node_to_json(fleet, &fleet->nodes[i]);

		if (fleet->is_dry_run)
			json_object_set_new(
				node, "current_verdict",
				json_string(verdict_names[fleet->nodes[i].current_verdict]));

		g_autofree char *line = json_dumps(node, JSON_COMPACT);

		fprintf(out, "    %s%s\n", line, i + 1 < fleet->count ? "," : "");
		json_decref(node);
	}
	fputs("  ]\n}\n", out);
	json_decref(head);
	findings_free(&findings);
}

static void print_finding_cells(FILE *out, const struct fleet_node *node)
{
	g_autoptr(GString) codes = g_string_new(nullptr);
	g_autoptr(GString) reason = g_string_new(nullptr);

	for (size_t i = 0; i < node->finding_count; i++) {
		const struct finding finding = fleet_finding_expand(&node->findings[i]);

		g_string_append_printf(codes, "%s%s", i ? " " : "",
				       finding_get_kind(finding.code)->code);
		g_string_append_printf(reason, "%s%s", i ? "; " : "",
				       finding_format_headline(&finding).text);
	}
	if (node->omitted_count > 0)
		g_string_append_printf(reason, "; and %u more", node->omitted_count);
	csv_print_text(out, codes->str);
	fputc(',', out);
	csv_print_text(out, reason->str);
}

void fleet_print_csv(FILE *out, const struct fleet *fleet)
{
	fputs("node,ports,active,down,degraded,lowest_rate_gbps,verdict,since,codes,reason\n", out);
	for (size_t i = 0; i < fleet->count; i++) {
		const struct fleet_node *node = &fleet->nodes[i];
		const struct port_totals *totals = &node->totals;

		csv_print_text(out, node->name);
		if (node->has_totals)
			fprintf(out, ",%u,%u,%u,%u,", totals->total, totals->active, totals->down,
				totals->degraded);
		else
			fputs(",,,,,", out);
		if (totals->lowest_rate_mbps > 0)
			fprintf(out, "%g", totals->lowest_rate_mbps / 1000.0);
		fprintf(out, ",%s,%s,", verdict_names[node->verdict],
			node->since_s ? format_time(node->since_s).text : "");
		print_finding_cells(out, node);
		fputc('\n', out);
	}
}

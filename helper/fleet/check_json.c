#include "fleet/sources.h"

#include <string.h>

#include "output/findings.h"
#include "storage/json_parser.h"

static void copy_text(char *out, size_t size, const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	text_format(out, size, "%s", text ? text : "");
	text_sanitize(out);
}

static uint32_t get_count(const json_t *object, const char *key, uint32_t max)
{
	return (uint32_t)CLAMP(json_integer_value(json_object_get(object, key)), 0, max);
}

static bool has_text(const json_t *object, const char *key, const char *expected)
{
	return g_strcmp0(json_string_value(json_object_get(object, key)), expected) == 0;
}

static struct link_end parse_link_end(const json_t *json)
{
	struct link_end end = { .port = (uint8_t)get_count(json, "port", UINT8_MAX) };

	copy_text(end.name, sizeof(end.name), json, "name");
	return end;
}

static void add_finding(struct fleet *fleet, struct fleet_node *node, const json_t *json)
{
	struct finding finding = {
		.severity = SEVERITY_UNKNOWN,
		.local = parse_link_end(json_object_get(json, "where")),
		.peer = parse_link_end(json_object_get(json, "far_end")),
	};
	char code[NAME_SIZE];

	for (enum severity severity = 0; severity < ARRAY_SIZE(severity_names); severity++)
		if (has_text(json, "severity", severity_names[severity]))
			finding.severity = severity;
	copy_text(finding.fault, sizeof(finding.fault), json, "fault");
	copy_text(finding.override, sizeof(finding.override), json, "override");
	copy_text(code, sizeof(code), json, "code");
	if (finding_is_reportable(&finding))
		fleet_add_reported(fleet, node, code, &finding);
}

static void parse_report(struct fleet *fleet, struct fleet_node *node, const json_t *report)
{
	const json_t *totals = json_object_get(report, "totals");
	const json_t *findings = json_object_get(report, "findings");

	node->reported_s = fleet->now_s;
	node->has_totals = json_is_object(totals);
	node->totals = (struct port_totals){
		.total = get_count(totals, "total", INT32_MAX),
		.active = get_count(totals, "active", INT32_MAX),
		.down = get_count(totals, "down", INT32_MAX),
		.degraded = get_count(totals, "degraded", INT32_MAX),
		.lowest_rate_mbps = get_count(totals, "lowest_rate_mbps", INT32_MAX),
	};
	for (size_t i = 0; i < json_array_size(findings); i++)
		add_finding(fleet, node, json_array_get(findings, i));
	if (!node->has_totals || !has_text(report, "verdict", verdict_names[node->verdict]))
		fleet_add_fault(fleet, node, FINDING_FLEET_UNREADABLE,
				"invalid report: missing totals or inconsistent verdict");
}

bool fleet_add_check_json(struct fleet *fleet, const char *name, const char *text)
{
	json_t *report = json_parse_bounded(text, strlen(text), 0, nullptr);

	if (!report)
		return false;
	struct fleet_node *node = fleet_add_node(fleet, name);
	const char *error = json_string_value(json_object_get(report, "error"));

	if (error)
		fleet_add_fault(fleet, node, FINDING_FLEET_UNREADABLE, "%s", error);
	else if (json_integer_value(json_object_get(report, "schema")) > JSON_SCHEMA)
		fleet_add_fault(fleet, node, FINDING_FLEET_UNREADABLE, "report of a later release");
	else
		parse_report(fleet, node, report);
	json_decref(report);
	return true;
}

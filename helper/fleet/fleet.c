#include "fleet/fleet.h"

#include <stdlib.h>
#include <string.h>

void fleet_init(struct fleet *fleet, enum fleet_source source, int64_t now_s)
{
	*fleet = (struct fleet){
		.source = source,
		.now_s = now_s,
		.strings = g_string_chunk_new(65536),
	};
}

void fleet_free(struct fleet *fleet)
{
	for (size_t i = 0; i < fleet->count; i++)
		free(fleet->nodes[i].findings);
	free(fleet->nodes);
	findings_free(&fleet->input_errors);
	g_string_chunk_free(fleet->strings);
}

struct fleet_node *fleet_add_node(struct fleet *fleet, const char *name)
{
	struct fleet_node *node = ARRAY_PUSH(fleet->nodes, fleet->count);

	node->name = text_sanitize(g_string_chunk_insert(fleet->strings, name));
	return node;
}

void fleet_add_finding(struct fleet *fleet, struct fleet_node *node, const struct finding *finding)
{
	struct fleet_finding *slot = ARRAY_PUSH(node->findings, node->finding_count);

	for (; slot > node->findings && slot[-1].severity < finding->severity; slot--)
		slot[0] = slot[-1];
	*slot = (struct fleet_finding){
		.code = finding->code,
		.severity = finding->severity,
		.where = g_string_chunk_insert_const(fleet->strings, finding->local.name),
		.fault = g_string_chunk_insert_const(fleet->strings, finding->fault),
		.override = g_string_chunk_insert_const(fleet->strings, finding->override),
		.peer_name = g_string_chunk_insert_const(fleet->strings, finding->peer.name),
		.peer_port = finding->peer.port,
	};
	node->verdict = verdict_from_severity(node->findings[0].severity);
}

void fleet_add_reported(struct fleet *fleet, struct fleet_node *node, const char *code,
			struct finding *finding)
{
	if (!finding_code_parse(code, &finding->code))
		finding->code = FINDING_FLEET_NEWER;
	fleet_add_finding(fleet, node, finding);
}

void fleet_add_fault(struct fleet *fleet, struct fleet_node *node, enum finding_code code,
		     const char *fault_format, ...)
{
	struct finding finding = { .code = code, .severity = finding_get_kind(code)->severity };
	va_list args;

	va_start(args, fault_format);
	text_vformat(finding.fault, sizeof(finding.fault), fault_format, args);
	va_end(args);
	text_sanitize(finding.fault);
	fleet_add_finding(fleet, node, &finding);
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(((const struct fleet_node *)a)->name,
			  ((const struct fleet_node *)b)->name);
}

void fleet_sort(struct fleet *fleet)
{
	/* The controller's order is nearly always this one already. */
	for (size_t i = 1; i < fleet->count; i++) {
		if (compare_names(&fleet->nodes[i - 1], &fleet->nodes[i]) > 0) {
			qsort(fleet->nodes, fleet->count, sizeof(*fleet->nodes), compare_names);
			return;
		}
	}
}

static bool has_finding(const struct fleet_node *node, enum finding_code code)
{
	for (size_t i = 0; i < node->finding_count; i++)
		if (node->findings[i].code == code)
			return true;
	return false;
}

struct finding fleet_finding_expand(const struct fleet_finding *finding)
{
	struct finding full = {
		.code = finding->code,
		.severity = finding->severity,
		.is_shared_fault = finding->is_switch_fault,
		.peer.port = finding->peer_port,
	};

	g_strlcpy(full.local.name, finding->where, sizeof(full.local.name));
	g_strlcpy(full.fault, finding->fault, sizeof(full.fault));
	g_strlcpy(full.override, finding->override, sizeof(full.override));
	g_strlcpy(full.peer.name, finding->peer_name, sizeof(full.peer.name));
	return full;
}

struct fleet_totals fleet_get_totals(const struct fleet *fleet)
{
	struct fleet_totals totals = {};
	enum severity worst = fleet->input_errors.count > 0 ? SEVERITY_UNKNOWN : SEVERITY_NOTE;

	for (size_t i = 0; i < fleet->count; i++) {
		const struct fleet_node *node = &fleet->nodes[i];

		totals.by_verdict[node->verdict]++;
		totals.unreachable += has_finding(node, FINDING_FLEET_UNREACHABLE);
		totals.capped += has_finding(node, FINDING_FLEET_OVER_DRAIN_LIMIT);
		totals.with_down += node->totals.down > 0;
		totals.with_degraded += node->totals.degraded > 0;
		totals.drained += node->drained;
		if (node->finding_count > 0)
			worst = MAX(worst, node->findings[0].severity);
	}
	totals.verdict = verdict_from_severity(worst);
	return totals;
}

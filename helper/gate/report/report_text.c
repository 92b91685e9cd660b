#include "gate/report/report_text.h"

#include <string.h>

#include "mad/attributes.h"
#include "output/findings.h"
#include "output/terminal.h"
#include "phy/rules.h"
#include "util/string_util.h"
#include "util/units.h"

enum column {
	COLUMN_PORT,
	COLUMN_PCI,
	COLUMN_STATE,
	COLUMN_LINK,
	COLUMN_RATE,
	COLUMN_LID,
	COLUMN_VERDICT,
	COLUMN_PEER,
	COLUMN_COUNT
};

static const struct table_column columns[COLUMN_COUNT] = {
	[COLUMN_PORT] = { "PORT" },
	[COLUMN_PCI] = { "PCI" },
	[COLUMN_STATE] = { "STATE" },
	[COLUMN_LINK] = { "LINK" },
	[COLUMN_RATE] = { "Gb/s", SCOLS_FL_RIGHT },
	[COLUMN_LID] = { "LID", SCOLS_FL_RIGHT },
	[COLUMN_VERDICT] = { "VERDICT" },
	[COLUMN_PEER] = { "PEER PORT, OR WHY SKIPPED", SCOLS_FL_WRAP },
};

struct port_row {
	char cells[COLUMN_COUNT][sizeof(struct finding_text)];
	/* Null for a checked port. */
	const char *skip_reason;
	enum verdict verdict;
};

static void add_row(struct libscols_table *table, struct port_row *row)
{
	const char *cells[COLUMN_COUNT];

	TEXT_SET(row->cells[COLUMN_VERDICT], "%s",
		 row->skip_reason ? "skipped" : verdict_names[row->verdict]);
	if (row->skip_reason)
		TEXT_SET(row->cells[COLUMN_PEER], "%s", row->skip_reason);
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		cells[i] = *row->cells[i] ? row->cells[i] : "-";

	struct libscols_line *line = table_add_row(table, cells);

	if (!row->skip_reason)
		table_set_cell_color(line, COLUMN_VERDICT, row->verdict);
}

/* A Down port has a stale LID and rate. InfiniBand speed names do not apply to Ethernet. */
static void format_link(const struct port *port, struct port_row *row)
{
	const struct link *link = &port->link;

	TEXT_SET(row->cells[COLUMN_STATE], "%s", port_state_names[link->state]);
	if (link->state == PORT_DOWN && link->phys != PHYS_UNKNOWN)
		TEXT_ADD(row->cells[COLUMN_STATE], "/%s", phys_state_names[link->phys]);
	if (link->state < PORT_INIT)
		return;
	if (port->rate_mbps)
		TEXT_SET(row->cells[COLUMN_RATE], "%g", port->rate_mbps / 1000.0);
	if (port->layer != LAYER_INFINIBAND)
		return;
	TEXT_SET(row->cells[COLUMN_LINK], "%s %s", width_names[link->rate.width],
		 speed_names[link->rate.speed]);
	if (lid_is_unicast(port->lid))
		TEXT_SET(row->cells[COLUMN_LID], "%u", port->lid);
}

static void add_port(struct libscols_table *table, const struct evaluation *evaluation,
		     size_t index)
{
	const struct port *port = &evaluation->snapshot->ports[index];
	const struct adapter *adapter = &evaluation->snapshot->adapters[port->adapter];
	const struct port_result *result = &evaluation->ports[index];
	struct port_row row = { .skip_reason = result->skip_reason, .verdict = result->verdict };

	TEXT_SET(row.cells[COLUMN_PORT], "%s", port->name);
	TEXT_SET(row.cells[COLUMN_PCI], "%s", adapter->pci);
	if (adapter->status == ADAPTER_OK)
		format_link(port, &row);
	else
		TEXT_SET(row.cells[COLUMN_STATE], "%s", adapter_status_names[adapter->status]);
	if (*result->peer.name)
		TEXT_SET(row.cells[COLUMN_PEER], "%s%s", link_end_format(&result->peer).text,
			 port->peer.status == READ_OK ? "" : " (last seen)");
	add_row(table, &row);
}

static enum verdict get_adapter_verdict(const struct findings *findings,
					const struct adapter *adapter)
{
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];

		if (!strcmp(finding->local.name, adapter->name) ||
		    strstr(finding->detail, adapter->name))
			return verdict_from_severity(finding->severity);
	}
	return VERDICT_UNKNOWN;
}

static void add_portless_adapter(struct libscols_table *table, const struct evaluation *evaluation,
				 const struct adapter *adapter)
{
	struct port_row row = {
		.skip_reason =
			adapter_get_skip_reason(evaluation->snapshot, adapter, evaluation->profile),
		.verdict = get_adapter_verdict(&evaluation->findings, adapter),
	};

	if (strcmp(adapter->name, adapter->pci) != 0)
		TEXT_SET(row.cells[COLUMN_PORT], "%s", adapter->name);
	TEXT_SET(row.cells[COLUMN_PCI], "%s", adapter->pci);
	TEXT_SET(row.cells[COLUMN_STATE], "no ports");
	add_row(table, &row);
}

static void print_table(FILE *out, const struct evaluation *evaluation)
{
	const struct snapshot *snapshot = evaluation->snapshot;
	struct libscols_table *table = table_new(out, columns, COLUMN_COUNT);

	for (size_t i = 0; i < snapshot->port_count; i++) {
		if (!snapshot->ports[i].is_unused || !evaluation->ports[i].skip_reason)
			add_port(table, evaluation, i);
	}
	for (size_t i = 0; i < snapshot->adapter_count; i++) {
		if (!adapter_count_ports(snapshot, &snapshot->adapters[i]))
			add_portless_adapter(table, evaluation, &snapshot->adapters[i]);
	}
	table_print(table);
}

static void print_verdict(FILE *out, const struct evaluation *evaluation)
{
	const struct port_totals *totals = &evaluation->totals;
	enum verdict verdict = findings_get_verdict(&evaluation->findings);

	fprintf(out, "%s: ", evaluation->snapshot->node);
	terminal_print_colored(out, verdict, verdict_names[verdict]);
	if (totals->total)
		fprintf(out, ", %u of %u port%s Active", totals->active, totals->total,
			text_get_plural_suffix(totals->total));
	if (totals->degraded)
		fprintf(out, ", %u degraded", totals->degraded);
	if (evaluation->profile->name)
		fprintf(out, " (profile %s)\n", evaluation->profile->name);
	else
		fputs(" (built-in rule)\n", out);
}

static void print_failed_cables(FILE *out, const struct evaluation *evaluation)
{
	const struct snapshot *snapshot = evaluation->snapshot;

	for (size_t i = 0; i < snapshot->port_count; i++) {
		const struct phy_cache_entry *entry =
			phy_cache_find(&snapshot->phy, snapshot->ports[i].guid);

		if (!entry || evaluation->ports[i].verdict != VERDICT_FAILED)
			continue;

		const struct finding_text cable = cable_identity_format(phy_cache_get_cable(entry));

		if (*cable.text)
			fprintf(out, "Cable of %s: %s\n", snapshot->ports[i].name, cable.text);
	}
}

void node_report_print(FILE *out, const struct evaluation *evaluation)
{
	print_verdict(out, evaluation);
	if (evaluation->snapshot->adapter_count) {
		fputc('\n', out);
		print_table(out, evaluation);
	}
	if (evaluation->findings.count) {
		fputc('\n', out);
		findings_print(out, &evaluation->findings, 0);
		print_failed_cables(out, evaluation);
	}
}

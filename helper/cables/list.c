#include "cables/list.h"

#include <string.h>

#include "phy/cache.h"

enum finding_scope {
	/* No work on a cable repairs it: routes, tables, subnet managers, congestion. */
	SCOPE_NONE,
	SCOPE_CABLE,
	/* It may hide cables or their faults from the list. */
	SCOPE_COVERAGE,
};

static const enum finding_scope scopes[FINDING_CODE_COUNT] = {
	[FINDING_LINK_DOWN] = SCOPE_CABLE,         [FINDING_LINK_NARROW] = SCOPE_CABLE,
	[FINDING_LINK_SLOW] = SCOPE_CABLE,         [FINDING_LINK_HALF_RATE] = SCOPE_CABLE,
	[FINDING_LINK_FLAPPING] = SCOPE_CABLE,     [FINDING_PLANE_DOWN] = SCOPE_CABLE,
	[FINDING_SYMBOL_ERRORS] = SCOPE_CABLE,     [FINDING_PHYSICAL_ERRORS] = SCOPE_CABLE,
	[FINDING_POST_FEC_BER] = SCOPE_CABLE,      [FINDING_BER_TREND] = SCOPE_CABLE,
	[FINDING_OPTICAL_POWER] = SCOPE_CABLE,     [FINDING_MODULE_TEMPERATURE] = SCOPE_CABLE,
	[FINDING_FIRMWARE_ADVICE] = SCOPE_CABLE,   [FINDING_TREND_WORSE] = SCOPE_CABLE,
	[FINDING_MISWIRED] = SCOPE_CABLE,          [FINDING_DRIFT_MOVED] = SCOPE_CABLE,
	[FINDING_DRIFT_LOST] = SCOPE_CABLE,        [FINDING_NODE_UNRESPONSIVE] = SCOPE_COVERAGE,
	[FINDING_SWITCH_MISSING] = SCOPE_COVERAGE, [FINDING_DUPLICATE_GUID] = SCOPE_COVERAGE,
	[FINDING_PM_KEY] = SCOPE_COVERAGE,         [FINDING_COUNTER_SATURATED] = SCOPE_COVERAGE,
	[FINDING_FABRIC_UNREAD] = SCOPE_COVERAGE,  [FINDING_QUALITY_UNREAD] = SCOPE_COVERAGE,
	[FINDING_SUBNET_UNSWEPT] = SCOPE_COVERAGE, [FINDING_PLANE_UNSWEPT] = SCOPE_COVERAGE,
	[FINDING_SWEEP_ERROR] = SCOPE_COVERAGE,
};

struct list_builder {
	const struct sweep *sweep;
	/* From "leaf01 port 3" to its struct fabric_port. */
	GHashTable *ports_by_name;
	/* From the result of get_row_port() to its struct cable_row. */
	GHashTable *rows_by_port;
	struct cable_list list;
};

/* Returns the port that stands for the cable at `port`. The planes of an XDR port share one. */
static const struct fabric_port *get_row_port(const struct fabric_port *port)
{
	if (!port->peer)
		return port;

	const struct fabric_port *far_end = port_is_canonical_end(port) ? port->peer : port;

	return port_get_aggregate(far_end)->peer;
}

static const char *find_node_name(const struct node_index *nodes, const struct fabric_port *port)
{
	const struct node_status *node =
		nodes && port && is_host(port->node)
			? node_index_find_by_description(nodes, port->node->name)
			: nullptr;

	return node ? node->name : nullptr;
}

static struct cable_row *add_row(struct list_builder *builder, const struct fabric_port *port)
{
	const struct finding ends = port_get_finding_template(port);
	const struct phy_record *record = cable_get_record(port);
	const struct phy_record *peer_record = port->peer ? cable_get_record(port->peer) : nullptr;
	const char *node = find_node_name(builder->sweep->nodes, port->peer);
	struct cable_row *row = g_new0(struct cable_row, 1);

	*row = (struct cable_row){ ends.local, ends.peer, .rank = SIZE_MAX };
	row->has_phy = port_get_current_phy(port) || port_get_current_phy(port->peer);
	TEXT_SET(row->node, "%s", node ? node : "");
	if (record)
		row->identity = record->identity;
	if (peer_record && is_new_serial(row->identity.serial, peer_record->identity.serial))
		row->peer_identity = peer_record->identity;
	builder->list.cable_count++;
	builder->list.unread_count += port->peer && !row->has_phy;
	g_ptr_array_add(builder->list.rows, row);
	g_hash_table_insert(builder->rows_by_port, (void *)port, row);
	return row;
}

static void add_fabric(struct list_builder *builder, const struct fabric *fabric)
{
	FOR_EACH_PORT (port, fabric) {
		if (port->number)
			g_hash_table_insert(builder->ports_by_name,
					    g_strdup(format_port_name(port).text), port);
		if (port_is_cable_end(port) && get_row_port(port) == port)
			add_row(builder, port);
	}
}

static void add_to_row(struct list_builder *builder, const struct fabric_port *port,
		       const struct finding *finding, size_t index)
{
	struct cable_row *row = g_hash_table_lookup(builder->rows_by_port, port);

	if (!row)
		row = add_row(builder, port);
	if (!*row->node)
		TEXT_SET(row->node, "%s", finding->node);
	if (finding->severity > SEVERITY_NOTE)
		row->rank = MIN(row->rank, index);
	findings_append(&row->findings, finding);
}

static void add_finding(struct list_builder *builder, size_t index)
{
	const struct finding *finding = &builder->sweep->findings.items[index];
	const struct fabric_port *port =
		g_hash_table_lookup(builder->ports_by_name, link_end_format(&finding->local).text);
	/* Trends come from the store, which learns of a new cable only at the next sweep. */
	const bool is_obsolete =
		finding->code == FINDING_TREND_WORSE && port && port->phy && port->phy->is_replaced;

	if (scopes[finding->code] == SCOPE_NONE || is_obsolete)
		return;
	findings_append(&builder->list.findings, finding);
	if (port && scopes[finding->code] == SCOPE_CABLE)
		add_to_row(builder, get_row_port(port), finding, index);
	else
		findings_append(&builder->list.other_findings, finding);
}

static int compare_rows(const void *first, const void *second)
{
	const struct cable_row *a = *(struct cable_row *const *)first;
	const struct cable_row *b = *(struct cable_row *const *)second;

	if (a->rank != b->rank)
		return a->rank < b->rank ? -1 : 1;
	return link_end_compare(&a->local, &b->local);
}

static void free_row(void *data)
{
	struct cable_row *row = data;

	findings_free(&row->findings);
	g_free(row);
}

struct cable_list cable_list_create(const struct sweep *sweep, bool include_healthy)
{
	g_autoptr(GHashTable) ports_by_name =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
	g_autoptr(GHashTable) rows_by_port = g_hash_table_new(nullptr, nullptr);
	struct list_builder builder = {
		sweep, ports_by_name, rows_by_port, { g_ptr_array_new_with_free_func(free_row) }
	};
	GPtrArray *rows = builder.list.rows;

	for (size_t i = 0; i < sweep->subnet_count; i++)
		add_fabric(&builder, sweep->subnets[i].fabric);
	for (size_t i = 0; i < sweep->findings.count; i++)
		add_finding(&builder, i);
	g_ptr_array_sort(rows, compare_rows);
	for (size_t i = 0; i < rows->len; i++)
		builder.list.faulty_count += ((struct cable_row *)rows->pdata[i])->rank != SIZE_MAX;
	if (!include_healthy)
		g_ptr_array_set_size(rows, (int)builder.list.faulty_count);
	return builder.list;
}

void cable_list_free(struct cable_list *list)
{
	g_ptr_array_unref(list->rows);
	findings_free(&list->findings);
	findings_free(&list->other_findings);
}

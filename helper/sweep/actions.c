#include "sweep/actions.h"

#include <string.h>

#include "actions/notify.h"
#include "sweep/report.h"
#include "sweep/rules/leaf_uplinks.h"
#include "util/clock.h"
#include "util/hostlist.h"

constexpr int NODE_LOOKUP_TIMEOUT_MS = 2000;
/* Longer, since --drain cannot proceed without node names. */
constexpr int DRAIN_NODE_LOOKUP_TIMEOUT_MS = 15000;

static void add_switch_names(GHashTable *names, const struct fabric *fabric)
{
	FOR_EACH_PORT (port, fabric) {
		if (is_switch(port->node) && port->number == 0)
			g_hash_table_add(names, port->node->name);
		if (port->previous_peer.is_switch)
			g_hash_table_add(names, (char *)port->previous_peer.name);
	}
}

static bool load_nodes(struct sweep *sweep, int timeout_ms, struct error *error)
{
	if (!sweep->nodes)
		sweep->nodes = node_index_read(clock_get_monotonic_ms() + timeout_ms, error);
	return sweep->nodes != nullptr;
}

bool sweep_load_nodes(struct sweep *sweep)
{
	struct error ignored;

	return load_nodes(sweep, NODE_LOOKUP_TIMEOUT_MS, &ignored);
}

/* A switch's name may start with that of a Slurm node, as in "rack1 leaf", so they are left out. */
static bool resolve_node_names(struct sweep *sweep, struct findings *findings, int timeout_ms,
			       struct error *error)
{
	g_autoptr(GHashTable) switches = g_hash_table_new(g_str_hash, g_str_equal);

	if (findings->count && !load_nodes(sweep, timeout_ms, error))
		return false;
	for (size_t i = 0; i < sweep->subnet_count; i++)
		add_switch_names(switches, sweep->subnets[i].fabric);
	for (size_t i = 0; i < findings->count; i++) {
		struct finding *finding = &findings->items[i];
		const struct node_status *node = nullptr;

		/* A trend has no fabric, and starts from the switch's end. */
		if (sweep->subnet_count && !g_hash_table_contains(switches, finding->local.name))
			node = node_index_find_by_description(sweep->nodes, finding->local.name);
		if (!node && !g_hash_table_contains(switches, finding->peer.name))
			node = node_index_find_by_description(sweep->nodes, finding->peer.name);
		if (node)
			TEXT_SET(finding->node, "%s", node->name);
	}
	return true;
}

/* Returns a hostlist to free. Without `nodes`, it has the host names in the descriptions. */
static char *format_node_list(const struct node_index *nodes, const GPtrArray *descriptions)
{
	g_autoptr(GHashTable) names =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
	unsigned count;

	for (size_t i = 0; i < descriptions->len; i++) {
		const char *description = descriptions->pdata[i];
		const struct node_status *node =
			nodes ? node_index_find_by_description(nodes, description) : nullptr;
		const size_t length =
			strspn(description, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_");

		if (node)
			g_hash_table_add(names, g_strdup(node->name));
		else if (!nodes && length && !strstr(description, "Mellanox Technologies"))
			g_hash_table_add(names, g_strndup(description, length));
	}

	g_autofree const char **array =
		(const char **)g_hash_table_get_keys_as_array(names, &count);

	return count ? hostlist_from_names(array, count) : nullptr;
}

static void name_affected_nodes(struct sweep *sweep, struct degraded_leaf *leaf)
{
	leaf->node_list = format_node_list(sweep->nodes, leaf->hosts);
	for (size_t i = 0; leaf->node_list && i < sweep->findings.count; i++) {
		struct finding *finding = &sweep->findings.items[i];

		if (finding->code == FINDING_LEAF_UPLINKS &&
		    !strcmp(finding->local.name, leaf->name))
			TEXT_ADD(finding->detail, "; %s behind it: %s",
				 sweep->nodes ? "Slurm nodes" : "hosts", leaf->node_list);
	}
}

void sweep_resolve_node_names(struct sweep *sweep)
{
	struct error ignored;

	(void)resolve_node_names(sweep, &sweep->findings, NODE_LOOKUP_TIMEOUT_MS, &ignored);
	for (size_t i = 0; i < sweep->subnet_count; i++) {
		GArray *leaves = sweep->subnets[i].degraded_leaves;

		for (size_t k = 0; k < leaves->len; k++)
			name_affected_nodes(sweep, &g_array_index(leaves, struct degraded_leaf, k));
	}
}

/*
 * A link that is down or in Init may be a host that is rebooting, which its own gate handles and
 * lifts again. Routes, managers and drift are not the node's fault.
 */
static bool is_link_failure(const struct finding *finding)
{
	static const enum finding_code codes[] = {
		FINDING_LINK_NARROW,   FINDING_LINK_SLOW,       FINDING_LINK_FLAPPING,
		FINDING_SYMBOL_ERRORS, FINDING_PHYSICAL_ERRORS, FINDING_POST_FEC_BER,
		FINDING_OPTICAL_POWER,
	};

	for (size_t i = 0; i < ARRAY_SIZE(codes); i++)
		if (finding->code == codes[i])
			return finding->severity == SEVERITY_FAILURE;
	return false;
}

static void remove_unnamed_findings(struct findings *findings)
{
	size_t kept = 0;

	for (size_t i = 0; i < findings->count; i++)
		if (*findings->items[i].node)
			findings->items[kept++] = findings->items[i];
	findings->count = kept;
}

static bool is_held(const struct holds *holds, const char *node)
{
	for (size_t i = 0; i < holds->count; i++)
		if (!strcmp(holds->items[i].node, node))
			return holds->items[i].decision == DECISION_HOLD ||
			       holds->items[i].decision == DECISION_STAYS_HELD;
	return false;
}

static void mark_held(struct fabric *fabric, const struct link_end *where)
{
	FOR_EACH_PORT (port, fabric) {
		const struct link_end end = port_get_link_end(port);

		if (link_end_compare(&end, where) == 0)
			port->is_held = true;
	}
}

static void mark_faults_held(struct sweep *sweep, const struct findings *faults)
{
	for (size_t at = 0; at < faults->count; at++) {
		const struct finding *fault = &faults->items[at];

		if (is_held(&sweep->holds, fault->node))
			for (size_t i = 0; i < sweep->subnet_count; i++)
				mark_held(sweep->subnets[i].fabric, &fault->local);
	}
}

void sweep_drain(struct sweep *sweep, const struct config *config)
{
	struct findings faults = {};
	struct error error;

	for (size_t i = 0; i < sweep->findings.count; i++)
		if (is_link_failure(&sweep->findings.items[i]))
			findings_append(&faults, &sweep->findings.items[i]);
	sweep->drained = true;

	const bool named = resolve_node_names(sweep, &faults, DRAIN_NODE_LOOKUP_TIMEOUT_MS, &error);

	remove_unnamed_findings(&faults);
	if (!named || !hold_nodes(&faults, config, "sweep", &sweep->holds, &error))
		sweep_add_finding(sweep, FINDING_SWEEP_UNDONE, "nodes were not drained",
				  error.message);
	mark_faults_held(sweep, &faults);
	findings_free(&faults);
}

static bool has_holds(const struct sweep *sweep)
{
	for (size_t i = 0; i < sweep->subnet_count; i++)
		FOR_EACH_PORT (port, sweep->subnets[i].fabric)
			if (port->is_held)
				return true;
	return false;
}

/* A repair may touch any of the node's cables, and not only the one that failed. */
static bool stays_held(const struct sweep *sweep, const struct fabric_port *end, bool was_held)
{
	const struct node_status *node =
		is_host(end->node) ? node_index_find_by_description(sweep->nodes, end->node->name)
				   : nullptr;

	return node && (is_held(&sweep->holds, node->name) ||
			(was_held && node_get_owner(node) == OWNER_GATE_HELD));
}

void sweep_update_holds(struct sweep *sweep)
{
	if (!has_holds(sweep) || !sweep_load_nodes(sweep))
		return;
	for (size_t i = 0; i < sweep->subnet_count; i++)
		FOR_EACH_PORT (port, sweep->subnets[i].fabric)
			/* The link-downs of a link that is not back yet are still to be counted. */
			if (port_is_canonical_end(port) && port_has_counters(port))
				port->is_held = stays_held(sweep, port, port->is_held) ||
						stays_held(sweep, port->peer, port->is_held);
}

/* Zero without warnings or failures. Excludes details, whose values change on every sweep. */
static uint64_t hash_findings(const struct findings *findings)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];

		if (finding->severity > SEVERITY_NOTE)
			sum += hash_uint64(
				(uint64_t)g_str_hash(finding_format_headline(finding).text) << 2 |
				finding->severity);
	}
	return sum;
}

void sweep_notify(struct sweep *sweep, const struct sweep_request *request)
{
	const uint64_t findings_hash = hash_findings(&sweep->findings);
	const struct finding_text summary = format_sweep_verdict(sweep);
	const struct notify_event event = {
		NOTIFY_SWEEP, "sweep", request->node, summary.text, &sweep->findings, sweep->wall_s,
	};
	bool has_changed = false;
	struct error error;

	for (size_t i = 0; i < sweep->subnet_count; i++)
		has_changed |= sweep->subnets[i].archive.notified != findings_hash;
	if (!has_changed || !*request->config->policy.notify)
		return;
	if (!notify_run(request->config->policy.notify, &event,
			clock_get_monotonic_ms() + NOTIFY_TIMEOUT_MS, &error)) {
		sweep_add_finding(sweep, FINDING_SWEEP_ERROR, "notify failed", error.message);
		return;
	}
	for (size_t i = 0; i < sweep->subnet_count; i++)
		sweep->subnets[i].archive.notified = findings_hash;
}

/* Cables that differ from the baseline. check_links() reports those that are only down. */
#include "sweep/rules/rules.h"

struct comparison {
	const struct baseline_map *baseline;
	/* Both ends of each current cable that is matched to a baseline cable. */
	GHashTable *matched;
	struct findings *findings;
};

static void mark_matched(struct comparison *comparison, struct fabric_port *port)
{
	g_hash_table_add(comparison->matched, port);
	g_hash_table_add(comparison->matched, port->peer);
}

static void report_replaced(const struct fabric_port *baseline_port, const struct fabric_port *port,
			    struct findings *findings)
{
	struct finding *finding = report_port(findings, FINDING_DRIFT_REPLACED, port, "is a new %s",
					      is_switch(port->node) ? "switch" : "HCA");

	TEXT_SET(finding->detail, "GUID %s has replaced %s (%s)",
		 format_guid(port->node->guid).text, format_guid(baseline_port->node->guid).text,
		 baseline_port->node->name);
}

static void match_unchanged_port(struct comparison *comparison,
				 const struct fabric_port *baseline_port)
{
	struct fabric_port *port = baseline_map_get_current(comparison->baseline, baseline_port);

	if (!port)
		return;
	if (baseline_port == port_get_lid_port(baseline_port) &&
	    (is_switch(baseline_port->node) || port_is_cable_end(baseline_port)) &&
	    is_replacement(baseline_port, port))
		report_replaced(baseline_port, port, comparison->findings);
	if (baseline_port->peer && port->peer &&
	    port->peer == baseline_map_get_current(comparison->baseline, baseline_port->peer))
		mark_matched(comparison, port);
}

/* Assumes that the `baseline_port` end stayed, and reports where the other end is now. */
static bool report_moved(struct comparison *comparison, const struct fabric_port *baseline_port)
{
	struct fabric_port *port = baseline_map_get_current(comparison->baseline, baseline_port);

	if (!port || !port->peer || g_hash_table_contains(comparison->matched, port) ||
	    is_switch(port->peer->node) != is_switch(baseline_port->peer->node))
		return false;

	const struct fabric_port *expected_peer =
		baseline_map_get_current(comparison->baseline, baseline_port->peer);
	struct finding *finding = report_port(comparison->findings, FINDING_DRIFT_MOVED, port,
					      "is in the wrong port");

	TEXT_SET(finding->detail, "move the cable from %s back to %s",
		 format_port_name(port->peer).text,
		 format_port_name(expected_peer ? expected_peer : baseline_port->peer).text);
	mark_matched(comparison, port);
	return true;
}

/* Whether check_links() or check_missing_nodes() reports this end of a lost cable. */
static bool is_reported(const struct fabric_port *port)
{
	return port &&
	       (port->previous_peer.in_baseline || port->peer_unresponsive || port_is_unread(port));
}

static void compare_cable(struct comparison *comparison, const struct fabric_port *baseline_port)
{
	const struct fabric_port *local =
		baseline_map_get_current(comparison->baseline, baseline_port);
	const struct fabric_port *peer =
		baseline_map_get_current(comparison->baseline, baseline_port->peer);

	if (local && peer && local->peer == peer)
		return;
	/* Prefer the host as the end that stayed. */
	if ((is_switch(baseline_port->peer->node) && report_moved(comparison, baseline_port)) ||
	    report_moved(comparison, baseline_port->peer))
		return;
	if ((!local && !peer) || is_reported(local) || is_reported(peer))
		return;

	report_port(comparison->findings, FINDING_DRIFT_LOST, baseline_port, "lost its link");
}

static bool is_new_switch(const struct baseline_map *baseline, const struct fabric_node *node)
{
	return is_switch(node) && !baseline_map_get_baseline(baseline, node->ports);
}

static void report_new_switch(const struct fabric_node *node, struct findings *findings)
{
	struct port_list peers = {};

	for (unsigned number = 1; number <= node->port_count; number++)
		if (port_is_cable_end(&node->ports[number]))
			port_list_add(&peers, node->ports[number].peer);

	struct finding *finding = report_port(findings, FINDING_DRIFT_ADDED, node->ports,
					      "is a switch that is not in the baseline");

	TEXT_SET(finding->detail, "it has cables to %s", format_port_list(&peers).text);
}

static void report_added(const struct comparison *comparison, const struct fabric_port *port)
{
	if (port->node->duplicate_of || (port->peer && port->peer->node->duplicate_of))
		return;
	if (is_new_switch(comparison->baseline, port->node)) {
		if (port->number == 0)
			report_new_switch(port->node, comparison->findings);
	} else if (port->peer && port_is_canonical_end(port) && port_is_cable_end(port) &&
		   !g_hash_table_contains(comparison->matched, port) &&
		   !is_new_switch(comparison->baseline, port->peer->node)) {
		report_port(comparison->findings, FINDING_DRIFT_ADDED, port,
			    "has a cable that is not in the baseline");
	}
}

void check_cabling_drift(const struct fabric_rule_input *input, struct findings *findings)
{
	if (!input->baseline)
		return;

	g_autoptr(GHashTable) matched = g_hash_table_new(nullptr, nullptr);
	struct comparison comparison = { input->baseline, matched, findings };

	FOR_EACH_PORT (baseline_port, input->baseline->fabric)
		match_unchanged_port(&comparison, baseline_port);
	FOR_EACH_PORT (baseline_port, input->baseline->fabric)
		if (port_is_canonical_end(baseline_port) && port_is_cable_end(baseline_port))
			compare_cable(&comparison, baseline_port);
	FOR_EACH_PORT (port, input->fabric)
		report_added(&comparison, port);
}

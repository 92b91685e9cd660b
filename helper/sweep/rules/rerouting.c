/* Routes that changed wholesale. Hosts are matched by GUID, so new LIDs alone are no change. */
#include "sweep/history/merge_previous.h"
#include "sweep/rules/rules.h"

/* Fewer changed routes are a manual repair or the rebalancing of a small fabric. */
constexpr int CHANGED_ROUTES_MIN = 8;

struct changes {
	size_t compared;
	size_t changed;
	struct port_list switches;
};

static bool joins_switches(const struct fabric_node *node, unsigned number)
{
	return number <= node->port_count && port_get_peer_switch(&node->ports[number]);
}

/* A switch that lost or gained an inter-switch link is expected to be rerouted. */
static bool is_recabled(const struct fabric_node *node, const struct fabric_node *previous_entry)
{
	for (unsigned number = 1; number <= node->port_count; number++)
		if (joins_switches(node, number) != joins_switches(previous_entry, number))
			return true;
	return false;
}

static void compare_switch(struct changes *changes, const struct fabric_node *node,
			   const struct fabric_node *previous_entry, const GArray *hosts)
{
	const size_t before = changes->changed;

	for (size_t i = 0; i < hosts->len; i++) {
		const struct lid_pair *host = &g_array_index(hosts, struct lid_pair, i);
		const struct fabric_port *old_port =
			switch_get_output_port(previous_entry, host->previous_lid);
		const struct fabric_port *new_port =
			switch_get_output_port(node, host->current_lid);

		if (old_port && new_port && port_get_peer_switch(old_port) &&
		    port_get_peer_switch(new_port)) {
			changes->compared++;
			changes->changed += old_port->number != new_port->number;
		}
	}
	if (changes->changed > before)
		port_list_add(&changes->switches, node->ports);
}

/* Whether the link of a switch port has appeared, gone or retrained since the previous sweep. */
static bool has_link_changed(const struct fabric_port *port, const struct fabric *previous)
{
	const struct fabric_port *before =
		fabric_find_port(previous, port->node->guid, port->number);

	return !port->peer != !(before && before->peer) || (port->peer && link_has_retrained(port));
}

/* minhop rebalances every route when a host comes or goes. A fallback needs a changed switch link.
 */
static bool is_caused_by_hosts(const struct fabric_rule_input *input)
{
	bool has_host_changed = false;

	FOR_EACH_PORT (port, input->fabric) {
		if (!is_switch(port->node) || !has_link_changed(port, input->previous))
			continue;
		if (port_get_peer_switch(port) || port->previous_peer.is_switch)
			return false;
		has_host_changed = true;
	}
	return has_host_changed;
}

static void report_rerouting(const struct fabric_rule_input *input, const struct changes *changes,
			     struct findings *findings)
{
	const size_t links = fabric_get_counts(input->fabric).links;
	const size_t links_before = fabric_get_counts(input->previous).links;
	struct finding *finding =
		findings_add(findings, FINDING_ROUTE_CHANGED, nullptr, "many routes changed");

	TEXT_SET(finding->detail, "%.0f%% of %s routes, on %s switch%s",
		 100 * (double)changes->changed / (double)changes->compared,
		 format_count(changes->compared).text, format_count(changes->switches.count).text,
		 changes->switches.count == 1 ? "" : "es");
	if (links != links_before)
		TEXT_ADD(finding->detail, "; there are %s links, and were %s",
			 format_count(links).text, format_count(links_before).text);
	if (is_caused_by_hosts(input)) {
		finding->severity = SEVERITY_NOTE;
		TEXT_ADD(finding->detail, "; only host links have changed");
	}
}

void check_rerouting(const struct fabric_rule_input *input, struct findings *findings)
{
	if (!input->previous)
		return;

	g_autoptr(GArray) hosts = match_host_lids(input->fabric, input->previous);
	struct changes changes = {};

	for (size_t i = 0; i < input->fabric->node_count; i++) {
		const struct fabric_node *node = input->fabric->nodes[i];
		const struct fabric_node *previous_entry =
			fabric_find_node(input->previous, node->guid);

		if (node->routes && !node->status.is_adaptive && previous_entry &&
		    previous_entry->routes && !is_recabled(node, previous_entry))
			compare_switch(&changes, node, previous_entry, hosts);
	}
	if (changes.changed >= CHANGED_ROUTES_MIN &&
	    100 * changes.changed >= input->config->sweep.reroute_percent * changes.compared)
		report_rerouting(input, &changes, findings);
}

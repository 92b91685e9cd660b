#include "sweep/rules/leaf_uplinks.h"

#include <stdlib.h>

static void clear_leaf(void *data)
{
	struct degraded_leaf *leaf = data;

	g_ptr_array_unref(leaf->hosts);
	free(leaf->node_list);
}

static void add_uplink(struct degraded_leaf *leaf, uint32_t remaining_mbps, uint32_t expected_mbps)
{
	leaf->uplink_count++;
	leaf->active_count += remaining_mbps > 0;
	leaf->remaining_mbps += remaining_mbps;
	leaf->expected_mbps += MAX(expected_mbps, remaining_mbps);
}

static void add_connected_uplink(struct degraded_leaf *leaf, const struct fabric_port *port)
{
	const uint32_t mbps = link_rate_to_mbps(port->link.rate);
	const uint32_t expected_mbps = MAX(link_rate_to_mbps(port_get_expected_rate(port)),
					   link_rate_to_mbps(port->baseline_rate));

	if (port_is_unread(port) || port_is_unread(port->peer))
		return;
	if (port->link.state != PORT_ACTIVE || port->peer->link.state != PORT_ACTIVE)
		add_uplink(leaf, 0, MAX(expected_mbps, mbps));
	else if (mbps)
		add_uplink(leaf, mbps, port->fdr10_unread ? mbps : expected_mbps);
}

static void add_port(struct degraded_leaf *leaf, const struct fabric_port *port)
{
	const struct previous_peer *previous = &port->previous_peer;
	const uint32_t mbps = link_rate_to_mbps(port->link.rate);

	if (port->peer && is_host(port->peer->node))
		g_ptr_array_add(leaf->hosts, port->peer->node->name);
	else if (port->peer && is_switch(port->peer->node) && port->peer->node != port->node)
		add_connected_uplink(leaf, port);
	else if (!previous->is_switch || previous->guid == port->node->guid)
		return;
	else if (port->link.state == PORT_ACTIVE)
		/* A switch that ignores SMPs may still forward data. */
		add_uplink(leaf, mbps, mbps);
	else if (!port_is_unread(port))
		add_uplink(leaf, 0,
			   previous->rate_mbps ? previous->rate_mbps
					       : link_rate_to_mbps(link_get_best_rate(
							 port->enabled, port->enabled)));
}

/* `port` belongs to a baseline, or to a node of fabric.absent. */
static void add_missing_port(struct degraded_leaf *leaf, const struct fabric_port *port)
{
	const struct previous_peer peer =
		port_is_cable_end(port) ? port_make_previous_peer(port, 0) : port->previous_peer;

	if (peer.is_switch && peer.guid != port->node->guid)
		add_uplink(leaf, 0, peer.rate_mbps);
	else if (peer.guid && !peer.is_switch)
		g_ptr_array_add(leaf->hosts, (char *)peer.name);
}

static void add_leaf(GArray *leaves, const char *name, const struct fabric_node *node,
		     void (*add)(struct degraded_leaf *, const struct fabric_port *))
{
	struct degraded_leaf leaf = { name, .hosts = g_ptr_array_new() };

	for (unsigned number = 1; number <= node->port_count; number++)
		add(&leaf, &node->ports[number]);
	if (leaf.hosts->len &&
	    (leaf.active_count < leaf.uplink_count || leaf.remaining_mbps < leaf.expected_mbps))
		g_array_append_val(leaves, leaf);
	else
		clear_leaf(&leaf);
}

/* Only switches whose every known link is down: an unresponsive one may still forward data. */
static void add_missing_leaves(GArray *leaves, const struct fabric *fabric,
			       const struct baseline_map *baseline)
{
	g_autoptr(GHashTable) visited = g_hash_table_new(g_int64_hash, g_int64_equal);

	FOR_EACH_PORT (port, fabric)
		if (port->previous_peer.is_switch && port->link.state != PORT_DOWN)
			g_hash_table_add(visited, &port->previous_peer.guid);
	FOR_EACH_PORT (port, fabric) {
		const uint64_t guid = port->previous_peer.guid;

		if (!port->previous_peer.is_switch || fabric_find_node(fabric, guid) ||
		    !g_hash_table_add(visited, &port->previous_peer.guid))
			continue;

		const struct fabric_node *node =
			baseline ? fabric_find_node(baseline->fabric, guid) : nullptr;

		if (!node && fabric->absent)
			node = fabric_find_node(fabric->absent, guid);
		if (node)
			add_leaf(leaves, port->previous_peer.name, node, add_missing_port);
	}
}

GArray *find_degraded_leaves(const struct fabric *fabric, const struct baseline_map *baseline)
{
	GArray *leaves = g_array_new(false, false, sizeof(struct degraded_leaf));

	g_array_set_clear_func(leaves, clear_leaf);
	add_missing_leaves(leaves, fabric, baseline);
	for (size_t i = 0; i < fabric->node_count && fabric->nodes[i]->tier == 1; i++)
		add_leaf(leaves, fabric->nodes[i]->name, fabric->nodes[i], add_port);
	return leaves;
}

void check_leaf_uplinks(const struct fabric_rule_input *input, struct findings *findings)
{
	g_autoptr(GArray) leaves = find_degraded_leaves(input->fabric, input->baseline);

	for (size_t i = 0; i < leaves->len; i++) {
		const struct degraded_leaf *leaf = &g_array_index(leaves, struct degraded_leaf, i);
		struct finding *finding =
			findings_add(findings, FINDING_LEAF_UPLINKS, nullptr, "has %s",
				     leaf->active_count ? "lost uplink bandwidth" : "no uplink");

		TEXT_SET(finding->local.name, "%s", leaf->name);
		TEXT_SET(finding->detail, "%s of %s Gb/s left, on %u of %u uplinks",
			 format_count(leaf->remaining_mbps / 1000).text,
			 format_count(leaf->expected_mbps / 1000).text, leaf->active_count,
			 leaf->uplink_count);
	}
}

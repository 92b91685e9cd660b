/* Assigns names, tiers and order, so that reports do not depend on the order of responses. */
#include <stdlib.h>
#include <string.h>

#include "ib/switch_name.h"
#include "mad/attributes.h"
#include "topology/fabric.h"
#include "util/units.h"

/* As in the node check, a switch with a factory description is named by its GUID. */
static void set_short_name(struct fabric_node *node)
{
	if (!is_switch(node))
		TEXT_SET(node->name, "%s", node->description);
	else if (node_description_is_generic(node->description))
		TEXT_SET(node->name, "%s", format_guid(node->guid).text);
	else
		TEXT_SET(node->name, "%s", switch_get_name(node->description).text);
}

static void append_guid_to_name(struct fabric_node *node)
{
	char start[NAME_SIZE - sizeof(" 0x0123456789abcdef") + 1];

	TEXT_SET(start, "%s", node->name);
	TEXT_SET(node->name, "%s%s%s", start, *start ? " " : "", format_guid(node->guid).text);
}

static void assign_unique_names(const struct fabric *fabric)
{
	g_autoptr(GHashTable) seen =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
	g_autoptr(GHashTable) shared =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);

	for (size_t i = 0; i < fabric->node_count; i++) {
		struct fabric_node *node = fabric->nodes[i];

		set_short_name(node);
		if (!g_hash_table_add(seen, g_strdup(node->name)))
			g_hash_table_add(shared, g_strdup(node->name));
	}
	for (size_t i = 0; i < fabric->node_count; i++) {
		struct fabric_node *node = fabric->nodes[i];

		if ((!*node->name || g_hash_table_contains(shared, node->name)) &&
		    strcmp(node->name, format_guid(node->guid).text) != 0)
			append_guid_to_name(node);
	}
}

/*
 * A spine may have a few management hosts. Unlike a leaf, it then has several neighbor switches
 * with more than twice its host count.
 */
static bool is_leaf(const struct fabric_node *node, const unsigned *host_counts)
{
	const struct fabric_node *larger_neighbor = nullptr;

	for (unsigned number = 1; number <= node->port_count; number++) {
		const struct fabric_node *peer = port_get_peer_switch(&node->ports[number]);

		if (!peer || host_counts[peer->index] <= 2 * host_counts[node->index])
			continue;
		if (larger_neighbor && larger_neighbor != peer)
			return false;
		larger_neighbor = peer;
	}
	return host_counts[node->index] > 0;
}

static void assign_tiers(const struct fabric *fabric)
{
	g_autofree unsigned *host_counts = xcalloc(fabric->node_count + 1, sizeof(unsigned));
	GQueue queue = G_QUEUE_INIT;

	FOR_EACH_PORT (port, fabric)
		if (is_host(port->node) && port_get_peer_switch(port))
			host_counts[port_get_peer_switch(port)->index]++;
	for (size_t i = 0; i < fabric->node_count; i++) {
		struct fabric_node *node = fabric->nodes[i];

		node->tier = is_switch(node) && is_leaf(node, host_counts);
		if (node->tier)
			g_queue_push_tail(&queue, node);
	}
	for (const struct fabric_node *node; (node = g_queue_pop_head(&queue));)
		for (unsigned number = 1; number <= node->port_count; number++) {
			struct fabric_node *peer = port_get_peer_switch(&node->ports[number]);

			if (peer && !peer->tier) {
				peer->tier = (uint8_t)MIN(node->tier + 1, UINT8_MAX);
				g_queue_push_tail(&queue, peer);
			}
		}
	for (size_t i = 0; i < fabric->node_count; i++)
		if (is_switch(fabric->nodes[i]) && !fabric->nodes[i]->tier)
			fabric->nodes[i]->tier = 1;
}

/* Planes share their port GUID. One plane alone shows as XDR, which no multi-port HCA supports. */
static void mark_planarized_hcas(const struct fabric *fabric)
{
	FOR_EACH_PORT (port, fabric) {
		struct fabric_node *node = port->node;

		if (node->type != FABRIC_NODE_HCA || node->port_count < 2 || !port->peer)
			continue;
		node->is_planarized |= port->link.rate.speed == SPEED_XDR;
		for (unsigned number = 1; port->guid && number < port->number; number++)
			node->is_planarized |= node->ports[number].guid == port->guid;
	}
}

static void mark_shared_lids(const struct fabric *fabric)
{
	g_autofree struct fabric_port **owners =
		xcalloc(UNICAST_LID_MAX + 1, sizeof(struct fabric_port *));

	FOR_EACH_PORT (port, fabric)
		for (unsigned lid = port->lid; port_uses_lid(port) && lid < port_get_lid_end(port);
		     lid++) {
			if (owners[lid] &&
			    port_get_aggregate(owners[lid]) != port_get_aggregate(port))
				owners[lid]->shares_lid = port->shares_lid = true;
			owners[lid] = port;
		}
}

static int compare_nodes(const void *first, const void *second)
{
	const struct fabric_node *a = *(struct fabric_node *const *)first;
	const struct fabric_node *b = *(struct fabric_node *const *)second;

	if (is_switch(a) != is_switch(b))
		return is_switch(a) ? -1 : 1;
	if (a->tier != b->tier)
		return a->tier - b->tier;

	int order = strverscmp(a->name, b->name);

	return order ? order : (a->index > b->index) - (a->index < b->index);
}

void fabric_normalize(struct fabric *fabric)
{
	assign_unique_names(fabric);
	assign_tiers(fabric);
	mark_planarized_hcas(fabric);
	mark_shared_lids(fabric);
	if (fabric->node_count)
		qsort(fabric->nodes, fabric->node_count, sizeof(struct fabric_node *),
		      compare_nodes);
	for (size_t i = 0; i < fabric->node_count; i++)
		fabric->nodes[i]->index = (uint32_t)i;
}

#include "topology/baseline_map.h"

#include <stdlib.h>

struct fabric_port *baseline_map_get_current(const struct baseline_map *baseline_map,
					     const struct fabric_port *baseline)
{
	return g_hash_table_lookup(baseline_map->forward, baseline);
}

const struct fabric_port *baseline_map_get_baseline(const struct baseline_map *baseline_map,
						    const struct fabric_port *current)
{
	return g_hash_table_lookup(baseline_map->backward, current);
}

/* ibnetdiscover --ports identifies an HCA by its port GUID. */
bool is_replacement(const struct fabric_port *baseline, const struct fabric_port *current)
{
	return baseline->node->guid != current->node->guid && baseline->node->guid != current->guid;
}

static void map_port(struct baseline_map *baseline_map, struct fabric_port *baseline,
		     struct fabric_port *current)
{
	if (!current || is_switch(baseline->node) != is_switch(current->node) ||
	    baseline_map_get_baseline(baseline_map, current))
		return;
	g_hash_table_insert(baseline_map->forward, baseline, current);
	g_hash_table_insert(baseline_map->backward, current, baseline);
}

static void map_ports_by_guid(struct baseline_map *baseline_map, const struct fabric *current)
{
	g_autoptr(GHashTable) by_port_guid = g_hash_table_new(g_int64_hash, g_int64_equal);

	FOR_EACH_PORT (port, current)
		if (port->guid && !is_switch(port->node))
			g_hash_table_insert(by_port_guid, &port->guid, port);
	FOR_EACH_PORT (baseline, baseline_map->fabric) {
		struct fabric_port *port =
			fabric_find_port(current, baseline->node->guid, baseline->number);

		if (is_switch(baseline->node) || baseline->peer)
			map_port(baseline_map, baseline,
				 port ? port : g_hash_table_lookup(by_port_guid, &baseline->guid));
	}
}

/* Returns the port now cabled to `baseline`'s peer, if it belongs to an added node. */
static struct fabric_port *find_added_port(const struct baseline_map *baseline_map,
					   const struct fabric_port *baseline)
{
	const struct fabric_port *peer =
		baseline->peer ? baseline_map_get_current(baseline_map, baseline->peer) : nullptr;

	if (!peer || !peer->peer ||
	    baseline_map_get_baseline(baseline_map, port_get_lid_port(peer->peer)))
		return nullptr;
	return peer->peer;
}

static struct fabric_node *find_replacement_switch(const struct baseline_map *baseline_map,
						   const struct fabric_node *missing)
{
	g_autoptr(GHashTable) votes = g_hash_table_new(nullptr, nullptr);
	unsigned voters = 0;

	for (unsigned number = 1; number <= missing->port_count; number++) {
		const struct fabric_port *peer = missing->ports[number].peer;

		voters += peer && baseline_map_get_current(baseline_map, peer);
	}
	for (unsigned number = 1; number <= missing->port_count; number++) {
		const struct fabric_port *port =
			find_added_port(baseline_map, &missing->ports[number]);

		if (!port || !is_switch(port->node))
			continue;

		unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(votes, port->node)) + 1;

		if (2 * count > voters)
			return port->node;
		g_hash_table_insert(votes, port->node, GUINT_TO_POINTER(count));
	}
	return nullptr;
}

static void map_replaced_switch(struct baseline_map *baseline_map, struct fabric_node *missing)
{
	struct fabric_node *node = find_replacement_switch(baseline_map, missing);

	for (unsigned number = 0; node && number <= MIN(node->port_count, missing->port_count);
	     number++)
		map_port(baseline_map, &missing->ports[number], &node->ports[number]);
}

struct baseline_map *baseline_map_new(const struct fabric *baseline, const struct fabric *current)
{
	struct baseline_map *baseline_map = xcalloc(1, sizeof(*baseline_map));

	*baseline_map = (struct baseline_map){ baseline, g_hash_table_new(nullptr, nullptr),
					       g_hash_table_new(nullptr, nullptr) };
	map_ports_by_guid(baseline_map, current);
	for (size_t i = 0; i < baseline->node_count && is_switch(baseline->nodes[i]); i++)
		if (!baseline_map_get_current(baseline_map, baseline->nodes[i]->ports))
			map_replaced_switch(baseline_map, baseline->nodes[i]);
	FOR_EACH_PORT (port, baseline)
		if (!is_switch(port->node) && !baseline_map_get_current(baseline_map, port))
			map_port(baseline_map, port, find_added_port(baseline_map, port));
	return baseline_map;
}

void baseline_map_free(struct baseline_map *baseline_map)
{
	if (!baseline_map)
		return;
	g_hash_table_destroy(baseline_map->forward);
	g_hash_table_destroy(baseline_map->backward);
	free(baseline_map);
}

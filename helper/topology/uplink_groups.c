#include "topology/uplink_groups.h"

#include <string.h>

constexpr int PORTS_PER_SWITCH = FABRIC_PORTS_MAX + 2;

struct path_search {
	/* For each switch port: a hash of the leaves to which it is on a shortest path. */
	uint64_t *signatures;
	/* For each switch: the hop count from the leaf plus one, or zero if not visited. */
	uint32_t *distances;
	const struct fabric_node **queue;
	size_t switch_count;
};

static uint64_t *get_signature(const struct path_search *search, const struct fabric_port *port)
{
	return &search->signatures[(size_t)port->node->index * PORTS_PER_SWITCH + port->number];
}

static void search_from_leaf(struct path_search *search, const struct fabric_node *leaf)
{
	size_t head = 0, tail = 0;

	memset(search->distances, 0, search->switch_count * sizeof(*search->distances));
	search->distances[leaf->index] = 1;
	search->queue[tail++] = leaf;
	while (head < tail) {
		const struct fabric_node *node = search->queue[head++];
		const uint32_t next = search->distances[node->index] + 1;

		for (unsigned number = 1; number <= node->port_count; number++) {
			const struct fabric_port *port = &node->ports[number];
			const struct fabric_node *peer = port_get_peer_switch(port);

			if (!peer || port->link.state != PORT_ACTIVE)
				continue;
			if (!search->distances[peer->index]) {
				search->distances[peer->index] = next;
				search->queue[tail++] = peer;
			}
			if (search->distances[peer->index] == next)
				*get_signature(search, port->peer) += hash_uint64(leaf->index + 1);
		}
	}
}

static bool has_destination(const struct fabric_node *node)
{
	for (unsigned number = 1; number <= node->port_count; number++)
		if (node->ports[number].peer && port_is_destination(node->ports[number].peer))
			return true;
	return false;
}

/* Clears the signature of each port that it collects, so that a group is visited once. */
static void collect_group(struct path_search *search, const struct fabric_port *first,
			  struct uplink_group *group)
{
	const uint64_t group_signature = *get_signature(search, first);

	group->count = 0;
	for (unsigned number = first->number; number <= first->node->port_count; number++) {
		const struct fabric_port *port = &first->node->ports[number];

		if (port_is_uplink(port) && *get_signature(search, port) == group_signature &&
		    link_rate_to_mbps(port->link.rate) == link_rate_to_mbps(first->link.rate)) {
			group->ports[group->count++] = port;
			*get_signature(search, port) = 0;
		}
	}
}

void uplink_groups_visit(const struct fabric *fabric, uplink_group_visitor *visitor, void *context)
{
	const size_t count = fabric_get_counts(fabric).switches;
	g_autofree uint64_t *signatures = xcalloc(count * PORTS_PER_SWITCH, sizeof(uint64_t));
	g_autofree uint32_t *distances = xcalloc(count, sizeof(uint32_t));
	g_autofree const struct fabric_node **queue =
		xcalloc(count, sizeof(const struct fabric_node *));
	struct path_search search = { signatures, distances, queue, count };
	struct uplink_group group;

	for (size_t i = 0; i < count; i++)
		if (has_destination(fabric->nodes[i]))
			search_from_leaf(&search, fabric->nodes[i]);
	FOR_EACH_PORT (port, fabric) {
		if (!port_is_uplink(port) || !*get_signature(&search, port))
			continue;
		collect_group(&search, port, &group);
		if (group.count > 1)
			visitor(&group, context);
	}
}

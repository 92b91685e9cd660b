/*
 * Lays out the switches, as a fat tree or from a capture, and
 * cables the lab's adapters to them.
 *
 * Every InfiniBand port of a lab node is a one-port adapter of its own,
 * because an ibsim client can only attach to an adapter's first port.
 */
#include "labd.h"

constexpr int SPARE_DOWNLINKS = 2;
constexpr int ADDED_UPLINKS = 2;
constexpr int SWITCH_DEVICE_ID = 0xd2f2;
constexpr int HOST_DEVICE_ID = 0x1021;

#define SWITCH_GUIDS 0x0002c90200000000ULL
#define EXTRA_HOST_GUIDS 0x0002c90400000000ULL

static struct fabric_node *add_fabric_node(const char *id, const char *description, uint64_t guid,
					   int device_id, int ends)
{
	struct fabric_node *fabric_node;

	if (fabric_find_by_guid(guid))
		errx(1, "the capture has the GUID that the lab gives to %s", description);
	fabric_node = fabric_add(id, description, guid, ends > 1, ends);
	fabric_node->device_id = device_id;
	return fabric_node;
}

struct fabric_node *layout_add_switch(const char *name, int downlinks)
{
	static int count;
	struct fabric_node *fabric_node =
		add_fabric_node(name, name, SWITCH_GUIDS + ++count, SWITCH_DEVICE_ID, SWITCH_PORTS);

	FOR_EACH_END (end, fabric_node)
		end->downlink = end->number <= downlinks;
	return fabric_node;
}

/* An aggregation node is inside its switch, so spines have them too. */
static bool has_hosts(const struct fabric_node *fabric_node)
{
	FOR_EACH_END (end, fabric_node)
		if (end->cabled_to && !end->cabled_to->fabric_node->is_switch &&
		    !strstr(end->cabled_to->fabric_node->description, "Aggregation Node"))
			return true;
	return false;
}

/* Marks the free ports of a capture's leaves, or unmarks them; returns their number. */
static int mark_free_downlinks(bool offered)
{
	int count = 0;

	FOR_EACH (fabric_node, fabric_node, fabric_nodes) {
		if (!fabric_node->is_switch || !has_hosts(fabric_node))
			continue;
		FOR_EACH_END (end, fabric_node) {
			end->downlink = offered && !end->cabled_to;
			count += !end->cabled_to;
		}
	}
	return count;
}

static void add_leaf_to_capture(int needed)
{
	int downlinks = SWITCH_PORTS - ADDED_UPLINKS, last = downlinks;
	struct fabric_node *leaf = layout_add_switch("leaf1", downlinks);

	if (needed > downlinks)
		errx(1,
		     "the capture has too few free ports, and an added leaf holds only %d adapters",
		     downlinks - SPARE_DOWNLINKS);
	for (struct fabric_node *fabric_node = fabric_nodes; fabric_node != leaf;
	     fabric_node = fabric_node->next)
		FOR_EACH_END (end, fabric_node)
			if (fabric_node->is_switch && !end->cabled_to && last < SWITCH_PORTS)
				fabric_cable(&leaf->ends[++last], end, true);
	if (last == downlinks)
		errx(1, "the capture has no free switch port");
}

static void add_capture(const char *path, int needed)
{
	capture_load(path);
	if (mark_free_downlinks(true) >= needed)
		return;
	mark_free_downlinks(false);
	add_leaf_to_capture(needed);
}

static struct end *find_free_downlink(const struct fabric_node *fabric_node)
{
	FOR_EACH_END (end, fabric_node)
		if (end->downlink && !end->cabled_to)
			return end;
	return nullptr;
}

/* Adapters are dealt round the leaves, so a node's ports span switches. */
static struct end *find_next_downlink(void)
{
	static struct fabric_node *leaf;

	do
		leaf = leaf && leaf->next ? leaf->next : fabric_nodes;
	while (leaf->subnet || !find_free_downlink(leaf));
	return find_free_downlink(leaf);
}

/* The second subnet is one switch, cabled to nothing else. */
static struct end *find_island_downlink(void)
{
	static struct fabric_node *island;

	if (!island) {
		island = layout_add_switch("island1", SWITCH_PORTS);
		island->subnet = 1;
	}
	if (!find_free_downlink(island))
		errx(1, "the second subnet holds at most %d adapters", SWITCH_PORTS);
	return find_free_downlink(island);
}

static void add_lab_port(struct port *port)
{
	const struct device *device = port->device;

	port->fabric_node =
		add_fabric_node(format_text("node%d-%d", device->node->index, port->index),
				format_text("%s %s", device->node->name, device->name),
				port->guid - 1, device_get_pci_id(device), 1);
	port->fabric_node->system_guid = device_get_system_guid(device);
	port->fabric_node->port = port;
	port->fabric_node->subnet = port->subnet;
	fabric_cable(&port->fabric_node->ends[1],
		     port->subnet ? find_island_downlink() : find_next_downlink(), port->plugged);
}

/* Dealt after everything else, so that planes do not shift the other adapters. */
static void add_planes(struct port *port)
{
	for (int plane = 1; plane <= PLANE_COUNT; plane++) {
		const struct fabric_node *first = port->fabric_node;
		struct fabric_node *added =
			plane == 1 ? port->fabric_node
				   : add_fabric_node(format_text("%s-%d", first->id, plane),
						     first->description, first->guid + 2ULL * plane,
						     first->device_id, 1);

		added->planar_port = port;
		added->plane = plane;
		port->planes[plane - 1] = added;
		if (plane == 1)
			continue;

		struct end *peer = find_next_downlink();

		fabric_cable(&added->ends[1], peer, port->plugged);
		added->ends[1].rate = added->ends[1].top = port->top;
		peer->rate = peer->top = port->switch_top;
	}
}

static void add_extra_host(int number)
{
	struct fabric_node *host = add_fabric_node(
		format_text("host%04d", number), format_text("host%04d mlx5_0", number),
		EXTRA_HOST_GUIDS + (number << 4), HOST_DEVICE_ID, 1);

	fabric_cable(&host->ends[1], find_next_downlink(), true);
}

/* The capture may be null. */
void layout_build(const char *capture, int extra_hosts)
{
	int needed = extra_hosts + SPARE_DOWNLINKS;

	FOR_EACH (node, node, nodes)
		FOR_EACH (device, device, node->devices)
			needed += device->has_representors
					  ? 0
					  : device->port_count *
						    (device->has_planes ? PLANE_COUNT : 1);
	if (capture)
		add_capture(capture, needed);
	else
		fattree_build(needed);
	FOR_EACH (node, node, nodes)
		FOR_EACH (device, device, node->devices)
			FOR_EACH (port, port, device->ports)
				if (port->layer == LAYER_IB)
					add_lab_port(port);
	for (int i = 1; i <= extra_hosts; i++)
		add_extra_host(i);
	FOR_EACH (node, node, nodes)
		FOR_EACH (device, device, node->devices)
			if (device->has_planes)
				add_planes(device->ports);
}

/* Prefers another leaf, as that changes the neighbour's GUID as well. */
struct end *layout_find_free_port(const struct end *current)
{
	FOR_EACH (fabric_node, fabric_node, fabric_nodes)
		if (fabric_node != current->fabric_node &&
		    fabric_node->subnet == current->fabric_node->subnet &&
		    find_free_downlink(fabric_node))
			return find_free_downlink(fabric_node);
	return find_free_downlink(current->fabric_node);
}

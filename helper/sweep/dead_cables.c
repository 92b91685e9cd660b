#include "sweep/dead_cables.h"

#include "topology/discovery/phy.h"

static bool has_readable_registers(const struct fabric_node *node)
{
	for (unsigned number = 1; number <= node->port_count; number++)
		if (port_get_current_phy(&node->ports[number]))
			return true;
	return false;
}

/* A disabled port is down on purpose. */
static void add_queries(GPtrArray *queries, struct fabric_node *node)
{
	for (unsigned number = 1; number <= node->port_count; number++) {
		struct fabric_port *port = &node->ports[number];

		if (port->link.state != PORT_DOWN || port->link.phys != PHYS_POLLING)
			continue;

		struct phy_query *query = g_new0(struct phy_query, 1);

		query->port = port;
		query->is_announced = true;
		query->registers.page_mask = 1U << PORT_PAGE_MODULE;
		g_ptr_array_add(queries, query);
	}
}

/* Appends the query's port to the array of its cable in `cables`, if it has a serial number. */
static void add_cable_end(GHashTable *cables, struct phy_query *query)
{
	struct phy_sample sample;

	port_registers_decode(&query->registers, &sample);
	if (!sample.serial || !*sample.serial)
		return;

	g_autofree char *identity =
		g_strjoin("\n", sample.vendor, sample.part_number, sample.serial, nullptr);
	GPtrArray *ends = g_hash_table_lookup(cables, identity);

	if (!ends) {
		ends = g_ptr_array_new();
		g_hash_table_insert(cables, g_steal_pointer(&identity), ends);
	}
	g_ptr_array_add(ends, query->port);
}

static void set_expected_peer(struct fabric_port *port, const struct fabric_port *peer)
{
	port->previous_peer = (struct previous_peer){ .guid = peer->node->guid,
						      .name = peer->node->name,
						      .port = peer->number,
						      .is_switch = true };
}

/*
 * The ends are in the order of switch and port. A twin-port cable has two at each switch, and a
 * serial number at more than two switches identifies no link.
 */
static void pair_cable_ends(void *, void *value, void *)
{
	const GPtrArray *array = value;
	struct fabric_port *const *ends = (struct fabric_port **)array->pdata;
	size_t first_count = 1;

	while (first_count < array->len && ends[first_count]->node == ends[0]->node)
		first_count++;
	if (first_count == array->len || ends[first_count]->node != ends[array->len - 1]->node)
		return;
	for (size_t i = 0; i < first_count && first_count + i < array->len; i++) {
		set_expected_peer(ends[i], ends[first_count + i]);
		set_expected_peer(ends[first_count + i], ends[i]);
	}
}

void subnet_find_dead_cables(struct subnet *subnet)
{
	const struct fabric *fabric = subnet->fabric;
	g_autoptr(GPtrArray) queries = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) cables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							     (GDestroyNotify)g_ptr_array_unref);

	for (size_t i = 0; i < fabric->node_count; i++)
		if (is_switch(fabric->nodes[i]) && has_readable_registers(fabric->nodes[i]))
			add_queries(queries, fabric->nodes[i]);
	collect_phy(subnet->collector, (struct phy_query **)queries->pdata, queries->len);
	for (size_t i = 0; i < queries->len; i++)
		add_cable_end(cables, queries->pdata[i]);
	g_hash_table_foreach(cables, pair_cable_ends, nullptr);
}

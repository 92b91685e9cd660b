/* Reads the switches' linear forwarding tables, by directed route since they may be broken. */
#include <infiniband/mad.h>
#include <stdlib.h>
#include <string.h>

#include "topology/discovery/internal.h"

constexpr int ROUTES_PER_BLOCK = 64;

/* Blocks are queried sequentially, which bounds the memory of queued queries. */
struct lft_reading {
	struct node_agent *agent;
	/* Which blocks hold a LID that is in use. */
	const bool *is_block_used;
	uint32_t next_block;
};

static void query_next_block(struct lft_reading *reading);

static void on_block(const struct mad_query *query, enum mad_status status, const uint8_t *data)
{
	struct lft_reading *reading = query->context;
	struct fabric_node *node = reading->agent->node;

	if (status == MAD_OK && node->routes) {
		memcpy(&node->routes[(size_t)query->modifier * ROUTES_PER_BLOCK], data,
		       ROUTES_PER_BLOCK);
		query_next_block(reading);
	} else {
		g_clear_pointer(&node->routes, free);
	}
}

static void query_next_block(struct lft_reading *reading)
{
	while (reading->next_block * ROUTES_PER_BLOCK < reading->agent->node->route_count) {
		struct mad_query query =
			agent_make_query(reading->agent, 0, ATTRIBUTE_FORWARDING_TABLE, on_block);

		query.context = reading;
		query.modifier = reading->next_block++;
		if (reading->is_block_used[query.modifier]) {
			agent_send_query(reading->agent, &query);
			return;
		}
	}
}

static void on_switch_info(const struct mad_query *query, enum mad_status status,
			   const uint8_t *data)
{
	struct lft_reading *reading = query->context;
	struct fabric_node *node = reading->agent->node;

	if (status != MAD_OK || !get_attribute_field(data, IB_SW_LINEAR_FDB_CAP_F))
		return;
	/* The switch discards packets for LIDs above LinearFDBTop, whatever the LFT holds. */
	node->route_count =
		MIN(get_attribute_field(data, IB_SW_LINEAR_FDB_TOP_F), UNICAST_LID_MAX) + 1;
	node->routes = xcalloc(node->route_count + ROUTES_PER_BLOCK, 1);
	memset(node->routes, NO_ROUTE, node->route_count);
	for (unsigned i = 0; i < reading->agent->collector->exploring_max; i++)
		query_next_block(reading);
}

void collect_routes(struct collector *collector)
{
	const struct fabric *fabric = collector->fabric;
	g_autofree struct lft_reading *readings =
		xcalloc(fabric->node_count, sizeof(struct lft_reading));
	bool is_block_used[UNICAST_LID_MAX / ROUTES_PER_BLOCK + 1] = {};

	FOR_EACH_PORT (port, fabric)
		for (unsigned lid = port->lid; lid < port_get_lid_end(port); lid++)
			is_block_used[lid / ROUTES_PER_BLOCK] = true;
	for (size_t i = 0; i < fabric->node_count && is_switch(fabric->nodes[i]); i++) {
		struct node_agent *agent = collector_get_agent(collector, fabric->nodes[i]);
		struct mad_query query =
			agent_make_query(agent, 0, IB_ATTR_SWITCH_INFO, on_switch_info);

		readings[i] =
			(struct lft_reading){ .agent = agent, .is_block_used = is_block_used };
		query.context = &readings[i];
		agent_send_query(agent, &query);
	}
	collector_run(collector, "reading forwarding tables");
}

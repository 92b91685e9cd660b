/*
 * Discovery by directed route, which needs no subnet manager.
 *
 * libibnetdisc is not used. It has one window for the whole fabric and none for a switch, so it is
 * either slow or floods: on 2,000 hosts at 0.5 ms a MAD, discovery alone took it 5.0 s with
 * its default window of 2, twice the time that a quick sweep may take. It also follows each cable
 * between switches from both ends, and does not tell its caller which peers timed out.
 */
#include <infiniband/mad.h>

#include "topology/discovery/internal.h"

static void explore_queued_ports(struct collector *collector);

/* The planes of a port all report its IsSM. */
static bool has_sm(const struct fabric *fabric, const struct fabric_port *port)
{
	for (size_t i = 0; i < fabric->sm_count; i++)
		if (fabric->sms[i].port->node == port->node &&
		    fabric->sms[i].port->guid == port->guid)
			return true;
	return false;
}

static void store_port_info(struct node_agent *agent, struct fabric_port *port, const uint8_t *data)
{
	const bool is_address = port == port_get_lid_port(port);
	struct fabric *fabric = agent->collector->fabric;
	struct port_info info;

	port_info_decode(data, is_address ? nullptr : &agent->capabilities, &info);
	port->link = info.link;
	port->enabled = info.enabled;
	agent->arbitration_capacity =
		(uint8_t)MAX(get_attribute_field(data, IB_PORT_VL_ARBITRATION_HIGH_CAP_F),
			     get_attribute_field(data, IB_PORT_VL_ARBITRATION_LOW_CAP_F));
	if (!is_address)
		return;
	agent->capabilities = info.capabilities;
	port->lid = info.lid;
	port->lmc = info.lmc;
	if (info.capabilities.mask & CAPABILITY_IS_SM && !has_sm(fabric, port))
		*ARRAY_PUSH(fabric->sms, fabric->sm_count) =
			(struct subnet_manager){ .port = port, .state = SM_UNRESPONSIVE };
}

static void query_port_info(struct node_agent *agent, uint8_t number);

static void on_port_info(const struct mad_query *query, enum mad_status status, const uint8_t *data)
{
	struct node_agent *agent = query->context;
	struct fabric_node *node = agent->node;
	struct fabric_port *port = &node->ports[query->tag];

	if (status != MAD_OK)
		return;
	store_port_info(agent, port, data);
	/* Port 0's CapabilityMask is needed to decode the other ports. */
	if (port->number == 0) {
		for (unsigned number = 1; number <= node->port_count; number++)
			query_port_info(agent, (uint8_t)number);
	} else if (port->link.state > PORT_DOWN && !port->peer) {
		g_queue_push_tail(&agent->collector->unexplored, port);
		explore_queued_ports(agent->collector);
	}
}

static void query_port_info(struct node_agent *agent, uint8_t number)
{
	struct mad_query query = agent_make_query(agent, number, ATTRIBUTE_PORT_INFO, on_port_info);

	query.modifier = number;
	agent_send_query(agent, &query);
}

static void on_description(const struct mad_query *query, enum mad_status status,
			   const uint8_t *data)
{
	const struct node_agent *agent = query->context;

	if (status == MAD_OK)
		node_description_decode(data, agent->node->description);
}

static struct node_agent *add_node(struct collector *collector, const struct node_info *info,
				   const struct directed_path *path)
{
	struct fabric_node *node = fabric_add_node(
		collector->fabric, (enum fabric_node_type)info->type, info->guid, info->port_count);
	struct node_agent *agent = collector_add_agent(collector, node);
	const struct mad_query query = {
		.path = *path,
		.attribute = ATTRIBUTE_NODE_DESCRIPTION,
		.target = info->guid,
		.handler = on_description,
		.context = agent,
	};

	collector->port_total += info->port_count + 1U;
	agent->path = *path;
	agent->vendor_id = info->vendor_id;
	agent->has_fdr10 = node_has_fdr10(info);
	agent->partition_capacity = info->partition_capacity;
	agent_send_query(agent, &query);
	return agent;
}

static void start_node_queries(struct node_agent *agent, const struct node_info *info, bool is_new)
{
	struct fabric_node *node = agent->node;
	const uint8_t address = is_switch(node) ? 0 : info->local_port;

	node->ports[address].guid = info->port_guid;
	/* Do not explore a switch with a duplicate GUID: the walk might not terminate. */
	if (!is_switch(node) || (is_new && !node->duplicate_of))
		query_port_info(agent, address);
}

static bool node_matches(const struct fabric_node *node, const struct node_info *info,
			 const struct fabric_port *local)
{
	if (node->guid != info->guid || node->type != (enum fabric_node_type)info->type ||
	    node->port_count != info->port_count)
		return false;

	const struct fabric_port *peer = &node->ports[info->local_port];

	return peer != local && (peer->peer ? peer->peer == local : !local->peer);
}

/* Returns null for a new node, which may duplicate the GUID of a known one. */
static struct fabric_node *find_known_node(const struct fabric *fabric,
					   const struct node_info *info,
					   const struct fabric_port *local)
{
	struct fabric_node *first = fabric_find_node(fabric, info->guid);

	for (size_t i = first ? first->index : fabric->node_count; i < fabric->node_count; i++)
		if (node_matches(fabric->nodes[i], info, local))
			return fabric->nodes[i];
	return nullptr;
}

static void connect_peer(struct collector *collector, struct fabric_port *local,
			 const struct node_info *info, const struct directed_path *path)
{
	struct fabric_node *known = find_known_node(collector->fabric, info, local);

	/* The same cable was followed from its other end meanwhile. */
	if (local->peer)
		return;

	struct node_agent *agent =
		known ? collector_get_agent(collector, known) : add_node(collector, info, path);

	fabric_connect_ports(local, &agent->node->ports[info->local_port]);
	start_node_queries(agent, info, !known);
}

static struct fabric_port *stop_exploring(const struct mad_query *query)
{
	const struct node_agent *agent = query->context;
	struct fabric_port *local = &agent->node->ports[query->tag];

	g_hash_table_remove(agent->collector->exploring, local);
	return local;
}

static void on_peer_node_info(const struct mad_query *query, enum mad_status status,
			      const uint8_t *data)
{
	const struct node_agent *agent = query->context;
	struct fabric_port *local = stop_exploring(query);
	struct node_info info;

	if (status == MAD_OK && node_info_decode(data, &info) && info.local_port > 0 &&
	    info.port_count <= FABRIC_PORTS_MAX)
		connect_peer(agent->collector, local, &info, &query->path);
	else
		local->peer_unresponsive = !local->peer;
	explore_queued_ports(agent->collector);
}

/* Releases the window slot, so that all queries to a dead switch time out concurrently. */
static void on_peer_overdue(const struct mad_query *query)
{
	const struct node_agent *agent = query->context;

	stop_exploring(query);
	explore_queued_ports(agent->collector);
}

static void query_peer_node_info(struct node_agent *agent, struct fabric_port *local)
{
	struct mad_query query =
		agent_make_query(agent, local->number, ATTRIBUTE_NODE_INFO, on_peer_node_info);

	if (query.path.hops == MAD_HOPS_MAX || agent->collector->port_total > SUBNET_PORTS_MAX) {
		local->peer_unresponsive = true;
		return;
	}
	query.path.ports[query.path.hops++] = local->number;
	/* A separate target: a timeout here must not cancel queries to the local switch. */
	query.target = (uintptr_t)local;
	query.on_overdue = on_peer_overdue;
	g_hash_table_add(agent->collector->exploring, local);
	agent_send_query(agent, &query);
}

/* These queries may all reach one switch, so they share a small window. */
static void explore_queued_ports(struct collector *collector)
{
	while (g_hash_table_size(collector->exploring) < collector->exploring_max &&
	       !g_queue_is_empty(&collector->unexplored)) {
		struct fabric_port *local = g_queue_pop_head(&collector->unexplored);

		if (!local->peer)
			query_peer_node_info(collector_get_agent(collector, local->node), local);
	}
}

static void on_origin(const struct mad_query *query, enum mad_status status, const uint8_t *data)
{
	struct collector *collector = query->context;
	struct node_info info;

	if (status != MAD_OK || !node_info_decode(data, &info))
		return;

	struct node_agent *agent = add_node(collector, &info, &query->path);

	collector->origin = &agent->node->ports[info.local_port];
	start_node_queries(agent, &info, true);
}

/* Planes need not be connected to each other. check_swept_planes() reports any that stays
 * unreached. */
static void discover_other_planes(struct collector *collector)
{
	struct fabric_node *node = collector->origin->node;

	for (unsigned plane = 1; plane <= node->port_count; plane++) {
		struct fabric_port *port = &node->ports[plane];

		if (port == collector->origin || port->peer ||
		    !collector_open_plane(collector, (uint8_t)plane))
			continue;
		port->guid = collector->origin->guid;
		query_port_info(collector_get_agent(collector, node), port->number);
		collector_run(collector, "discovering");
	}
}

bool collect_topology(struct collector *collector, struct error *error)
{
	mad_engine_submit(collector->engine, &(struct mad_query){ .attribute = ATTRIBUTE_NODE_INFO,
								  .handler = on_origin,
								  .context = collector });
	collector_run(collector, "discovering");
	if (collector->origin)
		discover_other_planes(collector);
	if (collector->fabric->node_count < 2)
		return error_set(
			error,
			"%s: %s does not respond to SMPs. If the fabric has an M_Key, set m_key_file. A virtual function cannot sweep",
			collector->fabric->origin,
			collector->origin ? "the peer port" : "the port");
	fabric_normalize(collector->fabric);
	return true;
}

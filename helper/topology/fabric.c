#include "topology/fabric.h"

#include <stdlib.h>
#include <string.h>

const char *const node_type_names[FABRIC_NODE_TYPE_COUNT] = { "unknown", "adapter", "switch",
							      "router" };
const char *const sm_state_names[SM_STATE_COUNT] = { "inactive", "discovering", "standby", "master",
						     "silent" };

struct fabric *fabric_new(void)
{
	struct fabric *fabric = xcalloc(1, sizeof(*fabric));

	fabric->by_guid = g_hash_table_new(g_int64_hash, g_int64_equal);
	fabric->strings = g_string_chunk_new(4096);
	return fabric;
}

void fabric_free(struct fabric *fabric)
{
	if (!fabric)
		return;
	fabric_free(fabric->absent);
	g_hash_table_destroy(fabric->by_guid);
	g_string_chunk_free(fabric->strings);
	for (size_t i = 0; i < fabric->node_count; i++) {
		free(fabric->nodes[i]->routes);
		free(fabric->nodes[i]);
	}
	free(fabric->nodes);
	free(fabric->sms);
	free(fabric);
}

struct fabric_node *fabric_add_node(struct fabric *fabric, enum fabric_node_type type,
				    uint64_t guid, uint8_t port_count)
{
	struct fabric_node *node =
		xcalloc(1, sizeof(*node) + (port_count + 1U) * sizeof(node->ports[0]));

	node->index = (uint32_t)fabric->node_count;
	node->type = type;
	node->guid = guid;
	node->port_count = port_count;
	for (unsigned number = 0; number <= port_count; number++) {
		node->ports[number].node = node;
		node->ports[number].number = (uint8_t)number;
	}
	node->duplicate_of = fabric_find_node(fabric, guid);
	if (!node->duplicate_of)
		g_hash_table_insert(fabric->by_guid, &node->guid, node);
	fabric->nodes =
		array_extend(fabric->nodes, fabric->node_count, sizeof(struct fabric_node *));
	fabric->nodes[fabric->node_count++] = node;
	return node;
}

void fabric_connect_ports(struct fabric_port *a, struct fabric_port *b)
{
	a->peer = b;
	b->peer = a;
	a->peer_unresponsive = b->peer_unresponsive = false;
}

bool fabric_try_connect_ports(struct fabric_port *a, struct fabric_port *b)
{
	if (a == b || !a->number || !b->number || (a->peer && a->peer != b) ||
	    (b->peer && b->peer != a))
		return false;
	fabric_connect_ports(a, b);
	return true;
}

const char *fabric_intern_string(struct fabric *fabric, const char *text)
{
	return g_string_chunk_insert_const(fabric->strings, text);
}

struct fabric_node *fabric_find_node(const struct fabric *fabric, uint64_t guid)
{
	return g_hash_table_lookup(fabric->by_guid, &guid);
}

struct fabric_port *fabric_find_port(const struct fabric *fabric, uint64_t guid, unsigned number)
{
	struct fabric_node *node = fabric_find_node(fabric, guid);

	return node && number <= node->port_count ? &node->ports[number] : nullptr;
}

struct fabric_port *fabric_next_port(const struct fabric *fabric, const struct fabric_port *port)
{
	if (port && port->number < port->node->port_count)
		return &port->node->ports[port->number + 1];

	size_t next = port ? port->node->index + 1 : 0;

	return next < fabric->node_count ? fabric->nodes[next]->ports : nullptr;
}

size_t fabric_count_adaptive_switches(const struct fabric *fabric)
{
	size_t count = 0;

	for (size_t i = 0; i < fabric->node_count; i++)
		count += fabric->nodes[i]->status.is_adaptive;
	return count;
}

struct fabric_counts fabric_get_counts(const struct fabric *fabric)
{
	struct fabric_counts counts = {};

	for (size_t i = 0; i < fabric->node_count; i++) {
		counts.switches += fabric->nodes[i]->type == FABRIC_NODE_SWITCH;
		counts.adapters += fabric->nodes[i]->type == FABRIC_NODE_HCA;
		counts.routers += fabric->nodes[i]->type == FABRIC_NODE_ROUTER;
	}
	FOR_EACH_PORT (port, fabric)
		counts.links +=
			port_is_canonical_end(port) && port_get_aggregate(port->peer) == port->peer;
	return counts;
}

static bool shares_most_host_ports(const struct fabric *a, const struct fabric *b)
{
	size_t hosts = 0, shared = 0;

	FOR_EACH_PORT (port, a) {
		if (!port_is_host_end(port))
			continue;

		const struct fabric_port *other =
			fabric_find_port(b, port->node->guid, port->number);

		hosts++;
		shared += other && other->peer;
	}
	return 2 * shared > hosts;
}

/* A dual-port HCA can be on two subnets; a switch cannot. Hosts cover a replaced sole switch. */
bool fabric_overlaps(const struct fabric *a, const struct fabric *b)
{
	bool has_switches = fabric_get_counts(a).switches || fabric_get_counts(b).switches;

	for (size_t i = 0; i < a->node_count; i++)
		if ((is_switch(a->nodes[i]) || !has_switches) &&
		    fabric_find_node(b, a->nodes[i]->guid))
			return true;
	return shares_most_host_ports(a, b) && shares_most_host_ports(b, a);
}

bool is_switch(const struct fabric_node *node)
{
	return node->type == FABRIC_NODE_SWITCH;
}

static bool is_aggregation_node(const struct fabric_node *node)
{
	return strcmp(node->description, "Mellanox Technologies Aggregation Node") == 0;
}

bool is_host(const struct fabric_node *node)
{
	return node->type == FABRIC_NODE_HCA && !is_aggregation_node(node);
}

bool port_is_cable_end(const struct fabric_port *port)
{
	return port->peer && !is_aggregation_node(port->node) &&
	       !is_aggregation_node(port->peer->node);
}

bool port_is_host_end(const struct fabric_port *port)
{
	return !is_switch(port->node) && port_is_cable_end(port);
}

bool port_is_slow_host_end(const struct fabric_port *port)
{
	const uint32_t mbps = link_rate_to_mbps(port->link.rate);

	return port_is_host_end(port) && port->link.state == PORT_ACTIVE && mbps &&
	       mbps < link_rate_to_mbps(link_get_best_rate(port->enabled, port->peer->enabled));
}

bool port_is_unread(const struct fabric_port *port)
{
	if (port->link.state != PORT_STATE_UNKNOWN)
		return false;
	return is_switch(port->node) ? port->number && !port->node->duplicate_of
				     : port->peer != nullptr;
}

bool port_has_counters(const struct fabric_port *port)
{
	return port->counters.known && port->link.state == PORT_ACTIVE && port->peer &&
	       port->peer->link.state == PORT_ACTIVE;
}

bool port_is_configured(const struct fabric_port *port)
{
	return port->number == 0 ? is_switch(port->node) : port->link.state == PORT_ACTIVE;
}

bool port_uses_lid(const struct fabric_port *port)
{
	return port_is_configured(port) && port_get_lid_end(port) > port->lid;
}

bool port_is_destination(const struct fabric_port *port)
{
	return !is_switch(port->node) && port_uses_lid(port) && !port->shares_lid &&
	       is_host(port->node);
}

const struct fabric_port *port_get_aggregate(const struct fabric_port *port)
{
	for (unsigned number = 1; port->node->is_planarized && number < port->number; number++)
		if (port->node->ports[number].peer)
			return &port->node->ports[number];
	return port;
}

bool port_is_cable_limited(const struct fabric_port *port)
{
	return port->cable_speed && port->cable_speed == port->link.rate.speed &&
	       port->cable_speed < link_get_best_rate(port->enabled, port->peer->enabled).speed;
}

struct link_rate port_get_expected_rate(const struct fabric_port *port)
{
	struct link_rate rate = link_get_best_rate(port->enabled, port->peer->enabled);

	if (port_is_cable_limited(port) && port->baseline_rate.speed == port->cable_speed)
		rate.speed = port->cable_speed;
	return rate;
}

unsigned port_get_lid_end(const struct fabric_port *port)
{
	if (!port->lid || port->lid > UNICAST_LID_MAX)
		return port->lid;
	return MIN(port->lid + (1U << port->lmc), UNICAST_LID_MAX + 1U);
}

struct fabric_node *port_get_peer_switch(const struct fabric_port *port)
{
	return port->peer && is_switch(port->peer->node) ? port->peer->node : nullptr;
}

bool port_is_uplink(const struct fabric_port *port)
{
	return port->peer && is_switch(port->node) && port->peer->node->tier > port->node->tier;
}

bool port_is_canonical_end(const struct fabric_port *port)
{
	if (!port->peer)
		return false;

	const struct fabric_node *local = port->node, *peer = port->peer->node;

	if (local == peer)
		return port->number <= port->peer->number;
	/* fabric_normalize() has put switches first, from the lowest tier up. */
	return local->index < peer->index;
}

const struct fabric_port *port_get_lid_port(const struct fabric_port *port)
{
	return is_switch(port->node) ? port->node->ports : port;
}

struct link_end port_get_link_end(const struct fabric_port *port)
{
	struct link_end end = {};

	memcpy(end.name, port->node->name, sizeof(end.name));
	if (is_switch(port->node) || port->node->port_count > 1)
		end.port = port->number;
	return end;
}

struct finding_text format_port_name(const struct fabric_port *port)
{
	const struct link_end end = port_get_link_end(port);

	return link_end_format(&end);
}

struct previous_peer port_make_previous_peer(const struct fabric_port *port, int64_t time_s)
{
	const struct fabric_node *node = port->peer->node;

	return (struct previous_peer){ node->guid,
				       node->name,
				       port->peer->number,
				       is_switch(node),
				       .last_seen_time_s = time_s,
				       .rate_mbps = link_rate_to_mbps(port->link.rate) };
}

struct finding port_get_finding_template(const struct fabric_port *port)
{
	struct finding finding_template = { .local = port_get_link_end(port) };

	if (port->peer) {
		finding_template.peer = port_get_link_end(port->peer);
	} else if (port->previous_peer.guid) {
		TEXT_SET(finding_template.peer.name, "%s", port->previous_peer.name);
		if (port->previous_peer.is_switch || port->previous_peer.port > 1)
			finding_template.peer.port = port->previous_peer.port;
	}
	return finding_template;
}

const struct fabric_port *switch_get_output_port(const struct fabric_node *node, unsigned lid)
{
	const unsigned number = lid < node->route_count ? node->routes[lid] : NO_ROUTE;

	return number && number <= node->port_count ? &node->ports[number] : nullptr;
}

/* Multiplying by an odd constant carries low bits up, and the shifts bring high bits down. */
uint64_t hash_uint64(uint64_t value)
{
	const uint64_t golden_ratio = 0x9e3779b97f4a7c15;

	value = (value ^ value >> 32) * golden_ratio;
	value = (value ^ value >> 29) * golden_ratio;
	return value ^ value >> 32;
}

bool port_may_be_half_rate(const struct fabric_port *port)
{
	const struct link_rate own = link_get_best_rate(port->enabled, port->enabled);

	return port_is_slow_host_end(port) && own.width == WIDTH_4X &&
	       (own.speed == SPEED_HDR || own.speed == SPEED_NDR) &&
	       2 * link_rate_to_mbps(port->link.rate) == link_rate_to_mbps(own);
}

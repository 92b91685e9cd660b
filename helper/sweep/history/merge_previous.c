#include "sweep/history/merge_previous.h"

#include <string.h>

#include "sweep/history/interval.h"

/* A lost host link expires only after this many sweeps, however far apart they are. */
constexpr int EXPIRY_SWEEPS_MIN = 3;

GArray *match_host_lids(const struct fabric *fabric, const struct fabric *previous)
{
	GArray *pairs = g_array_new(false, false, sizeof(struct lid_pair));

	FOR_EACH_PORT (port, fabric) {
		const struct fabric_port *previous_entry =
			port_is_destination(port) && port_get_aggregate(port) == port
				? fabric_find_port(previous, port->node->guid, port->number)
				: nullptr;

		if (previous_entry && port_is_destination(previous_entry))
			g_array_append_vals(
				pairs, &(struct lid_pair){ previous_entry->lid, port->lid }, 1);
	}
	return pairs;
}

static void copy_routes(struct fabric_node *node, const struct fabric_node *previous_entry,
			const GArray *hosts, uint32_t route_count)
{
	node->route_count = route_count;
	node->routes = memset(xcalloc(route_count, 1), NO_ROUTE, route_count);
	for (size_t i = 0; i < hosts->len; i++) {
		const struct lid_pair *host = &g_array_index(hosts, struct lid_pair, i);

		if (host->previous_lid < previous_entry->route_count)
			node->routes[host->current_lid] =
				previous_entry->routes[host->previous_lid];
	}
}

void restore_routes(struct fabric *fabric, const struct fabric *previous)
{
	g_autoptr(GArray) hosts = match_host_lids(fabric, previous);
	uint32_t top = 0;

	for (size_t i = 0; i < hosts->len; i++)
		top = MAX(top, g_array_index(hosts, struct lid_pair, i).current_lid);
	for (size_t i = 0; i < fabric->node_count && is_switch(fabric->nodes[i]); i++) {
		const struct fabric_node *previous_entry =
			fabric_find_node(previous, fabric->nodes[i]->guid);

		if (previous_entry && previous_entry->routes)
			copy_routes(fabric->nodes[i], previous_entry, hosts, top + 1);
	}
}

/* Looks among the previous sweep's nodes, then among its absent nodes. */
static const struct fabric_node *find_previous_node(const struct fabric *previous, uint64_t guid)
{
	const struct fabric_node *node = fabric_find_node(previous, guid);

	return node || !previous->absent ? node : fabric_find_node(previous->absent, guid);
}

static void copy_reading(struct fabric_port *port, const struct fabric_port *previous_entry,
			 int64_t previous_time_s)
{
	const bool is_fresh = port_has_counters(previous_entry);

	port->earlier = is_fresh ? previous_entry->counters : previous_entry->earlier;
	port->earlier_time_s = is_fresh ? previous_time_s : previous_entry->earlier_time_s;
	port->pending = previous_entry->pending;
	port->is_held = previous_entry->is_held;
	port->held_time_s = previous_entry->held_time_s;
}

void restore_counters(struct fabric *fabric, const struct fabric *previous)
{
	FOR_EACH_PORT (port, fabric) {
		const struct fabric_node *previous_entry =
			find_previous_node(previous, port->node->guid);

		if (previous_entry && port->number <= previous_entry->port_count &&
		    !port->node->duplicate_of)
			copy_reading(port, &previous_entry->ports[port->number], previous->wall_s);
	}
	/* Counters cannot tell a repair's link-downs from those after the release. */
	FOR_EACH_PORT (port, fabric)
		if (port->is_held)
			port->held_time_s = fabric->wall_s;
}

void restore_traffic_counters(struct fabric *fabric)
{
	FOR_EACH_PORT (port, fabric)
		for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
			if (counter_kinds[counter].group == GROUP_TRAFFIC &&
			    port_has_counters(port) && counter_is_wide(&port->earlier, counter) &&
			    !counter_is_wide(&port->counters, counter))
				counter_set(&port->counters, counter, port->earlier.value[counter],
					    true);
}

static void defer_deltas(struct fabric_port *port, int64_t now_s)
{
	struct pending_deltas *pending = &port->pending;

	if (!port_has_counters(port) || !port->earlier.known)
		return;
	pending->skipped_s += MAX(now_s - port->earlier_time_s, 1);
	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
		if (counter_is_unstored(counter))
			pending->counts[counter] = add_saturating(pending->counts[counter],
								  port_get_delta(port, counter));
}

void clear_pending_deltas(struct fabric *fabric)
{
	FOR_EACH_PORT (port, fabric)
		if (port_has_counters(port))
			port->pending = (struct pending_deltas){};
}

void begin_counter_interval(struct fabric *fabric)
{
	FOR_EACH_PORT (port, fabric) {
		defer_deltas(port, fabric->wall_s);
		copy_reading(port, port, fabric->wall_s);
	}
}

/* A peer that has another cable now has moved, and is no lost link. */
static void set_previous_peer(struct fabric *fabric, struct fabric_port *port,
			      struct previous_peer previous_peer, const struct fabric_port *peer)
{
	if (port->peer || !is_switch(port->node) || (peer && peer->peer))
		return;
	port->previous_peer = previous_peer;
	port->previous_peer.name = fabric_intern_string(fabric, previous_peer.name);
}

static void restore_rate(struct fabric_port *port, const struct fabric_port *previous_entry)
{
	const uint32_t mbps = MAX(previous_entry->previous_rate_mbps,
				  link_rate_to_mbps(previous_entry->link.rate));

	if (port_is_host_end(port) && mbps > link_rate_to_mbps(port->link.rate))
		port->previous_rate_mbps = mbps;
}

struct merge_context {
	struct fabric *fabric;
	const struct fabric *previous;
	int64_t expiry_s;
	/* From the GUID of each switch that was replaced to the new one. */
	GHashTable *replacements;
};

/* Returns the previous sweep's peer or unexpired previous peer. Its GUID is zero if none. */
static struct previous_peer get_last_peer(const struct merge_context *context,
					  const struct fabric_port *port)
{
	const int64_t gap_s = context->fabric->wall_s - context->previous->wall_s;
	struct previous_peer peer =
		port_is_cable_end(port) ? port_make_previous_peer(port, context->previous->wall_s)
					: port->previous_peer;

	/* No node's gate reports an inter-switch link, so only --save-baseline ends its report. */
	if (peer.is_switch && is_switch(port->node))
		return peer;
	/* A long gap may be a clock step. */
	peer.missing_s += CLAMP(gap_s, 0, context->expiry_s / EXPIRY_SWEEPS_MIN + 1);
	return peer.missing_s < context->expiry_s ? peer : (struct previous_peer){};
}

/* Returns the added switch that has most of the missing switch's cables, or null. */
static struct fabric_node *find_replacement_switch(const struct merge_context *context,
						   const struct fabric_node *previous_entry)
{
	struct fabric_node *votes[FABRIC_PORTS_MAX];
	unsigned voters = 0;

	for (unsigned number = 1; number <= previous_entry->port_count; number++) {
		const struct previous_peer end =
			get_last_peer(context, &previous_entry->ports[number]);
		const struct fabric_port *peer =
			fabric_find_port(context->fabric, end.guid, end.port);

		if (end.guid && peer && port_get_peer_switch(peer))
			votes[voters++] = port_get_peer_switch(peer);
	}
	for (unsigned i = 0; i < voters; i++) {
		unsigned count = 0;

		for (unsigned other = 0; other < voters; other++)
			count += votes[other] == votes[i];
		if (2 * count > voters && !find_previous_node(context->previous, votes[i]->guid))
			return votes[i];
	}
	return nullptr;
}

static void record_replacement(const struct merge_context *context,
			       struct fabric_node *previous_entry)
{
	if (is_switch(previous_entry) && !fabric_find_node(context->fabric, previous_entry->guid))
		g_hash_table_insert(context->replacements, &previous_entry->guid,
				    find_replacement_switch(context, previous_entry));
}

static struct fabric_node *find_current_node(const struct merge_context *context, uint64_t guid)
{
	struct fabric_node *node = fabric_find_node(context->fabric, guid);

	return node ? node : g_hash_table_lookup(context->replacements, &guid);
}

static void restore_cable(const struct merge_context *context, struct fabric_port *port,
			  const struct fabric_port *previous_entry)
{
	struct previous_peer previous_peer = get_last_peer(context, previous_entry);

	restore_rate(port, previous_entry);
	if (!previous_peer.guid)
		return;

	const struct fabric_node *peer = find_current_node(context, previous_peer.guid);

	if (peer) {
		previous_peer.guid = peer->guid;
		previous_peer.name = peer->name;
	}
	set_previous_peer(
		context->fabric, port, previous_peer,
		fabric_find_port(context->fabric, previous_peer.guid, previous_peer.port));
}

static void keep_absent_node(const struct merge_context *context,
			     const struct fabric_node *previous_entry)
{
	struct fabric *fabric = context->fabric;
	struct fabric_node *node = nullptr;

	for (unsigned number = 1; number <= previous_entry->port_count; number++) {
		const struct fabric_port *old = &previous_entry->ports[number];
		const struct previous_peer previous_peer = get_last_peer(context, old);

		if (!previous_peer.guid)
			continue;
		if (!fabric->absent)
			fabric->absent = fabric_new();
		if (!node)
			node = fabric_add_node(fabric->absent, previous_entry->type,
					       previous_entry->guid, previous_entry->port_count);

		struct fabric_port *port = &node->ports[number];

		port->previous_peer = previous_peer;
		port->previous_peer.name = fabric_intern_string(fabric, previous_peer.name);
		port->link.rate = old->link.rate;
		port->previous_rate_mbps = old->previous_rate_mbps;
		copy_reading(port, old, context->previous->wall_s);
	}
}

static void restore_node(const struct merge_context *context, struct fabric_node *previous_entry)
{
	struct fabric_node *node = find_current_node(context, previous_entry->guid);

	if (!node && !previous_entry->duplicate_of)
		keep_absent_node(context, previous_entry);
	for (unsigned number = 1;
	     node && number <= MIN(node->port_count, previous_entry->port_count); number++)
		restore_cable(context, &node->ports[number], &previous_entry->ports[number]);
}

static void visit_previous_nodes(const struct merge_context *context,
				 void (*visit)(const struct merge_context *, struct fabric_node *))
{
	for (const struct fabric *known = context->previous; known; known = known->absent)
		for (size_t i = 0; i < known->node_count; i++)
			visit(context, known->nodes[i]);
}

void restore_previous_peers(struct fabric *fabric, const struct fabric *previous, int64_t expiry_s)
{
	g_autoptr(GHashTable) replacements = g_hash_table_new(g_int64_hash, g_int64_equal);
	const struct merge_context context = { fabric, previous, expiry_s, replacements };

	visit_previous_nodes(&context, record_replacement);
	visit_previous_nodes(&context, restore_node);
}

void apply_baseline(struct fabric *fabric, const struct baseline_map *baseline)
{
	FOR_EACH_PORT (previous_entry, baseline->fabric) {
		struct fabric_port *port = baseline_map_get_current(baseline, previous_entry);

		if (!port || !port_is_cable_end(previous_entry))
			continue;

		const struct fabric_port *peer =
			baseline_map_get_current(baseline, previous_entry->peer);
		struct previous_peer previous_peer = port_make_previous_peer(
			previous_entry, port->previous_peer.last_seen_time_s);

		if (peer && port->peer == peer)
			port->baseline_rate = previous_entry->link.rate;
		if (peer)
			previous_peer.guid = peer->node->guid;
		previous_peer.in_baseline = true;
		previous_peer.missing_s = port->previous_peer.missing_s;
		set_previous_peer(fabric, port, previous_peer, peer);
	}
}

void update_master_sm(struct fabric *fabric, const struct fabric *previous)
{
	const struct fabric_port *master = nullptr;
	size_t masters = 0;

	for (size_t i = 0; i < fabric->sm_count; i++)
		if (fabric->sms[i].state == SM_MASTER) {
			master = fabric->sms[i].port;
			masters++;
		}
	if (masters == 1) {
		fabric->master_guid = master->guid;
		TEXT_SET(fabric->master_name, "%s", master->node->name);
	} else if (previous) {
		fabric->master_guid = previous->master_guid;
		TEXT_SET(fabric->master_name, "%s", previous->master_name);
	}
}

/* Carries one request MAD from a lab port through the simulated fabric. */
#include "labd.h"
#include "phy.h"

constexpr int PATH_OFFSET = 128;
constexpr int MAX_HOPS = 63;

static bool is_directed(const struct packet *packet)
{
	return get_field(packet->mad, IB_MAD_MGMTCLASS_F) == IB_SMI_DIRECT_CLASS;
}

/* The kernel refuses a directed route that starts at another port. */
bool transit_can_leave(const struct file *file, const struct packet *packet)
{
	int hops = is_directed(packet) ? get_field(packet->mad, IB_DRSMP_HOPCNT_F) : 0;

	return !hops || (hops <= MAX_HOPS &&
			 packet->mad[PATH_OFFSET + 1] == (file->plane ?: file->port->number));
}

/* ibsim discards anything else in silence, and sim_send would wait for it. */
static bool ibsim_accepts(const struct packet *packet)
{
	const uint8_t *mad = packet->mad;

	if (get_field(mad, IB_MAD_BASEVER_F) != 1 || get_field(mad, IB_MAD_CLASSVER_F) > 2 ||
	    get_field(mad, IB_MAD_METHOD_F) == IB_MAD_METHOD_TRAP_REPRESS)
		return false;
	return !is_directed(packet) ||
	       (!get_field(mad, IB_DRSMP_HOPPTR_F) && !get_field(mad, IB_DRSMP_DIRECTION_F) &&
		get_field(mad, IB_DRSMP_DRSLID_F) == PERMISSIVE_LID &&
		get_field(mad, IB_DRSMP_DRDLID_F) == PERMISSIVE_LID);
}

/* A switch's processor forwards directed routes, so a silent switch ends them. */
static struct fabric_node *follow_path(const struct port *port, struct fabric_node *at,
				       const struct packet *packet)
{
	const uint8_t *path = packet->mad + PATH_OFFSET;
	bool manager = port->device->node->manager;

	for (int hop = 1; hop <= get_field(packet->mad, IB_DRSMP_HOPCNT_F); hop++) {
		if (path[hop] > at->end_count || !at->ends[path[hop]].peer ||
		    (hop > 1 && at->faults.silent && !manager))
			return nullptr;
		at = at->ends[path[hop]].peer->fabric_node;
	}
	return at;
}

static struct fabric_node *find_target(const struct port *port, struct fabric_node *source,
				       const struct packet *packet)
{
	struct fabric_node *target;

	if (is_directed(packet))
		return follow_path(port, source, packet);
	target = fabric_find_by_lid(port->subnet, packet->dlid);
	if (port->fabric_node->ends[1].state == STATE_ACTIVE)
		return route_loops(port, packet->dlid) ? nullptr : target;
	/* Short of Active, a port carries no GMPs and no LID-routed traffic. */
	return !packet->sqp && target == port->fabric_node ? target : nullptr;
}

/* Brings sysfs and verbs up to date before the sender sees its answer. */
static void record_response(struct fabric_node *target, const struct packet *request,
			    struct packet *response)
{
	struct end *end = find_port_info_port(target, request->mad, response->mad);
	struct port *touched = end ? fabric_get_lab_port(end) : target->port;
	bool set = get_field(request->mad, IB_MAD_METHOD_F) == IB_MAD_METHOD_SET;
	bool performance = get_field(request->mad, IB_MAD_MGMTCLASS_F) == IB_PERFORMANCE_CLASS;

	if (get_field(response->mad, IB_DRSMP_STATUS_F))
		return;
	if (end)
		fabric_note_port_info(end, response->mad + IB_SMP_DATA_OFFS);
	if (performance)
		counters_complete(target, set, response->mad);
	if (touched && set && (end || performance))
		port_refresh(touched);
}

static void record_traffic(struct port *port, const struct fabric_node *target)
{
	if (target == port->fabric_node || plane_get_port(target) == port)
		return;
	port->device->node->stats[STAT_REMOTE]++;
	port->counters_stale = true;
	if (target->port)
		target->port->counters_stale = true;
}

static enum outcome send_to_simulator(const struct mad_route *mad_route,
				      const struct packet *request, struct packet *packet)
{
	struct fabric_node *receiver;
	enum outcome outcome = sim_send(mad_route->source, packet, &receiver);

	if (outcome == FORWARDED)
		umad_deliver_request(receiver, packet);
	if (outcome == RESPONDED) {
		record_response(mad_route->target, request, packet);
		overlay_port_guid(mad_route->target, packet->mad);
	}
	return outcome;
}

/*
 * OpenSM sees ibsim as it is: it knows no speed above HDR, and would try to
 * correct the overlay.  Only port GUIDs are patched for it too.
 */
static void route_manager_mad(const struct packet *request, struct packet *packet,
			      struct mad_route *mad_route)
{
	const struct port *cabled_to = mad_route->target->port;

	if (!cabled_to || !cabled_to->held)
		mad_route->outcome = send_to_simulator(mad_route, request, packet);
}

static void route_client_mad(struct port *port, const struct packet *request, struct packet *packet,
			     struct mad_route *mad_route)
{
	struct fabric_node *target = mad_route->target;

	registers_check_request(port->device->node, request->mad);
	if (tamper_lacks_key(target, request->mad)) {
		port->device->node->stats[STAT_MKEY_VIOLATIONS]++;
		return;
	}
	mad_route->fault = tamper_choose(target, request->mad);
	if (mad_route->fault == REPLY_NONE)
		return;
	if (agents_respond(target, port->device->node, packet)) {
		mad_route->outcome = RESPONDED;
		return;
	}
	overlay_request(target, packet->mad);
	mad_route->outcome = send_to_simulator(mad_route, request, packet);
	if (mad_route->outcome == RESPONDED)
		overlay_response(target, request->mad, packet->mad);
}

/* If the outcome is ANSWERED, the packet then holds the answer. */
struct mad_route transit_send(struct port *port, int plane, struct packet *packet)
{
	const struct packet request = *packet;
	struct mad_route mad_route = { .outcome = DROPPED,
				       .source = plane_get_fabric_node(port, plane) };

	if (!port->fabric_node || !ibsim_accepts(packet))
		return mad_route;
	if (is_directed(packet)) {
		packet->dlid = packet->slid = PERMISSIVE_LID;
		packet->mad[PATH_OFFSET + 1] = 1;
	}
	mad_route.target = find_target(port, mad_route.source, packet);
	if (!mad_route.target)
		return mad_route;
	record_traffic(port, mad_route.target);
	if (port->device->node->manager)
		route_manager_mad(&request, packet, &mad_route);
	else
		route_client_mad(port, &request, packet, &mad_route);
	if (is_directed(packet))
		packet->mad[PATH_OFFSET + 1] = request.mad[PATH_OFFSET + 1];
	return mad_route;
}

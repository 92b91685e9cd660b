/*
 * The planes of an XDR port. Plane 1 is the port's own link. To ibsim and OpenSM each other plane
 * is one more adapter, and to every other sender it has the port's GUIDs, LID and description.
 */
#include "labd.h"

/* The multi-plane port that this fabric node is a plane of, or null. */
struct port *plane_get_port(const struct fabric_node *fabric_node)
{
	return fabric_node->plane ? fabric_node->planar_port : nullptr;
}

/* Plane 0 stands for the port itself. */
struct fabric_node *plane_get_fabric_node(const struct port *port, int plane)
{
	return plane > 1 ? port->planes[plane - 1] : port->fabric_node;
}

void planes_set_links(const struct port *port, bool linked)
{
	for (int plane = 2; plane <= PLANE_COUNT && port->planes[0]; plane++) {
		struct end *local = &plane_get_fabric_node(port, plane)->ends[1];

		if (local->cabled_to && linked != (local->peer != nullptr))
			fabric_set_link(local, linked);
	}
}

/* One lane, at the port's speed unless the plane was slowed down on its own. */
struct rate plane_get_rate(const struct port *port, int plane)
{
	const struct end *local = &plane_get_fabric_node(port, plane)->ends[1];

	return (struct rate){ 1, plane > 1 ? MINIMUM(local->rate.speed, port->rate.speed)
					   : port->rate.speed };
}

/* For a response from a plane, after all other patches. */
void plane_overlay_response(const struct fabric_node *target, const uint8_t *request,
			    uint8_t *response)
{
	const struct port *port = plane_get_port(target);
	uint8_t *data = response + IB_SMP_DATA_OFFS;
	int attribute = get_field(response, IB_MAD_ATTRID_F);

	if (!is_smp(response)) {
		if (get_field(response, IB_MAD_MGMTCLASS_F) == IB_PERFORMANCE_CLASS &&
		    attribute != CLASS_PORT_INFO)
			mad_set_field(data, 0, IB_PC_PORT_SELECT_F,
				      get_field(request + IB_PC_DATA_OFFS, IB_PC_PORT_SELECT_F));
	} else if (attribute == IB_ATTR_NODE_INFO) {
		uint64_t guid = port->fabric_node->faults.guid;

		mad_set_field(data, 0, IB_NODE_NPORTS_F, PLANE_COUNT);
		mad_set_field(data, 0, IB_NODE_LOCAL_PORT_F, target->plane);
		mad_set_field64(data, 0, IB_NODE_GUID_F, guid ?: device_get_guid(port->device));
		mad_set_field64(data, 0, IB_NODE_PORT_GUID_F, guid ? guid + 1 : port->guid);
		mad_set_field64(data, 0, IB_NODE_SYSTEM_GUID_F,
				device_get_system_guid(port->device));
	} else if (attribute == IB_ATTR_PORT_INFO) {
		mad_set_field(data, 0, IB_PORT_LOCAL_PORT_F, target->plane);
		mad_set_field(data, 0, IB_PORT_LID_F, get_field(port->info, IB_PORT_LID_F));
		mad_set_field(data, 0, IB_PORT_CAPMASK2_F, get_capability_mask2(port->top.speed));
		if (port->held && target->ends[1].peer)
			mad_set_field(data, 0, IB_PORT_STATE_F,
				      get_field(port->info, IB_PORT_STATE_F));
	}
}

/* PLANE CHANGE..., with the changes of "lab link". */
const char *plane_change(struct port *port, char **args)
{
	uint64_t plane;

	if (!port->planes[0])
		return "this port has no planes";
	if (!parse_number(args[0], PLANE_COUNT, &plane) || plane < 2)
		return "expected plane 2, 3 or 4";
	return change_end(plane_get_fabric_node(port, (int)plane)->ends[1].cabled_to, args + 1);
}

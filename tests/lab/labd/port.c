/* A port's state, which verbs and sysfs both show, and the changes to its link. */
#include <inttypes.h>

#include <infiniband/verbs.h>

#include "labd.h"

constexpr int OPA_LID = 5;
constexpr int OPA_SM_LID = 1;

/* Without carrier, mlx5 shows an Ethernet port as Disabled at 40 Gb/s. */
static struct port_status get_unconnected_status(const struct port *port)
{
	bool opa = port->layer == LAYER_OPA;

	return (struct port_status){
		.state = port->plugged ? STATE_ACTIVE : STATE_DOWN,
		.phys_state = port->plugged ? PHYS_LINK_UP : PHYS_DISABLED,
		.rate = port->plugged ? port->rate : (struct rate){ 4, QDR },
		.lid = opa ? OPA_LID : 0,
		.sm_lid = opa ? OPA_SM_LID : 0,
		.mtu = opa ? MTU_4096 : port->ethernet_mtu,
		.capabilities = port->device->has_representors
					? 0
					: CAPABILITY_CM | (opa ? 0 : CAPABILITY_IP_BASED_GIDS),
		.gid_prefix = IB_DEFAULT_SUBN_PREFIX,
	};
}

/* The kernel marks a multi-plane port, and libibumad goes by that. */
static uint32_t get_capabilities(const struct port *port)
{
	uint32_t mask = get_field(port->info, IB_PORT_CAPMASK_F) | CAPABILITY_CM;

	return port->device->has_planes ? (mask | CAPABILITY_SM_DISABLED) & ~CAPABILITY_IS_SM
					: mask;
}

struct port_status port_get_status(const struct port *port)
{
	const uint8_t *info = port->info;
	int state = get_field(info, IB_PORT_STATE_F);

	if (!port->fabric_node)
		return get_unconnected_status(port);
	return (struct port_status){
		.state = state,
		.phys_state = get_field(info, IB_PORT_PHYS_STATE_F),
		.rate = state == STATE_DOWN ? (struct rate){ 4, SDR } : port->rate,
		.lid = get_field(info, IB_PORT_LID_F),
		.sm_lid = get_field(info, IB_PORT_SMLID_F),
		.sm_sl = get_field(info, IB_PORT_SMSL_F),
		.lmc = get_field(info, IB_PORT_LMC_F),
		.mtu = get_field(info, IB_PORT_NEIGHBOR_MTU_F),
		.capabilities = get_capabilities(port),
		.gid_prefix = get_field64(info, IB_PORT_GID_PREFIX_F),
	};
}

static void read_from_simulator(struct port *port)
{
	struct end *end = &port->fabric_node->ends[1];

	sim_get(port->fabric_node, IB_SMI_CLASS, IB_ATTR_PORT_INFO, 1, port->info);
	fabric_note_port_info(end, port->info);
	overlay_port_info(end, port->info);
	counters_read(end, false, port->counters);
	port->counters_stale = false;
}

void port_refresh(struct port *port)
{
	bool active;

	if (port->fabric_node)
		read_from_simulator(port);
	sysfs_write_port(port);
	active = port_get_status(port).state == STATE_ACTIVE;
	if (active != port->was_active)
		verbs_event(port->device, port->number,
			    active ? IBV_EVENT_PORT_ACTIVE : IBV_EVENT_PORT_ERR);
	port->was_active = active;
}

/* Traffic counters move with every MAD, too often to rewrite files for. */
void port_refresh_stale(void)
{
	FOR_EACH (fabric_node, fabric_node, fabric_nodes)
		if (fabric_node->port && fabric_node->port->counters_stale)
			port_refresh(fabric_node->port);
}

void port_unplug(struct port *port)
{
	if (port->plugged && port->fabric_node)
		fabric_set_link(&port->fabric_node->ends[1], false);
	planes_set_links(port, false);
	port->carrier_down_count += port->plugged;
	port->plugged = false;
}

void port_plug(struct port *port)
{
	if (!port->plugged && port->fabric_node)
		fabric_set_link(&port->fabric_node->ends[1], true);
	planes_set_links(port, true);
	port->plugged = true;
	port->disabled = port->held = port->armed = false;
}

/* Like a port after boot that no subnet manager has found: no LID, no flap. */
void port_hold_in_init(struct port *port)
{
	sim_command("Clear \"%s\"[1]", port->fabric_node->id);
	port->plugged = false;
	port_plug(port);
	port->held = true;
}

void port_clear_counters(struct port *port)
{
	memset(port->counters, 0, sizeof(port->counters));
	if (port->fabric_node)
		counters_clear(&port->fabric_node->ends[1]);
}

/* Leaves it unplugged, without a LID and with its counters at zero. */
void port_power_cycle(struct port *port)
{
	port_unplug(port);
	if (port->fabric_node)
		sim_command("Clear \"%s\"[1]", port->fabric_node->id);
	port_clear_counters(port);
	port->transport_retries = port->carrier_down_count = port->crc_errors = 0;
	port->pcs_symbol_errors = 0;
}

void port_publish_guid(struct port *port)
{
	struct fabric_node *fabric_node = port->fabric_node;

	if (!fabric_node || fabric_node->guid == port->guid - 1)
		return;
	fabric_node->guid = port->guid - 1;
	sim_command("Guid \"%s\" %#" PRIx64, fabric_node->id, fabric_node->guid);
	sim_command("Guid \"%s\"[1] %#" PRIx64, fabric_node->id, port->guid);
}

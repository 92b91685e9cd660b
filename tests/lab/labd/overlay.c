/*
 * Patches ibsim's answers with what it cannot model: speeds above HDR, rates
 * that change without retraining, devices with several ports, and the P_Keys
 * chosen with "lab set".
 */
#include "labd.h"

constexpr int NO_SUCH_PORT = 0xfe;
constexpr int PKEYS_PER_BLOCK = 32;

/* The XDR fields of PortInfo, which older libibmad has no names for. */
constexpr int EXT2_BYTE = 56;
constexpr int EXT2_ACTIVE_XDR = 1 << 5;
constexpr int EXT2_SUPPORTED_XDR = 1 << 3;
constexpr int EXT2_ENABLED_XDR = 1;

static const struct rate down_rate = { 4, SDR };

static bool has_attribute(const uint8_t *mad, int attribute)
{
	return is_smp(mad) && get_field(mad, IB_MAD_ATTRID_F) == attribute;
}

static bool selects_port(const uint8_t *mad)
{
	return get_field(mad, IB_MAD_MGMTCLASS_F) == IB_PERFORMANCE_CLASS &&
	       get_field(mad, IB_MAD_ATTRID_F) != CLASS_PORT_INFO;
}

/* SDR to QDR are bits of one field, FDR to NDR bits of the extended one. */
static int get_base_speed_bit(enum speed speed)
{
	return 1 << (speed < QDR ? speed : QDR);
}

static int get_extended_speed_bit(enum speed speed)
{
	return speed < FDR ? 0 : 1 << ((speed < NDR ? speed : NDR) - FDR);
}

static int get_mask_up_to(int bit)
{
	return bit ? 2 * bit - 1 : 0;
}

static void put_supported(uint8_t *info, struct rate top)
{
	int widths = get_width_code(1) | get_width_code(top.lanes);

	if (top.lanes > 2 && top.speed >= HDR)
		widths |= get_width_code(2);
	mad_set_field(info, 0, IB_PORT_LINK_WIDTH_SUPPORTED_F, widths);
	mad_set_field(info, 0, IB_PORT_LINK_WIDTH_ENABLED_F, widths);
	mad_set_field(info, 0, IB_PORT_LINK_SPEED_SUPPORTED_F,
		      get_mask_up_to(get_base_speed_bit(top.speed)));
	mad_set_field(info, 0, IB_PORT_LINK_SPEED_ENABLED_F,
		      get_mask_up_to(get_base_speed_bit(top.speed)));
	mad_set_field(info, 0, IB_PORT_LINK_SPEED_EXT_SUPPORTED_F,
		      get_mask_up_to(get_extended_speed_bit(top.speed)));
	mad_set_field(info, 0, IB_PORT_LINK_SPEED_EXT_ENABLED_F,
		      get_mask_up_to(get_extended_speed_bit(top.speed)));
	info[EXT2_BYTE] = top.speed >= XDR ? EXT2_SUPPORTED_XDR | EXT2_ENABLED_XDR : 0;
}

static void put_active(uint8_t *info, struct rate rate)
{
	mad_set_field(info, 0, IB_PORT_LINK_WIDTH_ACTIVE_F, get_width_code(rate.lanes));
	mad_set_field(info, 0, IB_PORT_LINK_SPEED_ACTIVE_F, get_base_speed_bit(rate.speed));
	mad_set_field(info, 0, IB_PORT_LINK_SPEED_EXT_ACTIVE_F, get_extended_speed_bit(rate.speed));
	if (rate.speed >= XDR)
		info[EXT2_BYTE] |= EXT2_ACTIVE_XDR;
}

static void put_adapter_fields(uint8_t *info, const struct port *port)
{
	mad_set_field(info, 0, IB_PORT_LOCAL_PORT_F, port->number);
	mad_set_field(info, 0, IB_PORT_CAPMASK2_F, get_capability_mask2(port->top.speed));
	if (port->disabled)
		mad_set_field(info, 0, IB_PORT_PHYS_STATE_F, PHYS_DISABLED);
	if (port->armed && port->plugged)
		mad_set_field(info, 0, IB_PORT_STATE_F, STATE_ARMED);
	/* What mlx5 shows until a subnet manager has configured the port. */
	if (!get_field(info, IB_PORT_LID_F))
		mad_set_field(info, 0, IB_PORT_LID_F, PERMISSIVE_LID);
	if (!mad_get_field64(info, 0, IB_PORT_GID_PREFIX_F))
		mad_set_field64(info, 0, IB_PORT_GID_PREFIX_F, IB_DEFAULT_SUBN_PREFIX);
}

/* The plane at either side of this end's cable, or null. */
static const struct fabric_node *find_plane(const struct end *end)
{
	if (end->fabric_node->plane)
		return end->fabric_node;
	return end->cabled_to && end->cabled_to->fabric_node->plane ? end->cabled_to->fabric_node
								    : nullptr;
}

static struct rate get_max_rate(const struct end *end)
{
	const struct port *port = fabric_get_lab_port(end);
	struct rate top = !port ? end->top : end->fabric_node->port ? port->top : port->switch_top;

	return find_plane(end) ? (struct rate){ 1, top.speed } : top;
}

struct rate overlay_get_rate(const struct end *end)
{
	const struct port *port = fabric_get_lab_port(end);
	const struct fabric_node *plane = find_plane(end);

	if (plane)
		return plane_get_rate(plane_get_port(plane), plane->plane);
	return port ? port->rate : end->rate;
}

/* Mellanox's ExtendedPortInfo. PortInfo shows FDR10 as QDR. */
static void put_fdr10(uint8_t *info, const struct end *end)
{
	mad_set_field(info, 0, IB_MLNX_EXT_PORT_LINK_SPEED_SUPPORTED_F,
		      get_max_rate(end).speed >= FDR10);
	mad_set_field(info, 0, IB_MLNX_EXT_PORT_LINK_SPEED_ENABLED_F,
		      get_max_rate(end).speed >= FDR10);
	mad_set_field(info, 0, IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F,
		      end->peer && overlay_get_rate(end).speed == FDR10);
}

void overlay_port_info(const struct end *end, uint8_t *info)
{
	bool down = get_field(info, IB_PORT_STATE_F) == STATE_DOWN;

	put_supported(info, get_max_rate(end));
	put_active(info, down ? down_rate : overlay_get_rate(end));
	mad_set_field(info, 0, IB_PORT_MTU_CAP_F, MTU_4096);
	mad_set_field(info, 0, IB_PORT_NEIGHBOR_MTU_F, MTU_4096);
	if (end->fabric_node->port)
		put_adapter_fields(info, end->fabric_node->port);
	else if (!end->fabric_node->is_switch || !end->number)
		mad_set_field(info, 0, IB_PORT_CAPMASK2_F,
			      get_capability_mask2(end->fabric_node->is_switch ? XDR : NDR));
	tamper_port_info(end, info);
}

/* The port a PortInfo request is about, or null for any other request. */
struct end *find_port_info_port(const struct fabric_node *target, const uint8_t *request,
				const uint8_t *response)
{
	int number =
		target->port || target->plane ? 1 : get_field(request, IB_MAD_ATTRMOD_F) & 0xff;

	if (!number && !target->is_switch)
		number = get_field(response + IB_SMP_DATA_OFFS, IB_PORT_LOCAL_PORT_F);
	if (!has_attribute(request, IB_ATTR_PORT_INFO) || number > target->end_count)
		return nullptr;
	return &target->ends[number];
}

/* ibsim derives a port's GUID from its node's, whatever a capture says. */
void overlay_port_guid(const struct fabric_node *target, uint8_t *response)
{
	uint8_t *info = response + IB_SMP_DATA_OFFS;
	int number = get_field(info, IB_NODE_LOCAL_PORT_F);

	if (has_attribute(response, IB_ATTR_NODE_INFO) && number <= target->end_count &&
	    target->ends[number].guid)
		mad_set_field64(info, 0, IB_NODE_PORT_GUID_F, target->ends[number].guid);
}

static int get_simulated_port_number(const struct fabric_node *target, int number)
{
	return number == (target->plane ?: target->port->number) ? 1 : number ? NO_SUCH_PORT : 0;
}

/* To ibsim every lab port is port 1. */
void overlay_request(const struct fabric_node *target, uint8_t *mad)
{
	uint8_t *data = mad + IB_PC_DATA_OFFS;

	if (!target->port && !target->plane)
		return;
	if (has_attribute(mad, IB_ATTR_PORT_INFO) || has_attribute(mad, IB_ATTR_MLNX_EXT_PORT_INFO))
		mad_set_field(
			mad, 0, IB_MAD_ATTRMOD_F,
			get_simulated_port_number(target, get_field(mad, IB_MAD_ATTRMOD_F) & 0xff));
	if (selects_port(mad))
		mad_set_field(data, 0, IB_PC_PORT_SELECT_F,
			      target->plane
				      ? 1
				      : get_simulated_port_number(
						target, get_field(data, IB_PC_PORT_SELECT_F)));
}

static void put_node_info(uint8_t *info, const struct port *port)
{
	mad_set_field(info, 0, IB_NODE_NPORTS_F, port->device->port_count);
	mad_set_field(info, 0, IB_NODE_LOCAL_PORT_F, port->number);
	mad_set_field64(info, 0, IB_NODE_GUID_F, device_get_guid(port->device));
	mad_set_field64(info, 0, IB_NODE_SYSTEM_GUID_F, device_get_system_guid(port->device));
}

static void put_pkeys(uint8_t *table, const struct port *port, unsigned block)
{
	if (block >= PKEY_COUNT / PKEYS_PER_BLOCK)
		return;
	for (int i = 0; i < PKEYS_PER_BLOCK; i++) {
		table[2 * i] = port->pkeys[block * PKEYS_PER_BLOCK + i] >> 8;
		table[2 * i + 1] = port->pkeys[block * PKEYS_PER_BLOCK + i];
	}
}

static void overlay_lab_port(const struct port *port, uint8_t *response)
{
	uint8_t *data = response + IB_SMP_DATA_OFFS;

	if (has_attribute(response, IB_ATTR_NODE_INFO))
		put_node_info(data, port);
	if (has_attribute(response, IB_ATTR_PKEY_TBL))
		put_pkeys(data, port, get_field(response, IB_MAD_ATTRMOD_F) & 0xffff);
	if (selects_port(response))
		mad_set_field(data, 0, IB_PC_PORT_SELECT_F, port->number);
}

void overlay_response(const struct fabric_node *target, const uint8_t *request, uint8_t *response)
{
	const struct end *end = find_port_info_port(target, request, response);
	int number =
		target->port || target->plane ? 1 : get_field(request, IB_MAD_ATTRMOD_F) & 0xff;

	mad_set_field(response, 0, IB_MAD_ATTRMOD_F, get_field(request, IB_MAD_ATTRMOD_F));
	if (get_field(response, IB_DRSMP_STATUS_F))
		return;
	if (has_attribute(request, IB_ATTR_MLNX_EXT_PORT_INFO) && number <= target->end_count)
		put_fdr10(response + IB_SMP_DATA_OFFS, &target->ends[number]);
	if (end)
		overlay_port_info(end, response + IB_SMP_DATA_OFFS);
	if (target->port || target->plane)
		overlay_lab_port(target->port ?: plane_get_port(target), response);
	tamper_response(target, response);
	if (target->plane)
		plane_overlay_response(target, request, response);
}

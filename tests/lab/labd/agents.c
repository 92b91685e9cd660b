/* The requests that ibsim has no agent for: Mellanox's GeneralInfo, and a pretended manager's
 * SMInfo. */
#include <endian.h>
#include <stddef.h>

#include "labd.h"
#include "phy.h"
#include "switch_status.h"

#define SWITCH_FIRMWARE "31.2012.1068"

constexpr int GENERAL_INFO = 0x17;
constexpr int ACCESS_REGISTER = 0x51;
constexpr int STATUS_UNSUPPORTED_ATTRIBUTE = 0x0c;
constexpr int USUAL_UPTIME_S = 30 * 24 * 60 * 60;

/* Big-endian. */
struct general_info {
	uint8_t vendor_key[8];
	uint16_t hardware_revision, device_id;
	uint8_t reserved[24];
	uint32_t uptime_s;
	uint8_t short_version[4];
	uint8_t build[12];
	char psid[16];
	uint32_t ini_version;
	uint32_t version[3];
	uint8_t reserved_2[48];
	uint32_t capabilities;
};

static_assert(IB_VENDOR_RANGE1_DATA_OFFS + offsetof(struct general_info, capabilities) == 160);

static const char *get_firmware(const struct fabric_node *fabric_node)
{
	if (fabric_node->port)
		return fabric_node->port->device->firmware;
	if (*fabric_node->faults.firmware)
		return fabric_node->faults.firmware;
	return fabric_node->is_switch ? SWITCH_FIRMWARE : find_model("cx7")->firmware;
}

static const char *get_board_id(const struct fabric_node *fabric_node)
{
	if (*fabric_node->faults.board)
		return fabric_node->faults.board;
	if (fabric_node->port)
		return fabric_node->port->device->board;
	return fabric_node->is_switch ? "MT_0000000579" : find_model("cx7")->board;
}

/* ConnectX-3 is older than AccessRegister. */
static bool has_registers(const struct fabric_node *target)
{
	return !target->faults.lacks_registers &&
	       !(target->port && target->port->device->model->provider != MLX5);
}

static void put_general_info(const struct fabric_node *target, uint8_t *data)
{
	long booted_ms = target->faults.booted_ms;
	struct general_info info = {
		.device_id = htobe16(target->device_id),
		.capabilities = htobe32(has_registers(target) << 20),
		.uptime_s = htobe32(booted_ms ? (get_monotonic_ms() - booted_ms) / 1000
					      : USUAL_UPTIME_S),
	};
	unsigned version[COUNT(info.version)];

	parse_version(get_firmware(target), version);
	for (size_t i = 0; i < COUNT(version); i++)
		info.version[i] = htobe32(version[i]);
	copy_text(info.psid, sizeof(info.psid), get_board_id(target));
	memcpy(data, &info, sizeof(info));
}

static void put_sm_info(const struct fabric_node *target, uint8_t *data)
{
	memset(data, 0, IB_SMP_DATA_SIZE);
	mad_set_field64(data, 0, IB_SMINFO_GUID_F, target->guid + !target->is_switch);
	mad_set_field(data, 0, IB_SMINFO_ACT_F, get_monotonic_ms() / 1000);
	mad_set_field(data, 0, IB_SMINFO_PRIO_F, target->faults.sm_priority);
	mad_set_field(data, 0, IB_SMINFO_STATE_F, target->faults.sm_state);
}

static void make_response(struct packet *packet)
{
	struct packet request = *packet;

	mad_set_field(packet->mad, 0, IB_MAD_RESPONSE_F, 1);
	if (get_field(packet->mad, IB_MAD_MGMTCLASS_F) == IB_SMI_DIRECT_CLASS)
		mad_set_field(packet->mad, 0, IB_DRSMP_DIRECTION_F, 1);
	packet->slid = request.dlid;
	packet->sqp = request.dqp;
}

/* Returns the MAD status. */
static int put_register(const struct fabric_node *target, const struct node *sender, uint8_t *mad)
{
	if (!has_registers(target))
		return STATUS_UNSUPPORTED_ATTRIBUTE;
	return switch_put_register(target, mad) ? 0 : registers_respond(target, sender, mad);
}

/* Returns whether the packet now holds an answer. */
bool agents_respond(const struct fabric_node *target, const struct node *sender,
		    struct packet *packet)
{
	int attribute = get_field(packet->mad, IB_MAD_ATTRID_F);
	bool vendor = get_field(packet->mad, IB_MAD_MGMTCLASS_F) == MELLANOX_CLASS;

	if (get_field(packet->mad, IB_MAD_METHOD_F) != IB_MAD_METHOD_GET)
		return false;
	if (vendor && attribute == GENERAL_INFO)
		put_general_info(target, packet->mad + IB_VENDOR_RANGE1_DATA_OFFS);
	else if (vendor && attribute == ACCESS_REGISTER)
		mad_set_field(packet->mad, 0, IB_MAD_STATUS_F,
			      put_register(target, sender, packet->mad));
	else if (is_smp(packet->mad) && attribute == IB_ATTR_SMINFO && target->faults.sm_state)
		put_sm_info(target, packet->mad + IB_SMP_DATA_OFFS);
	else if (!switch_put_ar_info(target, packet->mad) &&
		 (!vendor || attribute != CLASS_PORT_INFO))
		return false;
	make_response(packet);
	return true;
}

/* Fixed facts about link rates, adapter models and port counters. */
#include <strings.h>

#include <infiniband/verbs.h>

#include "labd.h"

const struct speed_info speeds[SPEED_COUNT] = {
	[SDR] = { "SDR", 25, 1 },      [DDR] = { "DDR", 50, 2 },     [QDR] = { "QDR", 100, 4 },
	[FDR10] = { "FDR10", 100, 8 }, [FDR] = { "FDR", 140, 16 },   [EDR] = { "EDR", 250, 32 },
	[HDR] = { "HDR", 500, 64 },    [NDR] = { "NDR", 1000, 128 }, [XDR] = { "XDR", 2000, 256 },
	[GDR] = { "GDR", 4000, 512 },
};

const struct layer_info layers[LAYER_COUNT] = {
	[LAYER_IB] = { "ib", "InfiniBand", "1: CA", nullptr, IBV_LINK_LAYER_INFINIBAND, true,
		       true },
	[LAYER_ETHERNET] = { "eth", "Ethernet", "1: CA", nullptr, IBV_LINK_LAYER_ETHERNET, true },
	[LAYER_OPA] = { "opa", "InfiniBand", "1: CA", "hfi1", IBV_LINK_LAYER_INFINIBAND, true,
			true },
	[LAYER_EFA] = { "efa", "Unknown", "7: unspecified", "efa", IBV_LINK_LAYER_UNSPECIFIED },
	[LAYER_IWARP] = { "iwarp", "Ethernet", "4: RNIC", "e810", IBV_LINK_LAYER_ETHERNET },
};

#define CONNECTX(name, speed, id, vf_id, pcie, firmware, board)       \
	{ name,         MLX5, speed, 0x15b3,      id,       vf_id, 0, \
	  MELLANOX_OUI, 1,    pcie,  "mlx5_core", firmware, board }

/* The mlx5 models come first, from the oldest. */
static const struct model models[] = {
	CONNECTX("cx5", EDR, 0x1017, 0x1018, 8, "16.35.3502", "MT_0000000010"),
	CONNECTX("cx6", HDR, 0x101b, 0x101c, 16, "20.39.1002", "MT_0000000223"),
	CONNECTX("cx7", NDR, 0x1021, 0x101e, 32, "28.39.1002", "MT_0000000838"),
	CONNECTX("cx8", XDR, 0x1023, 0x101e, 64, "40.44.1036", "MT_0000001167"),
	{ "cx3", MLX4, FDR, 0x15b3, 0x1003, 0x1004, 0x028000, MELLANOX_OUI, 4, 8, "mlx4_core",
	  "2.42.5000", "MT_1090110018" },
	{ "hfi1", HFI1, EDR, 0x8086, 0x24f0, 0, 0x020800, 0x1175, 2, 8, "hfi1", "1.27.0",
	  "Omni-Path HFI Adapter 100 Series" },
	{ "efa", EFA, EDR, 0x1d0f, 0xefa1, 0xefa1, 0, 0x1d0f, 1, 16, "efa", "0.0.0.0", "" },
	{ "e810", IRDMA, EDR, 0x8086, 0x1592, 0x1889, 0, 0x8086, 5, 16, "ice", "1.60", "" },
	{ "x722", IRDMA, QDR, 0x8086, 0x37d2, 0x37cd, 0, 0x8086, 5, 8, "i40e", "0.2", "" },
};

/* The error counters come first, in the order of PortCountersExtended. */
const struct counter counters[COUNTER_COUNT] = {
	{ "symbol_error", "SymbolErrorCounter", IB_PC_ERR_SYM_F },
	{ "link_error_recovery", "LinkErrorRecoveryCounter", IB_PC_LINK_RECOVERS_F },
	{ "link_downed", "LinkDownedCounter", IB_PC_LINK_DOWNED_F },
	{ "port_rcv_errors", "PortRcvErrors", IB_PC_ERR_RCV_F },
	{ "port_rcv_remote_physical_errors", "PortRcvRemotePhysicalErrors", IB_PC_ERR_PHYSRCV_F },
	{ "port_rcv_switch_relay_errors", "PortRcvSwitchRelayErrors", IB_PC_ERR_SWITCH_REL_F },
	{ "port_xmit_discards", "PortXmitDiscards", IB_PC_XMT_DISCARDS_F },
	{ "port_xmit_constraint_errors", "PortXmitConstraintErrors", IB_PC_ERR_XMTCONSTR_F },
	{ "port_rcv_constraint_errors", "PortRcvConstraintErrors", IB_PC_ERR_RCVCONSTR_F },
	{ "local_link_integrity_errors", "LocalLinkIntegrityErrors", IB_PC_ERR_LOCALINTEG_F },
	{ "excessive_buffer_overrun_errors", "ExcessiveBufferOverrunErrors",
	  IB_PC_ERR_EXCESS_OVR_F },
	{ "VL15_dropped", "VL15Dropped", IB_PC_VL15_DROPPED_F },
	{ "port_xmit_wait", "PortXmitWait", IB_PC_XMT_WAIT_F },
	{ "port_xmit_data", "PortXmitData", IB_PC_EXT_XMT_BYTES_F },
	{ "port_rcv_data", "PortRcvData", IB_PC_EXT_RCV_BYTES_F },
	{ "port_xmit_packets", "PortXmitPkts", IB_PC_EXT_XMT_PKTS_F },
	{ "port_rcv_packets", "PortRcvPkts", IB_PC_EXT_RCV_PKTS_F },
	{ "unicast_xmit_packets", "PortUnicastXmitPkts", IB_PC_EXT_XMT_UPKTS_F },
	{ "unicast_rcv_packets", "PortUnicastRcvPkts", IB_PC_EXT_RCV_UPKTS_F },
	{ "multicast_xmit_packets", "PortMulticastXmitPkts", IB_PC_EXT_XMT_MPKTS_F },
	{ "multicast_rcv_packets", "PortMulticastRcvPkts", IB_PC_EXT_RCV_MPKTS_F },
};

bool parse_speed(const char *name, enum speed *speed)
{
	for (enum speed s = SDR; s < SPEED_COUNT; s++) {
		if (!strcasecmp(name, speeds[s].name)) {
			*speed = s;
			return true;
		}
	}
	return false;
}

bool parse_layer(const char *name, enum layer *layer)
{
	for (*layer = 0; *layer < LAYER_COUNT; ++*layer)
		if (!strcmp(name, layers[*layer].name))
			return true;
	return false;
}

bool parse_width(const char *name, int *lanes)
{
	if (strcasecmp(name, "1X") && strcasecmp(name, "2X") && strcasecmp(name, "4X"))
		return false;
	*lanes = *name - '0';
	return true;
}

bool parse_pcie(const char *speed, const char *lanes, struct pcie_link *link)
{
	static const double known[] = { 2.5, 5, 8, 16, 32, 64 };
	uint64_t count;
	char *end;
	double value = strtod(speed, &end);

	if (*end || !parse_number(lanes + (*lanes == 'x'), 16, &count) || !count ||
	    (count & (count - 1)))
		return false;
	for (size_t i = 0; i < COUNT(known); i++) {
		if (value == known[i]) {
			*link = (struct pcie_link){ value, count };
			return true;
		}
	}
	return false;
}

/* Verbs and PortInfo share this encoding; 2X came late and got a high bit.  0 is no width. */
int get_width_code(int lanes)
{
	static const int codes[] = { [1] = 0x01, [2] = 0x10, [4] = 0x02, [8] = 0x04, [12] = 0x08 };

	return (size_t)lanes < COUNT(codes) ? codes[lanes] : 0;
}

/* Bits of CapabilityMask2. */
constexpr int WIDTH_2X = 0x10;
constexpr int HAS_HDR = 0x20;
constexpr int HAS_NDR = 0x400;
constexpr int EXT_SPEEDS_2 = 0x800;
constexpr int HAS_XDR = 0x1000;

int get_capability_mask2(enum speed top)
{
	return (top >= HDR ? WIDTH_2X | HAS_HDR : 0) | (top >= NDR ? HAS_NDR : 0) |
	       (top >= XDR ? EXT_SPEEDS_2 | HAS_XDR : 0);
}

const struct model *find_model(const char *name)
{
	for (size_t i = 0; i < COUNT(models); i++)
		if (!strcmp(name, models[i].name))
			return &models[i];
	return nullptr;
}

const struct model *find_default_model(const struct port *port)
{
	const struct model *model = models;

	if (layers[port->layer].model)
		return find_model(layers[port->layer].model);
	while (model->top_speed < MINIMUM(port->top.speed, XDR))
		model++;
	return model;
}

const struct counter *find_counter(const char *name)
{
	for (const struct counter *c = counters; c < counters + COUNTER_COUNT; c++)
		if (!strcasecmp(name, c->sysfs_name) || !strcasecmp(name, c->mad_name))
			return c;
	return nullptr;
}

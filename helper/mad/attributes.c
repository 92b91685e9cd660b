#include "mad/attributes.h"

#include <endian.h>
#include <fnmatch.h>
#include <infiniband/mad.h>
#include <string.h>

#include "util/lazy_library.h"
#include "util/string_util.h"

constexpr int DESCRIPTION_SIZE = 64;
/* This value of LinkSpeedExtEnabled is not a bit mask: it disables all extended speeds. */
constexpr int EXTENDED_SPEEDS_DISABLED = 30;
/* LinkSpeedExt2's active, supported and enabled fields, which older libibmad lacks. */
constexpr int EXTENDED_2_BYTE = 56;
constexpr int GENERAL_INFO_UPTIME_BYTE = 36;
constexpr int GENERAL_INFO_BOARD_BYTE = 56;

/* ClassPortInfo's CapabilityMask and CapabilityMask2, for the performance class. */
constexpr int PMA_EXTENDED_WIDTH = 1 << 9;
constexpr int PMA_EXTENDED_WIDTH_NO_IETF = 1 << 10;
constexpr int PMA_TRANSMIT_WAIT = 1 << 12;
constexpr int PMA2_EXTENDED_ERRORS = 1 << 1;

/* PortInfo spreads the speeds over three fields, oldest first, with a bit for each speed. */
constexpr int SPEED_FIELD_COUNT = 3;

static const enum speed field_speeds[SPEED_FIELD_COUNT][4] = {
	{ SPEED_SDR, SPEED_DDR, SPEED_QDR },
	{ SPEED_FDR, SPEED_EDR, SPEED_HDR, SPEED_NDR },
	{ SPEED_XDR },
};

struct speed_fields {
	uint32_t bits[SPEED_FIELD_COUNT];
};

constexpr int BULL_VENDOR_ID = 0x119f;

static const struct {
	uint32_t vendor_id;
	uint16_t first_device_id;
	uint16_t last_device_id;
} fdr10_models[] = {
	/* ConnectX-3 to ConnectX-6, and BlueField. */
	{ MELLANOX_VENDOR_ID, 0x1003, 0x101b },
	{ MELLANOX_VENDOR_ID, 0xa2d2, 0xa2d2 },
	/* SwitchX to Quantum. */
	{ MELLANOX_VENDOR_ID, 0xc738, 0xd2f0 },
	/* OEM versions of the same devices. */
	{ BULL_VENDOR_ID, 0x1b02, 0x1bf0 },
};

static const struct {
	enum MAD_FIELDS narrow;
	enum MAD_FIELDS wide;
} counter_fields[COUNTER_COUNT] = {
	[COUNTER_SYMBOL_ERRORS] = { IB_PC_ERR_SYM_F, IB_PC_EXT_ERR_SYM_F },
	[COUNTER_RECEIVE_ERRORS] = { IB_PC_ERR_RCV_F, IB_PC_EXT_ERR_RCV_F },
	[COUNTER_LINK_RECOVERIES] = { IB_PC_LINK_RECOVERS_F, IB_PC_EXT_LINK_RECOVERS_F },
	[COUNTER_LINK_INTEGRITY] = { IB_PC_ERR_LOCALINTEG_F, IB_PC_EXT_ERR_LOCALINTEG_F },
	[COUNTER_BUFFER_OVERRUNS] = { IB_PC_ERR_EXCESS_OVR_F, IB_PC_EXT_ERR_EXCESS_OVR_F },
	[COUNTER_LINK_DOWNED] = { IB_PC_LINK_DOWNED_F, IB_PC_EXT_LINK_DOWNED_F },
	[COUNTER_TRANSMIT_DISCARDS] = { IB_PC_XMT_DISCARDS_F, IB_PC_EXT_XMT_DISCARDS_F },
	[COUNTER_TRANSMIT_WAIT] = { IB_PC_XMT_WAIT_F, IB_PC_EXT_XMT_WAIT_F },
	[COUNTER_VL15_DROPS] = { IB_PC_VL15_DROPPED_F, IB_PC_EXT_VL15_DROPPED_F },
	[COUNTER_TRANSMIT_DATA] = { IB_PC_XMT_BYTES_F, IB_PC_EXT_XMT_BYTES_F },
	[COUNTER_RECEIVE_DATA] = { IB_PC_RCV_BYTES_F, IB_PC_EXT_RCV_BYTES_F },
};

/* libibmad's getters do not write to the buffer, but their parameter is not const. */
static uint32_t get_field(const uint8_t *data, enum MAD_FIELDS name)
{
	return LIBIBMAD(mad_get_field)((void *)data, 0, name);
}

static uint64_t get_field64(const uint8_t *data, enum MAD_FIELDS name)
{
	return LIBIBMAD(mad_get_field64)((void *)data, 0, name);
}

bool node_info_decode(const uint8_t *data, struct node_info *info)
{
	uint32_t type = get_field(data, IB_NODE_TYPE_F);

	*info = (struct node_info){
		.type = type <= NODE_TYPE_ROUTER ? (enum node_type)type : NODE_TYPE_UNKNOWN,
		.port_count = (uint8_t)get_field(data, IB_NODE_NPORTS_F),
		.local_port = (uint8_t)get_field(data, IB_NODE_LOCAL_PORT_F),
		.guid = get_field64(data, IB_NODE_GUID_F),
		.port_guid = get_field64(data, IB_NODE_PORT_GUID_F),
		.vendor_id = get_field(data, IB_NODE_VENDORID_F),
		.device_id = (uint16_t)get_field(data, IB_NODE_DEVID_F),
		.partition_capacity = (uint16_t)get_field(data, IB_NODE_PARTITION_CAP_F),
	};
	return info->type != NODE_TYPE_UNKNOWN && info->local_port <= info->port_count;
}

void node_description_decode(const uint8_t *data, char *name)
{
	char text[DESCRIPTION_SIZE + 1] = {};

	memcpy(text, data, DESCRIPTION_SIZE);
	text_format(name, NAME_SIZE, "%s", text_sanitize(text_trim(text)));
}

bool node_description_is_generic(const char *name)
{
	return !*name || !fnmatch("*Mellanox Technologies", name, 0);
}

uint32_t general_info_decode_uptime_s(const uint8_t *data)
{
	uint32_t uptime_s;

	memcpy(&uptime_s, data + GENERAL_INFO_UPTIME_BYTE, sizeof(uptime_s));
	return be32toh(uptime_s);
}

void general_info_decode_board_id(const uint8_t *data, char *board_id)
{
	memcpy(board_id, data + GENERAL_INFO_BOARD_BYTE, BOARD_ID_SIZE - 1);
	board_id[BOARD_ID_SIZE - 1] = '\0';
}

/* A field whose capability bit is clear is reserved and has an undefined value. */
static struct speed_fields mask_reserved_speeds(const struct port_capabilities *capabilities,
						uint32_t base, uint32_t extended,
						uint32_t extended_2)
{
	bool has_extended = capabilities->mask & CAPABILITY_EXTENDED_SPEEDS;
	bool has_extended_2 = has_extended && (capabilities->mask2 & CAPABILITY2_EXTENDED_SPEEDS_2);

	return (struct speed_fields){ { base, has_extended ? extended : 0,
					has_extended_2 ? extended_2 : 0 } };
}

static uint16_t decode_speed_mask(struct speed_fields fields)
{
	unsigned speeds = 0;

	for (size_t i = 0; i < SPEED_FIELD_COUNT; i++) {
		for (size_t bit = 0; bit < ARRAY_SIZE(field_speeds[i]); bit++) {
			if (fields.bits[i] & (1U << bit))
				speeds |= 1U << field_speeds[i][bit];
		}
	}
	return (uint16_t)(speeds & ~(1U << SPEED_UNKNOWN));
}

/* The newest non-zero field takes precedence. An unrecognized code gives SPEED_UNKNOWN. */
static enum speed decode_active_speed(struct speed_fields fields)
{
	size_t newest = SPEED_FIELD_COUNT - 1;

	while (newest && !fields.bits[newest])
		newest--;
	for (size_t bit = 0; bit < ARRAY_SIZE(field_speeds[newest]); bit++) {
		if (fields.bits[newest] == 1U << bit)
			return field_speeds[newest][bit];
	}
	return SPEED_UNKNOWN;
}

static struct link decode_link(const uint8_t *data, const struct port_capabilities *capabilities)
{
	uint32_t state = get_field(data, IB_PORT_STATE_F);
	uint32_t phys = get_field(data, IB_PORT_PHYS_STATE_F);

	return (struct link){
		.state = state < PORT_STATE_COUNT ? (enum port_state)state : PORT_STATE_UNKNOWN,
		.phys = phys < PHYS_STATE_COUNT ? (enum phys_state)phys : PHYS_UNKNOWN,
		.rate.width = width_from_code(get_field(data, IB_PORT_LINK_WIDTH_ACTIVE_F)),
		.rate.speed = decode_active_speed(mask_reserved_speeds(
			capabilities, get_field(data, IB_PORT_LINK_SPEED_ACTIVE_F),
			get_field(data, IB_PORT_LINK_SPEED_EXT_ACTIVE_F),
			(data[EXTENDED_2_BYTE] >> 5) & 3U)),
	};
}

static void decode_link_masks(const uint8_t *data, const struct port_capabilities *capabilities,
			      struct port_info *info)
{
	uint32_t extended = get_field(data, IB_PORT_LINK_SPEED_EXT_ENABLED_F);

	info->supported.widths = widths_from_codes(get_field(data, IB_PORT_LINK_WIDTH_SUPPORTED_F));
	info->supported.speeds = decode_speed_mask(
		mask_reserved_speeds(capabilities, get_field(data, IB_PORT_LINK_SPEED_SUPPORTED_F),
				     get_field(data, IB_PORT_LINK_SPEED_EXT_SUPPORTED_F),
				     (data[EXTENDED_2_BYTE] >> 3) & 3U));
	info->enabled.widths = widths_from_codes(get_field(data, IB_PORT_LINK_WIDTH_ENABLED_F));
	info->enabled.speeds = decode_speed_mask(mask_reserved_speeds(
		capabilities, get_field(data, IB_PORT_LINK_SPEED_ENABLED_F),
		extended == EXTENDED_SPEEDS_DISABLED ? 0 : extended, data[EXTENDED_2_BYTE] & 7U));
	/* All ones in an Enabled field means "all supported values". */
	info->enabled.widths &= info->supported.widths;
	info->enabled.speeds &= info->supported.speeds;
}

void port_info_decode(const uint8_t *data, const struct port_capabilities *capabilities,
		      struct port_info *info)
{
	*info = (struct port_info){
		.capabilities.mask = get_field(data, IB_PORT_CAPMASK_F),
		.lid = (uint16_t)get_field(data, IB_PORT_LID_F),
		.lmc = (uint8_t)get_field(data, IB_PORT_LMC_F),
		.sm_lid = (uint16_t)get_field(data, IB_PORT_SMLID_F),
	};
	if (info->capabilities.mask & CAPABILITY_MASK2)
		info->capabilities.mask2 = (uint16_t)get_field(data, IB_PORT_CAPMASK2_F);
	if (!capabilities)
		capabilities = &info->capabilities;
	info->link = decode_link(data, capabilities);
	decode_link_masks(data, capabilities, info);
}

bool node_has_fdr10(const struct node_info *node)
{
	for (size_t i = 0; i < ARRAY_SIZE(fdr10_models); i++) {
		if (node->vendor_id == fdr10_models[i].vendor_id &&
		    node->device_id >= fdr10_models[i].first_device_id &&
		    node->device_id <= fdr10_models[i].last_device_id)
			return true;
	}
	return false;
}

struct fdr10 fdr10_decode(const uint8_t *data)
{
	return (struct fdr10){
		.enabled = get_field(data, IB_MLNX_EXT_PORT_LINK_SPEED_SUPPORTED_F) &
			   get_field(data, IB_MLNX_EXT_PORT_LINK_SPEED_ENABLED_F) & 1,
		.active = get_field(data, IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F) & 1,
	};
}

struct counter_support counter_support_decode(const uint8_t *data)
{
	uint32_t mask = get_field(data, IB_CPI_CAPMASK_F);
	bool wide_data = mask & (PMA_EXTENDED_WIDTH | PMA_EXTENDED_WIDTH_NO_IETF);

	return (struct counter_support){
		.transmit_wait = mask & PMA_TRANSMIT_WAIT,
		.wide_data = wide_data,
		.wide_errors =
			wide_data && (get_field(data, IB_CPI_CAPMASK2_F) & PMA2_EXTENDED_ERRORS),
	};
}

static bool is_supported(enum counter counter, struct counter_support support)
{
	return counter != COUNTER_TRANSMIT_WAIT || support.transmit_wait;
}

void port_counters_decode(const uint8_t *data, struct counter_support support,
			  struct counters *counters)
{
	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
		if (is_supported(counter, support) && !(counters->wide & (1U << counter)))
			counter_set(counters, counter,
				    get_field(data, counter_fields[counter].narrow), false);
	}
}

void port_counters_extended_decode(const uint8_t *data, struct counter_support support,
				   struct counters *counters)
{
	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
		bool is_data = counter_kinds[counter].group == GROUP_TRAFFIC;

		if (is_supported(counter, support) &&
		    (is_data ? support.wide_data : support.wide_errors))
			counter_set(counters, counter,
				    get_field64(data, counter_fields[counter].wide), true);
	}
}

/* MAD attribute decoders. `data` is MAD_DATA_SIZE bytes of untrusted content. No I/O. */
#ifndef IBGATE_MAD_ATTRIBUTES_H
#define IBGATE_MAD_ATTRIBUTES_H

#include "ib/counter.h"
#include "ib/link.h"

/* Performance management and subnet administration. */
constexpr int ATTRIBUTE_CLASS_PORT_INFO = 0x01;
/* Subnet management. */
constexpr int ATTRIBUTE_NODE_DESCRIPTION = 0x10;
constexpr int ATTRIBUTE_NODE_INFO = 0x11;
constexpr int ATTRIBUTE_PORT_INFO = 0x15;
constexpr int ATTRIBUTE_FORWARDING_TABLE = 0x19;
constexpr int ATTRIBUTE_SM_INFO = 0x20;
constexpr int ATTRIBUTE_AR_INFO = 0xff20;
constexpr int ATTRIBUTE_VENDOR_PORT_INFO = 0xff90;
/* Performance management. */
constexpr int ATTRIBUTE_PORT_COUNTERS = 0x12;
constexpr int ATTRIBUTE_PORT_COUNTERS_EXTENDED = 0x1d;
/* Mellanox's vendor-specific class. */
constexpr int ATTRIBUTE_GENERAL_INFO = 0x17;
constexpr int ATTRIBUTE_ACCESS_REGISTER = 0x51;

constexpr int MELLANOX_VENDOR_ID = 0x02c9;

/* The values of NodeInfo.NodeType. */
enum node_type {
	NODE_TYPE_UNKNOWN,
	NODE_TYPE_ADAPTER,
	NODE_TYPE_SWITCH,
	NODE_TYPE_ROUTER,
};

struct node_info {
	enum node_type type;
	uint8_t port_count;
	/* The port that received the query. */
	uint8_t local_port;
	uint64_t guid;
	uint64_t port_guid;
	uint32_t vendor_id;
	uint16_t device_id;
	uint16_t partition_capacity;
};

/* PortInfo.CapabilityMask and CapabilityMask2, which mark the optional fields as valid. */
struct port_capabilities {
	uint32_t mask;
	uint16_t mask2;
};

constexpr int CAPABILITY_IS_SM = 1 << 1;
constexpr int CAPABILITY_EXTENDED_SPEEDS = 1 << 14;
constexpr int CAPABILITY_MASK2 = 1 << 15;

constexpr int CAPABILITY2_EXTENDED_SPEEDS_2 = 1 << 11;
constexpr int CAPABILITY2_XDR = 1 << 12;

struct port_info {
	/* FDR10 reads as QDR: see fdr10_decode(). */
	struct link link;
	struct link_enabled_mask enabled;
	struct link_enabled_mask supported;
	/* On a switch, the remaining members are valid only for port 0. */
	struct port_capabilities capabilities;
	uint16_t lid;
	uint8_t lmc;
	uint16_t sm_lid;
};

struct fdr10 {
	bool enabled;
	bool active;
};

/* The optional counters of a PMA. All false means PortCounters only. */
struct counter_support {
	bool transmit_wait;
	/* PortCountersExtended has the data counters, and perhaps the error counters too. */
	bool wide_data;
	bool wide_errors;
};

/* Returns false if NodeType is unknown or LocalPortNum exceeds NumPorts. */
bool node_info_decode(const uint8_t *data, struct node_info *info);
/* Writes at most NAME_SIZE bytes to `name`, trimmed and without control characters. */
void node_description_decode(const uint8_t *data, char *name);
/* `capabilities`: those of port 0 for an external switch port, or null for the port's own. */
void port_info_decode(const uint8_t *data, const struct port_capabilities *capabilities,
		      struct port_info *info);
/* Whether the device supports FDR10. Query Mellanox's ExtendedPortInfo only if it does. */
bool node_has_fdr10(const struct node_info *node);
/* Decodes Mellanox's ExtendedPortInfo, whose attribute modifier is the port number. */
struct fdr10 fdr10_decode(const uint8_t *data);
/* Whether `name` is empty or the factory default, which all switches of a model share. */
bool node_description_is_generic(const char *name);
uint32_t general_info_decode_uptime_s(const uint8_t *data);
/* Writes the PSID to `board_id`, which has BOARD_ID_SIZE bytes. */
void general_info_decode_board_id(const uint8_t *data, char *board_id);

/* Decodes the PMA's ClassPortInfo. */
struct counter_support counter_support_decode(const uint8_t *data);
/* Both merge into `counters`, in either order: a narrow value never replaces a 64-bit one. */
void port_counters_decode(const uint8_t *data, struct counter_support support,
			  struct counters *counters);
void port_counters_extended_decode(const uint8_t *data, struct counter_support support,
				   struct counters *counters);

#endif

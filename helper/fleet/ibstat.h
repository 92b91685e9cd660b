/* A line-by-line parser of one node's ibstat output. */
#ifndef IBGATE_FLEET_IBSTAT_H
#define IBGATE_FLEET_IBSTAT_H

#include "node/snapshot.h"
#include "util/error.h"

enum ibstat_key {
	IBSTAT_OTHER,
	/* ibstat aborted at a device, and printed none of those after it. */
	IBSTAT_PANIC,
	/* The first line of a device in the output of these other tools. */
	IBSTAT_IBSTATUS,
	IBSTAT_DEVINFO,
	IBSTAT_UNUSED,
	IBSTAT_DEVICE,
	IBSTAT_TYPE,
	IBSTAT_PORT_COUNT,
	IBSTAT_FIRMWARE,
	IBSTAT_SYSTEM_GUID,
	IBSTAT_PORT,
	IBSTAT_STATE,
	IBSTAT_PHYS_STATE,
	IBSTAT_RATE,
	IBSTAT_LID,
	IBSTAT_LAYER,
};

struct ibstat_line {
	enum ibstat_key key;
	/* Points into the text, and runs to its end. */
	const char *value;
};

struct ibstat_device {
	char name[NAME_SIZE];
	char firmware[24];
	/* The PCI device id: 4129 from "MT4129". */
	uint32_t model;
	/* From 1; equal for the devices of one HCA. 0 if system_guid is unknown. */
	uint32_t hca_index;
	uint64_t system_guid;
	/* From "Number of ports:", and as counted. */
	uint32_t declared_port_count;
	uint32_t port_count;
};

struct ibstat_port {
	uint16_t device;
	uint8_t number;
	/* A bit, 1 << key, for each line that was read. */
	uint32_t parsed_keys;
	uint16_t lid;
	enum link_layer layer;
	enum port_state state;
	enum phys_state phys;
	uint32_t rate_mbps;
};

/* A zeroed struct is empty. Free it with ibstat_free(). */
struct ibstat {
	struct ibstat_device *devices;
	size_t device_count;
	struct ibstat_port *ports;
	size_t port_count;
	/* The first syntax error. See ibstat_get_error(). */
	const char *error_message;
	/* Names the tool, if the output of ibstatus or ibv_devinfo was seen. */
	const char *other_tool_message;
	/* Lines are ignored until the next new device. */
	bool is_skipping;
};

/* text must be trimmed. Matching ignores letter case. */
struct ibstat_line ibstat_classify_line(const char *text);
/*
 * line.key is neither IBSTAT_OTHER nor IBSTAT_PANIC. Fails for the first malformed line of the
 * output. Later lines may still be added.
 */
bool ibstat_add_line(struct ibstat *ibstat, struct ibstat_line line, struct error *error);
/* Returns a static message if the output is truncated or malformed, and otherwise null. */
const char *ibstat_get_error(const struct ibstat *ibstat);
/* Whether every line that a verdict needs was read for the port. */
bool ibstat_port_is_complete(const struct ibstat *ibstat, const struct ibstat_port *port);
/* Whether they differ only in their GUIDs and in the LIDs of ports that are not Down. */
bool ibstat_is_equivalent(const struct ibstat *a, const struct ibstat *b);
void ibstat_free(struct ibstat *ibstat);

#endif

/* Reads a local port. `dir_fd` is its adapter's directory in /sys/class/infiniband. */
#ifndef IBGATE_NODE_QUERIES_PORT_STATE_H
#define IBGATE_NODE_QUERIES_PORT_STATE_H

#include "node/snapshot.h"

struct ibv_context;

/* Inputs to later queries that no rule needs. */
struct port_details {
	uint8_t sm_sl;
	uint16_t pkey_capacity;
	/* IBV_QPF_GRH_REQUIRED: the SA cannot be reached by LID alone. */
	bool needs_global_route;
};

/* Uses libibverbs, or sysfs if `context` is null. Sets errno on failure. */
bool port_state_read(struct ibv_context *context, int dir_fd, struct port *port,
		     struct port_details *details);
/* Reads P_Keys until those of `profile` are found, or the whole table if it is null. */
void port_read_pkeys(int dir_fd, const struct port_details *details, const struct profile *profile,
		     struct port *port);
/* Reads the narrow counters. Needs no root, and costs one firmware command each. */
void port_read_sysfs_counters(int dir_fd, struct port *port);

/* Fills `transport_status` and `transport_error_count` from hw_counters. */
void port_read_transport_errors(int dir_fd, struct port *port);

/* P_Key table indexes to send with. Each is 0 if the table has no such key. */
struct pkey_indexes {
	/* Switches and the subnet manager are in the default partition, which need not be first. */
	uint16_t default_index;
	/* Limited members cannot communicate, so a query to self needs a full key. */
	uint16_t full_index;
	bool only_limited;
};

/* Costs one read if index 0 holds 0xffff. */
struct pkey_indexes port_select_pkeys(int dir_fd, uint8_t port);

#endif

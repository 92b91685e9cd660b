/* What the two ends of a perftest run must know of each other's port. */
#ifndef IBGATE_PERFTEST_PORT_H
#define IBGATE_PERFTEST_PORT_H

#include "node/snapshot.h"
#include "storage/json_codec.h"

/* Each entry costs a firmware command, and a port's JSON must fit in one line of srun's output. */
constexpr int PERFTEST_PKEYS_MAX = 32;

struct perftest_port {
	/* The host name for TCP connections, since a Slurm node name need not resolve. */
	char host[NAME_SIZE];
	char device[NAME_SIZE];
	uint8_t number;
	/* Index among the node's checked ports. */
	uint32_t rail;
	uint64_t guid;
	/* The lesser of the link's data rate and what PCIe carries at its best; 0 if unknown. */
	uint32_t rate_mbps;
	bool is_pcie_limited;
	/* The start of the P_Key table, by index. */
	size_t pkey_count;
	uint16_t pkeys[PERFTEST_PKEYS_MAX];
};

extern const struct member perftest_port_members[];

/* Describes a port of this host, from the snapshot's link and PCIe data and from sysfs. */
struct perftest_port perftest_port_read(const struct snapshot *snapshot, const struct port *port,
					uint32_t rail);
/*
 * Returns the index of a P_Key in `port` with which it can reach `peer`, or -1 if there is none.
 * Both ends select the same partition. Without a table, as for RoCE, the index is 0.
 */
int perftest_select_pkey(const struct perftest_port *port, const struct perftest_port *peer);

#endif

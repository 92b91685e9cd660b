/* Lists adapters and ports without blocking. Fails on a sysfs error or at the snapshot's limits. */
#ifndef IBGATE_NODE_PROBE_INVENTORY_H
#define IBGATE_NODE_PROBE_INVENTORY_H

#include "node/snapshot.h"
#include "util/error.h"

/* Adds each RDMA device and its ports, with their names and PCI address. */
bool inventory_add_devices(struct snapshot *snapshot, const struct profile *profile,
			   struct error *error);
/* Adds each InfiniBand function on the PCI bus that has none of those devices. */
bool inventory_add_unbound_functions(struct snapshot *snapshot, struct error *error);

#endif

/* Identifies and classifies an adapter. `dir_fd` is its directory in /sys/class/infiniband. */
#ifndef IBGATE_NODE_PROBE_DEVICE_TYPE_H
#define IBGATE_NODE_PROBE_DEVICE_TYPE_H

#include "node/snapshot.h"

/* Reads link layers, GUIDs, firmware version and kind, without a firmware command. */
void adapter_read_identity(int dir_fd, struct adapter *adapter, struct port *ports,
			   size_t port_count);
/* Updates `kind`, `rated_mbps` and `vpd_unread` from the VPD. Slow, and needs root. */
void adapter_read_vpd(struct adapter *adapter);
/* Sets `status`, `kind` and `error_message` for a PCI function without an RDMA device. */
void adapter_classify_unbound_function(struct adapter *adapter);

#endif

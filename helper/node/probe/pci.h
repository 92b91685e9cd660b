/* Reads an adapter's PCI function from sysfs. */
#ifndef IBGATE_NODE_PROBE_PCI_H
#define IBGATE_NODE_PROBE_PCI_H

#include "node/snapshot.h"

/* Fills `hops` and `pcie_status` with each link up to the root port that reports its state. */
void adapter_read_pcie(struct adapter *adapter);
/* Fills `aer_counts` and `aer_status` of each entry of `hops`: six files each. */
void adapter_read_aer(struct adapter *adapter);
/* Fills `sensors` and `sensors_status` from hwmon. Each file read is a firmware command. */
void adapter_read_sensors(struct adapter *adapter);

#endif

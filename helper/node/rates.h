/* Data rates of a port and of a PCIe link, after line coding. Each is 0 if unknown. */
#ifndef IBGATE_NODE_RATES_H
#define IBGATE_NODE_RATES_H

#include "node/snapshot.h"

double pcie_link_get_mbps(struct pcie_link link);
double port_get_data_mbps(const struct port *port);

#endif

/* Reads PHY registers at the ends of a subnet's cables. */
#ifndef IBGATE_TOPOLOGY_DISCOVERY_PHY_H
#define IBGATE_TOPOLOGY_DISCOVERY_PHY_H

#include "mad/port_registers.h"
#include "topology/discovery/collect.h"

/* Set `port`, `is_announced` and registers.page_mask, and zero the rest. */
struct phy_query {
	struct fabric_port *port;
	/* An earlier reading succeeded, so GeneralInfo need not be queried. */
	bool is_announced;
	/* READ_OK if the pages were requested. Otherwise the cause. */
	enum read_status status;
	struct port_registers registers;
};

/* Completes each query. Those of one switch must be adjacent, and then share one GeneralInfo. */
void collect_phy(struct collector *collector, struct phy_query *const *queries, size_t count);

#endif

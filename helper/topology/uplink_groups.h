/*
 * An uplink group is the ports of one switch that have one rate and lie on shortest paths to the
 * same leaves. Any routing engine should load them equally, whatever the topology.
 */
#ifndef IBGATE_TOPOLOGY_UPLINK_GROUPS_H
#define IBGATE_TOPOLOGY_UPLINK_GROUPS_H

#include "topology/fabric.h"

struct uplink_group {
	const struct fabric_port *ports[FABRIC_PORTS_MAX + 1];
	size_t count;
};

typedef void uplink_group_visitor(const struct uplink_group *group, void *context);

/* Calls `visitor` for each group of two or more ports. The group is valid during the call. */
void uplink_groups_visit(const struct fabric *fabric, uplink_group_visitor *visitor, void *context);

#endif

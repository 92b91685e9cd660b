/* Side effects of an evaluated sweep. Each function reports its errors as findings. */
#ifndef IBGATE_SWEEP_ACTIONS_H
#define IBGATE_SWEEP_ACTIONS_H

#include "sweep/sweep.h"

/* Sets sweep->nodes, unless it is set. Returns false if slurmctld does not respond. */
bool sweep_load_nodes(struct sweep *sweep);
/*
 * Sets `node` in each finding about a host, and names the nodes behind each degraded leaf. Without
 * slurmctld it only does the latter, by host name.
 */
void sweep_resolve_node_names(struct sweep *sweep);
/* Drains and holds the nodes whose own link has failed. */
void sweep_drain(struct sweep *sweep, const struct config *config);
/* Clears is_held on links of released nodes. Does nothing if slurmctld is unreachable. */
void sweep_update_holds(struct sweep *sweep);
/* Runs the `notify` program if the findings have changed. Call before sweep_store(). */
void sweep_notify(struct sweep *sweep, const struct sweep_request *request);

#endif

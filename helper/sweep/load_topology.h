/* Topology sources. Each returns a fabric to free with fabric_free(), or null on error. */
#ifndef IBGATE_SWEEP_LOAD_TOPOLOGY_H
#define IBGATE_SWEEP_LOAD_TOPOLOGY_H

#include "config/config.h"
#include "topology/fabric.h"

/* Discovers the subnet of this host's first linked port, with its LFTs. Needs root. */
struct fabric *topology_discover(const struct config *config, const char *node,
				 struct error *error);
/* Reads ibnetdiscover's output in any of its dialects, a saved baseline or a stored sweep. */
struct fabric *topology_read_file(const char *path, struct error *error);
/* The newest sweep in the store. Needs no privilege. */
struct fabric *topology_load_last_sweep(const struct config *config, struct error *error);

/* Returns an empty array that owns the fabrics added to it. */
GPtrArray *topology_new_fabric_array(void);
/*
 * Adds every subnet of this host to `fabrics`, and a finding for each part that did not respond.
 * Fails if no subnet is readable. Needs root.
 */
bool topology_discover_subnets(const struct config *config, const char *node, GPtrArray *fabrics,
			       struct findings *findings, struct error *error);
/* Adds the last sweep of each stored subnet. Fails if there is none, or one is unreadable. */
bool topology_load_sweeps(const struct config *config, GPtrArray *fabrics, struct error *error);

#endif

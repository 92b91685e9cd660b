/* Maps the ports of a baseline to those of the current fabric. */
#ifndef IBGATE_TOPOLOGY_BASELINE_MAP_H
#define IBGATE_TOPOLOGY_BASELINE_MAP_H

#include "topology/fabric.h"

struct baseline_map {
	const struct fabric *fabric;
	/* Baseline port to current port, and the inverse. */
	GHashTable *forward;
	GHashTable *backward;
};

/*
 * Matches nodes by GUID. An added switch replaces a missing one if it has most of its cables, and
 * an added HCA the missing one on the same switch port. Borrows both fabrics.
 */
struct baseline_map *baseline_map_new(const struct fabric *baseline, const struct fabric *current);
void baseline_map_free(struct baseline_map *baseline_map);

/* Both return null if the port has no match. */
struct fabric_port *baseline_map_get_current(const struct baseline_map *baseline_map,
					     const struct fabric_port *baseline);
const struct fabric_port *baseline_map_get_baseline(const struct baseline_map *baseline_map,
						    const struct fabric_port *current);
/* Whether two matched ports belong to different devices. */
bool is_replacement(const struct fabric_port *baseline, const struct fabric_port *current);

#endif

/* Leaf switches that have lost uplink bandwidth, and the hosts that this affects. */
#ifndef IBGATE_SWEEP_RULES_LEAF_UPLINKS_H
#define IBGATE_SWEEP_RULES_LEAF_UPLINKS_H

#include "sweep/rules/rules.h"

struct degraded_leaf {
	const char *name;
	/* Links to other switches: those that are Active, and all that are known. */
	unsigned active_count;
	unsigned uplink_count;
	uint64_t remaining_mbps;
	uint64_t expected_mbps;
	/* The name of the HCA on each host port. */
	GPtrArray *hosts;
	/* The hosts as a Slurm hostlist, or null. The array frees it with free(). */
	char *node_list;
};

/*
 * Returns an array of struct degraded_leaf, whose strings are borrowed from the fabrics. A leaf
 * that is missing counts as having no bandwidth left. `baseline` may be null.
 */
GArray *find_degraded_leaves(const struct fabric *fabric, const struct baseline_map *baseline);

#endif

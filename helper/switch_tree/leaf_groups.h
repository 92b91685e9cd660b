/*
 * Groups Slurm nodes by the leaf switches that they are cabled to. Slurm places a node under one
 * switch, so the leaves of all rails that serve the same nodes become one group.
 */
#ifndef IBGATE_SWITCH_TREE_LEAF_GROUPS_H
#define IBGATE_SWITCH_TREE_LEAF_GROUPS_H

#include "slurm/node_index.h"
#include "topology/fabric.h"

struct leaf_group {
	/* Of struct fabric_node, in the fabric's order. */
	GPtrArray *leaves;
	/* Node names, borrowed from the node index. */
	GPtrArray *nodes;
};

/*
 * Returns an array of struct leaf_group pointers, ordered by first leaf. A node joins a group that
 * has most of its leaves, so a missing or miswired cable does not separate it from its neighbors.
 * Sets `total_mbps` to the summed rate of the nodes' links.
 */
GPtrArray *find_leaf_groups(const struct fabric *fabric, const struct node_index *index,
			    uint64_t *total_mbps);

#endif

/* Derives Slurm's switch hierarchy from the cabling. */
#ifndef IBGATE_SWITCH_TREE_FROM_FABRIC_H
#define IBGATE_SWITCH_TREE_FROM_FABRIC_H

#include "slurm/node_index.h"
#include "switch_tree/tree.h"

/*
 * Returns the tree of the nodes in `index` that are cabled to `fabrics`, an array of struct fabric
 * with one for each subnet. The subnet with the most bandwidth to Slurm nodes comes first. Any
 * other is left out, as a storage fabric, if most of its nodes are placed already.
 */
struct switch_tree *switch_tree_from_fabrics(const GPtrArray *fabrics,
					     const struct node_index *index);

/*
 * Adds the nodes of `index` that `tree` lacks, under a switch without a parent, so that Slurm can
 * still schedule them. Returns that switch, or null if `tree` has every node.
 */
const struct tree_switch *switch_tree_add_unconnected(struct switch_tree *tree,
						      const struct node_index *index);

#endif

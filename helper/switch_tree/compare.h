/* Compares a site's topology file with the cabling. */
#ifndef IBGATE_SWITCH_TREE_COMPARE_H
#define IBGATE_SWITCH_TREE_COMPARE_H

#include "findings/finding.h"
#include "switch_tree/tree.h"

/*
 * Adds a finding for each node or switch that `site` has in the wrong place. `actual` comes from
 * switch_tree_from_fabrics(). Switches are matched by the nodes below them, not by name.
 */
void switch_tree_compare(const struct switch_tree *site, const struct switch_tree *actual,
			 struct findings *findings);

#endif

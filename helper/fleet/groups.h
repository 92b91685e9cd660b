/* Groups of nodes with equal table rows, and common causes of their faults. */
#ifndef IBGATE_FLEET_GROUPS_H
#define IBGATE_FLEET_GROUPS_H

#include "fleet/fleet.h"

/* Nodes with the same port totals and findings. Their peer ports may differ. */
struct group {
	const struct fleet_node **nodes;
	size_t count;
};

struct groups {
	struct group *items;
	size_t count;
};

/* Groups the nodes that are not healthy, by severity and then size. Free with groups_free(). */
struct groups fleet_group_nodes(const struct fleet *fleet);
void groups_free(struct groups *groups);
/* Returns the finding at index, with the peer's name and port only where all nodes agree. */
struct finding group_get_finding(const struct group *group, size_t index);
/* Returns the earliest start of a verdict, or 0 if none is known. */
int64_t group_get_since_time_s(const struct group *group);

/* Returns notes such as "12 of these 14 ports are on leaf07", largest first, to free. */
struct findings fleet_find_common_causes(const struct fleet *fleet);
/*
 * Sets is_switch_fault for an isolated switch, and for Down ports whose switch has a significant
 * share of them. A node with one port on each leaf cannot tell that from a cable fault by itself.
 */
void fleet_mark_switch_faults(struct fleet *fleet);
/* Warns of each node with fewer ports than most others of its hardware_class. */
void fleet_compare_port_counts(struct fleet *fleet);

#endif

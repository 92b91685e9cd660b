/* Which nodes a report covers. */
#ifndef IBGATE_FLEET_SELECTION_H
#define IBGATE_FLEET_SELECTION_H

#include "slurm/nodes.h"
#include "util/hostlist.h"

struct selected_node {
	const char *name;
	/* Null if the controller was not queried, or has no such node. */
	const struct node_status *status;
};

/* A zeroed struct is empty. Call selection_free() also after a failure. */
struct selection {
	struct selected_node *items;
	size_t count;
	struct node_list cluster;
	struct host_names names;
};

/* Selects the names in hostlist, without a controller request. Fails on bad syntax. */
bool select_hosts(struct selection *selection, const char *hostlist, struct error *error);
/* Attaches the nodes' statuses, if a controller responds within a second. */
void selection_try_controller(struct selection *selection);
/* Selects the nodes in both hostlist and the comma-separated partitions. Null matches all. */
bool select_from_cluster(struct selection *selection, const char *hostlist, const char *partitions,
			 struct error *error);
void selection_free(struct selection *selection);

#endif

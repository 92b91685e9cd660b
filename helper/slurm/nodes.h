/* Reads nodes from the controller. Each call returns by deadline_ms: see request.h. */
#ifndef IBGATE_SLURM_NODES_H
#define IBGATE_SLURM_NODES_H

#include "slurm/node_status.h"
#include "util/error.h"
#include "util/shared_arena.h"

/* In the controller's order. Free it whatever the result; all zero is the empty list. */
struct node_list {
	struct node_status *items;
	size_t count;
	/* The controller's clock at the time of the response. */
	int64_t now_s;
	struct shared_arena arena;
};

enum node_detail {
	NODES_PLAIN,
	/* Costs a second, small request. */
	NODES_WITH_PARTITIONS,
};

/* Returns a list of one node. An unknown `name` is an error. */
bool nodes_read_one(const char *name, int64_t deadline_ms, struct node_list *nodes,
		    struct error *error);
bool nodes_read_all(enum node_detail detail, int64_t deadline_ms, struct node_list *nodes,
		    struct error *error);
void node_list_free(struct node_list *nodes);

#endif

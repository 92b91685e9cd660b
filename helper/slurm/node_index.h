/* All nodes, by name and by the description that their adapters give on the fabric. */
#ifndef IBGATE_SLURM_NODE_INDEX_H
#define IBGATE_SLURM_NODE_INDEX_H

#include "slurm/nodes.h"

struct node_index {
	struct node_list nodes;
	struct node_tables *tables;
};

/* Takes ownership of `nodes`. */
struct node_index *node_index_new(struct node_list nodes);
struct node_index *node_index_read(int64_t deadline_ms, struct error *error);
void node_index_free(struct node_index *index);

/* By NodeName, or null. */
const struct node_status *node_index_find_by_name(const struct node_index *index, const char *name);
/*
 * By the first word of a description such as "gpu001.example.org mlx5_0", in any letter case. That
 * is a host name, so NodeHostname comes before NodeName, and the whole word before its first label.
 * Null if no node matches, or several do.
 */
const struct node_status *node_index_find_by_description(const struct node_index *index,
							 const char *description);

#endif

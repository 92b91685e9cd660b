/*
 * Keeps nodes over max_drained from all reading all nodes in every round. Only for request tasks.
 *
 * They form a queue in name order. A node reads the peers 1, 2, 4, ... positions before it, and if
 * two of them wait for a slot, it waits too: they get any free slot first. So only the front of the
 * queue reads all nodes. This can delay a drain, and never allows one.
 */
#ifndef IBGATE_SLURM_DRAIN_QUEUE_H
#define IBGATE_SLURM_DRAIN_QUEUE_H

#include "slurm/drain.h"
#include "slurm/request.h"

/* The sum of the partitions' sizes: an estimate of the cluster's that needs no read of all nodes.
 */
size_t partitions_count_nodes(const partition_info_msg_t *partitions);
/* Makes up to log2(partition size) requests. False on a small cluster, and if a request fails. */
bool drain_queue_is_behind_peers(const struct drain_request *request,
				 const partition_info_msg_t *partitions);
/* How many of `all` nodes read all nodes when they retry. At least 1. */
size_t drain_queue_count_readers(const struct drain_request *request, const struct node_reply *all);

#endif

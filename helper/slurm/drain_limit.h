/*
 * Enforces max_drained without a coordinator or compare-and-swap.
 *
 * A node writes a claim into its Comment, reads all nodes, and drains only if the drains and all
 * the claims fit the limit. Of any nodes that drain, the last to claim has seen all the others, so
 * the limit holds. Ranks only decide which claims are withdrawn when they do not fit.
 */
#ifndef IBGATE_SLURM_DRAIN_LIMIT_H
#define IBGATE_SLURM_DRAIN_LIMIT_H

#include "config/gate_section.h"
#include "slurm/node_status.h"

/* Three times the longest run of the helper, so only the claim of a dead run expires. */
constexpr int CLAIM_LIFETIME_S = 60;

/* In order of precedence: of the steps for the cluster and for each partition, the last applies. */
enum limit_step {
	/* Drain and remove the claim, in one request. */
	LIMIT_DRAIN,
	/* Lower-ranked claims are about to be withdrawn: read again shortly. */
	LIMIT_WAIT,
	/* Write a claim, and read again. */
	LIMIT_CLAIM,
	/* Withdraw any claim: higher-ranked claims cover the free slots. */
	LIMIT_YIELD,
	/* Withdraw any claim: drains have reached the limit. */
	LIMIT_REACHED,
};

struct limit_query {
	/* All nodes, with their partitions, and the controller's time when they were read. */
	const struct node_status *nodes;
	size_t node_count;
	int64_t now_s;
	/* The node that needs a slot. */
	const char *name;
	struct node_limit max_drained;
	/* Whether this run wrote the node's claim. */
	bool has_claimed;
	/* Treats remaining lower-ranked claims as stale, and may yield instead of waiting. */
	bool wait_expired;
};

/* A claim is its creation time by the controller's clock. Returns the new Comment; free it. */
char *claim_add(const char *comment, int64_t now_s);
/* Returns the creation time of the claim in `comment`, or 0 if it has none or that has expired. */
int64_t claim_get_time_s(const char *comment, int64_t now_s);

/* A count is returned as it is. A percentage of node_count is rounded down, and is at least 2. */
size_t drain_limit_compute(struct node_limit max_drained, size_t node_count);
/* A count applies to the cluster, and a percentage also to each partition of the node. */
enum limit_step drain_limit_get_step(const struct limit_query *query);
bool drain_limit_is_cluster_full(const struct limit_query *query);

#endif

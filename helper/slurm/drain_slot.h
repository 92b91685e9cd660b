/* Runs the claim protocol of drain_limit.h against the controller. Only for request tasks. */
#ifndef IBGATE_SLURM_DRAIN_SLOT_H
#define IBGATE_SLURM_DRAIN_SLOT_H

#include "slurm/drain.h"
#include "slurm/drain_limit.h"
#include "slurm/request.h"

struct slot_attempt {
	struct drain_request request;
	int64_t deadline_ms;
	/* The latest reading of request.node. */
	struct node_reply own;
	/* Whether this attempt wrote the claim. An earlier one may be about to expire. */
	bool has_claimed;
	struct drain_result result;
};

/*
 * Needs a reading in `own`, and refreshes it last. Stops early if the node's owner changes. The
 * caller may drain only on LIMIT_DRAIN, and removes the claim in that same update.
 */
bool drain_slot_acquire(struct slot_attempt *attempt, enum limit_step *step, struct error *error);

#endif

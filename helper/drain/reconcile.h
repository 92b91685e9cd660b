/* The transitions of struct drain_state: on findings, on a read of the node, and on requests. */
#ifndef IBGATE_DRAIN_RECONCILE_H
#define IBGATE_DRAIN_RECONCILE_H

#include "drain/plan.h"
#include "util/units.h"

/* Until the controller purges an ended job: twice the default MinJobAge. */
constexpr int REPEATED_FAILURE_WINDOW_S = 10 * MINUTE_S;

/* A change in Slurm that the state did not contain. */
enum reconcile_result {
	RECONCILE_UNCHANGED,
	/* An unconfirmed request had been applied. */
	RECONCILE_LATE_DRAIN,
	RECONCILE_LATE_RESUME,
	/* A drain with the gate's prefix: from a sweep, or from before the state was lost. */
	RECONCILE_FOUND_DRAIN,
	RECONCILE_TAKEN_OVER,
	/* It also resets the repeat drains. */
	RECONCILE_RESUMED_BY_ADMINISTRATOR,
};

/* Applies input->node, which must be set. */
enum reconcile_result reconcile_node(struct drain_state *state, const struct plan_input *input);
/* Applies the final findings: the resume wait, the drain's origin, and the limit cache. */
void reconcile_findings(struct drain_state *state, const struct plan_input *input);

/* Marks the plan's update as pending. Store the result before the request is sent. */
void record_pending_update(struct drain_state *state, const struct plan *plan);
/* Likewise for a job rejection. controller_time_s is 0 unless the node is known to be drained. */
void record_rejection(struct drain_state *state, int64_t now_s, int64_t controller_time_s);
/* Each records the controller's response to the plan's update. */
void record_drain(struct drain_state *state, const struct plan_input *input,
		  const struct plan *plan);
void record_resume(struct drain_state *state, const struct plan_input *input);
void record_over_limit(struct drain_state *state, const struct plan_input *input,
		       int64_t retry_after_s);

#endif

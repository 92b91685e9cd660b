/*
 * The steps of a run that involve Slurm: executor_read_node(), executor_plan() and
 * executor_execute(), in that order. Every request returns by deadline_ms.
 */
#ifndef IBGATE_GATE_EXECUTOR_H
#define IBGATE_GATE_EXECUTOR_H

#include "drain/reconcile.h"
#include "node/history/history.h"
#include "node/rules/evaluate.h"
#include "phy/cache.h"
#include "slurm/job/job.h"
#include "slurm/nodes.h"

/* The two outputs that must precede a request, since the helper may be killed during it. */
struct executor_ops {
	void *context;
	/* Stores `state`, best effort. */
	void (*save)(void *context, const struct drain_state *state);
	/* Sets whether the job is rejected if the helper ends now. */
	void (*set_rejection)(void *context, bool is_rejected);
};

struct executor {
	struct executor_ops ops;
	enum hook hook;
	const char *node;
	/* 0 outside a job. */
	uint32_t job;
	const struct policy *policy;
	struct drain_state *state;
	struct history *history;
	struct phy_cache *phy_cache;
	const struct evaluation *evaluation;
	struct clock_reading now;
	/* On the monotonic clock. */
	int64_t deadline_ms;

	/* Set by executor_read_node(). `nodes` is empty unless the controller responded. */
	bool sent_request;
	struct node_list nodes;
	enum reconcile_result reconciled;
	/* Set by executor_plan(). */
	struct plan plan;
	/* Set by executor_execute(): what was done, which a response can make differ from the plan.
	 */
	enum decision decision;
	enum job_outcome job_outcome;
	/* The first request that failed, or empty. */
	struct error error;
};

/*
 * Reads the node from Slurm if the plan depends on it, and reconciles the state. Returns true if
 * that changed the rules' input: the caller must then evaluate again.
 */
bool executor_read_node(struct executor *executor);
void executor_plan(struct executor *executor);
/* Updates the node, then the job, then the summary. */
void executor_execute(struct executor *executor);
void executor_free(struct executor *executor);

#endif

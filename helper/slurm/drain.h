/*
 * Node updates. Each re-reads the node first, preserves a foreign reason or Comment, and sends
 * nothing if nothing would change. An update that timed out may still be applied.
 */
#ifndef IBGATE_SLURM_DRAIN_H
#define IBGATE_SLURM_DRAIN_H

#include "config/gate_section.h"
#include "slurm/decision.h"
#include "slurm/node_status.h"
#include "util/error.h"

struct drain_request {
	const char *node;
	/* Starts with OWN_REASON_PREFIX. */
	const char *reason;
	struct node_limit max_drained;
	/* Exempt from max_drained: no claim, and no read of all nodes. */
	bool is_lost_link;
	/* Written into the Comment by the same update. Null leaves it as it is. */
	const char *summary;
	/* The caller has rejected a job, so a "Prolog error" drain is its own. */
	bool adopt_prolog_error;
	/* Maximum random delay before all nodes are read. Less on a small cluster. */
	int64_t spread_ms;
	/* Never drains: a node in service gives DECISION_UNCONFIRMED. */
	bool is_reason_only;
	/* Whether a node with this Comment is over the limit. Null disables drain_queue.h. */
	bool (*is_waiting_for_slot)(const char *comment, int64_t now_s);
};

struct drain_result {
	/*
	 * DECISION_DRAIN, _UPDATE_REASON, _FOREIGN_DRAIN or _OVER_LIMIT. _STAYS_DRAINED if it has
	 * this reason, or a held one, which only another held reason replaces.
	 */
	enum decision decision;
	/* For DECISION_OVER_LIMIT: the delay before the next attempt, which bounds the load. */
	int64_t retry_after_s;
	/* The limit of the whole cluster is known to be reached, and not only a partition's. */
	bool is_cluster_full;
	/* Whether Slurm now starts no job on the node. Not every foreign reason implies it. */
	bool is_closed;
};

/* Drains within max_drained. Allow 10 s or more: contended claims take several rounds. */
bool node_drain(const struct drain_request *request, int64_t deadline_ms,
		struct drain_result *result, struct error *error);

/* `flags` is of enum resume_flag. */
bool node_resume(const char *node, unsigned flags, int64_t deadline_ms,
		 enum resume_outcome *outcome, struct error *error);
/* Resumes `count` nodes in order. Stops at the first error; `*done` outcomes are valid. */
bool nodes_resume(const char *const *nodes, size_t count, unsigned flags, int64_t deadline_ms,
		  enum resume_outcome *outcomes, size_t *done, struct error *error);

/*
 * Applies suspend_get_exclusion_change() to the node as it is now. Sends no request before Slurm
 * 23.02, nor if slurm.conf suspends no drained node and the gate has not excluded this one.
 */
bool node_update_suspend_exclusion(const struct node_status *node, int64_t deadline_ms,
				   struct error *error);

/* Sets the summary in the node's Comment, or removes it if null. Clears an expired claim too. */
bool node_publish_summary(const char *node, const char *summary, int64_t deadline_ms,
			  struct error *error);

#endif

/* What the gate does about a node: a plan's action, a request's result, and the reported status. */
#ifndef IBGATE_SLURM_DECISION_H
#define IBGATE_SLURM_DECISION_H

enum decision {
	/* The node is not drained by the gate. */
	DECISION_IN_SERVICE,
	DECISION_UNKNOWN,
	DECISION_INITIALIZING,
	/* mode = log */
	DECISION_WOULD_DRAIN,
	DECISION_MAINTENANCE,
	DECISION_POWERING_DOWN,
	DECISION_OVER_LIMIT,
	DECISION_FOREIGN_DRAIN,
	/* A request was needed, and the controller has not confirmed it. */
	DECISION_UNCONFIRMED,

	/* The gate's drain stays as it is. */
	DECISION_STAYS_DRAINED,
	DECISION_STAYS_HELD,
	/* mode = log */
	DECISION_LEFT_DRAINED,
	/* Healthy, within resume_after. */
	DECISION_WAITING,
	DECISION_RESUME_BLOCKED,

	/* Node updates. */
	DECISION_DRAIN,
	DECISION_HOLD,
	/* Replace a "Prolog error" that the gate's job rejection caused. */
	DECISION_ADOPT,
	DECISION_UPDATE_REASON,
	DECISION_RESUME,
	DECISION_COUNT
};

static inline bool decision_is_update(enum decision decision)
{
	return decision >= DECISION_DRAIN;
}

#endif

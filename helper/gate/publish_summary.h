/* The node's summary in its Comment: for `ibgate fleet`, and as the state of a diskless node. */
#ifndef IBGATE_GATE_PUBLISH_SUMMARY_H
#define IBGATE_GATE_PUBLISH_SUMMARY_H

#include "drain/node_summary.h"
#include "gate/executor.h"

/* Whether a job must not start before the summary has been read back. */
bool publish_needs_restore(const struct drain_state *state, const struct policy *policy);
/* Whether this run should contact the controller for the summary. Sends no request. */
bool publish_is_due(const struct executor *executor);
/* Gives a history without records the port count last published under the same port filter. */
void publish_expect_ports(const struct drain_state *state, const struct profile *profile,
			  struct history *history);

/* The rest need executor->nodes. */

/* Restores a new state and history from the Comment or the reason. True if it changed them. */
bool publish_restore(struct executor *executor);
/*
 * For an update that carries the summary: formats it for `state` and marks it there as sent.
 * Returns false if no summary may be written.
 */
bool publish_prepare(const struct executor *executor, struct drain_state *state,
		     struct summary_text *text);
/* Writes the summary if the Comment is out of date, or removes it under publish = no. */
bool publish_summary(struct executor *executor, struct error *error);

#endif

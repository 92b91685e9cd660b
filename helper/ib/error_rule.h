/* The error rule and the saturation rule, for the node check and the sweep. */
#ifndef IBGATE_IB_ERROR_RULE_H
#define IBGATE_IB_ERROR_RULE_H

#include "ib/delta.h"

/*
 * Adds a finding for the worst counter of each class over its limit in the last ber_window_s:
 * symbol, other physical, congestion, control plane. Physical errors fail only if they also reach
 * the limit without their largest burst. Returns the time of the last of those, or 0.
 */
int64_t errors_check(const struct link_history *history, const struct finding *finding_template,
		     struct findings *findings);
/* Returns for how long errors_check() needs a record of a physical counter after its end. */
int64_t errors_get_retention_s(const struct link_history *history);
/*
 * Returns what link training does not explain of `delta`, whose interval includes a training.
 * `deltas` holds the link-downs of that interval and of the week before.
 */
uint64_t subtract_training_errors(const struct delta_record *delta, struct delta_list deltas);

/* Adds one finding that lists the saturated error counters, if any. `peer` may be null. */
void saturation_check(const struct counters *local, const struct counters *peer,
		      const struct finding *finding_template, struct findings *findings);

#endif

/* Why the node is drained and until when, as of the gate's last run. */
#ifndef IBGATE_DRAIN_STATUS_H
#define IBGATE_DRAIN_STATUS_H

#include "drain/state.h"
#include "slurm/decision.h"

struct drain_status {
	enum decision decision;
	/* Its name in JSON: "in_service", "waiting". */
	const char *name;
	/* By the gate. */
	bool is_drained;
	/* Empty in service. */
	char reason[REASON_SIZE];
	/* Wall times; 0 where they do not apply. */
	int64_t drained_time_s;
	int64_t resume_time_s;
	int64_t wait_s;
	uint32_t repeat_count;
	/* "resumes at 2027-01-04T19:25:03Z, in 8m, if it stays healthy" */
	char description[160];
};

struct drain_status drain_status_get(const struct drain_state *stored, const struct policy *policy,
				     const struct clock_reading *now);

#endif

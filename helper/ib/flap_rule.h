/* The flap rule, and the link-downs that a restart of the other end accounts for. */
#ifndef IBGATE_IB_FLAP_RULE_H
#define IBGATE_IB_FLAP_RULE_H

#include "ib/delta.h"

/* The link drops as a device stops, and may train more than once as it starts. */
constexpr int LINK_DOWNS_PER_RESTART = 3;
/* This many cables do not fail together. Two may share a transceiver. */
constexpr int COMMON_CAUSE_LINKS_MIN = 3;

/* The restarts and commands at each end of a link, in the day since start_time_s. */
struct restart_allowance {
	int64_t start_time_s;
	uint32_t counts[SIDE_COUNT];
};

/* Counts one at that end. Returns false if it is one too many to account for a link-down. */
bool restart_allowance_consume(struct restart_allowance *allowance, enum side side, int64_t now_s);
/* Returns what remains of `count` link-downs after `restart_count` restarts of the other end. */
uint64_t subtract_restart_link_downs(uint64_t count, uint64_t restart_count);
/* Returns how often a device can have restarted between two readings; at least 1. */
uint64_t get_max_restart_count(int64_t duration_s);

/*
 * Adds at most one finding. It fails if the hour, day or week that ends at an unexpired link-down
 * reaches its limit, and warns if one that ends now does, or reaches flaps_warn_day. Returns the
 * time of the last link-down if it added one, else 0.
 */
int64_t flaps_check(const struct link_history *history, const struct finding *finding_template,
		    struct findings *findings);

#endif

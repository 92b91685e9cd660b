/* Applies the node rules to a snapshot. */
#ifndef IBGATE_NODE_RULES_EVALUATE_H
#define IBGATE_NODE_RULES_EVALUATE_H

#include "config/gate_section.h"
#include "ib/thresholds.h"
#include "node/snapshot.h"

struct config;
struct history;

struct evaluation_input {
	const struct snapshot *snapshot;
	const struct profile *profile;
	const struct policy *policy;
	const struct thresholds *thresholds;
	/* Must have observed the snapshot. Null if the node has no history. */
	const struct history *history;
	/* A failure for link-downs or errors becomes a warning this long after the last of them. */
	int64_t resume_wait_s;
	/*
	 * The history cannot be saved, so init_grace would restart at every run and is not given.
	 */
	bool history_is_volatile;
	/* For the BER limits. Null skips the PHY rules. */
	const struct config *config;
};

struct port_totals {
	/* Checked ports and missing ones, without spare ports. */
	uint32_t total;
	uint32_t active;
	/* Missing, or not Active. */
	uint32_t down;
	/* Active, with a failure. */
	uint32_t degraded;
	/* Among the Active ports; 0 if there are none. */
	uint32_t lowest_rate_mbps;
};

struct port_result {
	/* Null for a checked port. */
	const char *skip_reason;
	enum verdict verdict;
	/* From the snapshot, or else as last seen. */
	struct link_end peer;
};

struct evaluation {
	const struct snapshot *snapshot;
	const struct profile *profile;
	/* One for each port of the snapshot. */
	struct port_result *ports;
	struct port_totals totals;
	/* Worst first. */
	struct findings findings;
	/* On the history's clock: the last link-down or error that is behind a finding, or 0. */
	int64_t last_fault_time_s;
	/* Likewise: the last link-down, except of ports whose link-downs only warn or are silenced.
	 */
	int64_t last_link_down_time_s;
};

/* Fills `evaluation`, which borrows the snapshot and the profile. Free it with the next. */
void node_evaluate(const struct evaluation_input *input, struct evaluation *evaluation);
void evaluation_free(struct evaluation *evaluation);

#endif

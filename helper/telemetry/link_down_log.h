/* A link-down counter over time, from samples in any order. It grows with changes, not samples. */
#ifndef IBGATE_TELEMETRY_LINK_DOWN_LOG_H
#define IBGATE_TELEMETRY_LINK_DOWN_LOG_H

#include "phy/sample.h"

/* Consecutive samples with the same counter value. `first`, `last` and `cleared` are orders. */
struct constant_interval {
	int64_t first;
	int64_t last;
	/* When the port's counters had last been cleared, as of `first`; 0 if unknown. */
	int64_t cleared;
	uint64_t value;
	bool is_timed;
	/* The time since that clear, at `first`; 0 if unknown. */
	int32_t uptime_s;
};

/* All zero is empty. */
struct link_down_log {
	struct constant_interval *intervals;
	size_t count;
};

/* An increase of the counter between two samples. */
struct link_down_delta {
	/* Both are 0 if the samples have no timestamps. */
	int64_t start_time_s;
	int64_t end_time_s;
	uint64_t count;
	bool peer_restarted;
};

struct link_down_deltas {
	struct link_down_delta *items;
	size_t count;
};

/* Adds the sample's value of `counter`, unless it is unknown. Keeps the last 256 intervals. */
void link_down_log_add(struct link_down_log *log, const struct phy_sample *sample,
		       enum down_counter counter);
void link_down_log_free(struct link_down_log *log);

/* The rest take a port's DOWN_COUNTER_COUNT logs. `peer_logs` may be null. */

/* Whether any of the logs has two samples, so that an increase could have been seen. */
bool link_down_logs_have_history(const struct link_down_log *logs);
/* Returns the highest of the latest values. */
uint64_t link_down_logs_get_total(const struct link_down_log *logs);
/* Returns the deltas of the log with more link-downs, in time order. The caller frees `items`. */
struct link_down_deltas link_down_logs_get_deltas(const struct link_down_log *logs,
						  const struct link_down_log *peer_logs);
/*
 * Applies the flap rule as of `now_s`, the port's last sample, and adds at most one finding: a note
 * if link-downs are within the limits. Returns the link-downs of the last day.
 */
uint64_t link_down_logs_check(const struct link_down_log *logs,
			      const struct link_down_log *peer_logs, int64_t now_s,
			      const struct thresholds *thresholds,
			      const struct finding *finding_template, struct findings *findings);

#endif

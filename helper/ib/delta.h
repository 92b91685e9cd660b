/* The counter window: a link's counter deltas over time, from a node, sweeps or telemetry. */
#ifndef IBGATE_IB_DELTA_H
#define IBGATE_IB_DELTA_H

#include "ib/counter.h"
#include "ib/link.h"
#include "ib/thresholds.h"

enum side {
	SIDE_LOCAL,
	SIDE_PEER,
	SIDE_COUNT
};

/* The increase of one counter between two readings. Link-downs count once, at SIDE_LOCAL. */
struct delta_record {
	int64_t end_time_s;
	int64_t duration_s;
	uint64_t count;
	enum counter counter;
	enum side side;
	/* Link-downs only: the job whose prolog read them, and the end of the job that they hit. */
	uint32_t starting_job;
	int64_t job_end_time_s;
};

/* A view of records. Those of one counter and side are in time order. */
struct delta_list {
	const struct delta_record *items;
	size_t count;
};

/* The input of the error rule and the flap rule. */
struct link_history {
	const struct thresholds *thresholds;
	struct delta_list deltas;
	int64_t now_s;
	/* A failure becomes a warning this long after the last delta that caused it. */
	int64_t failure_ttl_s;
	/* Error rule only: the link's rate, for how long its counters have been read, its layer. */
	struct link_rate rate;
	int64_t observed_s;
	bool is_ethernet;
	/* Error rule only: the user chose the interval, so its errors are no past burst. */
	bool is_live_interval;
};

bool delta_is_of(const struct delta_record *delta, enum counter counter, enum side side);
int64_t delta_get_start_time_s(const struct delta_record *delta);
/*
 * Sums the records that end in the `window_s` seconds up to `end_time_s`. One that starts before
 * the window counts in proportion: rounded up if it covers the window, else to the nearest.
 */
uint64_t deltas_sum(struct delta_list deltas, enum counter counter, enum side side,
		    int64_t end_time_s, int64_t window_s);
/* Whether a failure caused at `time_s` has expired. It never has within the same second. */
bool is_failure_expired(const struct link_history *history, int64_t time_s);

#endif

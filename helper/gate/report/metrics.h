/* This node's metrics, for node_exporter's textfile collector. */
#ifndef IBGATE_GATE_REPORT_METRICS_H
#define IBGATE_GATE_REPORT_METRICS_H

#include "node/rules/evaluate.h"
#include "util/error.h"

struct node_metrics {
	const char *node;
	/* Its snapshot and profile are null if the probe did not run. */
	const struct evaluation *assessment;
	int64_t wall_s;
	bool log_mode;
	/* Drained by the gate. */
	bool drained;
	/* Drained until an administrator resumes it. */
	bool held;
	/* Failed, and in service because of max_drained. */
	bool capped;
	/* CAUSE_COUNT values. */
	const uint64_t *drain_counts;
};

/*
 * Replaces path atomically, in a child process that is abandoned at deadline_ms (monotonic). "%n"
 * in path expands to the node name. An empty path writes nothing and succeeds.
 */
bool node_metrics_write(const char *path, const struct node_metrics *input, int64_t deadline_ms,
			struct error *error);

#endif

/* Prometheus text files for node_exporter. */
#ifndef IBGATE_OUTPUT_METRICS_H
#define IBGATE_OUTPUT_METRICS_H

#include <stdio.h>

#include "findings/finding.h"
#include "util/error.h"

/* Pairs of a name and a value. A pair with an empty value is left out. */
#define LABELS(...) ((const char *const[]){ __VA_ARGS__, nullptr })

struct metrics {
	FILE *out;
	char *text;
	size_t size;
	/* Put before every name: "ibgate", "ibgate_sweep". Two files may not share a series. */
	const char *prefix;
	const char *family;
};

void metrics_begin(struct metrics *metrics, const char *prefix);
/* A name that ends in _total is a counter, and any other a gauge. */
void metrics_add_family(struct metrics *metrics, const char *name, const char *help);
/* A sample of the last family. The labels may be null. */
void metrics_add_sample(struct metrics *metrics, const char *const *labels, double value);
/* The families that every command has: verdict, finding and last_run_timestamp_seconds. */
void metrics_add_findings(struct metrics *metrics, const struct findings *findings,
			  int64_t wall_time_s);
/* Replaces the file atomically, and frees the metrics. */
bool metrics_write(struct metrics *metrics, const char *path, struct error *error);

#endif

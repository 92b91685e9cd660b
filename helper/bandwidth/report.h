/* The benchmark's report as text and JSON. */
#ifndef IBGATE_BANDWIDTH_REPORT_H
#define IBGATE_BANDWIDTH_REPORT_H

#include <jansson.h>
#include <stdio.h>

#include "bandwidth/benchmark.h"

/* Lists only the slow pairs unless `all` is set. */
void benchmark_print(FILE *out, const struct benchmark *benchmark, const struct findings *findings,
		     bool all);
/* The caller owns the result. */
json_t *benchmark_to_json(const struct benchmark *benchmark, const struct findings *findings,
			  int64_t wall_s);

#endif

/* Orders the stages, and packs pairs that share no node or link into rounds. */
#ifndef IBGATE_BANDWIDTH_SCHEDULER_H
#define IBGATE_BANDWIDTH_SCHEDULER_H

#include "bandwidth/benchmark.h"
#include "util/error.h"

/* Measures pairs concurrently, and leaves none pending. Fails only on a fatal error. */
typedef bool round_runner(void *context, const GPtrArray *pairs, struct error *error);

/* Calls run for each round. On failure the results so far remain in benchmark. */
bool scheduler_run(struct benchmark *benchmark, round_runner *run, void *context,
		   struct error *error);

#endif

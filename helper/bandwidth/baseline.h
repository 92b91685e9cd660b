/* Stored results of each port from a healthy run. */
#ifndef IBGATE_BANDWIDTH_BASELINE_H
#define IBGATE_BANDWIDTH_BASELINE_H

#include <jansson.h>

#include "bandwidth/benchmark.h"
#include "util/error.h"

/*
 * Returns results by port, scope and test, to json_decref(), or null on error. With may_be_absent,
 * a missing file is empty.
 */
json_t *bandwidth_baseline_load(const char *path, bool may_be_absent, struct error *error);
/* Sets endpoint.baseline for each endpoint. */
void bandwidth_baseline_apply(const json_t *baseline, struct benchmark *benchmark);
/* Atomically replaces the results of the measured ports in path, and keeps all others. */
bool bandwidth_baseline_save(const char *path, const struct benchmark *benchmark,
			     struct error *error);

#endif

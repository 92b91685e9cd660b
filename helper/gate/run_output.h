/* What a run prints, logs about its own errors, and passes to the `notify` program. */
#ifndef IBGATE_GATE_RUN_OUTPUT_H
#define IBGATE_GATE_RUN_OUTPUT_H

#include "gate/run.h"

/* Logs each gate.* finding. */
void run_log_errors(const struct run *run);
/* To stdout; under the plugin, a prolog also writes a failure to stderr for slurmd's log. */
void run_print_report(const struct run *run);
/* Runs the program for each drain and resume. deadline_ms is on the monotonic clock. */
void run_notify(const struct run *run, int64_t deadline_ms);

#endif

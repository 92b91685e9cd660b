/*
 * Slurm drains a node on any status but 0 from its prolog or epilog, and waits for them
 * indefinitely. So the work runs in a child, and a parent that can neither crash nor block gives
 * the status in time.
 */
#ifndef IBGATE_GATE_SUPERVISOR_H
#define IBGATE_GATE_SUPERVISOR_H

#include <stdint.h>

/* Shared between the supervisor and the work, which may change either member at any time. */
struct outcome {
	/* The status to exit with, however the work ends. */
	_Atomic int status;
	/* On the monotonic clock. The work is killed then. */
	_Atomic int64_t deadline_ms;
};

typedef void supervised_work(struct outcome *outcome, int argc, char **argv);

/*
 * Returns the work's last status, which starts as `status`. Work that exits by itself, as argp does
 * after --help or bad usage, gives at most `status`.
 */
int supervise(const char *command, supervised_work *work, int status, int64_t limit_ms, int argc,
	      char **argv);

#endif

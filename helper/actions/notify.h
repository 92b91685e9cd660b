/* Runs the site's `notify` program. */
#ifndef IBGATE_ACTIONS_NOTIFY_H
#define IBGATE_ACTIONS_NOTIFY_H

#include "findings/finding.h"
#include "util/error.h"

constexpr int NOTIFY_TIMEOUT_MS = 5000;

enum notify_action {
	NOTIFY_DRAIN,
	NOTIFY_RESUME,
	NOTIFY_HOLD,
	/* A failed node is not drained, because of max_drained. */
	NOTIFY_OVER_LIMIT,
	NOTIFY_JOB_FAULT,
	/* The findings of a sweep have changed. The node is the host that sweeps. */
	NOTIFY_SWEEP,
};

struct notify_event {
	enum notify_action action;
	/* "healthcheck", "prolog", "sweep" */
	const char *command;
	const char *node;
	/* The drain reason that was set or cleared. May be null. */
	const char *reason;
	/* May be null. */
	const struct findings *findings;
	int64_t wall_s;
	/* For NOTIFY_JOB_FAULT. The user may be null or empty. */
	uint32_t job;
	const char *user;
};

/*
 * Passes `event` as JSON on standard input. Waits until deadline_ms, and at most NOTIFY_TIMEOUT_MS.
 * An empty `program` does nothing.
 */
bool notify_run(const char *program, const struct notify_event *event, int64_t deadline_ms,
		struct error *error);

#endif

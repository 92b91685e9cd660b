/*
 * The drain reason: "ibgate: mlx5_3 down (Polling), leaf07 port 12; mlx5_9 2X<4X, leaf07 port 18"
 */
#ifndef IBGATE_DRAIN_REASON_H
#define IBGATE_DRAIN_REASON_H

#include "findings/finding.h"

/* Between the faults of one port. */
#define FAULT_SEPARATOR " and "

constexpr int REASON_SIZE = 256;

/* Printable ASCII without quotes, backslash or '|', which break accounting and sinfo's readers. */
struct reason {
	char text[REASON_SIZE];
};

/*
 * Names every port with a failure that fits, and counts the rest. Initializing ports are omitted.
 * The order of the findings does not matter. `held` selects HELD_REASON_PREFIX.
 */
struct reason reason_from_findings(const struct findings *findings, bool held);
/* The same for any text. */
struct reason reason_from_text(const char *text, bool held);

/* What follows "ibgate: " or "ibgate: held ". */
const char *reason_get_faults(const char *reason);

#endif

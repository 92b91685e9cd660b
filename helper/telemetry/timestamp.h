/* The time of a sample, as UFM, ibdiagnet or a spreadsheet writes it. */
#ifndef IBGATE_TELEMETRY_TIMESTAMP_H
#define IBGATE_TELEMETRY_TIMESTAMP_H

#include <stdint.h>

#include "util/error.h"

struct timestamp {
	int64_t wall_us;
	/* Its last digit stands for more than a minute: "1.7E+15". */
	bool is_rounded;
	/* The text, if it was a date. Dates are slow to parse, and most rows repeat the last. */
	char date[40];
};

/*
 * Parses a count since the epoch, from seconds to nanoseconds, or a date, which without a zone is
 * UTC. `timestamp` must be zeroed, or the result of an earlier call.
 */
bool timestamp_parse(const char *text, struct timestamp *timestamp, struct error *error);

#endif

/* A token bucket for health checks: a fault is checked at once, and an event storm at a fixed rate.
 */
#ifndef IBGATE_WATCH_RATE_LIMIT_H
#define IBGATE_WATCH_RATE_LIMIT_H

#include <stdint.h>

constexpr int RATE_LIMIT_BURST = 4;
constexpr int RATE_LIMIT_INTERVAL_MS = 10000;

/* Zero is a full bucket. Times are monotonic. */
struct rate_limit {
	int64_t full_time_ms;
};

/* Consumes a token, and returns the time at which it is available: now_ms or later. */
int64_t rate_limit_reserve(struct rate_limit *limit, int64_t now_ms);

#endif

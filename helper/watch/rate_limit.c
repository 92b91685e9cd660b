#include "watch/rate_limit.h"

#include <sys/param.h>

int64_t rate_limit_reserve(struct rate_limit *limit, int64_t now_ms)
{
	constexpr int CAPACITY_MS = RATE_LIMIT_BURST * RATE_LIMIT_INTERVAL_MS;

	limit->full_time_ms = MAX(limit->full_time_ms, now_ms) + RATE_LIMIT_INTERVAL_MS;
	return MAX(now_ms, limit->full_time_ms - CAPACITY_MS);
}

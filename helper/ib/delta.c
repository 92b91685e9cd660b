#include "ib/delta.h"

#include <math.h>
#include <sys/param.h>

bool delta_is_of(const struct delta_record *delta, enum counter counter, enum side side)
{
	return delta->counter == counter && delta->side == side;
}

int64_t delta_get_start_time_s(const struct delta_record *delta)
{
	return delta->end_time_s - delta->duration_s;
}

static uint64_t get_share(const struct delta_record *delta, int64_t end_time_s, int64_t window_s)
{
	const int64_t overlap_s = window_s - (end_time_s - delta->end_time_s);

	if (delta->end_time_s > end_time_s || overlap_s <= 0)
		return 0;
	if (overlap_s >= delta->duration_s)
		return delta->count;

	double share = (double)delta->count * (double)overlap_s / (double)delta->duration_s;

	share = overlap_s == window_s ? ceil(share) : round(share);
	return share < (double)delta->count ? (uint64_t)share : delta->count;
}

uint64_t deltas_sum(struct delta_list deltas, enum counter counter, enum side side,
		    int64_t end_time_s, int64_t window_s)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < deltas.count; i++)
		if (delta_is_of(&deltas.items[i], counter, side))
			sum = add_saturating(sum,
					     get_share(&deltas.items[i], end_time_s, window_s));
	return sum;
}

bool is_failure_expired(const struct link_history *history, int64_t time_s)
{
	return history->now_s - time_s >= MAX(history->failure_ttl_s, 1);
}

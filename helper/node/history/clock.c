/* The history's clock. Within one boot it follows uptime, which cannot be stepped. */
#include <string.h>

#include "node/history/internal.h"
#include "util/units.h"

/* A longer gap more likely means an unset clock on one side of the reboot. */
constexpr int MAX_OUTAGE_S = 90 * DAY_S;
/* Runs overlap by seconds. Uptime that falls further is a restored virtual machine. */
constexpr int MAX_OVERLAP_S = 2 * MINUTE_S;

bool history_has_rebooted(const struct history *history, const struct clock_reading *now)
{
	const struct clock_reading *last = &history->last_seen;

	return history->now_s != 0 && (strcmp(last->boot_id, now->boot_id) != 0 ||
				       now->uptime_s + MAX_OVERLAP_S < last->uptime_s);
}

bool history_is_snapshot_stale(const struct history *history, const struct clock_reading *timestamp)
{
	return !history_has_rebooted(history, timestamp) &&
	       timestamp->uptime_s < history->last_seen.uptime_s;
}

/* `from_s` comes from a file, and may have any value. */
static int64_t get_bounded_duration_s(int64_t from_s, int64_t to_s, int64_t max_s)
{
	return from_s <= to_s && from_s >= to_s - max_s ? to_s - from_s : 0;
}

static int64_t get_elapsed_s(const struct history *history, const struct clock_reading *now)
{
	const struct clock_reading *last = &history->last_seen;

	if (!history_has_rebooted(history, now))
		return get_bounded_duration_s(last->uptime_s, now->uptime_s, now->uptime_s);
	return MAX(get_bounded_duration_s(last->wall_time_s, now->wall_time_s, MAX_OUTAGE_S),
		   now->uptime_s);
}

int64_t history_get_time(const struct history *history, const struct clock_reading *now)
{
	if (history->now_s == 0)
		return MAX(now->wall_time_s, 1);
	return history->now_s + get_elapsed_s(history, now);
}

int64_t history_to_wall(const struct history *history, const struct clock_reading *now,
			int64_t time_s)
{
	return now->wall_time_s + (time_s - history_get_time(history, now));
}

int64_t history_from_wall(const struct history *history, const struct clock_reading *now,
			  int64_t wall_s)
{
	return history_get_time(history, now) + (wall_s - now->wall_time_s);
}

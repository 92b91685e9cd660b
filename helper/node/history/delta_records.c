/* A port's counter deltas, in a fixed-size array in time order. */
#include <string.h>

#include "ib/error_rule.h"
#include "node/history/internal.h"
#include "util/units.h"

static_assert(DELTA_RECORDS_MAX > 2 * COUNTER_COUNT * SIDE_COUNT,
	      "a full array must hold two records that can be merged");

struct delta_list record_get_deltas(const struct port_record *record)
{
	return (struct delta_list){ record->deltas, record->delta_count };
}

static void remove_delta_record(struct port_record *record, size_t index)
{
	record->delta_count--;
	memmove(&record->deltas[index], &record->deltas[index + 1],
		(record->delta_count - index) * sizeof(struct delta_record));
}

/* Returns the last record before `index` that the one at `index` can be merged into, or null. */
static struct delta_record *find_previous_record(struct port_record *record, size_t index)
{
	const struct delta_record *later = &record->deltas[index];

	while (index-- > 0)
		if (delta_is_of(&record->deltas[index], later->counter, later->side) &&
		    !record->deltas[index].job_end_time_s == !later->job_end_time_s)
			return &record->deltas[index];
	return nullptr;
}

/* Merges the pair with the shortest total duration, which loses the least time resolution. */
static void merge_closest_records(struct port_record *record)
{
	size_t best = 0;
	int64_t best_duration_s = INT64_MAX;

	for (size_t i = 1; i < record->delta_count; i++) {
		const struct delta_record *earlier = find_previous_record(record, i);
		const int64_t end_time_s = record->deltas[i].end_time_s;

		if (earlier && end_time_s - delta_get_start_time_s(earlier) < best_duration_s) {
			best = i;
			best_duration_s = end_time_s - delta_get_start_time_s(earlier);
		}
	}

	struct delta_record *earlier = find_previous_record(record, best);

	record->deltas[best].duration_s = best_duration_s;
	record->deltas[best].count = add_saturating(record->deltas[best].count, earlier->count);
	remove_delta_record(record, (size_t)(earlier - record->deltas));
}

void add_delta_record(struct port_record *record, const struct delta_record *delta)
{
	if (record->delta_count == DELTA_RECORDS_MAX)
		merge_closest_records(record);
	record->deltas[record->delta_count++] = *delta;
}

void retract_link_downs(struct port_record *record, int64_t since_time_s, uint64_t count)
{
	for (size_t i = record->delta_count; i-- > 0;) {
		struct delta_record *delta = &record->deltas[i];
		const uint64_t retracted = MIN(count, delta->count);

		if (delta->counter != COUNTER_LINK_DOWNED || delta->end_time_s < since_time_s)
			continue;
		count -= retracted;
		delta->count -= retracted;
		if (delta->count == 0)
			remove_delta_record(record, i);
	}
}

void attribute_link_downs_to_job(struct history_update *update, struct port_record *record)
{
	const struct observation *observation = update->observation;

	for (size_t i = 0; observation->ending_job && i < record->delta_count; i++) {
		struct delta_record *delta = &record->deltas[i];

		if (delta->counter == COUNTER_LINK_DOWNED && !delta->job_end_time_s &&
		    delta->end_time_s >= observation->job_start_time_s &&
		    delta->starting_job != observation->ending_job) {
			delta->job_end_time_s = update->history->now_s;
			update->changed = true;
		}
	}
}

void expire_delta_records(struct port_record *record, const struct thresholds *thresholds,
			  int64_t now_s)
{
	const int64_t retention_s[GROUP_TRAFFIC + 1] = {
		[GROUP_PHYSICAL] = errors_get_retention_s(
			&(struct link_history){ thresholds, record_get_deltas(record), now_s }),
		/* The week that fails a link ends at its last link-down, not now. */
		[GROUP_FLAP] = WEEK_S + DAY_S,
		[GROUP_CONGESTION] = thresholds->ber_window_s,
		[GROUP_CONTROL] = thresholds->ber_window_s,
	};

	for (size_t i = record->delta_count; i-- > 0;) {
		const struct delta_record *delta = &record->deltas[i];

		if (now_s - delta->end_time_s >= retention_s[counter_kinds[delta->counter].group])
			remove_delta_record(record, i);
	}
}

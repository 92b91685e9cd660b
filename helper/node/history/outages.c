/* When each port carried no traffic, and whether the cause was outside the node. */
#include "node/history/internal.h"

void update_outage(struct history_update *update, struct port_record *record, bool is_shared)
{
	struct outage *outage = &record->outage;
	const bool is_lost =
		record->was_active && (record->state != PORT_ACTIVE || record->is_isolated);

	if (!is_lost && !outage->is_ongoing)
		return;
	if (!outage->is_ongoing) {
		if (!outage->is_shared)
			outage->previous_own_time_s = outage->last_time_s;
		outage->is_shared = false;
	}
	is_shared |= record->is_isolated ||
		     (is_lost && record->state > PORT_DOWN && record->sm_reading == READ_TIMED_OUT);
	update->changed |= is_lost != outage->is_ongoing || (is_shared && !outage->is_shared);
	outage->is_shared |= is_shared;
	outage->is_ongoing = is_lost;
	outage->last_time_s = update->history->now_s;
}

bool history_outages_were_shared(const struct history *history, int64_t since_time_s)
{
	bool had_outage = false;

	since_time_s = MAX(since_time_s, 1);
	for (size_t i = 0; i < history->port_count; i++) {
		const struct outage *outage = &history->ports[i].outage;

		if (outage->last_time_s < since_time_s)
			continue;
		if (!outage->is_shared || outage->previous_own_time_s > since_time_s)
			return false;
		had_outage = true;
	}
	return had_outage;
}

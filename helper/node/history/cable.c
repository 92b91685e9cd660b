/* Applies what the PHY reports about a link's cable and its last link-down. */
#include "ib/flap_rule.h"
#include "node/history/internal.h"
#include "util/string_util.h"

static void apply_cable_swap(struct history_update *update, struct port_record *record,
			     const struct phy_cache_entry *previous,
			     const struct phy_cache_entry *current)
{
	const char *before = previous->record.identity.serial;
	const char *after = current->record.identity.serial;

	if (!is_new_serial(before, after)) {
		before = previous->peer_record.identity.serial;
		after = current->peer_record.identity.serial;
		/* In another switch port, the cable meets another transceiver. */
		if (!is_new_serial(before, after) || previous->peer_guid != current->peer_guid ||
		    previous->peer_port != current->peer_port)
			return;
	}
	reset_port_counts(record, update->history->now_s);
	add_port_event(update, EVENT_HARDWARE, record,
		       "cable %s replaced by %s; its link-downs and errors no longer count", before,
		       after);
}

static bool has_link_downs_since(const struct port_record *record, int64_t since_time_s)
{
	for (size_t i = 0; i < record->delta_count; i++)
		if (record->deltas[i].counter == COUNTER_LINK_DOWNED &&
		    record->deltas[i].end_time_s > since_time_s)
			return true;
	return false;
}

/*
 * Firmware keeps only the last reason. An intentional one has the bounds of a restart: a reseat
 * may take several attempts, and a loose transceiver reports that it was unplugged. Returns false
 * if the link-downs still count.
 */
static bool retract_intentional_link_downs(struct history_update *update,
					   struct port_record *record, int64_t since_time_s)
{
	const bool is_peer_reset = record->last_link_down_reason == LINK_DOWN_REASON_PEER_RESET;

	if (!link_down_is_intentional(record->last_link_down_reason) ||
	    (has_link_downs_since(record, since_time_s) &&
	     !restart_allowance_consume(&record->restarts, is_peer_reset ? SIDE_PEER : SIDE_LOCAL,
					update->history->now_s)))
		return false;
	retract_link_downs(record, since_time_s + 1, LINK_DOWNS_PER_RESTART);
	record->outage.is_shared |= is_peer_reset && record->outage.last_time_s > since_time_s;
	return true;
}

static void apply_link_down_reason(struct history_update *update, struct port_record *record,
				   const struct phy_cache_entry *previous,
				   const struct phy_cache_entry *current)
{
	const enum link_down_reason reason = current->link_down_reason;
	const int64_t since_time_s = history_from_wall(update->history, &current->last_attempt,
						       previous->last_attempt.wall_time_s);

	/* The offsets of 1 s allow for the rounding of the two clocks to seconds. */
	if (current->link_down_count == previous->link_down_count ||
	    record->last_link_down.time_s < since_time_s - 1)
		return;
	record->last_link_down_reason = reason;
	if (!reason)
		return;

	const bool is_retracted = retract_intentional_link_downs(update, record, since_time_s + 1);

	add_port_event(update, EVENT_LINK, record, "last link-down: %s%s",
		       link_down_reason_describe(reason), is_retracted ? " (not a flap)" : "");
}

void history_apply_phy(struct history *history, const struct phy_cache *previous_cache,
		       const struct phy_cache *cache)
{
	struct history_update update = { history };

	for (size_t i = 0; i < history->port_count; i++) {
		struct port_record *record = &history->ports[i];
		const struct phy_cache_entry *previous =
			phy_cache_find(previous_cache, record->guid);
		const struct phy_cache_entry *current = phy_cache_find(cache, record->guid);

		if (!current)
			continue;
		record->cable_speed = current->record.cable_speed
					      ? current->record.cable_speed
					      : current->peer_record.cable_speed;
		if (!previous)
			continue;
		apply_link_down_reason(&update, record, previous, current);
		apply_cable_swap(&update, record, previous, current);
	}
}

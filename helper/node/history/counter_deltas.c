/*
 * Converts counter readings to delta records.
 *
 * A link-down shows in the counter at each end and in the port state. They are read at different
 * times, since a prolog reads only the local end, and each link-down must count once.
 */
#include "ib/error_rule.h"
#include "ib/flap_rule.h"
#include "node/history/internal.h"
#include "util/string_util.h"
#include "util/units.h"

/* An HCA counts the unloading of its driver, and may train once more when that is loaded. */
constexpr int LINK_DOWNS_PER_RELOAD = 2;
/* The switch's uptime is read a little after the snapshot's timestamp. */
constexpr int UPTIME_TOLERANCE_S = 5;

/* The link-downs at one end since its last reading. */
struct link_down_reading {
	struct counter_baseline *baseline;
	bool was_read;
	uint64_t count;
	/* Without those that were already counted from another source. */
	uint64_t new_count;
};

static struct link_down_reading read_link_downs(struct counter_baseline *baseline,
						const struct counters *counters)
{
	const uint64_t count =
		counter_get_delta(&baseline->counters, counters, COUNTER_LINK_DOWNED);

	return (struct link_down_reading){
		baseline, counter_is_known(counters, COUNTER_LINK_DOWNED), count,
		subtract_saturating(count, baseline->pending_link_downs)
	};
}

/* The ends are read a moment apart, so one may report a link-down one reading late. */
static void update_pending_count(const struct link_down_reading *end, uint64_t counted)
{
	uint32_t *pending = &end->baseline->pending_link_downs;

	*pending = end->was_read ? counted > end->new_count
				 : MIN(add_saturating(*pending, counted), UINT16_MAX);
}

/* The uptime decides. Without it, a counter reset does, unless a tool is known to clear them. */
static bool detect_switch_restart(const struct port_update *port_update, bool was_reset,
				  int64_t now_s)
{
	const struct peer_port *peer = &port_update->port->peer;
	const struct counter_baseline *baseline = &port_update->record->peer_counters;

	if (peer->uptime_s && peer->counters.known && baseline->read_time_s)
		return peer->uptime_s <= now_s - baseline->read_time_s + UPTIME_TOLERANCE_S;
	return was_reset && (!baseline->clear_time_s || now_s - baseline->clear_time_s >= DAY_S) &&
	       restart_allowance_consume(&port_update->record->restarts, SIDE_PEER, now_s);
}

static struct occurrence get_occurrence(const struct history_update *update)
{
	return (struct occurrence){ update->history->now_s, update->observation->starting_job };
}

static void log_restart(struct history_update *update, struct port_update *port_update,
			enum side side, const char *cause)
{
	add_port_event(update, EVENT_LINK, port_update->record, "went down %s", cause);
	port_update->record->last_link_down = get_occurrence(update);
	port_update->retrained = true;
	port_update->switch_restarted |= side == SIDE_PEER;
}

/* Link-downs counted since the switch was last read may be the restart's, and are retracted. */
static uint64_t subtract_switch_restart(struct port_update *port_update,
					const struct link_down_reading *local,
					const struct link_down_reading *peer)
{
	const uint64_t counted = peer->baseline->pending_link_downs;
	const uint64_t local_count =
		add_saturating(counted, MAX(local->new_count, port_update->went_down));
	const uint64_t total = MAX(subtract_restart_link_downs(local_count, 1), peer->count);

	retract_link_downs(port_update->record, peer->baseline->read_time_s,
			   subtract_saturating(counted, total));
	local->baseline->pending_link_downs = peer->baseline->pending_link_downs = 0;
	return subtract_saturating(total, counted);
}

static uint64_t subtract_hca_restart(const struct link_down_reading *local,
				     const struct link_down_reading *peer)
{
	const uint64_t count = MAX(subtract_saturating(local->new_count, LINK_DOWNS_PER_RELOAD),
				   subtract_restart_link_downs(peer->new_count, 1));

	update_pending_count(local, local->was_read ? 0 : LINK_DOWNS_PER_RELOAD);
	update_pending_count(peer,
			     peer->was_read ? 0 : add_saturating(count, LINK_DOWNS_PER_RESTART));
	return count;
}

/* A link that is not Active is read again when it is, and its link-down is then retracted. */
static bool is_switch_uptime_unknown(const struct port_update *port_update,
				     const struct link_down_reading *peer, bool was_reset)
{
	const struct port_record *record = port_update->record;

	if (port_update->port->link.state != PORT_ACTIVE)
		return record->peer_reading != READ_OK || record->peer_counters_reading != READ_OK;
	return !peer->was_read || !peer->baseline->counters.known ||
	       (was_reset && !port_update->port->peer.uptime_s);
}

static uint64_t count_link_downs(struct history_update *update, struct port_update *port_update)
{
	const int64_t now_s = update->history->now_s;
	const struct port *port = port_update->port;
	struct port_record *record = port_update->record;
	const struct link_down_reading local =
		read_link_downs(&record->local_counters, &port->counters);
	const struct link_down_reading peer =
		read_link_downs(&record->peer_counters, &port->peer.counters);
	const bool was_reset = counters_were_reset(&peer.baseline->counters, &port->peer.counters);
	const uint64_t count = MAX(MAX(local.new_count, peer.new_count), port_update->went_down);
	const bool went_down = count > 0 ||
			       (port_update->retrained && port->link.state > PORT_DOWN) ||
			       (peer.was_read && peer.baseline->pending_link_downs);

	update->changed |= was_reset || port_update->reloaded || local.count || peer.count ||
			   counters_were_reset(&local.baseline->counters, &port->counters) ||
			   (local.was_read && local.baseline->pending_link_downs);
	/* A switch that timed out may have been starting, and can report that by now. */
	if (count > 0 || local.count > 0)
		record->peer_retry_time_s = record->peer_counters_retry_time_s = 0;
	/* The boot firmware and the kernel each start the HCA. */
	if (port_update->starting) {
		port_update->switch_restarted |= detect_switch_restart(port_update, false, now_s);
		return subtract_restart_link_downs(
			local.count,
			1 + get_max_restart_count(now_s - local.baseline->read_time_s));
	}
	if (went_down && detect_switch_restart(port_update, was_reset, now_s)) {
		log_restart(update, port_update, SIDE_PEER, "as the switch restarted");
		return subtract_switch_restart(port_update, &local, &peer);
	}
	if (port_update->reloaded &&
	    restart_allowance_consume(&record->restarts, SIDE_LOCAL, now_s)) {
		log_restart(update, port_update, SIDE_LOCAL, "as the HCA restarted");
		return subtract_hca_restart(&local, &peer);
	}
	if (was_reset && !went_down)
		peer.baseline->clear_time_s = now_s;
	update_pending_count(&local, count);
	update_pending_count(&peer, count);
	port_update->may_be_restart =
		count > 0 && is_switch_uptime_unknown(port_update, &peer, was_reset);
	return count;
}

static void subtract_inferred_restarts(struct history_update *update,
				       struct port_update *port_update, uint64_t common_count)
{
	uint64_t remaining = common_count;

	while (remaining > 0 && restart_allowance_consume(&port_update->record->restarts, SIDE_PEER,
							  update->history->now_s))
		remaining = subtract_restart_link_downs(remaining, 1);
	if (remaining < common_count)
		log_restart(update, port_update, SIDE_PEER,
			    "with other ports, as when a switch restarts");
	port_update->link_down_count -= common_count - remaining;
}

/* Where a switch cannot be read, link-downs that several ports have in common are its restart. */
static void subtract_common_link_downs(struct history_update *update)
{
	uint64_t common_count = UINT64_MAX;
	size_t port_count = 0;

	for (size_t i = 0; i < update->port_update_count; i++) {
		if (update->port_updates[i].may_be_restart) {
			common_count = MIN(common_count, update->port_updates[i].link_down_count);
			port_count++;
		}
	}
	for (size_t i = 0; port_count >= COMMON_CAUSE_LINKS_MIN && i < update->port_update_count;
	     i++)
		if (update->port_updates[i].may_be_restart)
			subtract_inferred_restarts(update, &update->port_updates[i], common_count);
}

void record_link_downs(struct history_update *update, const struct port_update *port_update)
{
	const struct history *history = update->history;
	const struct delta_record delta = {
		.end_time_s = history->now_s,
		.duration_s = port_update->starting ? history->last_seen.uptime_s
						    : history->now_s - history->update_time_s,
		.count = port_update->link_down_count,
		.counter = COUNTER_LINK_DOWNED,
		.starting_job = update->observation->starting_job,
	};

	if (delta.count == 0)
		return;
	add_delta_record(port_update->record, &delta);
	port_update->record->last_link_down = get_occurrence(update);
	count_port_event(update, EVENT_LINK_DOWNS, port_update->record, "link-downs", delta.count);
}

void record_errors(struct history_update *update, struct port_record *record,
		   const struct delta_record *delta)
{
	struct label text;

	add_delta_record(record, delta);
	if (counter_kinds[delta->counter].group != GROUP_PHYSICAL)
		return;
	record->last_error = get_occurrence(update);
	TEXT_SET(text.text, "%s%s", counter_kinds[delta->counter].title,
		 delta->side == SIDE_PEER ? " at the peer port" : "");
	count_port_event(update, EVENT_ERRORS, record, text.text, delta->count);
}

/* A prolog does not read an Ethernet port's symbol errors, so their baseline must outlast it. */
static bool has_deferred_symbol_errors(const struct port *port, const struct counters *before,
				       const struct counters *after)
{
	return port->layer == LAYER_ETHERNET && counter_is_known(before, COUNTER_SYMBOL_ERRORS) &&
	       !counter_is_known(after, COUNTER_SYMBOL_ERRORS);
}

static void update_baseline(struct history_update *update, const struct port_update *port_update,
			    enum side side)
{
	const int64_t now_s = update->history->now_s;
	struct port_record *record = port_update->record;
	struct counter_baseline *baseline =
		side == SIDE_LOCAL ? &record->local_counters : &record->peer_counters;
	const struct counters *counters = side == SIDE_LOCAL ? &port_update->port->counters
							     : &port_update->port->peer.counters;

	baseline->trained |= port_update->retrained || port_update->link_down_count > 0;
	if (counters->known == 0)
		return;
	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
		const enum counter_group group = counter_kinds[counter].group;
		struct delta_record delta = {
			now_s, now_s - baseline->read_time_s,
			counter_get_delta(&baseline->counters, counters, counter), counter, side
		};

		if (baseline->trained)
			delta.count = subtract_training_errors(&delta, record_get_deltas(record));
		if (delta.count > 0 && group != GROUP_FLAP && group != GROUP_TRAFFIC)
			record_errors(update, record, &delta);
	}

	struct counters next = *counters;
	const bool is_deferred =
		has_deferred_symbol_errors(port_update->port, &baseline->counters, counters);

	if (is_deferred)
		counter_set(&next, COUNTER_SYMBOL_ERRORS,
			    baseline->counters.value[COUNTER_SYMBOL_ERRORS], true);
	update->changed |=
		baseline->counters.known != next.known || baseline->counters.wide != next.wide;
	baseline->counters = next;
	baseline->read_time_s = now_s;
	baseline->trained &= is_deferred;
}

void update_counters(struct history_update *update)
{
	for (size_t i = 0; i < update->port_update_count; i++)
		update->port_updates[i].link_down_count =
			count_link_downs(update, &update->port_updates[i]);
	subtract_common_link_downs(update);
	for (size_t i = 0; i < update->port_update_count; i++) {
		const struct port_update *port_update = &update->port_updates[i];

		record_link_downs(update, port_update);
		attribute_link_downs_to_job(update, port_update->record);
		update_baseline(update, port_update, SIDE_LOCAL);
		update_baseline(update, port_update, SIDE_PEER);
		expire_delta_records(port_update->record, update->observation->thresholds,
				     update->history->now_s);
	}
}

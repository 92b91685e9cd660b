/* Updates a port record's link state, rate, peer and SM status. */
#include <string.h>

#include "ib/switch_name.h"
#include "node/history/internal.h"
#include "util/units.h"

/* For a reboot or a new HCA. Only the local link-down count remains a baseline. */
void reset_link_state(struct port_record *record)
{
	record->state = PORT_STATE_UNKNOWN;
	record->was_active_this_boot = false;
	record->init_start_time_s = 0;
	record->instance = 0;
	reset_hardware_baselines(&record->hardware);
	record->enabled = (struct link_enabled_mask){};
	record->local_counters.counters.known &= 1U << COUNTER_LINK_DOWNED;
	record->local_counters.counters.wide &= 1U << COUNTER_LINK_DOWNED;
	record->local_counters.pending_link_downs = record->peer_counters.pending_link_downs = 0;
	record->peer_counters.counters = (struct counters){};
}

static void log_link_change(struct history_update *update, const struct port_update *port_update)
{
	const struct link *link = &port_update->port->link;
	const struct port_record *record = port_update->record;

	update->changed = true;
	/* The first Active state after a boot is no event unless the rate changed. */
	if (record->state == PORT_STATE_UNKNOWN && link->state == PORT_ACTIVE &&
	    (!record->was_active || link_rate_equals(record->rate, link->rate)))
		return;
	if (link->state == PORT_ACTIVE)
		add_port_event(update, EVENT_LINK, record, "Active at %s %s",
			       width_names[link->rate.width], speed_names[link->rate.speed]);
	else
		add_port_event(update, EVENT_LINK, record, "%s (%s)", port_state_names[link->state],
			       phys_state_names[link->phys]);
}

static void update_port_state(struct history_update *update, struct port_update *port_update)
{
	const struct link *link = &port_update->port->link;
	struct port_record *record = port_update->record;
	bool active = link->state == PORT_ACTIVE;
	bool same = record->state == link->state &&
		    (!active || link_rate_equals(record->rate, link->rate));

	port_update->starting = !record->was_active_this_boot;
	port_update->retrained = !active || !same;
	port_update->went_down = record->state == PORT_ACTIVE && link->state == PORT_DOWN;
	if (!same)
		log_link_change(update, port_update);
	record->state = link->state;
	if (active) {
		record->rate = link->rate;
		record->was_active = record->was_active_this_boot = true;
		record->accepted_down = false;
		record->init_start_time_s = 0;
	} else if (link->state > PORT_DOWN && record->init_start_time_s == 0) {
		/* Only Active clears it, so that a port that bounces gets one grace and no more. */
		record->init_start_time_s = update->history->now_s;
	}
}

/* A new switch has a new GUID under the old name, and a renamed one has its old GUID. */
bool switch_port_equals(const struct switch_port *a, const struct switch_port *b)
{
	return a->end.port == b->end.port &&
	       (a->guid == b->guid ||
		strcmp(switch_get_name(a->end.name).text, switch_get_name(b->end.name).text) == 0);
}

static void update_peer_location(struct history_update *update, struct port_update *port_update)
{
	struct switch_port current = { port_update->port->peer.end, port_update->port->peer.guid };
	struct port_record *record = port_update->record;

	TEXT_SET(current.description, "%s", port_update->port->peer.description);
	if (record->peer.guid != current.guid || record->peer.end.port != current.end.port) {
		record->peer_counters = (struct counter_baseline){};
		record->uplink_port = 0;
		record->uplink_query_time_s = 0;
		/* A replacement has the name of the old switch, and takes its place. */
		port_update->switch_restarted = switch_port_equals(&record->peer, &current);
		record->peer_had_uplinks &= !record->peer.guid ||
					    record->peer.guid == current.guid ||
					    port_update->switch_restarted;
		record->is_isolated &= record->peer_had_uplinks;
		update->changed = true;
	}
	if (record->peer.guid && !switch_port_equals(&record->peer, &current))
		add_port_event(update, EVENT_HARDWARE, record, "moved from %s to %s",
			       link_end_format(&record->peer.end).text,
			       link_end_format(&current.end).text);
	record->peer = current;
	if (record->expected_peer.guid == 0 || switch_port_equals(&record->expected_peer, &current))
		record->expected_peer = current;
}

/* One timeout may be a busy switch. Two in a row suggest a missing key. */
void update_backoff(struct history_update *update, enum read_status status, enum read_status *last,
		    int64_t *retry_time_s)
{
	if (status == READ_NOT_REQUESTED)
		return;

	/* Each SMP that a virtual function tries to send logs a kernel warning. */
	bool pauses = status == READ_TIMED_OUT || status == READ_UNSUPPORTED;
	int64_t pause_s = status == READ_TIMED_OUT && *last != status ? HOUR_S : DAY_S;

	update->changed |= status != *last || pauses;
	*retry_time_s = pauses ? update->history->now_s + pause_s : 0;
	*last = status;
}

static void update_peer(struct history_update *update, struct port_update *port_update)
{
	const struct peer_port *peer = &port_update->port->peer;
	struct port_record *record = port_update->record;

	if (port_update->port->link.state <= PORT_DOWN)
		return;
	update_backoff(update, peer->status, &record->peer_reading, &record->peer_retry_time_s);
	update_backoff(update, peer->counters_status, &record->peer_counters_reading,
		       &record->peer_counters_retry_time_s);
	if (peer->status == READ_OK)
		update_peer_location(update, port_update);
}

/* As a pair: a link that has run at 4X HDR and at 2X NDR has never run at 4X NDR. */
static bool is_better_rate(struct link_rate rate, struct link_rate best)
{
	return link_rate_to_mbps(rate) > link_rate_to_mbps(best) ||
	       (rate.width >= best.width && rate.speed >= best.speed);
}

static void update_best_rate(struct history_update *update, const struct port_update *port_update)
{
	const struct port *port = port_update->port;
	struct port_record *record = port_update->record;
	struct link_rate allowed = link_get_best_rate(port->enabled, port->peer.enabled);
	struct link_rate before = record->best;

	if (port->link.state <= PORT_DOWN)
		return;
	/* A multi-plane port has only speeds. */
	if (port->enabled.widths || port->enabled.speeds) {
		update->changed |= !record->enabled.widths && !record->enabled.speeds;
		record->enabled = port->enabled;
	}
	if (port->peer.status == READ_OK && allowed.width && allowed.speed) {
		record->best = allowed;
		record->best_verified = true;
	} else if (is_better_rate(port->link.rate, record->best)) {
		record->best = port->link.rate;
	}
	update->changed |= !link_rate_equals(before, record->best);
}

static void update_sm_reading(struct history_update *update, const struct port_update *port_update)
{
	enum read_status reading = port_update->port->sm_status;
	struct port_record *record = port_update->record;

	if (reading == READ_NOT_REQUESTED)
		return;
	if (reading != record->sm_reading && reading == READ_TIMED_OUT)
		add_port_event(update, EVENT_LINK, record, "no subnet manager responds");
	else if (reading == READ_OK && record->sm_reading == READ_TIMED_OUT)
		add_port_event(update, EVENT_LINK, record, "a subnet manager responds again");
	record->sm_reading = reading;
	update->history->sm_query_time_s = update->history->now_s;
	update->changed = true;
}

/* A query that fails leaves the last result, so that it neither drains nor resumes the node. */
static void update_isolation(struct history_update *update, const struct port_update *port_update)
{
	const struct peer_port *peer = &port_update->port->peer;
	struct port_record *record = port_update->record;
	const bool is_isolated = record->peer_had_uplinks && !peer->uplink_port;

	if (peer->uplink_status == READ_NOT_REQUESTED)
		return;
	record->uplink_query_time_s = update->history->now_s;
	update->changed |= !record->peer_had_uplinks;
	if (peer->uplink_status != READ_OK)
		return;
	if (is_isolated != record->is_isolated)
		add_port_event(update, EVENT_LINK, record, "%s has %s", peer->end.name,
			       is_isolated ? "lost its last uplink" : "an uplink again");
	update->changed |= record->uplink_port != peer->uplink_port;
	record->uplink_port = peer->uplink_port;
	record->peer_had_uplinks |= peer->uplink_port != 0;
	record->is_isolated = is_isolated;
}

void update_link_state(struct history_update *update, struct port_update *port_update)
{
	update_port_state(update, port_update);
	update_peer(update, port_update);
	update_isolation(update, port_update);
	update_best_rate(update, port_update);
	update_sm_reading(update, port_update);
}

/* Tells the probe which queries the history makes unnecessary. */
#include "node/history/internal.h"
#include "util/string_util.h"
#include "util/units.h"

constexpr int SM_QUERY_INTERVAL_S = HOUR_S;

bool history_is_peer_unresponsive(const struct history *history, const struct snapshot *snapshot,
				  const struct port *port)
{
	const struct port_record *record = history_find_port(history, snapshot, port);

	/* An smi device may have been added since the port was found to lack QP0. */
	return record && !(port->smi_port && record->peer_reading == READ_UNSUPPORTED) &&
	       history_get_time(history, &snapshot->timestamp) < record->peer_retry_time_s;
}

bool history_is_peer_pma_unresponsive(const struct history *history,
				      const struct snapshot *snapshot, const struct port *port)
{
	const struct port_record *record = history_find_port(history, snapshot, port);

	return record &&
	       history_get_time(history, &snapshot->timestamp) < record->peer_counters_retry_time_s;
}

static bool needs_peer_query(const struct history *history, const struct snapshot *snapshot,
			     const struct port *port)
{
	const struct port_record *record = history_find_port(history, snapshot, port);
	struct link_rate local_best = link_get_best_rate(port->enabled, port->enabled);

	/* The leaf is isolated, or only the restored summary says that it has uplinks. */
	if (record && record->peer_had_uplinks && !record->uplink_port)
		return true;
	/*
	 * Cables are moved while a node is off, and its first health check may precede its links.
	 */
	if (record && (record->hardware.has_bad_plane || !record->was_active_this_boot ||
		       history_has_rebooted(history, &snapshot->timestamp)))
		return true;
	if (!record || record->peer_reading == READ_NOT_REQUESTED)
		return port->link.rate.width < local_best.width ||
		       port->link.rate.speed < local_best.speed;
	return !link_rate_equals(port->link.rate, record->rate) ||
	       record->state != port->link.state ||
	       counter_get_delta(&record->local_counters.counters, &port->counters,
				 COUNTER_LINK_DOWNED) > 0;
}

bool history_needs_peer_query(const struct history *history, const struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->port_count; i++) {
		const struct port *port = &snapshot->ports[i];

		if (port->layer == LAYER_INFINIBAND && port->link.state == PORT_ACTIVE &&
		    needs_peer_query(history, snapshot, port))
			return true;
	}
	return false;
}

bool history_is_uplink_query_due(const struct history *history, const struct snapshot *snapshot,
				 const struct port *port)
{
	const struct port_record *record = history_find_port(history, snapshot, port);

	return !record || record->peer_had_uplinks ||
	       history_get_time(history, &snapshot->timestamp) - record->uplink_query_time_s >=
		       DAY_S;
}

static int64_t get_query_phase_s(const char *node)
{
	return (int64_t)(text_hash(node) % SM_QUERY_INTERVAL_S);
}

bool history_is_sm_query_due(const struct history *history, const char *node,
			     const struct clock_reading *now)
{
	if (!history || history->sm_query_time_s == 0)
		return true;
	for (size_t i = 0; i < history->port_count; i++)
		if (history->ports[i].sm_reading == READ_TIMED_OUT &&
		    history->ports[i].state > PORT_DOWN)
			return true;
	return (history_get_time(history, now) + get_query_phase_s(node)) / SM_QUERY_INTERVAL_S !=
	       (history->sm_query_time_s + get_query_phase_s(node)) / SM_QUERY_INTERVAL_S;
}

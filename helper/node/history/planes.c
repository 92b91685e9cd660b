/* Updates the records of a multi-plane port's planes. Plane 1 is also the port's own peer. */
#include "node/history/internal.h"

bool plane_is_unused(const struct port *port, const struct plane *plane,
		     const struct plane_record *record)
{
	return plane->link.state == PORT_DOWN && !record->was_active &&
	       port->link.rate.width < WIDTH_4X;
}

static void update_plane_state(struct history_update *update, const struct plane *plane,
			       struct plane_record *record)
{
	enum port_state state = plane->link.state;

	update->changed |= (state == PORT_ACTIVE && !record->was_active) ||
			   (record->init_start_time_s ? state == PORT_ACTIVE
						      : state > PORT_DOWN && state < PORT_ACTIVE);
	record->was_active |= state == PORT_ACTIVE;
	if (state == PORT_ACTIVE)
		record->init_start_time_s = 0;
	else if (state > PORT_DOWN && !record->init_start_time_s)
		record->init_start_time_s = update->history->now_s;
	if (plane->peer.status != READ_OK)
		return;
	if (link_end_compare(&record->peer, &plane->peer.end) != 0) {
		record->peer_counters = (struct counters){};
		update->changed = true;
	}
	record->peer = plane->peer.end;
}

/* The errors of planes 2 and up join those of the port's peer, so that the same rule applies. */
static void record_plane_errors(struct history_update *update,
				const struct port_update *port_update, size_t index)
{
	struct plane_record *record = &port_update->record->hardware.planes[index];
	const struct counters *counters = &port_update->port->planes[index].peer.counters;
	int64_t now_s = update->history->now_s;
	uint64_t total = 0;

	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
		struct delta_record delta = { .end_time_s = now_s,
					      .duration_s = now_s - record->read_time_s,
					      .count = counter_get_delta(&record->peer_counters,
									 counters, counter),
					      .counter = counter,
					      .side = SIDE_PEER };

		if (!delta.count || counter_kinds[counter].group != GROUP_PHYSICAL)
			continue;
		total = add_saturating(total, delta.count);
		if (index > 0)
			record_errors(update, port_update->record, &delta);
	}
	if (total) {
		record->error_count = total;
		record->error_time_s = now_s;
	}
}

/* Returns the plane's link-downs since its last reading. */
static uint64_t update_plane_counters(struct history_update *update,
				      const struct port_update *port_update, size_t index)
{
	struct plane_record *record = &port_update->record->hardware.planes[index];
	const struct counters *counters = &port_update->port->planes[index].peer.counters;
	uint64_t link_down_count =
		counter_get_delta(&record->peer_counters, counters, COUNTER_LINK_DOWNED);
	bool was_reset = counters_were_reset(&record->peer_counters, counters);

	if (!counters->known)
		return 0;
	/* Link training causes errors that say nothing about the cable. */
	if (!link_down_count && !was_reset && !port_update->retrained)
		record_plane_errors(update, port_update, index);
	update->changed |= !record->peer_counters.known || link_down_count || was_reset;
	record->peer_counters = *counters;
	record->read_time_s = update->history->now_s;
	return was_reset ? 0 : link_down_count;
}

void update_planes(struct history_update *update, const struct port_update *port_update)
{
	const struct port *port = port_update->port;
	struct hardware_record *record = &port_update->record->hardware;
	struct port_update excess = *port_update;
	bool first_has_baseline =
		record->planes[0].peer_counters.known && port->planes[0].peer.counters.known;
	uint64_t first_count = 0;
	uint64_t max_count = 0;
	bool has_bad_plane = false;

	if (port->planes[0].status != READ_OK) {
		record->has_bad_plane &=
			port->plane_count && port->planes[0].status == READ_NOT_REQUESTED;
		return;
	}
	record->plane_count = port->plane_count;
	for (size_t i = 0; i < port->plane_count; i++) {
		const struct plane *plane = &port->planes[i];

		update_plane_state(update, plane, &record->planes[i]);

		uint64_t count = update_plane_counters(update, port_update, i);

		first_count = i ? first_count : count;
		max_count = MAX(max_count, count);
		if (!plane_is_unused(port, plane, &record->planes[i]))
			has_bad_plane |= plane->link.state != PORT_ACTIVE ||
					 plane->link.rate.speed != port->planes[0].link.rate.speed;
	}
	update->changed |= has_bad_plane != record->has_bad_plane;
	record->has_bad_plane = has_bad_plane;
	/* The link-downs of plane 1, and so of the whole cable, are counted as the port's. */
	excess.link_down_count = first_has_baseline ? max_count - first_count : 0;
	record_link_downs(update, &excess);
}

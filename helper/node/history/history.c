/* Applies a snapshot to the history, and resets it on request. */
#include <string.h>

#include "node/history/internal.h"
#include "util/string_util.h"
#include "util/units.h"

/* A delta is dated between two saved readings, so those must not be far apart. */
constexpr int MAX_SAVE_INTERVAL_S = 15 * MINUTE_S;

void history_copy(struct history *copy, const struct history *history)
{
	memcpy(copy, history,
	       offsetof(struct history, ports) + history->port_count * sizeof(*history->ports));
	copy->event_count = history->event_count;
	memcpy(copy->events, history->events, history->event_count * sizeof(*history->events));
}

static size_t count_ports_ever_active(const struct history *history)
{
	size_t count = 0;

	for (size_t i = 0; i < history->port_count; i++)
		count += history->ports[i].was_active;
	return count;
}

static void advance_clock(struct history_update *update, const struct clock_reading *now)
{
	struct history *history = update->history;
	bool rebooted = history_has_rebooted(history, now);

	history->now_s = history_get_time(history, now);
	history->last_seen = *now;
	update->changed = rebooted || history->update_time_s == 0 ||
			  history->now_s - history->update_time_s >= MAX_SAVE_INTERVAL_S;
	if (history->update_time_s == 0)
		history_add_event(history, EVENT_BOOT, "first check");
	if (!rebooted)
		return;
	history_add_event(history, EVENT_BOOT, "first check after a reboot");
	history->stall_count = 0;
	for (size_t i = 0; i < history->port_count; i++)
		reset_link_state(&history->ports[i]);
}

bool history_observe(struct history *history, const struct observation *observation)
{
	struct history_update update = { .history = history, .observation = observation };

	/* Its lower counter values would look like a reset, and count in full. */
	if (history_is_snapshot_stale(history, &observation->snapshot->timestamp))
		return false;
	advance_clock(&update, &observation->snapshot->timestamp);
	match_port_records(&update);
	for (size_t i = 0; i < update.port_update_count; i++)
		update_link_state(&update, &update.port_updates[i]);
	update_counters(&update);
	for (size_t i = 0; i < update.port_update_count; i++)
		update_hardware(&update, &update.port_updates[i]);
	update_stalls(&update);
	for (size_t i = 0; i < update.port_update_count; i++)
		update_outage(&update, update.port_updates[i].record,
			      update.port_updates[i].switch_restarted);
	prune_port_records(history, observation, false);
	if (count_ports_ever_active(history) >= history->expected_ports)
		history->expected_ports = 0;
	history->update_time_s = history->now_s;
	return update.changed;
}

bool reset_port_counts(struct port_record *record, int64_t until_time_s)
{
	bool had_faults = reset_hardware_counts(&record->hardware);
	size_t kept_count = 0;

	for (size_t i = 0; i < record->delta_count; i++) {
		const struct delta_record delta = record->deltas[i];
		const enum counter_group group = counter_kinds[delta.counter].group;

		if (delta.end_time_s > until_time_s &&
		    delta_get_start_time_s(&delta) >= until_time_s)
			record->deltas[kept_count++] = delta;
		else
			had_faults |= group == GROUP_PHYSICAL || group == GROUP_FLAP;
	}
	record->delta_count = kept_count;
	record->restarts = (struct restart_allowance){};
	/* A prolog has not read the peer, whose next delta predates this reset. */
	record->peer_counters.trained |= record->peer_counters.read_time_s < until_time_s;
	return had_faults;
}

static bool reset_all_port_counts(struct history *history, int64_t until_time_s)
{
	bool had_faults = false;

	for (size_t i = 0; i < history->port_count; i++)
		had_faults |= reset_port_counts(&history->ports[i], until_time_s);
	return had_faults;
}

bool history_reset_counts(struct history *history, int64_t until_time_s, const char *reason)
{
	if (!reset_all_port_counts(history, until_time_s))
		return false;
	history_add_event(history, EVENT_RESET, "%s", reason);
	return true;
}

static void accept_port(struct port_record *record, const struct snapshot *snapshot)
{
	record->expected_peer = record->peer;
	for (size_t i = 0; i < record->hardware.plane_count; i++)
		record->hardware.planes[i].was_active = false;
	record->peer_had_uplinks &= !record->is_isolated;
	record->is_isolated = false;
	record->accepted_cable_speed = record->cable_speed;
	record->rate_accepted = record->state == PORT_ACTIVE;
	if (record->state == PORT_ACTIVE && record->peer_reading != READ_OK) {
		record->best = record->rate;
		record->best_verified = false;
	} else if (record->state == PORT_DOWN || record_has_no_device(record, snapshot)) {
		record->was_active = false;
		record->accepted_down = true;
		record->best = (struct link_rate){};
		record->best_verified = false;
		/* It may return on any switch port. Until then, a failure names the last one. */
		record->expected_peer = (struct switch_port){};
	}
}

void history_accept(struct history *history, const struct observation *observation)
{
	prune_port_records(history, observation, true);
	reset_all_port_counts(history, history->now_s);
	for (size_t i = 0; i < history->port_count; i++)
		accept_port(&history->ports[i], observation->snapshot);
	history->expected_ports = 0;
	history->accept_time_s = history->now_s;
	history_add_event(history, EVENT_ACCEPTED,
			  "the current HCAs and cables are the expected ones");
}

uint32_t history_count_known_ports(const struct history *history)
{
	return MAX((uint32_t)count_ports_ever_active(history), history->expected_ports);
}

void history_expect_ports(struct history *history, uint32_t ports)
{
	if (history->accept_time_s == 0 && ports > count_ports_ever_active(history))
		history->expected_ports = MIN(ports, HISTORY_PORTS_MAX);
}

static bool occurred_during_job(const struct occurrence *occurrence, int64_t since_time_s,
				uint32_t job)
{
	/* What a job's own prolog read had happened before the job. */
	return occurrence->time_s != 0 && occurrence->time_s >= since_time_s &&
	       (job == 0 || occurrence->starting_job != job);
}

void history_report_faults_since(const struct history *history, int64_t since_time_s, uint32_t job,
				 struct findings *findings)
{
	for (size_t i = 0; i < history->port_count; i++) {
		const struct port_record *record = &history->ports[i];
		const struct event_counter *transport = &record->hardware.transport_errors;
		struct finding finding_template = { .peer = record->peer.end,
						    .source = FINDING_SOURCE_HISTORY };

		TEXT_SET(finding_template.local.name, "%s", record->name);
		if (occurred_during_job(&record->last_link_down, since_time_s, job))
			findings_add(findings, FINDING_LINK_FLAPPING, &finding_template, "flapped")
				->severity = SEVERITY_WARNING;
		if (occurred_during_job(&(struct occurrence){ transport->exceeded_time_s,
							      transport->starting_job },
					since_time_s, job))
			findings_add(findings, FINDING_TRANSPORT_ERRORS, &finding_template,
				     "transport retries exceeded");
		if (occurred_during_job(&record->last_error, since_time_s, job))
			findings_add(findings, FINDING_PHYSICAL_ERRORS, &finding_template,
				     "had link errors")
				->severity = SEVERITY_WARNING;
	}
}

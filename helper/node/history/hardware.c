#include "node/history/hardware.h"

#include <string.h>

#include "node/history/internal.h"
#include "util/string_util.h"
#include "util/units.h"

/* Twice the longest interval between two saves of the history. */
constexpr int SLOW_COUNTERS_INTERVAL_S = 30 * MINUTE_S;

/* A `limit` of 0 is never exceeded. */
static void update_event_counter(struct history_update *update, struct event_counter *counter,
				 uint64_t value, uint64_t limit)
{
	int64_t now_s = update->history->now_s;
	int64_t interval_s = now_s - counter->read_time_s;
	uint64_t delta = counter->read_time_s ? get_value_delta(counter->value, value) : 0;

	update->changed |= !counter->read_time_s || value != counter->value;
	counter->value = value;
	counter->read_time_s = now_s;
	if (!delta)
		return;
	if (now_s - counter->start_time_s >= HOUR_S) {
		counter->start_time_s = now_s - MIN(interval_s, HOUR_S);
		counter->count = 0;
	}
	/* A rate limit applies to the hourly average of a longer interval. */
	if (limit > 1 && interval_s > HOUR_S)
		delta = (uint64_t)((double)delta * HOUR_S / (double)interval_s);
	counter->count = add_saturating(counter->count, delta);
	if (limit && counter->count >= limit) {
		counter->exceeded_time_s = now_s;
		counter->exceeded_count = counter->count;
		counter->starting_job = update->observation->starting_job;
	}
}

static void update_aer(struct history_update *update, const struct adapter *adapter,
		       struct hardware_record *record)
{
	uint32_t corrected_limit = update->observation->thresholds->pcie_corrected_errors;

	for (size_t i = 0; i < adapter->hop_count; i++) {
		if (adapter->hops[i].aer_status != READ_OK)
			continue;
		/* The indexes now stand for other links. */
		if (record->hop_count != adapter->hop_count)
			memset(record->hops, 0, sizeof(record->hops));
		record->hop_count = adapter->hop_count;
		for (enum aer_kind kind = 0; kind < AER_KIND_COUNT; kind++)
			update_event_counter(update, &record->hops[i].errors[kind],
					     adapter->hops[i].aer_counts[kind],
					     kind == AER_CORRECTABLE ? corrected_limit : 1);
	}
}

void update_hardware(struct history_update *update, const struct port_update *port_update)
{
	struct history *history = update->history;
	struct hardware_record *record = &port_update->record->hardware;
	const struct port *port = port_update->port;

	update_backoff(update, port->pma_status, &record->pma_status, &record->pma_retry_time_s);
	update_planes(update, port_update);
	update_aer(update, port_update->adapter, record);
	if (port->transport_status == READ_OK)
		update_event_counter(update, &record->transport_errors, port->transport_error_count,
				     1);
	if (port->transport_status != READ_NOT_REQUESTED) {
		update->changed |=
			history->now_s - history->slow_counters_time_s >= SLOW_COUNTERS_INTERVAL_S;
		history->slow_counters_time_s = history->now_s;
	}
}

void reset_hardware_baselines(struct hardware_record *record)
{
	record->transport_errors.read_time_s = 0;
	for (size_t i = 0; i < record->hop_count; i++)
		for (enum aer_kind kind = 0; kind < AER_KIND_COUNT; kind++)
			record->hops[i].errors[kind].read_time_s = 0;
	for (size_t i = 0; i < record->plane_count; i++) {
		record->planes[i].peer_counters = (struct counters){};
		record->planes[i].init_start_time_s = 0;
	}
}

static void reset_event_counter(struct event_counter *counter)
{
	*counter = (struct event_counter){ .value = counter->value,
					   .read_time_s = counter->read_time_s };
}

bool reset_hardware_counts(struct hardware_record *record)
{
	bool had_faults = false;

	reset_event_counter(&record->transport_errors);
	for (size_t i = 0; i < record->hop_count; i++) {
		had_faults |= record->hops[i].errors[AER_FATAL].exceeded_time_s != 0;
		for (enum aer_kind kind = 0; kind < AER_KIND_COUNT; kind++)
			reset_event_counter(&record->hops[i].errors[kind]);
	}
	return had_faults;
}

const struct stall *history_find_stall(const struct history *history, const struct adapter *adapter)
{
	for (size_t i = 0; history && i < history->stall_count; i++)
		if (strcmp(history->stalls[i].adapter, adapter->name) == 0)
			return &history->stalls[i];
	return nullptr;
}

void update_stalls(struct history_update *update)
{
	struct history *history = update->history;
	const struct snapshot *snapshot = update->observation->snapshot;
	struct stall stalls[STALLS_MAX] = {};
	size_t count = 0;

	for (size_t i = 0; i < snapshot->adapter_count && count < STALLS_MAX; i++) {
		const struct adapter *adapter = &snapshot->adapters[i];

		if (adapter->status != ADAPTER_HUNG ||
		    adapter_get_skip_reason(snapshot, adapter, update->observation->profile))
			continue;

		const struct stall *previous = history_find_stall(history, adapter);

		TEXT_SET(stalls[count].adapter, "%s", adapter->name);
		stalls[count++].start_time_s = previous ? previous->start_time_s : history->now_s;
		update->changed |= !previous;
	}
	update->changed |= count != history->stall_count;
	history->stall_count = count;
	memcpy(history->stalls, stalls, sizeof(stalls));
}

bool history_was_port_active(const struct history *history, const struct adapter *adapter,
			     uint8_t number)
{
	for (const struct port_record *record = history->ports;
	     record < history->ports + history->port_count; record++)
		if (record->number == number && record->was_active &&
		    record_is_on_adapter(record, adapter))
			return true;
	return false;
}

bool history_are_slow_counters_due(const struct history *history, const struct clock_reading *now)
{
	return history_has_rebooted(history, now) ||
	       history_get_time(history, now) - history->slow_counters_time_s >=
		       SLOW_COUNTERS_INTERVAL_S;
}

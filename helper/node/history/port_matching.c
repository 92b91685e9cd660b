/* Matches ports to records across renames, new PCI addresses and new HCAs. */
#include <string.h>

#include "node/history/internal.h"
#include "util/string_util.h"

struct port_identity record_get_identity(const struct port_record *record)
{
	return (struct port_identity){ record->device, record->pci, record->number };
}

bool record_is_on_adapter(const struct port_record *record, const struct adapter *adapter)
{
	if (record->pci[0] && adapter->pci[0])
		return strcmp(record->pci, adapter->pci) == 0 && adapter->kind != ADAPTER_SMI;
	return strcmp(record->device, adapter->name) == 0;
}

const struct port_record *history_find_port(const struct history *history,
					    const struct snapshot *snapshot,
					    const struct port *port)
{
	for (size_t i = 0; history && i < history->port_count; i++) {
		const struct port_record *record = &history->ports[i];

		if (!record->absent && strcmp(record->name, port->name) == 0 &&
		    record_is_on_adapter(record, &snapshot->adapters[port->adapter]))
			return record;
	}
	return nullptr;
}

static const struct adapter *find_slot_adapter(const struct snapshot *snapshot,
					       const struct port_record *record)
{
	for (size_t i = 0; i < snapshot->adapter_count; i++)
		if (record_is_on_adapter(record, &snapshot->adapters[i]))
			return &snapshot->adapters[i];
	return nullptr;
}

enum match_flags {
	SAME_SLOT = 1 << 0,
	SAME_HCA = 1 << 1,
	SAME_CABLE = 1 << 2,
	SAME_NAME = 1 << 3,
	/* The record's slot has no adapter. */
	SLOT_EMPTY = 1 << 4,
};

/*
 * Most reliable first. The last two are for a virtual machine that restarts on another host, where
 * every address and GUID is new: a new port succeeds one that is gone.
 */
static const unsigned matches[] = {
	SAME_SLOT | SAME_HCA, SAME_SLOT | SAME_CABLE, SAME_HCA, SAME_SLOT, SLOT_EMPTY | SAME_NAME,
	SLOT_EMPTY,
};

static unsigned get_match_flags(const struct snapshot *snapshot, const struct port_record *record,
				const struct port_update *port_update)
{
	const struct port *port = port_update->port;
	bool slot = record_is_on_adapter(record, port_update->adapter) &&
		    record->number == port->number;
	bool same_hca = port->guid != 0 && record->guid == port->guid;
	bool cable = port->peer.status == READ_OK && record->peer.guid == port->peer.guid &&
		     record->peer.end.port == port->peer.end.port;

	return (slot ? SAME_SLOT : 0) | (same_hca ? SAME_HCA : 0) | (cable ? SAME_CABLE : 0) |
	       (strcmp(record->name, port->name) == 0 ? SAME_NAME : 0) |
	       (slot || find_slot_adapter(snapshot, record) ? 0 : SLOT_EMPTY);
}

static void assign_records(struct history_update *update, unsigned required_flags, bool *assigned)
{
	struct history *history = update->history;

	for (size_t v = 0; v < update->port_update_count; v++) {
		struct port_update *port_update = &update->port_updates[v];

		for (size_t r = 0; !port_update->record && r < history->port_count; r++) {
			struct port_record *record = &history->ports[r];

			if (assigned[r] ||
			    (get_match_flags(update->observation->snapshot, record, port_update) &
			     required_flags) != required_flags)
				continue;
			port_update->record = record;
			assigned[r] = true;
		}
	}
}

static void list_port_updates(struct history_update *update)
{
	const struct snapshot *snapshot = update->observation->snapshot;

	for (size_t i = 0; i < snapshot->port_count; i++) {
		const struct port *port = &snapshot->ports[i];
		const struct adapter *adapter = &snapshot->adapters[port->adapter];

		if (update->port_update_count < HISTORY_PORTS_MAX &&
		    adapter->status == ADAPTER_OK &&
		    !port_get_skip_reason(snapshot, port, update->observation->profile))
			update->port_updates[update->port_update_count++] =
				(struct port_update){ .adapter = adapter, .port = port };
	}
}

static void copy_port_identity(struct port_record *record, const struct port_update *port_update)
{
	TEXT_SET(record->name, "%s", port_update->port->name);
	TEXT_SET(record->device, "%s", port_update->adapter->name);
	TEXT_SET(record->pci, "%s", port_update->adapter->pci);
	record->number = port_update->port->number;
	record->guid = port_update->port->guid ? port_update->port->guid : record->guid;
	if (port_update->adapter->rated_mbps)
		record->rated_mbps = port_update->adapter->rated_mbps;
	record->vpd_unread = port_update->adapter->vpd_unread;
	record->instance = port_update->adapter->instance;
	record->requires_selector = port_update->port->layer == LAYER_ETHERNET ||
				    port_update->adapter->is_virtual_function;
	record->absent = false;
}

static void update_record(struct history_update *update, struct port_update *port_update)
{
	struct port_record *record = port_update->record;
	const struct port *port = port_update->port;

	if (record->absent)
		add_port_event(update, EVENT_HARDWARE, record, "back");
	if (strcmp(record->name, port->name) != 0)
		add_port_event(update, EVENT_HARDWARE, record, "renamed to %s", port->name);
	if (strcmp(record->pci, port_update->adapter->pci) != 0)
		add_port_event(update, EVENT_HARDWARE, record, "now at %s",
			       port_update->adapter->pci);
	if (record->guid && port->guid && record->guid != port->guid) {
		/* The slot's cabling and rate still apply. The old HCA's counters do not. */
		add_port_event(update, EVENT_HARDWARE, record, "HCA replaced");
		reset_link_state(record);
		record->local_counters = (struct counter_baseline){};
		record->delta_count = 0;
		record->rated_mbps = 0;
	}
	port_update->reloaded = record->instance &&
				record->instance != port_update->adapter->instance &&
				strcmp(record->device, port_update->adapter->name) == 0;
	copy_port_identity(record, port_update);
}

static void create_record(struct history_update *update, struct port_update *port_update)
{
	struct history *history = update->history;

	if (history->port_count == HISTORY_PORTS_MAX)
		return;
	port_update->record = &history->ports[history->port_count++];
	*port_update->record = (struct port_record){ .first_seen_time_s = history->now_s };
	copy_port_identity(port_update->record, port_update);
	update->changed = true;
	if (history->update_time_s)
		add_port_event(update, EVENT_HARDWARE, port_update->record, "new port");
}

static void mark_absent(struct history_update *update, struct port_record *record)
{
	if (!record->absent)
		add_port_event(update, EVENT_HARDWARE, record, "missing or not responding");
	record->absent = true;
	record->state = PORT_STATE_UNKNOWN;
	update_outage(update, record, false);
}

void match_port_records(struct history_update *update)
{
	struct history *history = update->history;
	bool assigned[HISTORY_PORTS_MAX] = { false };
	size_t kept = 0;

	list_port_updates(update);
	for (size_t i = 0; i < ARRAY_SIZE(matches); i++)
		assign_records(update, matches[i], assigned);
	for (size_t i = 0; i < history->port_count; i++)
		if (!assigned[i])
			mark_absent(update, &history->ports[i]);
	for (size_t i = 0; i < update->port_update_count; i++) {
		struct port_update *port_update = &update->port_updates[i];

		if (port_update->record)
			update_record(update, port_update);
		else
			create_record(update, port_update);
		if (port_update->record)
			update->port_updates[kept++] = *port_update;
	}
	update->port_update_count = kept;
}

/* A port that has changed to Ethernet, as after a firmware reset, is still expected. */
static bool is_expected(const struct port_record *record, const struct observation *observation)
{
	const struct profile *profile = observation->profile;
	const struct adapter *adapter = find_slot_adapter(observation->snapshot, record);
	struct port_identity identity = record_get_identity(record);

	if (!profile_selects_port(profile, &identity) ||
	    (adapter && adapter->kind == ADAPTER_NVLINK_MANAGEMENT))
		return false;
	return profile->devices.count > 0 ||
	       (!record->requires_selector && !(profile->has_ports && profile->ports == 0));
}

/* A broken HCA is not gone: its record still names the port and the switch. */
static bool is_gone(const struct port_record *record, const struct snapshot *snapshot)
{
	const struct adapter *adapter = find_slot_adapter(snapshot, record);

	return !adapter || adapter->status == ADAPTER_OK || adapter->kind != ADAPTER_FABRIC;
}

bool record_has_no_device(const struct port_record *record, const struct snapshot *snapshot)
{
	const struct adapter *adapter = find_slot_adapter(snapshot, record);

	return adapter && adapter->status == ADAPTER_UNUSABLE &&
	       adapter_count_ports(snapshot, adapter) == 0;
}

void prune_port_records(struct history *history, const struct observation *observation,
			bool all_gone)
{
	size_t kept = 0;

	for (size_t i = 0; i < history->port_count; i++) {
		const struct port_record *record = &history->ports[i];

		if (record->absent && ((all_gone && is_gone(record, observation->snapshot)) ||
				       !is_expected(record, observation)))
			continue;
		if (kept != i)
			history->ports[kept] = *record;
		kept++;
	}
	history->port_count = kept;
}

/* Private to node/history. */
#ifndef IBGATE_NODE_HISTORY_INTERNAL_H
#define IBGATE_NODE_HISTORY_INTERNAL_H

#include <sys/param.h>

#include "node/history/history.h"

/* One port of a snapshot, and its record. */
struct port_update {
	const struct adapter *adapter;
	const struct port *port;
	struct port_record *record;
	/* It was Active in the last snapshot, and is Down in this one. */
	bool went_down;
	/* It was not Active at one rate throughout. */
	bool retrained;
	/* It had not yet been Active since the node or the HCA started. */
	bool starting;
	/* Its driver was reloaded, or its firmware reset, since the last snapshot. */
	bool reloaded;
	uint64_t link_down_count;
	bool switch_restarted;
	/* It has link-downs, and the switch cannot be asked whether it restarted. */
	bool may_be_restart;
};

/* The state of one history_observe() call. */
struct history_update {
	struct history *history;
	const struct observation *observation;
	/* Whether later findings depend on this update. */
	bool changed;
	size_t port_update_count;
	struct port_update port_updates[HISTORY_PORTS_MAX];
};

/* history.c: returns whether any deleted record could have failed the port. */
bool reset_port_counts(struct port_record *record, int64_t until_time_s);

/* clock.c */
bool history_has_rebooted(const struct history *history, const struct clock_reading *now);
bool history_is_snapshot_stale(const struct history *history,
			       const struct clock_reading *timestamp);

/* port_matching.c: fills port_updates, one with a record for each checked port. */
void match_port_records(struct history_update *update);
/* Deletes the records of absent ports that are not expected; with `all_gone`, of all removed. */
void prune_port_records(struct history *history, const struct observation *observation,
			bool all_gone);
/* Whether the record's HCA is on the PCI bus without any device, as when it is unbound. */
bool record_has_no_device(const struct port_record *record, const struct snapshot *snapshot);

/* link_state.c */
void update_link_state(struct history_update *update, struct port_update *port_update);
void reset_link_state(struct port_record *record);
/* Stores a query's result in `last`, and sets `retry_time_s` if the query is to pause. */
void update_backoff(struct history_update *update, enum read_status status, enum read_status *last,
		    int64_t *retry_time_s);

/* counter_deltas.c */
void update_counters(struct history_update *update);
void record_link_downs(struct history_update *update, const struct port_update *port_update);
void record_errors(struct history_update *update, struct port_record *record,
		   const struct delta_record *delta);

/* hardware.c and planes.c */
void update_hardware(struct history_update *update, const struct port_update *port_update);
void update_planes(struct history_update *update, const struct port_update *port_update);
void update_stalls(struct history_update *update);
/* For a reboot or a new HCA: the next readings are baselines. */
void reset_hardware_baselines(struct hardware_record *record);
/* Returns whether any deleted count could have failed the adapter. */
bool reset_hardware_counts(struct hardware_record *record);

/* outages.c: `is_shared` if this update shows that the switch restarted. */
void update_outage(struct history_update *update, struct port_record *record, bool is_shared);

/* delta_records.c */
void add_delta_record(struct port_record *record, const struct delta_record *delta);
/* Removes up to `count` link-downs, newest first, that were read at or after `since_time_s`. */
void retract_link_downs(struct port_record *record, int64_t since_time_s, uint64_t count);
void attribute_link_downs_to_job(struct history_update *update, struct port_record *record);
void expire_delta_records(struct port_record *record, const struct thresholds *thresholds,
			  int64_t now_s);

/* events.c */
[[gnu::format(printf, 4, 5)]]
void add_port_event(struct history_update *update, enum event_kind kind,
		    const struct port_record *record, const char *format, ...);
/* Adds `count` to the event of the last hour with this kind, port and text, or to a new one. */
void count_port_event(struct history_update *update, enum event_kind kind,
		      const struct port_record *record, const char *text, uint64_t count);

static inline bool link_rate_equals(struct link_rate a, struct link_rate b)
{
	return a.width == b.width && a.speed == b.speed;
}

#endif

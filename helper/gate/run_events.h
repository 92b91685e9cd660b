/* The actions and changes of one run, as data for the node's timeline and for syslog. */
#ifndef IBGATE_GATE_RUN_EVENTS_H
#define IBGATE_GATE_RUN_EVENTS_H

#include "actions/event_log.h"
#include "gate/executor.h"

struct event_type {
	/* In syslog and JSON: a stable interface. */
	const char *name;
	int priority;
	const char *text;
	/* In the timeline. EVENT_BOOT, the zero value, stands for none. */
	enum event_kind kind;
};

struct run_event {
	struct event_type type;
	/* The verdict, or what was done. */
	char detail[160];
	/* The verdict's findings, or the drain reason. */
	char subject[sizeof((struct last_report){}.findings)];
};

/* At most one each: the reconcile result, the verdict, the decision and the job. */
struct run_events {
	size_t count;
	struct run_event items[4];
	/* The new value of drain_state.reported. */
	struct last_report reported;
};

extern const struct event_type decision_types[DECISION_COUNT];

/* All take an executor that has executed its plan. */

/* The reason that the run's decision is about, or "". */
const char *run_get_reported_reason(const struct executor *executor);
/* The outcome for a job that met a failed node. Null for any other run. */
const struct event_type *run_get_job_event_type(const struct executor *executor);
struct run_events run_events_collect(const struct executor *executor);
/* Stores the events in the executor's history and drain state. */
void run_events_record(const struct run_events *events, struct executor *executor);
void run_events_log(const struct run_events *events, const struct log_source *source);

#endif

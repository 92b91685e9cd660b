/* What the fabric cost over a time range, computed from the records of Slurm's accounting. */
#ifndef IBGATE_REPORT_REPORT_H
#define IBGATE_REPORT_REPORT_H

#include "drain/reason_parser.h"
#include "slurm/job/accounting.h"

/*
 * One node's time out of service, from the gate's drain until the node returns. It continues
 * through changes of the reason, an administrator's too: the repair is part of the cost.
 */
struct drain_record {
	const char *node;
	/* The gate's first reason. */
	const char *reason;
	enum drain_cause cause;
	bool was_held;
	int64_t start_time_s;
	/* 0 if the node was still out of service at the end of the range. */
	int64_t end_time_s;
	/* The part that lies within the range. */
	int64_t drained_s;
};

/* The drains that share a cause, a node, a port or a switch. */
struct drain_group {
	char name[2 * NAME_SIZE];
	/* For a port: the peer port that its latest drain names, if any. */
	struct link_end peer;
	size_t drain_count;
	size_t node_count;
	int64_t drained_s;
	int64_t last_start_time_s;
	/* Of the drains that ended; -1 if none did. */
	int64_t median_repair_s;
	int64_t longest_repair_s;
};

enum group_kind {
	GROUP_BY_CAUSE,
	GROUP_BY_NODE,
	GROUP_BY_PORT,
	GROUP_BY_SWITCH,
	GROUP_KIND_COUNT
};

/* Most drains first. Nodes, ports and switches are listed from their second drain. */
struct drain_groups {
	struct drain_group *items;
	size_t count;
};

/* A run of a job to which the gate added a note. */
struct affected_job {
	const struct job_run *run;
	/* The notes of this run, without those of the job's earlier runs. */
	const char *notes;
	/* Its nodes times its run time. */
	int64_t node_seconds;
};

struct report {
	struct time_range range;
	/* By node, then by time. */
	struct drain_record *drains;
	size_t drain_count;
	size_t ongoing_count;
	struct drain_group total;
	struct drain_groups groups[GROUP_KIND_COUNT];
	/* Node-hours drained in each interval of `interval_s` from the start of the range. */
	double *timeline;
	size_t interval_count;
	int64_t interval_s;
	/* False if jobs were not read. */
	bool has_jobs;
	/* The largest first. */
	struct affected_job *jobs;
	size_t job_count;
	int64_t job_node_seconds;
};

/*
 * Sorts `events` and `runs`, and borrows from them: they must outlive the report. `runs` may be
 * null. Events from before the range give the true start of a drain that reaches into it.
 */
struct report report_create(struct time_range range, struct node_events *events,
			    struct job_runs *runs);
void report_free(struct report *report);

/* For report.c. Fills `total` and `groups` from `drains`. */
void report_group_drains(struct report *report);

#endif

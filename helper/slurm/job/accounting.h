/*
 * Reads node events and jobs from slurmdbd. Each call runs in a child process and returns by
 * `deadline_ms`, on the monotonic clock. It fails, and says so, on a cluster without slurmdbd.
 */
#ifndef IBGATE_SLURM_JOB_ACCOUNTING_H
#define IBGATE_SLURM_JOB_ACCOUNTING_H

#include <stdint.h>

#include "util/error.h"
#include "util/shared_arena.h"

/* The most events, or jobs, that one call returns. More is an error. */
constexpr size_t ACCOUNTING_RECORDS_MAX = 1000000;

/* A time during which a node was drained or down with one reason. */
struct node_event {
	const char *node;
	const char *reason;
	int64_t start_time_s;
	/* 0 while it lasts. */
	int64_t end_time_s;
};

/* One run of a job: a requeue starts another with the same id. */
struct job_run {
	uint32_t id;
	uint32_t node_count;
	uint32_t user_id;
	/* A host list. */
	const char *nodes;
	/* As sacct prints it: "NODE_FAIL". */
	const char *state;
	/* Stored when the run ends. It begins with the comments of the job's earlier runs. */
	const char *admin_comment;
	/* Each is 0 if it has not happened. */
	int64_t start_time_s;
	int64_t end_time_s;
};

/* In no particular order. Free `arena` whatever the result; it owns the items and strings. */
struct node_events {
	struct node_event *items;
	size_t count;
	struct shared_arena arena;
};

struct job_runs {
	struct job_run *items;
	size_t count;
	struct shared_arena arena;
};

/* "42", or "42_7" for one task of an array. */
struct job_selector {
	uint32_t id;
	bool has_array_task;
	uint32_t array_task_id;
};

struct time_range {
	int64_t start_time_s;
	int64_t end_time_s;
};

/* The events that overlap `range`, whoever caused them. Power saving alone is no event. */
bool accounting_read_events(struct time_range range, int64_t deadline_ms,
			    struct node_events *events, struct error *error);
/* The runs that ended within `range` and whose AdminComment contains `comment_part`. */
bool accounting_find_runs(struct time_range range, const char *comment_part, int64_t deadline_ms,
			  struct job_runs *runs, struct error *error);
/*
 * Every run of the job. As with sacct, the id of an array or of a heterogeneous job gives all its
 * parts. A job that slurmdbd does not have, or hides from this user, gives none.
 */
bool accounting_read_job(struct job_selector job, int64_t deadline_ms, struct job_runs *runs,
			 struct error *error);

#endif

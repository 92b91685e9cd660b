/*
 * libslurm exits on an invalid slurm.conf, blocks for a minute on a missing one and indefinitely on
 * a hung munged, so it runs only in a child process, under a deadline.
 */
#ifndef IBGATE_SLURM_REQUEST_H
#define IBGATE_SLURM_REQUEST_H

#include <slurm/slurm.h>

#include "slurm/node_status.h"
#include "util/child_process.h"
#include "util/lazy_library.h"

/* Slurm 26.05 takes a job as a step id. The macros with which it converts call libslurm directly.
 */
#ifdef slurm_load_job
#define TO_SLURM_JOB(id)                                             \
	({                                                           \
		slurm_step_id_t step_id = SLURM_STEP_ID_INITIALIZER; \
		step_id.job_id = (id);                               \
		step_id;                                             \
	})
#else
#define TO_SLURM_JOB(id) (id)
#endif

/* Runs `task` after slurm_init() on a copy of `context`, which is copied back in any case. */
bool request_run(child_task *task, void *context, size_t size, int64_t deadline_ms,
		 struct error *error);

/* The functions below are only for tasks. */

/* Like error_set_errno(), for the errno of a libslurm call. */
[[gnu::format(printf, 2, 3)]]
bool request_set_error(struct error *error, const char *format, ...);
/* Returns a value from min to max, inclusive. */
int64_t request_get_random(int64_t min, int64_t max);
/* Sleeps for a random time, to desynchronize nodes that failed together. */
void request_sleep_random(int64_t min_ms, int64_t max_ms);
/* libslurm has null for empty text. */
const char *string_or_empty(const char *text);

/* The controller's configuration, read once a task and never freed. Null on failure. */
const slurm_conf_t *request_get_config(struct error *error);
/* Free the result with slurm_free_partition_info_msg(). */
partition_info_msg_t *request_load_partitions(struct error *error);

/* The statuses point into the message. */
struct node_reply {
	node_info_msg_t *message;
	struct node_status *items;
	size_t count;
	int64_t now_s;
};

/* Frees and replaces `reply`, which may be zeroed. A null `name` loads every node. */
bool node_reply_load(struct node_reply *reply, const char *name, struct error *error);
/* Fills in the `partitions` of each node, for a reply that holds all nodes. */
void node_reply_set_partitions(struct node_reply *reply, partition_info_msg_t *partitions);
void node_reply_free(struct node_reply *reply);

#endif

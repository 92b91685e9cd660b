/* Reports faults to a job that ran on this node, and takes the job's action for a lost link. */
#ifndef IBGATE_SLURM_JOB_JOB_FAULT_H
#define IBGATE_SLURM_JOB_JOB_FAULT_H

#include <sys/types.h>

#include "config/fault_action.h"
#include "slurm/job/job_comment.h"
#include "util/error.h"

struct job_fault_request {
	uint32_t job_id;
	const char *node;
	/* To add to the AdminComment. */
	const struct job_note *notes;
	size_t note_count;
	/* Null for no action. Otherwise `lost_link` is the fault to tell the job's steps. */
	const struct fault_action *action;
	const char *lost_link;
};

/* Each member is valid as far as the request got. */
struct job_fault_result {
	/* The controller returned the job, so user_id is set. */
	bool is_known;
	uid_t user_id;
	/* The job has ended, is unknown, or runs on other nodes, so it cannot get a note. */
	bool is_gone;
	/* Its epilogs have yet to finish. */
	bool is_completing;
	bool has_notes;
	/* The action that this node completed, or null. It is "note" if the job cannot be requeued.
	 */
	const struct fault_action *action;
	/* Slurm holds this --requeue=expedite job unless one of its epilogs fails. */
	bool is_expediting;
};

/* Of all the job's nodes that call this with an action during one run of the job, one takes it. */
bool job_fault_send(const struct job_fault_request *request, int64_t deadline_ms,
		    struct job_fault_result *result, struct error *error);

#endif

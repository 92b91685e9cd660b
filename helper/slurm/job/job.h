/*
 * A prolog's requests about its job. job_id is SLURM_JOB_ID, also for an array task or a
 * heterogeneous component. `faults` is the drain reason without its prefix.
 */
#ifndef IBGATE_SLURM_JOB_JOB_H
#define IBGATE_SLURM_JOB_JOB_H

#include <stdint.h>

#include "util/error.h"

enum job_outcome {
	/* Back in the queue, unheld, by this node's request or another's. */
	JOB_OUTCOME_REQUEUED,
	/* It cannot be requeued (srun, salloc, --no-requeue), or had ended or left already. */
	JOB_OUTCOME_ENDED,
	/* It starts on this node. */
	JOB_OUTCOME_UNCHANGED,
};

/*
 * Call it after the drain, and before the prolog fails. Tells an srun or salloc user why, notes it
 * in the AdminComment, and requeues or cancels the job.
 */
bool job_reject(uint32_t job_id, const char *node, const char *faults, int64_t deadline_ms,
		enum job_outcome *outcome, struct error *error);
/*
 * After JOB_OUTCOME_ENDED: whether Slurm will launch nothing of the job on `node`. The prolog must
 * then succeed. Otherwise slurmd requeues a job that was cancelled or runs elsewhere, or retries
 * the cancellation every 15 s and drains the node as "Prolog error" each time.
 */
bool job_is_gone(uint32_t job_id, const char *node, int64_t deadline_ms);
/* For a job that starts on a failed node: tells an srun or salloc user, and adds a note. */
bool job_warn(uint32_t job_id, const char *node, const char *faults, int64_t deadline_ms,
	      struct error *error);
/* By the controller's clock. 0 if the job is pending again. */
bool job_get_start_time(uint32_t job_id, int64_t deadline_ms, int64_t *start_s,
			struct error *error);

#endif

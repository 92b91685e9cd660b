/*
 * What the requests about one job share. Each names the job by number: as a string, the number of
 * an array's last task stands for the whole array.
 */
#ifndef IBGATE_SLURM_JOB_JOB_REQUEST_H
#define IBGATE_SLURM_JOB_JOB_REQUEST_H

#include "slurm/job/job.h"
#include "slurm/job/job_comment.h"
#include "slurm/request.h"

/* The first member of an operation's own context. */
struct job_request {
	bool (*operation)(struct job_request *work, struct error *error);
	uint32_t id;
	const char *node;
	/* Set by job_request_requeue(). */
	enum job_outcome outcome;
	/* The latest reading. `job` points into `message`. */
	job_info_msg_t *message;
	const slurm_job_info_t *job;
};

/* request_run() of work->operation, on the context of `size` bytes that begins with `work`. */
bool job_request_run(struct job_request *work, size_t size, int64_t deadline_ms,
		     struct error *error);

/* The functions below are only for operations. */

/* On failure, errno is ESLURM_INVALID_JOB_ID if the controller does not know the job. */
bool job_request_read(struct job_request *work, struct error *error);
/* The rest need a reading. A note gets this node's name and the time of that reading. */
struct job_note job_request_create_note(const struct job_request *work, enum job_note_kind kind,
					const char *text);
/* Appends those that the AdminComment lacks, in one write that another node may overwrite. */
bool job_request_write_notes(const struct job_request *work, const struct job_note *notes,
			     size_t count, bool *has_written, struct error *error);
/* The same, repeated until a new reading has them. */
bool job_request_add_notes(struct job_request *work, const struct job_note *notes, size_t count,
			   struct error *error);
/* These apply to all components of a heterogeneous job. A job that has ended stays so. */
bool job_request_requeue(struct job_request *work, uint32_t flags, struct error *error);
bool job_request_signal(const struct job_request *work, int signal, uint16_t flags,
			struct error *error);
bool job_request_cancel(const struct job_request *work, struct error *error);

uint32_t job_get_id(const slurm_job_info_t *job);
bool job_is_in_state(const slurm_job_info_t *job, enum job_states state);
bool job_has_ended(const slurm_job_info_t *job);
bool job_runs_elsewhere(const struct job_request *work);
bool job_can_requeue(const slurm_job_info_t *job);
bool job_has_other_nodes(const slurm_job_info_t *job);
uint32_t job_get_leader_id(const slurm_job_info_t *job);

#endif

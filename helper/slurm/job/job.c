#include "slurm/job/job.h"

#include "slurm/job/job_request.h"

/* Slurm 22.05 has no such setting. */
#ifndef PROLOG_FLAG_FORCE_REQUEUE_ON_FAIL
#define PROLOG_FLAG_FORCE_REQUEUE_ON_FAIL 0
#endif

struct prolog_task {
	struct job_request work;
	const char *faults;
	bool is_gone;
	int64_t start_s;
};

/* The message reaches only srun and salloc, since no batch step runs yet. */
static bool report_faults(struct job_request *work, enum job_note_kind kind,
			  const char *consequence, struct error *error)
{
	const char *faults = ((struct prolog_task *)work)->faults;
	const struct job_note note = job_request_create_note(work, kind, faults);
	char message[sizeof(note)];

	TEXT_SET(message, "ibgate: %s has an InfiniBand fault, %s: %s", work->node, consequence,
		 faults);
	if (!work->job->batch_flag)
		LIBSLURM(slurm_notify_job)(TO_SLURM_JOB(job_get_leader_id(work->job)),
					   text_sanitize(message));
	return job_request_add_notes(work, &note, 1, error);
}

/* PrologFlags, or 0 if the request fails. */
static unsigned get_prolog_flags(void)
{
	const slurm_conf_t *conf = request_get_config(&(struct error){});

	return conf ? conf->prolog_flags : 0;
}

/* Whether the controller launches nothing of the job until this node's prolog has ended. */
static bool launch_waits_for_prolog(const slurm_job_info_t *job)
{
	const unsigned needed = PROLOG_FLAG_ALLOC | (job->batch_flag ? PROLOG_FLAG_DEFER_BATCH : 0);

	return (get_prolog_flags() & (needed | PROLOG_FLAG_NOHOLD)) == needed;
}

static bool reject_job(struct job_request *work, struct error *error)
{
	if (!job_request_read(work, error))
		return false;
	if (job_has_ended(work->job) || job_runs_elsewhere(work))
		return true;
	/* The note precedes the accounting record. Its failure must not stop the rejection. */
	if (!report_faults(work, JOB_NOTE_REJECTED, "so the job cannot start there", error) &&
	    !job_request_read(work, error))
		return false;
	if (job_can_requeue(work->job))
		return job_request_requeue(work, 0, error);
	/* ForceRequeueOnFail overrides --no-requeue, for a requeue that names a failed launch. */
	if (work->job->batch_flag && (get_prolog_flags() & PROLOG_FLAG_FORCE_REQUEUE_ON_FAIL))
		return job_request_requeue(work, JOB_LAUNCH_FAILED, error);
	/*
	 * slurmd cancels a job whose prolog failed. But a script has begun by then, and the failure
	 * drains the node regardless of max_drained: see job_is_gone().
	 */
	if (work->job->batch_flag || launch_waits_for_prolog(work->job))
		return job_request_cancel(work, error);
	return true;
}

static bool read_is_gone(struct job_request *work, struct error *error)
{
	if (!job_request_read(work, error))
		return false;
	/* A prolog cancels no requeueable job, so slurmd already knows that this one ended. */
	((struct prolog_task *)work)->is_gone =
		job_runs_elsewhere(work) ||
		(job_has_ended(work->job) &&
		 (job_can_requeue(work->job) || launch_waits_for_prolog(work->job)));
	return true;
}

static bool warn_job(struct job_request *work, struct error *error)
{
	return job_request_read(work, error) &&
	       (job_has_ended(work->job) || job_runs_elsewhere(work) ||
		report_faults(work, JOB_NOTE_STARTED, "and the job starts there all the same",
			      error));
}

static bool read_start_time(struct job_request *work, struct error *error)
{
	if (!job_request_read(work, error))
		return false;
	if (!job_is_in_state(work->job, JOB_PENDING))
		((struct prolog_task *)work)->start_s = work->job->start_time;
	return true;
}

bool job_reject(uint32_t job_id, const char *node, const char *faults, int64_t deadline_ms,
		enum job_outcome *outcome, struct error *error)
{
	struct prolog_task task = { { reject_job, job_id, node, JOB_OUTCOME_ENDED }, faults };
	bool ok = job_request_run(&task.work, sizeof(task), deadline_ms, error);

	*outcome = task.work.outcome;
	return ok;
}

bool job_is_gone(uint32_t job_id, const char *node, int64_t deadline_ms)
{
	struct prolog_task task = { { read_is_gone, job_id, node } };
	struct error ignored;

	return job_request_run(&task.work, sizeof(task), deadline_ms, &ignored) && task.is_gone;
}

bool job_warn(uint32_t job_id, const char *node, const char *faults, int64_t deadline_ms,
	      struct error *error)
{
	struct prolog_task task = { { warn_job, job_id, node }, faults };

	return job_request_run(&task.work, sizeof(task), deadline_ms, error);
}

bool job_get_start_time(uint32_t job_id, int64_t deadline_ms, int64_t *start_s, struct error *error)
{
	struct prolog_task task = { { read_start_time, job_id } };
	bool ok = job_request_run(&task.work, sizeof(task), deadline_ms, error);

	*start_s = task.start_s;
	return ok;
}

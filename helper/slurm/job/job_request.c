#include "slurm/job/job_request.h"

#include <errno.h>
#include <signal.h>
#include <slurm/slurm_errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/hostlist.h"

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
#define JOB_ID(job) ((job)->step_id.job_id)
#else
#define JOB_ID(job) ((job)->job_id)
#endif

constexpr int WRITES_MAX = 8;
/* Longer than another node takes from reading the job to writing it. */
constexpr int VERIFY_DELAY_MIN_MS = 60;
constexpr int VERIFY_DELAY_MAX_MS = 200;
constexpr int CANCEL_DELAY_MS = 500;

static void free_job(struct job_request *work)
{
	if (work->message)
		LIBSLURM(slurm_free_job_info_msg)(work->message);
	work->message = nullptr;
}

/* For an array or a heterogeneous job, the response may hold its other parts too. */
bool job_request_read(struct job_request *work, struct error *error)
{
	free_job(work);
	if (LIBSLURM(slurm_load_job)(&work->message, TO_SLURM_JOB(work->id),
				     SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS)
		return request_set_error(error, "cannot read job %u", work->id);
	for (size_t i = 0; i < work->message->record_count; i++) {
		work->job = &work->message->job_array[i];
		if (JOB_ID(work->job) == work->id)
			return true;
	}
	errno = ESLURM_INVALID_JOB_ID;
	return request_set_error(error, "cannot read job %u", work->id);
}

bool job_is_in_state(const slurm_job_info_t *job, enum job_states state)
{
	return (job->job_state & JOB_STATE_BASE) == state;
}

bool job_has_ended(const slurm_job_info_t *job)
{
	return (job->job_state & JOB_STATE_BASE) > JOB_SUSPENDED;
}

/* A prolog may outlive the allocation, as when the node is set DOWN while it waits for a port. */
bool job_runs_elsewhere(const struct job_request *work)
{
	return (job_is_in_state(work->job, JOB_RUNNING) ||
		job_is_in_state(work->job, JOB_SUSPENDED)) &&
	       hostlist_excludes(string_or_empty(work->job->nodes), work->node);
}

bool job_can_requeue(const slurm_job_info_t *job)
{
	return job->batch_flag && job->requeue;
}

bool job_has_other_nodes(const slurm_job_info_t *job)
{
	return job->het_job_id || strpbrk(string_or_empty(job->nodes), ",[");
}

/* Only the first component of a heterogeneous job takes a requeue or a cancel, for all of them. */
uint32_t job_get_leader_id(const slurm_job_info_t *job)
{
	return job->het_job_id ? job->het_job_id : JOB_ID(job);
}

uint32_t job_get_id(const slurm_job_info_t *job)
{
	return JOB_ID(job);
}

struct job_note job_request_create_note(const struct job_request *work, enum job_note_kind kind,
					const char *text)
{
	struct job_note note = { kind, .time_s = work->message->last_update };

	TEXT_SET(note.node, "%s", work->node);
	TEXT_SET(note.text, "%s", text);
	return note;
}

static char *append_notes(const char *comment, const struct job_note *notes, size_t count)
{
	char *result = xstrdup(comment);

	for (size_t i = 0; i < count; i++) {
		char *longer = job_comment_append(result, &notes[i]);

		free(result);
		result = longer;
	}
	return result;
}

bool job_request_write_notes(const struct job_request *work, const struct job_note *notes,
			     size_t count, bool *has_written, struct error *error)
{
	const char *comment = string_or_empty(work->job->admin_comment);
	job_desc_msg_t update;

	LIBSLURM(slurm_init_job_desc_msg)(&update);
	JOB_ID(&update) = work->id;
	update.admin_comment = append_notes(comment, notes, count);
	*has_written = strcmp(comment, update.admin_comment) != 0;
	bool ok = !*has_written || LIBSLURM(slurm_update_job)(&update) == SLURM_SUCCESS ||
		  request_set_error(error, "cannot update job %u", work->id);

	free(update.admin_comment);
	return ok;
}

/* Slurm cannot append, and the job's other nodes may write too: write, then read back. */
bool job_request_add_notes(struct job_request *work, const struct job_note *notes, size_t count,
			   struct error *error)
{
	for (int i = 0; i < WRITES_MAX; i++) {
		bool has_written;

		if (!job_request_write_notes(work, notes, count, &has_written, error))
			return false;
		if (!has_written || !job_has_other_nodes(work->job))
			return true;
		request_sleep_random(VERIFY_DELAY_MIN_MS, VERIFY_DELAY_MAX_MS);
		if (!job_request_read(work, error))
			return false;
	}
	return error_set(error, "other nodes overwrote the AdminComment of job %u %d times",
			 work->id, WRITES_MAX);
}

/* Without JOB_RUNNING, this would revive a job that was cancelled during the prolog. */
bool job_request_requeue(struct job_request *work, uint32_t flags, struct error *error)
{
	if (LIBSLURM(slurm_requeue)(TO_SLURM_JOB(job_get_leader_id(work->job)),
				    JOB_RUNNING | flags) != SLURM_SUCCESS &&
	    errno != ESLURM_JOB_PENDING)
		return request_set_error(error, "cannot requeue job %u", work->id);
	if (!job_request_read(work, error))
		return false;
	work->outcome =
		job_is_in_state(work->job, JOB_PENDING) ? JOB_OUTCOME_REQUEUED : JOB_OUTCOME_ENDED;
	return true;
}

/* slurm_kill_job() sends the number as a string, so an array task needs its full name. */
bool job_request_signal(const struct job_request *work, int signal, uint16_t flags,
			struct error *error)
{
	const slurm_job_info_t *job = work->job;
	char name[32];

	if (job->array_job_id)
		TEXT_SET(name, "%u_%u", job->array_job_id, job->array_task_id);
	else
		TEXT_SET(name, "%u", job_get_leader_id(job));
	return LIBSLURM(slurm_kill_job2)(name, (uint16_t)signal, flags, nullptr) == SLURM_SUCCESS ||
	       errno == ESLURM_ALREADY_DONE ||
	       request_set_error(error, "cannot send signal %d to job %s", signal, name);
}

bool job_request_cancel(const struct job_request *work, struct error *error)
{
	/* The message and the cancellation are separate RPCs, and srun exits on the second. */
	if (!work->job->batch_flag)
		request_sleep_random(CANCEL_DELAY_MS, CANCEL_DELAY_MS);
	return job_request_signal(work, SIGKILL, 0, error);
}

static bool run_operation(void *context, struct error *error)
{
	struct job_request *work = context;
	bool ok = work->operation(work, error);

	free_job(work);
	return ok;
}

bool job_request_run(struct job_request *work, size_t size, int64_t deadline_ms,
		     struct error *error)
{
	return request_run(run_operation, work, size, deadline_ms, error);
}

#include "slurm/job/job_fault.h"

#include <errno.h>
#include <slurm/slurm_errno.h>
#include <string.h>
#include <sys/param.h>

#include "slurm/job/job_request.h"
#include "util/clock.h"

/* New in Slurm 25.11. */
#ifndef EXPEDITED_REQUEUE
#define EXPEDITED_REQUEUE 0
#endif

/* The delay must exceed the time from any other node's read of the job to its write. */
constexpr int ELECTION_DELAY_MIN_MS = 250;
constexpr int ELECTION_DELAY_MAX_MS = 3000;
constexpr int ELECTION_DELAY_PER_REQUEST_MS = 4;

struct fault_task {
	struct job_request work;
	struct job_fault_request request;
	struct job_fault_result result;
};

static bool find_action_note(const slurm_job_info_t *job, struct job_note *note)
{
	const char *cursor = string_or_empty(job->admin_comment);

	while (job_comment_parse_next(&cursor, note))
		if (note->kind == JOB_NOTE_ACTION && note->run == job->restart_cnt + 1U)
			return true;
	return false;
}

static bool write_action_note(const struct job_request *work, const struct fault_action *action,
			      struct error *error)
{
	struct job_note note = job_request_create_note(work, JOB_NOTE_ACTION, action->name);

	note.run = work->job->restart_cnt + 1U;
	return job_request_write_notes(work, &note, 1, &(bool){}, error);
}

/*
 * Fischer's mutual exclusion, since Slurm has no compare-and-swap: a node that finds no action note
 * writes its own, waits until every competing write has arrived, and wins if its note is still
 * there.
 */
static bool run_election(struct job_request *work, const struct fault_action *action, bool *has_won,
			 struct error *error)
{
	for (;;) {
		const int64_t start_ms = clock_get_monotonic_ms();
		struct job_note note;

		if (!job_request_read(work, error))
			return false;
		if (!job_is_in_state(work->job, JOB_RUNNING) &&
		    !job_is_in_state(work->job, JOB_SUSPENDED))
			return true;
		if (find_action_note(work->job, &note)) {
			*has_won = strcmp(note.node, work->node) == 0;
			return true;
		}
		if (!write_action_note(work, action, error))
			return false;
		int64_t delay_ms =
			(clock_get_monotonic_ms() - start_ms) * ELECTION_DELAY_PER_REQUEST_MS;

		delay_ms = MIN(MAX(delay_ms, ELECTION_DELAY_MIN_MS), ELECTION_DELAY_MAX_MS);
		if (job_has_other_nodes(work->job))
			request_sleep_random(delay_ms, delay_ms);
	}
}

/* slurmstepd writes it to a batch job's standard error, and srun or salloc to its own. */
static void notify_steps(const struct fault_task *task, const struct fault_action *action)
{
	char message[sizeof(struct job_note)];

	TEXT_SET(message, "ibgate: %s lost an InfiniBand link: %s; action: %s", task->work.node,
		 task->request.lost_link, action->name);
	LIBSLURM(slurm_notify_job)(TO_SLURM_JOB(task->work.id), text_sanitize(message));
}

static bool send_action(struct job_request *work, const struct fault_action *action,
			struct error *error)
{
	switch (action->kind) {
	case FAULT_ACTION_SIGNAL:
		/* To the script alone, as with --signal=B:NAME. */
		return job_request_signal(work, action->signal,
					  work->job->batch_flag ? KILL_JOB_BATCH : 0, error);
	case FAULT_ACTION_REQUEUE:
		return job_request_requeue(work, 0, error);
	case FAULT_ACTION_CANCEL:
		return job_request_cancel(work, error);
	default:
		return true;
	}
}

static bool take_action(struct fault_task *task, struct error *error)
{
	const struct fault_action *action = task->request.action;
	struct job_request *work = &task->work;
	bool has_won = false;

	if (action->kind == FAULT_ACTION_REQUEUE && !job_can_requeue(work->job))
		action = fault_action_find("note");
	work->id = job_get_leader_id(work->job);
	if (!run_election(work, action, &has_won, error))
		return false;
	if (!has_won)
		return true;
	notify_steps(task, action);
	if (!send_action(work, action, error))
		return false;
	task->result.action = action;
	return true;
}

/* The job failed before the fault was detected. Its other epilogs then find it pending. */
static bool requeue_if_failed(struct fault_task *task, struct error *error)
{
	const struct fault_action *action = task->request.action;
	const slurm_job_info_t *job = task->work.job;

	if (!action || action->kind != FAULT_ACTION_REQUEUE || !job_can_requeue(job) ||
	    !job_is_in_state(job, JOB_FAILED) || !(job->job_state & JOB_COMPLETING))
		return true;
	if (LIBSLURM(slurm_requeue)(TO_SLURM_JOB(job_get_leader_id(job)), 0) != SLURM_SUCCESS)
		return errno == ESLURM_JOB_PENDING ||
		       request_set_error(error, "cannot requeue job %u", task->work.id);
	task->result.action = action;
	return true;
}

static bool report_faults(struct job_request *work, struct error *error)
{
	struct fault_task *task = (struct fault_task *)work;
	struct job_fault_result *result = &task->result;

	if (!job_request_read(work, error)) {
		result->is_gone = errno == ESLURM_INVALID_JOB_ID;
		return result->is_gone;
	}
	result->is_known = true;
	result->user_id = work->job->user_id;
	/* Not JOB_EXPEDITING, which is set only after the epilogs. */
	result->is_expediting = (work->job->bitflags & EXPEDITED_REQUEUE) &&
				!job_is_in_state(work->job, JOB_COMPLETE) &&
				!job_is_in_state(work->job, JOB_CANCELLED);
	result->is_completing = work->job->job_state & JOB_COMPLETING;
	result->is_gone = job_has_ended(work->job) || job_runs_elsewhere(work);
	if (result->is_gone)
		return requeue_if_failed(task, error);
	/* The notes precede the accounting record. Their failure must not stop the action. */
	result->has_notes =
		job_request_add_notes(work, task->request.notes, task->request.note_count, error);
	if (task->request.action && (!job_request_read(work, error) || !take_action(task, error)))
		return false;
	return result->has_notes;
}

bool job_fault_send(const struct job_fault_request *request, int64_t deadline_ms,
		    struct job_fault_result *result, struct error *error)
{
	struct fault_task task = { { report_faults, request->job_id, request->node }, *request };
	bool ok = job_request_run(&task.work, sizeof(task), deadline_ms, error);

	*result = task.result;
	return ok;
}

#include "slurm/job/job_runs.h"

#include <errno.h>
#include <slurm/slurm_errno.h>

#include "slurm/job/job_request.h"

struct runs_request {
	struct job_selector selector;
	struct job_runs runs;
};

static bool add_run(struct job_runs *runs, const slurm_job_info_t *job)
{
	/* A pending job has an estimated start, and a running one an estimated end. */
	struct job_run run = {
		.id = job_get_id(job),
		.node_count = job->num_nodes,
		.user_id = job->user_id,
		.nodes = string_or_empty(job->nodes),
		.state = "",
		.admin_comment = string_or_empty(job->admin_comment),
		.start_time_s = job_is_in_state(job, JOB_PENDING) ? 0 : job->start_time,
		.end_time_s = job_has_ended(job) ? job->end_time : 0,
	};

	if (runs->count == ACCOUNTING_RECORDS_MAX ||
	    !shared_arena_copy_string(&runs->arena, &run.nodes) ||
	    !shared_arena_copy_string(&runs->arena, &run.admin_comment))
		return false;
	runs->items[runs->count++] = run;
	return true;
}

static bool read_runs(void *context, struct error *error)
{
	struct runs_request *request = context;
	const struct job_selector selector = request->selector;
	job_info_msg_t *message;
	bool ok = true;

	if (LIBSLURM(slurm_load_job)(&message, TO_SLURM_JOB(selector.id), SHOW_ALL | SHOW_LOCAL) !=
	    SLURM_SUCCESS)
		return errno == ESLURM_INVALID_JOB_ID ||
		       request_set_error(error, "cannot read job %u", selector.id);
	for (size_t i = 0; ok && i < message->record_count; i++)
		if (!selector.has_array_task ||
		    message->job_array[i].array_task_id == selector.array_task_id)
			ok = add_run(&request->runs, &message->job_array[i]);
	LIBSLURM(slurm_free_job_info_msg)(message);
	return ok || error_set(error, "the records of job %u exceed %zu bytes", selector.id,
			       SHARED_ARENA_SIZE);
}

bool controller_read_job(struct job_selector job, int64_t deadline_ms, struct job_runs *runs,
			 struct error *error)
{
	struct shared_arena arena =
		shared_arena_create(ACCOUNTING_RECORDS_MAX * sizeof(*runs->items));
	struct runs_request request = { job, { (struct job_run *)arena.memory, 0, arena } };
	bool ok = request_run(read_runs, &request, sizeof(request), deadline_ms, error);

	*runs = request.runs;
	return ok;
}

#include "slurm/job/accounting.h"

#include <slurm/slurmdb.h>
#include <string.h>
#include <sys/param.h>

#include "slurm/request.h"
#include "util/string_util.h"
#include "util/units.h"

/* libslurm's typedef for it changed in 23.11. */
typedef struct xlist slurm_list;

/* The number of jobs to aim for in one request, and the factor by which its time may grow. */
constexpr int SLICE_JOB_COUNT = 50000;
constexpr int SLICE_GROWTH_MAX = 8;

static const struct {
	uint32_t state;
	const char *name;
} final_states[] = {
	{ JOB_COMPLETE, "COMPLETED" },  { JOB_CANCELLED, "CANCELLED" },
	{ JOB_FAILED, "FAILED" },       { JOB_TIMEOUT, "TIMEOUT" },
	{ JOB_NODE_FAIL, "NODE_FAIL" }, { JOB_PREEMPTED, "PREEMPTED" },
	{ JOB_BOOT_FAIL, "BOOT_FAIL" }, { JOB_DEADLINE, "DEADLINE" },
	{ JOB_OOM, "OUT_OF_MEMORY" },   { JOB_REQUEUE, "REQUEUED" },
	{ JOB_RESIZING, "RESIZING" },
};

/* Copied to the child and back. */
struct query {
	struct time_range range;
	const char *comment_part;
	struct job_selector job;
	struct shared_arena arena;
	size_t count;
	/* Valid in the child only, and released by its exit. */
	void *connection;
	slurm_list *cluster_list;
	int last_job_count;
};

static slurm_list *create_list_of(void *item)
{
	slurm_list *list = slurm_list_create(nullptr);

	slurm_list_append(list, item);
	return list;
}

static bool connect_to_slurmdbd(struct query *query, struct error *error)
{
	slurm_conf_t *conf;

	if (slurm_load_ctl_conf(0, &conf) != SLURM_SUCCESS)
		return request_set_error(error, "cannot read Slurm's configuration");
	if (!strstr(string_or_empty(conf->accounting_storage_type), "slurmdbd"))
		return error_set(error,
				 "this cluster has no slurmdbd: AccountingStorageType is not "
				 "accounting_storage/slurmdbd");
	/* One slurmdbd may serve several clusters, with the same node names and job ids. */
	query->cluster_list = create_list_of(conf->cluster_name);
	query->connection = slurmdb_connection_get(nullptr);
	return query->connection || request_set_error(error, "cannot connect to slurmdbd");
}

static bool set_limit_error(struct error *error)
{
	return error_set(
		error, "slurmdbd returned more than %zu records or %zu bytes; query a shorter time",
		ACCOUNTING_RECORDS_MAX, SHARED_ARENA_SIZE);
}

static bool add_event(struct query *query, const slurmdb_event_rec_t *record)
{
	struct node_event event = { string_or_empty(record->node_name),
				    string_or_empty(record->reason), record->period_start,
				    record->period_end };

	if (query->count == ACCOUNTING_RECORDS_MAX ||
	    !shared_arena_copy_string(&query->arena, &event.node) ||
	    !shared_arena_copy_string(&query->arena, &event.reason))
		return false;
	((struct node_event *)query->arena.memory)[query->count++] = event;
	return true;
}

static bool is_out_of_service(uint32_t node_state)
{
	return (node_state & (NODE_STATE_DRAIN | NODE_STATE_FAIL)) ||
	       (node_state & NODE_STATE_BASE) == NODE_STATE_DOWN;
}

static bool read_events_task(void *context, struct error *error)
{
	struct query *query = context;
	slurmdb_event_cond_t condition = {
		.event_type = SLURMDB_EVENT_NODE,
		.period_start = query->range.start_time_s,
		/* slurmdbd leaves out an event that starts in this second. */
		.period_end = query->range.end_time_s + 1,
	};

	if (!connect_to_slurmdbd(query, error))
		return false;
	condition.cluster_list = query->cluster_list;

	slurm_list *records = slurmdb_events_get(query->connection, &condition);

	if (!records)
		return request_set_error(error, "cannot read node events from slurmdbd");
	for (const slurmdb_event_rec_t *record; (record = slurm_list_pop(records));)
		if (is_out_of_service(record->state) && !add_event(query, record))
			return set_limit_error(error);
	return true;
}

/* A string constant has the same address in the parent. */
static const char *get_state_name(const slurmdb_job_rec_t *record)
{
	for (size_t i = 0; i < ARRAY_SIZE(final_states); i++)
		if (record->state == final_states[i].state)
			return final_states[i].name;
	return record->start ? "RUNNING" : "PENDING";
}

static bool add_run(struct query *query, const slurmdb_job_rec_t *record)
{
	struct job_run run = {
		.id = record->jobid,
		.node_count = record->alloc_nodes,
		.user_id = record->uid,
		.nodes = string_or_empty(record->nodes),
		.state = get_state_name(record),
		.admin_comment = string_or_empty(record->admin_comment),
		.start_time_s = record->start,
		.end_time_s = record->end,
	};

	if (!strstr(run.admin_comment, query->comment_part))
		return true;
	if (query->count == ACCOUNTING_RECORDS_MAX ||
	    !shared_arena_copy_string(&query->arena, &run.nodes) ||
	    !shared_arena_copy_string(&query->arena, &run.admin_comment))
		return false;
	((struct job_run *)query->arena.memory)[query->count++] = run;
	return true;
}

static bool query_runs(struct query *query, slurmdb_job_cond_t *condition, struct error *error)
{
	slurm_list *records = slurmdb_jobs_get(query->connection, condition);
	bool ok = true;

	if (!records)
		return request_set_error(error, "cannot read jobs from slurmdbd");

	query->last_job_count = slurm_list_count(records);

	auto iterator = slurm_list_iterator_create(records);

	for (const slurmdb_job_rec_t *record; ok && (record = slurm_list_next(iterator));)
		ok = add_run(query, record) || set_limit_error(error);
	slurm_list_destroy(records);
	return ok;
}

static slurmdb_job_cond_t create_job_condition(const struct query *query)
{
	return (slurmdb_job_cond_t){
		.cluster_list = query->cluster_list,
		.db_flags = SLURMDB_JOB_FLAG_NOTSET,
		.flags = JOBCOND_FLAG_DUP | JOBCOND_FLAG_NO_STEP | JOBCOND_FLAG_NO_TRUNC,
	};
}

static slurm_list *list_final_states(void)
{
	slurm_list *list = slurm_list_create(nullptr);

	for (size_t i = 0; i < ARRAY_SIZE(final_states); i++)
		slurm_list_append(list, xasprintf("%u", final_states[i].state));
	return list;
}

/*
 * slurmdbd cannot filter by AdminComment, so every job is read, in slices of time that bound memory
 * on both sides. A request costs about 90 ms however small it is, so the slices adapt to the
 * density of jobs. With final states in the condition slurmdbd selects by end time, with inclusive
 * bounds.
 */
static bool find_runs_task(void *context, struct error *error)
{
	struct query *query = context;
	int64_t slice_s = DAY_S;

	if (!connect_to_slurmdbd(query, error))
		return false;

	slurmdb_job_cond_t condition = create_job_condition(query);

	condition.state_list = list_final_states();
	for (condition.usage_end = query->range.end_time_s;
	     condition.usage_end >= query->range.start_time_s;
	     condition.usage_end = condition.usage_start - 1) {
		condition.usage_start =
			MAX(condition.usage_end - slice_s + 1, query->range.start_time_s);
		if (!query_runs(query, &condition, error))
			return false;
		slice_s =
			MAX(slice_s * SLICE_JOB_COUNT /
				    MAX(query->last_job_count, SLICE_JOB_COUNT / SLICE_GROWTH_MAX),
			    HOUR_S);
	}
	return true;
}

static bool read_job_task(void *context, struct error *error)
{
	struct query *query = context;
	slurm_selected_step_t step = {
		.array_task_id = query->job.has_array_task ? query->job.array_task_id : NO_VAL,
		.het_job_offset = NO_VAL,
		.step_id = { .job_id = query->job.id, .step_id = NO_VAL, .step_het_comp = NO_VAL },
	};

	if (!connect_to_slurmdbd(query, error))
		return false;

	slurmdb_job_cond_t condition = create_job_condition(query);

	condition.step_list = create_list_of(&step);
	return query_runs(query, &condition, error);
}

bool accounting_read_events(struct time_range range, int64_t deadline_ms,
			    struct node_events *events, struct error *error)
{
	struct query query = {
		.range = range,
		.arena = shared_arena_create(ACCOUNTING_RECORDS_MAX * sizeof(*events->items)),
	};
	const bool ok = request_run(read_events_task, &query, sizeof(query), deadline_ms, error);

	*events = (struct node_events){ (void *)query.arena.memory, query.count, query.arena };
	return ok;
}

static bool read_runs(child_task *task, struct query query, int64_t deadline_ms,
		      struct job_runs *runs, struct error *error)
{
	query.arena = shared_arena_create(ACCOUNTING_RECORDS_MAX * sizeof(*runs->items));

	const bool ok = request_run(task, &query, sizeof(query), deadline_ms, error);

	*runs = (struct job_runs){ (void *)query.arena.memory, query.count, query.arena };
	return ok;
}

bool accounting_find_runs(struct time_range range, const char *comment_part, int64_t deadline_ms,
			  struct job_runs *runs, struct error *error)
{
	return read_runs(find_runs_task, (struct query){ range, comment_part }, deadline_ms, runs,
			 error);
}

bool accounting_read_job(struct job_selector job, int64_t deadline_ms, struct job_runs *runs,
			 struct error *error)
{
	return read_runs(read_job_task, (struct query){ .comment_part = "", .job = job },
			 deadline_ms, runs, error);
}

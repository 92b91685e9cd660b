#include "gate/job_faults.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "actions/notify.h"
#include "gate/job_record.h"
#include "slurm/job/job_fault.h"
#include "util/child_process.h"
#include "util/clock.h"
#include "util/user.h"

constexpr int REQUESTS_TIMEOUT_MS = 10000;
/* The part of the run's deadline that the requests leave for its end. */
constexpr int CLEANUP_RESERVE_MS = 1000;
constexpr int USER_LOOKUP_TIMEOUT_MS = 1000;

struct fault_report {
	const struct run *run;
	struct log_source source;
	int64_t deadline_ms;
	struct job_record record;
	/* The faults that record.known_faults lacked. */
	struct findings new_faults;
	struct job_fault_result result;
};

static const struct history *get_history(const struct run *run)
{
	return &run->node_check.state->history;
}

static struct fault_report create_report(const struct run *run, uint32_t job)
{
	return (struct fault_report){
		run,
		{ run->source.node, run->source.command, job },
		MIN(clock_get_monotonic_ms() + REQUESTS_TIMEOUT_MS,
		    run->outcome->deadline_ms - CLEANUP_RESERVE_MS),
	};
}

/* Other warnings, such as a moved cable, do not affect a job's traffic. */
static bool affects_jobs(const struct finding *finding)
{
	return finding->source == FINDING_SOURCE_CURRENT &&
	       (finding->severity == SEVERITY_FAILURE ||
		(finding->severity == SEVERITY_WARNING &&
		 finding_get_kind(finding->code)->severity == SEVERITY_FAILURE));
}

static const struct finding *find_lost_link(const struct run *run, const char *port)
{
	const struct findings *findings = run_get_findings(run);

	for (const struct finding *finding = findings->items;
	     finding < findings->items + findings->count; finding++)
		if (finding->is_lost_link && affects_jobs(finding) &&
		    (!port || strcmp(finding->local.name, port) == 0))
			return finding;
	return nullptr;
}

/* A step ends inside the job's cgroup, which may hide a device from libibverbs but not from sysfs.
 */
static bool may_be_hidden_device(const struct run *run, const struct finding *finding)
{
	const struct snapshot *snapshot = run->node_check.snapshot;

	if (!run->after_step)
		return false;
	if (!snapshot || finding->code == FINDING_PORTS_MISSING)
		return true;
	FOR_EACH_NODE_PORT (port, snapshot) {
		const struct adapter *adapter = &snapshot->adapters[port->adapter];

		if (adapter->status == ADAPTER_UNUSABLE &&
		    (strcmp(port->name, finding->local.name) == 0 ||
		     strcmp(adapter->name, finding->local.name) == 0))
			return true;
	}
	return false;
}

/* Returns whether the fault is new. */
static bool add_known_fault(struct job_record *record, const struct finding *finding)
{
	char key[sizeof(struct finding_text)];

	TEXT_SET(key, "<%s %s %s>", finding->local.name, finding_get_kind(finding->code)->code,
		 severity_names[finding->severity]);
	if (strstr(record->known_faults, key))
		return false;
	TEXT_ADD(record->known_faults, "%s", key);
	return true;
}

static void collect_new_faults(struct fault_report *report)
{
	const struct run *run = report->run;
	const struct findings *current = run_get_findings(run);
	struct findings faults = {};

	for (size_t i = 0; i < current->count; i++)
		if (affects_jobs(&current->items[i]))
			findings_append(&faults, &current->items[i]);
	history_report_faults_since(get_history(run), report->record.start_s, report->source.job,
				    &faults);
	for (const struct finding *fault = faults.items; fault < faults.items + faults.count;
	     fault++) {
		bool is_implied = fault->source == FINDING_SOURCE_HISTORY &&
				  find_lost_link(run, fault->local.name);

		if (!may_be_hidden_device(run, fault) && add_known_fault(&report->record, fault) &&
		    !is_implied)
			findings_append(&report->new_faults, fault);
	}
	findings_free(&faults);
}

static struct job_note create_note(const struct run *run, const struct finding *fault)
{
	struct job_note note = { JOB_NOTE_RUNNING, .time_s = run->now.wall_time_s,
				 .severity = fault->severity };

	TEXT_SET(note.node, "%s", run->source.node);
	TEXT_SET(note.code, "%s", finding_get_kind(fault->code)->code);
	TEXT_SET(note.text, "%s", finding_format_headline(fault).text);
	/* A semicolon in a switch's name would separate two faults. */
	for (char *c = note.text; (c = strchr(c, ';'));)
		*c = '?';
	return note;
}

static bool send_report(struct fault_report *report, bool takes_action)
{
	const struct run *run = report->run;
	const struct finding *lost_link = find_lost_link(run, nullptr);
	const struct finding_text headline =
		lost_link ? finding_format_headline(lost_link) : (struct finding_text){};
	struct job_note *notes = xcalloc(report->new_faults.count + 1, sizeof(*notes));
	struct job_fault_request request = {
		report->source.job,       run->source.node,           notes,
		report->new_faults.count, .lost_link = headline.text,
	};
	struct error error;

	for (size_t i = 0; i < report->new_faults.count; i++)
		notes[i] = create_note(run, &report->new_faults.items[i]);
	if (takes_action)
		request.action = report->record.action ?: run->config.policy.on_job_fault;
	bool ok = job_fault_send(&request, report->deadline_ms, &report->result, &error);

	free(notes);
	if (!ok)
		log_event(&report->source, LOG_NOTICE, "job_not_told", "detail", error.message);
	if (report->result.action)
		log_event(&report->source, LOG_WARNING, "job_action", "action",
			  report->result.action->name, "link", headline.text);
	return ok;
}

struct user {
	uid_t id;
	char name[NAME_SIZE];
};

static bool read_user_name(void *context, struct error *)
{
	struct user *user = context;

	TEXT_SET(user->name, "%s", format_user(user->id).text);
	return true;
}

/* The name is the user's number if the directory service, which may use the lost link, is slow. */
static struct user get_job_user(const struct fault_report *report)
{
	if (!report->result.is_known)
		return (struct user){};
	struct user *shared = shared_alloc(sizeof(*shared));

	shared->id = report->result.user_id;
	TEXT_SET(shared->name, "%u", shared->id);
	child_run(read_user_name, shared,
		  MIN(clock_get_monotonic_ms() + USER_LOOKUP_TIMEOUT_MS, report->deadline_ms),
		  &(struct error){});
	const struct user user = *shared;

	shared_free(shared, sizeof(*shared));
	return user;
}

static void publish_faults(const struct fault_report *report)
{
	const struct run *run = report->run;
	const struct findings *faults = &report->new_faults;
	struct error error;

	if (faults->count == 0)
		return;
	for (size_t i = 0; i < faults->count; i++)
		log_event(&report->source, LOG_WARNING, "job_link_trouble", "link",
			  finding_format_headline(&faults->items[i]).text);
	if (!*run->config.policy.notify)
		return;
	const struct user user = get_job_user(report);
	const struct finding_text headline = finding_format_headline(faults->items);
	const struct notify_event event = {
		NOTIFY_JOB_FAULT, run->source.command,  run->source.node,   headline.text,
		faults,           run->now.wall_time_s, report->source.job, user.name,
	};

	if (!notify_run(run->config.policy.notify, &event, report->deadline_ms, &error))
		log_event(&report->source, LOG_ERR, "trouble", "detail", error.message);
}

/* The drain must come first, or a requeued job could be scheduled on this node again. */
static bool claim_action(const struct run *run, uint32_t job)
{
	const struct node_list *nodes = &run->executor.nodes;
	const bool is_closed = nodes->count > 0 && (drain_state_is_drained(&run->state) ||
						    node_is_closed(nodes->items));

	return run->config.policy.mode == MODE_DRAIN && is_closed &&
	       !run->executor.error.message[0] && find_lost_link(run, nullptr) &&
	       job_record_claim_action(run->source.node, job);
}

/* Leaves in report->new_faults those that were noted. The others are retried by the next run. */
static void report_to_running_job(struct fault_report *report)
{
	const char *node = report->source.node;
	const uint32_t job = report->source.job;

	if (!job_record_read(node, job, &report->record))
		return;
	collect_new_faults(report);
	const bool takes_action = claim_action(report->run, job);

	if (report->new_faults.count == 0 && !takes_action)
		return;
	if (!send_report(report, takes_action) && takes_action && !report->result.action)
		job_record_release_action(node, job);
	if (report->result.has_notes)
		job_record_write(node, job, &report->record);
	else
		findings_free(&report->new_faults);
	/* No epilog will remove the record. */
	if (report->result.is_gone && !report->result.is_completing)
		job_record_remove(node, job);
}

void run_record_job_start(const struct run *run)
{
	const struct findings *findings = run_get_findings(run);
	struct job_record record = { history_get_time(get_history(run), &run->now),
				     run->job_action };

	if (!run->source.job || run->executor.job_outcome != JOB_OUTCOME_UNCHANGED)
		return;
	/* The failures that the prolog has not noted are left for a later run. */
	const bool has_noted_failures = run->config.policy.mode == MODE_DRAIN ||
					run_get_condition(run) == CONDITION_LOST_LINK;

	for (size_t i = 0; i < findings->count; i++)
		if (affects_jobs(&findings->items[i]) &&
		    (findings->items[i].severity != SEVERITY_FAILURE || has_noted_failures))
			add_known_fault(&record, &findings->items[i]);
	/* A health check that overlapped with the epilog of an earlier run may have left one. */
	job_record_release_action(run->source.node, run->source.job);
	job_record_write(run->source.node, run->source.job, &record);
}

void run_report_to_running_jobs(const struct run *run)
{
	if (run->executor.error.message[0])
		return;
	struct job_ids jobs = job_records_list(run->source.node);
	struct fault_report *reports = xcalloc(jobs.count + 1, sizeof(*reports));

	for (size_t i = 0; i < jobs.count; i++) {
		reports[i] = create_report(run, jobs.items[i]);
		if (clock_get_remaining_ms(reports[i].deadline_ms) > 0)
			report_to_running_job(&reports[i]);
	}
	/* Last, so that a slow `notify` program delays no job's action. */
	for (size_t i = 0; i < jobs.count; i++) {
		publish_faults(&reports[i]);
		findings_free(&reports[i].new_faults);
	}
	free(reports);
	free(jobs.items);
}

void run_report_after_step(const struct run *run)
{
	struct fault_report report = create_report(run, run->source.job);

	report_to_running_job(&report);
	publish_faults(&report);
	findings_free(&report.new_faults);
}

/* For a job without a record. Returns 0 if the node has had no fault, or the start is unknown. */
static int64_t query_start_time_s(const struct fault_report *report)
{
	struct fault_report since_ever = { report->run, report->source, .record.start_s = 1 };
	struct error error;
	int64_t start_s = 0;

	collect_new_faults(&since_ever);
	if (since_ever.new_faults.count > 0 &&
	    !job_get_start_time(report->source.job, report->deadline_ms, &start_s, &error))
		log_event(&report->source, LOG_NOTICE, "job_not_told", "detail", error.message);
	findings_free(&since_ever.new_faults);
	return start_s ? history_from_wall(get_history(report->run), &report->run->now, start_s)
		       : 0;
}

/* An epilog has not read the node if the link is back, so this needs a request of its own. */
static bool is_node_drained(const struct fault_report *report)
{
	struct node_list nodes = {};
	const bool is_drained = nodes_read_one(report->source.node, report->deadline_ms, &nodes,
					       &(struct error){}) &&
				(nodes.items->flags & NODE_DRAIN);

	node_list_free(&nodes);
	return is_drained;
}

/*
 * Slurm holds a failed --requeue=expedite job unless an epilog fails, but that would drain a node
 * in service as "Epilog error". There the job gets an ordinary requeue. Returns whether to fail.
 */
static bool restart_expedited_job(const struct fault_report *report)
{
	const struct job_fault_request request = { report->source.job, report->source.node,
						   .action = fault_action_find("requeue"),
						   .lost_link = "" };
	struct job_fault_result result;
	struct error error;

	if (is_node_drained(report))
		return true;
	if (report->result.is_gone &&
	    !job_fault_send(&request, report->deadline_ms, &result, &error))
		log_event(&report->source, LOG_NOTICE, "job_not_told", "detail", error.message);
	return false;
}

bool run_report_to_ended_job(const struct run *run)
{
	const uint32_t job = run->source.job;
	struct fault_report report = create_report(run, job);

	if (!job)
		return false;
	const bool has_record = job_record_read(run->source.node, job, &report.record);
	const bool takes_action = has_record && claim_action(run, job);
	const bool has_lost_link = job_record_has_action_claim(run->source.node, job);

	job_record_remove(run->source.node, job);
	if (!has_record && !(report.record.start_s = query_start_time_s(&report)))
		return false;
	collect_new_faults(&report);
	if ((report.new_faults.count > 0 || has_lost_link) && send_report(&report, takes_action) &&
	    report.result.is_gone && report.new_faults.count > 0)
		log_event(&report.source, LOG_NOTICE, "job_not_told", "detail",
			  "the job has ended");
	const bool must_fail =
		has_lost_link && report.result.is_expediting && restart_expedited_job(&report);

	publish_faults(&report);
	findings_free(&report.new_faults);
	return must_fail;
}

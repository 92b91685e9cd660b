/* The report as JSON and as CSV. */
#include "drain/reason.h"
#include "output/csv.h"
#include "output/findings.h"
#include "report/output.h"
#include "report/tables.h"
#include "util/user.h"

static const char *const group_keys[GROUP_KIND_COUNT] = { "causes", "nodes", "ports", "switches" };

static double convert_to_hours(int64_t seconds)
{
	return (double)seconds / HOUR_S;
}

static struct reason_fault get_first_fault(const struct drain_record *drain)
{
	const char *cursor = reason_get_faults(drain->reason);
	struct reason_fault fault = {};

	reason_parse_next_fault(&cursor, &fault);
	return fault;
}

static json_t *group_to_json(const struct drain_group *group)
{
	return json_pack("{s:o, s:o, s:I, s:I, s:f, s:o, s:o, s:o}", "name",
			 json_from_text(group->name), "far_end", json_from_link_end(&group->peer),
			 "drain_count", (json_int_t)group->drain_count, "node_count",
			 (json_int_t)group->node_count, "node_hours",
			 convert_to_hours(group->drained_s), "last_drained",
			 json_from_time(group->last_start_time_s), "median_repair_seconds",
			 json_from_count(group->median_repair_s >= 0, group->median_repair_s),
			 "longest_repair_seconds",
			 json_from_count(group->longest_repair_s >= 0, group->longest_repair_s));
}

static json_t *drain_to_json(const struct drain_record *drain)
{
	const struct reason_fault fault = get_first_fault(drain);

	return json_pack("{s:o, s:o, s:o, s:f, s:s, s:o, s:o, s:b, s:o}", "node",
			 json_from_text(drain->node), "start", json_from_time(drain->start_time_s),
			 "end", json_from_time(drain->end_time_s), "node_hours",
			 convert_to_hours(drain->drained_s), "cause",
			 drain_cause_names[drain->cause], "port", json_from_text(fault.port),
			 "far_end", json_from_link_end(&fault.peer), "held", drain->was_held,
			 "reason", json_from_text(drain->reason));
}

static json_t *job_to_json(const struct affected_job *job)
{
	const struct job_run *run = job->run;

	return json_pack("{s:I, s:o, s:s, s:o, s:o, s:I, s:f, s:o}", "job", (json_int_t)run->id,
			 "user", json_from_text(format_user(run->user_id).text), "state",
			 run->state, "start", json_from_time(run->start_time_s), "end",
			 json_from_time(run->end_time_s), "node_count", (json_int_t)run->node_count,
			 "node_hours", convert_to_hours(job->node_seconds), "notes",
			 json_from_text(job->notes));
}

static json_t *timeline_to_json(const struct report *report)
{
	json_t *values = json_array();

	for (size_t i = 0; i < report->interval_count; i++)
		json_array_append_new(values, json_real(report->timeline[i]));
	return json_pack("{s:I, s:o}", "interval_seconds", (json_int_t)report->interval_s,
			 "node_hours", values);
}

static json_t *add_array(json_t *json, const char *key)
{
	json_t *array = json_array();

	json_object_set_new(json, key, array);
	return array;
}

void report_add_to_json(json_t *json, const struct report *report)
{
	json_object_set_new(json, "start", json_from_time(report->range.start_time_s));
	json_object_set_new(json, "end", json_from_time(report->range.end_time_s));
	json_object_set_new(json, "total", group_to_json(&report->total));
	for (enum group_kind kind = 0; kind < GROUP_KIND_COUNT; kind++) {
		json_t *groups = add_array(json, group_keys[kind]);

		for (size_t i = 0; i < report->groups[kind].count; i++)
			json_array_append_new(groups,
					      group_to_json(&report->groups[kind].items[i]));
	}
	json_object_set_new(json, "timeline", timeline_to_json(report));

	json_t *drains = add_array(json, "drains"), *jobs = add_array(json, "jobs");

	for (size_t i = 0; i < report->drain_count; i++)
		json_array_append_new(drains, drain_to_json(&report->drains[i]));
	for (size_t i = 0; i < report->job_count; i++)
		json_array_append_new(jobs, job_to_json(&report->jobs[i]));
	if (!report->has_jobs)
		json_object_set_new(json, "jobs", json_null());
}

static struct label format_optional_time(int64_t time_s)
{
	return time_s ? format_time(time_s) : (struct label){};
}

void report_print_drains_csv(FILE *out, const struct report *report)
{
	fputs("start,end,node_hours,cause,held,node,port,peer_port,reason\n", out);
	for (size_t i = 0; i < report->drain_count; i++) {
		const struct drain_record *drain = &report->drains[i];
		const struct reason_fault fault = get_first_fault(drain);

		fprintf(out, "%s,%s,%.3f,%s,%s,", format_time(drain->start_time_s).text,
			format_optional_time(drain->end_time_s).text,
			convert_to_hours(drain->drained_s), drain_cause_names[drain->cause],
			drain->was_held ? "yes" : "no");
		csv_print_row(out, (const char *const[]){ drain->node, fault.port,
							  link_end_format(&fault.peer).text,
							  drain->reason, nullptr });
	}
}

void report_print_jobs_csv(FILE *out, const struct report *report)
{
	fputs("job,start,end,node_count,node_hours,state,user,notes\n", out);
	for (size_t i = 0; i < report->job_count; i++) {
		const struct affected_job *job = &report->jobs[i];
		const struct job_run *run = job->run;

		fprintf(out, "%u,%s,%s,%u,%.3f,%s,", run->id,
			format_optional_time(run->start_time_s).text,
			format_time(run->end_time_s).text, run->node_count,
			convert_to_hours(job->node_seconds), run->state);
		csv_print_row(out, (const char *const[]){ format_user(run->user_id).text,
							  job->notes, nullptr });
	}
}

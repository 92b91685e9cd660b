#include "report/report.h"

#include <glib.h>

#include "slurm/node_status.h"
#include "util/units.h"

/* slurmdbd ends one event and starts the next in the same second, give or take its own delay. */
constexpr int EVENT_GAP_MAX_S = 1;
constexpr int TIMELINE_INTERVALS_MAX = 200;

static int compare_int64(int64_t a, int64_t b)
{
	return (a > b) - (a < b);
}

static int compare_events(const void *left, const void *right)
{
	const struct node_event *a = left, *b = right;

	return strverscmp(a->node, b->node) ?: compare_int64(a->start_time_s, b->start_time_s);
}

static bool continues_drain(const struct drain_record *drain, const struct node_event *event)
{
	return strcmp(drain->node, event->node) == 0 &&
	       (!drain->end_time_s || event->start_time_s <= drain->end_time_s + EVENT_GAP_MAX_S);
}

static int64_t get_overlap_s(const struct drain_record *drain, struct time_range range)
{
	const int64_t end_time_s = MIN(drain->end_time_s ?: INT64_MAX, range.end_time_s);

	return end_time_s - MAX(drain->start_time_s, range.start_time_s);
}

static void add_drain(struct report *report, struct drain_record drain)
{
	drain.drained_s = get_overlap_s(&drain, report->range);
	if (drain.drained_s < 0)
		return;
	if (drain.end_time_s > report->range.end_time_s)
		drain.end_time_s = 0;
	drain.cause = reason_get_cause(drain.reason);
	report->ongoing_count += !drain.end_time_s;
	*ARRAY_PUSH(report->drains, report->drain_count) = drain;
}

static void merge_events(struct report *report, struct node_events *events)
{
	qsort(events->items, events->count, sizeof(*events->items), compare_events);
	for (size_t i = 0; i < events->count;) {
		const struct node_event *first = &events->items[i];
		struct drain_record drain = { first->node, first->reason,
					      .start_time_s = first->start_time_s };

		if (!text_starts_with(first->reason, OWN_REASON_PREFIX)) {
			i++;
			continue;
		}
		for (; i < events->count && continues_drain(&drain, &events->items[i]); i++) {
			drain.end_time_s = events->items[i].end_time_s;
			drain.was_held |=
				text_starts_with(events->items[i].reason, HELD_REASON_PREFIX);
		}
		add_drain(report, drain);
	}
}

static int64_t choose_interval_s(int64_t range_s)
{
	static const int64_t intervals_s[] = { HOUR_S, 6L * HOUR_S, DAY_S };

	for (size_t i = 0; i < ARRAY_SIZE(intervals_s); i++)
		if (range_s <= intervals_s[i] * TIMELINE_INTERVALS_MAX)
			return intervals_s[i];
	return (range_s / WEEK_S / TIMELINE_INTERVALS_MAX + 1) * WEEK_S;
}

static void build_timeline(struct report *report)
{
	const struct time_range range = report->range;
	const int64_t interval_s = choose_interval_s(range.end_time_s - range.start_time_s);

	report->interval_s = interval_s;
	report->interval_count = (range.end_time_s - range.start_time_s - 1) / interval_s + 1;
	report->timeline = xcalloc(report->interval_count, sizeof(*report->timeline));
	for (size_t index = 0; index < report->interval_count; index++) {
		const int64_t start_time_s = range.start_time_s + (int64_t)index * interval_s;
		const struct time_range interval = { start_time_s, MIN(start_time_s + interval_s,
								       range.end_time_s) };

		for (size_t i = 0; i < report->drain_count; i++)
			report->timeline[index] +=
				(double)MAX(get_overlap_s(&report->drains[i], interval), 0) /
				HOUR_S;
	}
}

static int compare_runs(const void *left, const void *right)
{
	const struct job_run *a = left, *b = right;

	return compare_int64(a->id, b->id) ?: compare_int64(a->end_time_s, b->end_time_s);
}

static int compare_job_sizes(const void *left, const void *right)
{
	const struct affected_job *a = left, *b = right;

	return compare_int64(b->node_seconds, a->node_seconds) ?: compare_runs(a->run, b->run);
}

/* A requeued job keeps its AdminComment, so a run is affected only if it added a note. */
static const char *find_new_notes(const struct job_run *run, const struct job_run *previous)
{
	const bool is_requeued = previous && previous->id == run->id &&
				 text_starts_with(run->admin_comment, previous->admin_comment);

	return strstr(run->admin_comment + (is_requeued ? strlen(previous->admin_comment) : 0),
		      OWN_REASON_PREFIX);
}

static void add_jobs(struct report *report, struct job_runs *runs)
{
	qsort(runs->items, runs->count, sizeof(*runs->items), compare_runs);
	for (size_t i = 0; i < runs->count; i++) {
		const struct job_run *run = &runs->items[i];
		const int64_t run_time_s =
			run->start_time_s ? run->end_time_s - run->start_time_s : 0;
		const struct affected_job job = { run, find_new_notes(run, i ? run - 1 : nullptr),
						  MAX(run_time_s, 0) * run->node_count };

		if (!job.notes || run->end_time_s < report->range.start_time_s)
			continue;
		*ARRAY_PUSH(report->jobs, report->job_count) = job;
		report->job_node_seconds += job.node_seconds;
	}
	if (report->job_count)
		qsort(report->jobs, report->job_count, sizeof(*report->jobs), compare_job_sizes);
}

struct report report_create(struct time_range range, struct node_events *events,
			    struct job_runs *runs)
{
	struct report report = { range, .has_jobs = runs != nullptr };

	merge_events(&report, events);
	report_group_drains(&report);
	build_timeline(&report);
	if (runs)
		add_jobs(&report, runs);
	return report;
}

void report_free(struct report *report)
{
	for (enum group_kind kind = 0; kind < GROUP_KIND_COUNT; kind++)
		free(report->groups[kind].items);
	free(report->drains);
	free(report->timeline);
	free(report->jobs);
	*report = (struct report){};
}

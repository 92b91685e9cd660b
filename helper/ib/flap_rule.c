#include "ib/flap_rule.h"

#include <sys/param.h>

#include "util/units.h"

/* A shutdown, a boot and a short job. */
constexpr int MIN_RESTART_INTERVAL_S = 20 * MINUTE_S;
/* A firmware upgrade takes two or three. */
constexpr int RESTARTS_PER_DAY_MAX = 3;

struct flap_window {
	const char *description;
	int64_t duration_s;
	uint64_t limit;
	bool under_jobs_only;
	uint64_t count;
};

bool restart_allowance_consume(struct restart_allowance *allowance, enum side side, int64_t now_s)
{
	if (now_s - allowance->start_time_s >= DAY_S)
		*allowance = (struct restart_allowance){ now_s };
	return allowance->counts[side]++ < RESTARTS_PER_DAY_MAX;
}

uint64_t subtract_restart_link_downs(uint64_t count, uint64_t restart_count)
{
	return subtract_saturating(count, MIN(restart_count, UINT32_MAX) * LINK_DOWNS_PER_RESTART);
}

uint64_t get_max_restart_count(int64_t duration_s)
{
	return 1 + (uint64_t)MAX(duration_s, 0) / MIN_RESTART_INTERVAL_S;
}

static uint64_t count_link_downs(struct delta_list deltas, const struct flap_window *window,
				 int64_t end_time_s)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < deltas.count; i++)
		if (!window->under_jobs_only || deltas.items[i].job_end_time_s)
			sum = add_saturating(sum,
					     deltas_sum((struct delta_list){ &deltas.items[i], 1 },
							COUNTER_LINK_DOWNED, SIDE_LOCAL, end_time_s,
							window->duration_s));
	return sum;
}

/* Finds the shortest window up to `end_time_s` that reaches its limit. */
static bool find_exceeded_window(const struct link_history *history, int64_t end_time_s,
				 uint32_t day_limit, struct flap_window *exceeded)
{
	const struct thresholds *limits = history->thresholds;
	const struct flap_window windows[] = {
		{ "within an hour", HOUR_S, limits->flaps_fail_hour },
		{ "within a day", DAY_S, day_limit },
		{ "under jobs within a week", WEEK_S, limits->flaps_fail_jobs, true },
		{ "within a week", WEEK_S, MAX(limits->flaps_fail_week, limits->flaps_fail_day) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(windows); i++) {
		*exceeded = windows[i];
		exceeded->count = count_link_downs(history->deltas, &windows[i], end_time_s);
		if (exceeded->count >= exceeded->limit)
			return true;
	}
	return false;
}

int64_t flaps_check(const struct link_history *history, const struct finding *finding_template,
		    struct findings *findings)
{
	const struct thresholds *limits = history->thresholds;
	struct flap_window window;
	int64_t last_time_s = 0;
	bool has_failed = false;

	for (size_t i = history->deltas.count; i-- > 0;) {
		const struct delta_record *delta = &history->deltas.items[i];

		if (delta->counter != COUNTER_LINK_DOWNED)
			continue;
		last_time_s = MAX(last_time_s, delta->end_time_s);
		/*
		 * A job may hang for long after the link-down that is attributed to it at its end.
		 */
		if (!has_failed &&
		    !is_failure_expired(history, MAX(delta->end_time_s, delta->job_end_time_s)))
			has_failed = find_exceeded_window(history, delta->end_time_s,
							  limits->flaps_fail_day, &window);
	}
	if (!has_failed &&
	    !find_exceeded_window(history, history->now_s, limits->flaps_warn_day, &window))
		return 0;

	struct finding *finding =
		findings_add(findings, FINDING_LINK_FLAPPING, finding_template, "flapping");

	finding->severity = has_failed ? SEVERITY_FAILURE : SEVERITY_WARNING;
	finding->source = FINDING_SOURCE_HISTORY;
	TEXT_SET(finding->detail, "%s link-down%s %s", format_count(window.count).text,
		 text_get_plural_suffix(window.count), window.description);
	if (last_time_s < history->now_s)
		TEXT_ADD(finding->detail, ", the last %s ago",
			 format_duration(history->now_s - last_time_s).text);
	return last_time_s;
}

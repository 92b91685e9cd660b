#include "telemetry/link_down_log.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "ib/flap_rule.h"
#include "util/string_util.h"
#include "util/units.h"

/* The oldest interval is then discarded. A link with so many changes fails on the rest. */
constexpr int INTERVALS_MAX = 256;
constexpr int TIMES_SHOWN = 4;

static bool is_continuation(const struct constant_interval *earlier,
			    const struct constant_interval *later)
{
	return earlier->value == later->value && earlier->is_timed == later->is_timed &&
	       later->cleared <= earlier->last;
}

static void insert_interval(struct link_down_log *log, size_t index,
			    struct constant_interval interval)
{
	(void)ARRAY_PUSH(log->intervals, log->count);
	memmove(log->intervals + index + 1, log->intervals + index,
		(log->count - 1 - index) * sizeof(interval));
	log->intervals[index] = interval;
}

/* For an out-of-order sample inside the interval, with another value. */
static void split_interval(struct link_down_log *log, size_t index, struct constant_interval point)
{
	struct constant_interval tail = log->intervals[index];

	tail.first = tail.last;
	log->intervals[index].last = log->intervals[index].first;
	insert_interval(log, index + 1, point);
	insert_interval(log, index + 2, tail);
}

static void add_point(struct link_down_log *log, struct constant_interval point)
{
	size_t index = log->count;

	while (index > 0 && log->intervals[index - 1].first > point.first)
		index--;
	struct constant_interval *before = index > 0 ? &log->intervals[index - 1] : nullptr;
	struct constant_interval *after = index < log->count ? &log->intervals[index] : nullptr;

	if (before && is_continuation(before, &point)) {
		before->last = MAX(before->last, point.last);
	} else if (before && point.first < before->last) {
		if (point.first > before->first)
			split_interval(log, index - 1, point);
	} else if (before && point.first == before->last && point.value <= before->value) {
		/* A duplicate sample, or one whose timestamp is too coarse to order it. */
		return;
	} else if (after && is_continuation(&point, after)) {
		after->first = point.first;
		after->cleared = point.cleared;
		after->uptime_s = point.uptime_s;
	} else {
		insert_interval(log, index, point);
	}
}

void link_down_log_add(struct link_down_log *log, const struct phy_sample *sample,
		       enum down_counter counter)
{
	double uptime_us = sample->uptime_min * MINUTE_S * MICROSECONDS;
	struct constant_interval point = { sample->order, sample->order,
					   .is_timed = sample->is_timed };

	if (!(sample->link_downs[counter] < 0x1p63))
		return;
	point.value = (uint64_t)sample->link_downs[counter];
	if (sample->is_timed && uptime_us < (double)sample->order)
		point.cleared = sample->order - (int64_t)uptime_us;
	if (sample->uptime_min >= 0 && sample->uptime_min * MINUTE_S < INT32_MAX)
		point.uptime_s = MAX((int32_t)(sample->uptime_min * MINUTE_S), 1);
	add_point(log, point);
	while (log->count > INTERVALS_MAX)
		memmove(log->intervals, log->intervals + 1, --log->count * sizeof(point));
}

void link_down_log_free(struct link_down_log *log)
{
	free(log->intervals);
}

bool link_down_logs_have_history(const struct link_down_log *logs)
{
	for (const struct link_down_log *log = logs; log < logs + DOWN_COUNTER_COUNT; log++)
		if (log->count > 1 || (log->count && log->intervals->last > log->intervals->first))
			return true;
	return false;
}

uint64_t link_down_logs_get_total(const struct link_down_log *logs)
{
	uint64_t total = 0;

	for (const struct link_down_log *log = logs; log < logs + DOWN_COUNTER_COUNT; log++)
		if (log->count > 0)
			total = MAX(total, log->intervals[log->count - 1].value);
	return total;
}

/*
 * A bad cable raises the counter at both ends. One that fell, or was cleared without rising, is of
 * a device that restarted. The ends are sampled at slightly different times, so two gaps between
 * samples are the same if they overlap by half.
 */
static bool has_restarted_between(const struct link_down_log *logs, int64_t from, int64_t to)
{
	for (const struct link_down_log *log = logs; log < logs + DOWN_COUNTER_COUNT; log++) {
		for (size_t i = 1; i < log->count; i++) {
			const struct constant_interval *before = &log->intervals[i - 1];
			const struct constant_interval *after = &log->intervals[i];
			int64_t overlap = MIN(to, after->first) - MAX(from, before->last);

			if (after->value <= before->value && overlap > 0 &&
			    overlap >= MIN(to - from, after->first - before->last) / 2)
				return true;
		}
	}
	return false;
}

static struct link_down_deltas get_log_deltas(const struct link_down_log *log,
					      const struct link_down_log *peer_logs,
					      uint64_t *total)
{
	struct link_down_deltas deltas = {};

	for (size_t i = 1; i < log->count; i++) {
		const struct constant_interval *before = &log->intervals[i - 1];
		const struct constant_interval *after = &log->intervals[i];
		struct link_down_delta delta = { .count = get_value_delta(before->value,
									  after->value) };

		if (delta.count == 0)
			continue;
		if (before->is_timed && after->is_timed) {
			delta.start_time_s = before->last / MICROSECONDS;
			delta.end_time_s = after->first / MICROSECONDS;
		}
		/* If this end fell too, the counters of the whole fabric were cleared. */
		delta.peer_restarted = peer_logs && after->value > before->value &&
				       has_restarted_between(peer_logs, before->last, after->first);
		*ARRAY_PUSH(deltas.items, deltas.count) = delta;
		*total = add_saturating(*total, delta.count);
	}
	return deltas;
}

struct link_down_deltas link_down_logs_get_deltas(const struct link_down_log *logs,
						  const struct link_down_log *peer_logs)
{
	uint64_t physical_total = 0, infiniband_total = 0;
	auto physical = get_log_deltas(&logs[LINK_DOWN_PHYSICAL], peer_logs, &physical_total);
	auto infiniband = get_log_deltas(&logs[LINK_DOWN_INFINIBAND], peer_logs, &infiniband_total);

	free(physical_total >= infiniband_total ? infiniband.items : physical.items);
	return physical_total >= infiniband_total ? physical : infiniband;
}

static struct delta_record to_delta_record(const struct link_down_delta *delta)
{
	const int64_t duration_s = delta->end_time_s - delta->start_time_s;
	const uint64_t restart_count =
		delta->peer_restarted ? get_max_restart_count(duration_s) : 0;

	return (struct delta_record){ delta->end_time_s, duration_s,
				      subtract_restart_link_downs(delta->count, restart_count),
				      COUNTER_LINK_DOWNED };
}

/*
 * For a port with one sample: the link-downs since its counters were cleared, if that was within a
 * day. They include the device's own start, and the peer's restarts if the peer counted fewer.
 */
static struct delta_record get_uptime_record(const struct link_down_log *logs,
					     const struct link_down_log *peer_logs, int64_t now_s)
{
	const struct link_down_log *log = &logs[LINK_DOWN_PHYSICAL];
	struct delta_record record = { now_s, .counter = COUNTER_LINK_DOWNED };

	if (!log->count || !log->intervals->uptime_s || log->intervals->uptime_s > DAY_S)
		return record;
	record.duration_s = log->intervals->uptime_s;
	record.count = subtract_restart_link_downs(log->intervals->value, 1);
	if (peer_logs && peer_logs[LINK_DOWN_PHYSICAL].count)
		record.count =
			MIN(record.count,
			    MAX(link_down_logs_get_total(peer_logs),
				subtract_restart_link_downs(
					record.count, get_max_restart_count(record.duration_s))));
	return record;
}

static void append_times(struct finding *finding, const struct link_down_deltas *deltas)
{
	const size_t first = deltas->count - MIN(deltas->count, TIMES_SHOWN);

	TEXT_ADD(finding->detail, "%s%s", *finding->detail ? "; " : "", first > 0 ? "..., " : "");
	for (size_t i = first; i < deltas->count; i++) {
		const struct link_down_delta *delta = &deltas->items[i];

		TEXT_ADD(finding->detail, "%s%s by %s%s", i > first ? ", " : "",
			 format_count(delta->count).text,
			 delta->end_time_s ? format_time(delta->end_time_s).text
					   : "an unknown time",
			 delta->peer_restarted ? " (peer rebooted)" : "");
	}
}

static uint64_t check_deltas(const struct link_down_deltas *deltas, struct link_history history,
			     const struct finding *finding_template, struct findings *findings)
{
	struct delta_record records[INTERVALS_MAX];
	uint64_t untimed_count = 0;

	history.deltas.items = records;
	for (size_t i = 0; i < deltas->count; i++) {
		const struct delta_record record = to_delta_record(&deltas->items[i]);

		if (!record.end_time_s)
			untimed_count = add_saturating(untimed_count, record.count);
		else if (record.count)
			records[history.deltas.count++] = record;
	}
	if (!flaps_check(&history, finding_template, findings)) {
		/* Link-downs without timestamps cannot fail. */
		if (untimed_count >= history.thresholds->flaps_warn_day)
			findings_add(findings, FINDING_LINK_FLAPPING, finding_template, "flapping")
				->severity = SEVERITY_WARNING;
		else
			findings_add(findings, FINDING_LINK_WENT_DOWN, finding_template,
				     "went down");
	}
	findings->items[findings->count - 1].source = FINDING_SOURCE_HISTORY;
	append_times(&findings->items[findings->count - 1], deltas);
	return deltas_sum(history.deltas, COUNTER_LINK_DOWNED, SIDE_LOCAL, history.now_s, DAY_S);
}

static uint64_t check_single_sample(const struct link_down_log *logs,
				    const struct link_down_log *peer_logs,
				    struct link_history history,
				    const struct finding *finding_template,
				    struct findings *findings)
{
	const struct delta_record record = get_uptime_record(logs, peer_logs, history.now_s);
	const uint64_t total = link_down_logs_get_total(logs);

	history.deltas = (struct delta_list){ &record, 1 };
	if (flaps_check(&history, finding_template, findings))
		TEXT_ADD(findings->items[findings->count - 1].detail,
			 "; %s in the %s since its counters were cleared", format_count(total).text,
			 format_duration(record.duration_s).text);
	else if (total >= history.thresholds->flaps_fail_day)
		TEXT_SET(findings_add(findings, FINDING_LINK_WENT_DOWN, finding_template,
				      "went down")
				 ->detail,
			 "%s link-downs in all; one sample does not show when",
			 format_count(total).text);
	return record.count;
}

uint64_t link_down_logs_check(const struct link_down_log *logs,
			      const struct link_down_log *peer_logs, int64_t now_s,
			      const struct thresholds *thresholds,
			      const struct finding *finding_template, struct findings *findings)
{
	/* A file is evaluated once, not after each sample, so a failure lasts for a day. */
	const struct link_history history = { thresholds, .now_s = MAX(now_s, 1),
					      .failure_ttl_s = DAY_S };

	if (!link_down_logs_have_history(logs))
		return check_single_sample(logs, peer_logs, history, finding_template, findings);

	const struct link_down_deltas deltas = link_down_logs_get_deltas(logs, peer_logs);
	const uint64_t day_count =
		deltas.count ? check_deltas(&deltas, history, finding_template, findings) : 0;

	free(deltas.items);
	return day_count;
}

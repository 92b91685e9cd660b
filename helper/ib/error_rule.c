#include "ib/error_rule.h"

#include <sys/param.h>

#include "ib/severity.h"
#include "util/string_util.h"
#include "util/units.h"

/* The longest run of errors that counts as one burst. */
constexpr int BURST_S = MINUTE_S;
/* The BER objective of Ethernet is 1e-13 from this rate, and 1e-12 below it. */
constexpr uint32_t STRICT_ETHERNET_MIN_MBPS = 200'000;

/* The sum of one counter at one end. */
struct error_sum {
	enum counter counter;
	enum side side;
	uint64_t count;
	int64_t window_s;
	int64_t last_time_s;
	enum severity severity;
	/* Why a count over the limit only warns, or null. */
	const char *downgrade_reason;
};

struct error_class {
	enum finding_code code;
	/* Names no counter: the worst one may change while the drain reason must not. */
	const char *fault;
	unsigned counters;
};

static const struct error_class error_classes[] = {
	{ FINDING_SYMBOL_ERRORS, "symbol errors", 1U << COUNTER_SYMBOL_ERRORS },
	{ FINDING_PHYSICAL_ERRORS, "physical errors",
	  1U << COUNTER_RECEIVE_ERRORS | 1U << COUNTER_LINK_RECOVERIES |
		  1U << COUNTER_LINK_INTEGRITY | 1U << COUNTER_BUFFER_OVERRUNS },
	{ FINDING_CONGESTION, "congestion",
	  1U << COUNTER_TRANSMIT_DISCARDS | 1U << COUNTER_TRANSMIT_WAIT },
	{ FINDING_CONTROL_DROPS, "control plane drops", 1U << COUNTER_VL15_DROPS },
};

/* Returns the count that reaches the limit in `sum->window_s`, or 0 if there is no limit. */
static double get_count_limit(const struct link_history *history, const struct error_sum *sum)
{
	const struct thresholds *limits = history->thresholds;
	const double window_count = (double)sum->window_s / (double)limits->ber_window_s;
	const uint32_t per_window[COUNTER_COUNT] = {
		[COUNTER_RECEIVE_ERRORS] = limits->receive_errors,
		[COUNTER_LINK_RECOVERIES] = limits->link_recoveries,
		[COUNTER_LINK_INTEGRITY] = limits->link_integrity_errors,
		[COUNTER_BUFFER_OVERRUNS] = limits->buffer_overruns,
		[COUNTER_TRANSMIT_DISCARDS] = limits->transmit_discards,
		[COUNTER_VL15_DROPS] = limits->vl15_drops,
	};

	if (sum->counter == COUNTER_TRANSMIT_WAIT)
		return limits->transmit_wait_per_s *
		       (double)MAX(MIN(history->observed_s, sum->window_s), MINUTE_S);
	return per_window[sum->counter] * window_count;
}

static double get_symbol_ber(struct link_rate rate, const struct error_sum *sum)
{
	/* An unknown rate is newer, so at least the highest known one. */
	if (link_rate_to_mbps(rate) == 0)
		rate = (struct link_rate){ WIDTH_4X, SPEED_COUNT - 1 };
	return ber_from_errors(sum->count, link_rate_to_mbps(rate), sum->window_s);
}

/* Ethernet has no link-level retransmission, so the limit for NDR would fail a compliant link. */
static double get_link_ber_limit(const struct link_history *history)
{
	const uint32_t rate_mbps = link_rate_to_mbps(history->rate);

	if (!history->is_ethernet)
		return get_symbol_ber_limit(history->thresholds, history->rate.speed);
	return rate_mbps > 0 && rate_mbps < STRICT_ETHERNET_MIN_MBPS
		       ? history->thresholds->symbol_ber_older
		       : history->thresholds->symbol_ber_edr;
}

static enum severity get_count_severity(const struct link_history *history,
					const struct error_sum *sum)
{
	const double limit = get_count_limit(history, sum);

	if (sum->counter == COUNTER_SYMBOL_ERRORS)
		return get_ber_severity(get_symbol_ber(history->rate, sum),
					get_link_ber_limit(history));
	if (limit == 0)
		return SEVERITY_NOTE;
	if (counter_kinds[sum->counter].group == GROUP_PHYSICAL)
		return get_ber_severity((double)sum->count, limit);
	return (double)sum->count >= limit ? SEVERITY_WARNING : SEVERITY_NOTE;
}

/*
 * Returns the burst that begins just before the end of record `first`: it also covers the records
 * that start in the next BURST_S. Two records that are each longer than the window are never one
 * burst, since a reading so rarely splits one.
 */
static struct delta_record get_burst(const struct link_history *history, size_t first)
{
	const struct delta_record *head = &history->deltas.items[first];
	struct delta_record burst = *head;

	for (size_t i = first + 1; i < history->deltas.count; i++) {
		const struct delta_record *next = &history->deltas.items[i];

		if (!delta_is_of(next, head->counter, head->side))
			continue;
		if (delta_get_start_time_s(next) >= head->end_time_s + BURST_S ||
		    MIN(head->duration_s, next->duration_s) > history->thresholds->ber_window_s)
			break;
		burst.count = add_saturating(burst.count, next->count);
		burst.duration_s += next->end_time_s - burst.end_time_s;
		burst.end_time_s = next->end_time_s;
	}
	return burst;
}

/* Whether the window reaches the limit whichever burst is removed from it, with its duration. */
static bool is_sustained(const struct link_history *history, enum counter counter, enum side side)
{
	struct error_sum remainder = { counter, side,
				       .window_s = history->thresholds->ber_window_s };

	for (size_t i = 0; i < history->deltas.count; i++) {
		if (!delta_is_of(&history->deltas.items[i], counter, side))
			continue;

		const struct delta_record burst = get_burst(history, i);

		if (burst.end_time_s <= history->now_s - remainder.window_s)
			continue;
		remainder.count = subtract_saturating(
			deltas_sum(history->deltas, counter, side, history->now_s,
				   remainder.window_s + burst.duration_s),
			burst.count);
		if (get_count_severity(history, &remainder) != SEVERITY_FAILURE)
			return false;
	}
	return true;
}

static struct error_sum evaluate_counter(const struct link_history *history, enum counter counter,
					 enum side side)
{
	struct error_sum sum = { counter, side, .window_s = history->thresholds->ber_window_s };

	for (size_t i = 0; i < history->deltas.count; i++) {
		const struct delta_record *delta = &history->deltas.items[i];

		if (!delta_is_of(delta, counter, side))
			continue;
		sum.last_time_s = delta->end_time_s;
		/* The rate is the same, and the detail then shows the count that was read. */
		if (delta->end_time_s == history->now_s)
			sum.window_s = MAX(sum.window_s, delta->duration_s);
	}
	sum.count = deltas_sum(history->deltas, counter, side, history->now_s, sum.window_s);
	sum.severity = sum.count ? get_count_severity(history, &sum) : SEVERITY_NOTE;
	if (sum.severity != SEVERITY_FAILURE)
		return sum;
	if (!history->is_live_interval && !is_sustained(history, counter, side))
		sum.downgrade_reason = "but not without the largest burst";
	else if (is_failure_expired(history, sum.last_time_s))
		sum.downgrade_reason = "but none for the resume wait";
	if (sum.downgrade_reason)
		sum.severity = SEVERITY_WARNING;
	return sum;
}

static void format_detail(struct finding *finding, const struct link_history *history,
			  const struct error_sum *sum)
{
	TEXT_SET(finding->detail, "%s %s%s within %s", format_count(sum->count).text,
		 counter_kinds[sum->counter].title,
		 sum->side == SIDE_PEER ? " at the peer port" : "",
		 format_duration(sum->window_s).text);
	if (sum->counter == COUNTER_SYMBOL_ERRORS)
		TEXT_ADD(finding->detail, ", a bit error rate of %.1e (limit %.0e)",
			 get_symbol_ber(history->rate, sum), get_link_ber_limit(history));
	else
		TEXT_ADD(finding->detail, " (limit %s)",
			 format_count((uint64_t)ceil(get_count_limit(history, sum))).text);
	if (sum->downgrade_reason)
		TEXT_ADD(finding->detail, ", %s", sum->downgrade_reason);
}

/* Returns the sum of the highest severity, with the last time of any sum over its limit. */
static struct error_sum evaluate_class(const struct link_history *history,
				       const struct error_class *error_class)
{
	struct error_sum worst = {};
	int64_t last_time_s = 0;

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
			if (!(error_class->counters >> counter & 1))
				continue;

			const struct error_sum sum = evaluate_counter(history, counter, side);

			if (sum.severity > SEVERITY_NOTE)
				last_time_s = MAX(last_time_s, sum.last_time_s);
			if (sum.severity > worst.severity)
				worst = sum;
		}
	}
	worst.last_time_s = last_time_s;
	return worst;
}

int64_t errors_check(const struct link_history *history, const struct finding *finding_template,
		     struct findings *findings)
{
	int64_t last_time_s = 0;

	for (size_t i = 0; history->deltas.count && i < ARRAY_SIZE(error_classes); i++) {
		const struct error_sum worst = evaluate_class(history, &error_classes[i]);

		if (worst.severity == SEVERITY_NOTE)
			continue;

		struct finding *finding =
			findings_add(findings, error_classes[i].code, finding_template, "%s",
				     error_classes[i].fault);

		finding->severity = worst.severity;
		format_detail(finding, history, &worst);
		if (counter_kinds[worst.counter].group == GROUP_PHYSICAL)
			last_time_s = MAX(last_time_s, worst.last_time_s);
	}
	return last_time_s;
}

int64_t errors_get_retention_s(const struct link_history *history)
{
	/* A burst is one record of any duration and a window's worth of others. */
	const int64_t reach_s = 2 * history->thresholds->ber_window_s + BURST_S;
	int64_t longest_s = 0;

	for (size_t i = 0; i < history->deltas.count; i++)
		if (history->deltas.items[i].end_time_s > history->now_s - reach_s)
			longest_s = MAX(longest_s, history->deltas.items[i].duration_s);
	return reach_s + longest_s;
}

/* Training can fill a PortCounters field. A link that trains by itself every few days is bad. */
uint64_t subtract_training_errors(const struct delta_record *delta, struct delta_list deltas)
{
	const struct counter_kind *kind = &counter_kinds[delta->counter];
	const uint64_t earlier_count = deltas_sum(deltas, COUNTER_LINK_DOWNED, SIDE_LOCAL,
						  delta_get_start_time_s(delta), WEEK_S);
	const uint64_t total_count = deltas_sum(deltas, COUNTER_LINK_DOWNED, SIDE_LOCAL,
						delta->end_time_s, WEEK_S + delta->duration_s);

	if (kind->group != GROUP_PHYSICAL)
		return 0;
	if (earlier_count > 0 && total_count > earlier_count)
		return delta->count;
	return subtract_saturating(delta->count, (UINT64_C(1) << kind->bits) - 1);
}

void saturation_check(const struct counters *local, const struct counters *peer,
		      const struct finding *finding_template, struct findings *findings)
{
	const struct counters *const ends[SIDE_COUNT] = { local, peer };
	char list[sizeof(finding_template->detail)] = "";

	/* PortXmitWait fills its 32 bits within hours on any busy port, and counts no error. */
	for (enum side side = 0; side < SIDE_COUNT && ends[side]; side++)
		for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
			if (counter_kinds[counter].group != GROUP_TRAFFIC &&
			    counter != COUNTER_TRANSMIT_WAIT &&
			    counter_is_saturated(ends[side], counter))
				TEXT_ADD(list, "%s%s%s", *list ? ", " : "",
					 counter_kinds[counter].title,
					 side == SIDE_PEER ? " at the peer port" : "");
	if (*list)
		TEXT_SET(findings_add(findings, FINDING_COUNTER_SATURATED, finding_template,
				      "saturated counter")
				 ->detail,
			 "stuck at the maximum: %s", list);
}

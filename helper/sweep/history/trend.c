#include "sweep/history/trend.h"

#include <math.h>
#include <stdlib.h>

#include "util/units.h"

constexpr int NIGHTLY_FROM_S = 2 * DAY_S;
/* Thresholds of a trend: the latest error count, and its ratio to the early mean. */
constexpr int ERROR_COUNT_MIN = 10;
constexpr int RISE_FACTOR_MIN = 2;
constexpr int BER_RISE_FACTOR_MIN = 10;

const char *const trend_metric_names[TREND_METRIC_COUNT] = { "errors", "symbol_ber",
							     "post_fec_ber" };

/* A shorter bucket is merged with the next, not extrapolated to a day. */
constexpr int BUCKET_MIN_S = 6 * HOUR_S;

/* Consecutive periods that make one point. */
struct bucket {
	size_t end;
	int64_t seconds;
	int64_t end_time_s;
};

struct buckets {
	struct bucket items[TREND_POINTS_MAX];
	size_t count;
	size_t first_period;
	bool is_nightly;
};

/* Buckets count back from the newest sweep, rounded to tolerate timer jitter. */
static void make_daily_buckets(struct buckets *buckets, const struct periods *periods,
			       int64_t span_s)
{
	const int64_t newest_s = periods->items[periods->count - 1].end_time_s;
	const int64_t bucket_s = (span_s / ((int64_t)(TREND_POINTS_MAX - 1) * DAY_S) + 1) * DAY_S;
	int64_t newest_index = INT64_MAX;

	for (size_t i = 0; i < periods->count; i++) {
		const struct period *period = &periods->items[i];
		const int64_t age_index = (newest_s - period->end_time_s + DAY_S / 2) / bucket_s;

		if (!buckets->count ||
		    (age_index < newest_index && buckets->count < TREND_POINTS_MAX &&
		     buckets->items[buckets->count - 1].seconds >= BUCKET_MIN_S))
			buckets->count++;
		newest_index = MIN(newest_index, age_index);

		struct bucket *bucket = &buckets->items[buckets->count - 1];

		*bucket = (struct bucket){ i + 1, bucket->seconds + period_get_duration_s(period),
					   period->end_time_s };
	}
}

static void make_buckets(struct buckets *buckets, const struct periods *periods)
{
	const int64_t span_s =
		periods->items[periods->count - 1].end_time_s - periods->items[0].end_time_s;

	buckets->is_nightly = span_s >= NIGHTLY_FROM_S;
	if (buckets->is_nightly) {
		make_daily_buckets(buckets, periods, span_s);
		return;
	}
	buckets->first_period = periods->count - MIN(periods->count, (size_t)TREND_POINTS_MAX);
	for (size_t i = buckets->first_period; i < periods->count; i++)
		buckets->items[buckets->count++] =
			(struct bucket){ i + 1,
					 MAX(period_get_duration_s(&periods->items[i]), MINUTE_S),
					 periods->items[i].end_time_s };
}

/* The delta of a link that missed a reading spans more than this period. */
static double get_period_fraction(const struct period *period, const struct link_delta *link)
{
	if (!link->start_time_s)
		return 1;
	return MIN((double)period_get_duration_s(period) /
			   (double)link_delta_get_duration_s(period, link),
		   1);
}

/* Returns the factor from a period's value to its share of the bucket's point. */
static double get_scale(enum trend_metric metric, const struct buckets *buckets,
			const struct bucket *bucket, const struct period *period)
{
	if (!buckets->is_nightly)
		return 1;
	if (metric == TREND_ERRORS)
		return (double)DAY_S / (double)MAX(bucket->seconds, BUCKET_MIN_S);
	return (double)period_get_duration_s(period) / (double)bucket->seconds;
}

static void add_values(GHashTable *by_link, enum trend_metric metric, const struct period *period,
		       size_t point, double scale)
{
	for (size_t i = 0; i < period->link_count; i++) {
		const struct link_delta *link = &period->links[i];
		const struct ber_delta *ber =
			&link->ber[metric == TREND_SYMBOL_BER ? BER_SYMBOL : BER_POST_FEC];
		const double value =
			metric == TREND_ERRORS
				? (double)link->errors * get_period_fraction(period, link)
				: ber->ratio;

		if (!(value > 0))
			continue;

		char *key = g_strdup_printf("%s/%u", format_guid(link->guid).text, link->port);
		struct trend *trend = g_hash_table_lookup(by_link, key);

		if (trend) {
			g_free(key);
		} else {
			trend = g_new0(struct trend, 1);
			g_hash_table_insert(by_link, key, trend);
		}
		trend->where = link->where;
		trend->far_end = link->far_end;
		trend->metric = metric;
		trend->points[point] += value * scale;
		if (metric != TREND_ERRORS)
			trend->floor = ber->floor;
	}
}

static bool is_worsening(struct trend *trend, const struct buckets *buckets)
{
	const size_t early = MAX(buckets->count / 3, 1);
	double early_s = 0;

	trend->point_count = buckets->count;
	trend->is_nightly = buckets->is_nightly;
	trend->age_s = buckets->items[buckets->count - 1].end_time_s - buckets->items[0].end_time_s;
	trend->now = trend->points[buckets->count - 1];
	for (size_t i = 0; i < early; i++) {
		trend->then += trend->points[i] / (double)early;
		early_s += (double)buckets->items[i].seconds / (double)early;
	}
	if (trend->metric != TREND_ERRORS)
		return trend->now > 0 &&
		       trend->now >= BER_RISE_FACTOR_MIN * fmax(trend->then, trend->floor);

	/* Compare rates, not counts. Daily buckets are normalized already. */
	const double now_s = (double)buckets->items[buckets->count - 1].seconds;
	const double now = trend->now * (buckets->is_nightly ? 1 : MIN(early_s / now_s, 1));

	return now >= ERROR_COUNT_MIN && now >= RISE_FACTOR_MIN * trend->then;
}

static int compare_trends(const void *first, const void *second)
{
	const struct trend *a = first, *b = second;
	const double difference = (b->now - b->then) - (a->now - a->then);

	if (a->metric != b->metric)
		return a->metric > b->metric ? 1 : -1;
	if (difference != 0)
		return difference > 0 ? 1 : -1;
	return link_end_compare(&a->where, &b->where);
}

static void find_metric_trends(struct trends *trends, enum trend_metric metric,
			       const struct periods *periods)
{
	struct buckets buckets = {};

	if (periods->count < TREND_POINTS_MIN)
		return;
	make_buckets(&buckets, periods);

	g_autoptr(GHashTable) by_link =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	GHashTableIter links;
	void *trend;

	for (size_t point = 0, i = buckets.first_period; point < buckets.count; point++) {
		const struct bucket *bucket = &buckets.items[point];

		for (; i < bucket->end; i++)
			add_values(by_link, metric, &periods->items[i], point,
				   get_scale(metric, &buckets, bucket, &periods->items[i]));
	}
	g_hash_table_iter_init(&links, by_link);
	while (g_hash_table_iter_next(&links, nullptr, &trend))
		if (is_worsening(trend, &buckets))
			*ARRAY_PUSH(trends->items, trends->count) = *(struct trend *)trend;
}

/* Returns shallow copies of the periods with a PHY reading, each extended back to the one before.
 */
static struct periods select_phy_periods(const struct periods *periods)
{
	struct periods selected = {};

	for (size_t i = 0; i < periods->count; i++) {
		struct period period = periods->items[i];

		if (!period.has_phy)
			continue;
		if (selected.count)
			period.start_time_s = selected.items[selected.count - 1].end_time_s;
		*ARRAY_PUSH(selected.items, selected.count) = period;
	}
	return selected;
}

void trends_find(struct trends *trends, const struct periods *periods)
{
	const struct periods phy_periods = select_phy_periods(periods);

	trends->period_count += periods->count;
	for (enum trend_metric metric = 0; metric < TREND_METRIC_COUNT; metric++)
		find_metric_trends(trends, metric, metric == TREND_ERRORS ? periods : &phy_periods);
	free(phy_periods.items);
	if (trends->count)
		qsort(trends->items, trends->count, sizeof(*trends->items), compare_trends);
}

static struct label format_error_count(double errors)
{
	return format_count((uint64_t)llround(MIN(errors, 1e18)));
}

struct finding_text format_trend(const struct trend *trend)
{
	const long weeks = lround((double)trend->age_s / WEEK_S);
	const long days = lround((double)trend->age_s / DAY_S);
	struct finding_text out = { "" };

	if (trend->metric == TREND_ERRORS)
		TEXT_SET(out.text, "%s error%s a %s ", format_error_count(trend->then).text,
			 lround(MIN(trend->then, 2)) == 1 ? "" : "s",
			 trend->is_nightly ? "night" : "sweep");
	else
		TEXT_SET(out.text, "%s BER %s%.2g, ",
			 trend->metric == TREND_SYMBOL_BER ? "symbol" : "post-FEC",
			 trend->then < trend->floor ? "below " : "",
			 fmax(trend->then, trend->floor));
	if (!trend->is_nightly)
		TEXT_ADD(out.text, "%zu sweep%s", trend->point_count - 1,
			 text_get_plural_suffix(trend->point_count - 1));
	else
		TEXT_ADD(out.text, "%ld %s", days >= 14 ? weeks : days,
			 days >= 14 ? "weeks" : "days");
	if (trend->metric == TREND_ERRORS)
		TEXT_ADD(out.text, " ago, %s now", format_error_count(trend->now).text);
	else
		TEXT_ADD(out.text, " ago; %.2g now", trend->now);
	return out;
}

double trend_get_peak(const struct trend *trend)
{
	double peak = trend->metric == TREND_ERRORS ? 1 : trend->now;

	for (size_t i = 0; i < trend->point_count; i++)
		peak = MAX(peak, trend->points[i]);
	return peak;
}

void trends_add_findings(const struct trends *trends, struct findings *findings)
{
	for (size_t i = 0; i < trends->count; i++) {
		const struct trend *trend = &trends->items[i];
		const struct finding finding_template = { .local = trend->where,
							  .peer = trend->far_end,
							  .source = FINDING_SOURCE_HISTORY };
		struct finding *finding = findings_add(findings, FINDING_TREND_WORSE,
						       &finding_template, "is getting worse");

		TEXT_SET(finding->detail, "%s", format_trend(trend).text);
	}
}

void trends_free(struct trends *trends)
{
	free(trends->items);
	*trends = (struct trends){};
}

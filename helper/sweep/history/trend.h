/* Finds the links whose physical errors or BER are rising, over stored sweeps. */
#ifndef IBGATE_SWEEP_HISTORY_TREND_H
#define IBGATE_SWEEP_HISTORY_TREND_H

#include "sweep/history/interval.h"

constexpr int TREND_POINTS_MAX = 30;
constexpr int TREND_POINTS_MIN = 2;

/* In the order of the report. */
enum trend_metric {
	TREND_ERRORS,
	TREND_SYMBOL_BER,
	TREND_POST_FEC_BER,
	TREND_METRIC_COUNT
};

/* For JSON: "post_fec_ber". */
extern const char *const trend_metric_names[TREND_METRIC_COUNT];

struct trend {
	enum trend_metric metric;
	/* The most recent names. */
	struct link_end where;
	struct link_end far_end;
	/* Errors or the mean BER of a night, or of a sweep, from the oldest to the newest. */
	double points[TREND_POINTS_MAX];
	size_t point_count;
	/* Sweeps that span less than a few days are compared one by one. */
	bool is_nightly;
	/* The mean of the first third of the points, the first point's age, and the last point. */
	double then;
	int64_t age_s;
	double now;
	/* For a BER: the ratio below which a point reads as zero. */
	double floor;
};

/* Zero is the empty list. */
struct trends {
	struct trend *items;
	size_t count;
	/* How many periods were compared. */
	size_t period_count;
};

/* Appends one subnet's trends, and sorts the list by metric, then by increase, largest first. */
void trends_find(struct trends *trends, const struct periods *periods);
void trends_add_findings(const struct trends *trends, struct findings *findings);
void trends_free(struct trends *trends);

/* "10 errors a night 6 weeks ago, 500 now" */
struct finding_text format_trend(const struct trend *trend);
double trend_get_peak(const struct trend *trend);

#endif

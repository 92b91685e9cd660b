/* Trends over synthetic stored sweeps. */
#include "sweep/history/trend.h"
#include "support/unit.h"
#include "util/units.h"

static void add_period(struct periods *periods, int64_t seconds)
{
	const int64_t start_time_s =
		periods->count ? periods->items[periods->count - 1].end_time_s : 0;

	*ARRAY_PUSH(periods->items, periods->count) =
		(struct period){ start_time_s, start_time_s + seconds };
}

static void add_errors(struct periods *periods, uint8_t port, uint64_t errors)
{
	struct period *period = &periods->items[periods->count - 1];

	*ARRAY_PUSH(period->links, period->link_count) =
		(struct link_delta){ 1, port, { "leaf1", port }, .errors = errors };
}

static struct trends find_trends(struct periods *periods)
{
	struct trends trends = {};

	trends_find(&trends, periods);
	periods_free(periods);
	return trends;
}

START_TEST(rising_links_are_ranked_and_steady_or_repaired_ones_left_out)
{
	struct periods periods = {};

	for (int night = 0; night <= 42; night++) {
		/* A timer is never on the dot. */
		add_period(&periods, DAY_S + (night % 2 ? 9 : -9));
		add_errors(&periods, 1, night < 38 ? 0 : 40);
		add_errors(&periods, 2, night < 30 ? 10 : 500);
		add_errors(&periods, 3, 9000);
		add_errors(&periods, 4, night > 20 && night < 38 ? 700 : 0);
		add_errors(&periods, 5, night < 38 ? 0 : 3);
	}

	struct trends trends = find_trends(&periods);

	ck_assert_uint_eq(trends.count, 2);
	ck_assert_uint_eq(trends.items[0].where.port, 2);
	ck_assert_str_eq(format_trend(&trends.items[0]).text,
			 "10 errors a night 6 weeks ago, 500 now");
	ck_assert_uint_eq(trends.items[1].where.port, 1);
	trends_free(&trends);
}
END_TEST

START_TEST(a_gap_between_sweeps_is_no_rise)
{
	struct periods periods = {};

	for (int night = 0; night < 10; night++) {
		add_period(&periods, DAY_S);
		add_errors(&periods, 1, 100);
	}
	add_period(&periods, WEEK_S);
	add_errors(&periods, 1, 700);
	ck_assert_uint_eq(find_trends(&periods).count, 0);
}
END_TEST

START_TEST(hourly_sweeps_give_the_errors_of_whole_nights)
{
	struct periods periods = {};

	for (int hour = 0; hour < 86 + _i; hour++) {
		add_period(&periods, HOUR_S);
		add_errors(&periods, 1, 10);
		add_errors(&periods, 2, hour < 50 ? 10 : 30);
	}

	struct trends trends = find_trends(&periods);

	ck_assert_uint_eq(trends.count, 1);
	ck_assert_double_eq_tol(trends.items[0].then, 240, 0.1);
	ck_assert_double_eq_tol(trends.items[0].now, 720, 0.1);
	trends_free(&trends);
}
END_TEST

START_TEST(the_first_night_after_short_intervals_is_no_rise)
{
	struct periods periods = {};

	add_period(&periods, MINUTE_S);
	add_period(&periods, MINUTE_S);
	add_period(&periods, 10 * HOUR_S);
	add_errors(&periods, 1, 100);
	ck_assert_uint_eq(find_trends(&periods).count, 0);
}
END_TEST

START_TEST(sweeps_within_a_day_are_compared_one_by_one)
{
	struct periods periods = {};

	for (uint64_t sweep = 1; sweep <= 100; sweep++) {
		add_period(&periods, MINUTE_S);
		add_errors(&periods, 1, sweep < 100 ? 1 : 50);
	}

	struct trends trends = find_trends(&periods);

	ck_assert_str_eq(format_trend(&trends.items[0]).text,
			 "1 error a sweep 29 sweeps ago, 50 now");
	trends_free(&trends);
}
END_TEST

START_TEST(a_clock_that_jumps_about_stays_within_the_plot)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(6);

	for (int round = 0; round < 200; round++) {
		struct periods periods = {};

		for (int i = 0; i < 80; i++) {
			add_period(&periods, g_rand_int_range(random, -5 * DAY_S, 9 * DAY_S));
			add_errors(&periods, 1, i == 79 ? UINT64_MAX : 0);
		}

		struct trends trends = find_trends(&periods);

		ck_assert_uint_eq(trends.count, 1);
		ck_assert_uint_le(trends.items[0].point_count, TREND_POINTS_MAX);
		trends_free(&trends);
	}
}
END_TEST

Suite *create_suite(void)
{
	Suite *result = suite_create("fabric_trend");
	TCase *tests = tcase_create("all");

	tcase_add_test(tests, rising_links_are_ranked_and_steady_or_repaired_ones_left_out);
	tcase_add_test(tests, a_gap_between_sweeps_is_no_rise);
	tcase_add_loop_test(tests, hourly_sweeps_give_the_errors_of_whole_nights, 0, 12);
	tcase_add_test(tests, the_first_night_after_short_intervals_is_no_rise);
	tcase_add_test(tests, sweeps_within_a_day_are_compared_one_by_one);
	tcase_add_test(tests, a_clock_that_jumps_about_stays_within_the_plot);
	suite_add_tcase(result, tests);
	return result;
}

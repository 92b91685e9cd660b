#include "watch/rate_limit.h"

#include "support/unit.h"

START_TEST(a_burst_is_not_delayed_and_a_storm_runs_at_the_interval)
{
	struct rate_limit limit = {};
	int64_t now_ms = 5;

	for (int i = 0; i < RATE_LIMIT_BURST; i++)
		ck_assert_int_eq(rate_limit_reserve(&limit, now_ms), now_ms);
	for (int i = 1; i <= 100; i++) {
		now_ms = rate_limit_reserve(&limit, now_ms);
		ck_assert_int_eq(now_ms, 5 + i * RATE_LIMIT_INTERVAL_MS);
	}
}

START_TEST(an_idle_period_restores_one_burst_and_no_more)
{
	struct rate_limit limit = {};
	const int64_t later_ms = 1'000'000'000;

	for (int i = 0; i < RATE_LIMIT_BURST; i++)
		rate_limit_reserve(&limit, 0);
	for (int i = 0; i < RATE_LIMIT_BURST; i++)
		ck_assert_int_eq(rate_limit_reserve(&limit, later_ms), later_ms);
	ck_assert_int_eq(rate_limit_reserve(&limit, later_ms), later_ms + RATE_LIMIT_INTERVAL_MS);
}

Suite *create_suite(void)
{
	Suite *all = suite_create("rate_limit");
	TCase *tests = tcase_create("all");

	tcase_add_test(tests, a_burst_is_not_delayed_and_a_storm_runs_at_the_interval);
	tcase_add_test(tests, an_idle_period_restores_one_burst_and_no_more);
	suite_add_tcase(all, tests);
	return all;
}

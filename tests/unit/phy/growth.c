/* The verdicts on successive live readings of a synthetic 4X NDR link. */
#include <stdlib.h>

#include "phy/rules.h"
#include "support/unit.h"

/* The limit is 1e-11, which allows 30,000 errors in 125 minutes. */
constexpr double BITS_PER_MINUTE = 400e9 * 60;

static struct config config;
static struct phy_record record;
static double uptime_min;
static double error_count;

static void set_up(void)
{
	config_set_defaults(&config);
	record = (struct phy_record){};
	uptime_min = 43'200;
	error_count = 0;
}

static void tear_down(void)
{
	config_free(&config);
}

/* Adds a reading as the health check does, and returns the severity of the BER limit's finding. */
static enum severity read_after(double minutes, double new_errors)
{
	struct findings findings = {};
	struct phy_sample sample;
	enum severity severity = SEVERITY_NOTE;

	phy_sample_init(&sample);
	sample.rate = (struct link_rate){ WIDTH_4X, SPEED_NDR };
	sample.fec = FEC_PLR;
	sample.uptime_min = uptime_min += minutes;
	sample.error_counts[BER_POST_FEC] = error_count += new_errors;
	sample.ber[BER_POST_FEC] = error_count / (uptime_min * BITS_PER_MINUTE);
	phy_record_add_next(&record, &sample, &config);
	phy_check_port(&record, PHY_SOURCE_LIVE, &config, nullptr, &findings);
	if (findings.count == 0)
		phy_record_drop_readings(&record);
	for (size_t i = 0; i < findings.count; i++)
		if (findings.items[i].code == FINDING_POST_FEC_BER)
			severity = findings.items[i].severity;
	findings_free(&findings);
	return severity;
}

START_TEST(an_old_burst_warns_for_one_window)
{
	ck_assert_int_eq(read_after(0, 1e9), SEVERITY_WARNING);
	ck_assert_int_eq(read_after(120, 0), SEVERITY_WARNING);
	ck_assert_int_eq(read_after(5, 0), SEVERITY_NOTE);
	ck_assert_int_eq(read_after(360, 0), SEVERITY_NOTE);
}
END_TEST

START_TEST(two_full_intervals_over_the_limit_fail_though_the_average_is_low)
{
	read_after(0, 0);
	ck_assert_int_eq(read_after(480, 120'000), SEVERITY_WARNING);
	ck_assert_int_eq(read_after(480, 120'000), SEVERITY_FAILURE);
	ck_assert_int_eq(read_after(5, 0), SEVERITY_FAILURE);
	ck_assert_int_eq(read_after(120, 0), SEVERITY_NOTE);
}
END_TEST

START_TEST(clearing_the_counters_hides_no_errors)
{
	enum severity severity = read_after(0, 0);

	/* 1.5 times the limit, with a clear every hour. */
	for (int hour = 0; hour < 6; hour++) {
		uptime_min = error_count = 0;
		read_after(5, 1800);
		severity = read_after(55, 19'800);
	}
	ck_assert_int_eq(severity, SEVERITY_FAILURE);
}
END_TEST

START_TEST(a_burst_that_spans_a_reading_never_fails)
{
	unsigned short seed[3] = { (unsigned short)_i };

	read_after(0, 0);
	for (int burst = 0; burst < 100; burst++) {
		const double size = pow(10, 12 * erand48(seed));
		const double first_part = floor(size * erand48(seed));
		const bool is_over_limit = read_after(360, first_part) != SEVERITY_NOTE &&
					   record.ber[BER_POST_FEC].growth.over_limit_count > 0;

		ck_assert_int_ne(read_after(is_over_limit ? 5 : 360, floor(size) - first_part),
				 SEVERITY_FAILURE);
		for (int recheck = 0; recheck < 26; recheck++)
			ck_assert_int_ne(read_after(5, 0), SEVERITY_FAILURE);
	}
}
END_TEST

Suite *create_suite(void)
{
	Suite *result = suite_create("phy_growth");
	TCase *tests = tcase_create("all");

	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, an_old_burst_warns_for_one_window);
	tcase_add_test(tests, two_full_intervals_over_the_limit_fail_though_the_average_is_low);
	tcase_add_test(tests, clearing_the_counters_hides_no_errors);
	tcase_add_loop_test(tests, a_burst_that_spans_a_reading_never_fails, 0, 5);
	suite_add_tcase(result, tests);
	return result;
}

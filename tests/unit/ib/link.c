/* The rules that every data source shares. */
#include "config/config.h"
#include "ib/counter.h"
#include "ib/severity.h"
#include "support/unit.h"
#include "util/string_util.h"

static const char *format_faults(struct link link, struct link_requirement requirement)
{
	static char faults[256];
	const struct finding finding_template = { .local = { "mlx5_3" }, .peer = { "leaf07", 12 } };
	struct findings findings = {};
	const bool good = link_check(&link, &requirement, &finding_template, &findings);

	ck_assert(good == (findings_get_verdict(&findings) != VERDICT_FAILED));
	faults[0] = '\0';
	for (size_t i = 0; i < findings.count; i++)
		TEXT_ADD(faults, "%s%s", i ? "; " : "",
			 finding_format_headline(&findings.items[i]).text);
	findings_free(&findings);
	return faults;
}

static struct link make_active_link(uint32_t width_code, uint32_t speed_code)
{
	return (struct link){ PORT_ACTIVE,
			      PHYS_LINK_UP,
			      { width_from_code(width_code), speed_from_verbs(speed_code) } };
}

static const struct link_requirement ndr = { { WIDTH_4X, SPEED_NDR } };

START_TEST(a_down_port_is_down_and_not_slow)
{
	const struct link link = { PORT_DOWN, PHYS_POLLING, { WIDTH_4X, SPEED_SDR } };

	ck_assert_str_eq(format_faults(link, ndr), "mlx5_3 down (Polling), leaf07 port 12");
}

START_TEST(width_and_speed_are_checked_separately_at_the_same_rate)
{
	ck_assert_str_eq(format_faults(make_active_link(2, 128), ndr), "");
	ck_assert_str_eq(format_faults(make_active_link(16, 128), ndr),
			 "mlx5_3 2X<4X, leaf07 port 12");
	ck_assert_str_eq(format_faults(make_active_link(2, 64), ndr),
			 "mlx5_3 HDR<NDR, leaf07 port 12");
	ck_assert_str_eq(format_faults(make_active_link(2, 256), ndr), "");
}

START_TEST(a_rate_alone_takes_any_width_that_reaches_it)
{
	ck_assert_str_eq(format_faults(make_active_link(16, 64),
				       (struct link_requirement){ .rate_mbps = 100'000 }),
			 "");
	ck_assert_str_eq(format_faults(make_active_link(16, 64),
				       (struct link_requirement){ .rate_mbps = 200'000 }),
			 "mlx5_3 100G<200G, leaf07 port 12");
}

START_TEST(a_newer_speed_is_unknown_and_not_slow)
{
	ck_assert_str_eq(format_faults(make_active_link(2, 512), ndr),
			 "mlx5_3 rate unknown, leaf07 port 12");
}

START_TEST(the_best_rate_is_the_best_that_both_ends_allow)
{
	const struct link_enabled_mask hca = { widths_from_codes(1 | 2 | 16),
					       1 << SPEED_HDR | 1 << SPEED_NDR };
	const struct link_enabled_mask split_port = { widths_from_codes(1 | 16), 1 << SPEED_HDR };

	ck_assert_int_eq(link_get_best_rate(hca, split_port).width, WIDTH_2X);
	ck_assert_int_eq(link_get_best_rate(hca, split_port).speed, SPEED_HDR);
	ck_assert_int_eq(link_get_best_rate(hca, (struct link_enabled_mask){}).width,
			 WIDTH_UNKNOWN);
}

static struct counters make_reading(uint64_t symbol_errors, bool wide)
{
	struct counters counters = {};

	counter_set(&counters, COUNTER_SYMBOL_ERRORS, symbol_errors, wide);
	return counters;
}

static uint64_t get_delta(struct counters before, struct counters after)
{
	return counter_get_delta(&before, &after, COUNTER_SYMBOL_ERRORS);
}

START_TEST(delta_requires_two_readings_of_the_same_width)
{
	ck_assert_uint_eq(get_delta((struct counters){}, make_reading(900, false)), 0);
	ck_assert_uint_eq(get_delta(make_reading(900, false), make_reading(905, false)), 5);
	ck_assert_uint_eq(get_delta(make_reading(900, false), make_reading(3, false)), 3);
	ck_assert_uint_eq(get_delta(make_reading(65535, false), make_reading(99999, true)), 0);
}

START_TEST(a_counter_that_overtakes_its_value_from_before_a_reset_counts_in_full)
{
	struct counters before = make_reading(900, false);
	struct counters unchanged = make_reading(900, false), overtaken = make_reading(905, false);

	counter_set(&before, COUNTER_RECEIVE_ERRORS, 7, false);
	counter_set(&unchanged, COUNTER_RECEIVE_ERRORS, 0, false);
	counter_set(&overtaken, COUNTER_RECEIVE_ERRORS, 0, false);
	ck_assert_uint_eq(get_delta(before, unchanged), 0);
	ck_assert_uint_eq(get_delta(before, overtaken), 905);
}

START_TEST(only_a_narrow_counter_saturates_at_16_bits)
{
	const struct counters narrow = make_reading(65535, false);
	const struct counters wide = make_reading(65535, true);

	ck_assert(counter_is_saturated(&narrow, COUNTER_SYMBOL_ERRORS));
	ck_assert(!counter_is_saturated(&wide, COUNTER_SYMBOL_ERRORS));
}

static struct thresholds get_default_thresholds(void)
{
	struct config config;

	config_set_defaults(&config);
	return config.thresholds;
}

START_TEST(at_400_gbps_15_symbol_errors_warn_and_30_fail)
{
	static const struct {
		uint64_t errors;
		enum severity severity;
	} cases[] = {
		{ 14, SEVERITY_NOTE },
		{ 15, SEVERITY_WARNING },
		{ 29, SEVERITY_WARNING },
		{ 30, SEVERITY_FAILURE },
	};
	const struct thresholds limits = get_default_thresholds();
	const double ber = ber_from_errors(cases[_i].errors, 400'000, limits.ber_window_s);

	ck_assert_int_eq(get_ber_severity(ber, get_symbol_ber_limit(&limits, SPEED_NDR)),
			 cases[_i].severity);
}

START_TEST(module_limits_override_the_configured_limits)
{
	const struct thresholds limits = get_default_thresholds();
	const struct range_limits module_limits = { NAN, NAN, 75, 85 };

	ck_assert_int_eq(get_module_temperature_severity(&limits, 70, &NO_LIMITS),
			 SEVERITY_WARNING);
	ck_assert_int_eq(get_module_temperature_severity(&limits, 80, &NO_LIMITS),
			 SEVERITY_FAILURE);
	ck_assert_int_eq(get_module_temperature_severity(&limits, 70, &module_limits),
			 SEVERITY_NOTE);
	ck_assert_int_eq(get_module_temperature_severity(&limits, 80, &module_limits),
			 SEVERITY_WARNING);
	ck_assert_int_eq(get_module_temperature_severity(&limits, -10, &module_limits),
			 SEVERITY_FAILURE);
}

START_TEST(a_failure_outranks_an_unknown_result)
{
	struct findings findings = {};

	findings_add(&findings, FINDING_CONGESTION, nullptr, "first")->severity = SEVERITY_UNKNOWN;
	ck_assert_int_eq(findings_get_verdict(&findings), VERDICT_UNKNOWN);
	findings_add(&findings, FINDING_LINK_DOWN, nullptr, "second");
	findings_add(&findings, FINDING_LINK_DOWN, &findings.items[0], "third");
	findings_sort(&findings);
	ck_assert_int_eq(findings_get_verdict(&findings), VERDICT_FAILED);
	ck_assert_str_eq(findings.items[0].fault, "second");
	ck_assert_str_eq(findings.items[2].fault, "first");
	findings_free(&findings);
}

Suite *create_suite(void)
{
	Suite *all = suite_create("link");
	TCase *tests = tcase_create("link");

	tcase_add_test(tests, a_down_port_is_down_and_not_slow);
	tcase_add_test(tests, width_and_speed_are_checked_separately_at_the_same_rate);
	tcase_add_test(tests, a_rate_alone_takes_any_width_that_reaches_it);
	tcase_add_test(tests, a_newer_speed_is_unknown_and_not_slow);
	tcase_add_test(tests, the_best_rate_is_the_best_that_both_ends_allow);
	tcase_add_test(tests, delta_requires_two_readings_of_the_same_width);
	tcase_add_test(tests,
		       a_counter_that_overtakes_its_value_from_before_a_reset_counts_in_full);
	tcase_add_test(tests, only_a_narrow_counter_saturates_at_16_bits);
	tcase_add_loop_test(tests, at_400_gbps_15_symbol_errors_warn_and_30_fail, 0, 4);
	tcase_add_test(tests, module_limits_override_the_configured_limits);
	tcase_add_test(tests, a_failure_outranks_an_unknown_result);
	suite_add_tcase(all, tests);
	return all;
}

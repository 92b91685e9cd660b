/* Error counters, checked by their deltas at both ends. */
#include "support/node_fixture.h"

#define WARNS "warning: mlx5_0 symbol errors"
#define FAILS "failure: mlx5_0 symbol errors"

static const char *add_errors_and_check(enum counter counter, uint64_t count)
{
	increment_counter(0, SIDE_LOCAL, counter, count);
	return run_health_checks_for(5 * MINUTE_S);
}

static const char *add_symbol_errors_and_check(uint64_t count)
{
	return add_errors_and_check(COUNTER_SYMBOL_ERRORS, count);
}

/* Adds `count` errors before each of `sample_count` health checks. */
static const char *add_steady_errors(enum counter counter, uint64_t count, int sample_count)
{
	while (--sample_count > 0)
		add_errors_and_check(counter, count);
	return add_errors_and_check(counter, count);
}

START_TEST(lifetime_errors_are_only_a_baseline)
{
	increment_counter(0, SIDE_LOCAL, COUNTER_SYMBOL_ERRORS, 60000);
	assert_healthy(run_health_checks_for(HOUR_S));
}
END_TEST

START_TEST(ndr_warns_at_fifteen_and_fails_at_thirty)
{
	run_health_check();
	assert_healthy(add_symbol_errors_and_check(14));
	assert_findings(add_symbol_errors_and_check(1), WARNS);
	run_health_checks_for(5 * MINUTE_S);
	assert_findings(add_symbol_errors_and_check(14), WARNS);
	run_health_checks_for(5 * MINUTE_S);
	assert_findings(add_symbol_errors_and_check(5000), WARNS);
	run_health_checks_for(5 * MINUTE_S);
	assert_findings(add_symbol_errors_and_check(1), FAILS);
	ck_assert_str_eq(
		get_first_finding()->detail,
		"5,030 symbol errors within 2h 5m, a bit error rate of 1.7e-12 (limit 1e-14)");
}
END_TEST

START_TEST(slower_links_have_their_own_limits)
{
	get_port(0)->link.rate.speed = SPEED_HDR;
	get_port(0)->peer.enabled.speeds = 1 << SPEED_HDR;
	run_health_check();
	assert_healthy(add_symbol_errors_and_check(74));
	assert_findings(add_symbol_errors_and_check(1), WARNS);
	run_health_checks_for(DAY_S);
	assert_findings(add_steady_errors(COUNTER_SYMBOL_ERRORS, 149, 3), WARNS);
	run_health_checks_for(DAY_S);
	assert_findings(add_steady_errors(COUNTER_SYMBOL_ERRORS, 150, 3), FAILS);
}
END_TEST

START_TEST(two_errors_seconds_apart_are_two_errors)
{
	run_health_check();
	for (int i = 0; i < 2; i++) {
		increment_counter(0, SIDE_LOCAL, COUNTER_SYMBOL_ERRORS, 1);
		assert_healthy(run_health_checks_for(5));
	}
}
END_TEST

START_TEST(a_single_burst_only_warns_and_then_ages_out)
{
	run_health_check();
	assert_findings(add_symbol_errors_and_check(50000), WARNS);
	assert_healthy(run_health_checks_for(125 * MINUTE_S));
}
END_TEST

START_TEST(jobs_seconds_apart_do_not_split_a_burst)
{
	run_health_check();
	for (uint32_t job = 1; job <= 13; job++) {
		increment_counter(0, SIDE_LOCAL, COUNTER_SYMBOL_ERRORS, 100);
		assert_findings(job % 2 ? run_prolog(job) : run_epilog(job, 0), WARNS);
		advance_time(5);
	}
	increment_counter(0, SIDE_LOCAL, COUNTER_SYMBOL_ERRORS, 100);
	assert_findings(run_prolog(14), FAILS);
}
END_TEST

START_TEST(errors_at_the_peer_fail_the_link_in_a_prolog_too)
{
	run_health_check();
	for (int i = 0; i < 3; i++) {
		increment_counter(0, SIDE_PEER, COUNTER_SYMBOL_ERRORS, 40);
		run_health_checks_for(MINUTE_S);
	}
	assert_findings(run_prolog(1), FAILS);
	ck_assert_contains(get_first_finding()->detail, "120 symbol errors at the peer port");
}
END_TEST

START_TEST(a_trickle_below_the_limit_never_fails)
{
	for (int i = 0; i < 1000; i++)
		ck_assert_str_ne(add_symbol_errors_and_check(1), FAILS);
}
END_TEST

START_TEST(errors_stop_failing_once_the_link_is_quiet)
{
	run_health_check();
	assert_findings(add_steady_errors(COUNTER_SYMBOL_ERRORS, 100, 3), FAILS);
	assert_findings(run_health_checks_for(10 * MINUTE_S), WARNS);
	assert_findings(add_symbol_errors_and_check(1), FAILS);
}
END_TEST

START_TEST(errors_of_a_long_gap_count_in_proportion)
{
	run_health_check();
	advance_time(DAY_S);
	add_symbol_errors_and_check(100);
	assert_healthy(add_symbol_errors_and_check(1));
}
END_TEST

START_TEST(errors_around_training_do_not_count_at_either_end)
{
	run_health_check();
	flap_link(0, 1);
	increment_counter(0, SIDE_LOCAL, COUNTER_SYMBOL_ERRORS, 9000);
	increment_counter(0, SIDE_PEER, COUNTER_SYMBOL_ERRORS, 9000);
	assert_healthy(run_prolog(1));
	assert_healthy(run_health_check());
	assert_findings(add_symbol_errors_and_check(20), WARNS);
}
END_TEST

START_TEST(a_reset_by_another_tool_leaves_only_the_new_errors)
{
	increment_counter(0, SIDE_LOCAL, COUNTER_SYMBOL_ERRORS, 900);
	run_health_check();
	clear_counters(0, SIDE_LOCAL);
	assert_healthy(run_health_checks_for(MINUTE_S));
	assert_healthy(add_symbol_errors_and_check(3));
	clear_counters(0, SIDE_LOCAL);
	assert_healthy(add_symbol_errors_and_check(2));
	assert_findings(add_symbol_errors_and_check(10), WARNS);
	ck_assert_contains(get_first_finding()->detail, "15 symbol errors");
}
END_TEST

START_TEST(an_overtaken_snapshot_is_not_taken_for_a_reset)
{
	increment_counter(0, SIDE_LOCAL, COUNTER_SYMBOL_ERRORS, 900);
	run_health_check();
	add_symbol_errors_and_check(1);
	fixture.node.timestamp.uptime_s -= 2;
	get_port(0)->counters.value[COUNTER_SYMBOL_ERRORS] = 900;
	assert_healthy(run_prolog(1));
}
END_TEST

START_TEST(switching_to_wide_counters_is_a_new_baseline)
{
	run_health_check();
	counter_set(&get_port(0)->counters, COUNTER_SYMBOL_ERRORS, 1'000'000, true);
	assert_healthy(run_health_check());
	assert_findings(add_symbol_errors_and_check(20), WARNS);
}
END_TEST

START_TEST(each_other_physical_counter_fails_at_its_limit)
{
	static const struct {
		enum counter counter;
		uint64_t limit;
	} limits[] = {
		{ COUNTER_RECEIVE_ERRORS, 100 },
		{ COUNTER_LINK_RECOVERIES, 10 },
		{ COUNTER_LINK_INTEGRITY, 4 },
		{ COUNTER_BUFFER_OVERRUNS, 4 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		assert_healthy(run_health_checks_for(3 * HOUR_S));
		assert_findings(add_steady_errors(limits[i].counter, limits[i].limit - 1, 3),
				"warning: mlx5_0 physical errors");
		assert_findings(add_errors_and_check(limits[i].counter, 1),
				"failure: mlx5_0 physical errors");
	}
}
END_TEST

START_TEST(congestion_and_the_control_plane_only_ever_warn)
{
	run_health_check();
	for (int i = 0; i < 5; i++) {
		add_errors_and_check(COUNTER_TRANSMIT_DISCARDS, 9000);
		assert_findings(add_errors_and_check(COUNTER_VL15_DROPS, 9000),
				"warning: mlx5_0 congestion; warning: mlx5_0 control plane drops");
	}
}
END_TEST

START_TEST(some_waiting_to_send_is_normal)
{
	counter_set(&get_port(0)->counters, COUNTER_TRANSMIT_WAIT, 0, true);
	run_health_checks_for(DAY_S);
	assert_healthy(add_errors_and_check(COUNTER_TRANSMIT_WAIT, 1'000'000'000));
	assert_findings(add_errors_and_check(COUNTER_TRANSMIT_WAIT, 100'000'000'000),
			"warning: mlx5_0 congestion");
}
END_TEST

START_TEST(a_counter_at_its_maximum_says_that_it_is_saturated)
{
	increment_counter(0, SIDE_PEER, COUNTER_SYMBOL_ERRORS, 70000);
	counter_set(&get_port(1)->counters, COUNTER_SYMBOL_ERRORS, 65535, true);
	assert_findings(run_health_check(), "warning: mlx5_0 saturated counter");
	assert_findings(run_prolog(1), "warning: mlx5_0 saturated counter");
	clear_counters(0, SIDE_PEER);
	assert_healthy(run_health_check());
}
END_TEST

START_TEST(a_burst_and_a_stray_error_only_warn)
{
	run_health_check();
	add_symbol_errors_and_check(40);
	run_health_checks_for(95 * MINUTE_S);
	assert_findings(add_symbol_errors_and_check(1), WARNS);
}
END_TEST

START_TEST(a_burst_that_straddles_a_reading_only_warns_until_it_has_aged_out)
{
	run_health_check();
	assert_findings(add_steady_errors(COUNTER_SYMBOL_ERRORS, 20000, 2), WARNS);
	for (int i = 0; i < 30; i++)
		ck_assert_str_ne(add_symbol_errors_and_check(1), FAILS);
}
END_TEST

START_TEST(a_steady_rate_over_the_limit_fails_at_any_check_interval)
{
	static const int intervals_s[] = { MINUTE_S, 5 * MINUTE_S, HOUR_S, 2 * HOUR_S, DAY_S };

	for (size_t i = 0; i < ARRAY_SIZE(intervals_s); i++) {
		const char *findings = run_health_checks_for(DAY_S);

		assert_healthy(findings);
		/* Twice the limit. */
		for (int time_s = 0; time_s <= 3 * intervals_s[i] + 3 * HOUR_S;
		     time_s += intervals_s[i]) {
			increment_counter(0, SIDE_LOCAL, COUNTER_SYMBOL_ERRORS,
					  (time_s + intervals_s[i]) / 125 - time_s / 125);
			advance_time(intervals_s[i]);
			findings = run_health_check();
		}
		assert_findings(findings, FAILS);
	}
}
END_TEST

START_TEST(training_accounts_for_no_more_than_a_full_narrow_counter)
{
	counter_set(&get_port(0)->counters, COUNTER_SYMBOL_ERRORS, 0, true);
	run_health_check();
	flap_link(0, 1);
	assert_findings(add_symbol_errors_and_check(5'000'000), WARNS);
	ck_assert_contains(get_first_finding()->detail, "4,934,465 symbol errors");
}
END_TEST

START_TEST(training_errors_count_from_the_second_link_down_in_a_week)
{
	run_health_check();
	for (int day = 0; day < 2; day++) {
		run_health_checks_for(2 * DAY_S);
		flap_link(0, 1);
		assert_findings(add_symbol_errors_and_check(9000), day ? WARNS : "");
	}
	run_health_checks_for(DAY_S);
	restart_switch(0);
	assert_healthy(add_symbol_errors_and_check(9000));
}
END_TEST

START_TEST(a_saturated_transmit_wait_counter_is_healthy)
{
	increment_counter(0, SIDE_LOCAL, COUNTER_TRANSMIT_WAIT, UINT32_MAX);
	increment_counter(0, SIDE_PEER, COUNTER_TRANSMIT_WAIT, UINT32_MAX);
	assert_healthy(run_health_checks_for(HOUR_S));
}
END_TEST

START_TEST(an_ethernet_port_has_the_symbol_ber_limit_of_its_rate)
{
	static const struct {
		enum speed speed;
		uint64_t count_per_check;
		const char *expected;
	} cases[] = {
		{ SPEED_NDR, 5, "" },
		{ SPEED_NDR, 15, "failure: mlx5_0 symbol errors" },
		{ SPEED_EDR, 12, "" },
		{ SPEED_EDR, 40, "failure: mlx5_0 symbol errors" },
	};

	fixture.profile.devices = STRING_LIST("mlx5_0");
	get_port(0)->layer = LAYER_ETHERNET;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *found = "";

		fixture.history = (struct history){};
		get_port(0)->link.rate.speed = cases[i].speed;
		get_port(0)->peer.enabled.speeds = 1U << cases[i].speed;
		for (int k = 0; k < 30; k++) {
			increment_counter(0, SIDE_LOCAL, COUNTER_SYMBOL_ERRORS,
					  cases[i].count_per_check);
			found = run_health_checks_for(5 * MINUTE_S);
		}
		assert_findings(found, cases[i].expected);
	}
}
END_TEST

Suite *create_suite(void)
{
	const TTest *const tests[] = {
		lifetime_errors_are_only_a_baseline,
		ndr_warns_at_fifteen_and_fails_at_thirty,
		slower_links_have_their_own_limits,
		two_errors_seconds_apart_are_two_errors,
		a_single_burst_only_warns_and_then_ages_out,
		jobs_seconds_apart_do_not_split_a_burst,
		errors_at_the_peer_fail_the_link_in_a_prolog_too,
		a_trickle_below_the_limit_never_fails,
		errors_stop_failing_once_the_link_is_quiet,
		errors_of_a_long_gap_count_in_proportion,
		errors_around_training_do_not_count_at_either_end,
		a_reset_by_another_tool_leaves_only_the_new_errors,
		an_overtaken_snapshot_is_not_taken_for_a_reset,
		switching_to_wide_counters_is_a_new_baseline,
		each_other_physical_counter_fails_at_its_limit,
		congestion_and_the_control_plane_only_ever_warn,
		some_waiting_to_send_is_normal,
		a_counter_at_its_maximum_says_that_it_is_saturated,
		a_burst_and_a_stray_error_only_warn,
		a_burst_that_straddles_a_reading_only_warns_until_it_has_aged_out,
		a_steady_rate_over_the_limit_fails_at_any_check_interval,
		training_accounts_for_no_more_than_a_full_narrow_counter,
		training_errors_count_from_the_second_link_down_in_a_week,
		a_saturated_transmit_wait_counter_is_healthy,
		an_ethernet_port_has_the_symbol_ber_limit_of_its_rate,
	};

	return node_fixture_create_suite("rules_errors", tests, ARRAY_SIZE(tests));
}

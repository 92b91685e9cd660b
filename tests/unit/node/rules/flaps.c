/* Counting link-downs: each once, and none that is not the link's fault. */
#include "support/node_fixture.h"

#define WARNS "warning: mlx5_0 flapping"
#define FAILS "failure: mlx5_0 flapping"

static const char *flap_and_check(uint64_t times)
{
	flap_link(0, times);
	return run_health_checks_for(5 * MINUTE_S);
}

static uint64_t count_link_downs(void)
{
	return deltas_sum(record_get_deltas(&fixture.history.ports[0]), COUNTER_LINK_DOWNED,
			  SIDE_LOCAL, fixture.history.now_s, DAY_S);
}

START_TEST(lifetime_link_downs_are_only_a_baseline)
{
	flap_link(0, 200);
	assert_healthy(run_health_checks_for(HOUR_S));
}
END_TEST

START_TEST(a_flap_that_both_ends_count_is_one)
{
	run_health_check();
	assert_healthy(flap_and_check(1));
	assert_findings(flap_and_check(1), WARNS);
	assert_findings(flap_and_check(1), FAILS);
	ck_assert_int_eq(get_first_finding()->source, FINDING_SOURCE_HISTORY);
}
END_TEST

START_TEST(flaps_between_two_checks_all_count)
{
	run_health_check();
	assert_findings(flap_and_check(3), FAILS);
}
END_TEST

START_TEST(flaps_in_a_long_gap_are_not_taken_to_be_close)
{
	run_health_check();
	advance_time(WEEK_S);
	assert_healthy(flap_and_check(4));
	advance_time(WEEK_S);
	assert_findings(flap_and_check(5), FAILS);
}
END_TEST

START_TEST(a_settled_link_stops_failing_after_the_wait_from_its_last_flap)
{
	run_health_check();
	assert_findings(flap_and_check(4), FAILS);

	int64_t last_s = fixture.history.now_s;

	assert_findings(run_health_checks_for(10 * MINUTE_S - 1), FAILS);
	assert_findings(run_health_checks_for(1), WARNS);
	ck_assert_int_eq(fixture.evaluation.last_fault_time_s, last_s);
	assert_healthy(run_health_checks_for(DAY_S));
}
END_TEST

START_TEST(a_wait_longer_than_an_hour_is_served_in_full)
{
	fixture.resume_wait_s = 80 * MINUTE_S;
	run_health_check();
	flap_and_check(3);
	assert_findings(run_health_checks_for(75 * MINUTE_S), FAILS);
	assert_findings(run_health_checks_for(5 * MINUTE_S), WARNS);
}
END_TEST

START_TEST(a_link_that_keeps_flapping_keeps_failing)
{
	run_health_check();
	flap_and_check(2);
	for (int i = 0; i < 250; i++)
		assert_findings(flap_and_check(1), FAILS);
}
END_TEST

START_TEST(the_peer_counts_when_this_end_is_saturated)
{
	flap_link(0, 255);
	clear_counters(0, SIDE_PEER);
	run_health_check();
	assert_findings(flap_and_check(3), FAILS "; warning: mlx5_0 saturated counter");
}
END_TEST

START_TEST(a_flap_that_a_prolog_saw_is_not_counted_again_at_the_far_end)
{
	run_health_check();
	flap_link(0, 2);
	assert_findings(run_prolog(1), WARNS);
	assert_findings(run_health_checks_for(MINUTE_S), WARNS);
	ck_assert_uint_eq(count_link_downs(), 2);
}
END_TEST

START_TEST(a_flap_between_the_readings_of_the_two_ends_is_one)
{
	run_health_check();
	increment_counter(0, SIDE_PEER, COUNTER_LINK_DOWNED, 1);
	run_health_check();
	increment_counter(0, SIDE_LOCAL, COUNTER_LINK_DOWNED, 1);
	run_health_check();
	ck_assert_uint_eq(count_link_downs(), 1);
}
END_TEST

START_TEST(a_pulled_cable_is_one_link_down)
{
	run_health_check();
	unplug_cable(0);
	run_health_checks_for(HOUR_S);
	plug_cable(0);
	assert_healthy(run_health_checks_for(HOUR_S));
	ck_assert_uint_eq(count_link_downs(), 1);
}
END_TEST

START_TEST(drops_that_are_seen_count_without_any_counter)
{
	get_port(0)->counters_status = get_port(0)->peer.counters_status = READ_NOT_REQUESTED;
	for (int i = 0; i < 3; i++) {
		run_health_check();
		unplug_cable(0);
		run_health_check();
		plug_cable(0);
	}
	assert_findings(run_health_check(), FAILS);
}
END_TEST

START_TEST(reboots_are_not_flaps)
{
	for (int i = 0; i < 6; i++) {
		run_health_check();
		reboot_node();
		unplug_cable(0);
		run_health_check();
		flap_link(0, 2);
		plug_cable(0);
	}
	assert_healthy(run_health_check());
	ck_assert_uint_eq(count_link_downs(), 0);
}
END_TEST

START_TEST(flaps_outlast_a_reboot_a_rename_and_a_stepped_clock)
{
	run_health_check();
	flap_and_check(2);
	reboot_node();
	TEXT_SET(get_port(0)->name, "ibp16s0");
	run_health_check();
	fixture.node.timestamp.wall_time_s += 30 * DAY_S;
	run_health_check();
	fixture.node.timestamp.wall_time_s -= 60 * DAY_S;
	assert_findings(flap_and_check(1), "failure: ibp16s0 flapping");
	assert_findings(run_health_checks_for(10 * MINUTE_S), "warning: ibp16s0 flapping");
}
END_TEST

START_TEST(a_rebooting_switch_is_no_flapping_link)
{
	run_health_checks_for(HOUR_S);
	for (int i = 0; i < 3; i++) {
		flap_link(0, 3);
		clear_counters(0, SIDE_PEER);
		assert_healthy(run_health_checks_for(10 * MINUTE_S));
	}
}
END_TEST

START_TEST(a_rebooting_switch_is_ignored_even_if_seen_while_down)
{
	run_health_checks_for(HOUR_S);
	unplug_cable(0);
	run_health_check();
	clear_counters(0, SIDE_PEER);
	increment_counter(0, SIDE_LOCAL, COUNTER_LINK_DOWNED, 2);
	plug_cable(0);
	run_prolog(1);
	assert_healthy(run_health_check());
	ck_assert_uint_eq(count_link_downs(), 0);
}
END_TEST

START_TEST(a_firmware_reset_is_no_flapping_link)
{
	run_health_checks_for(HOUR_S);
	flap_link(0, 2);
	reset_firmware(0);
	assert_healthy(run_health_check());
}
END_TEST

START_TEST(a_firmware_reset_is_ignored_even_if_a_prolog_sees_it_first)
{
	run_health_checks_for(HOUR_S);
	flap_link(0, 2);
	reset_firmware(0);
	run_prolog(1);
	assert_healthy(run_health_checks_for(HOUR_S));
}
END_TEST

START_TEST(a_switch_whose_uptime_is_short_has_rebooted_though_a_monitor_clears_it)
{
	run_health_checks_for(HOUR_S);
	clear_counters(0, SIDE_PEER);
	run_health_checks_for(HOUR_S);
	get_port(0)->peer.uptime_s = 2 * MINUTE_S;
	for (int i = 0; i < 3; i++) {
		increment_counter(0, SIDE_LOCAL, COUNTER_LINK_DOWNED, 1);
		assert_healthy(run_health_checks_for(5 * MINUTE_S));
	}
	get_port(0)->peer.uptime_s += 5 * MINUTE_S;
	assert_findings(flap_and_check(3), FAILS);
}
END_TEST

START_TEST(a_driver_reload_that_leaves_the_counters_alone_is_no_flapping_link)
{
	run_health_check();
	for (int i = 0; i < 3; i++) {
		get_hca(0)->instance++;
		flap_link(0, 1);
		run_prolog(1);
		assert_healthy(run_health_checks_for(5 * MINUTE_S));
	}
	ck_assert_uint_eq(count_link_downs(), 0);
}
END_TEST

START_TEST(a_driver_reload_ignores_only_its_own_link_downs)
{
	run_health_check();
	get_hca(0)->instance++;
	assert_findings(flap_and_check(5), FAILS);
}
END_TEST

START_TEST(falling_back_to_sysfs_is_no_restart_and_hides_no_flaps)
{
	counter_set(&get_port(0)->counters, COUNTER_LINK_DOWNED, 0, true);
	run_health_checks_for(HOUR_S);
	clear_counters(0, SIDE_LOCAL);
	assert_findings(flap_and_check(3), FAILS);
}
END_TEST

START_TEST(a_hca_that_keeps_resetting_is_not_ignored_for_ever)
{
	run_health_checks_for(HOUR_S);
	for (int i = 0; i < 6; i++) {
		run_health_checks_for(MINUTE_S);
		reset_firmware(0);
		run_health_check();
	}
	assert_findings(run_health_check(), FAILS);
}
END_TEST

START_TEST(the_switch_and_the_hca_can_be_upgraded_on_one_day)
{
	run_health_checks_for(HOUR_S);
	for (int i = 0; i < 6; i++) {
		(i < 3 ? restart_switch : reset_firmware)(0);
		assert_healthy(run_health_check());
		run_health_checks_for(5 * MINUTE_S);
	}
}
END_TEST

START_TEST(a_monitor_that_clears_one_end_hides_no_flaps)
{
	run_health_checks_for(HOUR_S);
	clear_counters(0, SIDE_PEER);
	run_health_checks_for(HOUR_S);
	flap_link(0, 3);
	clear_counters(0, SIDE_PEER);
	assert_findings(run_health_check(), FAILS);
}
END_TEST

static void disable_peer_queries(void)
{
	for (size_t i = 0; i < fixture.node.port_count; i++)
		get_port(i)->peer.status = READ_NOT_REQUESTED;
	run_health_check();
}

static const char *flap_ports_and_check(size_t ports, uint64_t times)
{
	for (size_t i = 0; i < ports; i++)
		flap_link(i, times);
	return run_health_checks_for(5 * MINUTE_S);
}

START_TEST(three_reboots_of_a_switch_that_cannot_be_read_are_no_flapping)
{
	disable_peer_queries();
	for (uint64_t bounces = 1; bounces <= 3; bounces++)
		assert_healthy(flap_ports_and_check(3, bounces));
	ck_assert_uint_eq(count_link_downs(), 0);
	ck_assert_contains(flap_ports_and_check(3, 3), FAILS);
}
END_TEST

START_TEST(reboots_of_a_switch_that_cannot_be_read_are_ignored_if_seen_while_down)
{
	disable_peer_queries();
	for (int reboots = 0; reboots < 3; reboots++) {
		for (size_t i = 0; i < 4; i++)
			unplug_cable(i);
		run_health_checks_for(MINUTE_S);
		for (size_t i = 0; i < 4; i++)
			plug_cable(i);
		assert_healthy(run_health_checks_for(5 * MINUTE_S));
	}
}
END_TEST

START_TEST(a_link_that_drops_more_than_the_others_is_flapping)
{
	disable_peer_queries();
	flap_link(0, 3);
	assert_findings(flap_ports_and_check(4, 1), FAILS);
}
END_TEST

START_TEST(two_ports_that_drop_in_step_may_share_a_bad_module)
{
	disable_peer_queries();
	ck_assert_contains(flap_ports_and_check(2, 3), FAILS);
}
END_TEST

START_TEST(more_drops_in_step_than_reboots_explain_are_flapping)
{
	disable_peer_queries();
	ck_assert_contains(flap_ports_and_check(4, 12), FAILS);
}
END_TEST

START_TEST(ports_that_drop_in_step_are_flapping_if_their_switches_ran_on)
{
	run_health_check();
	ck_assert_contains(flap_ports_and_check(4, 3), FAILS);
}
END_TEST

START_TEST(a_switch_that_was_silent_as_it_started_is_asked_again)
{
	run_health_checks_for(HOUR_S);
	clear_counters(0, SIDE_PEER);
	increment_counter(0, SIDE_LOCAL, COUNTER_LINK_DOWNED, 1);
	get_port(0)->peer.counters_status = READ_TIMED_OUT;
	run_health_checks_for(5 * MINUTE_S);
	ck_assert(!history_is_peer_pma_unresponsive(&fixture.history, &fixture.node, get_port(0)));
	get_port(0)->peer.counters_status = READ_OK;
	run_health_checks_for(5 * MINUTE_S);
	ck_assert_uint_eq(count_link_downs(), 0);
}
END_TEST

START_TEST(a_new_hca_starts_with_a_clean_record)
{
	run_health_check();
	flap_and_check(3);
	get_port(0)->guid = 0x999;
	increment_counter(0, SIDE_LOCAL, COUNTER_SYMBOL_ERRORS, 5000);
	assert_healthy(flap_and_check(9));
}
END_TEST

START_TEST(reset_flaps_are_not_counted_again)
{
	run_health_check();
	flap_link(0, 3);
	advance_time(1);
	assert_findings(run_prolog(1), FAILS);
	ck_assert(history_reset_counts(&fixture.history, fixture.history.now_s,
				       "resumed by an administrator"));
	ck_assert(!history_reset_counts(&fixture.history, fixture.history.now_s,
					"resumed by an administrator"));
	assert_healthy(run_health_check());
	assert_findings(flap_and_check(3), FAILS);
}
END_TEST

START_TEST(five_link_downs_in_a_day_fail)
{
	run_health_check();
	assert_healthy(flap_and_check(1));
	for (int i = 0; i < 4; i++) {
		run_health_checks_for(4 * HOUR_S);
		assert_findings(flap_and_check(1), i < 3 ? WARNS : FAILS);
	}
	ck_assert_str_eq(get_first_finding()->detail, "5 link-downs within a day");
}
END_TEST

START_TEST(five_link_downs_in_a_week_fail_and_five_in_nine_days_do_not)
{
	for (int i = 0; i < 5; i++) {
		run_health_checks_for(54 * HOUR_S);
		assert_healthy(flap_and_check(1));
	}
	run_health_checks_for(WEEK_S);
	for (int i = 0; i < 5; i++) {
		run_health_checks_for(25 * HOUR_S);
		assert_findings(flap_and_check(1), i < 4 ? "" : FAILS);
	}
	ck_assert_str_eq(get_first_finding()->detail, "5 link-downs within a week");
}
END_TEST

static const char *run_job_with_link_down(uint32_t job)
{
	run_health_checks_for(25 * HOUR_S);
	run_prolog(job);

	const int64_t start_time_s = fixture.history.now_s;

	flap_and_check(1);
	/* The job hangs until its collective operation times out. */
	run_health_checks_for(30 * MINUTE_S);
	return run_epilog(job, start_time_s);
}

START_TEST(two_link_downs_under_jobs_in_a_week_fail)
{
	assert_healthy(run_job_with_link_down(1));
	assert_findings(run_job_with_link_down(2), FAILS);
	ck_assert_contains(get_first_finding()->detail, "2 link-downs under jobs within a week");
	assert_findings(run_health_checks_for(10 * MINUTE_S), WARNS);
	assert_healthy(run_health_checks_for(WEEK_S));
}
END_TEST

START_TEST(link_downs_before_a_job_and_switch_restarts_are_not_under_it)
{
	assert_healthy(run_job_with_link_down(1));
	run_health_checks_for(DAY_S);
	flap_link(0, 1);
	run_prolog(2);

	const int64_t start_time_s = fixture.history.now_s;

	run_health_checks_for(HOUR_S);
	restart_switch(0);
	run_health_checks_for(HOUR_S);
	assert_healthy(run_epilog(2, start_time_s));
}
END_TEST

START_TEST(a_counter_reset_is_no_restart_if_the_uptime_is_long)
{
	get_port(0)->peer.uptime_s = 30 * DAY_S;
	run_health_checks_for(HOUR_S);
	flap_link(0, 3);
	clear_counters(0, SIDE_PEER);
	assert_findings(run_health_checks_for(5 * MINUTE_S), FAILS);
}
END_TEST

START_TEST(a_local_counter_reset_is_no_restart)
{
	run_health_checks_for(HOUR_S);
	flap_link(0, 3);
	clear_counters(0, SIDE_LOCAL);
	assert_findings(run_health_checks_for(5 * MINUTE_S), FAILS);
}
END_TEST

START_TEST(a_restart_of_either_end_accounts_for_three_link_downs)
{
	run_health_checks_for(HOUR_S);
	flap_link(0, 19);
	run_prolog(1);
	restart_switch(0);
	assert_findings(run_health_checks_for(5 * MINUTE_S), FAILS);
	ck_assert_uint_eq(count_link_downs(), 17);
	flap_link(0, 19);
	reset_firmware(0);
	run_prolog(2);
	run_health_check();
	ck_assert_uint_eq(count_link_downs(), 34);
}
END_TEST

START_TEST(any_number_of_confirmed_switch_restarts_is_no_flapping)
{
	for (int i = 0; i < 8; i++) {
		run_health_checks_for(10 * MINUTE_S);
		restart_switch(0);
		assert_healthy(run_health_checks_for(5 * MINUTE_S));
	}
}
END_TEST

START_TEST(many_link_downs_since_a_recent_boot_fail_at_the_first_check)
{
	run_health_check();
	reboot_node();
	flap_link(0, 20);
	assert_findings(run_health_checks_for(5 * MINUTE_S), FAILS);
}
END_TEST

START_TEST(a_count_that_survives_a_reboot_is_not_new)
{
	flap_link(0, 100);
	run_health_check();
	reboot_node();
	flap_link(0, 103);
	assert_healthy(run_health_checks_for(5 * MINUTE_S));
}
END_TEST

/* A health check five minutes later, whose PHY reading has `reason` for the last link-down. */
static const char *check_with_reason(enum link_down_reason reason)
{
	static struct phy_cache cache;
	const struct phy_cache previous = cache;

	run_health_checks_for(5 * MINUTE_S);
	cache.port_count = 1;
	cache.ports[0] = (struct phy_cache_entry){
		.guid = get_port(0)->guid,
		.last_attempt = fixture.node.timestamp,
		.link_down_count = get_port(0)->counters.value[COUNTER_LINK_DOWNED],
		.link_down_reason = reason,
	};
	history_apply_phy(&fixture.history, &previous, &cache);
	return run_health_check();
}

START_TEST(a_reseat_accounts_for_three_link_downs_and_for_no_earlier_one)
{
	check_with_reason(LINK_DOWN_REASON_UNKNOWN);
	flap_link(0, 3);
	assert_healthy(check_with_reason(LINK_DOWN_REASON_UNPLUGGED));
	flap_link(0, 3);
	assert_findings(check_with_reason(LINK_DOWN_REASON_SIGNAL), FAILS);
	flap_link(0, 1);
	assert_findings(check_with_reason(LINK_DOWN_REASON_UNPLUGGED), FAILS);
}
END_TEST

START_TEST(a_transceiver_that_keeps_reporting_an_unplug_is_flapping)
{
	const char *found = check_with_reason(LINK_DOWN_REASON_UNKNOWN);

	for (int i = 0; i < 6; i++) {
		ck_assert_str_ne(found, FAILS);
		flap_link(0, 1);
		found = check_with_reason(LINK_DOWN_REASON_UNPLUGGED);
	}
	assert_findings(found, FAILS);
}
END_TEST

START_TEST(a_peer_reset_is_the_restart_of_a_switch_that_cannot_be_read)
{
	get_port(0)->peer = (struct peer_port){};
	check_with_reason(LINK_DOWN_REASON_UNKNOWN);
	unplug_cable(0);
	run_health_checks_for(5 * MINUTE_S);

	const int64_t outage_time_s = fixture.history.now_s;

	flap_link(0, 2);
	plug_cable(0);
	assert_healthy(check_with_reason(LINK_DOWN_REASON_PEER_RESET));
	ck_assert(history_outages_were_shared(&fixture.history, outage_time_s));
}
END_TEST

Suite *create_suite(void)
{
	const TTest *const tests[] = {
		lifetime_link_downs_are_only_a_baseline,
		a_flap_that_both_ends_count_is_one,
		flaps_between_two_checks_all_count,
		flaps_in_a_long_gap_are_not_taken_to_be_close,
		a_settled_link_stops_failing_after_the_wait_from_its_last_flap,
		a_wait_longer_than_an_hour_is_served_in_full,
		a_link_that_keeps_flapping_keeps_failing,
		the_peer_counts_when_this_end_is_saturated,
		a_flap_that_a_prolog_saw_is_not_counted_again_at_the_far_end,
		a_flap_between_the_readings_of_the_two_ends_is_one,
		a_pulled_cable_is_one_link_down,
		drops_that_are_seen_count_without_any_counter,
		reboots_are_not_flaps,
		flaps_outlast_a_reboot_a_rename_and_a_stepped_clock,
		a_rebooting_switch_is_no_flapping_link,
		a_rebooting_switch_is_ignored_even_if_seen_while_down,
		a_firmware_reset_is_no_flapping_link,
		a_firmware_reset_is_ignored_even_if_a_prolog_sees_it_first,
		a_switch_whose_uptime_is_short_has_rebooted_though_a_monitor_clears_it,
		a_driver_reload_that_leaves_the_counters_alone_is_no_flapping_link,
		a_driver_reload_ignores_only_its_own_link_downs,
		falling_back_to_sysfs_is_no_restart_and_hides_no_flaps,
		a_hca_that_keeps_resetting_is_not_ignored_for_ever,
		the_switch_and_the_hca_can_be_upgraded_on_one_day,
		a_monitor_that_clears_one_end_hides_no_flaps,
		three_reboots_of_a_switch_that_cannot_be_read_are_no_flapping,
		reboots_of_a_switch_that_cannot_be_read_are_ignored_if_seen_while_down,
		a_link_that_drops_more_than_the_others_is_flapping,
		two_ports_that_drop_in_step_may_share_a_bad_module,
		more_drops_in_step_than_reboots_explain_are_flapping,
		ports_that_drop_in_step_are_flapping_if_their_switches_ran_on,
		a_switch_that_was_silent_as_it_started_is_asked_again,
		a_new_hca_starts_with_a_clean_record,
		reset_flaps_are_not_counted_again,
		five_link_downs_in_a_day_fail,
		five_link_downs_in_a_week_fail_and_five_in_nine_days_do_not,
		two_link_downs_under_jobs_in_a_week_fail,
		link_downs_before_a_job_and_switch_restarts_are_not_under_it,
		a_counter_reset_is_no_restart_if_the_uptime_is_long,
		a_local_counter_reset_is_no_restart,
		a_restart_of_either_end_accounts_for_three_link_downs,
		any_number_of_confirmed_switch_restarts_is_no_flapping,
		many_link_downs_since_a_recent_boot_fail_at_the_first_check,
		a_count_that_survives_a_reboot_is_not_new,
		a_reseat_accounts_for_three_link_downs_and_for_no_earlier_one,
		a_transceiver_that_keeps_reporting_an_unplug_is_flapping,
		a_peer_reset_is_the_restart_of_a_switch_that_cannot_be_read,
	};

	return node_fixture_create_suite("rules_flaps", tests, ARRAY_SIZE(tests));
}

/* The gate's decisions. */
#include "drain/status.h"
#include "support/fake_controller.h"
#include "support/unit.h"
#include "util/string_util.h"

#define assert_decision(decision) ck_assert_int_eq(run_healthcheck(), DECISION_##decision)
#define assert_reason(text) ck_assert_str_eq(fake.node.reason, text)

static void set_up_steady_node(void)
{
	fake_reset();
	run_healthcheck();
}

static void fail_and_drain(void)
{
	fake_set_port(PORT_IS_DOWN);
	run_healthcheck();
	ck_assert(is_drained());
}

/* Repairs the port, and returns how many minutes the resume took. A day means never. */
static int measure_resume_minutes(void)
{
	int minutes = 0;

	fake_set_port(PORT_IS_HEALTHY);
	for (; run_healthcheck(), is_drained() && minutes < 24 * 60; minutes++)
		fake_advance_time(MINUTE_S);
	return minutes;
}

static void repeat_drain(int times)
{
	fail_and_drain();
	for (int i = 0; i < times; i++) {
		measure_resume_minutes();
		fail_and_drain();
	}
}

START_TEST(the_reason_is_written_only_when_it_changes)
{
	fail_and_drain();
	assert_decision(STAYS_DRAINED);
	assert_reason(DOWN_REASON);
	fake_set_port(PORT_IS_NARROW);
	assert_decision(UPDATE_REASON);
	assert_reason(NARROW_REASON);
	ck_assert_uint_eq(fake.drain_count + fake.reason_update_count, 2);
}

START_TEST(the_wait_doubles_and_the_third_repeat_is_held)
{
	for (int wait = 10; wait <= 40; wait *= 2) {
		fail_and_drain();
		ck_assert_int_eq(measure_resume_minutes(), wait);
	}
	fake_set_port(PORT_IS_DOWN);
	assert_decision(HOLD);
	assert_reason("ibgate: held mlx5_3 down (Polling)");
	fake_advance_time(4 * WEEK_S);
	ck_assert_int_eq(measure_resume_minutes(), 24 * 60);
}

START_TEST(repeats_expire_after_a_week)
{
	repeat_drain(2);
	measure_resume_minutes();
	fake_advance_time(WEEK_S);
	fail_and_drain();
	ck_assert_int_eq(measure_resume_minutes(), 10);
}

START_TEST(a_fault_or_an_unknown_verdict_restarts_the_wait)
{
	static const enum port_health interruptions[] = { PORT_IS_DOWN, PORT_IS_UNREAD,
							  PORT_IS_INITIALIZING };

	fail_and_drain();
	fake_set_port(PORT_IS_HEALTHY);
	assert_decision(WAITING);
	fake_advance_time(HOUR_S);
	fake_set_port(interruptions[_i]);
	assert_decision(STAYS_DRAINED);
	ck_assert_int_eq(measure_resume_minutes(), 10);
}

START_TEST(an_error_free_interval_counts_as_the_wait)
{
	fake_set_port(PORT_HAS_FLAPPED);
	assert_decision(DRAIN);
	fake_advance_time(10 * MINUTE_S);
	ck_assert_int_eq(measure_resume_minutes(), 0);
}

START_TEST(a_stepped_clock_neither_shortens_nor_lengthens_the_wait)
{
	fail_and_drain();
	fake_set_port(PORT_IS_HEALTHY);
	run_healthcheck();
	fake.now.wall_time_s += _i ? WEEK_S : -WEEK_S;
	ck_assert_int_eq(measure_resume_minutes(), 10);
}

START_TEST(repeats_survive_a_wiped_state_directory)
{
	repeat_drain(2);
	fake_reboot();
	fake_wipe_state();
	ck_assert_int_eq(measure_resume_minutes(), 40);
	fake_reboot();
	fake_wipe_state();
	fake_set_port(PORT_IS_DOWN);
	assert_decision(HOLD);
}

START_TEST(a_drain_is_found_after_a_wipe_even_without_publishing)
{
	fake.policy.publish = false;
	fake_set_port(PORT_IS_NARROW);
	assert_decision(DRAIN);
	ck_assert_str_eq(fake.node.comment, "");
	fake_wipe_state();
	ck_assert_int_eq(measure_resume_minutes(), 10);
}

START_TEST(a_manual_resume_resets_the_repeats)
{
	repeat_drain(3);
	if (_i)
		fake_wipe_state();
	fake_resume();
	assert_decision(DRAIN);
	ck_assert_int_eq(fake.executor.reconciled, RECONCILE_RESUMED_BY_ADMINISTRATOR);
	ck_assert_int_eq(measure_resume_minutes(), 10);
}

START_TEST(a_manual_resume_resets_flapping_before_the_next_job)
{
	if (_i)
		fake_drain("reseating cables");
	fake_set_port(PORT_HAS_FLAPPED);
	run_healthcheck();
	fake_resume();
	ck_assert_int_eq(start_job(), JOB_STARTED);
	ck_assert(!is_drained());
}

START_TEST(a_return_from_down_resets_no_counts)
{
	fake.node.flags = NODE_DOWN;
	TEXT_SET(fake.node.reason, "Not responding");
	fake_set_port(PORT_HAS_FLAPPED);
	assert_decision(FOREIGN_DRAIN);
	fake_resume();
	assert_decision(DRAIN);
}

START_TEST(a_drain_that_is_taken_over_is_never_lifted)
{
	fail_and_drain();
	fake_drain("replace DIMM");
	assert_decision(FOREIGN_DRAIN);
	ck_assert_int_eq(fake.executor.reconciled, RECONCILE_TAKEN_OVER);
	measure_resume_minutes();
	assert_reason("replace DIMM");
}

START_TEST(only_a_lost_link_replaces_the_reason_of_a_pending_reboot)
{
	/* "scontrol reboot ASAP" also drains the node. */
	bool is_asap = _i;

	fake.node.flags = NODE_REBOOT | (is_asap ? NODE_DRAIN : 0);
	TEXT_SET(fake.node.reason, "new kernel");
	fake_set_port(PORT_IS_NARROW);
	assert_decision(FOREIGN_DRAIN);
	fake_set_port(PORT_IS_DOWN);
	ck_assert_int_eq(start_job(), JOB_REJECTED);
	ck_assert_uint_eq(fake.node.flags, NODE_REBOOT | NODE_DRAIN);
	assert_reason(is_asap ? "new kernel" : DOWN_REASON);
}

START_TEST(a_sweeps_hold_keeps_its_reason)
{
	fake_drain("ibgate: held mlx5_0 raw BER");
	fake_set_port(PORT_IS_DOWN);
	assert_decision(STAYS_HELD);
	measure_resume_minutes();
	assert_reason("ibgate: held mlx5_0 raw BER");
}

START_TEST(no_resume_while_down_rebooting_or_saving_power)
{
	static const unsigned blockers[] = { NODE_DOWN,         NODE_FAIL,
					     NODE_REBOOT,       NODE_POWERED_OFF,
					     NODE_POWER_CHANGE, NODE_INVALID_REGISTRATION };

	fail_and_drain();
	fake.node.flags |= blockers[_i];
	measure_resume_minutes();
	assert_decision(RESUME_BLOCKED);
	fake.node.flags = NODE_DRAIN;
	assert_decision(RESUME);
}

START_TEST(the_prolog_error_of_an_unconfirmed_rejection_gets_its_proper_reason)
{
	fake_set_port(PORT_IS_DOWN);
	fake_inject_fault(INJECT_TIMEOUT, OPERATION_READ_NODE);
	ck_assert_int_eq(start_job(), JOB_REJECTED);
	assert_reason("Prolog error");
	fake_advance_time(HOUR_S);
	fake_set_port(PORT_IS_HEALTHY);
	assert_decision(ADOPT);
	assert_reason(DOWN_REASON);
	ck_assert_int_eq(measure_resume_minutes(), 10);
}

START_TEST(the_prolog_error_of_the_sites_own_prolog_is_left_alone)
{
	fake_set_port(PORT_IS_DOWN);
	ck_assert_int_eq(start_job(), JOB_REJECTED);
	fake_resume();
	fake_advance_time(MINUTE_S);
	fake_drain("Prolog error");
	assert_decision(FOREIGN_DRAIN);
	ck_assert_int_eq(start_job(), JOB_REJECTED);
	assert_decision(FOREIGN_DRAIN);
}

START_TEST(a_job_that_is_over_needs_no_failed_prolog)
{
	fake.job_ends_if_rejected = fake.launch_waits_for_prolog = true;
	fake_set_port(PORT_IS_DOWN);
	start_job();
	ck_assert(!fake.prolog_failed);
	assert_reason(DOWN_REASON);
}

START_TEST(a_busy_controller_lets_no_drain_bypass_the_limit)
{
	fake.is_busy = fake.limit_is_reached = true;
	fake.is_slow = _i;
	fake_set_port(PORT_IS_NARROW);
	start_job();
	ck_assert_int_eq(fake.executor.job_outcome, JOB_OUTCOME_REQUEUED);
	ck_assert(!is_drained());
	fake.is_busy = fake.is_slow = fake.limit_is_reached = false;
	assert_decision(DRAIN);
}

START_TEST(only_a_prolog_reads_all_nodes_without_a_random_wait)
{
	fake_set_port(PORT_IS_NARROW);
	ck_assert_int_eq(fake_run_hook((enum hook)_i), DECISION_DRAIN);
	ck_assert_int_eq(fake.spread_ms == 0, _i == HOOK_PROLOG);
}

START_TEST(a_failed_node_that_is_marked_fail_rejects_the_job)
{
	fake.node.flags = NODE_FAIL;
	TEXT_SET(fake.node.reason, "replace DIMM");
	fake_set_port(PORT_IS_DOWN);
	ck_assert_int_eq(start_job(), JOB_REJECTED);
	assert_reason("replace DIMM");
}

START_TEST(a_failed_prolog_that_slurmd_repeats_after_a_resume_is_the_gates)
{
	fake.job_ends_if_rejected = true;
	fake_set_port(PORT_IS_DOWN);
	ck_assert_int_eq(start_job(), JOB_REJECTED);
	fake_set_port(PORT_IS_HEALTHY);
	fake_resume();
	assert_decision(IN_SERVICE);
	fake_advance_time(3 * MINUTE_S);
	fake_drain("Prolog error");
	fake.node.is_from_rejection = true;
	assert_decision(ADOPT);
	ck_assert_int_eq(measure_resume_minutes(), 10);
	fake_drain("Prolog error");
	run_healthcheck();
	assert_reason("Prolog error");
}

START_TEST(a_drain_that_is_applied_after_the_next_check_is_still_lifted)
{
	fake_set_port(PORT_IS_DOWN);
	fake_inject_fault(INJECT_TIMEOUT, OPERATION_DRAIN);
	assert_decision(UNCONFIRMED);
	fake_set_port(PORT_IS_HEALTHY);
	assert_decision(IN_SERVICE);
	fake_drain(DOWN_REASON);
	assert_decision(WAITING);
	ck_assert_int_eq(fake.executor.reconciled, RECONCILE_LATE_DRAIN);
	ck_assert_int_eq(measure_resume_minutes(), 10);
}

START_TEST(a_drain_that_is_never_applied_expires)
{
	fake_set_port(PORT_IS_DOWN);
	fake_inject_fault(INJECT_TIMEOUT, OPERATION_DRAIN);
	run_healthcheck();
	fake_set_port(PORT_IS_HEALTHY);
	for (int i = 0; i < 3; i++, fake_advance_time(5 * MINUTE_S))
		run_healthcheck();
	ck_assert_uint_eq(fake.request_count, 0);
}

START_TEST(a_resume_without_a_response_is_not_treated_as_manual)
{
	fail_and_drain();
	fake_set_port(PORT_IS_HEALTHY);
	run_healthcheck();
	fake_advance_time(10 * MINUTE_S);
	fake_inject_fault(INJECT_LATE_WRITE, OPERATION_RESUME);
	assert_decision(UNCONFIRMED);
	fail_and_drain();
	ck_assert_int_eq(measure_resume_minutes(), 20);
}

START_TEST(log_mode_drains_resumes_and_rejects_nothing)
{
	fake.policy.mode = MODE_LOG;
	fake_set_port(PORT_IS_NARROW);
	assert_decision(WOULD_DRAIN);
	ck_assert_int_eq(start_job(), JOB_STARTED);
	ck_assert_uint_eq(fake.request_count, 0);
	fake_set_port(PORT_IS_DOWN);
	assert_decision(WOULD_DRAIN);
	ck_assert_int_eq(start_job(), JOB_STARTED_WITH_NOTE);
	fake_drain(DOWN_REASON);
	measure_resume_minutes();
	assert_decision(LEFT_DRAINED);
}

START_TEST(an_initializing_port_costs_no_request)
{
	fake_reboot();
	fake_set_port(PORT_IS_INITIALIZING);
	assert_decision(INITIALIZING);
	ck_assert_uint_eq(fake.request_count, 0);
}

START_TEST(maintenance_drains_nothing_and_resets_counts_up_to_its_end)
{
	fake.node.flags = NODE_MAINTENANCE;
	fake_set_port(PORT_IS_DOWN);
	assert_decision(MAINTENANCE);
	ck_assert_int_eq(start_job(), JOB_STARTED_WITH_NOTE);
	fake_set_port(PORT_HAS_FLAPPED);
	fake.node.flags = 0;
	assert_decision(IN_SERVICE);
	fake_set_port(PORT_HAS_FLAPPED);
	assert_decision(DRAIN);
}

START_TEST(a_reached_limit_is_cached_and_jobs_start_with_a_note)
{
	fake.limit_is_reached = true;
	fake_set_port(PORT_IS_NARROW);
	assert_decision(OVER_LIMIT);
	ck_assert_contains(fake.node.comment, ",c1");
	assert_decision(OVER_LIMIT);
	ck_assert_uint_eq(fake.request_count, 0);
	ck_assert_int_eq(start_job(), JOB_STARTED_WITH_NOTE);
	ck_assert_uint_eq(fake.full_read_count, 1);
	fake.limit_is_reached = false;
	fake_advance_time(6 * MINUTE_S);
	assert_decision(DRAIN);
	ck_assert(occupies_slot());
}

START_TEST(a_lost_link_drains_beyond_the_limit_with_one_update)
{
	fake.limit_is_reached = true;
	fake_set_port(PORT_IS_NARROW);
	assert_decision(OVER_LIMIT);
	fake_set_port(PORT_IS_DOWN);
	ck_assert_int_eq(fake_run_hook((enum hook)_i), DECISION_DRAIN);
	ck_assert_uint_eq(fake.request_count, _i == HOOK_PROLOG ? 3 : 2);
	ck_assert_uint_eq(fake.full_read_count, 1);
	ck_assert(!occupies_slot());
	ck_assert_contains(fake.node.comment, "link.down");
}

START_TEST(a_lost_link_is_marked_again_after_the_comment_is_overwritten)
{
	fail_and_drain();
	TEXT_SET(fake.node.comment, "ticket 4711");
	assert_decision(UPDATE_REASON);
	ck_assert(!occupies_slot());
	ck_assert_contains(fake.node.comment, "ticket 4711");
}

START_TEST(a_link_that_returns_degraded_needs_a_slot_to_stay_drained)
{
	fake.limit_is_reached = _i;
	fail_and_drain();
	fake_set_port(PORT_IS_NARROW);
	run_healthcheck();
	run_healthcheck();
	ck_assert_int_eq(is_drained(), !fake.limit_is_reached);
	ck_assert_int_eq(occupies_slot(), !fake.limit_is_reached);
}

START_TEST(a_shared_fault_resumes_at_once_and_is_no_repeat)
{
	repeat_drain(2);
	measure_resume_minutes();
	for (int i = 0; i < 5; i++) {
		fake_set_port(PORT_IS_ISOLATED);
		assert_decision(DRAIN);
		ck_assert_int_eq(measure_resume_minutes(), 0);
	}
	fake_set_port(PORT_IS_DOWN);
	assert_decision(HOLD);
}

START_TEST(a_node_fault_during_a_shared_one_restores_the_wait)
{
	fail_and_drain();
	measure_resume_minutes();
	fake_set_port(PORT_IS_ISOLATED);
	assert_decision(DRAIN);
	fake_set_port(PORT_IS_NARROW);
	assert_decision(UPDATE_REASON);
	ck_assert_int_eq(measure_resume_minutes(), 20);
}

START_TEST(hold_after_zero_holds_the_first_drain)
{
	fake.policy.hold_after = 0;
	fake_set_port((enum port_health)_i);
	assert_decision(HOLD);
	ck_assert_int_eq(measure_resume_minutes(), 24 * 60);
}

START_TEST(a_down_node_returns_as_return_to_service_would_return_it)
{
	bool has_rebooted = _i & 1;

	fake.has_return_to_service = _i & 2;
	fail_and_drain();
	run_healthcheck();
	fake.node.flags |= NODE_DOWN;
	if (has_rebooted)
		fake_reboot();
	measure_resume_minutes();
	ck_assert_int_eq(fake.node.flags == 0, fake.has_return_to_service && !has_rebooted);
}

START_TEST(the_status_promises_no_resume_that_slurm_forbids)
{
	fail_and_drain();
	fake.node.flags |= NODE_REBOOT;
	fake_set_port(PORT_IS_HEALTHY);
	run_healthcheck();
	struct drain_status status = drain_status_get(&fake.disk, &fake.policy, &fake.now);

	ck_assert_str_eq(status.description, "not resumed while a reboot is pending");
	ck_assert_int_eq(status.resume_time_s, 0);
}

START_TEST(raising_the_limit_takes_effect_at_the_next_run)
{
	fake.limit_is_reached = true;
	fake_set_port(PORT_IS_NARROW);
	assert_decision(OVER_LIMIT);
	fake.limit_is_reached = false;
	assert_decision(OVER_LIMIT);
	fake.policy.max_drained.value *= 2;
	assert_decision(DRAIN);
}

START_TEST(a_healthy_node_contacts_the_controller_at_most_once_a_day)
{
	unsigned contacts = 0;

	fake.policy.publish = _i;
	run_healthcheck();
	for (int hour = 0; hour < 10 * 24; hour++) {
		fake_advance_time(HOUR_S);
		start_job();
		ck_assert_uint_eq(fake.request_count, 0);
		fake_run_hook(HOOK_EPILOG);
		ck_assert_uint_eq(fake.request_count, 0);
		run_healthcheck();
		contacts += fake.request_count > 0;
	}
	ck_assert_uint_ge(contacts, 7);
	ck_assert_uint_le(contacts, 10);
	ck_assert_int_eq(fake.node.comment[0] != '\0', _i);
}

START_TEST(a_summary_from_a_newer_release_is_kept)
{
	TEXT_SET(fake.node.comment, "rack 4 ibgate{v99,what}");
	fake_set_port(PORT_IS_NARROW);
	assert_decision(DRAIN);
	ck_assert_str_eq(fake.node.comment, "rack 4 ibgate{v99,what}");
}

START_TEST(a_record_that_is_malformed_restores_nothing)
{
	static const char *const records[] = {
		"",    "d",   "x1c9c380",           "d1c9c380.",
		"d-1", "r1z", "dfffffffffffffffff", "d1.1.1.1.1.1.1.1"
	};
	struct drain_state state = {};

	drain_state_restore_record(&state, records[_i], fake.now.wall_time_s);
	ck_assert_int_eq(state.current.owner, OWNER_NOBODY);
	ck_assert_int_eq(state.repeats.resume_time_s + (int64_t)state.repeats.count, 0);
}

START_TEST(the_status_says_when_the_node_resumes)
{
	repeat_drain(1);
	ck_assert_str_eq(drain_status_get(&fake.disk, &fake.policy, &fake.now).description,
			 "resumes once it has been healthy for 20m");
	fake_set_port(PORT_IS_HEALTHY);
	run_healthcheck();
	fake_advance_time(5 * MINUTE_S);
	struct drain_status status = drain_status_get(&fake.disk, &fake.policy, &fake.now);

	ck_assert_str_eq(status.reason, DOWN_REASON);
	ck_assert_int_eq(status.resume_time_s, fake.now.wall_time_s + 15 * MINUTE_S);
}

Suite *create_suite(void)
{
	Suite *suite = suite_create("plan");
	TCase *tests = tcase_create("decisions");

	tcase_add_checked_fixture(tests, set_up_steady_node, nullptr);
	tcase_add_test(tests, the_reason_is_written_only_when_it_changes);
	tcase_add_test(tests, the_wait_doubles_and_the_third_repeat_is_held);
	tcase_add_test(tests, repeats_expire_after_a_week);
	tcase_add_loop_test(tests, a_fault_or_an_unknown_verdict_restarts_the_wait, 0, 3);
	tcase_add_test(tests, an_error_free_interval_counts_as_the_wait);
	tcase_add_loop_test(tests, a_stepped_clock_neither_shortens_nor_lengthens_the_wait, 0, 2);
	tcase_add_test(tests, repeats_survive_a_wiped_state_directory);
	tcase_add_test(tests, a_drain_is_found_after_a_wipe_even_without_publishing);
	tcase_add_loop_test(tests, a_manual_resume_resets_the_repeats, 0, 2);
	tcase_add_loop_test(tests, a_manual_resume_resets_flapping_before_the_next_job, 0, 2);
	tcase_add_test(tests, a_return_from_down_resets_no_counts);
	tcase_add_test(tests, a_drain_that_is_taken_over_is_never_lifted);
	tcase_add_loop_test(tests, only_a_lost_link_replaces_the_reason_of_a_pending_reboot, 0, 2);
	tcase_add_test(tests, a_sweeps_hold_keeps_its_reason);
	tcase_add_loop_test(tests, no_resume_while_down_rebooting_or_saving_power, 0, 6);
	tcase_add_test(tests, the_prolog_error_of_an_unconfirmed_rejection_gets_its_proper_reason);
	tcase_add_test(tests, the_prolog_error_of_the_sites_own_prolog_is_left_alone);
	tcase_add_test(tests, a_job_that_is_over_needs_no_failed_prolog);
	tcase_add_loop_test(tests, a_busy_controller_lets_no_drain_bypass_the_limit, 0, 2);
	tcase_add_loop_test(tests, only_a_prolog_reads_all_nodes_without_a_random_wait, 0,
			    HOOK_COUNT);
	tcase_add_test(tests, a_failed_node_that_is_marked_fail_rejects_the_job);
	tcase_add_test(tests, a_failed_prolog_that_slurmd_repeats_after_a_resume_is_the_gates);
	tcase_add_test(tests, a_drain_that_is_applied_after_the_next_check_is_still_lifted);
	tcase_add_test(tests, a_drain_that_is_never_applied_expires);
	tcase_add_test(tests, a_resume_without_a_response_is_not_treated_as_manual);
	tcase_add_test(tests, log_mode_drains_resumes_and_rejects_nothing);
	tcase_add_test(tests, an_initializing_port_costs_no_request);
	tcase_add_test(tests, maintenance_drains_nothing_and_resets_counts_up_to_its_end);
	tcase_add_test(tests, a_reached_limit_is_cached_and_jobs_start_with_a_note);
	tcase_add_loop_test(tests, a_lost_link_drains_beyond_the_limit_with_one_update, 0,
			    HOOK_COUNT);
	tcase_add_test(tests, a_lost_link_is_marked_again_after_the_comment_is_overwritten);
	tcase_add_loop_test(tests, a_link_that_returns_degraded_needs_a_slot_to_stay_drained, 0, 2);
	tcase_add_test(tests, a_shared_fault_resumes_at_once_and_is_no_repeat);
	tcase_add_test(tests, a_node_fault_during_a_shared_one_restores_the_wait);
	tcase_add_loop_test(tests, hold_after_zero_holds_the_first_drain, PORT_IS_DOWN,
			    PORT_HAS_FLAPPED + 1);
	tcase_add_loop_test(tests, a_down_node_returns_as_return_to_service_would_return_it, 0, 4);
	tcase_add_test(tests, the_status_promises_no_resume_that_slurm_forbids);
	tcase_add_test(tests, raising_the_limit_takes_effect_at_the_next_run);
	tcase_add_loop_test(tests, a_healthy_node_contacts_the_controller_at_most_once_a_day, 0, 2);
	tcase_add_test(tests, a_summary_from_a_newer_release_is_kept);
	tcase_add_loop_test(tests, a_record_that_is_malformed_restores_nothing, 0, 8);
	tcase_add_test(tests, the_status_says_when_the_node_resumes);
	suite_add_tcase(suite, tests);
	return suite;
}

/* Faults that are not the node's: a switch restart, an isolated leaf and an SM outage. */
#include "support/node_fixture.h"

constexpr int UPLINK_PORT = 33;

static const char *check_with_uplink(enum read_status status, uint8_t uplink_port)
{
	get_port(0)->peer.uplink_status = status;
	get_port(0)->peer.uplink_port = uplink_port;
	return run_health_checks_for(5 * MINUTE_S);
}

static bool is_uplink_query_due(void)
{
	return history_is_uplink_query_due(&fixture.history, &fixture.node, get_port(0));
}

/* Takes port 0 down for one health check, and returns the time of that. */
static int64_t begin_outage(void)
{
	run_health_checks_for(HOUR_S);
	get_port(0)->link.state = PORT_DOWN;
	run_health_checks_for(5 * MINUTE_S);
	plug_cable(0);
	return fixture.history.now_s;
}

START_TEST(a_leaf_that_loses_its_last_uplink_is_a_shared_lost_link)
{
	assert_healthy(check_with_uplink(READ_OK, UPLINK_PORT));
	assert_findings(check_with_uplink(READ_OK, 0), "failure: mlx5_0 switch isolated");
	ck_assert(get_first_finding()->is_lost_link && get_first_finding()->is_shared_fault);
	ck_assert_str_eq(get_first_finding()->peer.name, "leaf0");

	const int64_t drain_time_s = fixture.history.now_s;

	assert_findings(run_prolog(1), "failure: mlx5_0 switch isolated");
	assert_findings(
		check_with_uplink(READ_TIMED_OUT, 0),
		"failure: mlx5_0 switch isolated; warning: leaf uplinks unread (no response)");
	assert_healthy(check_with_uplink(READ_OK, UPLINK_PORT + 1));
	ck_assert(history_outages_were_shared(&fixture.history, drain_time_s));
}
END_TEST

START_TEST(a_failed_uplink_query_is_no_isolation)
{
	check_with_uplink(READ_OK, UPLINK_PORT);
	assert_findings(check_with_uplink(READ_TIMED_OUT, 0),
			"warning: leaf uplinks unread (no response)");
	ck_assert(is_uplink_query_due());
}
END_TEST

START_TEST(a_switch_that_never_had_an_uplink_is_healthy_and_searched_daily)
{
	ck_assert(is_uplink_query_due());
	assert_healthy(check_with_uplink(READ_OK, 0));
	advance_time(DAY_S - 1);
	ck_assert(!is_uplink_query_due());
	advance_time(1);
	ck_assert(is_uplink_query_due());
}
END_TEST

START_TEST(an_isolated_leaf_can_be_accepted)
{
	check_with_uplink(READ_OK, UPLINK_PORT);
	check_with_uplink(READ_OK, 0);
	assert_healthy(accept_node());
	assert_healthy(check_with_uplink(READ_OK, 0));
}
END_TEST

START_TEST(a_cable_moved_to_a_standalone_switch_is_not_isolated)
{
	check_with_uplink(READ_OK, UPLINK_PORT);
	get_port(0)->peer.guid = 0x999;
	TEXT_SET(get_port(0)->peer.end.name, "bench");
	assert_findings(check_with_uplink(READ_OK, 0), "warning: mlx5_0 cable moved");
}
END_TEST

START_TEST(an_outage_is_shared_once_the_switch_reports_its_restart)
{
	const int64_t drain_time_s = begin_outage();

	ck_assert(!history_outages_were_shared(&fixture.history, drain_time_s));
	restart_switch(0);
	assert_healthy(run_health_checks_for(5 * MINUTE_S));
	ck_assert(history_outages_were_shared(&fixture.history, drain_time_s));
	ck_assert(!history_outages_were_shared(&fixture.history, fixture.history.now_s + 1));
}
END_TEST

START_TEST(a_later_restart_does_not_make_a_cable_outage_shared)
{
	const int64_t cable_time_s = begin_outage();

	flap_link(0, 1);

	const int64_t restart_time_s = begin_outage();

	restart_switch(0);
	run_health_checks_for(5 * MINUTE_S);
	ck_assert(!history_outages_were_shared(&fixture.history, cable_time_s));
	ck_assert(history_outages_were_shared(&fixture.history, restart_time_s));
}
END_TEST

START_TEST(a_port_in_init_is_a_shared_fault_only_without_an_sm)
{
	run_health_check();
	get_port(0)->link.state = PORT_INIT;
	get_port(0)->sm_status = READ_OK;
	run_health_checks_for(10 * MINUTE_S);
	ck_assert(get_first_finding()->is_lost_link && !get_first_finding()->is_shared_fault);
	get_port(0)->sm_status = READ_TIMED_OUT;
	run_health_check();
	ck_assert(get_first_finding()->is_shared_fault);
	ck_assert(history_outages_were_shared(&fixture.history, fixture.history.now_s));
}
END_TEST

START_TEST(the_switch_is_named_if_all_of_three_hcas_on_it_are_down)
{
	for (size_t i = 1; i < 3; i++)
		get_port(i)->peer.guid = get_port(0)->peer.guid;
	run_health_check();
	unplug_cable(0);
	unplug_cable(1);
	run_health_check();
	ck_assert_contains(finding_get_next_step(get_first_finding()), "Reseat the cable");
	unplug_cable(2);
	run_health_check();
	ck_assert(get_first_finding()->is_shared_fault);
	ck_assert_str_eq(get_first_finding()->detail,
			 "all 3 of this node's links to leaf0 are down");
	ck_assert_contains(finding_get_next_step(get_first_finding()), "switch is powered");
}
END_TEST

START_TEST(the_ports_of_one_hca_going_down_are_no_shared_fault)
{
	for (size_t i = 0; i < 4; i++) {
		get_port(i)->peer.guid = get_port(0)->peer.guid;
		TEXT_SET(get_hca(i)->pci, "0000:10:00.%zu", i);
	}
	run_health_check();
	for (size_t i = 0; i < 4; i++)
		unplug_cable(i);
	run_health_check();
	ck_assert(get_first_finding()->is_lost_link && !get_first_finding()->is_shared_fault);
}
END_TEST

Suite *create_suite(void)
{
	const TTest *const tests[] = {
		a_leaf_that_loses_its_last_uplink_is_a_shared_lost_link,
		a_failed_uplink_query_is_no_isolation,
		a_switch_that_never_had_an_uplink_is_healthy_and_searched_daily,
		an_isolated_leaf_can_be_accepted,
		a_cable_moved_to_a_standalone_switch_is_not_isolated,
		an_outage_is_shared_once_the_switch_reports_its_restart,
		a_later_restart_does_not_make_a_cable_outage_shared,
		a_port_in_init_is_a_shared_fault_only_without_an_sm,
		the_switch_is_named_if_all_of_three_hcas_on_it_are_down,
		the_ports_of_one_hca_going_down_are_no_shared_fault,
	};

	return node_fixture_create_suite("outages", tests, ARRAY_SIZE(tests));
}

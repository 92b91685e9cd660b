/* Which ports a node must have, and which it can do without. */
#include "support/node_fixture.h"

static void add_uncabled_sibling(void)
{
	add_port("mlx5_4", "0000:10:00.1");
	unplug_cable(4);
}

static void require_ports(uint32_t ports)
{
	fixture.profile.has_ports = true;
	fixture.profile.ports = ports;
}

START_TEST(a_healthy_node_has_no_finding)
{
	assert_healthy(run_health_check());
	ck_assert_uint_eq(fixture.evaluation.totals.total, 4);
	ck_assert_uint_eq(fixture.evaluation.totals.active, 4);
	ck_assert_uint_eq(fixture.evaluation.totals.lowest_rate_mbps, 400'000);
}
END_TEST

START_TEST(totals_tell_down_from_degraded)
{
	unplug_cable(0);
	get_port(1)->link.rate.width = WIDTH_2X;
	run_health_check();
	ck_assert_uint_eq(fixture.evaluation.totals.down, 1);
	ck_assert_uint_eq(fixture.evaluation.totals.degraded, 1);
	ck_assert_uint_eq(fixture.evaluation.totals.lowest_rate_mbps, 200'000);
	ck_assert_int_eq(fixture.evaluation.ports[1].verdict, VERDICT_FAILED);
	ck_assert_int_eq(fixture.evaluation.ports[2].verdict, VERDICT_HEALTHY);
}
END_TEST

START_TEST(a_port_that_was_never_up_fails_on_a_hca_of_its_own)
{
	unplug_cable(2);
	assert_findings(run_health_check(), "failure: mlx5_2 down (Polling)");
	assert_findings(accept_node(), "failure: mlx5_2 down (Polling)");
	get_port(2)->lid = 7;
	assert_findings(accept_node(), "failure: mlx5_2 down (Polling)");
}
END_TEST

START_TEST(an_uncabled_sibling_function_warns_until_accepted)
{
	add_uncabled_sibling();
	assert_findings(run_health_check(), "warning: mlx5_4 probably uncabled");
	ck_assert_uint_eq(fixture.evaluation.totals.total, 4);
	assert_findings(accept_node(), "note: mlx5_4 unused");
}
END_TEST

START_TEST(a_sibling_that_has_been_active_fails_when_it_drops)
{
	add_port("mlx5_4", "0000:10:00.1");
	run_health_check();
	unplug_cable(4);
	assert_findings(run_health_check(), "failure: mlx5_4 down (Polling)");
	assert_findings(accept_node(), "note: mlx5_4 unused");
}
END_TEST

START_TEST(an_uncabled_port_is_not_reported_when_its_sibling_drops)
{
	add_uncabled_sibling();
	run_health_check();
	unplug_cable(0);
	assert_findings(run_health_check(),
			"failure: mlx5_0 down (Polling); warning: mlx5_4 probably uncabled");
}
END_TEST

START_TEST(an_uncabled_port_that_the_profile_names_fails)
{
	add_uncabled_sibling();
	fixture.profile.devices = STRING_LIST("mlx5_0", "mlx5_4");
	assert_findings(run_health_check(), "failure: mlx5_4 down (Polling)");
}
END_TEST

START_TEST(a_port_beyond_the_count_is_only_a_note)
{
	require_ports(3);
	unplug_cable(3);
	assert_findings(run_health_check(), "note: mlx5_3 unused");
	plug_cable(3);
	run_health_check();
	unplug_cable(3);
	assert_findings(run_health_check(), "failure: mlx5_3 down (Polling)");
}
END_TEST

START_TEST(a_short_count_reports_the_lone_port_before_the_uncabled_sibling)
{
	require_ports(4);
	add_uncabled_sibling();
	unplug_cable(2);
	assert_findings(run_health_check(), "failure: mlx5_2 down (Polling); note: mlx5_4 unused");
}
END_TEST

START_TEST(an_uncabled_sibling_fails_when_the_count_needs_it)
{
	require_ports(5);
	add_uncabled_sibling();
	assert_findings(run_health_check(), "failure: mlx5_4 down (Polling)");
}
END_TEST

START_TEST(too_few_ports_fail_by_count)
{
	require_ports(6);
	assert_findings(run_health_check(), "failure: 4 of 6 ports found");
	ck_assert_uint_eq(fixture.evaluation.totals.down, 2);
}
END_TEST

START_TEST(a_named_device_that_is_absent_fails)
{
	fixture.profile.devices = STRING_LIST("mlx5_[0-3]", "mlx5_7", "ibp*");
	assert_findings(run_health_check(), "failure: mlx5_7 missing");
}
END_TEST

START_TEST(a_port_that_has_gone_fails_until_accepted)
{
	run_health_check();
	remove_hca();
	assert_findings(run_health_check(), "failure: mlx5_3 missing");
	assert_findings(finding_format_headline(get_first_finding()).text,
			"mlx5_3 missing, leaf3 port 1");
	assert_findings(run_health_checks_for(3 * DAY_S), "failure: mlx5_3 missing");
	assert_healthy(accept_node());
}
END_TEST

START_TEST(a_named_port_that_has_gone_is_reported_once)
{
	fixture.profile.devices = STRING_LIST("mlx5_2", "mlx5_3");
	run_health_check();
	remove_hca();
	assert_findings(run_health_check(), "failure: mlx5_3 missing");
}
END_TEST

START_TEST(ignoring_a_port_that_has_gone_ends_the_failure)
{
	run_health_check();
	remove_hca();
	fixture.profile.ignore = STRING_LIST("0000:13:00.0");
	assert_healthy(run_health_check());
}
END_TEST

START_TEST(a_port_that_turns_to_ethernet_is_gone)
{
	run_health_check();
	get_port(1)->layer = LAYER_ETHERNET;
	assert_findings(run_health_check(), "failure: mlx5_1 no longer InfiniBand");
	get_hca(1)->kind = ADAPTER_ETHERNET_ONLY;
	assert_findings(run_health_check(), "failure: mlx5_1 no longer InfiniBand");
}
END_TEST

START_TEST(a_guest_on_a_new_host_has_lost_no_port)
{
	run_health_check();
	reboot_node();
	for (size_t i = 0; i < 4; i++) {
		TEXT_SET(get_hca(i)->pci, "010%zu:00:00.0", i);
		TEXT_SET(get_port(i)->name, "ib%zu", i);
		get_port(i)->guid += 0x1000;
	}
	assert_healthy(run_health_checks_for(HOUR_S));
}
END_TEST

START_TEST(a_node_without_state_still_misses_what_it_last_reported)
{
	history_expect_ports(&fixture.history, 5);
	assert_findings(run_health_check(), "failure: 4 of 5 ports found");
	assert_healthy(accept_node());
	history_expect_ports(&fixture.history, 5);
	assert_healthy(run_health_check());
}
END_TEST

START_TEST(a_hung_adapter_is_named_once_and_hides_no_other)
{
	run_health_check();
	get_hca(1)->status = ADAPTER_HUNG;
	assert_findings(run_health_check(), "waiting: mlx5_1 not responding");
	advance_time(59);
	assert_findings(run_health_check(), "waiting: mlx5_1 not responding");
	advance_time(1);
	unplug_cable(2);
	assert_findings(run_health_check(),
			"failure: mlx5_1 not responding; failure: mlx5_2 down (Polling)");
	ck_assert_uint_eq(fixture.evaluation.totals.down, 2);
}
END_TEST

START_TEST(a_hca_without_a_device_fails_unless_ignored)
{
	get_hca(3)->status = ADAPTER_UNUSABLE;
	fixture.node.port_count--;
	assert_findings(run_health_check(), "failure: mlx5_3 missing (no usable device)");
	fixture.profile.ignore = STRING_LIST("13:00.0");
	assert_healthy(run_health_check());
}
END_TEST

START_TEST(a_hca_that_was_unbound_can_be_accepted_until_it_is_used_again)
{
	run_health_check();
	get_hca(3)->status = ADAPTER_UNUSABLE;
	fixture.node.port_count--;
	assert_findings(accept_node(), "note: mlx5_3 missing (no usable device)");
	assert_findings(run_health_check(), "note: mlx5_3 missing (no usable device)");
	ck_assert_uint_eq(fixture.evaluation.totals.total, 3);
	require_ports(4);
	ck_assert_contains(run_health_check(), "failure: mlx5_3 missing");
	fixture.profile.has_ports = false;

	get_hca(3)->status = ADAPTER_OK;
	fixture.node.port_count++;
	assert_healthy(run_health_check());
	get_hca(3)->status = ADAPTER_UNUSABLE;
	fixture.node.port_count--;
	assert_findings(run_health_check(), "failure: mlx5_3 missing (no usable device)");
}
END_TEST

START_TEST(neither_a_hung_hca_nor_a_missing_driver_can_be_accepted)
{
	run_health_check();
	get_hca(1)->status = ADAPTER_HUNG;
	run_health_check();
	advance_time(60);
	assert_findings(accept_node(), "failure: mlx5_1 not responding");
	for (size_t i = 0; i < 4; i++)
		get_hca(i)->status = ADAPTER_UNUSABLE;
	fixture.node.port_count = 0;
	accept_node();
	ck_assert_uint_eq(findings_count_severity(&fixture.evaluation.findings, SEVERITY_FAILURE),
			  4);
}
END_TEST

START_TEST(a_broken_adapter_beyond_the_count_only_warns)
{
	require_ports(3);
	get_hca(3)->status = ADAPTER_FAILING;
	assert_findings(run_health_check(), "warning: mlx5_3 failing");
}
END_TEST

START_TEST(a_port_whose_state_is_unreadable_fails)
{
	get_port(1)->link.state = PORT_STATE_UNKNOWN;
	assert_findings(run_health_check(), "failure: mlx5_1 unreadable");
}
END_TEST

START_TEST(virtual_functions_and_roce_are_checked_only_when_named)
{
	get_hca(0)->is_virtual_function = true;
	get_port(1)->layer = LAYER_ETHERNET;
	unplug_cable(0);
	unplug_cable(1);
	assert_healthy(run_health_check());
	fixture.profile.devices = STRING_LIST("mlx5_*");
	assert_findings(run_health_check(),
			"failure: mlx5_0 down (Polling); failure: mlx5_1 down (Polling)");
	plug_cable(0);
	plug_cable(1);
	run_health_check();
	fixture.profile.devices.count = 0;
	assert_healthy(run_health_check());
}
END_TEST

START_TEST(no_hardware_is_not_checked_unless_the_profile_expects_that)
{
	fixture.node.port_count = fixture.node.adapter_count = 0;
	assert_findings(run_health_check(), "unknown: no InfiniBand port");
	fixture.profile.devices = STRING_LIST("mlx5_*");
	assert_findings(run_health_check(), "failure: no ports found");
	require_ports(0);
	assert_healthy(run_health_check());
}
END_TEST

START_TEST(cards_that_appear_late_in_the_boot_are_waited_for)
{
	run_health_check();
	reboot_node();
	remove_hca();
	assert_findings(run_health_check(), "waiting: mlx5_3 missing");
	assert_findings(run_health_checks_for(3 * MINUTE_S), "failure: mlx5_3 missing");
}
END_TEST

START_TEST(ibstat_text_gives_the_same_faults)
{
	add_uncabled_sibling();
	for (size_t i = 0; i < 5; i++) {
		*get_port(i) = (struct port){ .adapter = i,
					      .layer = LAYER_INFINIBAND,
					      .link = { get_port(i)->link.state, PHYS_POLLING },
					      .rate_mbps = i == 2 ? 200'000 : 400'000 };
		TEXT_SET(get_port(i)->name, "%s", get_hca(i)->name);
		get_hca(i)->pci[0] = '\0';
		get_hca(i)->system_guid = 1 + i % 4;
	}
	get_port(1)->link.state = PORT_DOWN;
	fixture.node.timestamp = (struct clock_reading){};
	fixture.profile.required_rate.rate = (struct link_rate){ WIDTH_4X, SPEED_NDR };
	assert_findings(evaluate_without_history(),
			"failure: mlx5_1 down (Polling); failure: mlx5_2 200G<400G; "
			"warning: mlx5_4 probably uncabled");
}
END_TEST

START_TEST(a_down_port_with_a_lid_is_neither_uncabled_nor_spare)
{
	add_uncabled_sibling();
	get_port(4)->lid = 0xffff;
	assert_findings(evaluate_without_history(), "warning: mlx5_4 probably uncabled");
	get_port(4)->lid = 7;
	assert_findings(evaluate_without_history(), "failure: mlx5_4 down (Polling)");
	require_ports(4);
	assert_findings(run_health_check(), "failure: mlx5_4 down (Polling)");
	assert_findings(accept_node(), "note: mlx5_4 unused");
}
END_TEST

START_TEST(only_a_port_that_has_been_active_is_a_lost_link)
{
	unplug_cable(0);
	require_ports(5);
	run_health_check();
	ck_assert_uint_eq(findings_count_severity(&fixture.evaluation.findings, SEVERITY_FAILURE),
			  2);
	ck_assert(!get_first_finding()[0].is_lost_link && !get_first_finding()[1].is_lost_link);
	fixture.profile.has_ports = false;
	plug_cable(0);
	run_health_check();
	unplug_cable(0);
	get_hca(1)->status = ADAPTER_HUNG;
	remove_hca();
	run_health_check();
	ck_assert_uint_eq(fixture.evaluation.findings.count, 3);
	for (size_t i = 0; i < 3; i++)
		ck_assert(get_first_finding()[i].is_lost_link &&
			  !get_first_finding()[i].is_shared_fault);
}
END_TEST

Suite *create_suite(void)
{
	const TTest *const tests[] = {
		a_healthy_node_has_no_finding,
		totals_tell_down_from_degraded,
		a_port_that_was_never_up_fails_on_a_hca_of_its_own,
		an_uncabled_sibling_function_warns_until_accepted,
		a_sibling_that_has_been_active_fails_when_it_drops,
		an_uncabled_port_is_not_reported_when_its_sibling_drops,
		an_uncabled_port_that_the_profile_names_fails,
		a_port_beyond_the_count_is_only_a_note,
		a_short_count_reports_the_lone_port_before_the_uncabled_sibling,
		an_uncabled_sibling_fails_when_the_count_needs_it,
		too_few_ports_fail_by_count,
		a_named_device_that_is_absent_fails,
		a_port_that_has_gone_fails_until_accepted,
		a_named_port_that_has_gone_is_reported_once,
		ignoring_a_port_that_has_gone_ends_the_failure,
		a_port_that_turns_to_ethernet_is_gone,
		a_guest_on_a_new_host_has_lost_no_port,
		a_node_without_state_still_misses_what_it_last_reported,
		a_hung_adapter_is_named_once_and_hides_no_other,
		a_hca_without_a_device_fails_unless_ignored,
		a_hca_that_was_unbound_can_be_accepted_until_it_is_used_again,
		neither_a_hung_hca_nor_a_missing_driver_can_be_accepted,
		a_broken_adapter_beyond_the_count_only_warns,
		a_port_whose_state_is_unreadable_fails,
		virtual_functions_and_roce_are_checked_only_when_named,
		no_hardware_is_not_checked_unless_the_profile_expects_that,
		cards_that_appear_late_in_the_boot_are_waited_for,
		ibstat_text_gives_the_same_faults,
		a_down_port_with_a_lid_is_neither_uncabled_nor_spare,
		only_a_port_that_has_been_active_is_a_lost_link,
	};

	return node_fixture_create_suite("rules_presence", tests, ARRAY_SIZE(tests));
}

/* A link as it is now: its state and rate, and the HCA behind it. */
#include "support/node_fixture.h"

/* Sets the hop above the HCA's own, which is healthy. */
static void set_pcie(struct pcie_link current, struct pcie_link best)
{
	get_hca(0)->hop_count = 2;
	get_hca(0)->hops[0] = (struct pcie_hop){ "0000:10:00.0", best, best };
	get_hca(0)->hops[1] = (struct pcie_hop){ "0000:0e:00.0", current, best };
}

static void set_pkeys(size_t index, uint16_t first, uint16_t second)
{
	get_port(index)->pkey_count = 2;
	get_port(index)->pkeys[0] = first;
	get_port(index)->pkeys[1] = second;
}

static const char *check_with_sensor(bool is_module, int celsius, int own_limit)
{
	get_hca(0)->sensor_count = 1;
	get_hca(0)->sensors[0] =
		(struct sensor){ "a", is_module, celsius * 1000, 0, own_limit * 1000 };
	return run_health_check();
}

START_TEST(a_down_port_with_a_stale_rate_is_down_and_not_slow)
{
	run_health_check();
	unplug_cable(3);
	assert_findings(run_health_check(), "failure: mlx5_3 down (Polling)");
	assert_findings(finding_format_headline(get_first_finding()).text,
			"mlx5_3 down (Polling), leaf3 port 1");
}
END_TEST

START_TEST(a_link_is_held_to_what_both_ends_allow)
{
	get_port(0)->link.rate.width = WIDTH_2X;
	get_port(1)->link.rate.speed = get_port(2)->link.rate.speed = SPEED_HDR;
	get_port(2)->peer.enabled.speeds = 1 << SPEED_HDR;
	assert_findings(run_health_check(), "failure: mlx5_0 2X<4X; failure: mlx5_1 HDR<NDR");
	assert_findings(run_prolog(1), "failure: mlx5_0 2X<4X; failure: mlx5_1 HDR<NDR");
	assert_findings(accept_node(), "failure: mlx5_0 2X<4X; failure: mlx5_1 HDR<NDR");
}
END_TEST

START_TEST(two_lanes_of_hdr_pass_only_where_that_is_expected)
{
	get_port(0)->link.rate = (struct link_rate){ width_from_code(16), SPEED_HDR };
	fixture.profile.required_rate.rate_mbps = 100'000;
	assert_healthy(run_health_check());
	fixture.profile.required_rate = (struct link_requirement){ { WIDTH_4X, SPEED_HDR } };
	assert_findings(run_health_check(), "failure: mlx5_0 2X<4X");
}
END_TEST

START_TEST(a_profile_that_states_the_width_leaves_the_speed_to_the_link)
{
	fixture.profile.required_rate.rate.width = WIDTH_2X;
	get_port(0)->link.rate = (struct link_rate){ WIDTH_2X, SPEED_HDR };
	assert_findings(run_health_check(), "failure: mlx5_0 HDR<NDR");
}
END_TEST

START_TEST(an_unknown_speed_is_never_taken_for_a_slow_one)
{
	run_health_check();
	get_port(0)->link.rate.speed = SPEED_UNKNOWN;
	assert_findings(run_health_check(), "warning: mlx5_0 rate unknown");
}
END_TEST

START_TEST(without_a_peer_a_link_is_held_to_its_best)
{
	get_port(0)->peer.status = READ_TIMED_OUT;
	assert_findings(run_health_check(), "note: peer port unread (no response)");
	get_port(0)->link.rate.width = WIDTH_2X;
	assert_findings(run_health_check(),
			"failure: mlx5_0 2X<4X; note: peer port unread (no response)");
}
END_TEST

START_TEST(without_a_peer_a_link_that_was_always_narrow_is_unverified)
{
	get_port(0)->peer.status = get_port(1)->peer.status = READ_UNSUPPORTED;
	get_port(0)->link.rate.width = WIDTH_2X;
	get_port(1)->link.rate.speed = SPEED_HDR;
	assert_findings(run_health_check(),
			"warning: mlx5_0 rate unverified; note: mlx5_1 rate unverified; "
			"note: peer port unread (not supported)");
	fixture.profile.required_rate.rate_mbps = 200'000;
	assert_findings(run_health_check(), "note: peer port unread (not supported)");
}
END_TEST

START_TEST(without_a_peer_the_best_is_a_rate_that_the_link_has_run_at)
{
	get_port(0)->peer.status = READ_UNSUPPORTED;
	get_port(0)->link.rate = (struct link_rate){ WIDTH_4X, SPEED_HDR };
	run_health_check();
	get_port(0)->link.rate = (struct link_rate){ WIDTH_2X, SPEED_NDR };
	run_health_check();
	get_port(0)->link.rate = (struct link_rate){ WIDTH_4X, SPEED_HDR };
	assert_findings(run_health_check(),
			"note: mlx5_0 rate unverified; note: peer port unread (not supported)");
}
END_TEST

START_TEST(an_ndr200_hca_on_a_whole_switch_port_is_held_to_its_own_rate)
{
	get_hca(0)->rated_mbps = 200'000;
	get_port(0)->link.rate = (struct link_rate){ WIDTH_4X, SPEED_HDR };
	assert_healthy(run_health_check());
	/* The VPD is read only once. */
	get_hca(0)->rated_mbps = 0;
	get_port(0)->link.rate = (struct link_rate){ WIDTH_2X, SPEED_NDR };
	assert_healthy(run_prolog(1));
	get_port(0)->link.rate = (struct link_rate){ WIDTH_4X, SPEED_EDR };
	assert_findings(run_health_check(), "failure: mlx5_0 EDR<HDR");
	get_port(0)->link.rate = (struct link_rate){ WIDTH_1X, SPEED_NDR };
	assert_findings(run_health_check(), "failure: mlx5_0 1X<2X");
}
END_TEST

START_TEST(an_ndr200_hca_without_a_vpd_is_known_by_its_board_id)
{
	TEXT_SET(get_hca(0)->board_id, "MT_0000000844");
	get_port(0)->link.rate = (struct link_rate){ WIDTH_4X, SPEED_HDR };
	assert_healthy(run_health_check());
	get_port(0)->link.rate = (struct link_rate){ WIDTH_4X, SPEED_EDR };
	assert_findings(run_health_check(), "failure: mlx5_0 EDR<HDR");
}
END_TEST

START_TEST(a_narrow_link_whose_ends_answer_for_one_plane_is_unverified)
{
	get_port(0)->enabled.widths = get_port(0)->peer.enabled.widths = 0;
	get_port(0)->link.rate.width = WIDTH_2X;
	assert_findings(run_health_check(), "warning: mlx5_0 rate unverified");
	assert_findings(run_prolog(1), "warning: mlx5_0 rate unverified");
}
END_TEST

START_TEST(without_root_a_narrow_link_is_unverified)
{
	get_port(0)->peer.status = READ_DENIED;
	get_port(0)->enabled = (struct link_enabled_mask){};
	get_port(0)->link.rate.width = WIDTH_2X;
	assert_findings(run_health_check(),
			"warning: mlx5_0 rate unverified; note: peer port unread (needs root)");
}
END_TEST

START_TEST(a_narrow_link_does_not_pass_because_its_switch_falls_silent)
{
	get_port(0)->link.rate.width = WIDTH_2X;
	run_health_check();
	get_port(0)->peer.status = READ_TIMED_OUT;
	ck_assert_contains(run_health_check(), "failure: mlx5_0 2X<4X");
}
END_TEST

START_TEST(a_port_is_waited_for_after_boot_and_no_longer)
{
	reboot_node();
	unplug_cable(0);
	assert_findings(run_health_check(), "waiting: mlx5_0 down (Polling)");
	assert_findings(run_health_checks_for(3 * MINUTE_S - 1), "waiting: mlx5_0 down (Polling)");
	assert_findings(run_health_checks_for(1), "failure: mlx5_0 down (Polling)");
}
END_TEST

START_TEST(a_port_that_has_come_up_gets_no_more_boot_grace)
{
	reboot_node();
	run_health_check();
	unplug_cable(0);
	assert_findings(run_health_check(), "failure: mlx5_0 down (Polling)");
}
END_TEST

START_TEST(a_port_stuck_in_init_points_at_the_subnet_manager)
{
	get_port(0)->link.state = PORT_INIT;
	get_port(0)->sm_status = READ_TIMED_OUT;
	assert_findings(run_health_check(), "waiting: mlx5_0 Init (no subnet manager)");
	assert_findings(run_health_checks_for(MINUTE_S),
			"failure: mlx5_0 Init (no subnet manager)");
	assert_findings(run_prolog(1), "failure: mlx5_0 Init (no subnet manager)");
	get_port(0)->sm_status = READ_OK;
	assert_findings(run_health_check(), "failure: mlx5_0 stuck in Init");
	plug_cable(0);
	assert_healthy(run_health_check());
}
END_TEST

START_TEST(bouncing_between_init_and_down_renews_no_grace)
{
	get_port(0)->link.state = PORT_INIT;
	run_health_check();
	unplug_cable(0);
	run_health_checks_for(MINUTE_S);
	get_port(0)->link.state = PORT_ARMED;
	assert_findings(run_health_check(), "failure: mlx5_0 stuck in Armed");
}
END_TEST

START_TEST(a_port_in_init_that_the_history_has_not_taken_in_is_waited_for)
{
	run_health_check();
	fixture.node.timestamp.uptime_s -= 2;
	get_port(0)->link.state = PORT_INIT;
	assert_findings(run_prolog(1), "waiting: mlx5_0 stuck in Init");
}
END_TEST

START_TEST(state_that_cannot_be_saved_gives_no_endless_grace)
{
	fixture.history_is_volatile = true;
	get_port(0)->link.state = PORT_INIT;
	assert_findings(run_health_check(), "failure: mlx5_0 stuck in Init");
}
END_TEST

START_TEST(an_unresponsive_sm_only_warns_until_it_answers)
{
	get_port(0)->sm_status = get_port(1)->sm_status = READ_TIMED_OUT;
	assert_findings(run_health_check(), "warning: subnet manager not responding");
	assert_findings(run_prolog(1), "warning: subnet manager not responding");
	get_port(0)->sm_status = get_port(1)->sm_status = READ_OK;
	assert_healthy(run_health_check());
}
END_TEST

START_TEST(unread_counters_are_reported_once_for_the_node)
{
	get_port(0)->counters_status = get_port(2)->counters_status = READ_DENIED;
	assert_findings(run_health_check(), "warning: counters unread (needs root)");
	assert_findings(get_first_finding()->detail, "on mlx5_0, mlx5_2");
}
END_TEST

START_TEST(pcie_at_what_the_slot_allows_is_healthy)
{
	set_pcie((struct pcie_link){ 16000, 16 }, (struct pcie_link){ 16000, 16 });
	assert_healthy(run_health_check());
}
END_TEST

START_TEST(degraded_pcie_fails_only_when_it_cannot_carry_the_port)
{
	set_pcie((struct pcie_link){ 16000, 16 }, (struct pcie_link){ 32000, 16 });
	assert_findings(run_health_check(),
			"failure: mlx5_0 PCIe downgraded from 32GT/s to 16GT/s at 0000:0e:00.0");
	ck_assert_uint_eq(fixture.evaluation.totals.degraded, 1);
	get_port(0)->peer.enabled.speeds = 1 << SPEED_HDR;
	get_port(0)->link.rate.speed = SPEED_HDR;
	assert_findings(run_health_check(),
			"warning: mlx5_0 PCIe downgraded from 32GT/s to 16GT/s at 0000:0e:00.0");
}
END_TEST

START_TEST(qdr_needs_only_its_data_rate_from_pcie)
{
	get_port(0)->enabled.speeds = get_port(0)->peer.enabled.speeds = 1 << SPEED_QDR;
	get_port(0)->link.rate.speed = SPEED_QDR;
	set_pcie((struct pcie_link){ 5000, 8 }, (struct pcie_link){ 5000, 16 });
	assert_findings(run_health_check(),
			"warning: mlx5_0 PCIe downgraded from x16 to x8 at 0000:0e:00.0");
}
END_TEST

START_TEST(a_required_partition_must_be_held_as_asked)
{
	fixture.profile.pkeys = (uint16_t[]){ 0x8001, 0x0002 };
	fixture.profile.pkey_count = 2;
	set_pkeys(0, 0x8001, 0x0002);
	set_pkeys(1, 0x8001, 0x8002);
	set_pkeys(2, 0x0001, 0x0002);
	set_pkeys(3, 0x8001, 0xffff);
	assert_findings(
		run_health_check(),
		"failure: mlx5_2 P_Key 0x8001 limited; failure: mlx5_3 P_Key 0x0002 missing");
}
END_TEST

START_TEST(a_module_without_limits_has_the_configured_ones)
{
	assert_healthy(check_with_sensor(true, 69, 0));
	assert_findings(check_with_sensor(true, 70, 0), "warning: mlx5_0 transceiver too hot");
	assert_findings(check_with_sensor(true, 80, 0), "failure: mlx5_0 transceiver too hot");
	assert_findings(check_with_sensor(true, -1, 0), "warning: mlx5_0 transceiver too cold");
	assert_findings(check_with_sensor(true, -10, 0), "failure: mlx5_0 transceiver too cold");
	assert_healthy(check_with_sensor(true, 0, 0));
}
END_TEST

START_TEST(a_sensor_with_limits_is_checked_by_its_own)
{
	assert_healthy(check_with_sensor(true, 82, 85));
	assert_healthy(check_with_sensor(false, 95, 0));
	assert_healthy(check_with_sensor(false, 95, 105));
	assert_findings(check_with_sensor(false, 105, 105), "failure: mlx5_0 chip too hot");
}
END_TEST

START_TEST(the_odd_firmware_among_like_hcas_warns)
{
	TEXT_SET(get_hca(0)->firmware, "28.40.1000");
	assert_findings(run_health_check(), "warning: mlx5_0 firmware 28.40.1000");
	TEXT_SET(get_hca(0)->board_id, "MT_2");
	assert_healthy(run_health_check());
}
END_TEST

START_TEST(the_one_hca_with_the_profiles_firmware_is_not_reported)
{
	remove_hca();
	TEXT_SET(get_hca(0)->firmware, "28.40.1000");
	fixture.profile.firmware = STRING_LIST("28.40.*");
	assert_findings(run_health_check(),
			"warning: mlx5_1 firmware 28.39.1002; warning: mlx5_2 firmware 28.39.1002");
}
END_TEST

START_TEST(a_moved_cable_warns_until_accepted)
{
	run_health_check();
	get_port(0)->peer.end.port = 9;
	increment_counter(0, SIDE_PEER, COUNTER_LINK_DOWNED, 40);
	assert_findings(run_health_check(), "warning: mlx5_0 cable moved");
	assert_findings(run_prolog(1), "warning: mlx5_0 cable moved");
	assert_healthy(accept_node());
}
END_TEST

START_TEST(accepting_a_pulled_cable_keeps_its_switch_port_and_lets_it_return_anywhere)
{
	run_health_check();
	unplug_cable(3);
	assert_findings(run_health_check(), "failure: mlx5_3 down (Polling)");
	assert_findings(accept_node(), "failure: mlx5_3 down (Polling)");
	assert_findings(finding_format_headline(get_first_finding()).text,
			"mlx5_3 down (Polling), leaf3 port 1");
	plug_cable(3);
	assert_healthy(run_prolog(1));
	get_port(3)->peer.end.port = 9;
	assert_healthy(run_health_check());
}
END_TEST

START_TEST(a_renamed_or_replaced_switch_is_no_moved_cable)
{
	run_health_check();
	TEXT_SET(get_port(0)->peer.end.name, "rack7");
	get_port(1)->peer.guid++;
	assert_healthy(run_health_check());
	get_port(0)->peer.guid++;
	assert_healthy(run_health_check());
}
END_TEST

START_TEST(a_port_on_the_wrong_rail_fails_in_a_prolog_too)
{
	fixture.profile.rails =
		(struct rail[]){ { (char *)"mlx5_[01]", STRING_LIST("spine*", "leaf1") } };
	fixture.profile.rail_count = 1;
	assert_findings(run_health_check(), "failure: mlx5_0 wrong rail");
	assert_findings(run_prolog(1), "failure: mlx5_0 wrong rail");
	get_port(0)->peer.status = READ_TIMED_OUT;
	assert_findings(run_health_check(), "warning: peer port unread (no response)");
}
END_TEST

START_TEST(a_rail_that_cannot_be_checked_does_not_pass_in_silence)
{
	fixture.profile.rails = (struct rail[]){ { (char *)"ibp16s0", STRING_LIST("leaf0") },
						 { (char *)"mlx5_*", STRING_LIST("leaf*") } };
	fixture.profile.rail_count = 1;
	assert_findings(run_health_check(), "warning: rail unchecked");
	fixture.profile.rail_count = 2;
	assert_healthy(run_health_check());
	fixture.config.policy.query_peer_port = false;
	assert_findings(run_prolog(1), "warning: rails unchecked");
}
END_TEST

START_TEST(without_a_peer_a_port_at_a_quarter_of_its_siblings_rate_fails_until_accepted)
{
	get_port(0)->peer.status = READ_UNSUPPORTED;
	get_port(0)->link.rate.speed = SPEED_EDR;
	ck_assert_contains(run_health_check(), "failure: mlx5_0 100G<400G");
	ck_assert(!get_first_finding()->is_lost_link);
	ck_assert_contains(run_prolog(1), "failure: mlx5_0 100G<400G");
	accept_node();
	ck_assert_int_eq(findings_get_verdict(&fixture.evaluation.findings), VERDICT_HEALTHY);
}
END_TEST

START_TEST(a_port_of_another_model_is_not_compared_with_its_siblings)
{
	get_port(0)->peer.status = READ_UNSUPPORTED;
	get_port(0)->link.rate.speed = SPEED_EDR;
	TEXT_SET(get_hca(0)->board_id, "MT_2");
	run_health_check();
	ck_assert_int_eq(findings_get_verdict(&fixture.evaluation.findings), VERDICT_HEALTHY);
}
END_TEST

Suite *create_suite(void)
{
	const TTest *const tests[] = {
		a_down_port_with_a_stale_rate_is_down_and_not_slow,
		a_link_is_held_to_what_both_ends_allow,
		two_lanes_of_hdr_pass_only_where_that_is_expected,
		a_profile_that_states_the_width_leaves_the_speed_to_the_link,
		an_unknown_speed_is_never_taken_for_a_slow_one,
		without_a_peer_a_link_is_held_to_its_best,
		without_a_peer_a_link_that_was_always_narrow_is_unverified,
		without_a_peer_the_best_is_a_rate_that_the_link_has_run_at,
		an_ndr200_hca_on_a_whole_switch_port_is_held_to_its_own_rate,
		an_ndr200_hca_without_a_vpd_is_known_by_its_board_id,
		a_narrow_link_whose_ends_answer_for_one_plane_is_unverified,
		without_root_a_narrow_link_is_unverified,
		a_narrow_link_does_not_pass_because_its_switch_falls_silent,
		a_port_is_waited_for_after_boot_and_no_longer,
		a_port_that_has_come_up_gets_no_more_boot_grace,
		a_port_stuck_in_init_points_at_the_subnet_manager,
		bouncing_between_init_and_down_renews_no_grace,
		a_port_in_init_that_the_history_has_not_taken_in_is_waited_for,
		state_that_cannot_be_saved_gives_no_endless_grace,
		an_unresponsive_sm_only_warns_until_it_answers,
		unread_counters_are_reported_once_for_the_node,
		pcie_at_what_the_slot_allows_is_healthy,
		degraded_pcie_fails_only_when_it_cannot_carry_the_port,
		qdr_needs_only_its_data_rate_from_pcie,
		a_required_partition_must_be_held_as_asked,
		a_module_without_limits_has_the_configured_ones,
		a_sensor_with_limits_is_checked_by_its_own,
		the_odd_firmware_among_like_hcas_warns,
		the_one_hca_with_the_profiles_firmware_is_not_reported,
		a_moved_cable_warns_until_accepted,
		accepting_a_pulled_cable_keeps_its_switch_port_and_lets_it_return_anywhere,
		a_renamed_or_replaced_switch_is_no_moved_cable,
		a_port_on_the_wrong_rail_fails_in_a_prolog_too,
		a_rail_that_cannot_be_checked_does_not_pass_in_silence,
		without_a_peer_a_port_at_a_quarter_of_its_siblings_rate_fails_until_accepted,
		a_port_of_another_model_is_not_compared_with_its_siblings,
	};

	return node_fixture_create_suite("rules_link", tests, ARRAY_SIZE(tests));
}

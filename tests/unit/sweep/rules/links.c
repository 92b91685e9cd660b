/* The sweep's rules for links, counters, addresses and managers, on synthetic fabrics. */
#include "support/fabric_fixture.h"
#include "support/unit.h"
#include "util/string_util.h"
#include "util/units.h"

/* Uplinks are ports 5 and 6. */
static struct fabric *make_small_fabric(void)
{
	return make_fat_tree(3, 2, 4);
}

static const char *evaluate_after(struct fabric *fabric, int64_t seconds)
{
	fabric->wall_s += seconds;
	return evaluate_sweep_case((struct sweep_case){ fabric, make_small_fabric() });
}

static void set_counter(struct fabric_port *port, enum counter counter, uint64_t value)
{
	counter_set(&port->counters, counter, value, true);
}

static size_t count_lines(const char *text)
{
	size_t found = 0;

	for (; *text; text++)
		found += *text == '\n';
	return found;
}

START_TEST(a_link_is_slow_only_if_both_ends_allow_more)
{
	struct fabric *fabric = make_small_fabric();
	struct fabric_port *old_hca = get_port_by_name(fabric, "h3", 1),
			   *bad = get_port_by_name(fabric, "h4", 1);

	old_hca->enabled.speeds = 1 << SPEED_HDR;
	old_hca->link.rate.speed = old_hca->peer->link.rate.speed = SPEED_HDR;
	bad->link.rate.speed = bad->peer->link.rate.speed = SPEED_HDR;
	ck_assert_str_eq(evaluate_after(fabric, 60),
			 "failure link.slow leaf1 port 4 HDR<NDR, h4\n");
}
END_TEST

static struct fabric *set_hca(struct fabric *fabric, const char *host, const char *board,
			      enum width width, enum speed speed)
{
	struct fabric_port *port = get_port_by_name(fabric, host, 1);

	TEXT_SET(port->node->board_id, "%s", board);
	port->link.rate = port->peer->link.rate = (struct link_rate){ width, speed };
	return fabric;
}

static const struct {
	const char *board;
	struct link_rate rate;
	const char *findings;
} single_hca_cases[] = {
	{ "MT_0000000844", { WIDTH_4X, SPEED_HDR }, "" },
	{ "MT_0000000844", { WIDTH_2X, SPEED_NDR }, "" },
	{ "MT_0000000844",
	  { WIDTH_4X, SPEED_EDR },
	  "failure link.slow leaf1 port 4 EDR<HDR, h4\n" },
	{ "MT_0000000844",
	  { WIDTH_1X, SPEED_NDR },
	  "failure link.narrow leaf1 port 4 1X<2X, h4\n" },
	{ "MT_0000000966", { WIDTH_2X, SPEED_HDR }, "" },
	{ "MT_0000000838",
	  { WIDTH_4X, SPEED_HDR },
	  "failure link.slow leaf1 port 4 HDR<NDR, h4\n" },
	{ "OEM1", { WIDTH_1X, SPEED_NDR }, "failure link.narrow leaf1 port 4 1X<4X, h4\n" },
	{ "OEM1",
	  { WIDTH_2X, SPEED_NDR },
	  "warning link.half_rate h4 is a half-rate HCA or has a bad link, leaf1 port 4 | it runs at 2X NDR\n" },
	{ "",
	  { WIDTH_4X, SPEED_HDR },
	  "warning link.half_rate h4 is a half-rate HCA or has a bad link, leaf1 port 4 | it runs at 4X HDR\n" },
};

START_TEST(an_hca_must_reach_the_rating_of_its_model)
{
	struct fabric *fabric =
		set_hca(make_small_fabric(), "h4", single_hca_cases[_i].board,
			single_hca_cases[_i].rate.width, single_hca_cases[_i].rate.speed);

	ck_assert_str_eq(evaluate_sweep_case((struct sweep_case){ fabric }),
			 single_hca_cases[_i].findings);
}
END_TEST

START_TEST(an_ndr200_hca_must_use_all_lanes_of_an_hdr_switch_port)
{
	struct fabric *fabric =
		set_hca(make_small_fabric(), "h4", "MT_0000000844", WIDTH_2X, SPEED_HDR);

	get_port_by_name(fabric, "leaf1", 4)->enabled.speeds = 1 << SPEED_HDR;
	ck_assert_str_eq(evaluate_sweep_case((struct sweep_case){ fabric }),
			 "failure link.narrow leaf1 port 4 2X<4X, h4\n");
}
END_TEST

static struct fabric *make_three_half_rate_hcas(const char *board)
{
	struct fabric *fabric = set_hca(make_small_fabric(), "h3", board, WIDTH_4X, SPEED_HDR);

	set_hca(fabric, "h4", board, WIDTH_4X, SPEED_HDR);
	return set_hca(fabric, "h5", board, WIDTH_2X, SPEED_NDR);
}

START_TEST(an_unknown_model_is_compared_with_hcas_of_that_model)
{
	struct fabric *refuted =
		set_hca(make_three_half_rate_hcas("OEM1"), "h6", "OEM1", WIDTH_4X, SPEED_NDR);
	struct fabric *agreed =
		set_hca(make_three_half_rate_hcas("OEM1"), "h6", "OEM2", WIDTH_4X, SPEED_NDR);

	ck_assert_str_eq(evaluate_sweep_case((struct sweep_case){ refuted }),
			 "failure link.slow leaf1 port 3 HDR<NDR, h3\n"
			 "failure link.slow leaf1 port 4 HDR<NDR, h4\n"
			 "failure link.narrow leaf2 port 1 2X<4X, h5\n");
	ck_assert_str_eq(
		evaluate_sweep_case((struct sweep_case){ agreed }),
		"note link.half_rate h3 is assumed to be a half-rate HCA, leaf1 port 3 | it runs at 4X HDR; 3 ports are like it: h3, h4, h5\n");
	ck_assert_contains(
		evaluate_sweep_case((struct sweep_case){ make_three_half_rate_hcas("") }),
		"warning link.half_rate");
}
END_TEST

START_TEST(a_baseline_accepts_half_rate_hcas_but_not_half_rate_switch_links)
{
	struct fabric *both[] = { set_hca(make_small_fabric(), "h4", "", WIDTH_2X, SPEED_NDR),
				  set_hca(make_small_fabric(), "h4", "", WIDTH_4X, SPEED_HDR) };

	for (size_t i = 0; i < ARRAY_SIZE(both); i++) {
		struct fabric_port *uplink = get_port_by_name(both[i], "leaf1", 5);

		uplink->link.rate.speed = uplink->peer->link.rate.speed = SPEED_HDR;
	}
	ck_assert_str_eq(
		evaluate_sweep_case((struct sweep_case){ both[0], .baseline = both[1] }),
		"failure link.slow leaf1 port 5 HDR<NDR, spine1 port 1\n"
		"note link.half_rate h4 is assumed to be a half-rate HCA, leaf1 port 4 | it runs at 2X NDR\n"
		"warning fabric.leaf_uplinks leaf1 has lost uplink bandwidth | 600 of 800 Gb/s left, on 2 of 2 uplinks\n");
}
END_TEST

START_TEST(an_hca_that_has_been_faster_is_not_half_rate)
{
	const char *fault = "failure link.slow leaf1 port 4 HDR<NDR, h4\n";

	ck_assert_str_eq(
		evaluate_after(set_hca(make_small_fabric(), "h4", "", WIDTH_4X, SPEED_HDR), 60),
		fault);
	ck_assert_str_eq(evaluate_sweep_case((struct sweep_case){
				 set_hca(make_small_fabric(), "h4", "", WIDTH_4X, SPEED_HDR),
				 .baseline = make_small_fabric() }),
			 fault);
}
END_TEST

START_TEST(a_half_rate_hca_replacing_a_faster_one_fails_the_baseline)
{
	struct fabric *fabric =
		set_hca(make_small_fabric(), "h4", "MT_0000000844", WIDTH_4X, SPEED_HDR);

	ck_assert_contains(
		evaluate_sweep_case((struct sweep_case){ fabric, .baseline = make_small_fabric() }),
		"failure link.slow leaf1 port 4 HDR<NDR, h4 | it ran at 4X NDR");
}
END_TEST

START_TEST(a_link_is_not_active_if_either_end_is_not)
{
	struct fabric *fabric = make_small_fabric();

	get_port_by_name(fabric, "h4", 1)->link.state = PORT_ARMED;
	ck_assert_str_eq(evaluate_after(fabric, 60),
			 "failure link.armed leaf1 port 4 stuck in Armed, h4\n");
}
END_TEST

START_TEST(a_fabric_that_is_all_in_init_does_not_list_every_link)
{
	struct fabric *fabric = make_fat_tree(10, 2, 10);

	FOR_EACH_PORT (port, fabric)
		if (port->peer)
			port->link.state = PORT_INIT;

	const char *text = evaluate_sweep_case((struct sweep_case){ fabric });

	/* Ten links, the count of the rest, and ten leaves without uplinks. */
	ck_assert_uint_eq(count_lines(text), 21);
	ck_assert_contains(text, "failure link.init more ports like these | 110 more");
}
END_TEST

START_TEST(a_cable_that_never_trains_is_found_without_history)
{
	struct fabric *fabric = make_small_fabric();

	get_port_by_name(fabric, "leaf1", 7)->link.phys = PHYS_TRAINING;
	get_port_by_name(fabric, "leaf2", 7)->link.phys = PHYS_DISABLED;
	ck_assert_str_eq(evaluate_sweep_case((struct sweep_case){ fabric }),
			 "failure link.down leaf1 port 7 down (Training)\n");
}
END_TEST

START_TEST(a_lost_host_cable_expires_after_a_week)
{
	for (int days = 6; days <= 8; days += 2) {
		struct fabric *fabric = make_small_fabric(), *previous = make_small_fabric();

		cable_unplug(get_port_by_name(fabric, "h4", 1));
		cable_unplug(get_port_by_name(previous, "h4", 1));
		get_port_by_name(previous, "leaf1", 4)->previous_peer =
			(struct previous_peer){ 0xdead, "h4", 1,
						.last_seen_time_s = FAT_TREE_TIME_S - days * DAY_S,
						.missing_s = (int64_t)days * DAY_S };
		ck_assert_uint_eq(
			count_lines(evaluate_sweep_case((struct sweep_case){
				remove_unlinked_nodes(fabric), remove_unlinked_nodes(previous) })),
			days < 7);
	}
}
END_TEST

START_TEST(errors_are_evaluated_as_a_rate)
{
	struct fabric *quickly = make_small_fabric(), *slowly = make_small_fabric();

	set_counter(get_port_by_name(quickly, "spine1", 1), COUNTER_SYMBOL_ERRORS, 100);
	set_counter(get_port_by_name(slowly, "spine1", 1), COUNTER_SYMBOL_ERRORS, 100);
	ck_assert_contains(evaluate_after(quickly, HOUR_S), "warning errors.symbol leaf1 port 5");
	ck_assert_str_eq(evaluate_after(slowly, WEEK_S), "");
}
END_TEST

START_TEST(old_errors_and_a_counter_reset_give_no_delta)
{
	struct fabric *fabric = make_small_fabric(), *previous = make_small_fabric();

	set_counter(get_port_by_name(previous, "leaf1", 5), COUNTER_SYMBOL_ERRORS, 900);
	set_counter(get_port_by_name(fabric, "leaf1", 5), COUNTER_SYMBOL_ERRORS, 900);
	set_counter(get_port_by_name(previous, "leaf2", 5), COUNTER_SYMBOL_ERRORS, 900);
	set_counter(get_port_by_name(fabric, "leaf2", 5), COUNTER_SYMBOL_ERRORS, 3);
	ck_assert_str_eq(evaluate_sweep_case((struct sweep_case){ fabric, previous }), "");
}
END_TEST

START_TEST(congestion_everywhere_shows_the_worst_ports_first)
{
	struct fabric *fabric = make_fat_tree(10, 2, 10);

	FOR_EACH_PORT (port, fabric)
		if (is_host(port->node))
			set_counter(port, COUNTER_TRANSMIT_DISCARDS, 1'000'000U + port->lid);

	const char *text =
		evaluate_sweep_case((struct sweep_case){ fabric, make_fat_tree(10, 2, 10) });

	ck_assert_uint_eq(count_lines(text), 11);
	ck_assert(text_starts_with(text,
				   "warning errors.congestion leaf10 port 10 congestion, h100"));
}
END_TEST

START_TEST(reboots_are_not_flaps)
{
	struct fabric *rebooted = make_small_fabric(), *flapped = make_small_fabric();

	set_counter(get_port_by_name(rebooted, "leaf1", 4), COUNTER_LINK_DOWNED, 4);
	set_counter(get_port_by_name(rebooted, "h9", 1), COUNTER_LINK_DOWNED, 4);
	set_counter(get_port_by_name(rebooted, "spine1", 3), COUNTER_LINK_DOWNED, 4);
	set_counter(get_port_by_name(rebooted, "spine2", 3), COUNTER_LINK_DOWNED, 4);
	set_counter(get_port_by_name(flapped, "leaf1", 4), COUNTER_LINK_DOWNED, 4);
	set_counter(get_port_by_name(flapped, "h4", 1), COUNTER_LINK_DOWNED, 4);
	ck_assert_str_eq(evaluate_after(rebooted, HOUR_S), "");
	ck_assert_str_eq(
		evaluate_after(flapped, HOUR_S),
		"failure link.flapping leaf1 port 4 flapping, h4 | 4 link-downs within an hour\n");
}
END_TEST

static const struct {
	int64_t seconds;
	size_t findings;
} two_flaps[] = { { DAY_S + 5 * MINUTE_S, 1 }, { WEEK_S, 0 } };

START_TEST(two_flaps_warn_in_a_night_and_not_in_a_week)
{
	struct fabric *fabric = make_small_fabric();

	set_counter(get_port_by_name(fabric, "leaf1", 5), COUNTER_LINK_DOWNED, 2);
	set_counter(get_port_by_name(fabric, "spine1", 1), COUNTER_LINK_DOWNED, 2);
	ck_assert_uint_eq(count_lines(evaluate_after(fabric, two_flaps[_i].seconds)),
			  two_flaps[_i].findings);
}
END_TEST

START_TEST(a_stuck_error_counter_warns_and_a_full_wait_counter_does_not)
{
	struct fabric *fabric = make_small_fabric();

	counter_set(&get_port_by_name(fabric, "h3", 1)->counters, COUNTER_SYMBOL_ERRORS, 0xffff,
		    false);
	counter_set(&get_port_by_name(fabric, "h4", 1)->counters, COUNTER_TRANSMIT_WAIT, UINT32_MAX,
		    false);
	ck_assert_str_eq(
		evaluate_sweep_case((struct sweep_case){ fabric }),
		"warning errors.blind h3 saturated counter, leaf1 port 3 | stuck at the maximum: symbol errors\n");
}
END_TEST

START_TEST(overlapping_lid_ranges_are_one_duplicate_and_no_black_hole)
{
	struct fabric *fabric = make_small_fabric();

	get_port_by_name(fabric, "h3", 1)->lmc = 1;
	ck_assert_str_eq(
		evaluate_after(remove_unlinked_nodes(fabric), 60),
		"failure fabric.duplicate_lid h4 has duplicate LID 9, leaf1 port 4 | h3 on leaf1 port 3 and h4 on leaf1 port 4 both have it\n");
}
END_TEST

START_TEST(the_stale_lid_of_a_port_in_init_is_no_duplicate)
{
	struct fabric *fabric = make_small_fabric();

	get_port_by_name(fabric, "h4", 1)->lid = get_port_by_name(fabric, "h3", 1)->lid;
	get_port_by_name(fabric, "h4", 1)->link.state = PORT_INIT;
	ck_assert_str_eq(evaluate_after(remove_unlinked_nodes(fabric), 60),
			 "failure link.init leaf1 port 4 stuck in Init, h4\n");
}
END_TEST

static const struct {
	enum sm_state states[2];
	const char *finding;
} sms[] = {
	{ { SM_UNRESPONSIVE, SM_STANDBY }, "failure manager.none" },
	{ { SM_MASTER, SM_MASTER }, "failure manager.several_masters" },
	{ { SM_MASTER, SM_DISCOVERING }, "warning manager.no_standby" },
	{ { SM_STANDBY, SM_MASTER }, "warning manager.changed h2" },
};

START_TEST(there_must_be_one_master_the_same_as_before_with_a_standby)
{
	struct fabric *fabric = make_small_fabric();

	fabric->sms[0].state = sms[_i].states[0];
	fabric->sms[1].state = sms[_i].states[1];

	const char *text = evaluate_after(fabric, 60);

	ck_assert_contains(text, sms[_i].finding);
	ck_assert_uint_eq(count_lines(text), 1);
}
END_TEST

START_TEST(a_management_host_does_not_make_a_spine_a_leaf)
{
	struct fabric *fabric = make_small_fabric();

	cable_unplug(get_port_by_name(fabric, "h1", 1));
	cable_plug(get_port_by_name(fabric, "h1", 1), get_port_by_name(fabric, "spine1", 4));
	fabric_normalize(fabric);
	ck_assert_uint_eq(get_node_by_name(fabric, "spine1")->tier, 2);
	ck_assert_uint_eq(get_node_by_name(fabric, "leaf1")->tier, 1);
	fabric_free(fabric);
}
END_TEST

Suite *create_suite(void)
{
	Suite *result = suite_create("fabric_links");
	TCase *tests = tcase_create("all");

	tcase_add_test(tests, a_link_is_slow_only_if_both_ends_allow_more);
	tcase_add_loop_test(tests, an_hca_must_reach_the_rating_of_its_model, 0,
			    ARRAY_SIZE(single_hca_cases));
	tcase_add_test(tests, an_ndr200_hca_must_use_all_lanes_of_an_hdr_switch_port);
	tcase_add_test(tests, an_unknown_model_is_compared_with_hcas_of_that_model);
	tcase_add_test(tests, a_baseline_accepts_half_rate_hcas_but_not_half_rate_switch_links);
	tcase_add_test(tests, an_hca_that_has_been_faster_is_not_half_rate);
	tcase_add_test(tests, a_half_rate_hca_replacing_a_faster_one_fails_the_baseline);
	tcase_add_test(tests, a_link_is_not_active_if_either_end_is_not);
	tcase_add_test(tests, a_fabric_that_is_all_in_init_does_not_list_every_link);
	tcase_add_test(tests, a_lost_host_cable_expires_after_a_week);
	tcase_add_test(tests, errors_are_evaluated_as_a_rate);
	tcase_add_test(tests, old_errors_and_a_counter_reset_give_no_delta);
	tcase_add_test(tests, congestion_everywhere_shows_the_worst_ports_first);
	tcase_add_test(tests, reboots_are_not_flaps);
	tcase_add_loop_test(tests, two_flaps_warn_in_a_night_and_not_in_a_week, 0,
			    ARRAY_SIZE(two_flaps));
	tcase_add_test(tests, a_stuck_error_counter_warns_and_a_full_wait_counter_does_not);
	tcase_add_test(tests, overlapping_lid_ranges_are_one_duplicate_and_no_black_hole);
	tcase_add_test(tests, the_stale_lid_of_a_port_in_init_is_no_duplicate);
	tcase_add_loop_test(tests, there_must_be_one_master_the_same_as_before_with_a_standby, 0,
			    ARRAY_SIZE(sms));
	tcase_add_test(tests, a_management_host_does_not_make_a_spine_a_leaf);
	tcase_add_test(tests, a_cable_that_never_trains_is_found_without_history);
	suite_add_tcase(result, tests);
	return result;
}

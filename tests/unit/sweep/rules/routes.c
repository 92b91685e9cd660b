/* The sweep's rules for forwarding tables, on synthetic fabrics. */
#include <stdlib.h>

#include "support/fabric_fixture.h"
#include "support/unit.h"
#include "util/string_util.h"

/* Uplinks are ports 9 to 12. */
static struct fabric *make_small_fabric(void)
{
	return make_fat_tree(4, 4, 8);
}

static const char *evaluate_without_history(struct fabric *fabric)
{
	return evaluate_sweep_case((struct sweep_case){ fabric });
}

static void redirect_routes(const struct fabric *fabric, const char *at, unsigned from, unsigned to)
{
	const struct fabric_node *node = get_node_by_name(fabric, at);

	for (size_t lid = 0; lid < node->route_count; lid++)
		if (node->routes[lid] == from)
			node->routes[lid] = (uint8_t)to;
}

START_TEST(a_healthy_fabric_has_no_finding)
{
	ck_assert_str_eq(evaluate_sweep_case((struct sweep_case){
				 make_small_fabric(), make_small_fabric(), make_small_fabric() }),
			 "");
}
END_TEST

START_TEST(a_gap_in_a_table_that_no_host_passes_is_no_fault)
{
	struct fabric *fabric = make_small_fabric();

	set_route(fabric, "spine2", "h9", NO_ROUTE);
	ck_assert_str_eq(evaluate_without_history(fabric), "");
}
END_TEST

static const struct {
	const char *at;
	unsigned port;
	const char *finding;
} bad_entries[] = {
	{ "spine1", NO_ROUTE, "black_hole spine1 has no route" },
	{ "spine1", 0, "black_hole spine1 has no route" },
	{ "spine1", 200, "black_hole spine1 has no route" },
	{ "spine1", 5, "black_hole spine1 port 5 is not Active but has routes" },
	{ "leaf2", 2, "black_hole leaf2 port 2 delivers packets to the wrong host, h10" },
	{ "spine1", 1, "loop spine1 port 1 sends packets round a loop, leaf1 port 9" },
};

START_TEST(one_bad_entry_is_one_finding_however_many_hosts_it_cuts_off)
{
	struct fabric *fabric = make_small_fabric();
	char expected[200];

	set_route(fabric, bad_entries[_i].at, "h9", bad_entries[_i].port);
	TEXT_SET(expected, "failure route.%s | packets for h9 (LID 17) are lost at this switch\n",
		 bad_entries[_i].finding);
	ck_assert_str_eq(evaluate_without_history(fabric), expected);
}
END_TEST

START_TEST(a_table_that_ends_early_is_one_finding)
{
	struct fabric *fabric = make_small_fabric();

	get_node_by_name(fabric, "leaf1")->route_count = 17;
	ck_assert_str_eq(
		evaluate_without_history(fabric),
		"failure route.black_hole leaf1 has no route | packets for h9 (LID 17) and 23 more LIDs are lost at this switch\n");
}
END_TEST

START_TEST(a_spine_that_went_without_rerouting_is_one_black_hole)
{
	struct fabric *fabric = make_small_fabric();

	for (unsigned port = 1; port <= 4; port++)
		cable_unplug(get_port_by_name(fabric, "spine1", port));
	ck_assert_str_eq(
		evaluate_without_history(remove_unlinked_nodes(fabric)),
		"failure route.black_hole leaf2 port 9 is not Active but has routes | packets for h1 (LID 9) and 7 more LIDs are lost here and at other switches\n");
}
END_TEST

START_TEST(every_lid_of_a_port_with_an_lmc_is_traced)
{
	struct fabric *fabric = make_small_fabric();

	get_port_by_name(fabric, "h32", 1)->lmc = 1;
	ck_assert_contains(evaluate_without_history(fabric), "packets for h32 (LID 41) are lost");
}
END_TEST

START_TEST(an_unread_table_is_reported_and_is_no_black_hole)
{
	struct fabric *fabric = make_small_fabric();

	g_clear_pointer(&get_node_by_name(fabric, "spine3")->routes, free);
	ck_assert_str_eq(evaluate_without_history(fabric),
			 "warning fabric.unread forwarding tables not read | 1 switch: spine3\n");
}
END_TEST

START_TEST(an_uplink_with_most_of_the_routes_is_named)
{
	struct fabric *fabric = make_small_fabric();

	redirect_routes(fabric, "leaf1", 10, 9);
	redirect_routes(fabric, "leaf1", 11, 9);
	ck_assert_str_eq(
		evaluate_without_history(fabric),
		"warning route.unbalanced leaf1 port 9 carries too many routes, spine1 port 1 | 18 routes, where its 3 sibling uplinks carry 2.0 on average\n");
}
END_TEST

START_TEST(a_spine_without_routes_is_one_finding)
{
	static const char *const leaves[] = { "leaf1", "leaf2", "leaf3", "leaf4" };
	struct fabric *fabric = make_small_fabric();
	struct fabric_node *spine = get_node_by_name(fabric, "spine4");

	for (size_t i = 0; i < ARRAY_SIZE(leaves); i++)
		redirect_routes(fabric, leaves[i], 12, 11);
	memset(spine->routes, NO_ROUTE, spine->route_count);
	ck_assert_str_eq(
		evaluate_without_history(fabric),
		"warning route.unused_link leaf1 port 12 carries no routes, spine4 port 1 | 4 links to that switch have none: leaf1 port 12, leaf2 port 12, leaf3 port 12, leaf4 port 12\n");
}
END_TEST

START_TEST(a_cable_that_loops_back_into_its_switch_is_not_called_unused)
{
	struct fabric *fabric = make_fat_tree(4, 4, 8);

	cable_unplug(get_port_by_name(fabric, "leaf4", 8));
	cable_plug(get_port_by_name(fabric, "leaf4", 8), get_port_by_name(fabric, "leaf4", 13));
	ck_assert_str_eq(evaluate_without_history(remove_unlinked_nodes(fabric)), "");
}
END_TEST

static const char *evaluate_with_busy_uplinks(unsigned count)
{
	struct fabric *fabric = make_small_fabric();

	for (unsigned port = 9; port < 9 + count; port++)
		counter_set(&get_port_by_name(fabric, "leaf1", port)->counters,
			    COUNTER_TRANSMIT_DATA, 5'000'000'000, true);
	return evaluate_sweep_case((struct sweep_case){ fabric, make_small_fabric() });
}

START_TEST(an_idle_uplink_stands_out_only_among_busy_ones)
{
	ck_assert_str_eq(
		evaluate_with_busy_uplinks(3),
		"warning route.idle_link leaf1 port 12 carries no traffic, spine4 port 1 | its siblings carried 20.0 GB each\n");
	ck_assert_str_eq(evaluate_with_busy_uplinks(2), "");
	ck_assert_str_eq(evaluate_with_busy_uplinks(4), "");
}
END_TEST

static void swap_uplinks(const struct fabric *fabric, const char *leaf, unsigned a, unsigned b)
{
	redirect_routes(fabric, leaf, a, 100);
	redirect_routes(fabric, leaf, b, a);
	redirect_routes(fabric, leaf, 100, b);
}

START_TEST(rerouting_is_reported_only_above_the_threshold)
{
	static const char *const leaves[] = { "leaf1", "leaf2", "leaf3", "leaf4" };
	struct fabric *all = make_small_fabric(), *few = make_small_fabric();

	for (size_t i = 0; i < ARRAY_SIZE(leaves); i++) {
		swap_uplinks(all, leaves[i], 9, 10);
		swap_uplinks(all, leaves[i], 11, 12);
	}
	swap_uplinks(few, "leaf1", 9, 10);
	ck_assert_str_eq(
		evaluate_sweep_case((struct sweep_case){ all, make_small_fabric() }),
		"warning route.changed many routes changed | 43% of 224 routes, on 4 switches\n");
	ck_assert_str_eq(evaluate_sweep_case((struct sweep_case){ few, make_small_fabric() }), "");
}
END_TEST

/* Tracing its 144 million pairs one by one would outlast the test's time limit many times. */
START_TEST(one_bad_entry_is_found_among_twelve_thousand_hosts)
{
	struct fabric *fabric = make_fat_tree(100, 60, 120);

	set_route(fabric, "leaf77", "h11999", NO_ROUTE);
	ck_assert_str_eq(
		evaluate_without_history(fabric),
		"failure route.black_hole leaf77 has no route | packets for h11999 (LID 12159) are lost at this switch\n");
}
END_TEST

Suite *create_suite(void)
{
	Suite *result = suite_create("fabric_routes");
	TCase *tests = tcase_create("all");

	tcase_add_test(tests, a_healthy_fabric_has_no_finding);
	tcase_add_test(tests, a_gap_in_a_table_that_no_host_passes_is_no_fault);
	tcase_add_loop_test(tests, one_bad_entry_is_one_finding_however_many_hosts_it_cuts_off, 0,
			    ARRAY_SIZE(bad_entries));
	tcase_add_test(tests, a_table_that_ends_early_is_one_finding);
	tcase_add_test(tests, a_spine_that_went_without_rerouting_is_one_black_hole);
	tcase_add_test(tests, every_lid_of_a_port_with_an_lmc_is_traced);
	tcase_add_test(tests, an_unread_table_is_reported_and_is_no_black_hole);
	tcase_add_test(tests, an_uplink_with_most_of_the_routes_is_named);
	tcase_add_test(tests, a_spine_without_routes_is_one_finding);
	tcase_add_test(tests, a_cable_that_loops_back_into_its_switch_is_not_called_unused);
	tcase_add_test(tests, an_idle_uplink_stands_out_only_among_busy_ones);
	tcase_add_test(tests, rerouting_is_reported_only_above_the_threshold);
	tcase_add_test(tests, one_bad_entry_is_found_among_twelve_thousand_hosts);
	suite_add_tcase(result, tests);
	return result;
}

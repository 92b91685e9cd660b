/* Lost uplinks and lost host links over a series of sweeps, on synthetic fabrics. */
#include "support/fabric_fixture.h"
#include "support/unit.h"
#include "sweep/history/merge_previous.h"
#include "topology/codec.h"

/* Uplinks are ports 5 and 6. */
static struct fabric *make_small_fabric(void)
{
	return make_fat_tree(3, 2, 4);
}

static struct fabric *make_fabric_without(const char *name, unsigned first, unsigned last)
{
	struct fabric *fabric = make_small_fabric();

	for (unsigned number = first; number <= last; number++)
		cable_unplug(get_port_by_name(fabric, name, number));
	return remove_unlinked_nodes(fabric);
}

START_TEST(lost_and_slow_uplinks_add_up)
{
	struct fabric *fabric = make_fabric_without("leaf2", 5, 5);
	struct fabric_port *port = get_port_by_name(fabric, "leaf2", 6);

	port->link.rate.width = port->peer->link.rate.width = WIDTH_2X;
	ck_assert_contains(
		evaluate_sweep_case((struct sweep_case){ fabric, make_small_fabric() }),
		"warning fabric.leaf_uplinks leaf2 has lost uplink bandwidth | 200 of 800 Gb/s left, on 1 of 2 uplinks\n");
}
END_TEST

START_TEST(a_missing_leaf_has_no_bandwidth_left_by_either_source)
{
	struct sweep_case sweep_case = { make_fabric_without("leaf3", 1, 6) };

	*(_i ? &sweep_case.baseline : &sweep_case.previous) = make_small_fabric();
	ck_assert_contains(evaluate_sweep_case(sweep_case),
			   "leaf3 has no uplink | 0 of 800 Gb/s left, on 0 of 2 uplinks\n");
}
END_TEST

START_TEST(a_missing_spine_degrades_each_leaf_and_is_no_leaf_itself)
{
	const char *text = evaluate_sweep_case(
		(struct sweep_case){ make_fabric_without("spine1", 1, 3), make_small_fabric() });

	ck_assert_contains(text, "leaf1 has lost uplink bandwidth | 400 of 800 Gb/s left");
	ck_assert_contains(text, "leaf3 has lost uplink bandwidth | 400 of 800 Gb/s left");
	ck_assert_ptr_null(strstr(text, "leaf_uplinks spine1"));
}
END_TEST

/* Returns how many of `count` sweeps, `gap_s` apart, still know the lost cable of leaf1. */
static int count_reporting_sweeps(unsigned number, int64_t gap_s, int count)
{
	struct fabric *previous = make_small_fabric();
	int reported = 0;

	for (int i = 0; i < count; i++) {
		struct fabric *fabric = make_fabric_without("leaf1", number, number);
		struct error error;

		fabric->wall_s = previous->wall_s + gap_s;
		restore_previous_peers(fabric, previous, WEEK_S);
		reported += get_port_by_name(fabric, "leaf1", number)->previous_peer.guid != 0;

		json_t *json = fabric_encode(fabric, ENCODE_SWEEP);

		fabric_free(fabric);
		fabric_free(previous);
		previous = fabric_decode(json, &error);
		json_decref(json);
	}
	fabric_free(previous);
	return reported;
}

START_TEST(a_lost_uplink_never_expires)
{
	ck_assert_int_eq(count_reporting_sweeps(5, WEEK_S, 60), 60);
}
END_TEST

START_TEST(a_lost_host_link_expires_after_a_week_but_not_by_one_clock_step)
{
	ck_assert_int_eq(count_reporting_sweeps(4, DAY_S, 10), 6);
	ck_assert_int_eq(count_reporting_sweeps(4, 365L * DAY_S, 10), 2);
}
END_TEST

static const struct {
	unsigned lost_port;
	const char *expected;
} reroutings[] = { { 8, "note route.changed" }, { 9, "warning route.changed" } };

START_TEST(rerouting_is_a_note_if_only_host_links_have_changed)
{
	struct fabric *fabric = make_fat_tree(4, 4, 8);

	for (size_t leaf = 0; leaf < 4; leaf++) {
		const struct fabric_node *node = fabric->nodes[leaf];

		for (size_t lid = 0; lid < node->route_count; lid++)
			if (node->routes[lid] >= 9 && node->routes[lid] <= 12)
				node->routes[lid] = (uint8_t)(21 - node->routes[lid]);
	}
	cable_unplug(get_port_by_name(fabric, "leaf4", reroutings[_i].lost_port));
	ck_assert_contains(evaluate_sweep_case((struct sweep_case){ remove_unlinked_nodes(fabric),
								    make_fat_tree(4, 4, 8) }),
			   reroutings[_i].expected);
}
END_TEST

Suite *create_suite(void)
{
	Suite *result = suite_create("fabric_uplinks");
	TCase *tests = tcase_create("all");

	tcase_add_test(tests, lost_and_slow_uplinks_add_up);
	tcase_add_loop_test(tests, a_missing_leaf_has_no_bandwidth_left_by_either_source, 0, 2);
	tcase_add_test(tests, a_missing_spine_degrades_each_leaf_and_is_no_leaf_itself);
	tcase_add_test(tests, a_lost_uplink_never_expires);
	tcase_add_test(tests, a_lost_host_link_expires_after_a_week_but_not_by_one_clock_step);
	tcase_add_loop_test(tests, rerouting_is_a_note_if_only_host_links_have_changed, 0,
			    ARRAY_SIZE(reroutings));
	suite_add_tcase(result, tests);
	return result;
}

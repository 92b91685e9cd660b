/* Drift from a baseline, on synthetic fabrics. */
#include <stdlib.h>

#include "support/fabric_fixture.h"
#include "support/unit.h"

/* Uplinks are ports 5 and 6, and port 7 is free. */
static struct fabric *make_small_fabric(void)
{
	return make_fat_tree(3, 2, 4);
}

/* Omits route findings, since the fixture is not rerouted. */
static const char *evaluate_drift(struct fabric *fabric, struct fabric *baseline)
{
	static char kept[2048];
	g_auto(GStrv) lines = g_strsplit(evaluate_sweep_case((struct sweep_case){
						 remove_unlinked_nodes(fabric),
						 .baseline = remove_unlinked_nodes(baseline) }),
					 "\n", 0);

	kept[0] = '\0';
	for (char **line = lines; *line && **line; line++)
		if (!strstr(*line, " route.")) {
			g_strlcat(kept, *line, sizeof(kept));
			g_strlcat(kept, "\n", sizeof(kept));
		}
	return kept;
}

static void swap_cables(struct fabric_port *a, struct fabric_port *b)
{
	struct fabric_port *was_in_a = a->peer, *was_in_b = b->peer;

	cable_plug(a, was_in_b);
	cable_plug(b, was_in_a);
}

static void replace_node(struct fabric_node *node)
{
	node->guid += 0xa0000;
	node->ports[!is_switch(node)].guid = node->guid;
}

START_TEST(two_swapped_hosts_are_two_moves)
{
	struct fabric *fabric = make_small_fabric();

	swap_cables(get_port_by_name(fabric, "leaf1", 3), get_port_by_name(fabric, "leaf2", 1));
	ck_assert_str_eq(
		evaluate_drift(fabric, make_small_fabric()),
		"warning drift.cable_moved h3 is in the wrong port, leaf2 port 1 | move the cable from leaf2 port 1 back to leaf1 port 3\n"
		"warning drift.cable_moved h5 is in the wrong port, leaf1 port 3 | move the cable from leaf1 port 3 back to leaf2 port 1\n");
}
END_TEST

static const struct {
	const char *moved;
	unsigned from;
	unsigned to;
	const char *advice;
} moves[] = {
	{ "spine1", 1, 4, "move the cable from spine1 port 4 back to spine1 port 1\n" },
	{ "leaf1", 5, 7, "move the cable from leaf1 port 7 back to leaf1 port 5\n" },
};

START_TEST(an_uplink_moved_at_either_end_is_one_move)
{
	struct fabric *fabric = make_small_fabric();
	struct fabric_port *stays = get_port_by_name(fabric, moves[_i].moved, moves[_i].from)->peer;

	cable_unplug(stays);
	cable_plug(stays, get_port_by_name(fabric, moves[_i].moved, moves[_i].to));
	ck_assert_str_eq(strstr(evaluate_drift(fabric, make_small_fabric()), "| ") + 2,
			 moves[_i].advice);
}
END_TEST

START_TEST(a_replaced_hca_or_switch_is_a_note_and_no_moved_cable)
{
	struct fabric *fabric = make_small_fabric();

	replace_node(get_node_by_name(fabric, "leaf2"));
	replace_node(get_node_by_name(fabric, "h5"));
	ck_assert_str_eq(
		evaluate_drift(fabric, make_small_fabric()),
		"note drift.replaced leaf2 is a new switch | GUID 0x00000000000a1010 has replaced 0x0000000000001010 (leaf2)\n"
		"note drift.replaced h5 is a new HCA, leaf2 port 1 | GUID 0x00000000000a1090 has replaced 0x0000000000001090 (h5)\n");
}
END_TEST

START_TEST(a_host_whose_port_another_has_taken_is_still_missed)
{
	struct fabric *fabric = make_small_fabric();

	cable_unplug(get_port_by_name(fabric, "h3", 1));
	cable_unplug(get_port_by_name(fabric, "h4", 1));
	cable_plug(get_port_by_name(fabric, "h4", 1), get_port_by_name(fabric, "leaf1", 3));
	ck_assert_str_eq(
		evaluate_drift(fabric, make_small_fabric()),
		"failure drift.cable_lost leaf1 port 3 lost its link, h3\n"
		"warning drift.cable_moved h4 is in the wrong port, leaf1 port 3 | move the cable from leaf1 port 3 back to leaf1 port 4\n");
}
END_TEST

START_TEST(a_lost_uplink_is_reported_from_one_end)
{
	struct fabric *fabric = make_small_fabric();

	cable_unplug(get_port_by_name(fabric, "leaf2", 6));
	ck_assert_str_eq(
		evaluate_drift(fabric, make_small_fabric()),
		"failure drift.cable_lost leaf2 port 6 lost its link (Polling), spine2 port 2\n"
		"warning fabric.leaf_uplinks leaf2 has lost uplink bandwidth | 400 of 800 Gb/s left, on 1 of 2 uplinks\n");
}
END_TEST

static struct fabric *make_fabric_without_leaf3(void)
{
	struct fabric *fabric = make_small_fabric();

	for (unsigned port = 1; port <= 6; port++)
		cable_unplug(get_port_by_name(fabric, "leaf3", port));
	return fabric;
}

START_TEST(a_whole_switch_is_one_finding_lost_or_added)
{
	ck_assert_str_eq(
		evaluate_drift(make_fabric_without_leaf3(), make_small_fabric()),
		"failure fabric.switch_missing leaf3 is missing, spine1 port 3 | nothing on 2 links: spine1 port 3, spine2 port 3\n"
		"warning fabric.leaf_uplinks leaf3 has no uplink | 0 of 800 Gb/s left, on 0 of 2 uplinks\n");
	ck_assert_str_eq(
		evaluate_drift(make_small_fabric(), make_fabric_without_leaf3()),
		"warning drift.cable_added leaf3 is a switch that is not in the baseline | it has cables to h9, h10, h11, h12, spine1 port 3, spine2 port 3\n");
}
END_TEST

START_TEST(a_port_held_below_its_old_speed_is_slow)
{
	struct fabric *fabric = make_small_fabric();
	struct fabric_port *port = get_port_by_name(fabric, "leaf1", 5);

	port->enabled.speeds = 1 << SPEED_HDR;
	port->link.rate.speed = port->peer->link.rate.speed = SPEED_HDR;
	ck_assert_contains(
		evaluate_drift(fabric, make_small_fabric()),
		"link.slow leaf1 port 5 HDR<NDR, spine1 port 1 | it ran at 4X NDR in the baseline");
}
END_TEST

START_TEST(one_partition_lost_everywhere_is_one_finding)
{
	struct fabric *fabric = make_small_fabric(), *baseline = make_small_fabric();

	get_port_by_name(baseline, "h1", 1)->tables[TABLE_PKEYS] = "0x7fff,0x8001";
	get_port_by_name(fabric, "h1", 1)->tables[TABLE_PKEYS] = "0x7fff";
	get_port_by_name(baseline, "h2", 1)->tables[TABLE_PKEYS] = "0x7fff,0x8001,0x8002";
	get_port_by_name(fabric, "h2", 1)->tables[TABLE_PKEYS] = "0x7fff,0x8002";
	get_port_by_name(baseline, "h3", 1)->tables[TABLE_PKEYS] = "0x7fff";
	ck_assert_str_eq(
		evaluate_drift(fabric, baseline),
		"warning drift.pkeys h1 P_Keys changed, leaf1 port 1 | lost 0x8001; the same in 2 places: h1, h2\n"
		"warning fabric.unread P_Keys not read | 1 place: h3\n");
}
END_TEST

Suite *create_suite(void)
{
	Suite *result = suite_create("fabric_drift");
	TCase *tests = tcase_create("all");

	tcase_add_test(tests, two_swapped_hosts_are_two_moves);
	tcase_add_loop_test(tests, an_uplink_moved_at_either_end_is_one_move, 0, ARRAY_SIZE(moves));
	tcase_add_test(tests, a_replaced_hca_or_switch_is_a_note_and_no_moved_cable);
	tcase_add_test(tests, a_host_whose_port_another_has_taken_is_still_missed);
	tcase_add_test(tests, a_lost_uplink_is_reported_from_one_end);
	tcase_add_test(tests, a_whole_switch_is_one_finding_lost_or_added);
	tcase_add_test(tests, a_port_held_below_its_old_speed_is_slow);
	tcase_add_test(tests, one_partition_lost_everywhere_is_one_finding);
	suite_add_tcase(result, tests);
	return result;
}

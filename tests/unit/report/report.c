/* Totals and groups from synthetic accounting records. */
#include "report/report.h"

#include "drain/reason.h"
#include "support/unit.h"
#include "util/units.h"

constexpr int64_t START_S = 1800000000;
constexpr int64_t HOUR = HOUR_S;
static const struct time_range week = { START_S, START_S + WEEK_S };

#define CREATE_REPORT(items) \
	report_create(week, &(struct node_events){ items, ARRAY_SIZE(items) }, nullptr)

START_TEST(a_drain_lasts_through_changed_reasons_until_the_node_returns)
{
	struct node_event events[] = {
		{ "n1", "cable swap, ticket 7", START_S + 3 * HOUR, START_S + 5 * HOUR },
		{ "n1", "ibgate: mlx5_3 flapping, leaf1 port 2", START_S + HOUR,
		  START_S + 2 * HOUR },
		{ "n1", "ibgate: held mlx5_3 down (Polling)", START_S + 2 * HOUR,
		  START_S + 3 * HOUR },
		{ "n1", "kernel upgrade", START_S + 9 * HOUR, START_S + 10 * HOUR },
		{ "n2", "bad DIMM", START_S, 0 },
	};
	struct report report = CREATE_REPORT(events);

	ck_assert_uint_eq(report.drain_count, 1);
	ck_assert_int_eq(report.drains[0].cause, CAUSE_FLAPPING);
	ck_assert(report.drains[0].was_held);
	ck_assert_int_eq(report.total.drained_s, 4 * HOUR);
	ck_assert_int_eq(report.total.median_repair_s, 4 * HOUR);
	report_free(&report);
}
END_TEST

START_TEST(node_hours_are_clipped_to_the_range_and_repair_times_are_not)
{
	struct node_event events[] = {
		{ "n1", "ibgate: mlx5_0 down", START_S - 10 * HOUR, START_S + 2 * HOUR },
		{ "n2", "ibgate: mlx5_0 down", START_S - 10 * HOUR, START_S - HOUR },
		{ "n3", "ibgate: mlx5_0 down", week.end_time_s - HOUR, 0 },
		{ "n4", "ibgate: mlx5_0 down", week.end_time_s - HOUR, week.end_time_s + HOUR },
	};
	struct report report = CREATE_REPORT(events);
	double plotted_hours = 0;

	ck_assert_uint_eq(report.drain_count, 3);
	ck_assert_uint_eq(report.ongoing_count, 2);
	ck_assert_int_eq(report.total.drained_s, 4 * HOUR);
	ck_assert_int_eq(report.total.longest_repair_s, 12 * HOUR);
	for (size_t i = 0; i < report.interval_count; i++)
		plotted_hours += report.timeline[i];
	ck_assert_double_eq(plotted_hours, 4);
	ck_assert_double_eq(report.timeline[report.interval_count - 1], 2);
	report_free(&report);
}
END_TEST

START_TEST(only_what_recurs_is_listed_and_a_drain_counts_once_for_a_switch)
{
	struct node_event events[] = {
		{ "n1", "ibgate: mlx5_0 down, leaf1 port 1; mlx5_1 down, leaf1 port 2", START_S,
		  START_S + 9 },
		{ "n1", "ibgate: mlx5_1 2X<4X, leaf1 port 2", START_S + 100, START_S + 109 },
		{ "n2", "ibgate: mlx5_1 down, leaf1 port 4; mlx5_2 down, leaf2 port 4", START_S,
		  START_S + 9 },
	};
	struct report report = CREATE_REPORT(events);
	const struct drain_groups *groups = report.groups;

	ck_assert_uint_eq(groups[GROUP_BY_CAUSE].count, 2);
	ck_assert_str_eq(groups[GROUP_BY_CAUSE].items[0].name, "link_down");
	ck_assert_uint_eq(groups[GROUP_BY_NODE].count, 1);
	ck_assert_uint_eq(groups[GROUP_BY_PORT].count, 1);
	ck_assert_str_eq(groups[GROUP_BY_PORT].items[0].name, "n1 mlx5_1");
	ck_assert_uint_eq(groups[GROUP_BY_PORT].items[0].peer.port, 2);
	ck_assert_uint_eq(groups[GROUP_BY_SWITCH].count, 1);
	ck_assert_uint_eq(groups[GROUP_BY_SWITCH].items[0].drain_count, 3);
	ck_assert_uint_eq(groups[GROUP_BY_SWITCH].items[0].node_count, 2);
	report_free(&report);
}
END_TEST

START_TEST(a_requeued_job_counts_only_the_runs_that_added_a_note)
{
	struct node_event no_event;
	struct job_run runs[] = {
		{ 7, 4, .admin_comment = "ibgate: n1: a", START_S + 2 * HOUR, START_S + 50 * HOUR },
		{ 7, 4, .admin_comment = "ibgate: n1: a", START_S, START_S + HOUR },
		{ 8, 2, .admin_comment = "ibgate: n1: a", START_S - 2 * HOUR, START_S - HOUR },
		{ 8, 2, .admin_comment = "ibgate: n1: a; ibgate: n2: b", START_S,
		  START_S + 3 * HOUR },
	};
	struct report report = report_create(week, &(struct node_events){ &no_event, 0 },
					     &(struct job_runs){ runs, ARRAY_SIZE(runs) });

	ck_assert_uint_eq(report.job_count, 2);
	ck_assert_str_eq(report.jobs[0].notes, "ibgate: n2: b");
	ck_assert_int_eq(report.job_node_seconds, (2 * 3 + 4 * 1) * HOUR);
	report_free(&report);
}
END_TEST

/* As releases have written them. */
static const struct {
	const char *reason;
	enum drain_cause cause;
	const char *port;
	struct link_end peer;
} reasons[] = {
	{ "ibgate: mlx5_3 down (Polling), leaf07 port 12",
	  CAUSE_LINK_DOWN,
	  "mlx5_3",
	  { "leaf07", 12 } },
	{ "ibgate: mlx4_0/2 stuck in Init; +3 more", CAUSE_LINK_DOWN, "mlx4_0/2" },
	{ "ibgate: held mlx5_3 flapping, MF0;power-1:MQM9700/U1 port 3",
	  CAUSE_FLAPPING,
	  "mlx5_3",
	  { "MF0;power-1:MQM9700/U1", 3 } },
	{ "ibgate: mlx5_9 2X<4X, rack 4, top port 4",
	  CAUSE_LINK_RATE,
	  "mlx5_9",
	  { "rack 4, top", 4 } },
	{ "ibgate: mlx5_0 PCIe x4<x16 8<32GT/s", CAUSE_PCIE, "mlx5_0" },
	{ "ibgate: mlx5_0 symbol errors", CAUSE_ERRORS, "mlx5_0" },
	{ "ibgate: mlx5_0 Rx power low", CAUSE_TRANSCEIVER, "mlx5_0" },
	{ "ibgate: mlx5_0 P_Key 0x8001 missing", CAUSE_CONFIGURATION, "mlx5_0" },
	{ "ibgate: 7 of 8 ports found", CAUSE_HCA, "" },
	{ "ibgate: 0000:18:00.0 unusable", CAUSE_HCA, "0000:18:00.0" },
	{ "ibgate: mlx5_0 PCIe downgraded from x16 32GT/s to x4 8GT/s at 0000:0e:00.0", CAUSE_PCIE,
	  "mlx5_0" },
	{ "ibgate: mlx5_0 fatal PCIe errors at 0000:0e:00.0", CAUSE_PCIE, "mlx5_0" },
	{ "ibgate: mlx5_0 not answering", CAUSE_HCA, "mlx5_0" },
	{ "ibgate: mlx5_0 not responding", CAUSE_HCA, "mlx5_0" },
	{ "ibgate: mlx5_0 failing", CAUSE_HCA, "mlx5_0" },
	{ "ibgate: mlx5_0 missing (no usable device)", CAUSE_HCA, "mlx5_0" },
	{ "ibgate: mlx5_0 missing (passed through)", CAUSE_HCA, "mlx5_0" },
	{ "ibgate: mlx5_0 state unreadable", CAUSE_HCA, "mlx5_0" },
	{ "ibgate: mlx5_0 chip too hot", CAUSE_HCA, "mlx5_0" },
	{ "ibgate: mlx5_0 module too hot", CAUSE_TRANSCEIVER, "mlx5_0" },
	{ "ibgate: mlx5_0 transceiver too hot", CAUSE_TRANSCEIVER, "mlx5_0" },
	{ "ibgate: mlx5_0 transceiver too cold", CAUSE_TRANSCEIVER, "mlx5_0" },
	{ "ibgate: mlx5_0 no longer InfiniBand", CAUSE_CONFIGURATION, "mlx5_0" },
	{ "ibgate: mlx5_0 MTU 1024<4096", CAUSE_CONFIGURATION, "mlx5_0" },
	{ "ibgate: mlx5_0 no RoCE v2 GID at index 3", CAUSE_CONFIGURATION, "mlx5_0" },
	{ "ibgate: mlx5_0 wrong rail", CAUSE_CONFIGURATION, "mlx5_0" },
	{ "ibgate: mlx5_0 P_Key 0x8001 limited", CAUSE_CONFIGURATION, "mlx5_0" },
	{ "ibgate: mlx5_0 Init (no subnet manager)", CAUSE_SWITCH, "mlx5_0" },
	{ "ibgate: mlx5_0 switch isolated", CAUSE_SWITCH, "mlx5_0" },
	{ "ibgate: mlx5_0 plane 2 down (Polling)", CAUSE_LINK_DOWN, "mlx5_0" },
	{ "ibgate: mlx5_0 plane 2 NDR<XDR", CAUSE_LINK_RATE, "mlx5_0" },
	{ "ibgate: mlx5_0 2X<4X and PCIe x8<x16", CAUSE_LINK_RATE, "mlx5_0" },
	{ "ibgate: mlx5_0 200G<400G", CAUSE_LINK_RATE, "mlx5_0" },
	{ "ibgate: mlx5_0 physical errors", CAUSE_ERRORS, "mlx5_0" },
	{ "ibgate: mlx5_0 high post-FEC BER", CAUSE_ERRORS, "mlx5_0" },
	{ "ibgate: mlx5_0 dropped", CAUSE_FLAPPING, "mlx5_0" },
	{ "ibgate: mlx5_0 flapped", CAUSE_FLAPPING, "mlx5_0" },
	{ "ibgate: interface ib0 down", CAUSE_CONFIGURATION, "" },
	{ "ibgate: interface ib0 has no address", CAUSE_CONFIGURATION, "" },
	{ "ibgate: no ports found", CAUSE_HCA, "" },
	{ "ibgate: typed by hand", CAUSE_OTHER, "typed" },
};

START_TEST(a_stored_reason_gives_its_cause_port_and_peer)
{
	const char *cursor = reason_get_faults(reasons[_i].reason);
	struct reason_fault fault;

	ck_assert(reason_parse_next_fault(&cursor, &fault));
	ck_assert_int_eq(fault.cause, reasons[_i].cause);
	ck_assert_str_eq(fault.port, reasons[_i].port);
	ck_assert_int_eq(link_end_compare(&fault.peer, &reasons[_i].peer), 0);
	ck_assert(!reason_parse_next_fault(&cursor, &fault));
}
END_TEST

Suite *create_suite(void)
{
	Suite *suite = suite_create("report");
	TCase *tests = tcase_create("report");

	tcase_add_test(tests, a_drain_lasts_through_changed_reasons_until_the_node_returns);
	tcase_add_test(tests, node_hours_are_clipped_to_the_range_and_repair_times_are_not);
	tcase_add_test(tests, only_what_recurs_is_listed_and_a_drain_counts_once_for_a_switch);
	tcase_add_test(tests, a_requeued_job_counts_only_the_runs_that_added_a_note);
	tcase_add_loop_test(tests, a_stored_reason_gives_its_cause_port_and_peer, 0,
			    ARRAY_SIZE(reasons));
	suite_add_tcase(suite, tests);
	return suite;
}

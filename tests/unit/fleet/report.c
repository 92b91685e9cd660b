/* From what the controller holds to the report. All the summaries here are synthetic. */
#include <jansson.h>
#include <stdlib.h>

#include "fleet/report.h"
#include "fleet/sources.h"
#include "output/terminal.h"
#include "support/unit.h"

constexpr int NOW_S = 1'800'000'000;

#define HEALTHY "v1,healthy,p8/8/0/0,r400000,s1799990000,t1799999000"
#define FAILED "v1,failed,p8/7/1/0,r400000,s1799996400,t1799999000"
#define DOWN ";link.down,F,mlx5_3,down+(Polling),leaf07,12"

static struct fleet fleet;
static char *report;

static void setup(void)
{
	fleet_init(&fleet, SOURCE_CONTROLLER, NOW_S);
}

static void teardown(void)
{
	fleet_free(&fleet);
	g_clear_pointer(&report, free);
}

static void add_status(const char *name, const char *summary, unsigned flags, const char *reason)
{
	g_autofree char *comment =
		summary ? xasprintf("rack 12 ibgate{%s}", summary) : xstrdup("rack 12");
	const struct node_status status = { .name = name,
					    .reason = reason,
					    .comment = comment,
					    .flags = flags,
					    .reason_time_s = NOW_S - 3600 };
	struct selected_node selected = { name, &status };

	fleet_read_controller(&fleet, &(struct selection){ &selected, 1 });
}

static void add_down(unsigned number, unsigned device, unsigned leaf)
{
	char name[16];
	char summary[256];

	TEXT_SET(name, "gpu%04u", number);
	TEXT_SET(summary, FAILED ";link.down,F,mlx5_%u,down+(Polling),leaf%02u,%u", device, leaf,
		 number % 32 + 1);
	add_status(name, summary, 0, "");
}

static void render_report(void (*print)(FILE *, const struct fleet *))
{
	size_t size;

	fleet_mark_switch_faults(&fleet);
	free(report);
	FILE *out = open_memstream(&report, &size);

	print(out, &fleet);
	fclose(out);
}

static const struct {
	const char *summary;
	unsigned flags;
	const char *reason;
	enum verdict verdict;
	const char *expected_text;
} cases[] = {
	{ HEALTHY, 0, "", VERDICT_HEALTHY, "1 healthy" },
	{ HEALTHY, NODE_DRAIN, "replace DIMM", VERDICT_HEALTHY, "1 healthy" },
	{ nullptr, 0, "", VERDICT_UNKNOWN, "Comment overwritten" },
	{ HEALTHY, NODE_DRAIN | NODE_POWERED_OFF, "ibgate: mlx5_3 down", VERDICT_UNKNOWN,
	  "drained, cannot resume" },
	{ HEALTHY, NODE_DRAIN | NODE_NOT_RESPONDING, "ibgate: mlx5_3 down", VERDICT_UNKNOWN,
	  "drained, cannot resume" },
	{ HEALTHY, NODE_DRAIN | NODE_REBOOT, "ibgate: mlx5_3 down", VERDICT_WARNING,
	  "drained, cannot resume" },
	{ "v1,healthy,p8/8/0/0,t1799800000", 0, "", VERDICT_UNKNOWN, "no report for over 2 days" },
	{ "v1,healthy,p8/8/0/0,t1900000000", 0, "", VERDICT_UNKNOWN, "dated in the future" },
	{ "v1,healthy,p8/8/0/0", 0, "", VERDICT_UNKNOWN, "no report for" },
	{ "v1,heal", 0, "", VERDICT_UNKNOWN, "damaged summary" },
	{ "v1,failed,p8/7/1/0,t1799999000;3", 0, "", VERDICT_UNKNOWN, "damaged summary" },
	{ "v2,fine", 0, "", VERDICT_UNKNOWN, "later release" },
	{ HEALTHY, NODE_NOT_RESPONDING, "", VERDICT_UNKNOWN, "1 unreachable" },
	{ "v1,healthy,p8/8/0/0,gr1c9c380,t1799999999", NODE_NOT_RESPONDING, "", VERDICT_HEALTHY,
	  "0 unreachable" },
	{ "v1,healthy,p8/8/0/0,gr1c9c380,t1799999900", NODE_NOT_RESPONDING, "", VERDICT_UNKNOWN,
	  "no response" },
	{ "v1,healthy,p8/8/0/0,t1799999999", NODE_NOT_RESPONDING, "", VERDICT_UNKNOWN,
	  "no response" },
	{ HEALTHY, NODE_DOWN, "dead", VERDICT_UNKNOWN, "down in Slurm" },
	{ HEALTHY, NODE_POWERED_OFF, "", VERDICT_UNKNOWN, "powered off" },
	{ "v1,unknown,p0/0/0/0,t1799999000;gate.config,U,,bad+file,,0", 0, "", VERDICT_UNKNOWN,
	  "bad file" },
	{ FAILED DOWN, NODE_NOT_RESPONDING, "", VERDICT_FAILED, "1 unreachable, 1 with down" },
	{ FAILED ",l1" DOWN, 0, "", VERDICT_FAILED, "not drained: mode = log" },
	{ FAILED ",c1" DOWN, 0, "", VERDICT_FAILED, "1 left in service by the drain limit" },
	{ FAILED ";link.melted,F,mlx5_3,melted,,0", 0, "", VERDICT_FAILED, "mlx5_3 melted" },
	{ HEALTHY, NODE_DRAIN, "ibgate: mlx5_3 down", VERDICT_WARNING, "waiting to resume" },
	{ "v1,healthy,p8/8/0/0,t1799990000", NODE_DRAIN, "ibgate: mlx5_3 down", VERDICT_FAILED,
	  "- failed  1h       mlx5_3 down" },
	/* In the second of the drain, only the summary itself tells which came first. */
	{ "v1,healthy,p8/8/0/0,gd1c9c344,t1799996400", NODE_DRAIN, "ibgate: mlx5_3 down",
	  VERDICT_WARNING, "waiting to resume" },
	{ "v1,healthy,p8/8/0/0,t1799996400", NODE_DRAIN, "ibgate: mlx5_3 down", VERDICT_FAILED,
	  "mlx5_3 down" },
	{ "v1,healthy,p8/8/0/0,gd1c9c344,t1799990000", NODE_DRAIN, "ibgate: mlx5_3 down",
	  VERDICT_FAILED, "mlx5_3 down" },
	{ nullptr, NODE_DRAIN, "ibgate: mlx5_3 down", VERDICT_FAILED, "mlx5_3 down" },
	{ HEALTHY, NODE_DRAIN, "ibgate: held mlx5_3 bad BER", VERDICT_FAILED,
	  "held mlx5_3 bad BER" },
};

START_TEST(only_a_current_healthy_summary_of_a_responding_node_is_healthy)
{
	add_status("n1", cases[_i].summary, cases[_i].flags, cases[_i].reason);
	render_report(fleet_print_attention);
	ck_assert_contains(report, cases[_i].expected_text);
	ck_assert_int_eq(fleet_get_totals(&fleet).verdict, cases[_i].verdict);
}
END_TEST

START_TEST(not_responding_is_ignored_only_just_after_a_resume)
{
	const struct node_status status = { .name = "n1",
					    .reason = "",
					    .comment = "ibgate{" HEALTHY "}",
					    .flags = NODE_NOT_RESPONDING | NODE_RESUMED,
					    .idle_time_s = NOW_S - (_i ? 60 : 1) };

	fleet_read_controller(&fleet,
			      &(struct selection){ &(struct selected_node){ "n1", &status }, 1 });
	render_report(fleet_print_attention);
	ck_assert_contains(report, _i ? "no response since its resume" : "1 healthy");
}
END_TEST

START_TEST(a_failure_outranks_an_unknown_verdict)
{
	add_status("n1", nullptr, 0, "");
	add_down(2, 3, 7);
	ck_assert_int_eq(fleet_get_totals(&fleet).verdict, VERDICT_FAILED);
}
END_TEST

START_TEST(nodes_with_one_fault_are_grouped_with_their_common_peer)
{
	add_status("gpu0000", HEALTHY, 0, "");
	for (unsigned i = 1; i <= 12; i++)
		add_down(i, 3, 7);
	add_down(13, 4, 1);
	add_down(14, 4, 2);
	render_report(fleet_print_attention);
	ck_assert_contains(
		report,
		"NODES          PORTS ACTIVE DOWN DEGRADED RATE VERDICT SINCE    REASON\n"
		"gpu[0001-0012]     8      7    1        0  400 failed  1h       mlx5_3 down (Polling), leaf07\n"
		"gpu[0013-0014]     8      7    1        0  400 failed  1h       mlx5_4 down (Polling)\n\n");
	ck_assert_contains(report, "Common cause: 12 of these 14 ports are on leaf07\n");
	ck_assert_contains(report, "15 nodes checked: 1 healthy, 14 failed\n"
				   "0 unreachable, 14 with down links, 0 with degraded links\n");
}
END_TEST

START_TEST(the_next_step_names_a_switch_that_is_down_and_the_cable_only_for_other_ports)
{
	for (unsigned i = 0; i < 6; i++)
		add_down(i, 3, 7 + i / 3);
	render_report(fleet_print_attention);
	ck_assert_contains(report, "link.down             leaf07, leaf08: Check that the switch");
	ck_assert_ptr_null(strstr(report, "Reseat"));

	add_down(9, 3, 1);
	render_report(fleet_print_attention);
	ck_assert_contains(report, "link.down             leaf07, leaf08: Check that the switch");
	ck_assert_contains(report, "link.down             Reseat the cable");
}
END_TEST

START_TEST(the_next_step_of_one_node_names_its_down_or_isolated_switch)
{
	add_status("n1",
		   FAILED DOWN
		   ";link.down,F,mlx5_4,down,leaf07,13;link.down,F,mlx5_5,down,leaf07,14",
		   0, "");
	add_status("n2", FAILED ";link.isolated,F,mlx5_0,switch+isolated,leaf09,1", 0, "");
	render_report(fleet_print_attention);
	ck_assert_contains(report, "link.down             leaf07: Check that the switch");
	ck_assert_contains(report, "link.isolated         leaf09: ");
	ck_assert_ptr_null(strstr(report, "Reseat"));
}
END_TEST

START_TEST(scattered_faults_have_no_common_cause)
{
	for (unsigned i = 0; i < 30; i++)
		add_down(i, 3, i / 3);
	render_report(fleet_print_attention);
	ck_assert_ptr_null(strstr(report, "Common cause"));
}
END_TEST

START_TEST(ports_in_init_point_at_the_subnet_manager_and_not_at_their_switch)
{
	static const char *const names[] = { "n1", "n2", "n3" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		add_status(names[i], FAILED ";link.init,F,mlx5_3,in+Init,leaf07,1", 0, "");
	render_report(fleet_print_attention);
	ck_assert_contains(report, "3 of these 3 ports wait for a subnet manager");
	ck_assert_ptr_null(strstr(report, "are on leaf07"));
}
END_TEST

START_TEST(three_thousand_bad_nodes_fit_a_few_screens_of_100_columns)
{
	for (unsigned i = 0; i < 3000; i++)
		add_down(i * 3, i % 2 ? i % 8 : i, i / 32);
	render_report(fleet_print_attention);
	g_auto(GStrv) lines = g_strsplit(report, "\n", 0);

	ck_assert_uint_lt(g_strv_length(lines), 60);
	for (char **line = lines; *line; line++)
		ck_assert_msg(strlen(*line) <= TERMINAL_COLUMNS, "too wide: %s", *line);
	ck_assert_contains(report, "--all lists every node");
	ck_assert_contains(report, "3,000 failed");
}
END_TEST

START_TEST(untrusted_text_is_escaped)
{
	add_status("n1", FAILED ";link.down,F,%3Dcmd%7C%22x%22,%1B%5B2J%0A,%40leaf,1", 0, "");
	render_report(fleet_print_csv);
	ck_assert_contains(report, "\nn1,8,7,1,0,400,failed,2027-01-15T07:00:00Z,link.down,"
				   "\"'=cmd|\"\"x\"\" ?[2J?, @leaf port 1\"\n");
	render_report(fleet_print_all);
	ck_assert_ptr_null(strchr(report, '\033'));

	render_report(fleet_print_json);
	json_t *json = json_loads(report, 0, nullptr);
	const char *where = "";

	json_unpack(json, "{s:[{s:[{s:{s:s}}]}]}", "nodes", "findings", "where", "name", &where);
	ck_assert_str_eq(where, "=cmd|\"x\"");
	json_decref(json);
}
END_TEST

Suite *create_suite(void)
{
	Suite *suite = suite_create("fleet_report");
	TCase *tests = tcase_create("fleet_report");

	tcase_set_timeout(tests, 60);
	tcase_add_checked_fixture(tests, setup, teardown);
	tcase_add_loop_test(tests, only_a_current_healthy_summary_of_a_responding_node_is_healthy,
			    0, ARRAY_SIZE(cases));
	tcase_add_loop_test(tests, not_responding_is_ignored_only_just_after_a_resume, 0, 2);
	tcase_add_test(tests, a_failure_outranks_an_unknown_verdict);
	tcase_add_test(tests, nodes_with_one_fault_are_grouped_with_their_common_peer);
	tcase_add_test(
		tests,
		the_next_step_names_a_switch_that_is_down_and_the_cable_only_for_other_ports);
	tcase_add_test(tests, the_next_step_of_one_node_names_its_down_or_isolated_switch);
	tcase_add_test(tests, scattered_faults_have_no_common_cause);
	tcase_add_test(tests, ports_in_init_point_at_the_subnet_manager_and_not_at_their_switch);
	tcase_add_test(tests, three_thousand_bad_nodes_fit_a_few_screens_of_100_columns);
	tcase_add_test(tests, untrusted_text_is_escaped);
	suite_add_tcase(suite, tests);
	return suite;
}

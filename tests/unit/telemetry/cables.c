/* The verdicts of 'ibgate quality', on synthetic telemetry. */
#include "support/telemetry_fixture.h"
#include "support/unit.h"
#include "util/string_util.h"

struct test_case {
	const char *text;
	const char *summary;
};

static const struct {
	const char *speed, *fec, *post_fec, *symbol, *minutes;
	const char *summary;
} ratios[] = {
	{ "NDR", "14", "4e-12", "4e-15", "125", "" },
	{ "NDR", "14", "4e-12", "4e-15", "2\u00a0718.1", "" },
	{ "NDR", "14", "5E-12", "0", "125", "warning quality.post_fec_ber a/1" },
	{ "NDR", "14", "9E-12", "0", "125", "warning quality.post_fec_ber a/1" },
	{ "NDR", "14", "10E-12", "0", "125", "failure quality.post_fec_ber a/1" },
	{ "NDR", "RS-FEC_544_514_PLR", "4e-12", "15E-255", "125", "" },
	{ "NDR", "7", "4e-15", "0", "125", "" },
	{ "NDR", "7", "5e-15", "0", "125", "warning quality.post_fec_ber a/1" },
	{ "NDR", "STD_RS-FEC_RS_544_514", "1e-14", "0", "125", "failure quality.post_fec_ber a/1" },
	{ "NDR", "14", "0", "5e-15", "125", "warning errors.symbol a/1" },
	{ "128", "14", "0", "0.00000000000001", "125", "failure errors.symbol a/1" },
	{ "HDR", "12", "4e-14", "4e-14", "125", "" },
	{ "HDR", "12", "5e-14", "0", "125", "warning quality.post_fec_ber a/1" },
	{ "EDR", "2", "0", "1e-13", "125", "failure errors.symbol a/1" },
	{ "XDR", "14", "4e-12", "0", "125", "note quality.limits_assumed" },
	{ "FDR", "0", "1e-12", "0", "125",
	  "failure quality.post_fec_ber a/1; note quality.limits_assumed" },
	{ "N/A", "", "4e-12", "0", "", "note quality.limits_assumed" },
	/* Before ber_window has passed, only errors beyond the whole window's allowance count. */
	{ "NDR", "14", "1e-4", "0", "4", "failure quality.post_fec_ber a/1" },
	{ "NDR", "14", "3e-11", "0", "60", "failure quality.post_fec_ber a/1" },
	{ "NDR", "14", "2e-11", "2e-14", "60",
	  "unknown quality.nothing_judged sample; note quality.too_early a/1" },
	{ "NDR", "14", "N/A", "", "125", "unknown quality.nothing_judged sample" },
};

START_TEST(ber_limit_depends_on_speed_and_fec)
{
	char text[512];

	TEXT_SET(
		text,
		"node_description,Port_Number,Link_speed_active,Active_FEC,Effective_BER,Symbol_BER,"
		"Time_since_last_clear_Min\na,1,%s,%s,%s,%s,%s\n",
		ratios[_i].speed, ratios[_i].fec, ratios[_i].post_fec, ratios[_i].symbol,
		ratios[_i].minutes);
	ck_assert_str_eq(evaluate_text(text)->summary, ratios[_i].summary);
}
END_TEST

#define OPTICS "node_description,Port,Link_speed_active,Active_FEC,Effective_BER,cable_type,"
#define TEMPERATURE_ROW \
	OPTICS "Module_Temperature,temperature_low_th,temperature_high_th\na,1,NDR,14,0,"
#define POWER_ROW \
	OPTICS "rx_power_lane_0,rx_power_lane_4,rx_power_low_th,rx_power_high_th\na,1,NDR,14,0,"

static const struct test_case optics[] = {
	{ TEMPERATURE_ROW "2,69.9,,", "" },
	{ TEMPERATURE_ROW "2,70C,,", "warning temperature.module a/1" },
	{ TEMPERATURE_ROW "2,80,,", "failure temperature.module a/1" },
	{ TEMPERATURE_ROW "2,0,,", "warning temperature.module a/1" },
	{ TEMPERATURE_ROW "2,-10,,", "failure temperature.module a/1" },
	{ TEMPERATURE_ROW "2,82,-10,85", "" },
	{ TEMPERATURE_ROW "2,\u221210 \u00b0C,,", "failure temperature.module a/1" },
	{ TEMPERATURE_ROW "2,65,-10,65", "failure temperature.module a/1" },
	{ TEMPERATURE_ROW "3,90,,", "" },
	{ TEMPERATURE_ROW ",0C,0,0", "" },
	{ POWER_ROW "2,-7.9,N/A,-8,4", "" },
	{ POWER_ROW "2,-8,N/A,-8,4", "warning quality.power a/1" },
	{ POWER_ROW "2,-8.1,N/A,-8,4", "failure quality.power a/1" },
	{ POWER_ROW "2,-9,N/A,-8,4", "failure quality.power a/1" },
	{ POWER_ROW "2,-8,N/A,-7.4,4", "warning quality.power a/1" },
	{ POWER_ROW "2,5,N/A,-8,4", "failure quality.power a/1" },
	{ POWER_ROW "2,4,N/A,-8,4", "warning quality.power a/1" },
	{ POWER_ROW "2,-inf,N/A,-8,4", "failure quality.power a/1" },
	{ POWER_ROW "2,1,-40,-8,4", "" },
	{ POWER_ROW "2,1,-20,-8,4", "failure quality.power a/1" },
	{ POWER_ROW "2,0.1 mW,,-8 dBm,4 dBm", "failure quality.power a/1" },
	{ POWER_ROW "2,1.2,,150,3000", "warning quality.unread a/1" },
	{ POWER_ROW "2,-2,,0.1,3", "warning quality.unread a/1" },
	{ POWER_ROW "3,0,0,0,0", "" },
};

START_TEST(optics_use_module_limits_and_copper_is_skipped)
{
	ck_assert_str_eq(evaluate_text(optics[_i].text)->summary, optics[_i].summary);
}
END_TEST

#define SERIES \
	"timestamp,node_description,Port,Link_speed_active,Active_FEC,Cable_SN,Time_since_last_clear_Min,Raw_BER,Effective_BER\n"
#define AT(time, rest) "17000" #time "000,a,1,NDR,14," rest "\n"

static const struct test_case series[] = {
	{ SERIES AT(01, "S,200,1e-9,3e-15") AT(02, "S,210,1e-9,3e-13"),
	  "warning quality.trend a/1" },
	{ SERIES AT(01, "S,200,1e-9,3e-15") AT(02, "S,210,1e-9,2e-13"), "" },
	{ SERIES AT(02, "S,210,1e-7,0") AT(01, "S,200,1e-9,0"), "warning quality.trend a/1" },
	{ SERIES AT(02, "S,210,1e-9,0") AT(01, "S,200,1e-7,0"), "" },
	/* A first error is no trend, and neither is a sample from before the link settled. */
	{ SERIES AT(01, "S,200,1e-9,15E-255") AT(02, "S,210,1e-9,1e-15"), "" },
	{ SERIES AT(01, "S,200,1e-9,15E-255") AT(02, "S,210,1e-9,1e-12"),
	  "warning quality.trend a/1" },
	{ SERIES AT(01, "S,2,1e-12,0") AT(02, "S,210,1e-9,0"), "" },
	/* A new cable has no past. */
	{ SERIES AT(01, "S,200,1e-12,1e-9") AT(02, "T,210,1e-9,0"), "" },
	{ SERIES AT(02, "T,210,1e-9,0") AT(01, "S,200,1e-12,1e-9"), "" },
	/* Neither a gap nor a restart of the counters makes a bad ratio good. */
	{ SERIES AT(01, "S,200,1e-9,1e-9") AT(02, "S,210,N/A,N/A"),
	  "failure quality.post_fec_ber a/1" },
	{ SERIES AT(01, "S,200,1e-9,1e-9") AT(02, "S,3,1e-9,0"),
	  "warning quality.post_fec_ber a/1; note quality.too_early a/1" },
	{ SERIES AT(01, "S,200,1e-9,1e-9") AT(01, "S,200,1e-9,0"),
	  "failure quality.post_fec_ber a/1" },
};

START_TEST(latest_sample_is_compared_with_earlier_samples)
{
	ck_assert_str_eq(evaluate_text(series[_i].text)->summary, series[_i].summary);
}
END_TEST

/* Samples of the two ends of a cable. A partner's count of -1 leaves its row out. */
static const struct {
	struct {
		int minute, downs, peer_downs, peer_uptime;
	} samples[4];
	const char *summary;
} flaps[] = {
	{ { { 1, 90, -1 }, { 6, 90, -1 } }, "" },
	{ { { 1, 4, -1 }, { 6, 5, -1 } }, "note quality.link_dropped a/1>b/2" },
	{ { { 1, 0, -1 }, { 6, 1, -1 }, { 1400, 1, -1 }, { 1443, 2, -1 } },
	  "warning link.flapping a/1>b/2" },
	{ { { 1, 0, -1 }, { 6, 1, -1 }, { 1400, 1, -1 }, { 1447, 2, -1 } },
	  "note quality.link_dropped a/1>b/2" },
	{ { { 1, 0, -1 }, { 6, 3, -1 } }, "failure link.flapping a/1>b/2" },
	{ { { 1, 0, -1 }, { 600, 3, -1 } }, "warning link.flapping a/1>b/2" },
	{ { { 1, 0, -1 }, { 600, 5, -1 } }, "failure link.flapping a/1>b/2" },
	{ { { 1, 0, -1 }, { 6, 3, -1 }, { 1400, 3, -1 } }, "failure link.flapping a/1>b/2" },
	{ { { 1, 0, -1 }, { 6, 3, -1 }, { 1500, 3, -1 } }, "note quality.link_dropped a/1>b/2" },
	{ { { 1, 0, -1 }, { 9000, 5, -1 } }, "failure link.flapping a/1>b/2" },
	{ { { 1, 0, 7, 900 }, { 6, 20, 0, 905 } }, "failure link.flapping a/1>b/2" },
	{ { { 1, 90, -1 }, { 6, 0, -1 } }, "" },
	{ { { 11, 3, -1 }, { 1, 0, -1 }, { 11, 3, -1 }, { 6, 0, -1 } },
	  "failure link.flapping a/1>b/2" },
	{ { { 1, 0, -1 }, { 11, 0, -1 }, { 6, 3, -1 } }, "failure link.flapping a/1>b/2" },
	{ { { 1, 0, 0, 900 }, { 6, 3, 3, 1 } }, "failure link.flapping a/1>b/2" },
	{ { { 1, 0, 0, 900 }, { 6, 3, 0, 905 } }, "failure link.flapping a/1>b/2" },
	{ { { 1, 0, 7, 900 }, { 6, 3, 0, 905 } }, "note quality.link_dropped a/1>b/2" },
	{ { { 1, 0, 0, 900 }, { 6, 3, 0, 1 } }, "note quality.link_dropped a/1>b/2" },
};

START_TEST(link_down_delta_counts_unless_peer_rebooted)
{
	char text[2048] =
		"timestamp,Node_GUID,node_description,Port,link_partner_node_guid,"
		"link_partner_description,link_partner_port_num,Link_Down,Time_since_last_clear\n";

	for (size_t i = 0; i < ARRAY_SIZE(flaps[_i].samples) && flaps[_i].samples[i].minute; i++) {
		long time = 1'700'000'000L + 60L * flaps[_i].samples[i].minute;

		TEXT_ADD(text, "%ld,0xa,a,1,0xb,b,2,%d,\n", time, flaps[_i].samples[i].downs);
		if (flaps[_i].samples[i].peer_downs >= 0)
			TEXT_ADD(text, "%ld,0xb,b,2,0xa,a,1,%d,%d\n", time,
				 flaps[_i].samples[i].peer_downs, flaps[_i].samples[i].peer_uptime);
	}
	char expected[128];
	TEXT_SET(expected, "%s%snote quality.unread sample", flaps[_i].summary,
		 *flaps[_i].summary ? "; " : "");
	ck_assert_str_eq(evaluate_text(text)->summary, expected);
}
END_TEST

#define ENDS \
	"Node_GUID,node_description,Port,link_partner_node_guid,link_partner_description,link_partner_port_num,cable_type,Cable_SN,phy_state,Link_speed_active,Active_FEC,Effective_BER\n"
#define GOOD "0xf,f,1,,,,,F,5,NDR,14,0\n"

static const struct test_case cables[] = {
	{ ENDS "0xa,a,1,0xB,,2,,,5,NDR,14,1e-10\n0x0b,b,2,0xa,,1,,,5,NDR,14,1e-9\n",
	  "failure quality.post_fec_ber b/2>a/1" },
	{ ENDS "0xa,a,1,0xb,,2,,,5,NDR,14,0\n0xb,b,2,0x0,,0x0,,,5,NDR,14,1e-9\n",
	  "failure quality.post_fec_ber b/2>a/1" },
	{ ENDS "0xa,a,1,,b,2,,,5,NDR,14,1e-9\n0xb,b,2,,a,1,,,5,NDR,14,1e-10\n",
	  "failure quality.post_fec_ber a/1>b/2" },
	{ ENDS "0xa,a,1,,,,3,S,5,NDR,14,1e-9\n0xb,b,2,,,,3,S,5,NDR,14,1e-10\n",
	  "failure quality.post_fec_ber a/1>b/2" },
	{ ENDS "0xa,a,1,,,,2,S,5,NDR,14,1e-10\n0xb,b,2,,,,2,S,5,NDR,14,1e-9\n",
	  "failure quality.post_fec_ber b/2; failure quality.post_fec_ber a/1" },
	{ ENDS "0xa,a,1,0xb,b,2,,S,5,NDR,14,0\n0xa,a,1,0x0,,0,,S,2,,,\n",
	  "failure link.down a/1>b/2" },
	{ ENDS GOOD "0xa,a,1,,,,,S,2,,,\n", "failure link.down a/1" },
	{ ENDS GOOD "0xa,a,1,,,,4,,2,,,\n", "" },
	{ ENDS "0xa,a,1,,,,4,,2,,,\n", "unknown quality.nothing_judged sample" },
	{ ENDS GOOD "0xa,a,1,,,,,S,5,NDR,14,N/A\n", "warning quality.unread a/1" },
	{ ENDS GOOD
	  "0xf,f,65,,,,,,5,NDR,14,\n0xc,Mellanox Technologies Aggregation Node,1,,,,,,5,,,\n",
	  "" },
};

START_TEST(cable_ends_are_merged_and_empty_ports_are_skipped)
{
	ck_assert_str_eq(evaluate_text(cables[_i].text)->summary, cables[_i].summary);
}
END_TEST

/* One sample of each end: link-downs, minutes since the clear, and the peer's link-downs. */
static const struct {
	int link_downs, uptime_min, peer_link_downs;
	const char *finding;
} single_samples[] = {
	{ 40, 30, 40, "failure link.flapping" },
	{ 40, 30, 0, "failure link.flapping" },
	{ 5, 30, 5, "warning link.flapping" },
	{ 9, 30, 0, "note quality.link_dropped" },
	{ 40, 30 * 24 * 60, 40, "note quality.link_dropped" },
};

START_TEST(one_sample_counts_link_downs_over_a_short_uptime)
{
	g_autofree char *text = g_strdup_printf(
		"Node_GUID,Port,link_partner_node_guid,link_partner_port_num,Effective_BER,Link_Down,"
		"Time_since_last_clear\n0xa,1,0xb,2,0,%d,%d\n0xb,2,0xa,1,0,%d,\n",
		single_samples[_i].link_downs, single_samples[_i].uptime_min,
		single_samples[_i].peer_link_downs);
	const char *summary = evaluate_text(text)->summary;

	ck_assert_contains(summary, single_samples[_i].finding);
	ck_assert(!strstr(summary, "flapping") == !strstr(single_samples[_i].finding, "flapping"));
}
END_TEST

START_TEST(constant_counter_allocates_one_interval)
{
	g_autoptr(GString) text = g_string_new("timestamp,Node_GUID,Port,Link_Down,Link_Down_IB\n");

	for (long i = 0; i < 5000; i++)
		g_string_append_printf(text, "%ld,0xa,1,7,%ld\n",
				       1'700'000'000 + i * 7919 % 5000 * 300, i);
	const struct port_table *table = &evaluate_text(text->str)->table;
	const struct telemetry_port *port = table->ports->pdata[0];

	ck_assert_uint_eq(table->ports->len, 1);
	ck_assert_uint_eq(port->link_down_logs[LINK_DOWN_PHYSICAL].count, 1);
	ck_assert_uint_le(port->link_down_logs[LINK_DOWN_INFINIBAND].count, 256);
}
END_TEST

Suite *create_suite(void)
{
	Suite *result = suite_create("quality_rules");
	TCase *tests = tcase_create("all");

	tcase_add_checked_fixture(tests, nullptr, free_telemetry_result);
	tcase_add_loop_test(tests, ber_limit_depends_on_speed_and_fec, 0, ARRAY_SIZE(ratios));
	tcase_add_loop_test(tests, optics_use_module_limits_and_copper_is_skipped, 0,
			    ARRAY_SIZE(optics));
	tcase_add_loop_test(tests, latest_sample_is_compared_with_earlier_samples, 0,
			    ARRAY_SIZE(series));
	tcase_add_loop_test(tests, link_down_delta_counts_unless_peer_rebooted, 0,
			    ARRAY_SIZE(flaps));
	tcase_add_loop_test(tests, cable_ends_are_merged_and_empty_ports_are_skipped, 0,
			    ARRAY_SIZE(cables));
	tcase_add_loop_test(tests, one_sample_counts_link_downs_over_a_short_uptime, 0,
			    ARRAY_SIZE(single_samples));
	tcase_add_test(tests, constant_counter_allocates_one_interval);
	suite_add_tcase(result, tests);
	return result;
}

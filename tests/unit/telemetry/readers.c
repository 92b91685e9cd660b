/* Synthetic files as tools write them and as people pass them on. */
#include <stdlib.h>

#include "phy/field_parsers.h"
#include "support/telemetry_fixture.h"
#include "support/unit.h"
#include "telemetry/report.h"
#include "util/string_util.h"

#define HEADER "timestamp,Node_GUID,Port_Number,node_description,Effective_BER\n"
#define EARLY "1700000000000000,0xa,1,a,1.5e-254\n"
#define LATE "1700000300000000,0xa,1,a,2.5e-11\n"

/* Each says the same: the later of two samples of port a/1 has a ratio of 2.5e-11. */
static const char *const equivalent_files[] = {
	HEADER EARLY LATE,
	HEADER LATE EARLY LATE EARLY,
	HEADER EARLY HEADER LATE,
	HEADER EARLY
	"EFFECTIVE BER,PORT_NUM,node guid,ts\n2.5e-11,1,0x000000000000000A,1700000300000\n",
	"Export of Monday, 5 March\n,,,,\n\n" HEADER EARLY
	",,,,\nTue Nov 14 22:18:20 UTC 2023\n" LATE "\n",
	"\xef\xbb\xbfsep=;\r\ntimestamp;Node_GUID;Port_Number;node_description;Effective_BER\r\n"
	"14.11.2023 22:13;0xa;1;a;1,50E-254\r\n14.11.2023 22:18;0xa;1;a;2,50E-11\r\n",
	HEADER EARLY
	"timestamp\tNode_GUID\tPort_Number\tEffective_BER\n2023-11-14T23:18:20+01:00\t0xa\t1.0\t2.5e-11\n",
	"\"timestamp\", \"Node_GUID\",\"Port_Number\",\"node_description\",note,\"Effective_BER\"\n"
	"11/14/2023 10:13:20 PM,0xa,1,a,5\" of cable,0\n"
	"\"1,700,000,300,000,000\" , 0xa ,\"1\",\"a\",\"two,\n\"\"lines\"\"\",\"2,5E-11\"",
	HEADER "45244.9259,0xa,1,a,0,,\n45244.9294,0xa,1,a,0.000000000025\xc2\xa0,,\n",
	"Node_GUID,Port,node_description,Effective_BER,note\n0xa,1,a,0\n0xa,1,a,2.5e-11\n",
	HEADER "1\u00a0700\u00a0000\u00a0300\u00a0000\u00a0000,0xa,1,a,2.5e-11\n" EARLY,
	HEADER "1.7E+15,0xa,1,a,2.5e-11\n",
	HEADER LATE "Total,,1,,2.5e-11\n,,,,2.5e-11\n",
	HEADER LATE ",Grand total,2,,0.5\n",
	HEADER "5-Mar-2026 16:26,0xa,1,a,0\n\"Mar 5, 2026 4:27:00 PM\",0xa,1,a,2.5e-11\n",
	HEADER "2026/03/05 16:27:00 +0000,0xa,1,a,2.5e-11\n13/02/26 1:00,0xa,1,a,0\n",
	"port_type," HEADER "plane," LATE "aggregated,1700000300000000,,,a,1e-3\n",
};

START_TEST(csv_dialects_give_the_same_result)
{
	const struct telemetry_result *outcome = evaluate_text(equivalent_files[_i]);

	ck_assert_str_eq(outcome->summary,
			 "failure quality.post_fec_ber a/1; note quality.limits_assumed");
	ck_assert_contains(outcome->report.findings.items[0].detail, "2.5e-11 ");
}
END_TEST

#define DOCUMENT(state, ber, module)                                                              \
	"{\"result\": {\"output\": {\"Operational Info\": {\"State\": \"" state "\", \"Speed\": " \
	"\"IB-NDR\", \"Width\": \"4x\", \"FEC\": \"Standard_RS-FEC - (544,514)\"},\n"             \
	"\"Physical Counters and BER Info\": {\"Time Since Last Clear [Min]\": \"300.5\", "       \
	"\"Effective Physical BER\": \"" ber "\"},\n\"Module Info\": {" module "}}},\n"           \
	"\"status\": {\"code\": 0, \"message\": \"success\"}}\n"
#define OPTICAL(power)                                                                            \
	"\"Cable Type\": \"Optical Module (separated)\", \"Temperature [C]\": \"61 [-10..80]\", " \
	"\"Rx Power Current [dBm]\": \"" power " [-9.914..6.999]\""
#define COPPER \
	"\"Cable Type\": \"Passive copper cable\", \"Temperature [C]\": \"0 [0..0]\", \"Rx Power Current [dBm]\": \"0,0,0,0 [0..0]\""

#define TEXT_OUTPUT(ber)                                                                     \
	"\nOperational Info\n----------------\nState      : Active \nSpeed      : IB-NDR \n" \
	"FEC        : Standard_RS-FEC - (544,514)\n\nPhysical Counters and BER Info\n"       \
	"Time Since Last Clear [Min]   : 300.5\nEffective Physical BER        : " ber "\n"

#define DB_CSV(phy)                                                                                    \
	"# A synthetic database, with a comment\n\nSTART_NODES\nNodeDesc,NumPorts,NodeGUID,PortGUID\n" \
	"\"n1, mlx5_0\",1,0xa,0xa1\n\"leaf\",3,0xb,0xb\nEND_NODES\n\nSTART_PORTS\n"                    \
	"NodeGuid,PortGuid,PortNum,LinkWidthActv,LinkSpeedActv,PortPhyState,FECActv\n"                 \
	"0xa,0xa1,1,2,2048,5,4\n0xb,0xb,0,0,0,0,N/A\n0xb,0xb,1,2,2052,5,4\n0xb,0xb,2,2,1,2,N/A\n"      \
	"END_PORTS\n\nSTART_SWITCHES\nNodeGUID,Port,Temperature\n0xb,1,99\nEND_SWITCHES\n"             \
	"START_LINKS\nNodeGuid1,PortNum1,NodeGuid2,PortNum2\n0xa,1,0xb,1\nEND_LINKS\n" phy
#define PHY(rows)                                                                                          \
	"START_PHY_DB16\nNodeGuid,PortGuid,PortNum,field12,field13,field14,field15,field16,field17\n" rows \
	"END_PHY_DB16\n"
#define CLEAN_HOST "0xa,0xa1,1,1,8,15,255,15,255\n"
#define CLEAN PHY(CLEAN_HOST "0xb,0xb,1,1,8,15,255,15,255\n")
#define RUN(stamp, downs)                                                                                 \
	stamp " UTC +0000\n" DB_CSV(                                                                      \
		CLEAN                                                                                     \
		"START_PM_INFO\nNodeGUID,PortNumber,LinkDownedCounter,LinkDownedCounterExt\n0xb,1," downs \
		"\nEND_PM_INFO\n")
#define LANES(width)                                                                                                                      \
	"START_PORTS\nNodeGuid,PortNum,LinkWidthActv,LinkSpeedActv\n0xa,1," width                                                         \
	",1024\nEND_PORTS\n" PHY(                                                                                                         \
		CLEAN_HOST) "START_CABLE_INFO\nNodeGuid,PortNum,RX1Power,RX2Power,RX3Power,RX4Power,RXPowerHighThresh,RXPowerLowThresh\n" \
			    "0xa,1,900,950,0,0,3467,50\nEND_CABLE_INFO\n"

static const struct {
	const char *text;
	const char *summary;
} files[] = {
	{ DOCUMENT("Active", "15E-255", OPTICAL("3.5,3.2,-1,2")), "" },
	{ DOCUMENT("Active", "15E-255", COPPER), "" },
	{ DOCUMENT("Active", "1E-14", COPPER), "failure quality.post_fec_ber sample" },
	{ DOCUMENT("Active", "15E-255", OPTICAL("3.5,-inf,N/A,2")),
	  "failure quality.power sample" },
	{ DOCUMENT("Polling", "N/A", "\"Cable Type\": \"Cable unplugged\""),
	  "unknown quality.nothing_judged sample" },
	{ DOCUMENT("Signal detect", "N/A", COPPER), "failure link.down sample" },
	{ DOCUMENT("Receiver detect", "N/A", COPPER), "failure link.down sample" },
	{ DOCUMENT("Sync peer", "N/A", COPPER), "failure link.down sample" },
	{ DOCUMENT("Negotiation", "N/A", COPPER), "failure link.down sample" },
	{ DOCUMENT("SubFSM active", "N/A", COPPER), "failure link.down sample" },
	{ "node_description,Port,Phy_Manager_State\na,1,13\nb,1,ETH_PHY_UP\nc,1,Open_port\n",
	  "failure link.down a/1; failure link.down b/1; failure link.down c/1" },
	{ DOCUMENT("Active", "N/A", COPPER), "unknown quality.nothing_judged sample" },
	{ "[root@n1 ~]# loop\n" DOCUMENT("Active", "5E-15",
					 COPPER) "== mlx5_1\n" DOCUMENT("Active", "0", COPPER),
	  "warning quality.post_fec_ber sample #1" },
	{ "[" DOCUMENT("Active", "0", COPPER) "," DOCUMENT("Active", "N/A", COPPER) "]",
	  "warning quality.unread sample #2" },
	{ "{\"status\": {\"code\": 1, \"message\": \"no\"}}",
	  "unknown quality.nothing_judged sample" },
	{ DB_CSV(""), "unknown quality.nothing_judged sample" },
	{ DB_CSV(PHY(CLEAN_HOST "0xb,0xb,1,1,8,4,15,15,255\n")), "" },
	{ DB_CSV(PHY(CLEAN_HOST "0xb,0xb,1,1,8,1,14,15,255\n")),
	  "failure quality.post_fec_ber leaf/1>n1, mlx5_0/1" },
	{ DB_CSV(PHY(CLEAN_HOST "0xb,0xb,1,0,0,1,18446744073709551615,ERR,ERR\n")),
	  "warning quality.unread leaf/1>n1, mlx5_0/1" },
	{ DB_CSV("START_CABLE_INFO\nNodeGuid,PortNum,SN,Temperature\n0xb,1,S,\"81C\"\n0xb,2,T,N/A\nEND_CABLE_INFO\n"),
	  "failure link.down leaf/2; failure temperature.module leaf/1>n1, mlx5_0/1; note quality.unread sample" },
	{ DB_CSV("START_ERRORS\nScope,Summary\nPORT,\"link \"leaf\" is odd\nEND_ERRORS\n" CLEAN),
	  "" },
	/* Only with its times can a flapping link fail. */
	{ RUN("# Timestamp: 2026-03-05 10:00:00", "0,0x0000000000000001")
		  RUN("# Running timestamp : 2026-03-05 10:30:00", "0,0x000000000000000b"),
	  "failure link.flapping leaf/1>n1, mlx5_0/1" },
	{ RUN("# Timestamp: 2026-03-05 10:00:00", "0x01,0xfffffffffffffffe")
		  RUN("# Timestamp: 2026-03-05 10:30:00", "0x0b,-1"),
	  "failure link.flapping leaf/1>n1, mlx5_0/1" },
	{ LANES("16"), "" },
	/* The text form: whole, coloured and filtered with grep. */
	{ TEXT_OUTPUT("15E-255") TEXT_OUTPUT("\033[31m1E-9\033[0m"),
	  "failure quality.post_fec_ber sample #2" },
	{ "== mlx5_0\nFEC : PLR\nPhysical Counters and BER Info\nEffective Physical BER : 1E-9\n"
	  "== mlx5_1\nFEC : PLR\nEffective Physical BER : 15E-255\n",
	  "failure quality.post_fec_ber sample #1; note quality.limits_assumed" },
	/* A port without a cable is no cable to replace. */
	{ DOCUMENT("Active", "0", COPPER)
		  DOCUMENT("Polling", "N/A", "\"Cable Type\": \"Cable unplugged\""),
	  "" },
	{ LANES("2"), "failure quality.power 0xa/1" },
};

START_TEST(mlxlink_and_ibdiagnet_get_the_same_rules)
{
	ck_assert_str_eq(evaluate_text(files[_i].text)->summary, files[_i].summary);
}
END_TEST

static const struct {
	const char *text;
	const char *message;
} invalid_files[] = {
	{ "", "sample: the file is empty" },
	{ "a,b\n", "sample: the file has no header with usable columns: looked for Node_GUID" },
	{ "Node_GUID,Port,PortXmitData\n0xa,1,5\n", "sample:1: the header has no usable columns" },
	{ HEADER, "sample: the file has no rows of ports" },
	{ HEADER "1,0xa,1,a,high\n", "sample:2: Effective_BER: 'high' is not a number" },
	{ HEADER "1,0xa,1,a,7\n", "sample:2: Effective_BER: '7' is not a ratio" },
	{ HEADER "1,0xa,1,a,0.00\n", "'0.00' has been rounded to zero" },
	{ HEADER "1,0xa,one,a,1e-9\n", "sample:2: Port_Number: 'one' is not a port number" },
	{ "Node_GUID,Port,phy_state,Effective_BER\n0xa,1,0,0\n0xa,2,dead,0\n",
	  "sample:3: phy_state: 'dead' is not a state of a link" },
	{ HEADER "1,,1,,1e-9\n", "sample:2: the row has neither a GUID nor a name" },
	{ HEADER "1,6.38692E+18,1,a,0\n", "sample:2: the GUID '6.38692E+18' has been rounded" },
	{ HEADER "1.7E+15,0xa,1,a,1e-9\n1.7E+15,0xa,1,a,0\n",
	  "sample:3: timestamp: '1.7E+15' has been rounded" },
	{ HEADER "03/05/2026 10:00,0xa,1,a,0\n", "may have the day or the month first" },
	{ HEADER "noon,0xa,1,a,0\n", "sample:2: timestamp: 'noon' is neither" },
	{ HEADER "1,0xa,1,a,2,5e-11\n", "sample:2: the row has 6 cells and its header 5" },
	{ HEADER EARLY "2;0xa;1;a;1e-9\n", "sample:3: the row is not separated as its header is" },
	{ HEADER EARLY "2,0xa,1,\"a,0\n" LATE, "sample:3: a quoted cell has no closing quote" },
	{ HEADER "2,0xa,1,\"a\"b,0\n", "sample:2: a quoted cell has no closing quote" },
	{ "Node_GUID,Port,Effective_BER,x\n0xa,1,0,1\n0xa,2,1e-1",
	  "sample:3: the last row has fewer cells" },
	{ "Node_GUID;Port;Symbol_BER;Time_since_last_clear\n0xa;1;0;1.234\n",
	  "may be thousands or a fraction" },
	{ DB_CSV("START_PHY_DB16\n"), "the last section has no END_ line" },
	{ DOCUMENT("Active", "0", COPPER) "-E- Failed to open device\n",
	  "sample:5: the tool failed: Failed to open" },
	{ DOCUMENT("Active", "0", COPPER) "{\"result\":\n", "sample:6: not valid JSON" },
	{ DOCUMENT("Active", "bad", COPPER), "sample:1: Effective Physical BER: 'bad' is not" },
	{ "n1: {\nn1: \"Operational Info\": {\n",
	  "the lines of this mlxlink output have a prefix" },
	{ "{\"values\": []}", "is not from mlxlink or mstlink" },
};

START_TEST(invalid_input_is_reported_with_line_and_cause)
{
	const struct telemetry_result *outcome = evaluate_text(invalid_files[_i].text);

	ck_assert_contains(outcome->table.first_error.message, invalid_files[_i].message);
	ck_assert_contains(outcome->summary, "unknown quality.unreadable_input sample");
}
END_TEST

#define BAD_DOCUMENT DOCUMENT("Active", "1E-9", COPPER)

/* Each has one unreadable part, on this line, and one failing port. */
static const struct {
	const char *text;
	const char *location;
} partly_damaged_files[] = {
	{ HEADER "1,0xb,1,b,high\n" LATE, "sample:2:" },
	{ HEADER LATE "1,0xb,1,b,0,1\n", "sample:3:" },
	{ HEADER "1,0xb,1,\"b,0\n" EARLY LATE, "sample:2:" },
	{ "Node_GUID,Port,Effective_BER,x\n0xa,1,1e-9,1\n0xa,2,1e-1", "sample:3:" },
	{ "Node_GUID,Port,PortXmitData\n0xa,1,5\n" HEADER LATE, "sample:1:" },
	{ DB_CSV("START_PHY_DB16\nNodeGuid,PortNum,field14,field15\n0xa,1,1,9\n0xb,1,1,20\n"),
	  "sample:" },
	{ "-E- Failed to open device\n" BAD_DOCUMENT, "sample:1:" },
	{ "{\n  \"result\" :\n  {\n    \"output\" : \"cut\n" BAD_DOCUMENT, "sample:4:" },
	{ BAD_DOCUMENT "{\"result\":\n", "sample:6:" },
	{ TEXT_OUTPUT("1E-9") "-E- Failed to send access register\n", "sample:11:" },
};

START_TEST(a_damaged_part_hides_no_failure)
{
	const struct telemetry_result *outcome = evaluate_text(partly_damaged_files[_i].text);
	const struct findings *findings = &outcome->report.findings;

	ck_assert_uint_eq(findings_count_severity(findings, SEVERITY_FAILURE), 1);
	ck_assert_int_eq(findings_get_verdict(findings), VERDICT_FAILED);
	ck_assert_uint_eq(outcome->table.errors.count, 1);
	ck_assert_contains(findings->items[1].detail, partly_damaged_files[_i].location);
}
END_TEST

START_TEST(a_row_with_a_nul_byte_is_skipped)
{
	static const char text[] = HEADER "\0\0\0,1,b,0\n" LATE;

	ck_assert_contains(evaluate_bytes(text, sizeof(text) - 1)->summary,
			   "failure quality.post_fec_ber a/1; unknown quality.unreadable_input");
}
END_TEST

START_TEST(many_damaged_rows_are_counted)
{
	g_autoptr(GString) text = g_string_new(HEADER LATE);

	for (int i = 0; i < 500; i++)
		g_string_append(text, "1,0xb,1,b,high\n");
	const struct findings *errors = &evaluate_text(text->str)->table.errors;

	ck_assert_uint_eq(errors->count, 11);
	ck_assert_str_eq(errors->items[10].detail, "and 490 more");
}
END_TEST

START_TEST(header_search_stops_at_line_limit)
{
	g_autoptr(GString) text = g_string_new(nullptr);

	for (int i = 0; i < 5000; i++)
		g_string_append(text, "some,other,table\n");
	g_string_append(text, HEADER LATE);
	ck_assert_contains(evaluate_text(text->str)->table.first_error.message,
			   "no header with usable columns");
}
END_TEST

START_TEST(number_parser_matches_strtod)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(7);

	for (int i = 0; i < 20000; i++) {
		struct number number;
		char text[64];

		TEXT_SET(text, i % 2 ? "%.*e" : "%.*f", g_rand_int_range(random, 0, 25),
			 g_rand_double_range(random, -9, 9) *
				 pow(10, g_rand_int_range(random, -260, 20)));
		double expected = strtod(text, nullptr);
		if (!number_parse(text, &number) || *number.suffix || number.value != expected)
			ck_abort_msg("%s was misread", text);
	}
}
END_TEST

/* Breaks one of the texts above in a few places, with the bytes that its readers care for. */
static GString *create_mutated_file(GRand *random)
{
	static const char *const pieces[] = { ",",      ";",        "\t",   "\"",
					      "\n",     "\r",       "{",    "[",
					      "..",     "e999",     "-",    "99999999999999999999",
					      "N/A",    "\xc2\xa0", "\xff", "\033[2J",
					      "START_", "END_",     HEADER, "Link_Down" };
	guint32 pick = g_rand_int(random) % (ARRAY_SIZE(equivalent_files) + ARRAY_SIZE(files));
	GString *text = g_string_new(pick < ARRAY_SIZE(equivalent_files)
					     ? equivalent_files[pick]
					     : files[pick - ARRAY_SIZE(equivalent_files)].text);

	for (int edits = g_rand_int_range(random, 1, 5); edits > 0 && text->len > 0; edits--) {
		gssize at = g_rand_int_range(random, 0, (gint32)text->len);
		gssize cut = g_rand_int_range(random, 0, 4);

		g_string_erase(text, at, MIN(cut, (gssize)text->len - at));
		if (g_rand_boolean(random))
			g_string_insert(text, at, pieces[g_rand_int(random) % ARRAY_SIZE(pieces)]);
	}
	return text;
}

START_TEST(mutated_file_is_never_healthy_without_evaluated_ports)
{
	g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);

	for (int i = 0; i < 2000; i++) {
		g_autoptr(GString) text = create_mutated_file(random);
		const struct telemetry_result *outcome = evaluate_bytes(text->str, text->len);

		ck_assert(outcome->table.errors.count == 0 ||
			  text_starts_with(outcome->table.first_error.message, "sample:"));
		ck_assert(outcome->report.ports.evaluated > 0 ||
			  findings_get_verdict(&outcome->report.findings) != VERDICT_HEALTHY);
		ck_assert(!strchr(outcome->summary, '\033'));
		json_t *json = cable_report_to_json(&outcome->table, &outcome->report, 1);
		ck_assert_uint_eq(json_array_size(json_object_get(json, "cables")),
				  outcome->report.cable_count);
		json_decref(json);
	}
}
END_TEST

Suite *create_suite(void)
{
	Suite *result = suite_create("quality_readers");
	TCase *tests = tcase_create("all");

	tcase_add_checked_fixture(tests, nullptr, free_telemetry_result);
	tcase_add_loop_test(tests, csv_dialects_give_the_same_result, 0,
			    ARRAY_SIZE(equivalent_files));
	tcase_add_loop_test(tests, mlxlink_and_ibdiagnet_get_the_same_rules, 0, ARRAY_SIZE(files));
	tcase_add_loop_test(tests, invalid_input_is_reported_with_line_and_cause, 0,
			    ARRAY_SIZE(invalid_files));
	tcase_add_loop_test(tests, a_damaged_part_hides_no_failure, 0,
			    ARRAY_SIZE(partly_damaged_files));
	tcase_add_test(tests, a_row_with_a_nul_byte_is_skipped);
	tcase_add_test(tests, many_damaged_rows_are_counted);
	tcase_add_test(tests, header_search_stops_at_line_limit);
	tcase_add_test(tests, number_parser_matches_strtod);
	tcase_add_loop_test(tests, mutated_file_is_never_healthy_without_evaluated_ports, 0, 3);
	suite_add_tcase(result, tests);
	return result;
}

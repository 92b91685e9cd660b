/* Reading captures and stored fabrics. All the captures are synthetic. */
#include <stdlib.h>
#include <unistd.h>

#include "support/fabric_fixture.h"
#include "support/unit.h"
#include "sweep/load_topology.h"
#include "topology/codec.h"
#include "topology/table_format.h"

#define SWITCH \
	"Switch\t8 \"S-00000000000000a0\"\t\t# \"MF0;rack#1:MQM9700/U1\" enhanced port 0 lid 2 lmc 0\n"
#define TO_HOST "[3]\t\"H-00000000000000b0\"[1](b1) \t\t# \"gpu 4x1 mlx5_0\" lid 3 4xNDR\n"
#define HOST "Ca\t1 \"H-00000000000000b0\"\t\t# \"gpu 4x1 mlx5_0\"\n"
#define TO_SWITCH \
	"[1](b1) \t\"S-00000000000000a0\"[3]\t\t# lid 3 lmc 0 \"MF0;rack#1:MQM9700/U1\" lid 2 4xNDR\n"

static struct fabric *read_text(const char *text, struct error *error)
{
	g_autofree char *path = nullptr;

	close(g_file_open_tmp(nullptr, &path, nullptr));
	ck_assert(g_file_set_contents(path, text, -1, nullptr));

	struct fabric *fabric = topology_read_file(path, error);

	unlink(path);
	return fabric;
}

static const char *const dialects[] = {
	"#\n# Topology file\n\nvendid=0x2c9\nswitchguid=0xa0(a0)\n" SWITCH TO_HOST
	"\n" HOST TO_SWITCH,
	"\xef\xbb\xbf$ ibnetdiscover\r\n" HOST TO_SWITCH "\r\n" SWITCH TO_HOST,
	/* From ibdiagnet, whose switchguid may be that of the chassis. */
	"switchguid=0xff(a0)\nSwitch  8 \"S-00000000000000a0\"   # \"MF0;rack#1:MQM9700/U1\" base port 0 lid 2 lmc 0\n"
	"[3](3) \"H-00000000000000b0\"[1](00000000000000b1)   # \"gpu 4x1 mlx5_0\" lid 3 4xNDR\n" HOST
		TO_SWITCH,
	/* Pasted from a terminal into a wiki. */
	"\x1b[1m" SWITCH "[3]\xc2\xa0\"H-b0\"[1] # \"gpu\" lid 3\xc2\xa0"
	"4xNDR\x1b[0m\n" HOST,
	/* Through a word processor. */
	SWITCH "[3] \u201cH-b0\u201d[1] # \u201cgpu\u201d lid 3 4xNDR\n" HOST,
	"CA 3 1 0xb1 4x NDR - SW 2 3 0xa0 ( \u2018gpu 4x1 mlx5_0\u2019 - \u2018rack#1\u2019 )\n"
	"SW 2 3 0xa0 4x NDR - CA 3 1 0xb1 ( \u2018rack#1\u2019 - \u2018gpu 4x1 mlx5_0\u2019 )\n",
	/* --grouping and --full */
	"Chassis 1 (guid 0xff)\n" SWITCH
	"[3][ext 12]\t\"H-00000000000000b0\"[1](b1) \t# \"gpu 4x1 mlx5_0\" lid 3 4xNDR s=4 w=2 v=4\n" HOST,
	/* --show and --ports */
	"DR path slid 0; dlid 0; 0,1 -> new Switch {00000000000000a0} portnum 0 lid 0-0 \"\"\n"
	"CA     3  1 0x00000000000000b1 4x NDR - SW     2  3 0x00000000000000a0 ( 'gpu 4x1 mlx5_0' - 'MF0;rack#1:MQM9700/U1' )\n"
	"SW     2  4 0x00000000000000a0 4x ???                     'MF0;rack#1:MQM9700/U1'\n"
	"SW     2  3 0x00000000000000a0 4x NDR - CA     3  1 0x00000000000000b1 ( 'MF0;rack#1:MQM9700/U1' - 'gpu 4x1 mlx5_0' )\n",
};

START_TEST(every_dialect_gives_the_same_cable)
{
	struct error error = {};
	struct fabric *fabric = read_text(dialects[_i], &error);

	ck_assert_msg(fabric, "%s", error.message);

	const struct fabric_port *port = fabric_find_port(fabric, 0xa0, 3);

	ck_assert_uint_eq(fabric_get_counts(fabric).links, 1);
	ck_assert_str_eq(port->node->name, "rack#1");
	ck_assert_str_eq(port->peer->node->name, "gpu 4x1 mlx5_0");
	ck_assert_uint_eq(link_rate_to_mbps(port->link.rate), 400'000);
	fabric_free(fabric);
}
END_TEST

static const struct {
	const char *text;
	const char *message;
} invalid_files[] = {
	{ "", "no cable in it" },
	{ "CA 'mlx5_0'\n\tState: Active\n", "expected the output of ibnetdiscover" },
	{ SWITCH TO_HOST, ":2: node 0x00000000000000b0 is never described" },
	{ SWITCH "[3]\t\"H-000000", ":2: not a line that ibnetdiscover writes" },
	{ TO_HOST, ":1: a port comes before any Switch" },
	{ SWITCH TO_HOST HOST SWITCH, ":4: node 0x00000000000000a0 is described twice" },
	{ SWITCH "[9] \"H-b0\"[1]\n" HOST, ":2: port 9 or peer port 1 does not exist on its node" },
	{ SWITCH TO_HOST "[4] \"H-b0\"[1]\n" HOST,
	  ":3: port 4 or peer port 1 is already connected" },
	{ "CA 3 1 0xb1 4x NDR - SW 2 3 0xa0 ( 'gpu' - 'leaf' )\nSW 2 4 0xa0 4x ??? 'leaf'\n",
	  ":1: the cable's other end has no row" },
	{ "Switch 999 \"S-a0\"\n", ":1: a node cannot have 999 ports" },
	{ "{\"format\":\"ibgate-fabric\",\"version\":2}", "newer than this release" },
	{ "{\"format\":\"ibgate-fabric\",\"version\":1}", "\"nodes\" is missing or empty" },
	{ "{\"format\":\"ibgate-fabric\",\"version\":1,\"nodes\":[{\"type\":\"switch\",\"port_count\":2,"
	  "\"ports\":[[1,7,1,\"\",\"\",\"\",0,0,{}]]}]}",
	  "node 0: port 1 or its peer port does not exist" },
};

START_TEST(an_invalid_file_is_rejected_with_its_line_and_cause)
{
	struct error error;

	ck_assert_ptr_null(read_text(invalid_files[_i].text, &error));
	ck_assert_contains(error.message, invalid_files[_i].message);
}
END_TEST

START_TEST(a_stored_sweep_keeps_counters_exactly_and_unknown_ones_unknown)
{
	struct fabric *fabric = make_fat_tree(2, 2, 3);
	struct counters *counters = &get_port_by_name(fabric, "leaf2", 4)->counters;
	struct error error;

	*counters = (struct counters){};
	counter_set(counters, COUNTER_TRANSMIT_DATA, UINT64_MAX - 1, true);
	counter_set(counters, COUNTER_SYMBOL_ERRORS, 0, false);

	json_t *json = fabric_encode(fabric, ENCODE_SWEEP);
	struct fabric *copy = fabric_decode(json, &error);
	const struct fabric_port *port = get_port_by_name(copy, "leaf2", 4);

	ck_assert_uint_eq(port->counters.known, counters->known);
	ck_assert_uint_eq(port->counters.wide, counters->wide);
	ck_assert_mem_eq(port->counters.value, counters->value, sizeof(counters->value));
	ck_assert_ptr_eq(port->peer, get_port_by_name(copy, "spine1", 2));
	json_decref(json);
	fabric_free(copy);
	fabric_free(fabric);
}
END_TEST

static const struct {
	enum port_table_kind table;
	uint8_t blocks[ARBITRATION_BLOCKS * TABLE_BLOCK_SIZE];
	size_t block_count;
	const char *text;
} tables[] = {
	{ TABLE_PKEYS, { 0xff, 0xff, 0x80, 0, [64] = 0x80, 1 }, 2, "0x8001,0xffff" },
	{ TABLE_SL2VL, { 0x01, 0x2f }, 1, "0,1,2,15,0,0,0,0,0,0,0,0,0,0,0,0" },
	{ TABLE_ARBITRATION, { 0, 0, 1, 4, 2, 8, [128] = 0, 64 }, 4, "high 0:64 low 1:4,2:8" },
	{ TABLE_FIRMWARE, { [41] = 2, 42, 50 }, 2, "2.42.0050" },
	{ TABLE_FIRMWARE, { [79] = 31, [82] = 0x07, 0xdc, [86] = 0x04, 0x2c }, 2, "31.2012.1068" },
};

START_TEST(tables_read_as_administrators_write_them)
{
	g_autofree char *text =
		format_port_table(tables[_i].table, tables[_i].blocks, tables[_i].block_count);

	ck_assert_str_eq(text, tables[_i].text);
}
END_TEST

Suite *create_suite(void)
{
	Suite *result = suite_create("fabric_files");
	TCase *tests = tcase_create("all");

	tcase_add_loop_test(tests, every_dialect_gives_the_same_cable, 0, ARRAY_SIZE(dialects));
	tcase_add_loop_test(tests, an_invalid_file_is_rejected_with_its_line_and_cause, 0,
			    ARRAY_SIZE(invalid_files));
	tcase_add_test(tests, a_stored_sweep_keeps_counters_exactly_and_unknown_ones_unknown);
	tcase_add_loop_test(tests, tables_read_as_administrators_write_them, 0, ARRAY_SIZE(tables));
	suite_add_tcase(result, tests);
	return result;
}

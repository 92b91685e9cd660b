/* Miswiring without a baseline, on synthetic rail-optimized fabrics. */
#include "support/fabric_fixture.h"
#include "support/unit.h"

constexpr int LEAF_COUNT = 8;

/*
 * Each word is a host, n1 upwards, and each letter the leaf of its next HCA, mlx5_0 upwards. A "*"
 * selects the names HCA-1 upwards, and a "-" skips an HCA. Host N is on port N of each leaf.
 */
static struct fabric *make_rails(const char *cabling)
{
	g_auto(GStrv) hosts = g_strsplit(cabling, " ", 0);
	struct fabric *fabric = fabric_new();

	for (int i = 0; i < LEAF_COUNT; i++)
		TEXT_SET(fabric_add_node(fabric, FABRIC_NODE_SWITCH, fabric->node_count + 1, 64)
				 ->description,
			 "%c", 'a' + i);
	for (unsigned host = 0; hosts[host]; host++) {
		const bool is_ofed = *hosts[host] == '*';
		const char *leaves = hosts[host] + is_ofed;

		for (unsigned i = 0; leaves[i]; i++) {
			if (leaves[i] == '-')
				continue;

			struct fabric_port *port = &fabric->nodes[leaves[i] - 'a']->ports[host + 1];
			struct fabric_node *hca =
				fabric_add_node(fabric, FABRIC_NODE_HCA, fabric->node_count + 1, 1);

			TEXT_SET(hca->description, is_ofed ? "n%u HCA-%u" : "n%u mlx5_%u", host + 1,
				 i + is_ofed);
			cable_plug(&hca->ports[1], port->peer ? port + 32 : port);
		}
	}
	fabric_normalize(fabric);
	return fabric;
}

static const char *check_wiring(const char *cabling, const char *baseline_cabling)
{
	static char text[2048];
	struct fabric *fabric = make_rails(cabling);
	struct fabric *baseline = baseline_cabling ? make_rails(baseline_cabling) : nullptr;
	struct baseline_map *map = baseline ? baseline_map_new(baseline, fabric) : nullptr;
	struct findings findings = {};
	struct config config;

	config_set_defaults(&config);
	check_rail_pattern(
		&(struct fabric_rule_input){ fabric, .baseline = map, .config = &config },
		&findings);
	text[0] = '\0';
	for (size_t i = 0; i < findings.count; i++)
		TEXT_ADD(text, "%s | %s\n", finding_format_headline(&findings.items[i]).text,
			 findings.items[i].detail);
	findings_free(&findings);
	config_free(&config);
	baseline_map_free(map);
	fabric_free(baseline);
	fabric_free(fabric);
	return text;
}

static const struct {
	const char *cabling;
	const char *expected;
} cases[] = {
	{ "abcd abcd *abcd *acbd",
	  "n4 HCA-2 is on the wrong leaf, c port 4 | it belongs on b, as on 3 nodes that share its leaves: move it to port 4 there, in place of n4 HCA-3\n"
	  "n4 HCA-3 is on the wrong leaf, b port 4 | it belongs on c, as on 3 nodes that share its leaves: move it to port 4 there, in place of n4 HCA-2\n" },
	/* The right rail of the wrong group. */
	{ "abcd abcd abcd abch efgh efgh efgh",
	  "n4 mlx5_3 is on the wrong leaf, h port 4 | it belongs on d, as on 3 nodes that share its leaves\n" },
	/* Two rails on one leaf. */
	{ "ab ab ab ab aa",
	  "n5 mlx5_1 is on the wrong leaf, a port 37 | it belongs on b, as on 4 nodes that share its leaves\n" },
	/* A missing HCA, which may shift the names, and a management host with fewer HCAs. */
	{ "abcd abcd abcd abcd abcd abcd abcd abcd abcd ab-d acd cd", "" },
	/* Alternating on purpose. */
	{ "ab ba ab ba ab ba ab", "" },
	/* Too few to tell which is right. */
	{ "abcd abcd acbd", "" },
	/* No rail pattern: one local majority is chance. */
	{ "ab ab ab ba cd dc cd dc ef fe gh hg", "" },
	/* Every HCA of a host on one leaf. */
	{ "aaaa aaaa aaaa bbbb", "" },
};

START_TEST(only_a_host_that_breaks_a_rail_pattern_is_reported)
{
	ck_assert_str_eq(check_wiring(cases[_i].cabling, nullptr), cases[_i].expected);
}
END_TEST

START_TEST(a_baseline_does_not_make_miswiring_right)
{
	ck_assert_str_eq(check_wiring(cases[0].cabling, cases[0].cabling), cases[0].expected);
	/* The drift check reports a change from the baseline. */
	ck_assert_str_eq(check_wiring(cases[0].cabling, "abcd abcd abcd abcd"), "");
}
END_TEST

Suite *create_suite(void)
{
	Suite *result = suite_create("fabric_rail_pattern");
	TCase *tests = tcase_create("all");

	tcase_add_loop_test(tests, only_a_host_that_breaks_a_rail_pattern_is_reported, 0,
			    ARRAY_SIZE(cases));
	tcase_add_test(tests, a_baseline_does_not_make_miswiring_right);
	suite_add_tcase(result, tests);
	return result;
}

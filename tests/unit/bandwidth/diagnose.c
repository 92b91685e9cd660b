/* The choice of pairs and the diagnosis, on a simulated fat tree with one slow part. */
#include <stdlib.h>

#include "bandwidth/benchmark.h"
#include "bandwidth/scheduler.h"
#include "config/config.h"
#include "support/unit.h"

constexpr int LEAVES = 6;
constexpr int SPINES = 4;
constexpr int HOSTS_PER_LEAF = 5;
constexpr int HOSTS = LEAVES * HOSTS_PER_LEAF;
constexpr int NONE = -1;

/* Host h is on leaf h / HOSTS_PER_LEAF, and traffic for it comes through spine h % SPINES. */
static struct simulation {
	bool has_topology, has_routes;
	int slow_host, other_slow_host, slow_sender, slow_uplinks, slow_leaf, slow_spine;
	/* One cable. */
	int link_leaf, link_spine;
	int high_latency_host, broken_host;
	/* Other jobs slow this many runs, and then stop. */
	int congested_runs;
	double gbps;
	size_t pair_count, round_count;
} simulation;

static void reset_simulation(void)
{
	simulation = (struct simulation){ true, true, NONE, NONE, NONE, NONE,       NONE,
					  NONE, NONE, NONE, NONE, NONE, .gbps = 385 };
}

static struct fabric_node *add_switch(struct fabric *fabric, const char *kind, int number,
				      int ports)
{
	struct fabric_node *node = fabric_add_node(fabric, FABRIC_NODE_SWITCH,
						   0x1000 + fabric->node_count, (uint8_t)ports);

	TEXT_SET(node->description, "%s%d", kind, number);
	if (simulation.has_routes) {
		node->route_count = HOSTS + 1;
		node->routes = xcalloc(node->route_count, 1);
	}
	return node;
}

static struct fabric *build_fabric(void)
{
	struct fabric *fabric = fabric_new();
	struct fabric_node *spines[SPINES];

	for (int s = 0; s < SPINES; s++) {
		spines[s] = add_switch(fabric, "spine", s, LEAVES);
		for (int h = 0; simulation.has_routes && h < HOSTS; h++)
			spines[s]->routes[h + 1] = (uint8_t)(1 + h / HOSTS_PER_LEAF);
	}
	for (int l = 0; l < LEAVES; l++) {
		struct fabric_node *leaf = add_switch(fabric, "leaf", l, HOSTS_PER_LEAF + SPINES);

		for (int s = 0; s < SPINES; s++)
			fabric_connect_ports(&leaf->ports[1 + HOSTS_PER_LEAF + s],
					     &spines[s]->ports[1 + l]);
		for (int h = 0; simulation.has_routes && h < HOSTS; h++)
			leaf->routes[h + 1] =
				(uint8_t)(1 + (h / HOSTS_PER_LEAF == l
						       ? h % HOSTS_PER_LEAF
						       : HOSTS_PER_LEAF + h % SPINES));
		for (int h = l * HOSTS_PER_LEAF; h < (l + 1) * HOSTS_PER_LEAF; h++) {
			struct fabric_port *port =
				&fabric_add_node(fabric, FABRIC_NODE_HCA, h + 1, 1)->ports[1];

			port->guid = port->lid = (uint16_t)(h + 1);
			fabric_connect_ports(port, &leaf->ports[1 + h % HOSTS_PER_LEAF]);
		}
	}
	fabric_normalize(fabric);
	return fabric;
}

static bool is_either(int fault, int a, int b)
{
	return fault == a || fault == b;
}

static double get_flow_gbps(int from, int to)
{
	int a = from / HOSTS_PER_LEAF;
	int b = to / HOSTS_PER_LEAF;
	bool slow =
		is_either(simulation.slow_host, from, to) ||
		is_either(simulation.other_slow_host, from, to) || from == simulation.slow_sender ||
		is_either(simulation.slow_leaf, a, b) ||
		(a != b &&
		 (is_either(simulation.slow_uplinks, a, b) ||
		  to % SPINES == simulation.slow_spine ||
		  (is_either(simulation.link_leaf, a, b) && to % SPINES == simulation.link_spine)));

	return slow ? 190 : simulation.gbps;
}

/* Counts a flow on the cables of its way, and fails if it is not alone on one. */
static void add_link_load(int load[2][LEAVES][SPINES], int from, int to)
{
	if (from / HOSTS_PER_LEAF == to / HOSTS_PER_LEAF || !simulation.has_topology)
		return;
	ck_assert_int_eq(++load[0][from / HOSTS_PER_LEAF][to % SPINES], 1);
	ck_assert_int_eq(++load[1][to / HOSTS_PER_LEAF][to % SPINES], 1);
}

static bool simulate_round(void *, const GPtrArray *pairs, struct error *)
{
	int load[2][LEAVES][SPINES] = {};
	int tasks[HOSTS] = {};

	FOR_EACH_PAIR (pair, pairs) {
		int client = (int)pair->ends[ROLE_CLIENT]->port.guid - 1;
		int server = (int)pair->ends[ROLE_SERVER]->port.guid - 1;
		double share = simulation.congested_runs-- > 0 ? 0.5 : 1;
		double us = is_either(simulation.high_latency_host, client, server) ? 3.1 : 2;

		ck_assert(++tasks[client] == 1 && ++tasks[server] == 1);
		add_link_load(load, client, server);
		add_link_load(load, server, client);
		if (is_either(simulation.broken_host, client, server))
			pair->state = PAIR_FAILED;
		else
			pair_record_results(pair,
					    (double[]){ get_flow_gbps(client, server) * share,
							get_flow_gbps(server, client), us, us });
	}
	return true;
}

static void add_endpoints(struct benchmark *benchmark, double baseline_gbps)
{
	for (int h = 0; h < HOSTS; h++) {
		struct endpoint *endpoint =
			ARRAY_PUSH(benchmark->endpoints, benchmark->endpoint_count);

		*endpoint = (struct endpoint){ .port = { .device = "mlx5_0",
							 .number = 1,
							 .guid = h + 1,
							 .rate_mbps = 400'000 } };
		TEXT_SET(endpoint->node, "n%d", h);
		for (enum scope scope = 0; baseline_gbps > 0 && scope < SCOPE_COUNT; scope++)
			for (enum test test = 0; test < TEST_COUNT; test++)
				endpoint->baseline[scope][test] =
					test_kinds[test].is_latency ? 2 : baseline_gbps;
	}
}

/* The findings' codes and places. */
static const char *run_diagnosis(double baseline_gbps)
{
	static char text[4096];
	struct fabric *fabric = build_fabric();
	struct findings findings = {};
	struct config config;
	struct benchmark benchmark;
	struct error error;

	config_set_defaults(&config);
	benchmark_init(&benchmark, &config.quality);
	add_endpoints(&benchmark, baseline_gbps);
	if (simulation.has_topology)
		benchmark_locate_endpoints(&benchmark, fabric);
	ck_assert(scheduler_run(&benchmark, simulate_round, nullptr, &error));
	benchmark_diagnose(&benchmark, &findings);
	*text = '\0';
	for (size_t i = 0; i < findings.count; i++)
		TEXT_ADD(text, "%s%s %s", i ? "; " : "",
			 finding_get_kind(findings.items[i].code)->code + strlen("bandwidth."),
			 findings.items[i].local.name);
	simulation.pair_count = benchmark.pairs->len;
	simulation.round_count = benchmark.round_count;
	findings_free(&findings);
	benchmark_free(&benchmark);
	config_free(&config);
	fabric_free(fabric);
	return text;
}

static void assert_diagnosis(const char *before, int number, const char *after)
{
	g_autofree char *expected = g_strdup_printf("%s%d%s", before, number, after);

	ck_assert_str_eq(run_diagnosis(0), expected);
}

START_TEST(a_healthy_fabric_needs_few_pairs_and_has_no_finding)
{
	ck_assert_str_eq(run_diagnosis(385), "");
	ck_assert_uint_le(simulation.pair_count, 2UL * HOSTS);
	ck_assert_uint_le(simulation.round_count, 12);
}
END_TEST

START_TEST(a_slow_node_is_named_with_or_without_a_topology)
{
	for (int host = 0; host < HOSTS; host++) {
		reset_simulation();
		simulation.has_topology = _i > 0;
		simulation.has_routes = _i > 1;
		simulation.slow_host = host;
		assert_diagnosis("slow_node n", host, " mlx5_0");
		simulation.slow_host = NONE;
		simulation.slow_sender = host;
		assert_diagnosis("slow_node n", host, " mlx5_0");
	}
}
END_TEST

START_TEST(two_slow_nodes_that_were_paired_are_both_named)
{
	simulation.slow_host = 0;
	simulation.other_slow_host = 1;
	const char *text = run_diagnosis(0);

	ck_assert_contains(text, "slow_node n0 mlx5_0");
	ck_assert_contains(text, "slow_node n1 mlx5_0");
	ck_assert_ptr_eq(strchr(text, ';'), strrchr(text, ';'));
}
END_TEST

START_TEST(a_slow_leaf_is_named_and_its_nodes_are_not)
{
	for (int leaf = 0; leaf < LEAVES; leaf++) {
		reset_simulation();
		simulation.has_routes = _i;
		simulation.slow_uplinks = leaf;
		assert_diagnosis("slow_leaf leaf", leaf, "");
		simulation.slow_uplinks = NONE;
		simulation.slow_leaf = leaf;
		assert_diagnosis("slow_leaf leaf", leaf, "");
	}
}
END_TEST

START_TEST(a_slow_spine_is_named_from_the_routes)
{
	simulation.slow_spine = _i;
	assert_diagnosis("slow_spine spine", _i, "");
}
END_TEST

START_TEST(without_routes_a_slow_spine_is_not_attributed_to_a_node_or_leaf)
{
	simulation.slow_spine = _i;
	simulation.has_routes = false;
	const char *text = run_diagnosis(0);

	ck_assert_contains(text, "slow_path");
	ck_assert_msg(!strstr(text, "slow_node") && !strstr(text, "slow_leaf"), "%s", text);
}
END_TEST

START_TEST(one_slow_cable_between_switches_is_named_once)
{
	simulation.link_leaf = _i / SPINES;
	simulation.link_spine = _i % SPINES;
	g_autofree char *from_leaf = g_strdup_printf("slow_link leaf%d", simulation.link_leaf);
	g_autofree char *from_spine = g_strdup_printf("slow_link spine%d", simulation.link_spine);
	const char *text = run_diagnosis(0);

	ck_assert_msg(strcmp(text, from_leaf) == 0 || strcmp(text, from_spine) == 0, "%s", text);
}
END_TEST

START_TEST(a_slow_node_and_a_slow_spine_are_both_reported)
{
	simulation.slow_spine = 2;
	simulation.slow_host = 7;
	ck_assert_str_eq(run_diagnosis(0), "slow_spine spine2; slow_node n7 mlx5_0");
}
END_TEST

START_TEST(transient_congestion_is_no_finding)
{
	simulation.congested_runs = 5;
	ck_assert_str_eq(run_diagnosis(0), "");
}
END_TEST

START_TEST(the_baseline_shows_what_the_link_rate_lets_pass)
{
	simulation.gbps = 340;
	ck_assert_str_eq(run_diagnosis(0), "");
	ck_assert_str_eq(run_diagnosis(385), "all_slow ");

	simulation.gbps = 385;
	simulation.high_latency_host = 3;
	ck_assert_str_eq(run_diagnosis(0), "");
	ck_assert_str_eq(run_diagnosis(385), "slow_node n3 mlx5_0");
}
END_TEST

START_TEST(a_pair_that_fails_to_run_is_unmeasured_and_not_slow)
{
	simulation.broken_host = 0;
	const char *text = run_diagnosis(0);

	ck_assert_contains(text, "unmeasured n0 mlx5_0");
	ck_assert_msg(!strstr(text, "slow"), "%s", text);
}
END_TEST

Suite *create_suite(void)
{
	Suite *result = suite_create("bandwidth");
	TCase *tests = tcase_create("all");

	tcase_add_checked_fixture(tests, reset_simulation, nullptr);
	tcase_add_test(tests, a_healthy_fabric_needs_few_pairs_and_has_no_finding);
	tcase_add_loop_test(tests, a_slow_node_is_named_with_or_without_a_topology, 0, 3);
	tcase_add_test(tests, two_slow_nodes_that_were_paired_are_both_named);
	tcase_add_loop_test(tests, a_slow_leaf_is_named_and_its_nodes_are_not, 0, 2);
	tcase_add_loop_test(tests, a_slow_spine_is_named_from_the_routes, 0, SPINES);
	tcase_add_loop_test(tests, without_routes_a_slow_spine_is_not_attributed_to_a_node_or_leaf,
			    0, SPINES);
	tcase_add_loop_test(tests, one_slow_cable_between_switches_is_named_once, 0,
			    LEAVES * SPINES);
	tcase_add_test(tests, a_slow_node_and_a_slow_spine_are_both_reported);
	tcase_add_test(tests, transient_congestion_is_no_finding);
	tcase_add_test(tests, the_baseline_shows_what_the_link_rate_lets_pass);
	tcase_add_test(tests, a_pair_that_fails_to_run_is_unmeasured_and_not_slow);
	suite_add_tcase(result, tests);
	return result;
}

#include "bandwidth/benchmark.h"

#include <math.h>
#include <stdlib.h>

const char *const scope_names[SCOPE_COUNT] = { "unplaced", "within_leaf", "across_leaves" };

void benchmark_init(struct benchmark *benchmark, const struct quality_settings *settings)
{
	*benchmark = (struct benchmark){ settings, .pairs = g_ptr_array_new_with_free_func(free) };
}

void benchmark_free(struct benchmark *benchmark)
{
	g_ptr_array_unref(benchmark->pairs);
	free(benchmark->endpoints);
}

void benchmark_locate_endpoints(struct benchmark *benchmark, const struct fabric *fabric)
{
	g_autoptr(GHashTable) ports = g_hash_table_new(g_int64_hash, g_int64_equal);

	FOR_EACH_PORT (port, fabric)
		if (port->guid && is_host(port->node) && port_get_peer_switch(port))
			g_hash_table_insert(ports, &port->guid, port);
	for (size_t i = 0; i < benchmark->endpoint_count; i++)
		benchmark->endpoints[i].fabric_port =
			g_hash_table_lookup(ports, &benchmark->endpoints[i].port.guid);
}

size_t benchmark_count_measured(const struct benchmark *benchmark)
{
	size_t count = 0;

	FOR_EACH_PAIR (pair, benchmark->pairs)
		count += pair->state == PAIR_MEASURED;
	return count;
}

const struct fabric_node *endpoint_get_leaf(const struct endpoint *endpoint)
{
	return endpoint->fabric_port ? port_get_peer_switch(endpoint->fabric_port) : nullptr;
}

struct link_end endpoint_to_link_end(const struct endpoint *endpoint)
{
	struct link_end end = {};

	TEXT_SET(end.name, "%s %s", endpoint->node, endpoint->port.device);
	if (endpoint->port.number > 1)
		TEXT_ADD(end.name, "/%u", endpoint->port.number);
	return end;
}

struct route trace_route(const struct endpoint *from, const struct endpoint *to)
{
	const struct fabric_node *node = endpoint_get_leaf(from);
	uint16_t lid = to->fabric_port ? to->fabric_port->lid : 0;
	struct route route = {};

	while (node && node->routes && lid && route.count < HOPS_MAX) {
		const struct fabric_port *exit = switch_get_output_port(node, lid);

		if (!exit)
			break;
		route.exits[route.count++] = exit;
		if (exit->peer == to->fabric_port)
			return route;
		node = exit->peer ? exit->peer->node : nullptr;
	}
	return (struct route){};
}

enum scope pair_get_scope(const struct pair *pair)
{
	const struct fabric_node *a = endpoint_get_leaf(pair->ends[ROLE_CLIENT]);
	const struct fabric_node *b = endpoint_get_leaf(pair->ends[ROLE_SERVER]);

	if (!a || !b)
		return SCOPE_ANY;
	return a == b ? SCOPE_LEAF : SCOPE_ACROSS;
}

struct expectation pair_get_expectation(const struct benchmark *benchmark, const struct pair *pair,
					enum test test)
{
	const struct quality_settings *settings = benchmark->settings;
	const struct endpoint *a = pair->ends[ROLE_CLIENT];
	const struct endpoint *b = pair->ends[ROLE_SERVER];
	double baseline_a = a->baseline[pair_get_scope(pair)][test];
	double baseline_b = b->baseline[pair_get_scope(pair)][test];

	/* The worse endpoint limits a pair, so both need a baseline. */
	if (test_kinds[test].is_latency) {
		double us = baseline_a > 0 && baseline_b > 0 ? fmax(baseline_a, baseline_b) : 0;

		return (struct expectation){ us, us * settings->latency_of_baseline_percent / 100,
					     "baseline" };
	}
	const struct perftest_port *slower =
		a->port.rate_mbps < b->port.rate_mbps ? &a->port : &b->port;
	double link_gbps = slower->rate_mbps / 1e3;
	double saved_gbps = fmin(baseline_a, baseline_b);
	struct expectation link = { link_gbps,
				    link_gbps * settings->bandwidth_of_link_percent / 100,
				    slower->is_pcie_limited ? "PCIe rate" : "link rate" };
	struct expectation saved = { saved_gbps,
				     saved_gbps * settings->bandwidth_of_baseline_percent / 100,
				     "baseline" };

	return saved.limit > link.limit ? saved : link;
}

bool pair_fails_test(const struct benchmark *benchmark, const struct pair *pair, enum test test)
{
	double limit = pair_get_expectation(benchmark, pair, test).limit;

	if (pair->state != PAIR_MEASURED)
		return false;
	if (test_kinds[test].is_latency)
		return limit > 0 && pair->results[test] > limit;
	return pair->results[test] < limit || pair->results[test] <= 0;
}

bool pair_is_slow(const struct benchmark *benchmark, const struct pair *pair)
{
	for (enum test test = 0; test < TEST_COUNT; test++)
		if (pair_fails_test(benchmark, pair, test))
			return true;
	return false;
}

bool pair_is_fast(const struct benchmark *benchmark, const struct pair *pair)
{
	return pair->state == PAIR_MEASURED && !pair_is_slow(benchmark, pair);
}

void pair_record_results(struct pair *pair, const double results[TEST_COUNT])
{
	for (enum test test = 0; test < TEST_COUNT; test++)
		if (pair->run_count == 0 ||
		    (results[test] < pair->results[test]) == test_kinds[test].is_latency)
			pair->results[test] = results[test];
	pair->run_count++;
	pair->state = PAIR_MEASURED;
}

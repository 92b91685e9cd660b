/* The ports under test, their pairs and the results. */
#ifndef IBGATE_BANDWIDTH_BENCHMARK_H
#define IBGATE_BANDWIDTH_BENCHMARK_H

#include "config/quality_section.h"
#include "perftest/task.h"
#include "topology/fabric.h"

enum scope {
	/* The leaf of one endpoint is unknown. */
	SCOPE_ANY,
	SCOPE_LEAF,
	SCOPE_ACROSS,
	SCOPE_COUNT
};

/* One Active port of a node. */
struct endpoint {
	char node[NAME_SIZE];
	struct perftest_port port;
	/* Null if the topology does not have it. */
	const struct fabric_port *fabric_port;
	/* 0 where there is none. */
	double baseline[SCOPE_COUNT][TEST_COUNT];
};

enum pair_state {
	PAIR_PENDING,
	PAIR_MEASURED,
	PAIR_FAILED,
};

struct pair {
	const struct endpoint *ends[ROLE_COUNT];
	enum pair_state state;
	/* A slow pair runs twice, and keeps the better results. */
	unsigned run_count;
	/* In Gb/s and microseconds. */
	double results[TEST_COUNT];
	char error_message[200];
};

struct benchmark {
	const struct quality_settings *settings;
	struct endpoint *endpoints;
	size_t endpoint_count;
	GPtrArray *pairs;
	size_t round_count;
};

/* The reference for one result. */
struct expectation {
	/* 0 if there is no reference. */
	double value;
	/* The worst that passes. */
	double limit;
	/* "baseline", "link rate" or "PCIe rate". */
	const char *source;
};

/* Bounds the trace of a routing loop. */
constexpr int HOPS_MAX = 12;

/* The egress port of each switch on a path. Empty if the routes are unknown. */
struct route {
	const struct fabric_port *exits[HOPS_MAX];
	size_t count;
};

/* Iterates over a GPtrArray of struct pair, which must not grow meanwhile. */
#define FOR_EACH_PAIR(item, array)                                                        \
	for (struct pair * (item), **next_pair = (struct pair **)(array)->pdata;          \
	     (array)->len && next_pair < (struct pair **)(array)->pdata + (array)->len && \
	     ((item) = *next_pair);                                                       \
	     next_pair++)

extern const char *const scope_names[SCOPE_COUNT];

void benchmark_init(struct benchmark *benchmark, const struct quality_settings *settings);
void benchmark_free(struct benchmark *benchmark);
/* Sets endpoint.fabric_port by GUID. fabric must outlive the benchmark. */
void benchmark_locate_endpoints(struct benchmark *benchmark, const struct fabric *fabric);

size_t benchmark_count_measured(const struct benchmark *benchmark);

/* Returns null if the endpoint is not in the topology. */
const struct fabric_node *endpoint_get_leaf(const struct endpoint *endpoint);
/* "gpu001 mlx5_3" */
struct link_end endpoint_to_link_end(const struct endpoint *endpoint);
struct route trace_route(const struct endpoint *from, const struct endpoint *to);

enum scope pair_get_scope(const struct pair *pair);
struct expectation pair_get_expectation(const struct benchmark *benchmark, const struct pair *pair,
					enum test test);
bool pair_fails_test(const struct benchmark *benchmark, const struct pair *pair, enum test test);
/* Both return false for a pair that is not measured. */
bool pair_is_slow(const struct benchmark *benchmark, const struct pair *pair);
bool pair_is_fast(const struct benchmark *benchmark, const struct pair *pair);
/* Merges the results of one run, keeping the better of each, and sets PAIR_MEASURED. */
void pair_record_results(struct pair *pair, const double results[TEST_COUNT]);
/* Attributes slow pairs to a node, leaf, spine or link, and appends the findings. No I/O. */
void benchmark_diagnose(const struct benchmark *benchmark, struct findings *findings);

#endif

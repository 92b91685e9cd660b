#include "bandwidth/scheduler.h"

#include "bandwidth/pair_selection.h"
#include "output/terminal.h"

/* Limits the reruns of pairs outside the topology, each of which takes a whole round. */
constexpr int SERIAL_REPEATS_MAX = 32;

struct scheduler {
	struct benchmark *benchmark;
	round_runner *run;
	void *context;
	struct error *error;
	size_t serial_repeat_count;
};

/*
 * Lists what a pair must use exclusively: its nodes, and its inter-switch links or, without routes,
 * its leaves.
 */
static void list_resources(const struct pair *pair, GPtrArray *resources)
{
	static const char whole_fabric[] = "";
	enum scope scope = pair_get_scope(pair);

	g_ptr_array_set_size(resources, 0);
	for (enum role role = 0; role < ROLE_COUNT; role++) {
		struct route route = trace_route(pair->ends[role], pair->ends[!role]);

		g_ptr_array_add(resources, (gpointer)g_intern_string(pair->ends[role]->node));
		for (size_t i = 0; i < route.count; i++)
			g_ptr_array_add(resources, (gpointer)route.exits[i]);
		if (scope == SCOPE_ACROSS && route.count == 0)
			g_ptr_array_add(resources, (gpointer)endpoint_get_leaf(pair->ends[role]));
	}
	/* Without a topology, the first run may have shared an uplink with another pair. */
	if (scope == SCOPE_ANY && pair->run_count > 0)
		g_ptr_array_add(resources, (gpointer)whole_fabric);
}

static bool reserve_resources(GHashTable *reserved, const GPtrArray *resources)
{
	for (size_t i = 0; i < resources->len; i++)
		if (g_hash_table_contains(reserved, resources->pdata[i]))
			return false;
	for (size_t i = 0; i < resources->len; i++)
		g_hash_table_add(reserved, resources->pdata[i]);
	return true;
}

/* Returns the number of pending pairs. */
static size_t fill_round(const struct benchmark *benchmark, GPtrArray *round)
{
	g_autoptr(GHashTable) reserved = g_hash_table_new(nullptr, nullptr);
	g_autoptr(GPtrArray) resources = g_ptr_array_new();
	size_t pending_count = 0;

	g_ptr_array_set_size(round, 0);
	FOR_EACH_PAIR (pair, benchmark->pairs) {
		if (pair->state != PAIR_PENDING)
			continue;
		pending_count++;
		list_resources(pair, resources);
		if (reserve_resources(reserved, resources))
			g_ptr_array_add(round, pair);
	}
	return pending_count;
}

static bool measure_pending_pairs(struct scheduler *scheduler, const char *stage)
{
	g_autoptr(GPtrArray) round = g_ptr_array_new();
	bool ok = true;

	for (size_t pending_count;
	     ok && (pending_count = fill_round(scheduler->benchmark, round)) > 0;) {
		progress_show("%s: %zu pairs to go", stage, pending_count);
		scheduler->benchmark->round_count++;
		ok = scheduler->run(scheduler->context, round, scheduler->error);
	}
	progress_clear();
	return ok;
}

/* Other jobs share the fabric, so a slow result needs confirmation. */
static void requeue_slow_pairs(struct scheduler *scheduler)
{
	const struct benchmark *benchmark = scheduler->benchmark;

	FOR_EACH_PAIR (pair, benchmark->pairs) {
		if (pair->run_count == 1 && pair_is_slow(benchmark, pair) &&
		    (pair_get_scope(pair) != SCOPE_ANY ||
		     scheduler->serial_repeat_count++ < SERIAL_REPEATS_MAX))
			pair->state = PAIR_PENDING;
	}
}

bool scheduler_run(struct benchmark *benchmark, round_runner *run, void *context,
		   struct error *error)
{
	static const struct {
		void (*plan)(struct benchmark *benchmark);
		const char *title;
	} stages[] = {
		{ add_neighbor_pairs, "within leaves" },
		{ add_retest_pairs, "suspects" },
		{ add_cross_leaf_pairs, "across leaves" },
		{ add_retest_pairs, "suspects again" },
		{ add_alternate_path_pairs, "around slow paths" },
	};
	struct scheduler scheduler = { benchmark, run, context, error };

	for (size_t i = 0; i < ARRAY_SIZE(stages); i++) {
		stages[i].plan(benchmark);
		if (!measure_pending_pairs(&scheduler, stages[i].title))
			return false;
		requeue_slow_pairs(&scheduler);
		if (!measure_pending_pairs(&scheduler, "slow pairs again"))
			return false;
		/* Stop if perftest has failed for every port with two peers. */
		if (i > 0 && benchmark->pairs->len > 0 && benchmark_count_measured(benchmark) == 0)
			break;
	}
	return true;
}

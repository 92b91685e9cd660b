#include "bandwidth/pair_selection.h"

#include <stdlib.h>
#include <string.h>

/* Enough that one slow spine is unlikely to carry all of a leaf's pairs. */
constexpr int PAIRS_PER_LEAF = 3;
/* Limits the slow pairs that add_alternate_path_pairs() follows up. */
constexpr int RETESTED_PAIRS_MAX = 32;

struct endpoint_stats {
	bool was_fast;
	bool was_tried;
	unsigned pair_count;
};

struct planner {
	struct benchmark *benchmark;
	struct endpoint_stats *endpoint_stats;
	/* Of struct pair, by their ends in either order. */
	GHashTable *known;
	/* A GPtrArray of endpoints for each leaf, or for each rail outside the topology. */
	GPtrArray *groups;
};

static guint hash_pair(gconstpointer pointer)
{
	const struct pair *pair = pointer;

	return g_direct_hash(pair->ends[0]) * g_direct_hash(pair->ends[1]) >> 6;
}

static gboolean is_same_pair(gconstpointer left, gconstpointer right)
{
	const struct pair *a = left;
	const struct pair *b = right;

	return (a->ends[0] == b->ends[0] && a->ends[1] == b->ends[1]) ||
	       (a->ends[0] == b->ends[1] && a->ends[1] == b->ends[0]);
}

static struct endpoint_stats *get_stats(const struct planner *planner,
					const struct endpoint *endpoint)
{
	return &planner->endpoint_stats[endpoint - planner->benchmark->endpoints];
}

static void count_pair(struct planner *planner, struct pair *pair)
{
	g_hash_table_add(planner->known, pair);
	for (enum role role = 0; role < ROLE_COUNT; role++) {
		struct endpoint_stats *stats = get_stats(planner, pair->ends[role]);

		stats->pair_count++;
		stats->was_tried |= pair->state != PAIR_PENDING;
		stats->was_fast |= pair_is_fast(planner->benchmark, pair);
	}
}

static bool are_neighbors(const struct endpoint *a, const struct endpoint *b)
{
	return endpoint_get_leaf(a) == endpoint_get_leaf(b) &&
	       (a->fabric_port || a->port.rail == b->port.rail);
}

static void join_group(GPtrArray *groups, struct endpoint *endpoint)
{
	size_t i = 0;

	while (i < groups->len &&
	       !are_neighbors(((GPtrArray *)groups->pdata[i])->pdata[0], endpoint))
		i++;
	if (i == groups->len)
		g_ptr_array_add(groups, g_ptr_array_new());
	g_ptr_array_add(groups->pdata[i], endpoint);
}

static struct planner create_planner(struct benchmark *benchmark)
{
	struct planner planner = {
		benchmark,
		xcalloc(benchmark->endpoint_count, sizeof(struct endpoint_stats)),
		g_hash_table_new(hash_pair, is_same_pair),
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
	};

	for (size_t i = 0; i < benchmark->pairs->len; i++)
		count_pair(&planner, benchmark->pairs->pdata[i]);
	for (size_t i = 0; i < benchmark->endpoint_count; i++)
		join_group(planner.groups, &benchmark->endpoints[i]);
	return planner;
}

static void planner_free(struct planner *planner)
{
	g_ptr_array_unref(planner->groups);
	g_hash_table_unref(planner->known);
	free(planner->endpoint_stats);
}

/* Unless the topology has both, only ports on one rail are sure to share a subnet. */
static bool can_pair(const struct planner *planner, const struct endpoint *a,
		     const struct endpoint *b)
{
	return strcmp(a->node, b->node) != 0 &&
	       ((a->fabric_port && b->fabric_port) || a->port.rail == b->port.rail) &&
	       !g_hash_table_contains(planner->known, &(struct pair){ { a, b } });
}

static void add_pair(struct planner *planner, const struct endpoint *a, const struct endpoint *b)
{
	struct pair *pair = xcalloc(1, sizeof(*pair));

	*pair = (struct pair){ { a, b } };
	g_ptr_array_add(planner->benchmark->pairs, pair);
	count_pair(planner, pair);
}

/* Such an endpoint would make any path that it measures look slow. */
static bool has_only_slow_results(const struct planner *planner, const struct endpoint *endpoint)
{
	const struct endpoint_stats *stats = get_stats(planner, endpoint);

	return stats->was_tried && !stats->was_fast;
}

/* Whether a is the better peer: first by its results, then by fewer pairs. */
static bool is_better(const struct planner *planner, const struct endpoint *a,
		      const struct endpoint *b)
{
	if (!a || !b)
		return a != nullptr;
	if (has_only_slow_results(planner, a) != has_only_slow_results(planner, b))
		return has_only_slow_results(planner, b);
	return get_stats(planner, a)->pair_count < get_stats(planner, b)->pair_count;
}

/* Returns the group's best peer for endpoint, or its best member if endpoint is null. */
static const struct endpoint *find_best_in_group(const struct planner *planner,
						 const GPtrArray *group,
						 const struct endpoint *endpoint)
{
	const struct endpoint *best = nullptr;

	for (size_t i = 0; i < group->len; i++)
		if (is_better(planner, group->pdata[i], best) &&
		    (!endpoint || can_pair(planner, endpoint, group->pdata[i])))
			best = group->pdata[i];
	return best;
}

static const struct fabric_node *get_group_leaf(const GPtrArray *group)
{
	return endpoint_get_leaf(group->pdata[0]);
}

void add_neighbor_pairs(struct benchmark *benchmark)
{
	[[gnu::cleanup(planner_free)]]
	struct planner planner = create_planner(benchmark);

	for (size_t i = 0; i < planner.groups->len; i++) {
		const GPtrArray *group = planner.groups->pdata[i];

		for (size_t j = 0; j < group->len; j++) {
			const struct endpoint *endpoint = group->pdata[j];
			const struct endpoint *peer =
				get_stats(&planner, endpoint)->pair_count == 0
					? find_best_in_group(&planner, group, endpoint)
					: nullptr;

			if (peer)
				add_pair(&planner, endpoint, peer);
		}
	}
}

/* Counts the route's inter-switch links that are not in covered. With add, inserts them. */
static size_t count_new_links(GHashTable *covered, const struct endpoint *from,
			      const struct endpoint *to, bool add)
{
	struct route route = trace_route(from, to);
	size_t count = 0;

	for (size_t i = 0; i + 1 < route.count; i++) {
		count += !g_hash_table_contains(covered, route.exits[i]);
		if (add)
			g_hash_table_add(covered, (gpointer)route.exits[i]);
	}
	return count;
}

static void cover_pair(GHashTable *covered, const struct pair *pair)
{
	count_new_links(covered, pair->ends[0], pair->ends[1], true);
	count_new_links(covered, pair->ends[1], pair->ends[0], true);
}

/* A route goes by its destination alone, so one source on each leaf shows all of that leaf's. */
static void cover_links_from(struct planner *planner, const GPtrArray *group, GHashTable *covered)
{
	const struct benchmark *benchmark = planner->benchmark;

	for (const struct endpoint *to = benchmark->endpoints;
	     to < benchmark->endpoints + benchmark->endpoint_count; to++) {
		if (has_only_slow_results(planner, to) ||
		    count_new_links(covered, group->pdata[0], to, false) == 0)
			continue;
		const struct endpoint *from = find_best_in_group(planner, group, to);

		if (!from || has_only_slow_results(planner, from))
			continue;
		add_pair(planner, from, to);
		cover_pair(covered, benchmark->pairs->pdata[benchmark->pairs->len - 1]);
	}
}

static void pair_leaves(struct planner *planner, const GPtrArray *one, const GPtrArray *other)
{
	const struct endpoint *a = find_best_in_group(planner, one, nullptr);
	const struct endpoint *b = find_best_in_group(planner, other, a);

	if (b)
		add_pair(planner, a, b);
}

void add_cross_leaf_pairs(struct benchmark *benchmark)
{
	[[gnu::cleanup(planner_free)]]
	struct planner planner = create_planner(benchmark);
	g_autoptr(GHashTable) covered = g_hash_table_new(nullptr, nullptr);
	g_autoptr(GPtrArray) leaves = g_ptr_array_new();

	for (size_t i = 0; i < planner.groups->len; i++)
		if (get_group_leaf(planner.groups->pdata[i]))
			g_ptr_array_add(leaves, planner.groups->pdata[i]);
	for (size_t step = 0; leaves->len > 1 && step < PAIRS_PER_LEAF; step++)
		for (size_t i = 0; i < leaves->len; i++)
			pair_leaves(
				&planner, leaves->pdata[i],
				leaves->pdata[(i + 1 + step % (leaves->len - 1)) % leaves->len]);
	for (size_t i = 0; i < benchmark->pairs->len; i++)
		cover_pair(covered, benchmark->pairs->pdata[i]);
	for (size_t i = 0; i < leaves->len; i++)
		cover_links_from(&planner, leaves->pdata[i], covered);
}

/* Returns the best peer on the endpoint's leaf, or on any other leaf but excluded_leaf. */
static const struct endpoint *find_best_peer(const struct planner *planner,
					     const struct endpoint *endpoint, bool same_leaf,
					     const struct fabric_node *excluded_leaf)
{
	const struct endpoint *best = nullptr;

	for (size_t i = 0; i < planner->groups->len; i++) {
		const GPtrArray *group = planner->groups->pdata[i];

		if (are_neighbors(group->pdata[0], endpoint) != same_leaf ||
		    (excluded_leaf && get_group_leaf(group) == excluded_leaf))
			continue;
		const struct endpoint *candidate = find_best_in_group(planner, group, endpoint);

		if (is_better(planner, candidate, best))
			best = candidate;
	}
	return best;
}

void add_retest_pairs(struct benchmark *benchmark)
{
	[[gnu::cleanup(planner_free)]]
	struct planner planner = create_planner(benchmark);

	for (const struct endpoint *endpoint = benchmark->endpoints;
	     endpoint < benchmark->endpoints + benchmark->endpoint_count; endpoint++) {
		if (get_stats(&planner, endpoint)->was_fast)
			continue;
		const struct endpoint *peer = find_best_peer(&planner, endpoint, true, nullptr);

		if (!peer || has_only_slow_results(&planner, peer)) {
			const struct endpoint *remote =
				find_best_peer(&planner, endpoint, false, nullptr);

			if (!peer || (remote && !has_only_slow_results(&planner, remote)))
				peer = remote;
		}
		if (peer)
			add_pair(&planner, endpoint, peer);
	}
}

void add_alternate_path_pairs(struct benchmark *benchmark)
{
	[[gnu::cleanup(planner_free)]]
	struct planner planner = create_planner(benchmark);
	size_t count = benchmark->pairs->len;
	size_t retested_count = 0;

	for (size_t i = 0; i < count && retested_count < RETESTED_PAIRS_MAX; i++) {
		const struct pair *pair = benchmark->pairs->pdata[i];

		if (pair_get_scope(pair) != SCOPE_ACROSS || !pair_is_slow(benchmark, pair))
			continue;
		retested_count++;
		for (enum role role = 0; role < ROLE_COUNT; role++) {
			const struct endpoint *peer =
				find_best_peer(&planner, pair->ends[role], false,
					       endpoint_get_leaf(pair->ends[!role]));

			if (!peer)
				peer = find_best_peer(&planner, pair->ends[role], false, nullptr);
			if (peer)
				add_pair(&planner, pair->ends[role], peer);
		}
	}
}

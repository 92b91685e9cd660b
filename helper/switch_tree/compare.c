#include "switch_tree/compare.h"

#include "util/hostlist.h"

struct comparison {
	const struct switch_tree *site;
	/* By site switch: how many nodes of the fabric are below it. */
	unsigned *sizes;
	/* By site switch: the last node visit that reached it. Visits count from 1. */
	unsigned *visits;
	unsigned visit;
	/* By actual switch: its nodes that the site lists, and the site switch that stands for it.
	 */
	GPtrArray **nodes;
	const struct tree_switch **matches;
	/* By site switch: the first actual switch that it stands for. */
	const struct tree_switch **owners;
	struct findings *findings;
};

static const GPtrArray *get_leaves(const struct switch_tree *tree, const char *node)
{
	return g_hash_table_lookup(tree->leaves_by_node, node);
}

/* Returns the site switches that have `node` at any depth below them. The file may have cycles. */
static GPtrArray *list_ancestors(struct comparison *comparison, const char *node)
{
	const GPtrArray *next = get_leaves(comparison->site, node);
	GPtrArray *ancestors = g_ptr_array_new();

	comparison->visit++;
	for (size_t head = 0; next; head++) {
		for (size_t i = 0; i < next->len; i++) {
			struct tree_switch *entry = next->pdata[i];

			if (comparison->visits[entry->index] != comparison->visit)
				g_ptr_array_add(ancestors, entry);
			comparison->visits[entry->index] = comparison->visit;
		}
		next = head < ancestors->len
			       ? ((const struct tree_switch *)ancestors->pdata[head])->parents
			       : nullptr;
	}
	return ancestors;
}

/* Adds to `counts`, by site switch, how many of `nodes` are below it. */
static void count_nodes(struct comparison *comparison, const GPtrArray *nodes, unsigned *counts)
{
	for (size_t i = 0; i < nodes->len; i++) {
		g_autoptr(GPtrArray) ancestors = list_ancestors(comparison, nodes->pdata[i]);

		for (size_t k = 0; k < ancestors->len; k++)
			counts[((const struct tree_switch *)ancestors->pdata[k])->index]++;
	}
}

static unsigned *count_by_switch(struct comparison *comparison, const GPtrArray *nodes)
{
	unsigned *counts = xcalloc(comparison->site->switches->len, sizeof(unsigned));

	count_nodes(comparison, nodes, counts);
	return counts;
}

/*
 * Returns the site switch whose nodes are most like those of `actual`, by Jaccard index. A tie goes
 * to one that stands for no other switch yet, and then to the smaller.
 */
static const struct tree_switch *find_match(struct comparison *comparison,
					    const struct tree_switch *actual)
{
	const GPtrArray *nodes = comparison->nodes[actual->index];
	g_autofree unsigned *counts = count_by_switch(comparison, nodes);
	const struct tree_switch *best = nullptr;
	double best_score = 0;

	for (size_t i = 0; i < comparison->site->switches->len; i++) {
		const struct tree_switch *entry = comparison->site->switches->pdata[i];

		if (!counts[i] || (actual->nodes->len && !entry->nodes->len))
			continue;

		/* A leaf stands for a higher switch only if nothing else can. */
		const double score =
			(double)counts[i] / (nodes->len + comparison->sizes[i] - counts[i]) +
			(entry->nodes->len ? 0 : 1);

		if (!best || score > best_score ||
		    (score == best_score && !comparison->owners[i] &&
		     (comparison->owners[best->index] ||
		      comparison->sizes[i] < comparison->sizes[best->index]))) {
			best = entry;
			best_score = score;
		}
	}
	return best;
}

static struct finding *add_finding(const struct comparison *comparison, enum finding_code code,
				   const char *name, const char *fault)
{
	struct finding *finding = findings_add(comparison->findings, code, nullptr, "%s", fault);

	TEXT_SET(finding->local.name, "%s", name);
	return finding;
}

static void check_nodes(const struct comparison *comparison, const struct tree_switch *actual)
{
	const struct tree_switch *match = comparison->matches[actual->index];

	for (size_t i = 0; i < actual->nodes->len; i++) {
		const char *node = actual->nodes->pdata[i];
		const GPtrArray *listed = get_leaves(comparison->site, node);

		if (listed && g_ptr_array_find((GPtrArray *)listed, match, nullptr))
			continue;

		struct finding *finding = listed ? add_finding(comparison, FINDING_TOPOLOGY_NODE,
							       node, "is under the wrong switch")
						 : add_finding(comparison, FINDING_TOPOLOGY_MISSING,
							       node, "is not in the file");

		TEXT_SET(finding->detail, "its leaf is %s", actual->name);
		if (match)
			TEXT_ADD(finding->detail, ", so it belongs under %s (line %zu)",
				 match->name, match->line);
		if (listed)
			TEXT_ADD(finding->detail, ", not %s",
				 ((const struct tree_switch *)listed->pdata[0])->name);
	}
}

static void check_children(struct comparison *comparison, const struct tree_switch *actual)
{
	const struct tree_switch *match = comparison->matches[actual->index];

	for (size_t i = 0; match && i < actual->children->len; i++) {
		const struct tree_switch *child = actual->children->pdata[i];
		const struct tree_switch *child_match = comparison->matches[child->index];
		const GPtrArray *nodes = comparison->nodes[child->index];
		g_autofree unsigned *counts = count_by_switch(comparison, nodes);

		if (!child_match || 2 * counts[match->index] >= counts[child_match->index])
			continue;

		struct finding *finding =
			add_finding(comparison, FINDING_TOPOLOGY_SWITCH, child_match->name,
				    "is under the wrong switch");

		if (comparison->owners[match->index])
			TEXT_SET(finding->detail, "it needs a parent in common with %s (line %zu)",
				 match->name, match->line);
		else
			TEXT_SET(finding->detail, "it belongs under %s (line %zu)", match->name,
				 match->line);
		TEXT_ADD(finding->detail, ": both are cabled to %s", actual->name);
	}
}

static bool is_ancestor(const struct tree_switch *ancestor, const struct tree_switch *entry)
{
	while (entry != ancestor && entry->parents->len)
		entry = entry->parents->pdata[0];
	return entry == ancestor;
}

static void check_match_is_unique(const struct comparison *comparison,
				  const struct tree_switch *actual)
{
	const struct tree_switch *match = comparison->matches[actual->index];

	if (!match)
		return;

	const struct tree_switch *owner = comparison->owners[match->index];

	if (!owner) {
		comparison->owners[match->index] = actual;
	} else if (!is_ancestor(actual, owner)) {
		g_autofree char *members = tree_switch_format_members(actual);
		struct finding *finding =
			add_finding(comparison, FINDING_TOPOLOGY_SWITCH, match->name,
				    "joins separate parts of the fabric");

		TEXT_SET(finding->detail, "line %zu covers both %s and %s; the latter has %s",
			 match->line, owner->name, actual->name, members);
	}
}

static void report_unverified(const struct switch_tree *site, const struct switch_tree *actual,
			      struct findings *findings)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	GHashTableIter nodes;
	void *name;

	g_hash_table_iter_init(&nodes, site->leaves_by_node);
	while (g_hash_table_iter_next(&nodes, &name, nullptr))
		if (!get_leaves(actual, name))
			g_ptr_array_add(names, name);
	if (!names->len)
		return;

	g_autofree char *list = hostlist_from_names((const char *const *)names->pdata, names->len);
	struct finding *finding = findings_add(findings, FINDING_TOPOLOGY_UNVERIFIED, nullptr,
					       "%u node%s not checked", names->len,
					       names->len == 1 ? " was" : "s were");

	TEXT_SET(finding->detail, "not found on the fabric, or not in Slurm: %s", list);
}

/* Children precede their parent, so their nodes are collected already. */
static void collect_nodes(struct comparison *comparison, const struct tree_switch *actual)
{
	GPtrArray *nodes = comparison->nodes[actual->index] = g_ptr_array_new();

	for (size_t i = 0; i < actual->nodes->len; i++)
		if (get_leaves(comparison->site, actual->nodes->pdata[i]))
			g_ptr_array_add(nodes, actual->nodes->pdata[i]);
	count_nodes(comparison, nodes, comparison->sizes);
	for (size_t i = 0; i < actual->children->len; i++) {
		const struct tree_switch *child = actual->children->pdata[i];

		for (size_t k = 0; k < comparison->nodes[child->index]->len; k++)
			g_ptr_array_add(nodes, comparison->nodes[child->index]->pdata[k]);
	}
}

void switch_tree_compare(const struct switch_tree *site, const struct switch_tree *actual,
			 struct findings *findings)
{
	const size_t site_count = site->switches->len, count = actual->switches->len;
	g_autofree unsigned *sizes = xcalloc(site_count, sizeof(unsigned));
	g_autofree unsigned *visits = xcalloc(site_count, sizeof(unsigned));
	g_autofree const struct tree_switch **owners =
		xcalloc(site_count, sizeof(const struct tree_switch *));
	g_autofree const struct tree_switch **matches =
		xcalloc(count, sizeof(const struct tree_switch *));
	g_autofree GPtrArray **nodes = xcalloc(count, sizeof(GPtrArray *));
	struct comparison comparison = { site, sizes, visits, 0, nodes, matches, owners, findings };

	for (size_t i = 0; i < count; i++)
		collect_nodes(&comparison, actual->switches->pdata[i]);
	for (size_t i = 0; i < count; i++) {
		const struct tree_switch *entry = actual->switches->pdata[i];

		matches[i] = find_match(&comparison, entry);
		check_nodes(&comparison, entry);
		check_children(&comparison, entry);
		check_match_is_unique(&comparison, entry);
	}
	report_unverified(site, actual, findings);
	for (size_t i = 0; i < count; i++)
		g_ptr_array_unref(nodes[i]);
}

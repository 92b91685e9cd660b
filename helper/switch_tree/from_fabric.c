/*
 * Adds the fabric's links tier by tier. Whenever they connect several subtrees, those get a common
 * parent. So parallel spines become one switch, and no switch has a single child.
 */
#include "switch_tree/from_fabric.h"

#include "switch_tree/leaf_groups.h"

struct subnet_groups {
	const struct fabric *fabric;
	GPtrArray *groups;
	uint64_t total_mbps;
};

/* A subtree that has no parent yet, and the index of one of its fabric switches. */
struct subtree {
	struct tree_switch *root;
	uint32_t switch_index;
};

struct tree_builder {
	struct switch_tree *tree;
	const struct fabric *fabric;
	/* A disjoint-set forest over the fabric's node indexes. */
	uint32_t *sets;
	GArray *subtrees;
};

static uint32_t find_set(const struct tree_builder *builder, uint32_t index)
{
	uint32_t *sets = builder->sets;

	while (sets[index] != index)
		index = sets[index] = sets[sets[index]];
	return index;
}

/* The representative is the set's first switch in its highest tier, which names the parent. */
static void merge_sets(const struct tree_builder *builder, uint32_t first, uint32_t second)
{
	const uint32_t a = find_set(builder, first), b = find_set(builder, second);
	struct fabric_node *const *nodes = builder->fabric->nodes;

	if (nodes[a]->tier != nodes[b]->tier ? nodes[a]->tier > nodes[b]->tier : a < b)
		builder->sets[b] = a;
	else
		builder->sets[a] = b;
}

/* Slurm parses switch names as hostlists, and topology.conf has no escapes. */
static struct tree_switch *add_switch(struct switch_tree *tree, const char *fabric_name)
{
	g_autofree char *base = g_strcanon(g_strndup(fabric_name, NAME_SIZE - sizeof("-12345")),
					   G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.", '_');
	char name[NAME_SIZE];

	TEXT_SET(name, "%s", base);
	for (unsigned number = 2; g_hash_table_contains(tree->by_name, name); number++)
		TEXT_SET(name, "%s-%u", base, number);
	return switch_tree_get_switch(tree, name);
}

static void add_leaf_group(struct tree_builder *builder, const struct leaf_group *group)
{
	const struct fabric_node *first = group->leaves->pdata[0];
	struct subtree subtree = { nullptr, first->index };

	for (size_t i = 0; i < group->nodes->len; i++) {
		if (g_hash_table_contains(builder->tree->leaves_by_node, group->nodes->pdata[i]))
			continue;
		if (!subtree.root)
			subtree.root = add_switch(builder->tree, first->name);
		switch_tree_add_node(builder->tree, subtree.root, group->nodes->pdata[i]);
	}
	if (subtree.root)
		g_array_append_val(builder->subtrees, subtree);
	for (size_t i = 1; i < group->leaves->len; i++)
		merge_sets(builder, first->index,
			   ((const struct fabric_node *)group->leaves->pdata[i])->index);
}

/* Gives the subtrees in each set a new parent, if there are several. */
static void join_subtrees(struct tree_builder *builder)
{
	g_autoptr(GArray) children = g_steal_pointer(&builder->subtrees);
	g_autofree unsigned *counts = xcalloc(builder->fabric->node_count, sizeof(unsigned));
	g_autofree struct tree_switch **parents =
		xcalloc(builder->fabric->node_count, sizeof(struct tree_switch *));

	builder->subtrees = g_array_new(false, false, sizeof(struct subtree));
	for (size_t i = 0; i < children->len; i++)
		counts[find_set(builder,
				g_array_index(children, struct subtree, i).switch_index)]++;
	for (size_t i = 0; i < children->len; i++) {
		const struct subtree *child = &g_array_index(children, struct subtree, i);
		const uint32_t set = find_set(builder, child->switch_index);

		if (counts[set] == 1) {
			g_array_append_vals(builder->subtrees, child, 1);
			continue;
		}
		if (!parents[set]) {
			parents[set] = add_switch(builder->tree, builder->fabric->nodes[set]->name);
			g_array_append_vals(builder->subtrees,
					    (&(struct subtree){ parents[set], set }), 1);
		}
		tree_switch_add_child(parents[set], child->root);
	}
}

static void add_links(struct tree_builder *builder, unsigned tier, unsigned peer_tier)
{
	const struct fabric *fabric = builder->fabric;

	for (size_t i = 0; i < fabric->node_count && is_switch(fabric->nodes[i]); i++) {
		const struct fabric_node *node = fabric->nodes[i];

		for (unsigned number = 1; node->tier == tier && number <= node->port_count;
		     number++) {
			const struct fabric_node *peer = port_get_peer_switch(&node->ports[number]);

			if (peer && peer->tier == peer_tier)
				merge_sets(builder, node->index, peer->index);
		}
	}
	join_subtrees(builder);
}

static void add_subnet(struct switch_tree *tree, const struct subnet_groups *subnet)
{
	const struct fabric *fabric = subnet->fabric;
	g_autofree uint32_t *sets = xcalloc(fabric->node_count, sizeof(uint32_t));
	struct tree_builder builder = { tree, fabric, sets,
					g_array_new(false, false, sizeof(struct subtree)) };
	unsigned top_tier = 0;

	for (uint32_t i = 0; i < fabric->node_count; i++) {
		sets[i] = i;
		top_tier = MAX(top_tier, fabric->nodes[i]->tier);
	}
	for (size_t i = 0; i < subnet->groups->len; i++)
		add_leaf_group(&builder, subnet->groups->pdata[i]);
	/* Links within a tier are a level of their own, as between the groups of a dragonfly+. */
	for (unsigned tier = 1; tier <= top_tier; tier++) {
		add_links(&builder, tier, tier);
		add_links(&builder, tier, tier + 1);
	}
	g_array_unref(builder.subtrees);
}

static bool is_mostly_placed(const struct switch_tree *tree, const GPtrArray *groups)
{
	size_t node_count = 0, placed_count = 0;

	for (size_t i = 0; i < groups->len; i++) {
		const GPtrArray *nodes = ((const struct leaf_group *)groups->pdata[i])->nodes;

		node_count += nodes->len;
		for (size_t k = 0; k < nodes->len; k++)
			placed_count += g_hash_table_contains(tree->leaves_by_node, nodes->pdata[k])
						? 1
						: 0;
	}
	return 2 * placed_count >= node_count;
}

static int compare_bandwidths(const void *first, const void *second)
{
	const struct subnet_groups *a = first, *b = second;

	return (a->total_mbps < b->total_mbps) - (a->total_mbps > b->total_mbps);
}

struct switch_tree *switch_tree_from_fabrics(const GPtrArray *fabrics,
					     const struct node_index *index)
{
	g_autoptr(GArray) subnets = g_array_new(false, false, sizeof(struct subnet_groups));
	struct switch_tree *tree = switch_tree_new();

	for (size_t i = 0; i < fabrics->len; i++) {
		struct subnet_groups subnet = { fabrics->pdata[i] };

		subnet.groups = find_leaf_groups(subnet.fabric, index, &subnet.total_mbps);
		g_array_append_val(subnets, subnet);
	}
	g_array_sort(subnets, compare_bandwidths);
	for (size_t i = 0; i < subnets->len; i++) {
		const struct subnet_groups *subnet =
			&g_array_index(subnets, struct subnet_groups, i);

		if (!is_mostly_placed(tree, subnet->groups))
			add_subnet(tree, subnet);
		g_ptr_array_unref(subnet->groups);
	}
	return tree;
}

const struct tree_switch *switch_tree_add_unconnected(struct switch_tree *tree,
						      const struct node_index *index)
{
	struct tree_switch *leaf = nullptr;

	for (size_t i = 0; i < index->nodes.count; i++) {
		const char *name = index->nodes.items[i].name;

		if (g_hash_table_contains(tree->leaves_by_node, name))
			continue;
		if (!leaf)
			leaf = add_switch(tree, "unconnected");
		switch_tree_add_node(tree, leaf, name);
	}
	return leaf;
}

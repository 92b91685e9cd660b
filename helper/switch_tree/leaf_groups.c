#include "switch_tree/leaf_groups.h"

struct node_link {
	struct fabric_node *leaf;
	/* Zero if the link is down. */
	uint32_t rate_mbps;
};

static void free_group(void *data)
{
	struct leaf_group *group = data;

	g_ptr_array_unref(group->leaves);
	g_ptr_array_unref(group->nodes);
	g_free(group);
}

/* A stored sweep still knows the port of a node that is powered off. */
static const char *get_host_description(const struct fabric_port *port)
{
	if (port->peer)
		return is_host(port->peer->node) ? port->peer->node->description : "";
	return port->previous_peer.guid && !port->previous_peer.is_switch ? port->previous_peer.name
									  : "";
}

/* Returns a table from struct node_status to a GArray of struct node_link, in leaf order. */
static GHashTable *find_node_links(const struct fabric *fabric, const struct node_index *index,
				   uint64_t *total_mbps)
{
	GHashTable *by_node =
		g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_array_unref);

	FOR_EACH_PORT (port, fabric) {
		const struct node_status *node =
			node_index_find_by_description(index, get_host_description(port));

		if (!node || !is_switch(port->node))
			continue;

		const struct node_link link = { port->node,
						port->peer ? link_rate_to_mbps(port->link.rate)
							   : 0 };
		GArray *links = g_hash_table_lookup(by_node, node);

		if (!links) {
			links = g_array_new(false, false, sizeof(link));
			g_hash_table_insert(by_node, (void *)node, links);
		}
		g_array_append_val(links, link);
		*total_mbps += link.rate_mbps;
	}
	return by_node;
}

/* Returns the link rate that carries most of the node's bandwidth. */
static uint32_t find_main_rate(const GArray *links)
{
	g_autoptr(GHashTable) counts = g_hash_table_new(nullptr, nullptr);
	uint64_t best_sum_mbps = 0;
	uint32_t best_mbps = 0;

	for (size_t i = 0; i < links->len; i++) {
		const uint32_t mbps = g_array_index(links, struct node_link, i).rate_mbps;
		const unsigned count =
			GPOINTER_TO_UINT(g_hash_table_lookup(counts, GUINT_TO_POINTER(mbps))) + 1;

		g_hash_table_insert(counts, GUINT_TO_POINTER(mbps), GUINT_TO_POINTER(count));
		if ((uint64_t)count * mbps > best_sum_mbps) {
			best_sum_mbps = (uint64_t)count * mbps;
			best_mbps = mbps;
		}
	}
	return best_mbps;
}

/* Links of another rate are left out: on a shared subnet they usually lead to storage leaves. */
static GPtrArray *get_main_leaves(const GArray *links)
{
	const uint32_t main_mbps = find_main_rate(links);
	GPtrArray *leaves = g_ptr_array_new();

	for (size_t i = 0; i < links->len; i++) {
		const struct node_link *link = &g_array_index(links, struct node_link, i);

		if (link->rate_mbps == main_mbps &&
		    (!leaves->len || leaves->pdata[leaves->len - 1] != link->leaf))
			g_ptr_array_add(leaves, link->leaf);
	}
	return leaves;
}

static GBytes *make_key(const GPtrArray *leaves)
{
	return g_bytes_new(leaves->pdata, leaves->len * sizeof(void *));
}

/* One group for each distinct set of leaves. The array does not own the groups. */
static GPtrArray *group_identical_nodes(const struct node_index *index, GHashTable *links_by_node)
{
	g_autoptr(GHashTable) by_leaves = g_hash_table_new_full(
		g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, nullptr);
	GPtrArray *groups = g_ptr_array_new();

	for (size_t i = 0; i < index->nodes.count; i++) {
		const struct node_status *node = &index->nodes.items[i];
		const GArray *links = g_hash_table_lookup(links_by_node, node);

		if (!links)
			continue;

		g_autoptr(GPtrArray) leaves = get_main_leaves(links);
		g_autoptr(GBytes) key = make_key(leaves);
		struct leaf_group *group = g_hash_table_lookup(by_leaves, key);

		if (!group) {
			group = g_new(struct leaf_group, 1);
			*group = (struct leaf_group){ g_steal_pointer(&leaves), g_ptr_array_new() };
			g_ptr_array_add(groups, group);
			g_hash_table_insert(by_leaves, g_steal_pointer(&key), group);
		}
		g_ptr_array_add(group->nodes, (char *)node->name);
	}
	return groups;
}

static int compare_link_counts(const void *first, const void *second)
{
	const struct leaf_group *a = *(void *const *)first, *b = *(void *const *)second;

	return (int)(b->leaves->len * b->nodes->len) - (int)(a->leaves->len * a->nodes->len);
}

static int compare_first_leaves(const void *first, const void *second)
{
	const struct leaf_group *a = *(void *const *)first, *b = *(void *const *)second;
	const struct fabric_node *leaf_a = a->leaves->pdata[0], *leaf_b = b->leaves->pdata[0];

	return (int)leaf_a->index - (int)leaf_b->index;
}

/* `owners` has, for each switch, the first group that it is a leaf of. */
static struct leaf_group *find_majority_owner(struct leaf_group *const *owners,
					      const struct leaf_group *group)
{
	for (size_t i = 0; i < group->leaves->len; i++) {
		const struct fabric_node *leaf = group->leaves->pdata[i];
		struct leaf_group *owner = owners[leaf->index];
		size_t shared_count = 0;

		for (size_t k = 0; owner && k < group->leaves->len; k++)
			shared_count +=
				g_ptr_array_find(owner->leaves, group->leaves->pdata[k], nullptr)
					? 1
					: 0;
		if (2 * shared_count > group->leaves->len)
			return owner;
	}
	return nullptr;
}

GPtrArray *find_leaf_groups(const struct fabric *fabric, const struct node_index *index,
			    uint64_t *total_mbps)
{
	*total_mbps = 0;

	g_autoptr(GHashTable) links_by_node = find_node_links(fabric, index, total_mbps);
	g_autoptr(GPtrArray) candidates = group_identical_nodes(index, links_by_node);
	g_autofree struct leaf_group **owners =
		xcalloc(fabric->node_count + 1, sizeof(struct leaf_group *));
	GPtrArray *groups = g_ptr_array_new_with_free_func(free_group);

	/* The largest first, so that they absorb the exceptions. */
	g_ptr_array_sort(candidates, compare_link_counts);
	for (size_t i = 0; i < candidates->len; i++) {
		struct leaf_group *group = candidates->pdata[i];
		struct leaf_group *owner = find_majority_owner(owners, group);

		if (owner) {
			for (size_t k = 0; k < group->nodes->len; k++)
				g_ptr_array_add(owner->nodes, group->nodes->pdata[k]);
			free_group(group);
			continue;
		}
		g_ptr_array_add(groups, group);
		for (size_t k = 0; k < group->leaves->len; k++) {
			const struct fabric_node *leaf = group->leaves->pdata[k];

			if (!owners[leaf->index])
				owners[leaf->index] = group;
		}
	}
	g_ptr_array_sort(groups, compare_first_leaves);
	return groups;
}

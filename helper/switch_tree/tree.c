#include "switch_tree/tree.h"

#include "util/hostlist.h"

static void free_switch(void *data)
{
	struct tree_switch *entry = data;

	g_ptr_array_unref(entry->nodes);
	g_ptr_array_unref(entry->children);
	g_ptr_array_unref(entry->parents);
	g_free(entry);
}

struct switch_tree *switch_tree_new(void)
{
	struct switch_tree *tree = g_new0(struct switch_tree, 1);

	tree->switches = g_ptr_array_new_with_free_func(free_switch);
	tree->by_name = g_hash_table_new(g_str_hash, g_str_equal);
	tree->leaves_by_node = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr,
						     (GDestroyNotify)g_ptr_array_unref);
	tree->strings = g_string_chunk_new(4096);
	return tree;
}

void switch_tree_free(struct switch_tree *tree)
{
	if (!tree)
		return;
	g_ptr_array_unref(tree->switches);
	g_hash_table_destroy(tree->by_name);
	g_hash_table_destroy(tree->leaves_by_node);
	g_string_chunk_free(tree->strings);
	g_free(tree);
}

struct tree_switch *switch_tree_get_switch(struct switch_tree *tree, const char *name)
{
	struct tree_switch *entry = g_hash_table_lookup(tree->by_name, name);

	if (entry)
		return entry;

	char *copy = g_string_chunk_insert(tree->strings, name);

	entry = g_new(struct tree_switch, 1);
	*entry = (struct tree_switch){ copy, tree->switches->len, g_ptr_array_new(),
				       g_ptr_array_new(), g_ptr_array_new() };
	g_ptr_array_add(tree->switches, entry);
	g_hash_table_insert(tree->by_name, copy, entry);
	return entry;
}

void switch_tree_add_node(struct switch_tree *tree, struct tree_switch *leaf, const char *node)
{
	char *name = g_string_chunk_insert_const(tree->strings, node);
	GPtrArray *leaves = g_hash_table_lookup(tree->leaves_by_node, name);

	if (!leaves) {
		leaves = g_ptr_array_new();
		g_hash_table_insert(tree->leaves_by_node, name, leaves);
	}
	g_ptr_array_add(leaves, leaf);
	g_ptr_array_add(leaf->nodes, name);
}

void tree_switch_add_child(struct tree_switch *parent, struct tree_switch *child)
{
	g_ptr_array_add(parent->children, child);
	g_ptr_array_add(child->parents, parent);
}

char *tree_switch_format_members(const struct tree_switch *entry)
{
	g_autofree const char **names = xcalloc(entry->children->len + 1, sizeof(char *));

	if (entry->nodes->len)
		return hostlist_from_names((const char *const *)entry->nodes->pdata,
					   entry->nodes->len);
	for (size_t i = 0; i < entry->children->len; i++)
		names[i] = ((const struct tree_switch *)entry->children->pdata[i])->name;
	return hostlist_from_names(names, entry->children->len);
}

#include "slurm/node_index.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

struct node_tables {
	GHashTable *by_name;
	/* These have keys in lower case, and null for a key that several nodes share. */
	GHashTable *by_host;
	GHashTable *by_folded_name;
	GHashTable *by_first_label;
};

static char *fold_prefix(const char *text, const char *ends)
{
	return g_ascii_strdown(text, (gssize)strcspn(text, ends));
}

static GHashTable *create_folded_table(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
}

static void add_entry(GHashTable *table, char *key, struct node_status *node)
{
	g_hash_table_insert(table, key, g_hash_table_contains(table, key) ? nullptr : node);
}

struct node_index *node_index_new(struct node_list nodes)
{
	struct node_index *index = xcalloc(1, sizeof(*index));
	struct node_tables *tables = xcalloc(1, sizeof(*tables));

	*tables = (struct node_tables){ g_hash_table_new(g_str_hash, g_str_equal),
					create_folded_table(), create_folded_table(),
					create_folded_table() };
	for (size_t i = 0; i < nodes.count; i++) {
		struct node_status *node = &nodes.items[i];

		g_hash_table_insert(tables->by_name, (gpointer)node->name, node);
		add_entry(tables->by_host, fold_prefix(node->host, ""), node);
		add_entry(tables->by_folded_name, fold_prefix(node->name, ""), node);
		add_entry(tables->by_first_label, fold_prefix(node->host, "."), node);
	}
	*index = (struct node_index){ nodes, tables };
	return index;
}

struct node_index *node_index_read(int64_t deadline_ms, struct error *error)
{
	struct node_list nodes;

	return nodes_read_all(NODES_PLAIN, deadline_ms, &nodes, error) ? node_index_new(nodes)
								       : nullptr;
}

void node_index_free(struct node_index *index)
{
	g_hash_table_destroy(index->tables->by_name);
	g_hash_table_destroy(index->tables->by_host);
	g_hash_table_destroy(index->tables->by_folded_name);
	g_hash_table_destroy(index->tables->by_first_label);
	node_list_free(&index->nodes);
	free(index->tables);
	free(index);
}

const struct node_status *node_index_find_by_name(const struct node_index *index, const char *name)
{
	return g_hash_table_lookup(index->tables->by_name, name);
}

const struct node_status *node_index_find_by_description(const struct node_index *index,
							 const char *description)
{
	const struct node_tables *tables = index->tables;
	g_autofree char *word = fold_prefix(description, " \t");
	g_autofree char *label = fold_prefix(word, ".");
	const struct {
		GHashTable *table;
		const char *key;
	} tries[] = {
		{ tables->by_host, word },         { tables->by_host, label },
		{ tables->by_first_label, word },  { tables->by_folded_name, word },
		{ tables->by_folded_name, label },
	};

	for (size_t i = 0; word[0] && i < ARRAY_SIZE(tries); i++) {
		const struct node_status *node = g_hash_table_lookup(tries[i].table, tries[i].key);

		if (node)
			return node;
	}
	return nullptr;
}

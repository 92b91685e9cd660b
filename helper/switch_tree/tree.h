/* The switch hierarchy of Slurm's topology/tree plugin. */
#ifndef IBGATE_SWITCH_TREE_TREE_H
#define IBGATE_SWITCH_TREE_TREE_H

#include <glib.h>

struct tree_switch {
	const char *name;
	/* Index in switch_tree.switches. */
	unsigned index;
	/* A leaf has node names, and any other switch has child switches. */
	GPtrArray *nodes;
	GPtrArray *children;
	/* A site's file may list a switch under several. */
	GPtrArray *parents;
	/* For a tree read from a file: the line that defines the switch, or zero if none does. */
	size_t line;
};

struct switch_tree {
	/* In a generated tree, children precede their parent. */
	GPtrArray *switches;
	GHashTable *by_name;
	/* Node name to a GPtrArray of the leaves that list it. */
	GHashTable *leaves_by_node;
	GStringChunk *strings;
};

struct switch_tree *switch_tree_new(void);
/* Accepts null. */
void switch_tree_free(struct switch_tree *tree);

/* Returns the switch called `name`, and adds it if there is none. Copies `name`. */
struct tree_switch *switch_tree_get_switch(struct switch_tree *tree, const char *name);
/* Copies `node`. */
void switch_tree_add_node(struct switch_tree *tree, struct tree_switch *leaf, const char *node);
void tree_switch_add_child(struct tree_switch *parent, struct tree_switch *child);

/* Returns the switch's nodes or child switches as a hostlist, to free with free(). */
char *tree_switch_format_members(const struct tree_switch *entry);

#endif

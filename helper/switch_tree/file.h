/* Slurm's topology.conf and topology.yaml. */
#ifndef IBGATE_SWITCH_TREE_FILE_H
#define IBGATE_SWITCH_TREE_FILE_H

#include <jansson.h>
#include <stdio.h>

#include "switch_tree/tree.h"
#include "util/error.h"

void switch_tree_print_conf(FILE *out, const struct switch_tree *tree);
void switch_tree_print_yaml(FILE *out, const struct switch_tree *tree);
/* An array of { name, nodes, children }, where one of the two hostlists is null. */
json_t *switch_tree_to_json(const struct switch_tree *tree);

/*
 * Reads either format, told apart by content; "-" is standard input. Of several trees in a
 * topology.yaml, it reads the cluster's default, or else the first. Returns null on error, with
 * "FILE:LINE: cause".
 */
struct switch_tree *switch_tree_read_file(const char *path, struct error *error);

#endif

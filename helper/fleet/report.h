/* The fleet report as text, JSON and CSV. */
#ifndef IBGATE_FLEET_REPORT_H
#define IBGATE_FLEET_REPORT_H

#include <stdio.h>

#include "fleet/groups.h"

/* Prints the nodes that have findings, in groups. */
void fleet_print_attention(FILE *out, const struct fleet *fleet);
/* These print every node. */
void fleet_print_all(FILE *out, const struct fleet *fleet);
void fleet_print_json(FILE *out, const struct fleet *fleet);
void fleet_print_csv(FILE *out, const struct fleet *fleet);

/* For a dry run: prints the nodes whose verdict would change, and those that would be drained. */
void fleet_print_changes(FILE *out, const struct fleet *fleet);

/* The tables of the text report. The first omits rows beyond a limit, and prints their count. */
void print_group_table(FILE *out, const struct fleet *fleet, const struct groups *groups);
void print_node_table(FILE *out, const struct fleet *fleet);

#endif

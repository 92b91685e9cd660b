/* The cable list as a table, as CSV and as JSON. */
#ifndef IBGATE_CABLES_OUTPUT_H
#define IBGATE_CABLES_OUTPUT_H

#include <jansson.h>
#include <stdio.h>

#include "cables/list.h"

/* Prints the rows, their next steps, the other findings and a summary. */
void cable_list_print_text(FILE *out, const struct cable_list *list);
/* Prints a header and the rows. */
void cable_list_print_csv(FILE *out, const struct cable_list *list);
/* Returns a new reference. */
json_t *cable_list_to_json(const struct cable_list *list, int64_t wall_time_s);

#endif

/* Renders one node's ports and findings as text or JSON. */
#ifndef IBGATE_GATE_REPORT_REPORT_TEXT_H
#define IBGATE_GATE_REPORT_REPORT_TEXT_H

#include <jansson.h>
#include <stdio.h>

#include "node/rules/evaluate.h"

/* Prints the verdict, a table of the ports, and each finding with its next step. */
void node_report_print(FILE *out, const struct evaluation *evaluation);
/* Both return a new reference. The report also has every value that was read. */
json_t *node_report_to_json(const char *command, const struct evaluation *evaluation);
json_t *port_totals_to_json(const struct port_totals *totals);

#endif

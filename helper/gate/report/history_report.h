/* The output of `ibgate history`: drain status, per-port counts and events. */
#ifndef IBGATE_GATE_REPORT_HISTORY_REPORT_H
#define IBGATE_GATE_REPORT_HISTORY_REPORT_H

#include <stdio.h>

#include "config/config.h"
#include "state/node_state.h"

struct history_report {
	const char *node;
	const struct node_state *state;
	const struct config *config;
	struct clock_reading now;
};

void history_report_print(FILE *out, const struct history_report *report);
/* The caller owns the result. */
json_t *history_report_to_json(const struct history_report *report);

#endif

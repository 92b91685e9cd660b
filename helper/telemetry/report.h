/* A cable report as text, JSON and Prometheus metrics. */
#ifndef IBGATE_TELEMETRY_REPORT_H
#define IBGATE_TELEMETRY_REPORT_H

#include <jansson.h>
#include <stdio.h>

#include "telemetry/cables.h"

/* Long lists are truncated unless `all` is set. */
void cable_report_print(FILE *out, const struct port_table *table,
			const struct cable_report *report, bool all);
json_t *cable_report_to_json(const struct port_table *table, const struct cable_report *report,
			     int64_t wall_s);
bool cable_report_write_metrics(const char *path, const struct cable_report *report, int64_t wall_s,
				struct error *error);

#endif

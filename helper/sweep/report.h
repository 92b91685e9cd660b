/* Sweep reports. A sweep without subnets reports only its trends. */
#ifndef IBGATE_SWEEP_REPORT_H
#define IBGATE_SWEEP_REPORT_H

#include "sweep/sweep.h"

void sweep_print(FILE *out, const struct sweep *sweep);
void trends_print(FILE *out, const struct sweep *sweep);
json_t *sweep_to_json(const struct sweep *sweep);
bool sweep_write_metrics(const struct sweep *sweep, const char *path, struct error *error);
/* Atomically replaces `path` with a self-contained page. */
bool sweep_write_html(const struct sweep *sweep, const char *path, struct error *error);

/* "48 switches, 1,000 adapters, 2,024 links" */
struct finding_text format_fabric_counts(const struct fabric *fabric);
/* "failed: 2 failures, 1 warning" */
struct finding_text format_sweep_verdict(const struct sweep *sweep);

/* Calls `visitor` for each row of the subnet's summary: SMs, counters, routes and baseline. */
typedef void summary_visitor(void *context, const char *title, const char *text);
void subnet_visit_summary(const struct sweep *sweep, const struct subnet *subnet,
			  summary_visitor *visitor, void *context);

#endif

/* The formats of 'ibgate report'. Text and HTML show the top rows; JSON and CSV have all. */
#ifndef IBGATE_REPORT_OUTPUT_H
#define IBGATE_REPORT_OUTPUT_H

#include <jansson.h>
#include <stdio.h>

#include "report/report.h"

void report_print_text(FILE *out, const struct report *report);
/* Atomically replaces `path`. */
bool report_write_html(const struct report *report, const char *path, struct error *error);

/* Adds the report's members to the object `json`. */
void report_add_to_json(json_t *json, const struct report *report);
void report_print_drains_csv(FILE *out, const struct report *report);
void report_print_jobs_csv(FILE *out, const struct report *report);

#endif

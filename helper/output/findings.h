/* Findings as text and as JSON. Each json_t result is a new reference. */
#ifndef IBGATE_OUTPUT_FINDINGS_H
#define IBGATE_OUTPUT_FINDINGS_H

#include <jansson.h>
#include <stdio.h>

#include "findings/finding.h"

/* Raised only when a member is removed or changes its meaning. */
constexpr int JSON_SCHEMA = 1;

/*
 * Prints `findings` in order. Consecutive findings with one code share a next step, and those
 * beyond `max_per_code`, unless it is 0, are only counted.
 */
void findings_print(FILE *out, const struct findings *findings, size_t max_per_code);

/* Its name and port; null if unknown. */
json_t *json_from_link_end(const struct link_end *end);
json_t *json_from_finding(const struct finding *finding);
/* The members that all --json output has: schema, command, time, verdict and findings. */
json_t *report_create_json(const char *command, int64_t wall_time_s,
			   const struct findings *findings);
/* Prints `report` and releases the reference. */
void report_print_json(FILE *out, json_t *report);

/* A sanitized string; null for null or "", since unknown is not empty. */
json_t *json_from_text(const char *text);
/* A number; null if not known. */
json_t *json_from_count(bool known, uint64_t count);
/* Each is null for 0, which stands for unknown. */
json_t *json_from_time(int64_t wall_time_s);
json_t *json_from_guid(uint64_t guid);

#endif

/* Evaluates synthetic input as 'ibgate quality' does. */
#ifndef IBGATE_SUPPORT_TELEMETRY_FIXTURE_H
#define IBGATE_SUPPORT_TELEMETRY_FIXTURE_H

#include "telemetry/cables.h"

struct telemetry_result {
	struct config config;
	struct port_table table;
	struct cable_report report;
	/* "failure quality.power a/1>b/2; note ..." */
	char summary[2048];
};

/* The result is valid until the next call. The file name is "sample". */
const struct telemetry_result *evaluate_bytes(const char *bytes, size_t size);
const struct telemetry_result *evaluate_text(const char *text);
/* For a test case's teardown. */
void free_telemetry_result(void);

#endif

/* A verdict as one line with performance data, as Nagios and Icinga read it. */
#ifndef IBGATE_GATE_REPORT_REPORT_NAGIOS_H
#define IBGATE_GATE_REPORT_REPORT_NAGIOS_H

#include <stdio.h>

#include "node/rules/evaluate.h"
#include "util/error.h"

void nagios_print_status(FILE *out, const struct evaluation *evaluation);
/* Prints `error` as the status line, since Nagios ignores stderr. Returns VERDICT_UNKNOWN. */
int nagios_print_error(FILE *out, const struct error *error);

#endif

/* Generates a [profile] section from a node's current state. */
#ifndef IBGATE_GATE_REPORT_PROFILE_WRITER_H
#define IBGATE_GATE_REPORT_PROFILE_WRITER_H

#include "node/rules/evaluate.h"

/* Whether the generated profile requires `port`, which is in the evaluated snapshot. */
bool profile_includes_port(const struct evaluation *evaluation, const struct port *port);
/*
 * Adds to `devices` each port that the evaluation checked, and each Active Ethernet port of a
 * physical function, which `ignore` may still exclude. Returns whether there was such a port.
 */
bool profile_select_roce_ports(const struct evaluation *evaluation, struct string_list *devices);
/* Returns the section, with comments on the excluded ports. The caller frees it. */
char *profile_format_section(const struct evaluation *evaluation);

#endif

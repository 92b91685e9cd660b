/* Fabric checks. They do no I/O and read no clock. */
#ifndef IBGATE_SWEEP_RULES_RULES_H
#define IBGATE_SWEEP_RULES_RULES_H

#include "config/config.h"
#include "sweep/history/interval.h"
#include "topology/baseline_map.h"
#include "util/units.h"

struct fabric_rule_input {
	const struct fabric *fabric;
	/* Either may be null. */
	const struct fabric *previous;
	const struct baseline_map *baseline;
	const struct periods *periods;
	/* The interval of the counter deltas, or zero on a first reading. */
	int64_t delta_interval_s;
	/* Whether LFTs and port tables were queried. */
	bool is_full;
	const struct config *config;
};

typedef void fabric_rule(const struct fabric_rule_input *input, struct findings *findings);

/* Runs the checks in rules.def, and appends their findings. */
fabric_rule fabric_evaluate;

#define RULE(name, needs) fabric_rule check_##name;
#include "sweep/rules/rules.def"
#undef RULE

/* Sorts by severity, with findings of one code adjacent and otherwise in stable order. */
void findings_group(struct findings *findings);
/* Whether every node responded and no GUID is duplicated, as a baseline requires. */
bool fabric_is_complete(const struct fabric *fabric);

/* As findings_add(), for a finding about `port` and its current or previous peer. */
[[gnu::format(printf, 4, 5)]]
struct finding *report_port(struct findings *findings, enum finding_code code,
			    const struct fabric_port *port, const char *fault_format, ...);

/* Ports that share one finding. Initialize to zero. */
struct port_list {
	const struct fabric_port *first;
	size_t count;
	/* "leaf01 port 3, leaf02 port 3", for as many as fit in a finding. */
	char text[140];
	size_t named;
};

void port_list_add(struct port_list *list, const struct fabric_port *port);
/* "leaf01 port 3, leaf02 port 3 and 30 more" */
struct finding_text format_port_list(const struct port_list *list);
/* Adds a "`what` not read" finding with the count and names, unless `list` is empty. */
void report_unread(struct findings *findings, const struct port_list *list, const char *what,
		   const char *singular, const char *plural);
/* As report_unread(), with the severity of a note, for a list of switches. */
void note_unread_switches(struct findings *findings, const struct port_list *list,
			  const char *what);

#endif

/* The status of many nodes: each source fills it, and each report renders it. */
#ifndef IBGATE_FLEET_FLEET_H
#define IBGATE_FLEET_FLEET_H

#include <glib.h>

#include "node/rules/evaluate.h"

enum fleet_source {
	SOURCE_CONTROLLER,
	SOURCE_LIVE,
	SOURCE_FILE,
};

/* A compact finding. Its strings are interned in fleet.strings, so compare their addresses. */
struct fleet_finding {
	enum finding_code code;
	enum severity severity;
	const char *where;
	const char *fault;
	const char *override;
	const char *peer_name;
	uint8_t peer_port;
	/* The peer switch is down or isolated. Set by fleet_mark_switch_faults(). */
	bool is_switch_fault;
};

struct fleet_node {
	const char *name;
	/* The verdict of findings[0]. */
	enum verdict verdict;
	bool has_totals;
	struct port_totals totals;
	/* Unix times of the verdict's start and of the last report; 0 if unknown. */
	int64_t since_s;
	int64_t reported_s;
	/* Slurm has the gate's drain. */
	bool drained;
	bool has_mode;
	bool log_mode;
	/* Worst first. */
	struct fleet_finding *findings;
	size_t finding_count;
	/* Findings that did not fit in the node's summary. */
	uint32_t omitted_count;
	/* In a dry run: its verdict under the installed configuration. */
	enum verdict current_verdict;
	/* Interned; equal for nodes that should have equal port counts. Null if a count is
	 * configured. */
	const char *hardware_class;
};

struct fleet {
	enum fleet_source source;
	int64_t now_s;
	/* Whether the controller responded. */
	bool has_drain_status;
	/* The verdicts are those under a configuration that is not installed. */
	bool is_dry_run;
	struct fleet_node *nodes;
	size_t count;
	GStringChunk *strings;
	/* Lines of a --from file that could not be used. */
	struct findings input_errors;
};

struct fleet_totals {
	size_t by_verdict[VERDICT_UNKNOWN + 1];
	size_t unreachable;
	size_t with_down;
	size_t with_degraded;
	size_t drained;
	size_t capped;
	enum verdict verdict;
};

void fleet_init(struct fleet *fleet, enum fleet_source source, int64_t now_s);
void fleet_free(struct fleet *fleet);

/* Copies name. The result is valid until the next node is added. */
struct fleet_node *fleet_add_node(struct fleet *fleet, const char *name);
void fleet_add_finding(struct fleet *fleet, struct fleet_node *node, const struct finding *finding);
/* Like fleet_add_finding(), with the code as text. An unknown code becomes fleet.newer. */
void fleet_add_reported(struct fleet *fleet, struct fleet_node *node, const char *code,
			struct finding *finding);
/* Adds a finding for the whole node, with the default severity of code. */
[[gnu::format(printf, 4, 5)]]
void fleet_add_fault(struct fleet *fleet, struct fleet_node *node, enum finding_code code,
		     const char *fault_format, ...);
/* Sorts the nodes by name, with n2 before n10. */
void fleet_sort(struct fleet *fleet);

struct finding fleet_finding_expand(const struct fleet_finding *finding);
struct fleet_totals fleet_get_totals(const struct fleet *fleet);

#endif

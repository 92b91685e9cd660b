/* Private to node/rules. To add a rule, write check_NAME() and give it a row in rules.def. */
#ifndef IBGATE_NODE_RULES_RULE_H
#define IBGATE_NODE_RULES_RULE_H

#include <sys/param.h>

#include "node/history/history.h"
#include "node/rules/evaluate.h"

/* Why a Down port does not fail. */
enum exemption {
	EXEMPTION_NONE,
	EXEMPTION_UNCABLED,
	EXEMPTION_ACCEPTED,
	/* The profile's port count is reached without this one. */
	EXEMPTION_SPARE,
};

/* A checked port of a working adapter. */
struct port_context {
	const struct port *port;
	const struct adapter *adapter;
	/* Null if the port has no history. */
	const struct port_record *record;
	struct port_result *result;
	enum exemption exemption;
	/* From this snapshot, or from the last one that queried it. */
	enum read_status peer_reading;
	enum read_status peer_counters_reading;
	enum read_status sm_reading;
	/* The node's profile, with the values of this port's groups. */
	struct profile profile;
	/* For findings_add(). */
	struct finding finding_template;
};

struct rule_context {
	const struct evaluation_input *input;
	struct evaluation *evaluation;
	struct findings *findings;
	struct port_context *ports;
	size_t port_count;
	/* Each port that the count is short by has a finding of its own. */
	bool missing_ports_are_identified;
};

typedef void node_rule(struct rule_context *context);
typedef void port_rule(struct rule_context *context, const struct port_context *port_context);
/* Runs once for each adapter that has a port_context. */
typedef void adapter_rule(struct rule_context *context, const struct adapter *adapter,
			  const struct finding *finding_template);

/* Not in rules.def, since every other rule depends on it. */
node_rule check_presence;
#define RULE(scope, name) scope##_rule check_##name;
#include "node/rules/rules.def"
#undef RULE

/* Whether a missing or inactive port may still be starting. `record` may be null. */
bool is_within_boot_grace(const struct rule_context *context, const struct port_record *record);
/* Whether the two PCI functions belong to one HCA. */
bool is_same_hca(const struct adapter *a, const struct adapter *b);

/* Returns the node's profile with the values of the port groups that match a port or an HCA. */
struct profile get_port_profile(const struct rule_context *context, const char *name);
/* Applies `warn` and the silences to the findings from index `first` on. */
void apply_overrides(struct rule_context *context, size_t first);
/* For evaluation.last_link_down_time_s. */
int64_t get_last_link_down_time_s(const struct evaluation_input *input);

#endif

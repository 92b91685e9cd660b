/* For faults that a node cannot see for itself: 'sweep --drain' and 'quality --drain'. */
#ifndef IBGATE_ACTIONS_HOLD_H
#define IBGATE_ACTIONS_HOLD_H

#include <jansson.h>
#include <stdio.h>

#include "config/config.h"
#include "drain/reason.h"
#include "findings/finding.h"
#include "slurm/decision.h"
#include "util/error.h"

/*
 * Sets `node` in each finding that has none, and whose `local` or `peer` describes an adapter of
 * a Slurm node: "gpu001 mlx5_0", "gpu001 HCA-1", "gpu001.example.org mlx5_0", by NodeName or
 * NodeHostname. One request, and none for an empty list.
 */
bool findings_resolve_nodes(struct findings *findings, int64_t deadline_ms, struct error *error);

struct hold {
	char node[NAME_SIZE];
	char reason[REASON_SIZE];
	/* DECISION_HOLD or DECISION_STAYS_HELD if the node is now held. */
	enum decision decision;
	/* Not drained, since a port group or silence may cover each of its failures. */
	bool may_have_override;
};

struct holds {
	struct hold *items;
	size_t count;
};

/*
 * Resolves the nodes as above and applies their overrides, then drains each that has a failure as
 * "ibgate: held ..." and logs it. Pass only findings on the host's own link. Stops at the first
 * failed request; `holds` lists the nodes processed. Free `holds` in any case.
 */
bool hold_nodes(struct findings *findings, const struct config *config, const char *command,
		struct holds *holds, struct error *error);
void holds_print(FILE *out, const struct holds *holds);
/* An array of { node, outcome, reason }. */
json_t *holds_to_json(const struct holds *holds);
void holds_free(struct holds *holds);

#endif

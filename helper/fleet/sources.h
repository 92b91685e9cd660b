/* The sources of a fleet. Each adds every selected node, whether or not it responded. */
#ifndef IBGATE_FLEET_SOURCES_H
#define IBGATE_FLEET_SOURCES_H

#include "fleet/fleet.h"
#include "fleet/ibstat_evaluate.h"
#include "fleet/selection.h"

/* Reads the summaries in the Comment fields of the selection. */
void fleet_read_controller(struct fleet *fleet, const struct selection *selection);
/* Adds the drain status and the verdict's start time to a node from another source. */
void fleet_add_drain_status(struct fleet *fleet, struct fleet_node *node,
			    const struct node_status *status);
/*
 * Queries each node through clush, for at most timeout_s. Fails if clush itself does. In a dry run
 * the nodes use requirements->config in place of their own.
 */
bool fleet_query_nodes(struct fleet *fleet, const struct selection *selection,
		       const struct ibstat_requirements *requirements, int64_t timeout_s,
		       struct error *error);
/* Queries each node under its installed configuration, then under requirements->config. */
bool fleet_dry_run(struct fleet *fleet, const struct selection *selection,
		   const struct ibstat_requirements *requirements, int64_t timeout_s,
		   struct error *error);
/* Reads path, or "-". An empty selection means all nodes. Unprefixed lines are default_node's. */
bool fleet_read_file(struct fleet *fleet, const struct selection *selection,
		     const struct ibstat_requirements *requirements, const char *path,
		     const char *default_node, struct error *error);
/* Adds a node from its `ibgate check --json`. Returns false and adds none if text is not JSON. */
bool fleet_add_check_json(struct fleet *fleet, const char *name, const char *text);

#endif

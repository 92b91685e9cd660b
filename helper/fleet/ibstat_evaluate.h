/* Evaluates a node's ibstat output with the gate's rules. */
#ifndef IBGATE_FLEET_IBSTAT_EVALUATE_H
#define IBGATE_FLEET_IBSTAT_EVALUATE_H

#include "config/config.h"
#include "fleet/clush_output.h"
#include "fleet/fleet.h"

struct ibstat_requirements {
	const struct config *config;
	/* --rate and --ports, which override every profile. Zero is unset. */
	uint32_t rate_mbps;
	uint32_t ports;
};

/* Its arguments and all responses must outlive the result. */
struct ibstat_evaluator *ibstat_evaluator_new(struct fleet *fleet,
					      const struct ibstat_requirements *requirements);
/* Adds the node to the fleet. response is null if the node did not respond. */
void ibstat_evaluator_add_node(struct ibstat_evaluator *evaluator, const char *name,
			       const struct node_response *response);
/* Compares the port counts of similar nodes, and frees the evaluator. */
void ibstat_evaluator_finish(struct ibstat_evaluator *evaluator);

#endif

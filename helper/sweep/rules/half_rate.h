/*
 * Host links that are legitimately slower than both ends allow. An HDR100 or NDR200 HCA enables 4X
 * and its top speed but cannot use both at once, so PortInfo shows a degraded link.
 */
#ifndef IBGATE_SWEEP_RULES_HALF_RATE_H
#define IBGATE_SWEEP_RULES_HALF_RATE_H

#include "sweep/rules/rules.h"

struct hca_rate_context {
	const struct config *config;
	/* PSID to the rates of the fabric's HCAs of that model. */
	GHashTable *models;
	struct port_list likely_half;
	struct port_list maybe_half;
	struct port_list profiled;
};

struct hca_rate_context hca_rates_init(const struct fabric_rule_input *input);
/* Returns `allowed`, lowered if `port` is a host's whose rating or profile explains its rate. */
struct link_rate hca_rates_limit(struct hca_rate_context *hca_rates, const struct fabric_port *port,
				 struct link_rate allowed);
/* Reports the links that were accepted without a known rating, and frees the context. */
void hca_rates_finish(struct hca_rate_context *hca_rates, struct findings *findings);

#endif

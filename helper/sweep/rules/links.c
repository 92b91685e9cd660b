/* The state and rate of each cable, and the cables that are gone. */
#include "sweep/rules/half_rate.h"

/* A link that may still be at FDR10 is not known to have slowed. */
static struct link_rate get_baseline_rate(const struct fabric_port *port)
{
	struct link_rate rate = port->baseline_rate;

	if (port->fdr10_unread && rate.speed == SPEED_FDR10)
		rate.speed = SPEED_QDR;
	return rate;
}

/* Returns the end whose state is further from Active. */
static const struct link *get_worse_end(const struct fabric_port *port)
{
	const struct link *local = &port->link, *peer = &port->peer->link;

	return !local->state || (peer->state && peer->state < local->state) ? peer : local;
}

static void explain_cable_limit(const struct fabric_port *port, struct finding *finding)
{
	if (finding->code == FINDING_LINK_SLOW && port_is_cable_limited(port))
		TEXT_SET(
			finding->detail,
			"the cable is rated for %s only; replace it, or keep it with --save-baseline",
			speed_names[port->cable_speed]);
}

static void check_cable(struct hca_rate_context *hca_rates, const struct fabric_port *port,
			struct findings *findings)
{
	const struct link *link = get_worse_end(port);
	const struct finding finding_template = port_get_finding_template(port);
	const struct link_rate best = port_get_expected_rate(port);
	const struct link_requirement allowed = {
		hca_rates_limit(hca_rates, port, hca_rates_limit(hca_rates, port->peer, best)),
	};
	const struct link_requirement known = { get_baseline_rate(port) };
	/* A half-rate HCA may train at half the width or at half the speed. */
	const bool is_traded = link_rate_to_mbps(allowed.rate) < link_rate_to_mbps(best) &&
			       link_rate_to_mbps(link->rate) >= link_rate_to_mbps(known.rate);

	if (!link->state)
		return;
	if (!link_check(link, &allowed, &finding_template, findings)) {
		explain_cable_limit(port, &findings->items[findings->count - 1]);
		return;
	}
	if (!link_rate_to_mbps(link->rate) || is_traded ||
	    link_check(link, &known, &finding_template, findings))
		return;
	TEXT_SET(findings->items[findings->count - 1].detail,
		 "it ran at %s %s in the baseline, and is now set up for less",
		 width_names[known.rate.width], speed_names[known.rate.speed]);
}

/* Selects one end of a lost cable. check_missing_nodes() reports missing switches. */
static bool is_reporting_end(const struct fabric *fabric, const struct fabric_port *port)
{
	const struct fabric_port *peer =
		fabric_find_port(fabric, port->previous_peer.guid, port->previous_peer.port);

	if (port->link.state != PORT_DOWN || !port->number)
		return false;
	/* An empty port polls or is disabled. One that trains has a cable, known or not. */
	if (!port->previous_peer.guid)
		return port->link.phys == PHYS_TRAINING || port->link.phys == PHYS_RECOVERY;
	if (!port->previous_peer.is_switch)
		return true;
	if (!peer || peer->previous_peer.guid != port->node->guid)
		return peer != nullptr;
	return peer->node == port->node ? port->number < peer->number
					: port->node->index < peer->node->index;
}

static void report_lost_cable(const struct fabric_port *port, struct findings *findings)
{
	const struct finding finding_template = port_get_finding_template(port);

	if (port->previous_peer.in_baseline)
		findings_add(findings, FINDING_DRIFT_LOST, &finding_template, "lost its link (%s)",
			     phys_state_names[port->link.phys]);
	else
		link_check(&port->link, &(struct link_requirement){}, &finding_template, findings);
	if (port->previous_peer.last_seen_time_s)
		TEXT_SET(findings->items[findings->count - 1].detail, "last seen at %s",
			 format_time(port->previous_peer.last_seen_time_s).text);
}

void check_links(const struct fabric_rule_input *input, struct findings *findings)
{
	struct hca_rate_context hca_rates = hca_rates_init(input);
	struct port_list unread = {};

	FOR_EACH_PORT (port, input->fabric) {
		if (port_is_canonical_end(port) && port->fdr10_unread)
			port_list_add(&unread, port);
		if (port_is_canonical_end(port) && port_is_cable_end(port))
			check_cable(&hca_rates, port, findings);
		else if (is_reporting_end(input->fabric, port))
			report_lost_cable(port, findings);
	}
	hca_rates_finish(&hca_rates, findings);
	report_unread(findings, &unread, "FDR10 speeds", "link", "links");
}

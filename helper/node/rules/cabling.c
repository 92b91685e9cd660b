/* Checks a port's peer against the profile's rails and against its expected peer. */
#include "ib/switch_name.h"
#include "node/rules/rule.h"
#include "util/string_util.h"

/* The first rail that selects the port, or null. */
static const struct rail *find_port_rail(const struct rule_context *context,
					 const struct port_context *port_context)
{
	const struct profile *profile = context->input->profile;
	struct port_identity identity =
		port_get_identity(context->input->snapshot, port_context->port);

	for (size_t i = 0; i < profile->rail_count; i++)
		if (selector_matches(profile->rails[i].selector, &identity))
			return &profile->rails[i];
	return nullptr;
}

static void report_rail(struct rule_context *context, const struct port_context *port_context,
			const struct rail *rail)
{
	struct finding *finding = findings_add(context->findings, FINDING_WRONG_RAIL,
					       &port_context->finding_template, "wrong rail");

	TEXT_SET(finding->detail, "it belongs on");
	for (size_t i = 0; i < rail->switches.count; i++)
		TEXT_ADD(finding->detail, "%s %s", i ? " or" : "", rail->switches.items[i]);
}

/* Version 0.1.0 stored the whole description as the name. */
static bool rail_allows_peer(const struct rail *rail, const struct port_context *port_context)
{
	const struct peer_port *peer = &port_context->port->peer;
	const char *name = port_context->finding_template.peer.name;
	const char *description = peer->status == READ_OK ? peer->description
							  : port_context->record->peer.description;

	return globs_match(&rail->switches, switch_get_name(name).text) ||
	       globs_match(&rail->switches, *description ? description : name);
}

void check_cabling(struct rule_context *context, const struct port_context *port_context)
{
	const struct rail *rail = find_port_rail(context, port_context);
	const struct port_record *record = port_context->record;
	const char *switch_name = port_context->finding_template.peer.name;

	if (port_context->port->link.state <= PORT_DOWN || port_context->peer_reading != READ_OK)
		return;
	if (rail && switch_name[0] && !rail_allows_peer(rail, port_context))
		report_rail(context, port_context, rail);
	else if (record && record->expected_peer.guid &&
		 !switch_port_equals(&record->expected_peer, &record->peer))
		TEXT_SET(findings_add(context->findings, FINDING_CABLE_MOVED,
				      &port_context->finding_template, "cable moved")
				 ->detail,
			 "it used to lead to %s", link_end_format(&record->expected_peer.end).text);
}

static bool rail_selects_any_port(const struct snapshot *snapshot, const struct rail *rail)
{
	for (size_t i = 0; i < snapshot->port_count; i++) {
		struct port_identity identity = port_get_identity(snapshot, &snapshot->ports[i]);

		if (selector_matches(rail->selector, &identity))
			return true;
	}
	return false;
}

/* One profile may list the rails under two sets of names, so an unused rail alone is no fault. */
static const struct rail *find_unmatched_rail(const struct rule_context *context)
{
	const struct profile *profile = context->input->profile;
	bool has_free_port = false;

	for (size_t i = 0; i < context->port_count; i++)
		has_free_port |= !context->ports[i].exemption &&
				 !find_port_rail(context, &context->ports[i]);
	for (size_t i = 0; has_free_port && i < profile->rail_count; i++)
		if (!rail_selects_any_port(context->input->snapshot, &profile->rails[i]))
			return &profile->rails[i];
	return nullptr;
}

void check_rails(struct rule_context *context)
{
	const struct rail *unmatched = find_unmatched_rail(context);

	if (context->input->profile->rail_count > 0 && !context->input->policy->query_peer_port)
		TEXT_SET(findings_add(context->findings, FINDING_RAIL_UNCHECKED, nullptr,
				      "rails unchecked")
				 ->detail,
			 "far_end = no, so no switch's NodeDescription is read");
	else if (unmatched)
		TEXT_SET(findings_add(context->findings, FINDING_RAIL_UNCHECKED, nullptr,
				      "rail unchecked")
				 ->detail,
			 "the profile has a rail for %s, and this node has no such port",
			 unmatched->selector);
}

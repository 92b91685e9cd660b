/* Checks a port's state and rate, and applies the grace periods. */
#include <string.h>

#include "ib/flap_rule.h"
#include "node/rules/rule.h"
#include "util/string_util.h"

struct expected_rate {
	struct link_rate rate;
	/* Whether it came from both ends. */
	bool verified;
};

/* Returns the best rate that both ends allow, or else the best that the link has run at. */
static struct expected_rate get_expected_rate(const struct port_context *port_context)
{
	const struct port *port = port_context->port;
	struct link_rate allowed = link_get_best_rate(port->enabled, port->peer.enabled);

	if (port->peer.status == READ_OK && allowed.width && allowed.speed)
		return (struct expected_rate){ allowed, true };
	if (port_context->record)
		return (struct expected_rate){ port_context->record->best,
					       port_context->record->best_verified };
	return (struct expected_rate){};
}

/* The VPD covers every model, but needs root and is absent in a guest. */
static uint32_t get_rated_mbps(const struct port_context *port_context)
{
	uint32_t mbps = MAX(port_context->adapter->rated_mbps,
			    port_context->record ? port_context->record->rated_mbps : 0);

	return mbps ? mbps : board_get_rated_mbps(port_context->adapter->board_id);
}

/* Returns the highest rate that at least half of the other Active ports of this model reach. */
static uint32_t get_sibling_rate_mbps(const struct rule_context *context,
				      const struct port_context *port_context)
{
	const char *board_id = port_context->adapter->board_id;
	uint32_t best_mbps = 0;

	for (size_t i = 0; *board_id && i < context->port_count; i++) {
		const uint32_t mbps = context->ports[i].port->rate_mbps;
		size_t sibling_count = 0, reached_count = 0;

		for (size_t j = 0; mbps > best_mbps && j < context->port_count; j++) {
			const struct port_context *other = &context->ports[j];

			if (other == port_context || other->port->link.state != PORT_ACTIVE ||
			    strcmp(other->adapter->board_id, board_id) != 0)
				continue;
			sibling_count++;
			reached_count += other->port->rate_mbps >= mbps;
		}
		if (reached_count > 0 && 2 * reached_count >= sibling_count)
			best_mbps = mbps;
	}
	return best_mbps;
}

/* For a port whose peer is unknown. Half the rate may be another fabric; a quarter fails. */
static bool check_against_siblings(struct rule_context *context,
				   const struct port_context *port_context)
{
	const struct link_requirement *stated = &port_context->profile.required_rate;
	const uint32_t mbps = port_context->port->rate_mbps;

	if (stated->rate_mbps || stated->rate.speed || !mbps ||
	    (port_context->record && port_context->record->rate_accepted))
		return true;

	const uint32_t sibling_mbps = get_sibling_rate_mbps(context, port_context);

	if (mbps > sibling_mbps / 4)
		return true;
	link_check_rate(mbps, sibling_mbps, &port_context->finding_template, context->findings);
	TEXT_SET(context->findings->items[context->findings->count - 1].detail,
		 "compared with the other %s ports of this node", port_context->adapter->board_id);
	return false;
}

static void check_unverified_rate(struct rule_context *context,
				  const struct port_context *port_context)
{
	const struct link_requirement *stated = &port_context->profile.required_rate;
	struct link_rate local_best =
		link_get_best_rate(port_context->port->enabled, port_context->port->enabled);
	struct link_rate rate = port_context->port->link.rate;
	/* Without root, in a guest or through one plane, not even this end's widths are known. */
	enum width widest = local_best.width || port_context->peer_reading == READ_NOT_REQUESTED
				    ? local_best.width
				    : WIDTH_4X;
	bool narrow = !stated->rate.width && rate.width && rate.width < widest;
	bool slow = !stated->rate.speed && rate.speed && rate.speed < local_best.speed;

	if (stated->rate_mbps || !(narrow || slow) ||
	    link_rate_to_mbps(rate) == get_rated_mbps(port_context))
		return;

	struct finding *finding = findings_add(context->findings, FINDING_RATE_UNVERIFIED,
					       &port_context->finding_template, "rate unverified");

	/* An HCA on a switch of an earlier generation is common. A lost lane is not. */
	finding->severity = narrow ? SEVERITY_WARNING : SEVERITY_NOTE;
	TEXT_SET(finding->detail, "it runs at %s %s", width_names[rate.width],
		 speed_names[rate.speed]);
	if (local_best.width)
		TEXT_ADD(finding->detail, ", and this end allows %s %s",
			 width_names[local_best.width], speed_names[local_best.speed]);
}

/* Returns the cable's rating if that is what keeps the link below `expected`. */
static enum speed get_limiting_cable_speed(const struct port_context *port_context,
					   enum speed expected)
{
	const enum speed rating =
		port_context->record ? port_context->record->cable_speed : SPEED_UNKNOWN;

	return rating == port_context->port->link.rate.speed && rating < expected ? rating
										  : SPEED_UNKNOWN;
}

static void check_active_port(struct rule_context *context, const struct port_context *port_context)
{
	const struct port *port = port_context->port;
	struct expected_rate expected = get_expected_rate(port_context);
	const enum speed cable_speed = get_limiting_cable_speed(port_context, expected.rate.speed);
	const size_t first = context->findings->count;

	if (cable_speed && cable_speed == port_context->record->accepted_cable_speed)
		expected.rate.speed = cable_speed;

	struct link_requirement requirement = link_merge_requirement(
		port_context->profile.required_rate,
		link_limit_to_rating(expected.rate, port->link.rate, get_rated_mbps(port_context)));

	/* ibstat prints a rate, and neither width nor speed. */
	if (!port->link.rate.width && !port->link.rate.speed && port->rate_mbps)
		link_check_rate(port->rate_mbps,
				MAX(requirement.rate_mbps, link_rate_to_mbps(requirement.rate)),
				&port_context->finding_template, context->findings);
	else if (link_check(&port->link, &requirement, &port_context->finding_template,
			    context->findings) &&
		 !expected.verified && check_against_siblings(context, port_context))
		check_unverified_rate(context, port_context);
	for (size_t i = first; cable_speed && i < context->findings->count; i++)
		if (context->findings->items[i].code == FINDING_LINK_SLOW)
			TEXT_SET(
				context->findings->items[i].detail,
				"the cable is rated for %s only; replace it, or keep it with 'ibgate accept'",
				speed_names[cable_speed]);
}

static bool is_within_init_grace(const struct rule_context *context,
				 const struct port_context *port_context)
{
	const struct evaluation_input *input = context->input;

	if (port_context->port->link.state <= PORT_DOWN || !port_context->record ||
	    input->history_is_volatile)
		return false;
	/* The time is unset if the history ignored this snapshot as stale. */
	int64_t start_time_s = port_context->record->init_start_time_s;

	return (start_time_s ? input->history->now_s - start_time_s : 0) <
	       input->policy->init_grace_s;
}

static void describe_sm_state(struct finding *finding, const struct port_context *port_context)
{
	if (port_context->sm_reading == READ_TIMED_OUT) {
		TEXT_SET(finding->fault, "%s (no subnet manager)",
			 port_state_names[port_context->port->link.state]);
		TEXT_SET(finding->detail, "no subnet manager responds");
		finding->is_shared_fault = true;
	} else if (port_context->port->sm_status == READ_OK) {
		TEXT_SET(finding->detail,
			 "a subnet manager responds, and has not brought the port up");
	}
}

/* If ports of several HCAs lead to the switch and all are Down, the switch is down. */
static void describe_switch_state(struct finding *finding, const struct rule_context *context,
				  const struct port_context *port_context)
{
	const struct port_record *record = port_context->record;
	size_t down_count = 0;
	bool has_other_hca = false;

	for (size_t i = 0; record->peer.guid && i < context->port_count; i++) {
		const struct port_context *other = &context->ports[i];

		if (!other->record || !other->record->was_active ||
		    other->record->peer.guid != record->peer.guid)
			continue;
		if (other->port->link.state != PORT_DOWN)
			return;
		down_count++;
		has_other_hca |= !is_same_hca(port_context->adapter, other->adapter);
	}
	if (down_count < COMMON_CAUSE_LINKS_MIN || !has_other_hca)
		return;
	finding->is_shared_fault = true;
	TEXT_SET(finding->detail, "all %zu of this node's links to %s are down", down_count,
		 record->peer.end.name);
}

static void check_inactive_port(struct rule_context *context,
				const struct port_context *port_context)
{
	const struct link *link = &port_context->port->link;
	struct finding finding_template = port_context->finding_template;
	size_t first = context->findings->count;

	if (is_within_boot_grace(context, port_context->record) ||
	    is_within_init_grace(context, port_context))
		finding_template.source = FINDING_SOURCE_INITIALIZING;
	else
		finding_template.is_lost_link =
			port_context->record && port_context->record->was_active;
	if (link->state == PORT_STATE_UNKNOWN)
		findings_add(context->findings, FINDING_PORT_UNREADABLE, &finding_template,
			     "unreadable");
	else
		link_check(link, &(struct link_requirement){}, &finding_template,
			   context->findings);
	if (link->state > PORT_DOWN)
		describe_sm_state(&context->findings->items[first], port_context);
	else if (link->state == PORT_DOWN && finding_template.is_lost_link)
		describe_switch_state(&context->findings->items[first], context, port_context);
}

static void report_exempt_port(struct rule_context *context,
			       const struct port_context *port_context)
{
	static const struct {
		enum finding_code code;
		const char *fault;
		const char *reason;
	} messages[] = {
		[EXEMPTION_UNCABLED] = { FINDING_PORT_UNCABLED, "probably uncabled",
					 "never seen Active" },
		[EXEMPTION_ACCEPTED] = { FINDING_PORT_SPARE, "unused", "accepted as such" },
		[EXEMPTION_SPARE] = { FINDING_PORT_SPARE, "unused", "beyond the profile's count" },
	};
	struct finding *finding = findings_add(
		context->findings, messages[port_context->exemption].code,
		&port_context->finding_template, "%s", messages[port_context->exemption].fault);

	TEXT_SET(finding->detail, "Down (%s), and %s",
		 phys_state_names[port_context->port->link.phys],
		 messages[port_context->exemption].reason);
}

void check_link(struct rule_context *context, const struct port_context *port_context)
{
	if (port_context->exemption)
		report_exempt_port(context, port_context);
	else if (port_context->port->link.state == PORT_ACTIVE)
		check_active_port(context, port_context);
	else
		check_inactive_port(context, port_context);
}

void check_isolation(struct rule_context *context, const struct port_context *port_context)
{
	const struct port_record *record = port_context->record;
	struct finding finding_template = port_context->finding_template;

	if (!record || !record->is_isolated || port_context->port->link.state != PORT_ACTIVE ||
	    !context->input->policy->query_peer_port)
		return;
	finding_template.is_lost_link = finding_template.is_shared_fault = true;
	TEXT_SET(findings_add(context->findings, FINDING_LEAF_ISOLATED, &finding_template,
			      "switch isolated")
			 ->detail,
		 "%s has no Active link to another switch", record->peer.end.name);
}

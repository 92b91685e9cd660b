/* Applies port groups, `warn` and silences to the findings of a node. */
#include "config/overrides.h"

#include <string.h>

#include "node/rules/rule.h"

/* No selector names this port, so NAME/PORT does not cover the whole HCA. */
constexpr uint8_t WHOLE_ADAPTER = UINT8_MAX;

/* `name` is that of a port, an HCA or a port that is gone, or else a selector from `devices`. */
static struct port_identity find_identity(const struct evaluation_input *input, const char *name)
{
	const struct snapshot *snapshot = input->snapshot;

	FOR_EACH_NODE_PORT (port, snapshot)
		if (strcmp(port->name, name) == 0)
			return port_get_identity(snapshot, port);
	for (size_t i = 0; input->history && i < input->history->port_count; i++)
		if (strcmp(input->history->ports[i].name, name) == 0)
			return record_get_identity(&input->history->ports[i]);
	for (size_t i = 0; i < snapshot->adapter_count; i++)
		if (strcmp(snapshot->adapters[i].name, name) == 0)
			return (struct port_identity){ name, snapshot->adapters[i].pci,
						       WHOLE_ADAPTER };
	return (struct port_identity){ name, name, WHOLE_ADAPTER };
}

struct profile get_port_profile(const struct rule_context *context, const char *name)
{
	const struct port_identity identity = find_identity(context->input, name);

	return profile_resolve_port(context->input->profile, context->input->snapshot->node,
				    &identity);
}

static void apply_override(const struct evaluation_input *input, struct finding *finding)
{
	const struct port_identity identity = find_identity(input, finding->local.name);

	finding_apply_override(finding,
			       &(struct override_scope){ input->profile, input->snapshot->node,
							 *finding->local.name ? &identity : nullptr,
							 input->snapshot->timestamp.wall_time_s });
}

/* A port count that is short only by ports that may be missing must not fail in their place. */
static void inherit_override(const struct findings *findings, struct finding *port_count)
{
	const struct finding *worst = nullptr;

	for (const struct finding *finding = findings->items; finding < port_count; finding++)
		if ((finding->code == FINDING_PORT_GONE || finding->code == FINDING_PORT_MISSING ||
		     finding->code == FINDING_ADAPTER_UNUSABLE) &&
		    (!worst || finding->severity > worst->severity))
			worst = finding;
	if (worst && worst->override[0])
		finding_set_override(port_count, worst->severity, worst->override);
}

/* check_presence() has failed the ports of a broken HCA. */
static void lower_port_verdicts(struct rule_context *context, const struct finding *finding)
{
	const struct snapshot *snapshot = context->input->snapshot;

	FOR_EACH_NODE_PORT (port, snapshot) {
		const struct adapter *adapter = &snapshot->adapters[port->adapter];

		if (adapter->status != ADAPTER_OK &&
		    strcmp(adapter->name, finding->local.name) == 0)
			context->evaluation->ports[port - snapshot->ports].verdict =
				verdict_from_severity(finding->severity);
	}
}

void apply_overrides(struct rule_context *context, size_t first)
{
	for (size_t i = first; i < context->findings->count; i++) {
		struct finding *finding = &context->findings->items[i];

		apply_override(context->input, finding);
		if (finding->code == FINDING_PORTS_MISSING && !finding->override[0] &&
		    context->missing_ports_are_identified)
			inherit_override(context->findings, finding);
		if (finding->override[0])
			lower_port_verdicts(context, finding);
	}
}

static bool is_overridden(const struct evaluation_input *input, const char *name,
			  enum finding_code code)
{
	struct finding finding = { code, SEVERITY_FAILURE };

	TEXT_SET(finding.local.name, "%s", name);
	apply_override(input, &finding);
	return finding.override[0];
}

int64_t get_last_link_down_time_s(const struct evaluation_input *input)
{
	int64_t time_s = 0;

	for (size_t i = 0; input->history && i < input->history->port_count; i++) {
		const struct port_record *record = &input->history->ports[i];

		if (record->last_link_down.time_s > time_s &&
		    !is_overridden(input, record->name, FINDING_LINK_DOWN) &&
		    !is_overridden(input, record->name, FINDING_LINK_FLAPPING))
			time_s = record->last_link_down.time_s;
	}
	return time_s;
}

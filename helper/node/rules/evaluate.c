#include <stdlib.h>

#include "node/rules/rule.h"
#include "util/string_util.h"

/* Each has one member set. */
static const struct {
	port_rule *port;
	adapter_rule *adapter;
	node_rule *node;
} rules[] = {
#define RULE(scope, name) { .scope = check_##name },
#include "node/rules/rules.def"
#undef RULE
};

bool is_within_boot_grace(const struct rule_context *context, const struct port_record *record)
{
	const struct clock_reading *timestamp = &context->input->snapshot->timestamp;

	return timestamp->boot_id[0] &&
	       timestamp->uptime_s < context->input->policy->boot_grace_s &&
	       !(record && record->was_active_this_boot);
}

static enum read_status get_latest_reading(enum read_status current, enum read_status stored)
{
	return current == READ_NOT_REQUESTED ? stored : current;
}

/* A prolog queries only the local ports, and must agree with the health check before it. */
static void merge_stored_readings(struct port_context *port_context, const struct policy *policy)
{
	const struct port_record *record = port_context->record;
	const struct peer_port *peer = &port_context->port->peer;

	port_context->sm_reading = port_context->port->sm_status;
	port_context->peer_reading = peer->status;
	port_context->peer_counters_reading = peer->counters_status;
	if (record)
		port_context->sm_reading =
			get_latest_reading(port_context->sm_reading, record->sm_reading);
	if (record && policy->query_peer_port)
		port_context->peer_reading = get_latest_reading(peer->status, record->peer_reading);
	if (record && port_context->peer_reading == READ_OK)
		port_context->peer_counters_reading =
			get_latest_reading(peer->counters_status, record->peer_counters_reading);
}

static void add_port_context(struct rule_context *context, const struct port *port,
			     struct port_result *result)
{
	const struct evaluation_input *input = context->input;
	const struct adapter *adapter = &input->snapshot->adapters[port->adapter];
	const struct port_record *record = history_find_port(input->history, input->snapshot, port);

	result->skip_reason = port_get_skip_reason(input->snapshot, port, input->profile);
	if (result->skip_reason || adapter->status != ADAPTER_OK)
		return;
	if (port->peer.status == READ_OK)
		result->peer = port->peer.end;
	else if (record)
		result->peer = record->peer.end;

	struct port_context *port_context = &context->ports[context->port_count++];

	*port_context = (struct port_context){ port, adapter, record, result,
					       .finding_template.peer = result->peer };
	TEXT_SET(port_context->finding_template.local.name, "%s", port->name);
	port_context->profile = get_port_profile(context, port->name);
	merge_stored_readings(port_context, input->policy);
}

/* Worsens the port's verdict by the findings from `first` on. */
static void update_port_verdict(const struct rule_context *context, size_t first,
				struct port_result *result)
{
	if (first == context->findings->count)
		return;

	const struct findings added = { context->findings->items + first,
					context->findings->count - first };

	if (result->verdict != VERDICT_FAILED && findings_get_verdict(&added) != VERDICT_HEALTHY)
		result->verdict = findings_get_verdict(&added);
}

static void run_port_rules(struct rule_context *context, const struct port_context *port_context)
{
	size_t first = context->findings->count;

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (rules[i].port)
			rules[i].port(context, port_context);
	apply_overrides(context, first);
	update_port_verdict(context, first, port_context->result);
}

static void run_adapter_rules(struct rule_context *context, const struct adapter *adapter)
{
	size_t first = context->findings->count;
	struct finding finding_template = {};
	bool in_use = false;

	for (size_t i = 0; i < context->port_count; i++)
		in_use |= context->ports[i].adapter == adapter && !context->ports[i].exemption;
	if (!in_use)
		return;
	TEXT_SET(finding_template.local.name, "%s", adapter->name);
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (rules[i].adapter)
			rules[i].adapter(context, adapter, &finding_template);
	apply_overrides(context, first);
	for (size_t i = 0; i < context->port_count; i++)
		if (context->ports[i].adapter == adapter)
			update_port_verdict(context, first, context->ports[i].result);
}

static void count_port(struct port_totals *totals, const struct port_context *port_context)
{
	uint32_t rate_mbps = port_context->port->rate_mbps;

	if (port_context->port->link.state != PORT_ACTIVE)
		return;
	totals->active++;
	totals->degraded += port_context->result->verdict == VERDICT_FAILED;
	if (rate_mbps && (totals->lowest_rate_mbps == 0 || rate_mbps < totals->lowest_rate_mbps))
		totals->lowest_rate_mbps = rate_mbps;
}

void node_evaluate(const struct evaluation_input *input, struct evaluation *evaluation)
{
	const struct snapshot *snapshot = input->snapshot;
	struct rule_context context = { input, evaluation, &evaluation->findings,
					.ports = xcalloc(snapshot->port_count + 1,
							 sizeof(struct port_context)) };

	*evaluation = (struct evaluation){
		.snapshot = snapshot,
		.profile = input->profile,
		.last_link_down_time_s = get_last_link_down_time_s(input),
		.ports = xcalloc(snapshot->port_count + 1, sizeof(struct port_result)),
	};
	for (size_t i = 0; i < snapshot->port_count; i++)
		add_port_context(&context, &snapshot->ports[i], &evaluation->ports[i]);
	/* First, since it determines the total and the exemptions. */
	check_presence(&context);
	apply_overrides(&context, 0);
	for (size_t i = 0; i < context.port_count; i++)
		run_port_rules(&context, &context.ports[i]);
	for (size_t i = 0; i < snapshot->adapter_count; i++)
		run_adapter_rules(&context, &snapshot->adapters[i]);
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (rules[i].node)
			rules[i].node(&context);
	apply_overrides(&context, 0);
	for (size_t i = 0; i < context.port_count; i++)
		count_port(&evaluation->totals, &context.ports[i]);
	evaluation->totals.down = evaluation->totals.total - evaluation->totals.active;
	findings_sort(&evaluation->findings);
	free(context.ports);
}

void evaluation_free(struct evaluation *evaluation)
{
	free(evaluation->ports);
	findings_free(&evaluation->findings);
	*evaluation = (struct evaluation){};
}

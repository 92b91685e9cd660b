/* Applies the shared flap, error and saturation rules to a port. */
#include "ib/error_rule.h"
#include "ib/flap_rule.h"
#include "node/rules/rule.h"

void check_counter_history(struct rule_context *context, const struct port_context *port_context)
{
	const struct evaluation_input *input = context->input;
	const struct port_record *record = port_context->record;
	struct finding finding_template = port_context->finding_template;

	if (!record || port_context->exemption)
		return;
	finding_template.source = FINDING_SOURCE_HISTORY;

	const struct link_history history = {
		.thresholds = input->thresholds,
		.deltas = record_get_deltas(record),
		.now_s = input->history->now_s,
		.failure_ttl_s = input->resume_wait_s,
		.rate = record->rate,
		.observed_s = input->history->now_s - record->first_seen_time_s,
		.is_ethernet = port_context->port->layer == LAYER_ETHERNET,
	};
	const int64_t flap_time_s = flaps_check(&history, &finding_template, context->findings);

	if (flap_time_s && record->last_link_down_reason)
		TEXT_ADD(context->findings->items[context->findings->count - 1].detail,
			 "; last reason: %s",
			 link_down_reason_describe(record->last_link_down_reason));

	const int64_t error_time_s = errors_check(&history, &finding_template, context->findings);

	context->evaluation->last_fault_time_s =
		MAX(context->evaluation->last_fault_time_s, MAX(flap_time_s, error_time_s));
}

void check_saturation(struct rule_context *context, const struct port_context *port_context)
{
	const struct port *port = port_context->port;
	const struct counters *peer = &port->peer.counters;

	if (!peer->known && port_context->record && port_context->peer_counters_reading == READ_OK)
		peer = &port_context->record->peer_counters.counters;
	if (port->link.state == PORT_ACTIVE)
		saturation_check(&port->counters, peer, &port_context->finding_template,
				 context->findings);
}

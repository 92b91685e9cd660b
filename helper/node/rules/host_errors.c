/* Errors that the host counts: PCIe AER, and RDMA requests that ran out of retries. */
#include <inttypes.h>

#include "node/rules/rule.h"
#include "util/string_util.h"
#include "util/units.h"

/* Returns a warning if the counter exceeded its limit within `window_s`, or else null. */
static struct finding *report_event_counter(struct rule_context *context,
					    const struct event_counter *counter, int64_t window_s,
					    enum finding_code code,
					    const struct finding *finding_template)
{
	int64_t age_s = context->input->history->now_s - counter->exceeded_time_s;

	if (!counter->exceeded_time_s || age_s >= window_s)
		return nullptr;

	struct finding *finding = findings_add(context->findings, code, finding_template, "%s", "");

	finding->severity = SEVERITY_WARNING;
	finding->source = FINDING_SOURCE_HISTORY;
	TEXT_SET(finding->detail, "%" PRIu64 " within an hour, the last %s ago",
		 counter->exceeded_count, format_duration(age_s).text);
	return finding;
}

static void check_hop_errors(struct rule_context *context, const struct pcie_hop *hop,
			     const struct hop_record *record,
			     const struct finding *finding_template)
{
	static const char *const names[AER_KIND_COUNT] = { "corrected", "non-fatal", "fatal" };
	const struct evaluation_input *input = context->input;
	int64_t failure_ttl_s = MAX(input->resume_wait_s, 1);

	for (enum aer_kind kind = 0; kind < AER_KIND_COUNT; kind++) {
		const struct event_counter *counter = &record->errors[kind];
		int64_t window_s = kind == AER_FATAL ? MAX(DAY_S, failure_ttl_s)
						     : input->thresholds->ber_window_s;
		struct finding *finding = report_event_counter(
			context, counter, window_s, FINDING_PCIE_ERRORS, finding_template);

		if (!finding)
			continue;
		TEXT_SET(finding->fault, "%s PCIe errors at %s", names[kind], hop->pci);
		if (kind != AER_FATAL)
			continue;
		if (input->history->now_s - counter->exceeded_time_s < failure_ttl_s)
			finding->severity = SEVERITY_FAILURE;
		context->evaluation->last_fault_time_s =
			MAX(context->evaluation->last_fault_time_s, counter->exceeded_time_s);
	}
}

void check_aer(struct rule_context *context, const struct adapter *adapter,
	       const struct finding *finding_template)
{
	/* Each port of the adapter has the same counts in its record. */
	for (size_t i = 0; i < context->port_count; i++) {
		const struct port_record *record = context->ports[i].record;

		if (context->ports[i].adapter != adapter || !record)
			continue;
		for (size_t hop = 0; hop < MIN(adapter->hop_count, record->hardware.hop_count);
		     hop++)
			check_hop_errors(context, &adapter->hops[hop], &record->hardware.hops[hop],
					 finding_template);
		return;
	}
}

void check_transport(struct rule_context *context, const struct port_context *port_context)
{
	struct finding *finding =
		!port_context->record
			? nullptr
			: report_event_counter(
				  context, &port_context->record->hardware.transport_errors,
				  context->input->thresholds->ber_window_s,
				  FINDING_TRANSPORT_ERRORS, &port_context->finding_template);

	if (finding)
		TEXT_SET(finding->fault, "transport retries exceeded");
}

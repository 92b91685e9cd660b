/* BER and transceiver limits, on the cached PHY readings in the snapshot. */
#include <string.h>

#include "node/rules/rule.h"
#include "phy/rules.h"
#include "util/string_util.h"

static const struct phy_cache_entry *find_entry(const struct rule_context *context,
						const struct port_context *port_context)
{
	const struct port *port = port_context->port;

	return context->input->config && port->link.state == PORT_ACTIVE
		       ? phy_cache_find(&context->input->snapshot->phy, port->guid)
		       : nullptr;
}

static bool has_module_sensor(const struct adapter *adapter)
{
	for (size_t i = 0; i < adapter->sensor_count; i++)
		if (adapter->sensors[i].is_module && adapter->sensors[i].millicelsius != 0)
			return true;
	return false;
}

/* Whether the port has a finding of this code, from another rule or end, that is as severe. */
static bool is_reported(const struct findings *earlier, const struct finding *finding)
{
	for (size_t i = 0; i < earlier->count; i++)
		if (earlier->items[i].code == finding->code &&
		    earlier->items[i].severity >= finding->severity &&
		    strcmp(earlier->items[i].local.name, finding->local.name) == 0)
			return true;
	return false;
}

static void check_end(struct rule_context *context, const struct port_context *port_context,
		      const struct phy_record *record, enum side side)
{
	const size_t earlier_count = context->findings->count;
	struct findings found = {};

	phy_check_port(record, PHY_SOURCE_LIVE, context->input->config,
		       &port_context->finding_template, &found);
	for (size_t i = 0; i < found.count; i++) {
		struct finding finding = found.items[i];
		const bool is_temperature = finding.code == FINDING_MODULE_TEMPERATURE;

		/* hwmon has the same sensor, and is read at every run. */
		if (is_temperature && side == SIDE_LOCAL &&
		    has_module_sensor(port_context->adapter))
			continue;
		/* A hot switch must not drain all of its nodes. */
		if (is_temperature && side == SIDE_PEER)
			finding.severity = SEVERITY_WARNING;
		if (side == SIDE_PEER)
			TEXT_SET(finding.detail, "at the peer port: %s", found.items[i].detail);
		if (!is_reported(&(struct findings){ context->findings->items, earlier_count },
				 &finding))
			findings_append(context->findings, &finding);
	}
	findings_free(&found);
}

void check_phy(struct rule_context *context, const struct port_context *port_context)
{
	const struct phy_cache_entry *entry = find_entry(context, port_context);

	if (!entry)
		return;
	check_end(context, port_context, &entry->record, SIDE_LOCAL);
	check_end(context, port_context, &entry->peer_record, SIDE_PEER);
}

/* Only a note: the classic counters are still checked. */
void check_phy_read_errors(struct rule_context *context)
{
	const struct phy_cache_entry *first = nullptr;
	size_t count = 0;

	for (size_t i = 0; i < context->port_count; i++) {
		const struct phy_cache_entry *entry = find_entry(context, &context->ports[i]);

		if (entry && *entry->error_message && count++ == 0)
			first = entry;
	}
	if (!first)
		return;
	struct finding *finding =
		findings_add(context->findings, FINDING_QUALITY_UNREAD, nullptr,
			     "BER unread on %zu link%s", count, text_get_plural_suffix(count));

	finding->severity = SEVERITY_NOTE;
	TEXT_SET(finding->detail, "%s", first->error_message);
}

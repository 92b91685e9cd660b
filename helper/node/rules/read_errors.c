/* Queries that failed. One cause affects every port, so each is one finding for the node. */
#include "node/rules/rule.h"
#include "util/string_util.h"

typedef enum read_status reading_getter(const struct port_context *port_context);

static enum read_status get_counters_reading(const struct port_context *port_context)
{
	return port_context->port->counters_status;
}

static enum read_status get_peer_reading(const struct port_context *port_context)
{
	return port_context->peer_reading;
}

static enum read_status get_peer_counters_reading(const struct port_context *port_context)
{
	return port_context->peer_reading == READ_OK ? port_context->peer_counters_reading
						     : READ_NOT_REQUESTED;
}

/* A switch that never had an uplink cannot be isolated. */
static enum read_status get_uplink_reading(const struct port_context *port_context)
{
	return port_context->record && port_context->record->peer_had_uplinks
		       ? port_context->port->peer.uplink_status
		       : READ_NOT_REQUESTED;
}

static enum read_status get_sm_reading(const struct port_context *port_context)
{
	return port_context->sm_reading;
}

static enum read_status get_pcie_reading(const struct port_context *port_context)
{
	return port_context->adapter->pcie_status;
}

static enum read_status get_sensors_reading(const struct port_context *port_context)
{
	return port_context->adapter->sensors_status;
}

static enum read_status get_pkeys_reading(const struct port_context *port_context)
{
	return port_context->port->pkeys_status;
}

/* Adds a finding that lists the Active ports with this reading, if there are any. */
static struct finding *report_ports(struct rule_context *context, reading_getter *read,
				    enum read_status reading, enum finding_code code,
				    const char *fault)
{
	struct finding *finding = nullptr;

	for (size_t i = 0; i < context->port_count; i++) {
		const struct port_context *port_context = &context->ports[i];

		if (port_context->port->link.state != PORT_ACTIVE || read(port_context) != reading)
			continue;
		if (!finding)
			finding = findings_add(context->findings, code, nullptr, "%s", fault);
		TEXT_ADD(finding->detail, "%s %s", finding->detail[0] ? "," : "on",
			 port_context->port->name);
	}
	return finding;
}

void check_sm(struct rule_context *context)
{
	report_ports(context, get_sm_reading, READ_TIMED_OUT, FINDING_SM_UNRESPONSIVE,
		     "subnet manager not responding");
}

/* A note if the verdict does not depend on the part, or the device does not support it. */
static void report_unread_part(struct rule_context *context, const char *part, reading_getter *read,
			       bool affects_verdict)
{
	static const char *const causes[] = {
		[READ_DENIED] = "needs root",
		[READ_UNSUPPORTED] = "not supported",
		[READ_TIMED_OUT] = "no response",
		[READ_FAILED] = "query failed",
	};

	for (enum read_status reading = READ_DENIED; reading <= READ_FAILED; reading++) {
		struct finding *finding =
			report_ports(context, read, reading, FINDING_UNREAD, part);

		if (!finding)
			continue;
		TEXT_ADD(finding->fault, " unread (%s)", causes[reading]);
		if (!affects_verdict || reading == READ_UNSUPPORTED)
			finding->severity = SEVERITY_NOTE;
	}
}

void check_read_errors(struct rule_context *context)
{
	const struct profile *profile = context->input->profile;

	report_unread_part(context, "counters", get_counters_reading, true);
	report_unread_part(context, "peer port", get_peer_reading, profile->rail_count > 0);
	report_unread_part(context, "peer port counters", get_peer_counters_reading, false);
	report_unread_part(context, "leaf uplinks", get_uplink_reading, true);
	report_unread_part(context, "PCIe link", get_pcie_reading, true);
	report_unread_part(context, "temperature", get_sensors_reading, true);
	bool requires_pkeys = false;

	for (size_t i = 0; i < context->port_count; i++)
		requires_pkeys |= context->ports[i].profile.pkey_count > 0;
	if (requires_pkeys)
		report_unread_part(context, "P_Keys", get_pkeys_reading, true);
}

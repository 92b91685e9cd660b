/* Ports whose counters could not be read, by cause. */
#include "sweep/rules/rules.h"

void check_pma_access(const struct fabric_rule_input *input, struct findings *findings)
{
	struct port_list protected = {}, unread = {};

	FOR_EACH_PORT (port, input->fabric)
		if (port_is_cable_end(port) && port->link.state == PORT_ACTIVE &&
		    !counter_is_known(&port->counters, COUNTER_SYMBOL_ERRORS))
			port_list_add(port->node->drops_pma_queries ? &protected : &unread, port);
	report_unread(findings, &unread, "counters", "port", "ports");
	if (!protected.count)
		return;

	struct finding *finding =
		findings_add(findings, FINDING_PM_KEY, nullptr,
			     "counters not read: a PM_Key is set, or the PMA has hung");

	TEXT_SET(finding->detail, "%s port%s reachable by LID, but PMA queries time out: %s",
		 format_count(protected.count).text, protected.count == 1 ? " is" : "s are",
		 format_port_list(&protected).text);
}

/* Failed fans and overheated ASICs of switches. */
#include "sweep/rules/rules.h"

static void check_fans(const struct fabric_node *node, struct findings *findings)
{
	const unsigned mask = node->status.failed_fan_mask;

	if (node->status.fan_reading != SWITCH_READ || !mask)
		return;

	struct finding *finding =
		report_port(findings, FINDING_SWITCH_FAN, node->ports, "has a failed fan");
	const char *separator = " ";

	TEXT_SET(finding->detail, "below the minimum speed: tachometer%s",
		 text_get_plural_suffix((size_t)__builtin_popcount(mask)));
	for (unsigned index = 0; mask >> index; index++)
		if (mask & 1U << index) {
			TEXT_ADD(finding->detail, "%s%u", separator, index);
			separator = ", ";
		}
}

static void check_temperature(const struct fabric_node *node, struct findings *findings)
{
	const struct switch_status *status = &node->status;

	if (status->temperature_reading != SWITCH_READ ||
	    status->temperature_c < status->temperature_limit_c)
		return;

	struct finding *finding =
		report_port(findings, FINDING_SWITCH_TEMPERATURE, node->ports, "is too hot");

	TEXT_SET(finding->detail, "the ASIC is at %.0f C, and its threshold is %.0f C",
		 status->temperature_c, status->temperature_limit_c);
}

void check_switch_sensors(const struct fabric_rule_input *input, struct findings *findings)
{
	struct port_list unread_fans = {}, unread_temperatures = {};

	for (size_t i = 0; i < input->fabric->node_count; i++) {
		const struct fabric_node *node = input->fabric->nodes[i];

		check_fans(node, findings);
		check_temperature(node, findings);
		if (node->status.fan_reading == SWITCH_UNREAD)
			port_list_add(&unread_fans, node->ports);
		if (node->status.temperature_reading == SWITCH_UNREAD)
			port_list_add(&unread_temperatures, node->ports);
	}
	note_unread_switches(findings, &unread_fans, "fan status");
	note_unread_switches(findings, &unread_temperatures, "ASIC temperature");
}

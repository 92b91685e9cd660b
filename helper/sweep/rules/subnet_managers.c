/* Requires one master SM and a standby. */
#include "sweep/rules/rules.h"

static struct port_list list_sms_in_state(const struct fabric *fabric, enum sm_state state)
{
	struct port_list list = {};

	for (size_t i = 0; i < fabric->sm_count; i++)
		if (fabric->sms[i].state == state)
			port_list_add(&list, fabric->sms[i].port);
	return list;
}

static void report_no_master(const struct fabric_rule_input *input, struct findings *findings)
{
	const struct port_list unresponsive = list_sms_in_state(input->fabric, SM_UNRESPONSIVE);
	struct finding *finding =
		findings_add(findings, FINDING_SM_NONE, nullptr, "no master subnet manager");

	if (unresponsive.count)
		TEXT_SET(finding->detail, "no response from the one on %s",
			 format_port_list(&unresponsive).text);
	else if (!fabric_is_complete(input->fabric))
		TEXT_SET(finding->detail, "there may be one in the part that could not be read");
	else if (input->previous && input->previous->master_guid)
		TEXT_SET(finding->detail, "the last one ran on %s", input->previous->master_name);
}

static void check_master(const struct fabric_rule_input *input, const struct fabric_port *master,
			 struct findings *findings)
{
	const struct fabric *previous = input->previous;

	if (previous && previous->master_guid && previous->master_guid != master->guid) {
		struct finding *finding = report_port(findings, FINDING_SM_CHANGED, master,
						      "has become the master subnet manager");

		TEXT_SET(finding->detail, "the master was %s (port GUID %s)", previous->master_name,
			 format_guid(previous->master_guid).text);
	}
	if (!list_sms_in_state(input->fabric, SM_STANDBY).count)
		report_port(findings, FINDING_SM_NO_STANDBY, master,
			    "is the master subnet manager and has no standby");
}

void check_subnet_managers(const struct fabric_rule_input *input, struct findings *findings)
{
	const struct port_list masters = list_sms_in_state(input->fabric, SM_MASTER);

	if (masters.count == 0) {
		report_no_master(input, findings);
	} else if (masters.count == 1) {
		check_master(input, masters.first, findings);
	} else {
		struct finding *finding = findings_add(findings, FINDING_SM_SEVERAL, nullptr,
						       "%zu master subnet managers", masters.count);

		TEXT_SET(finding->detail, "on %s", format_port_list(&masters).text);
	}
}

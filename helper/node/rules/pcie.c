/* Each PCIe link from the HCA up to the root port, against what both its ends allow. */
#include "node/rates.h"
#include "node/rules/rule.h"
#include "util/string_util.h"

/* The data rate of the adapter's fastest port. */
static double get_max_port_mbps(const struct rule_context *context, const struct adapter *adapter)
{
	double max_mbps = 0;

	for (size_t i = 0; i < context->port_count; i++) {
		const struct port *port = context->ports[i].port;

		if (context->ports[i].adapter == adapter && port->link.state > PORT_DOWN)
			max_mbps = MAX(max_mbps, port_get_data_mbps(port));
	}
	return max_mbps;
}

/* Appends " x16", " 32GT/s" or both to the fault text. */
static void append_link(struct finding *finding, struct pcie_link link, bool with_width,
			bool with_speed)
{
	if (with_width)
		TEXT_ADD(finding->fault, " x%u", link.lanes);
	if (with_speed)
		TEXT_ADD(finding->fault, " %gGT/s", link.speed_mts / 1000.0);
}

static void check_hop(struct rule_context *context, const struct pcie_hop *hop,
		      double required_mbps, const struct finding *finding_template)
{
	bool narrow = hop->current.lanes < hop->maximum.lanes;
	bool slow = hop->current.speed_mts < hop->maximum.speed_mts;

	if (pcie_link_get_mbps(hop->current) == 0 || !(narrow || slow))
		return;

	struct finding *finding = findings_add(context->findings, FINDING_PCIE_DEGRADED,
					       finding_template, "PCIe downgraded from");

	append_link(finding, hop->maximum, narrow, slow);
	TEXT_ADD(finding->fault, " to");
	append_link(finding, hop->current, narrow, slow);
	TEXT_ADD(finding->fault, " at %s", hop->pci);
	TEXT_SET(finding->detail, "that link carries %.0f Gb/s, and the port %.0f",
		 pcie_link_get_mbps(hop->current) / 1000, required_mbps / 1000);
	if (!narrow && hop->is_capability_unread)
		TEXT_ADD(finding->detail,
			 "; only root can read whether the slot's speed is limited on purpose");
	if (pcie_link_get_mbps(hop->current) >= required_mbps ||
	    (!narrow && hop->is_capability_unread))
		finding->severity = SEVERITY_WARNING;
}

void check_pcie(struct rule_context *context, const struct adapter *adapter,
		const struct finding *finding_template)
{
	for (size_t i = 0; i < adapter->hop_count; i++)
		check_hop(context, &adapter->hops[i], get_max_port_mbps(context, adapter),
			  finding_template);
}

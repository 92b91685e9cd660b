/* Applies the shared BER and transceiver rules to both ends of each cable. */
#include <string.h>

#include "phy/rules.h"
#include "sweep/rules/rules.h"

/* Adds `finding`, or merges it with the other end's equal one from index `first` on. */
static void merge_finding(struct findings *findings, size_t first, const struct finding *finding)
{
	for (size_t i = first; i < findings->count; i++) {
		struct finding *other = &findings->items[i];

		if (other->code != finding->code || strcmp(other->fault, finding->fault) != 0)
			continue;
		if (finding->severity > other->severity)
			*other = *finding;
		return;
	}
	findings_append(findings, finding);
}

static void check_end(const struct fabric_rule_input *input, const struct fabric_port *port,
		      const struct fabric_port *end, size_t first, struct findings *findings)
{
	const struct port_phy *phy = port_get_current_phy(end);

	if (!phy)
		return;

	const struct finding finding_template = port_get_finding_template(port);
	const struct finding_text cable = cable_identity_format(&phy->record.identity);
	struct findings found = {};

	phy_check_port(&phy->record, PHY_SOURCE_LIVE, input->config, &finding_template, &found);
	for (size_t i = 0; i < found.count; i++) {
		struct finding finding = found.items[i];

		TEXT_SET(finding.detail, "%s%s%s%s",
			 end == port ? "" : "at the peer port: ", found.items[i].detail,
			 *cable.text ? "; " : "", cable.text);
		merge_finding(findings, first, &finding);
	}
	findings_free(&found);
}

/* Only a note: the classic counters are still checked. */
static void report_unread_ports(const struct fabric *fabric, enum phy_status status,
				const char *cause, struct findings *findings)
{
	struct port_list unread = {};

	FOR_EACH_PORT (port, fabric)
		if (port->phy && port->phy->status == status && port_is_cable_end(port) &&
		    port->link.state == PORT_ACTIVE)
			port_list_add(&unread, port);
	if (!unread.count)
		return;
	report_unread(findings, &unread, "PHY registers", "port", "ports");

	struct finding *finding = &findings->items[findings->count - 1];

	finding->severity = SEVERITY_NOTE;
	TEXT_ADD(finding->fault, " (%s)", cause);
}

void check_cable_phy(const struct fabric_rule_input *input, struct findings *findings)
{
	FOR_EACH_PORT (port, input->fabric) {
		const size_t first = findings->count;

		if (!port_is_canonical_end(port))
			continue;
		check_end(input, port, port, first, findings);
		check_end(input, port, port->peer, first, findings);
	}
	report_unread_ports(input->fabric, PHY_TIMED_OUT, "no response; check vs_key_file",
			    findings);
	report_unread_ports(input->fabric, PHY_REJECTED, "rejected or implausible", findings);
}

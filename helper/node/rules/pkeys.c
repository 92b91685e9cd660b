/* The partitions that the profile requires. */
#include "node/rules/rule.h"
#include "util/string_util.h"
#include "util/units.h"

static void check_pkey(struct rule_context *context, const struct port_context *port_context,
		       uint16_t pkey)
{
	const struct port *port = port_context->port;

	if (port_has_pkey(port, pkey))
		return;

	bool limited = port_has_pkey(port, pkey & ~PKEY_FULL_BIT);
	struct finding *finding = findings_add(
		context->findings, limited ? FINDING_PKEY_LIMITED : FINDING_PKEY_MISSING,
		&port_context->finding_template, "P_Key 0x%04x %s", pkey,
		limited ? "limited" : "missing");

	TEXT_SET(finding->detail, "the port's GUID is %s", format_guid(port->guid).text);
}

void check_pkeys(struct rule_context *context, const struct port_context *port_context)
{
	const struct profile *profile = &port_context->profile;

	/* The subnet manager fills the table before it makes a port Active. */
	if (port_context->port->link.state != PORT_ACTIVE ||
	    port_context->port->pkeys_status != READ_OK ||
	    port_context->port->layer == LAYER_ETHERNET)
		return;
	for (size_t i = 0; i < profile->pkey_count; i++)
		check_pkey(context, port_context, profile->pkeys[i]);
}

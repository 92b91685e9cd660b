/* The profile's network requirements: interfaces, the MTU and a RoCE v2 GID. */
#include <string.h>

#include "node/rules/rule.h"
#include "util/string_util.h"

/* The network is configured some time after the link has come up. */
static struct finding make_template(const struct rule_context *context,
				    struct finding finding_template)
{
	if (is_within_boot_grace(context, nullptr))
		finding_template.source = FINDING_SOURCE_INITIALIZING;
	return finding_template;
}

static const char *get_interface_fault(const struct interface *interface)
{
	if (!interface->exists)
		return "missing";
	if (!interface->is_enabled)
		return "down";
	if (!interface->has_carrier)
		return "has no carrier";
	return interface->has_address ? nullptr : "has no address";
}

static void check_interface(struct rule_context *context, const char *name)
{
	const struct snapshot *snapshot = context->input->snapshot;
	const struct interface *interface = nullptr;
	struct finding finding_template = make_template(context, (struct finding){});

	for (size_t i = 0; i < snapshot->interface_count; i++)
		if (strcmp(snapshot->interfaces[i].name, name) == 0)
			interface = &snapshot->interfaces[i];
	/* Pasted ibstat output has no interfaces, and a capture only those of its own profile. */
	if (!interface)
		return;
	if (interface->status != READ_OK)
		findings_add(context->findings, FINDING_UNREAD, nullptr, "interface %s unread",
			     name);
	else if (get_interface_fault(interface))
		findings_add(context->findings, FINDING_INTERFACE_UNUSABLE, &finding_template,
			     "interface %s %s", name, get_interface_fault(interface));
}

void check_interfaces(struct rule_context *context)
{
	const struct string_list *names = &context->input->profile->interfaces;

	for (size_t i = 0; i < names->count; i++)
		check_interface(context, names->items[i]);
}

void check_mtu(struct rule_context *context, const struct port_context *port_context)
{
	const struct port *port = port_context->port;
	uint32_t required = port_context->profile.mtu;
	struct finding finding_template = make_template(context, port_context->finding_template);

	if (port->link.state == PORT_ACTIVE && port->mtu && port->mtu < required)
		findings_add(context->findings, FINDING_PORT_MTU, &finding_template, "MTU %u<%u",
			     port->mtu, required);
}

void check_gid(struct rule_context *context, const struct port_context *port_context)
{
	const struct port *port = port_context->port;
	uint64_t allowed = context->input->profile->roce_v2_gids;
	struct finding finding_template = make_template(context, port_context->finding_template);

	if (!allowed || port->gids_status != READ_OK || (port->roce_v2_gids & allowed))
		return;

	struct finding *finding = findings_add(context->findings, FINDING_ROCE_GID,
					       &finding_template, "no RoCE v2 GID");

	if (allowed != UINT64_MAX)
		TEXT_ADD(finding->fault, " at index %d", __builtin_ctzll(allowed));
}

#include "topology/fabric.h"

const struct port_phy *port_get_current_phy(const struct fabric_port *port)
{
	return port && port->phy && port->phy->is_current ? port->phy : nullptr;
}

const struct phy_record *cable_get_record(const struct fabric_port *port)
{
	const struct fabric_port *const ends[] = { port, port->peer };

	for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
		if (ends[i] && ends[i]->phy && *ends[i]->phy->record.identity.serial)
			return &ends[i]->phy->record;
	return port->phy ? &port->phy->record : nullptr;
}

enum link_down_reason cable_get_link_down_reason(const struct fabric_port *port)
{
	const struct port_phy *local = port_get_current_phy(port);
	const struct port_phy *peer = port_get_current_phy(port->peer);

	if (local && local->link_down_reason)
		return local->link_down_reason;
	return peer ? link_down_reason_reverse(peer->link_down_reason) : LINK_DOWN_REASON_UNKNOWN;
}

bool cable_link_down_is_excused(const struct fabric_port *port)
{
	const struct port_phy *local = port_get_current_phy(port);
	const struct port_phy *peer = port_get_current_phy(port->peer);

	return link_down_is_intentional(cable_get_link_down_reason(port)) &&
	       !(local && local->is_over_allowance) && !(peer && peer->is_over_allowance);
}

/* The ports that this host can sweep from, selected as in the node check. */
#include <stdlib.h>

#include "node/probe/probe.h"
#include "topology/discovery/collect.h"

static void add_port(struct local_ports *ports, const struct snapshot *snapshot,
		     const struct port *port)
{
	struct local_port *local = ARRAY_PUSH(ports->items, ports->count);

	TEXT_SET(local->name, "%s", port->name);
	TEXT_SET(local->device, "%s", snapshot->adapters[port->adapter].name);
	TEXT_SET(local->pci, "%s", snapshot->adapters[port->adapter].pci);
	ports->down_count += port->link.state == PORT_DOWN;
	local->number = port->number;
	local->guid = port->guid;
	local->node_guid = snapshot->adapters[port->adapter].guid;
	local->link = port->link;
	local->lid = port->lid;
	TEXT_SET(local->subnet_device, "%s", port->smi_device);
	local->subnet_number = port->smi_port;
}

bool local_ports_find(const struct config *config, const char *node, struct local_ports *ports,
		      struct error *error)
{
	const struct probe_request request = {
		.node = node,
		.profile = config_find_profile(config, node),
		.depth = PROBE_STATES,
		.timeout_ms = config->policy.timeout_ms,
	};
	struct probe *probe = probe_start(&request);
	const bool ok = probe_finish(probe, nullptr, error);
	const struct snapshot *snapshot = probe_get_snapshot(probe);

	*ports = (struct local_ports){};
	/* Active ports come first, since counters cannot be read through the others. */
	for (enum port_state state = PORT_ACTIVE; ok && state >= PORT_DOWN; state--)
		for (size_t i = 0; i < snapshot->port_count; i++) {
			const struct port *port = &snapshot->ports[i];

			if (port->layer == LAYER_INFINIBAND && port->link.state == state &&
			    !port_get_skip_reason(snapshot, port, request.profile))
				add_port(ports, snapshot, port);
		}
	probe_free(probe);
	ports->count -= ports->down_count;
	if (ok && !ports->count)
		return error_set(error, "%s has no InfiniBand port with a link to sweep from",
				 node);
	return ok;
}

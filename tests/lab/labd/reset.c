/* "lab reset": takes every node, switch and link back to how "lab up" left it. */
#include "labd.h"
#include "phy.h"

static void save_device(struct node *node)
{
	FOR_EACH (device, device, node->devices) {
		device->initial = allocate(sizeof(*device));
		*device->initial = *device;
		FOR_EACH (port, port, device->ports) {
			port->initial = allocate(sizeof(*port));
			*port->initial = *port;
		}
	}
}

/* Before any change, and before the nodes have files. */
void reset_save_initial_state(void)
{
	FOR_EACH (node, node, nodes)
		save_device(node);
	FOR_EACH (fabric_node, fabric_node, fabric_nodes)
		FOR_EACH_END (end, fabric_node)
			end->initial_peer = end->cabled_to;
}

/* Apart from putting back, because one port may have moved into the place of another. */
static void remove_for_reset(struct device *device)
{
	if (!device->removed)
		device_remove(device, "");
	pci_unbind(device);
	mask_restore(pci_get_directory(device));
	FOR_EACH (port, port, device->ports) {
		if (!port->fabric_node)
			continue;
		counters_clear(port->fabric_node->ends[1].cabled_to);
		port->fabric_node->ends[1].cabled_to->cabled_to = nullptr;
	}
}

static void restore_port(struct port *port)
{
	*port = *port->initial;
	port->plugged = false;
	if (port->fabric_node) {
		struct end *local = &port->fabric_node->ends[1];

		fabric_cable(local, local->initial_peer, false);
		counters_clear(local->initial_peer);
	}
	port_power_cycle(port);
	port_publish_guid(port);
}

static void restore_value(struct device *device)
{
	*device = *device->initial;
	device->removed = true;
	FOR_EACH (port, port, device->ports)
		restore_port(port);
	pci_write_link(device);
	pci_write_vpd(device);
	if (device->initial->removed)
		pci_bind(device);
	else
		device_restore(device);
}

/* A manager keeps its open files, so only its link is put right. */
static void restore_manager(struct device *device)
{
	struct end *local = &device->ports->fabric_node->ends[1];

	port_plug(device->ports);
	counters_clear(local);
	counters_clear(local->cabled_to);
	device->changed = false;
}

static void clear_faults(struct fabric_node *fabric_node)
{
	while (fabric_node->faults.patches) {
		struct patch *patch = fabric_node->faults.patches;

		fabric_node->faults.patches = patch->next;
		free(patch);
	}
	fabric_node->faults = (struct faults){};
	FOR_EACH_END (end, fabric_node) {
		end->off = end->shown_in_init = false;
		if (end->changed && end->cabled_to && end->cabled_to != end->initial_peer &&
		    !end->cabled_to->fabric_node->port)
			fabric_uncable(end);
	}
}

static void restore_links(struct fabric_node *fabric_node)
{
	FOR_EACH_END (end, fabric_node) {
		if (!end->changed)
			continue;
		if (end->initial_peer && !end->peer) {
			end->cabled_to = end->initial_peer;
			fabric_set_link(end, true);
		}
		end->rate = end->top;
		counters_clear(end);
		end->changed = false;
	}
}

static void reset_node(struct node *node)
{
	FOR_EACH (device, device, node->devices)
		if (device->changed)
			(node->manager ? restore_manager : restore_value)(device);
	memset(node->stats, 0, sizeof(node->stats));
	tree_empty(get_node_path(node, "run"));
	clock_reset(node);
	syslog_clear(node);
}

/* Returns whether any link came up again. */
bool reset_lab(void)
{
	unsigned long links_before = fabric_links_made;

	reply_delay_us = 0;
	FOR_EACH (fabric_node, fabric_node, fabric_nodes)
		clear_faults(fabric_node);
	FOR_EACH (node, node, nodes)
		FOR_EACH (device, device, node->devices)
			if (device->changed && !node->manager)
				remove_for_reset(device);
	FOR_EACH (fabric_node, fabric_node, fabric_nodes)
		restore_links(fabric_node);
	FOR_EACH (node, node, nodes)
		reset_node(node);
	phy_reset();
	return fabric_links_made != links_before;
}

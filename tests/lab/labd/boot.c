/* A node's boot id, and what a reboot does to its ports. */
#include <sys/random.h>

#include "labd.h"

/* This file is mounted over the kernel's, which is a version 4 UUID. */
void boot_write_id(const struct node *node)
{
	uint16_t r[8];
	const char *id;

	if (getrandom(r, sizeof(r), 0) != sizeof(r))
		err(1, "getrandom");
	id = format_text("%04x%04x-%04x-4%03x-%04x-%04x%04x%04x\n", r[0], r[1], r[2], r[3] >> 4,
			 0x8000 | r[4] >> 2, r[5], r[6], r[7]);
	tree_overwrite(get_node_path(node, "boot_id"), id, strlen(id));
}

static void reboot_port(struct port *port)
{
	bool plugged = port->plugged, held = port->held, armed = port->armed;

	port_power_cycle(port);
	port_refresh(port);
	if (plugged)
		port_plug(port);
	port->held = held;
	port->armed = armed;
	port_refresh(port);
}

void boot_restart_node(struct node *node)
{
	FOR_EACH (device, device, node->devices) {
		device->changed = true;
		FOR_EACH (port, port, device->ports)
			reboot_port(port);
	}
	boot_write_id(node);
	clock_set_uptime(node, 0);
	tree_empty(get_node_path(node, "run"));
}

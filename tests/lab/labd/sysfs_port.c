/* A port's directory in sysfs. A port with an smi device shows again there, once for each plane. */
#include <inttypes.h>

#include "labd.h"

static int count_planes(const struct port *port)
{
	return *port->device->smi_name ? PLANE_COUNT : 0;
}

/* Plane 0 is the port itself. */
static void get_port_directory(const struct port *port, int plane, char dir[PATH_SIZE])
{
	const struct device *device = port->device;

	snprintf(dir, PATH_SIZE, "%s/ports/%d",
		 sysfs_get_device_directory(device, plane ? device->smi_name : device->name),
		 plane ?: port->number);
}

static const char *format_rate(struct rate rate)
{
	int tenths = rate.lanes * speeds[rate.speed].lane_rate;

	return format_text("%d%s Gb/sec (%dX %s)", tenths / 10, tenths % 10 ? ".5" : "", rate.lanes,
			   speeds[rate.speed].name);
}

/* For the files that a real kernel fills by asking the firmware. */
static void put_live(const struct port *port, const char *dir, const char *name, const char *line)
{
	if (port->device->firmware_faults.sysfs_hung)
		tree_stall(dir, name);
	else
		tree_put(dir, name, line);
}

static void write_counters(const struct port *port, const char *dir)
{
	/* A real switchdev device has them for its Down ports too, which would be 6,000 more files.
	 */
	if (port->device->has_representors && !port->plugged)
		return;
	for (int i = 0; i < COUNTER_COUNT && port->layer != LAYER_EFA; i++)
		put_live(port, dir, format_text("counters/%s", counters[i].sysfs_name),
			 port->layer == LAYER_IWARP ? "N/A (no PMA)"
						    : format_text("%" PRIu64, port->counters[i]));
	if (port->device->model->provider == MLX5)
		put_live(port, dir,
			 format_text("hw_counters/%sreq_transport_retries_exceeded",
				     port->device->has_representors ? "vport_" : ""),
			 format_text("%" PRIu64, port->transport_retries));
}

static void write_status(const struct port *port, const char *dir, const struct port_status *s)
{
	static const char *const states[16] = { "NOP", "DOWN", "INIT", "ARMED", "ACTIVE" };
	static const char *const phys_states[16] = {
		nullptr, "Sleep", "Polling", "Disabled", "PortConfigurationTraining", "LinkUp",
	};

	put_live(port, dir, "lid", format_text("0x%x", s->lid));
	put_live(port, dir, "lid_mask_count", format_text("%d", s->lmc));
	put_live(port, dir, "sm_lid", format_text("0x%x", s->sm_lid));
	put_live(port, dir, "sm_sl", format_text("%d", s->sm_sl));
	put_live(port, dir, "cap_mask", format_text("0x%08x", s->capabilities));
	put_live(port, dir, "rate", format_rate(s->rate));
	put_live(port, dir, "phys_state",
		 format_text("%d: %s", s->phys_state, phys_states[s->phys_state] ?: "<unknown>"));
	put_live(port, dir, "state",
		 format_text("%d: %s", s->state, states[s->state] ?: "UNKNOWN"));
	if (!port->device->has_representors)
		tree_put(dir, "gids/0",
			 format_text("%s:%s", sysfs_format_guid(s->gid_prefix),
				     sysfs_format_guid(port->guid)));
}

void sysfs_write_port(const struct port *port)
{
	struct port_status status = port_get_status(port);
	char dir[PATH_SIZE];

	for (int plane = 0; plane <= count_planes(port) && !port->device->removed; plane++) {
		get_port_directory(port, plane, dir);
		write_status(port, dir, &status);
		write_counters(port, dir);
		sysfs_write_interface(port, dir);
		/* For the planes, which have one lane each and only QP0. */
		status.capabilities &= ~(CAPABILITY_SM_DISABLED | CAPABILITY_CM);
		if (plane < count_planes(port))
			status.rate =
				port->planes[0] ? plane_get_rate(port, plane + 1) : status.rate;
	}
}

void sysfs_write_pkeys(const struct port *port)
{
	char dir[PATH_SIZE];

	for (int plane = 0; plane <= count_planes(port); plane++) {
		get_port_directory(port, plane, dir);
		for (int i = 0; i < (port->fabric_node ? PKEY_COUNT : 1); i++)
			tree_put(dir, format_text("pkeys/%d", i),
				 format_text("0x%04x", port->pkeys[i]));
	}
}

static bool set_file_state(const struct port *port, const char *file, enum file_state state)
{
	const struct device *device = port->device;
	char dir[PATH_SIZE];

	get_port_directory(port, 0, dir);
	return mask_set(device->node, format_text("%s/%s", dir, file), state) ||
	       mask_set(
		       device->node,
		       format_text("%s/%s", sysfs_get_device_directory(device, device->name), file),
		       state);
}

/* Returns false if neither the port's directory nor the device's has the file. */
bool sysfs_set_state(const struct port *port, const char *file, enum file_state state)
{
	if (strcmp(file, "counters"))
		return set_file_state(port, file, state);
	for (int i = 0; i < COUNTER_COUNT; i++)
		if (!set_file_state(port, format_text("counters/%s", counters[i].sysfs_name),
				    state))
			return false;
	return true;
}

void sysfs_add_port(struct port *port)
{
	char dir[PATH_SIZE];

	for (int plane = 0; plane <= count_planes(port); plane++) {
		get_port_directory(port, plane, dir);
		if (port->layer != LAYER_EFA) {
			tree_mkdir(format_text("%s/counters", dir));
			tree_mkdir(format_text("%s/hw_counters", dir));
		}
		tree_mkdir(format_text("%s/gids", dir));
		tree_mkdir(format_text("%s/pkeys", dir));
		tree_put(dir, "link_layer", layers[port->layer].sysfs_link_layer);
		for (int i = 1; i < GID_COUNT && !port->device->has_representors; i++)
			tree_put(dir, format_text("gids/%d", i),
				 format_text("%s:%s", sysfs_format_guid(0), sysfs_format_guid(0)));
	}
	sysfs_write_pkeys(port);
	port_refresh(port);
	if (*port->unreadable && !sysfs_set_state(port, port->unreadable, UNREADABLE))
		errx(1, "%s has no file %s", port->device->name, port->unreadable);
}

/* The changes that "lab set" makes to a device or one of its ports. */
#include <infiniband/verbs.h>

#include "labd.h"

constexpr int MAX_CELSIUS = 200;
constexpr int MAX_FLAPS = 1000;

typedef const char *change_fn(struct port *port, char **args);

static struct end *get_local_port(const struct port *port)
{
	return port->fabric_node ? &port->fabric_node->ends[1] : nullptr;
}

static const char *unplug_port(struct port *port, char **args)
{
	port_unplug(port);
	return nullptr;
}

static const char *disable_port(struct port *port, char **args)
{
	port_unplug(port);
	port->disabled = true;
	return nullptr;
}

static const char *plug_port(struct port *port, char **args)
{
	port_plug(port);
	return nullptr;
}

static const char *flap_link(struct port *port, char **args)
{
	uint64_t count = 1;

	if (args[0] && !parse_number(args[0], MAX_FLAPS, &count))
		return "expected a count, up to 1000";
	while (count--) {
		port_unplug(port);
		port_plug(port);
	}
	return nullptr;
}

static const char *hold_in_init(struct port *port, char **args)
{
	port_hold_in_init(port);
	return nullptr;
}

static const char *hold_in_armed(struct port *port, char **args)
{
	port_hold_in_init(port);
	port->armed = true;
	return nullptr;
}

static const char *move_port(struct port *port, char **args)
{
	struct end *local = &port->fabric_node->ends[1],
		   *to = layout_find_free_port(local->cabled_to);

	if (!to)
		return "no switch port is free";
	port_unplug(port);
	local->cabled_to->cabled_to = nullptr;
	fabric_cable(local, to, false);
	port_plug(port);
	return nullptr;
}

static const char *set_width(struct port *port, char **args)
{
	return change_width(&port->rate, args[0]);
}

static const char *set_speed(struct port *port, char **args)
{
	return change_speed(&port->rate, args[0]);
}

static const char *set_counter(struct port *port, char **args)
{
	return change_counter(port, get_local_port(port), args);
}

static const char *set_peer_counter(struct port *port, char **args)
{
	return change_counter(port, port->fabric_node->ends[1].cabled_to, args);
}

static const char *reset_counters(struct port *port, char **args)
{
	port_clear_counters(port);
	if (port->fabric_node)
		counters_clear(port->fabric_node->ends[1].cabled_to);
	return nullptr;
}

static const char *change_peer(struct port *port, char **args)
{
	return change_fabric_node(port->fabric_node->ends[1].cabled_to->fabric_node, args);
}

static const char *set_pkeys(struct port *port, char **args)
{
	if (!parse_pkeys(args[0], port->pkeys))
		return "expected a list like 0x7fff,0x8001";
	sysfs_write_pkeys(port);
	verbs_event(port->device, port->number, IBV_EVENT_PKEY_CHANGE);
	return nullptr;
}

static const char *put_pcie(const struct device *card, bool uplink, char **args)
{
	struct pcie_link link;

	if (!parse_pcie(args[0], args[1], &link))
		return "expected GT/s (2.5, 5, 8, 16, 32 or 64) and lanes (1, 2, 4, 8 or 16)";
	if (uplink && !card->pcie_uplink_top.lanes)
		return "the card is not behind a PCIe switch";
	FOR_EACH (device, device, card->node->devices) {
		if (is_same_hca(device, card)) {
			*(uplink ? &device->pcie_uplink : &device->pcie) = link;
			pci_write_link(device);
		}
	}
	return nullptr;
}

static const char *set_pcie(struct port *port, char **args)
{
	return put_pcie(port->device, false, args);
}

static const char *set_pcie_uplink(struct port *port, char **args)
{
	return put_pcie(port->device, true, args);
}

static const char *put_temperature(struct device *device, bool of_module, const char *word)
{
	bool negative = *word == '-';
	uint64_t degrees;

	if (device->vf || device->model->provider != MLX5)
		return "this device has no sensor";
	if (!parse_number(word + negative, MAX_CELSIUS, &degrees))
		return "expected whole degrees Celsius, up to 200";
	*(of_module ? &device->module_temperature : &device->temperature) =
		negative ? -(int)degrees : (int)degrees;
	device->has_module_sensor |= of_module;
	pci_write_sensors(device);
	return nullptr;
}

static const char *set_temperature(struct port *port, char **args)
{
	return put_temperature(port->device, false, args[0]);
}

static const char *set_module_temperature(struct port *port, char **args)
{
	return put_temperature(port->device, true, args[0]);
}

static const char *put_file_state(struct port *port, const char *file, enum file_state state)
{
	if (!sysfs_set_state(port, file, state))
		return format_text("%s has no file %s", port->device->name, file);
	return nullptr;
}

static const char *make_unreadable(struct port *port, char **args)
{
	return put_file_state(port, args[0], UNREADABLE);
}

static const char *make_absent(struct port *port, char **args)
{
	return put_file_state(port, args[0], ABSENT);
}

static const char *make_readable(struct port *port, char **args)
{
	return put_file_state(port, args[0], READABLE);
}

static const char *hang_device(struct port *port, char **args)
{
	struct firmware_faults firmware_faults = { .hung = true };

	for (; *args; args++) {
		if (!strcmp(*args, "all"))
			firmware_faults.sysfs_hung = true;
		else if (!strcmp(*args, "hard"))
			firmware_faults.unkillable = true;
		else
			return "expected 'hang [all] [hard]'";
	}
	if (firmware_faults.unkillable && port->device->node->fuse_fd < 0)
		return "'hang hard' needs /dev/fuse";
	port->device->firmware_faults = firmware_faults;
	return nullptr;
}

static const char *raise_fatal(struct port *port, char **args)
{
	port->device->firmware_faults = (struct firmware_faults){ .fatal = true };
	verbs_event(port->device, 0, IBV_EVENT_DEVICE_FATAL);
	return nullptr;
}

static const char *unhang_device(struct port *port, char **args)
{
	port->device->firmware_faults = (struct firmware_faults){};
	return nullptr;
}

static const char *remove_device(struct port *port, char **args)
{
	char driver[NAME_SIZE] = "";

	if (args[0] && !set_name(driver, args[0]))
		return "bad driver name";
	device_remove(port->device, driver);
	return nullptr;
}

static const char *restore_device(struct port *port, char **args)
{
	if (!port->device->node->has_rdma_core)
		return "this node started without any RDMA device, and cannot get one";
	if (port->device->removed)
		device_restore(port->device);
	return nullptr;
}

static const char *reload_driver(struct port *port, char **args)
{
	device_reload(port->device, false);
	return nullptr;
}

static const char *replace_device(struct port *port, char **args)
{
	device_reload(port->device, true);
	return nullptr;
}

static const char *set_firmware(struct port *port, char **args)
{
	if (!set_name(port->device->firmware, args[0]))
		return "bad version";
	sysfs_write_identity(port->device);
	return nullptr;
}

static const char *rename_device(struct port *port, char **args)
{
	char name[NAME_SIZE];

	if (!set_name(name, args[0]) || device_find_by_name(port->device->node, name))
		return "the new name is bad or taken";
	if (port->device->firmware_faults.sysfs_hung)
		return "the device is hung";
	sysfs_remove_device(port->device);
	copy_text(port->device->name, NAME_SIZE, name);
	sysfs_add_device(port->device);
	return nullptr;
}

static const char *parse_count(const char *word, uint64_t *count)
{
	return parse_number(word, UINT64_MAX, count) ? nullptr : "expected a count";
}

static const char *set_aer(struct port *port, char **args)
{
	int kind = find_choice_index(args[0], aer_kind_names, AER_KIND_COUNT);
	uint64_t level = 0;

	if (kind < 0 || (args[2] && !parse_number(args[2], BRIDGES_MAX, &level)))
		return "expected 'aer correctable|nonfatal|fatal COUNT [BRIDGE]'";

	const char *problem = parse_count(args[1], &port->device->aer[level][kind]);

	pci_write_link(port->device);
	return problem;
}

static const char *set_transport_retries(struct port *port, char **args)
{
	return parse_count(args[0], &port->transport_retries);
}

static const char *set_pcs_symbol_errors(struct port *port, char **args)
{
	return parse_count(args[0], &port->pcs_symbol_errors);
}

static const char *set_crc_errors(struct port *port, char **args)
{
	return parse_count(args[0], &port->crc_errors);
}

static const char *set_mtu(struct port *port, char **args)
{
	port->ethernet_mtu = strcmp(args[0], "4096") ? MTU_1024 : MTU_4096;
	return port->ethernet_mtu == MTU_4096 || !strcmp(args[0], "1024") ? nullptr
									  : "expected 1024 or 4096";
}

static const char *remove_address(struct port *port, char **args)
{
	port->lacks_address = true;
	return nullptr;
}

static const struct change {
	const char *name;
	change_fn *apply;
	int min_args, max_args;
	bool needs_infiniband;
} changes[] = {
	{ "unplug", unplug_port, 0, 0, false },
	{ "disable", disable_port, 0, 0, false },
	{ "plug", plug_port, 0, 0, false },
	{ "flap", flap_link, 0, 1, false },
	{ "init", hold_in_init, 0, 0, true },
	{ "armed", hold_in_armed, 0, 0, true },
	{ "move", move_port, 0, 0, true },
	{ "width", set_width, 1, 1, false },
	{ "speed", set_speed, 1, 1, false },
	{ "counter", set_counter, 2, 2, false },
	{ "peer-counter", set_peer_counter, 2, 2, true },
	{ "reset-counters", reset_counters, 0, 0, false },
	{ "peer", change_peer, 1, MAX_ARGUMENTS, true },
	{ "plane", plane_change, 2, MAX_ARGUMENTS, true },
	{ "aer", set_aer, 2, 3, false },
	{ "transport-retries", set_transport_retries, 1, 1, false },
	{ "pcs-symbol-errors", set_pcs_symbol_errors, 1, 1, false },
	{ "crc-errors", set_crc_errors, 1, 1, false },
	{ "mtu", set_mtu, 1, 1, false },
	{ "no-address", remove_address, 0, 0, false },
	{ "pkeys", set_pkeys, 1, 1, true },
	{ "pcie", set_pcie, 2, 2, false },
	{ "pcie-uplink", set_pcie_uplink, 2, 2, false },
	{ "temp", set_temperature, 1, 1, false },
	{ "module-temp", set_module_temperature, 1, 1, false },
	{ "unreadable", make_unreadable, 1, 1, false },
	{ "absent", make_absent, 1, 1, false },
	{ "readable", make_readable, 1, 1, false },
	{ "hang", hang_device, 0, 2, false },
	{ "fatal", raise_fatal, 0, 0, false },
	{ "unhang", unhang_device, 0, 0, false },
	{ "remove", remove_device, 0, 1, false },
	{ "restore", restore_device, 0, 0, false },
	{ "reload", reload_driver, 0, 0, false },
	{ "replace", replace_device, 0, 0, false },
	{ "firmware", set_firmware, 1, 1, false },
	{ "rename", rename_device, 1, 1, false },
};

static const char *apply_change(struct port *port, char **arguments)
{
	const struct change *change = changes;
	int args = count_arguments(arguments + 1);

	while (strcmp(change->name, arguments[0]))
		if (++change == changes + COUNT(changes))
			return port->fabric_node ? change_fabric_node(port->fabric_node, arguments)
						 : format_text("unknown change '%s'", arguments[0]);
	if (args < change->min_args || args > change->max_args)
		return format_text("wrong number of arguments for '%s'", change->name);
	if (change->needs_infiniband && !port->fabric_node)
		return format_text("'%s' needs an InfiniBand port", change->name);
	if (port->device->removed && change->apply != restore_device)
		return "the device is removed; restore it first";
	return change->apply(port, arguments + 1);
}

/* DEVICE[/PORT] CHANGE... */
const char *change_device(struct node *node, char **arguments)
{
	struct port *port = nullptr;
	const char *problem = port_find_by_name(node, arguments[0], &port);

	if (problem)
		return problem;
	device_mark_changed(port->device);
	problem = apply_change(port, arguments + 1);
	FOR_EACH (port, each, port->device->ports)
		port_refresh(each);
	return problem;
}

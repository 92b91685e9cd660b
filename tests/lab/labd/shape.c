/* Reads shape files into nodes, devices and ports. */
#include <stddef.h>

#include "labd.h"

enum column {
	COLUMN_DEVICE,
	COLUMN_PORT,
	COLUMN_PCI,
	COLUMN_LAYER,
	COLUMN_WIDTH,
	COLUMN_SPEED,
	COLUMN_FLAGS
};

constexpr int USUAL_CELSIUS = 55;
constexpr int CARD_LANES = 16;

static bool parse_hex(char **rest, const char *separator, unsigned max, unsigned *part)
{
	const char *digits = strsep(rest, separator);
	uint64_t value;

	if (!digits || !parse_number(format_text("0x%s", digits), max, &value))
		return false;
	*part = value;
	return true;
}

static bool parse_pci_address(char *word, struct pci_address *a)
{
	return parse_hex(&word, ":", 0xffff, &a->domain) && parse_hex(&word, ":", 0xff, &a->bus) &&
	       parse_hex(&word, ".", 0x1f, &a->slot) && parse_hex(&word, "", 7, &a->function);
}

static bool parse_link(char *value, struct pcie_link *link)
{
	const char *speed = strsep(&value, "/");

	return value && parse_pcie(speed, value, link);
}

/* An adapter faster than its link is held back by the switch. */
static bool parse_max_speed(const char *value, struct port *port)
{
	port->switch_top.speed = port->rate.speed;
	return parse_speed(value, &port->top.speed) && port->top.speed >= port->rate.speed;
}

static bool parse_subnet(const char *value, struct port *port)
{
	uint64_t number;

	if (!parse_number(value, SUBNET_COUNT, &number) || !number)
		return false;
	port->subnet = (int)number - 1;
	return true;
}

static bool apply_setting(struct port *port, const char *key, char *value)
{
	struct device *device = port->device;

	if (!strcmp(key, "board"))
		return set_name(device->board, value);
	if (!strcmp(key, "fw"))
		return set_name(device->firmware, value);
	if (!strcmp(key, "smi"))
		return device->has_planes = set_name(device->smi_name, value);
	if (!strcmp(key, "model"))
		return (device->model = find_model(value));
	if (!strcmp(key, "max"))
		return parse_max_speed(value, port);
	if (!strcmp(key, "slot"))
		return parse_link(value, &device->pcie_slot);
	if (!strcmp(key, "capped-from"))
		return (device->capped_slot_speed = strtod(value, nullptr)) > 0;
	if (!strcmp(key, "switch"))
		return parse_link(value, &device->pcie_uplink_top);
	if (!strcmp(key, "pkeys"))
		return parse_pkeys(value, port->pkeys);
	if (!strcmp(key, "subnet"))
		return parse_subnet(value, port);
	if (!strcmp(key, "cabled"))
		port->plugged =
			strstr(format_text(",%s,", value), format_text(",%d,", port->number));
	else if (!strcmp(key, "unreadable"))
		copy_text(port->unreadable, sizeof(port->unreadable), value);
	else
		return false;
	return true;
}

static bool apply_flag(struct port *port, const char *flag)
{
	static const struct {
		const char *name;
		size_t offset;
	} device_flags[] = {
		{ "vf", offsetof(struct device, vf) },
		{ "nvlink-mgmt", offsetof(struct device, nvlink_management) },
		{ "no-smi", offsetof(struct device, has_planes) },
		{ "representors", offsetof(struct device, has_representors) },
		{ "no-device", offsetof(struct device, removed) },
	};
	char copy[PATH_SIZE], *value = copy;

	copy_text(copy, sizeof(copy), flag);
	strsep(&value, "=");
	if (value)
		return apply_setting(port, copy, value);
	for (size_t i = 0; i < COUNT(device_flags); i++)
		if (!strcmp(flag, device_flags[i].name))
			return *(bool *)((char *)port->device + device_flags[i].offset) = true;
	port->plugged = false;
	port->disabled |= !strcmp(flag, "disabled");
	return !strcmp(flag, "uncabled") || !strcmp(flag, "disabled");
}

static const char *add_device(struct node *node, char **arguments)
{
	struct device *device = allocate(sizeof(*device));

	device->node = node;
	device->index = node->device_count++;
	device->temperature = USUAL_CELSIUS;
	APPEND(node->devices, device);
	if (!set_name(device->name, arguments[COLUMN_DEVICE]))
		return "bad device name";
	if (!parse_pci_address(arguments[COLUMN_PCI], &device->pci))
		return "the PCI address must look like 0000:18:00.0";
	for (const struct device *other = node->devices; other != device; other = other->next)
		if (!memcmp(&other->pci, &device->pci, sizeof(device->pci)))
			return "another device has this PCI address";
	return nullptr;
}

static struct port *add_port(struct device *device)
{
	struct port *port = allocate(sizeof(*port));

	port->device = device;
	port->number = ++device->port_count;
	port->index = device->node->port_count++;
	port->guid = (uint64_t)MELLANOX_OUI << 40 | 0x03ULL << 32 | device->node->index << 16 |
		     port->index << 4 | 1;
	port->plugged = true;
	port->pkeys[0] = 0xffff;
	port->ethernet_mtu = MTU_1024;
	APPEND(device->ports, port);
	return port;
}

static const char *describe_port(struct port *port, char **arguments)
{
	if (!parse_layer(arguments[COLUMN_LAYER], &port->layer))
		return "the link layer must be ib, eth, opa, efa or iwarp";
	if (!parse_width(arguments[COLUMN_WIDTH], &port->rate.lanes))
		return "the width must be 1X, 2X or 4X";
	if (!parse_speed(arguments[COLUMN_SPEED], &port->rate.speed))
		return "unknown speed";
	port->top = port->rate;
	port->switch_top = (struct rate){ 4, MAXIMUM(port->rate.speed, NDR) };
	for (char **flag = arguments + COLUMN_FLAGS; *flag; flag++)
		if (!apply_flag(port, *flag))
			return format_text("bad flag %s", *flag);
	return nullptr;
}

/* The port column holds a number, or a range such as 1-12. */
static const char *add_ports(struct device *device, char **arguments)
{
	char *last_text = arguments[COLUMN_PORT];
	const char *first = strsep(&last_text, "-"), *problem = nullptr;
	uint64_t last;

	if (strcmp(first, format_text("%d", device->port_count + 1)) ||
	    !parse_number(last_text ?: first, UINT8_MAX, &last) || (int)last <= device->port_count)
		return "a device's ports must be numbered 1, 2, ... in order";
	while (!problem && device->port_count < (int)last)
		problem = describe_port(add_port(device), arguments);
	return problem;
}

static const char *parse_line(struct node *node, char *line)
{
	char *arguments[MAX_ARGUMENTS + 1] = {};
	const char *problem;
	int count = 0;

	line[strcspn(line, "#")] = '\0';
	for (char *w = strtok(line, " \t\r\n"); w && count < MAX_ARGUMENTS;
	     w = strtok(nullptr, " \t\r\n"))
		arguments[count++] = w;
	if (!count)
		return nullptr;
	if (count < COLUMN_FLAGS)
		return "expected DEVICE PORT PCI LAYER WIDTH SPEED [FLAG...]";
	problem = device_find_by_name(node, arguments[COLUMN_DEVICE]) ? nullptr
								      : add_device(node, arguments);
	return problem ?: add_ports(device_find_by_name(node, arguments[COLUMN_DEVICE]), arguments);
}

static void fill_in_defaults(struct device *device)
{
	const struct model *model = device->model ?: find_default_model(device->ports);

	device->model = model;
	copy_text(device->driver, NAME_SIZE, model->driver);
	if (!*device->board)
		copy_text(device->board, NAME_SIZE, model->board);
	if (!*device->firmware)
		copy_text(device->firmware, NAME_SIZE, model->firmware);
	if (!device->pcie_slot.lanes)
		device->pcie_slot = (struct pcie_link){ model->pcie_speed, CARD_LANES };
	device->pcie = device->pcie_slot;
	device->pcie.speed = MINIMUM(device->pcie.speed, model->pcie_speed);
	device->pcie_uplink = device->pcie_uplink_top;
}

static void finish_device(struct device *device)
{
	struct node *node = device->node;

	fill_in_defaults(device);
	node->has_rdma_core |= !device->removed;
	FOR_EACH (port, port, device->ports) {
		port->umad = node->umad_count;
		if (layers[port->layer].has_umad)
			node->umad_count += 1 + (*device->smi_name ? PLANE_COUNT : 0);
		port->plugged_before_removal = port->plugged;
		port->plugged &= !device->removed;
	}
}

void shape_load(const char *name, const char *path)
{
	struct node *node = node_add(name);
	FILE *shape = fopen(path, "re");
	char line[PATH_SIZE];

	if (!shape)
		err(1, "%s", path);
	for (int number = 1; fgets(line, sizeof(line), shape); number++) {
		const char *problem = parse_line(node, line);

		if (problem)
			errx(1, "%s:%d: %s", path, number, problem);
	}
	if (ferror(shape))
		err(1, "%s", path);
	fclose(shape);
	FOR_EACH (device, device, node->devices)
		finish_device(device);
}

void shape_add_manager(const char *name, int subnet)
{
	char line[] = "mlx5_0 1 0000:18:00.0 ib 4X NDR";
	struct node *node = node_add(name);

	node->manager = true;
	parse_line(node, line);
	node->devices->ports->subnet = subnet;
	finish_device(node->devices);
}

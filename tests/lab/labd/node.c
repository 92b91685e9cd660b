/* The list of nodes, and finding things in it. */
#include "labd.h"

struct node *nodes;

struct node *node_add(const char *name)
{
	static int count;
	struct node *node = allocate(sizeof(*node));

	if (!set_name(node->name, name))
		errx(1, "bad node name '%s'", name);
	if (node_find_by_name(name))
		errx(1, "the node name '%s' is taken", name);
	node->index = count++;
	APPEND(nodes, node);
	return node;
}

/* DEVICE or DEVICE/PORT */
const char *port_find_by_name(const struct node *node, char *name, struct port **port)
{
	const char *device_name = strsep(&name, "/");
	const struct device *device = device_find_by_name(node, device_name);
	uint64_t number = 1;

	if (!device)
		return format_text("%s has no device %s", node->name, device_name);
	if (name && !parse_number(name, UINT8_MAX, &number))
		number = 0;
	*port = port_find_by_number(device, (int)number);
	return *port ? nullptr : format_text("%s has no port %s", device->name, name);
}

struct node *node_find_by_name(const char *name)
{
	FOR_EACH (node, node, nodes)
		if (!strcmp(node->name, name))
			return node;
	return nullptr;
}

struct device *device_find_by_name(const struct node *node, const char *name)
{
	FOR_EACH (device, device, node->devices)
		if (!strcmp(device->name, name))
			return device;
	return nullptr;
}

struct port *port_find_by_number(const struct device *device, int number)
{
	FOR_EACH (port, port, device->ports)
		if (port->number == number)
			return port;
	return nullptr;
}

bool is_same_hca(const struct device *a, const struct device *b)
{
	return a->pci.domain == b->pci.domain && a->pci.bus == b->pci.bus;
}

int device_get_pci_id(const struct device *device)
{
	return device->vf ? device->model->vf_pci_id : device->model->pci_id;
}

/* ibsim makes a port's GUID by adding one to its node's. EFA has none. */
uint64_t device_get_guid(const struct device *device)
{
	return device->model->provider == EFA ? 0 : device->ports->guid - 1;
}

uint64_t device_get_system_guid(const struct device *device)
{
	const struct device *first = device->node->devices;

	while (!is_same_hca(first, device))
		first = first->next;
	return device_get_guid(first);
}

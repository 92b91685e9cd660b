#include "node/probe/inventory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "node/queries/sysfs.h"
#include "util/string_util.h"

constexpr int PCI_CLASS_INFINIBAND = 0x0207;
/* The class of HCAs up to ConnectX-2. */
constexpr int PCI_CLASS_SERIAL_INFINIBAND = 0x0c06;
/* Unchecked virtual functions are omitted once only this many entries are free. */
constexpr int RESERVED_PORTS = 256;

static bool has_physical_function(const char *pci)
{
	char parent[PCI_ADDRESS_SIZE];

	return *pci &&
	       sysfs_read_link_name(AT_FDCWD, parent, sizeof(parent), SYSFS_PCI "/%s/physfn", pci);
}

static bool set_limit_error(struct error *error)
{
	return error_set(error, "this node has more than %d RDMA devices or ports", ADAPTERS_MAX);
}

static bool add_ports(struct snapshot *snapshot, size_t index, struct error *error)
{
	const char *device = snapshot->adapters[index].name;
	struct sysfs_listing numbers;
	bool ok = sysfs_list(AT_FDCWD, &numbers, SYSFS_INFINIBAND "/%s/ports", device) ||
		  error_set_errno(error, "cannot list the ports of %s", device);

	if (snapshot->port_count + numbers.count > PORTS_MAX)
		ok = set_limit_error(error);
	for (size_t i = 0; ok && i < numbers.count; i++) {
		unsigned long number = strtoul(sysfs_get_entry(&numbers, i), nullptr, 10);

		/* A switchdev device has a port per representor; verbs addresses 255. */
		if (number > UINT8_MAX)
			continue;

		struct port *port = &snapshot->ports[snapshot->port_count++];

		port->adapter = (uint16_t)index;
		port->number = (uint8_t)number;
		TEXT_SET(port->name, "%s", device);
		if (numbers.count > 1)
			TEXT_ADD(port->name, "/%lu", number);
	}
	sysfs_listing_free(&numbers);
	return ok;
}

static bool add_device(struct snapshot *snapshot, const char *name, const struct profile *profile,
		       struct error *error)
{
	struct adapter adapter = {};

	TEXT_SET(adapter.name, "%s", name);
	sysfs_read_link_name(AT_FDCWD, adapter.pci, sizeof(adapter.pci),
			     SYSFS_INFINIBAND "/%s/device", name);
	if (!is_pci_address(adapter.pci))
		memset(adapter.pci, 0, sizeof(adapter.pci));
	adapter.is_virtual_function = has_physical_function(adapter.pci);
	if (adapter.is_virtual_function && snapshot->port_count >= PORTS_MAX - RESERVED_PORTS &&
	    adapter_get_skip_reason(snapshot, &adapter, profile))
		return true;
	if (snapshot->adapter_count == ADAPTERS_MAX)
		return set_limit_error(error);
	snapshot->adapters[snapshot->adapter_count] = adapter;
	return add_ports(snapshot, snapshot->adapter_count++, error);
}

/*
 * A multi-plane HCA sends SMPs through a second device on the same PCI function, which has one port
 * per plane of each parent port. The administrator chooses its name.
 */
static void pair_if_smi(struct snapshot *snapshot, size_t parent, size_t other)
{
	struct adapter *smi = &snapshot->adapters[other];
	size_t port_count = adapter_count_ports(snapshot, &snapshot->adapters[parent]);
	size_t planes = port_count ? adapter_count_ports(snapshot, smi) / port_count : 0;

	if (planes < (text_starts_with(smi->name, "smi") ? 1 : 2))
		return;
	smi->kind = ADAPTER_SMI;
	for (size_t i = 0; i < snapshot->port_count; i++) {
		struct port *port = &snapshot->ports[i];

		if (port->adapter != parent || port->smi_port)
			continue;
		TEXT_SET(port->smi_device, "%s", smi->name);
		port->smi_port = (uint8_t)((port->number - 1U) * planes + 1);
		port->plane_count = planes > 1 ? MIN(planes, PLANES_MAX) : 0;
	}
}

static void find_smi_devices(struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->adapter_count; i++) {
		const struct adapter *parent = &snapshot->adapters[i];

		if (!*parent->pci || parent->is_virtual_function)
			continue;
		for (size_t other = 0; other < snapshot->adapter_count; other++) {
			if (other != i && !strcmp(parent->pci, snapshot->adapters[other].pci))
				pair_if_smi(snapshot, i, other);
		}
	}
}

bool inventory_add_devices(struct snapshot *snapshot, const struct profile *profile,
			   struct error *error)
{
	struct sysfs_listing names;
	bool ok = sysfs_list(AT_FDCWD, &names, SYSFS_INFINIBAND) ||
		  error_set_errno(error, "cannot list " SYSFS_INFINIBAND);

	for (size_t i = 0; ok && i < names.count; i++)
		ok = add_device(snapshot, sysfs_get_entry(&names, i), profile, error);
	sysfs_listing_free(&names);
	find_smi_devices(snapshot);
	return ok;
}

static bool has_device(const struct snapshot *snapshot, const char *pci)
{
	for (size_t i = 0; i < snapshot->adapter_count; i++) {
		if (!strcmp(snapshot->adapters[i].pci, pci))
			return true;
	}
	return false;
}

static bool is_infiniband_function(const char *pci)
{
	int64_t class = 0;

	sysfs_read_number(AT_FDCWD, &class, SYSFS_PCI "/%s/class", pci);
	return class / 0x100 == PCI_CLASS_INFINIBAND ||
	       class / 0x100 == PCI_CLASS_SERIAL_INFINIBAND;
}

bool inventory_add_unbound_functions(struct snapshot *snapshot, struct error *error)
{
	struct sysfs_listing functions;
	bool ok = sysfs_list(AT_FDCWD, &functions, SYSFS_PCI) ||
		  error_set_errno(error, "cannot list " SYSFS_PCI);

	for (size_t i = 0; ok && i < functions.count; i++) {
		const char *pci = sysfs_get_entry(&functions, i);

		if (has_device(snapshot, pci) || !is_infiniband_function(pci) ||
		    has_physical_function(pci))
			continue;
		if (snapshot->adapter_count == ADAPTERS_MAX) {
			ok = set_limit_error(error);
			break;
		}

		struct adapter *adapter = &snapshot->adapters[snapshot->adapter_count++];

		TEXT_SET(adapter->name, "%s", pci);
		TEXT_SET(adapter->pci, "%s", pci);
	}
	sysfs_listing_free(&functions);
	return ok;
}

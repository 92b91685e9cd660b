/*
 * The PCI side of sysfs. A card sits behind a root port of its own, or behind a root port and the
 * upstream and downstream ports of a PCIe switch. A guest's virtual function has no bridge at all.
 */
#include "labd.h"

constexpr int INTEL = 0x8086;
constexpr int ROOT_PORT_ID = 0x352a;
constexpr int BROADCOM = 0x1000;
constexpr int PCIE_SWITCH_ID = 0xc030;
constexpr int CLASS_ETHERNET = 0x020000;
constexpr int CLASS_INFINIBAND = 0x020700;
constexpr int CLASS_BRIDGE = 0x060400;

static const struct device *find_physical_function(const struct device *device)
{
	FOR_EACH (device, other, device->node->devices)
		if (is_same_hca(other, device) && !other->vf)
			return other;
	return nullptr;
}

static unsigned count_bridges(const struct device *device)
{
	const struct device *card = find_physical_function(device);

	if (!card)
		return 0;
	return card->pcie_uplink_top.lanes ? 3 : 1;
}

/* The way down from the root bus, through this many bridges. Relative to /sys. */
static const char *get_bridge_path(const struct device *device, unsigned depth)
{
	unsigned domain = device->pci.domain, root_bus = device->pci.bus - count_bridges(device);
	const char *path = format_text("devices/pci%04x:%02x", domain, root_bus & 0xff);

	for (unsigned i = 0; i < depth; i++)
		path = format_text("%s/%04x:%02x:1f.0", path, domain, (root_bus + i) & 0xff);
	return path;
}

const char *pci_get_name(const struct device *device)
{
	const struct pci_address *a = &device->pci;

	return format_text("%04x:%02x:%02x.%x", a->domain, a->bus, a->slot, a->function);
}

/* Relative to /sys. */
const char *pci_get_path(const struct device *device)
{
	return format_text("%s/%s", get_bridge_path(device, count_bridges(device)),
			   pci_get_name(device));
}

static const char *get_sysfs_path(const struct device *device, const char *path)
{
	return format_text("nodes/%s/sys/%s", device->node->name, path);
}

const char *pci_get_directory(const struct device *device)
{
	return get_sysfs_path(device, pci_get_path(device));
}

static void put_link(const char *dir, const char *which, struct pcie_link link)
{
	tree_put(dir, format_text("%s_link_speed", which),
		 link.lanes ? format_text("%.1f GT/s PCIe", link.speed) : "Unknown");
	tree_put(dir, format_text("%s_link_width", which), format_text("%d", link.lanes));
}

/* The root port and the switch's upstream port share a link; the last bridge has the card's. */
void pci_write_link(const struct device *device)
{
	unsigned count = count_bridges(device);

	put_link(pci_get_directory(device), "max",
		 (struct pcie_link){ device->model->pcie_speed, 16 });
	put_link(pci_get_directory(device), "current",
		 device->vf ? (struct pcie_link){} : device->pcie);
	pci_write_config(pci_get_directory(device),
			 (struct pcie_link){ device->model->pcie_speed, 16 });
	pci_write_aer(pci_get_directory(device), device->aer[0]);
	for (unsigned depth = 1; depth <= count && device == find_physical_function(device);
	     depth++) {
		const char *dir = get_sysfs_path(device, get_bridge_path(device, depth));
		struct pcie_link top = depth == count ? device->pcie_slot : device->pcie_uplink_top;

		pci_write_config(dir, top);
		pci_write_aer(dir, device->aer[1 + count - depth]);
		if (depth == count && device->capped_slot_speed > 0)
			top.speed = device->capped_slot_speed;
		put_link(dir, "max", top);
		put_link(dir, "current", depth == count ? device->pcie : device->pcie_uplink);
	}
}

static void add_directory(const struct device *device, const char *path, int vendor, int id,
			  int class)
{
	const char *dir = get_sysfs_path(device, path);

	tree_mkdir(dir);
	tree_put(dir, "vendor", format_text("0x%04x", vendor));
	tree_put(dir, "device", format_text("0x%04x", id));
	tree_put(dir, "class", format_text("0x%06x", class));
	tree_put(dir, "revision", "0x00");
	tree_put(dir, "subsystem_vendor", format_text("0x%04x", vendor));
	tree_put(dir, "subsystem_device", "0x0000");
	tree_put(dir, "numa_node", device->pci.bus < 0x80 ? "0" : "1");
	/* libibverbs picks its provider by this. */
	tree_put(dir, "modalias",
		 format_text("pci:v%08Xd%08Xsv%08Xsd00000000bc%02Xsc%02Xi00", vendor, id, vendor,
			     class >> 16, class >> 8 & 0xff));
	tree_link(format_text("../../../%s", path),
		  get_sysfs_path(device, format_text("bus/pci/devices%s", strrchr(path, '/'))));
}

static void link_to_physical_function(const struct device *vf, const struct device *pf)
{
	int earlier = 0;

	FOR_EACH (device, other, vf->node->devices)
		earlier += is_same_hca(other, vf) && other->vf && other->index < vf->index;
	tree_mkdir(pci_get_directory(pf));
	tree_link(format_text("../%s", pci_get_name(pf)),
		  format_text("%s/physfn", pci_get_directory(vf)));
	tree_link(format_text("../%s", pci_get_name(vf)),
		  format_text("%s/virtfn%d", pci_get_directory(pf), earlier));
}

void pci_add_function(const struct device *device)
{
	const struct device *pf = find_physical_function(device);
	const struct model *model = device->model;
	int class = device->ports->layer == LAYER_IB ? CLASS_INFINIBAND : CLASS_ETHERNET;

	for (unsigned depth = 1; depth <= count_bridges(device); depth++)
		add_directory(device, get_bridge_path(device, depth), depth == 1 ? INTEL : BROADCOM,
			      depth == 1 ? ROOT_PORT_ID : PCIE_SWITCH_ID, CLASS_BRIDGE);
	add_directory(device, pci_get_path(device), model->pci_vendor, device_get_pci_id(device),
		      model->pci_class ?: class);
	pci_write_link(device);
	pci_write_vpd(device);
	if (device->vf && pf)
		link_to_physical_function(device, pf);
	pci_bind(device);
}

static const char *get_driver_path(const struct device *device)
{
	return format_text("bus/pci/drivers/%s", device->driver);
}

static const char *link_from_driver(const struct device *device)
{
	return get_sysfs_path(device,
			      format_text("%s/%s", get_driver_path(device), pci_get_name(device)));
}

void pci_bind(const struct device *device)
{
	int steps_up = 3 + (int)count_bridges(device);

	tree_put(pci_get_directory(device), "uevent",
		 format_text("%sPCI_ID=%04X:%04X\nPCI_SLOT_NAME=%s",
			     *device->driver ? format_text("DRIVER=%s\n", device->driver) : "",
			     device->model->pci_vendor, device_get_pci_id(device),
			     pci_get_name(device)));
	if (!*device->driver)
		return;
	tree_mkdir(get_sysfs_path(device, get_driver_path(device)));
	tree_link(
		format_text("%.*s%s", 3 * steps_up, "../../../../../../", get_driver_path(device)),
		format_text("%s/driver", pci_get_directory(device)));
	tree_link(format_text("../../../../%s", pci_get_path(device)), link_from_driver(device));
	if (!device->removed && !device->vf && device->model->provider == MLX5)
		pci_add_sensors(device);
}

void pci_unbind(const struct device *device)
{
	if (!*device->driver)
		return;
	pci_remove_sensors(device);
	tree_remove(format_text("%s/driver", pci_get_directory(device)));
	tree_remove(link_from_driver(device));
}

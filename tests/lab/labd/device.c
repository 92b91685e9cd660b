/* A device coming and going. */
#include <infiniband/verbs.h>

#include "labd.h"

/* Each replacement adds this to the GUIDs, which is beyond what tells nodes apart. */
#define NEXT_CARD (1ULL << 28)

/* So that "lab reset" rebuilds it. The functions of a card share their PCIe link. */
void device_mark_changed(struct device *device)
{
	FOR_EACH (device, other, device->node->devices)
		other->changed |= is_same_hca(other, device);
}

/* The PCI function stays, bound to the driver if that is not empty. */
void device_remove(struct device *device, const char *driver)
{
	device->firmware_faults = (struct firmware_faults){};
	FOR_EACH (port, port, device->ports) {
		port->plugged_before_removal = port->plugged;
		port_unplug(port);
		port_refresh(port);
	}
	verbs_event(device, 0, IBV_EVENT_DEVICE_FATAL);
	files_revoke(device);
	sysfs_remove_device(device);
	pci_unbind(device);
	device->removed = true;
	copy_text(device->driver, NAME_SIZE, driver);
	pci_bind(device);
}

void device_restore(struct device *device)
{
	pci_unbind(device);
	device->removed = false;
	copy_text(device->driver, NAME_SIZE, device->model->driver);
	pci_bind(device);
	sysfs_add_device(device);
	FOR_EACH (port, port, device->ports) {
		if (port->plugged_before_removal)
			port_plug(port);
		port_refresh(port);
	}
}

void device_reload(struct device *device, bool as_new_hca)
{
	device_remove(device, "");
	FOR_EACH (port, port, device->ports) {
		port_power_cycle(port);
		port->guid += as_new_hca ? NEXT_CARD : 0;
		port_publish_guid(port);
	}
	pci_write_vpd(device);
	device_restore(device);
}

/* The hwmon sensors of an mlx5 card. */
#include "labd.h"

constexpr int CHIP_CRITICAL_CELSIUS = 105;
constexpr int MODULE_CRITICAL_CELSIUS = 70;

static const char *get_sensor_directory(const struct device *device)
{
	return format_text("%s/hwmon/hwmon%d", pci_get_directory(device), device->index);
}

static const char *get_class_link(const struct device *device)
{
	return get_node_path(device->node, format_text("sys/class/hwmon/hwmon%d", device->index));
}

static void put_channel(const char *dir, int channel, const char *label, int celsius, int critical)
{
	tree_put(dir, format_text("temp%d_label", channel), label);
	tree_put(dir, format_text("temp%d_crit", channel), format_text("%d", critical * 1000));
	tree_put(dir, format_text("temp%d_input", channel), format_text("%d", celsius * 1000));
}

/* The driver lists the module after the chip, under the names that firmware gives. */
void pci_write_sensors(const struct device *device)
{
	const char *dir = get_sensor_directory(device);

	put_channel(dir, 1, "asic", device->temperature, CHIP_CRITICAL_CELSIUS);
	if (device->has_module_sensor)
		put_channel(dir, 2, "Module0", device->module_temperature, MODULE_CRITICAL_CELSIUS);
}

void pci_add_sensors(const struct device *device)
{
	const char *dir = get_sensor_directory(device);

	tree_mkdir(dir);
	tree_put(dir, "name", "mlx5");
	pci_write_sensors(device);
	tree_link(format_text("../../../%s", pci_get_name(device)), format_text("%s/device", dir));
	tree_link(format_text("../../%s/hwmon/hwmon%d", pci_get_path(device), device->index),
		  get_class_link(device));
}

void pci_remove_sensors(const struct device *device)
{
	tree_remove(get_class_link(device));
	tree_remove(format_text("%s/hwmon", pci_get_directory(device)));
}

/* The RDMA devices in sysfs, and their files in /dev/infiniband. */
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <fcntl.h>
#include <unistd.h>

#include "labd.h"

/*
 * A major number set aside for local use, so that a program that gets past
 * the preload library cannot reach a real adapter.
 */
constexpr int DEVICE_MAJOR = 60;
constexpr int UMAD_MINORS = 0;
constexpr int ISSM_MINORS = 1024;
constexpr int UVERBS_MINORS = 2048;

/* Where an entry of a class really is; /sys/class only has a link to it. */
static const char *get_entry_directory(const struct device *device, const char *class,
				       const char *name)
{
	return format_text("%s/%s/%s", pci_get_directory(device), class, name);
}

/* The name is the device's, or its smi device's. */
const char *sysfs_get_device_directory(const struct device *device, const char *name)
{
	return get_entry_directory(device, "infiniband", name);
}

static const char *get_class_link(const struct device *device, const char *class, const char *name)
{
	return get_node_path(device->node, format_text("sys/class/%s/%s", class, name));
}

const char *sysfs_format_guid(uint64_t guid)
{
	return format_text("%04x:%04x:%04x:%04x", (uint16_t)(guid >> 48), (uint16_t)(guid >> 32),
			   (uint16_t)(guid >> 16), (uint16_t)guid);
}

static void publish_device(const struct device *device, const char *class, const char *name)
{
	tree_link(format_text("../../../%s", pci_get_name(device)),
		  format_text("%s/device", get_entry_directory(device, class, name)));
	tree_link(format_text("../../%s/%s/%s", pci_get_path(device), class, name),
		  get_class_link(device, class, name));
}

/* Returns the file's sysfs directory. */
static const char *add_device_file(const struct device *device, const char *owner,
				   const char *class, const char *name, int minor, mode_t mode)
{
	const char *dir = get_entry_directory(device, class, name);
	const char *path = get_node_path(device->node, format_text("dev/infiniband/%s", name));

	tree_mkdir(dir);
	tree_put(dir, "ibdev", owner);
	tree_put(dir, "dev", format_text("%d:%d", DEVICE_MAJOR, minor));
	if (mknod(path, S_IFCHR, makedev(DEVICE_MAJOR, minor)) || chmod(path, mode))
		err(1, "%s", path);
	publish_device(device, class, name);
	return dir;
}

static void add_mad_file(const struct port *port, int plane, const char *kind, int minors)
{
	const struct device *device = port->device;
	int number = port->umad + plane;
	const char *dir =
		add_device_file(device, plane ? device->smi_name : device->name, "infiniband_mad",
				format_text("%s%d", kind, number), minors + number, 0600);

	tree_put(dir, "port", format_text("%d", plane ?: port->number));
}

static void add_mad_files(const struct port *port)
{
	const struct device *device = port->device;
	int planes = *device->smi_name ? PLANE_COUNT : 0;
	bool has_issm = layers[port->layer].has_qp0;

	for (int plane = 0; plane <= planes && layers[port->layer].has_umad; plane++) {
		add_mad_file(port, plane, "umad", UMAD_MINORS);
		if (has_issm && (plane || !device->has_planes))
			add_mad_file(port, plane, "issm", ISSM_MINORS);
	}
}

static void write_identity_as(const struct device *device, const char *name)
{
	const struct fabric_node *fabric_node = device->ports->fabric_node;
	enum provider provider = device->model->provider;
	char dir[PATH_SIZE];

	copy_text(dir, sizeof(dir), sysfs_get_device_directory(device, name));
	tree_mkdir(dir);
	tree_put(dir, "node_type", layers[device->ports->layer].node_type);
	tree_put(dir, "node_guid", sysfs_format_guid(device_get_guid(device)));
	tree_put(dir, "sys_image_guid", sysfs_format_guid(device_get_system_guid(device)));
	tree_put(dir, "node_desc",
		 fabric_node ? fabric_node->description
			     : format_text("%s %s", device->node->name, name));
	tree_put(dir, "fw_ver", device->firmware);
	if (*device->board) {
		tree_put(dir, "board_id", device->board);
		tree_put(dir, "hw_rev", "0");
	}
	if (provider == MLX5 || provider == MLX4)
		tree_put(dir, "hca_type", format_text("MT%d", device_get_pci_id(device)));
}

void sysfs_write_identity(const struct device *device)
{
	write_identity_as(device, device->name);
	if (*device->smi_name)
		write_identity_as(device, device->smi_name);
}

/* An smi device has no uverbs file. */
void sysfs_add_device(struct device *device)
{
	const char *dir;

	sysfs_write_identity(device);
	FOR_EACH (port, port, device->ports) {
		sysfs_add_port(port);
		if (!device->has_representors)
			add_mad_files(port);
	}
	publish_device(device, "infiniband", device->name);
	if (*device->smi_name)
		publish_device(device, "infiniband", device->smi_name);
	dir = add_device_file(device, device->name, "infiniband_verbs",
			      format_text("uverbs%d", device->index), UVERBS_MINORS + device->index,
			      0666);
	tree_put(dir, "abi_version", format_text("%d", device->model->verbs_abi));
}

static void remove_device_file(const struct device *device, const char *class, const char *name)
{
	tree_remove(get_class_link(device, class, name));
	tree_remove(get_node_path(device->node, format_text("dev/infiniband/%s", name)));
}

static void remove_mad_files(const struct port *port)
{
	const struct device *device = port->device;
	int last = port->umad + (*device->smi_name ? PLANE_COUNT : 0);

	for (int number = port->umad; number <= last && layers[port->layer].has_umad; number++) {
		remove_device_file(device, "infiniband_mad", format_text("umad%d", number));
		remove_device_file(device, "infiniband_mad", format_text("issm%d", number));
	}
}

/* sysfs gives a new directory a new inode number. A disk does so only while the old one is held. */
static void hold_inode(const char *dir)
{
	static int held[64];
	static size_t count;
	int *fd = &held[count % COUNT(held)];

	if (count++ >= COUNT(held))
		close(*fd);
	*fd = open(dir, O_PATH | O_CLOEXEC);
}

void sysfs_remove_device(const struct device *device)
{
	hold_inode(get_entry_directory(device, "infiniband", device->name));
	remove_device_file(device, "infiniband_verbs", format_text("uverbs%d", device->index));
	tree_remove(get_class_link(device, "infiniband", device->name));
	if (*device->smi_name)
		tree_remove(get_class_link(device, "infiniband", device->smi_name));
	FOR_EACH (port, port, device->ports)
		remove_mad_files(port);
	tree_remove(get_entry_directory(device, "infiniband_verbs", ""));
	tree_remove(get_entry_directory(device, "infiniband_mad", ""));
	tree_remove(get_entry_directory(device, "infiniband", ""));
}

static void add_rdma_core(const struct node *node)
{
	tree_mkdir(get_node_path(node, "dev/infiniband"));
	tree_mkdir(get_node_path(node, "sys/class/infiniband"));
	tree_mkdir(get_node_path(node, "sys/class/infiniband_verbs"));
	tree_mkdir(get_node_path(node, "sys/class/infiniband_mad"));
	tree_put(get_node_path(node, "sys/class/infiniband_verbs"), "abi_version", "6");
	tree_put(get_node_path(node, "sys/class/infiniband_mad"), "abi_version", "5");
}

void sysfs_add_node(struct node *node)
{
	static const char *const dirs[] = {
		"sys/class/hwmon", "sys/bus/pci/devices", "sys/devices", "dev", "etc", "run",
		"stage",
	};

	for (size_t i = 0; i < COUNT(dirs); i++)
		tree_mkdir(get_node_path(node, dirs[i]));
	if (node->has_rdma_core)
		add_rdma_core(node);
	FOR_EACH (device, device, node->devices) {
		pci_add_function(device);
		if (!device->removed)
			sysfs_add_device(device);
	}
}

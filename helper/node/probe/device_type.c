#include "node/probe/device_type.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <infiniband/verbs.h>
#include <net/if_arp.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "node/probe/identity_cache.h"
#include "node/queries/sysfs.h"
#include "util/string_util.h"

constexpr int PCI_FUNCTIONS = 8;
constexpr int VPD_SIZE = 4096;

#define NVLINK_VPD_KEYWORD "SMDL=SW_MNG"

/* The ConnectX-7 that manages the NVLink switches of B200 and B300 systems. */
static const char *const nvlink_board_ids[] = { "MT_0000001121", "NVD0000000079" };

/* Substrings of the VPD product name. PortInfo cannot express a limit on width times speed. */
static const struct {
	const char *name;
	uint32_t mbps;
} ratings[] = { { "HDR100", 100'000 }, { "NDR200", 200'000 } };

/* Omni-Path reports the link layer InfiniBand, as does EFA with older libraries. */
static const struct {
	const char *glob;
	enum adapter_kind kind;
} drivers[] = {
	{ "hfi[12]", ADAPTER_OMNI_PATH },      { "efa", ADAPTER_EFA },
	{ "*vfio*", ADAPTER_PASSED_THROUGH },  { "pci-stub", ADAPTER_PASSED_THROUGH },
	{ "pciback", ADAPTER_PASSED_THROUGH },
};

static enum adapter_kind get_kind_from_driver(const char *driver)
{
	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++) {
		if (!fnmatch(drivers[i].glob, driver, 0))
			return drivers[i].kind;
	}
	return ADAPTER_FABRIC;
}

static enum adapter_kind read_kind(int dir_fd, const struct adapter *adapter)
{
	char driver[NAME_SIZE];
	int64_t type = IBV_NODE_CA;

	for (size_t i = 0; i < ARRAY_SIZE(nvlink_board_ids); i++) {
		if (!strcmp(adapter->board_id, nvlink_board_ids[i]))
			return ADAPTER_NVLINK_MANAGEMENT;
	}
	sysfs_read_link_name(dir_fd, driver, sizeof(driver), "device/driver");
	if (get_kind_from_driver(driver) != ADAPTER_FABRIC)
		return get_kind_from_driver(driver);
	sysfs_read_number(dir_fd, &type, "node_type");
	if (type == IBV_NODE_RNIC)
		return ADAPTER_IWARP;
	return type == IBV_NODE_CA ? ADAPTER_FABRIC : ADAPTER_OTHER;
}

static enum link_layer read_layer(int dir_fd, const struct port *port)
{
	char text[NAME_SIZE];

	sysfs_read_text(dir_fd, text, sizeof(text), "ports/%u/link_layer", port->number);
	if (!strcmp(text, link_layer_names[LAYER_INFINIBAND]))
		return LAYER_INFINIBAND;
	return strcmp(text, link_layer_names[LAYER_ETHERNET]) ? LAYER_UNKNOWN : LAYER_ETHERNET;
}

void adapter_read_identity(int dir_fd, struct adapter *adapter, struct port *ports,
			   size_t port_count)
{
	struct stat status;

	/* A device that is registered again gets a new inode number. */
	if (!fstat(dir_fd, &status))
		adapter->instance = status.st_ino;
	/* A live patch changes it. */
	sysfs_read_text(dir_fd, adapter->firmware, sizeof(adapter->firmware), "fw_ver");
	if (adapter->kind == ADAPTER_FABRIC && identity_cache_load(adapter, ports, port_count))
		return;
	for (size_t i = 0; i < port_count; i++) {
		/* Only mlx4, which has two ports, mixes link layers on one device. */
		ports[i].layer = i < 2 ? read_layer(dir_fd, &ports[i]) : ports[0].layer;
		if (ports[i].layer != LAYER_ETHERNET)
			ports[i].guid = sysfs_read_guid(dir_fd, "ports/%u/gids/0", ports[i].number);
	}
	adapter->guid = sysfs_read_guid(dir_fd, "node_guid");
	adapter->system_guid = sysfs_read_guid(dir_fd, "sys_image_guid");
	sysfs_read_text(dir_fd, adapter->board_id, sizeof(adapter->board_id), "board_id");
	if (adapter->kind != ADAPTER_FABRIC)
		return;
	adapter->kind = read_kind(dir_fd, adapter);
	identity_cache_store(adapter, ports, port_count);
}

static void read_vpd(int fd, struct adapter *adapter)
{
	char vpd[VPD_SIZE];
	ssize_t size = read(fd, vpd, sizeof(vpd));

	adapter->vpd_unread |= size < 0 && errno != ENODEV;
	if (size <= 0)
		return;
	if (memmem(vpd, (size_t)size, NVLINK_VPD_KEYWORD, strlen(NVLINK_VPD_KEYWORD)))
		adapter->kind = ADAPTER_NVLINK_MANAGEMENT;
	for (size_t i = 0; i < ARRAY_SIZE(ratings); i++) {
		if (memmem(vpd, (size_t)size, ratings[i].name, strlen(ratings[i].name)))
			adapter->rated_mbps = ratings[i].mbps;
	}
}

/* The NVLink keyword may be in the VPD of only some functions of the HCA. */
void adapter_read_vpd(struct adapter *adapter)
{
	int slot_length = (int)strlen(adapter->pci) - 1;

	for (unsigned function = 0; slot_length > 0 && function < PCI_FUNCTIONS; function++) {
		if (adapter->kind != ADAPTER_FABRIC)
			return;

		int fd = sysfs_open(AT_FDCWD, SYSFS_PCI "/%.*s%u/vpd", slot_length, adapter->pci,
				    function);

		if (fd < 0) {
			adapter->vpd_unread |= errno != ENOENT;
			continue;
		}
		read_vpd(fd, adapter);
		close(fd);
	}
}

static bool has_ethernet_interface(const char *pci)
{
	struct sysfs_listing names;
	int64_t type = 0;

	if (sysfs_list(AT_FDCWD, &names, SYSFS_PCI "/%s/net", pci) && names.count)
		sysfs_read_number(AT_FDCWD, &type, SYSFS_PCI "/%s/net/%s/type", pci,
				  sysfs_get_entry(&names, 0));
	sysfs_listing_free(&names);
	return type == ARPHRD_ETHER;
}

void adapter_classify_unbound_function(struct adapter *adapter)
{
	char driver[NAME_SIZE];

	adapter->status = ADAPTER_UNUSABLE;
	if (sysfs_read_link_name(AT_FDCWD, driver, sizeof(driver), SYSFS_PCI "/%s/driver",
				 adapter->pci))
		TEXT_SET(adapter->error_message, "bound to %s, but it has no RDMA device", driver);
	else
		TEXT_SET(adapter->error_message, "no driver is bound to it");
	adapter->kind = get_kind_from_driver(driver);
	if (adapter->kind == ADAPTER_FABRIC && has_ethernet_interface(adapter->pci))
		adapter->kind = ADAPTER_ETHERNET_ONLY;
}

#include "node/probe/pci.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/pci_regs.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "node/queries/sysfs.h"
#include "util/string_util.h"

constexpr int PCIE_LANES_MAX = 32;
constexpr int PCI_VENDOR_QEMU = 0x1b36;
constexpr int PCI_VENDOR_VMWARE = 0x15ad;
/* Firmware without sensor names numbers the transceiver sensors from here. */
constexpr int FIRST_MODULE_SENSOR = 64;
/* Larger magnitudes are error codes. */
constexpr int MILLICELSIUS_MAX = 250'000;
/* mlx5 reads a signed 16-bit count of eighths of a degree as unsigned. */
constexpr int MILLICELSIUS_WRAP = 65536 * 125;
constexpr int CHANNELS_MAX = 65;
constexpr int AER_FILE_SIZE = 4096;

/* `prefix` is "current" or "max". A virtual function reports "Unknown" and 0. */
static bool read_link(const char *pci, const char *prefix, struct pcie_link *link,
		      enum read_status *status)
{
	char speed[32];
	int64_t lanes = 0;

	if (!sysfs_read_text(AT_FDCWD, speed, sizeof(speed), SYSFS_PCI "/%s/%s_link_speed", pci,
			     prefix) ||
	    !sysfs_read_number(AT_FDCWD, &lanes, SYSFS_PCI "/%s/%s_link_width", pci, prefix)) {
		if (errno != ENOENT)
			*status = READ_FAILED;
		return false;
	}
	link->speed_mts = (uint32_t)(strtod(speed, nullptr) * 1000);
	link->lanes = (uint8_t)lanes;
	return link->speed_mts && lanes > 0 && lanes <= PCIE_LANES_MAX;
}

/* The maximum of an emulated port is unrelated to the physical slot. */
static bool is_emulated(const char *pci)
{
	int64_t vendor = 0;

	sysfs_read_number(AT_FDCWD, &vendor, SYSFS_PCI "/%s/vendor", pci);
	return vendor == PCI_VENDOR_QEMU || vendor == PCI_VENDOR_VMWARE;
}

/* Returns Max Link Speed from LnkCap in MT/s, or 0 if it cannot be read, as without root. */
static uint32_t read_link_capability_mts(const char *pci)
{
	static const uint32_t speeds_mts[PCI_EXP_LNKCAP_SLS + 1] = { 0,     2500,  5000,  8000,
								     16000, 32000, 64000, 128000 };
	int fd = sysfs_open(AT_FDCWD, SYSFS_PCI "/%s/config", pci);
	uint8_t config[PCI_CFG_SPACE_SIZE + PCI_EXP_LNKCAP] = {};
	bool is_read = read(fd, config, PCI_CFG_SPACE_SIZE) == PCI_CFG_SPACE_SIZE;
	uint8_t offset = config[PCI_CAPABILITY_LIST];

	close(fd);
	/* The bound ends a capability list that has a cycle. */
	for (int i = 0; is_read && offset && i < PCI_CFG_SPACE_SIZE / 4; i++) {
		if (config[offset] == PCI_CAP_ID_EXP)
			return speeds_mts[config[offset + PCI_EXP_LNKCAP] & PCI_EXP_LNKCAP_SLS];
		offset = config[offset + PCI_CAP_LIST_NEXT];
	}
	return 0;
}

/* Older kernels derive max_link_speed from LnkCap2, and ignore a limit that firmware set in LnkCap.
 */
static void apply_link_capability(const char *pci, struct pcie_hop *hop)
{
	if (hop->current.speed_mts >= hop->maximum.speed_mts)
		return;

	uint32_t speed_mts = read_link_capability_mts(pci);

	hop->is_capability_unread = !speed_mts && geteuid() != 0;
	if (speed_mts)
		hop->maximum.speed_mts = MIN(hop->maximum.speed_mts, speed_mts);
}

static bool read_hop(const char *lower, const char *upper, struct pcie_hop *hop,
		     enum read_status *status)
{
	struct pcie_link slot;

	TEXT_SET(hop->pci, "%s", lower);
	if (!read_link(lower, "current", &hop->current, status) ||
	    !read_link(lower, "max", &hop->maximum, status))
		return false;
	if (hop->current.speed_mts == hop->maximum.speed_mts &&
	    hop->current.lanes == hop->maximum.lanes)
		return true;
	if (is_emulated(upper) || !read_link(upper, "max", &slot, status))
		return false;
	hop->maximum.speed_mts = MIN(hop->maximum.speed_mts, slot.speed_mts);
	hop->maximum.lanes = MIN(hop->maximum.lanes, slot.lanes);
	apply_link_capability(upper, hop);
	apply_link_capability(lower, hop);
	return true;
}

/* Removes and returns the last component of `path`, if it is a PCI address. */
static const char *pop_function(char *path)
{
	char *slash = strrchr(path, '/');

	if (!slash || !is_pci_address(slash + 1))
		return nullptr;
	*slash = '\0';
	return slash + 1;
}

/*
 * The path is the root port, the upstream and downstream port of each switch, then the HCA. Each
 * successive pair shares a link.
 */
void adapter_read_pcie(struct adapter *adapter)
{
	char link[sizeof(SYSFS_PCI) + PCI_ADDRESS_SIZE];
	char path[PATH_MAX] = {};

	adapter->pcie_status = READ_UNSUPPORTED;
	TEXT_SET(link, SYSFS_PCI "/%s", adapter->pci);
	if (readlink(link, path, sizeof(path) - 1) < 0)
		return;
	while (adapter->hop_count < PCIE_HOPS_MAX) {
		const char *lower = pop_function(path);
		const char *upper = pop_function(path);
		struct pcie_hop hop = {};

		if (!lower || !upper)
			break;
		if (read_hop(lower, upper, &hop, &adapter->pcie_status))
			adapter->hops[adapter->hop_count++] = hop;
	}
	if (adapter->hop_count && adapter->pcie_status != READ_FAILED)
		adapter->pcie_status = READ_OK;
}

/* Each file has a line for every cause, and ends with a line such as "TOTAL_ERR_COR 3". */
static enum read_status add_aer_counts(const char *function, uint64_t counts[AER_KIND_COUNT])
{
	static const char *const names[AER_KIND_COUNT] = { "correctable", "nonfatal", "fatal" };

	for (enum aer_kind kind = 0; kind < AER_KIND_COUNT; kind++) {
		char text[AER_FILE_SIZE] = "";
		int fd = sysfs_open(AT_FDCWD, SYSFS_PCI "/%s/aer_dev_%s", function, names[kind]);

		if (fd < 0)
			return errno == ENOENT ? READ_UNSUPPORTED : READ_FAILED;

		const char *total =
			read(fd, text, sizeof(text) - 1) > 0 ? strstr(text, "TOTAL_") : nullptr;

		close(fd);
		if (!total)
			return READ_FAILED;
		counts[kind] += strtoull(strchrnul(total, ' '), nullptr, 10);
	}
	return READ_OK;
}

void adapter_read_aer(struct adapter *adapter)
{
	for (struct pcie_hop *hop = adapter->hops; hop < adapter->hops + adapter->hop_count;
	     hop++) {
		char parent[PCI_ADDRESS_SIZE + sizeof("/..")];

		TEXT_SET(parent, "%s/..", hop->pci);

		enum read_status lower = add_aer_counts(hop->pci, hop->aer_counts);
		enum read_status upper = add_aer_counts(parent, hop->aer_counts);

		/* An end may lack AER. A partial sum after a failure would look like a reset. */
		hop->aer_status = lower == READ_FAILED || upper == READ_FAILED ? READ_FAILED
									       : MIN(lower, upper);
	}
}

static bool is_module_label(const char *label)
{
	return strcasestr(label, "module") ||
	       (text_starts_with(label, "sensor") &&
		strtoul(label + strlen("sensor"), nullptr, 10) >= FIRST_MODULE_SENSOR);
}

static int32_t read_limit(int hwmon, unsigned channel, const char *name)
{
	int64_t value = 0;

	sysfs_read_number(hwmon, &value, "temp%u_%s", channel, name);
	return value > 0 && value < MILLICELSIUS_MAX ? (int32_t)value : 0;
}

static void add_sensor(int hwmon, unsigned channel, int64_t millicelsius, struct adapter *adapter)
{
	struct sensor sensor = { .millicelsius = (int32_t)millicelsius };

	if (!sysfs_read_text(hwmon, sensor.label, sizeof(sensor.label), "temp%u_label", channel))
		TEXT_SET(sensor.label, "temp%u", channel);
	sensor.is_module = is_module_label(sensor.label);
	/* A copper cable has no sensor. */
	if (sensor.is_module && !millicelsius)
		return;
	sensor.warn_millicelsius = read_limit(hwmon, channel, "max");
	sensor.fail_millicelsius = read_limit(hwmon, channel, "crit");
	/* For a transceiver, mlx5's crit is the warning threshold, not the alarm threshold. */
	if (sensor.is_module && !sensor.warn_millicelsius) {
		sensor.warn_millicelsius = sensor.fail_millicelsius;
		sensor.fail_millicelsius = 0;
	}
	/* The transceiver is listed last, so reserve one entry for it. */
	if (adapter->sensor_count < SENSORS_MAX - (sensor.is_module ? 0 : 1))
		adapter->sensors[adapter->sensor_count++] = sensor;
}

static void read_channels(int hwmon, struct adapter *adapter)
{
	adapter->sensors_status = READ_OK;
	for (unsigned channel = 1; channel <= CHANNELS_MAX; channel++) {
		int64_t value = 0;

		if (sysfs_read_number(hwmon, &value, "temp%u_input", channel)) {
			if (value >= MILLICELSIUS_WRAP / 2)
				value -= MILLICELSIUS_WRAP;
			if (value > -MILLICELSIUS_MAX && value < MILLICELSIUS_MAX)
				add_sensor(hwmon, channel, value, adapter);
		} else if (errno == ENOENT) {
			return;
		} else {
			adapter->sensors_status = READ_FAILED;
		}
	}
}

void adapter_read_sensors(struct adapter *adapter)
{
	struct sysfs_listing names;
	int hwmon = -1;

	adapter->sensors_status = READ_UNSUPPORTED;
	if (sysfs_list(AT_FDCWD, &names, SYSFS_PCI "/%s/hwmon", adapter->pci) && names.count)
		hwmon = sysfs_open(AT_FDCWD, SYSFS_PCI "/%s/hwmon/%s", adapter->pci,
				   sysfs_get_entry(&names, 0));
	sysfs_listing_free(&names);
	if (hwmon < 0)
		return;
	read_channels(hwmon, adapter);
	close(hwmon);
}

/*
 * One node's hardware state. It has no pointers, so that a child process can write it in shared
 * memory. Zero always means unknown.
 */
#ifndef IBGATE_NODE_SNAPSHOT_H
#define IBGATE_NODE_SNAPSHOT_H

#include "config/profile.h"
#include "ib/counter.h"
#include "ib/link.h"
#include "phy/cache.h"
#include "util/timestamp.h"

/* SR-IOV hosts show a device for every virtual function. */
constexpr int ADAPTERS_MAX = 1024;
constexpr int PORTS_MAX = 1024;
constexpr int PCIE_HOPS_MAX = 6;
constexpr int SENSORS_MAX = 8;
constexpr int PLANES_MAX = 4;
constexpr int PKEYS_MAX = 128;
constexpr int PKEY_FULL_BIT = 0x8000;
constexpr int PKEY_DEFAULT_PARTITION = 0x7fff;
constexpr int PCI_ADDRESS_SIZE = 20;

enum read_status {
	READ_NOT_REQUESTED,
	READ_OK,
	/* Needs root. */
	READ_DENIED,
	/* The device lacks the feature, such as QP0. */
	READ_UNSUPPORTED,
	READ_TIMED_OUT,
	READ_FAILED,
};

enum adapter_status {
	/* A call was still blocked at the probe's deadline. */
	ADAPTER_HUNG,
	ADAPTER_OK,
	/* Calls on it return errors. */
	ADAPTER_FAILING,
	/* On the PCI bus or in sysfs, without a device that libibverbs can use. */
	ADAPTER_UNUSABLE,
};

enum adapter_kind {
	ADAPTER_FABRIC,
	ADAPTER_NVLINK_MANAGEMENT,
	ADAPTER_SMI,
	ADAPTER_OMNI_PATH,
	ADAPTER_EFA,
	ADAPTER_IWARP,
	/* Any other node type, such as usNIC. */
	ADAPTER_OTHER,
	/* Bound to vfio-pci or the like, for a virtual machine. */
	ADAPTER_PASSED_THROUGH,
	/* Its PCI class is InfiniBand, but it has only an Ethernet interface. */
	ADAPTER_ETHERNET_ONLY,
	ADAPTER_KIND_COUNT
};

enum link_layer {
	LAYER_UNKNOWN,
	LAYER_INFINIBAND,
	LAYER_ETHERNET,
};

/* The severities of PCIe Advanced Error Reporting. */
enum aer_kind {
	AER_CORRECTABLE,
	AER_NONFATAL,
	AER_FATAL,
	AER_KIND_COUNT
};

struct pcie_link {
	uint32_t speed_mts;
	uint8_t lanes;
};

/* One PCIe link between the HCA and the root port. `pci` is its downstream end. */
struct pcie_hop {
	char pci[PCI_ADDRESS_SIZE];
	struct pcie_link current;
	/* The lesser of its two ends' maxima. */
	struct pcie_link maximum;
	/* `current` is slower, and LnkCap, which may hold a lower limit, needs root. */
	bool is_capability_unread;
	/* Errors since boot, summed over both ends. */
	enum read_status aer_status;
	uint64_t aer_counts[AER_KIND_COUNT];
};

struct sensor {
	char label[32];
	bool is_module;
	int32_t millicelsius;
	/* The sensor's own limits; 0 where it has none. */
	int32_t warn_millicelsius;
	int32_t fail_millicelsius;
};

struct adapter {
	/* The PCI address, for a function without an RDMA device. */
	char name[NAME_SIZE];
	char pci[PCI_ADDRESS_SIZE];
	enum adapter_status status;
	/* Set unless `status` is ADAPTER_OK. Its ports are then listed with an unknown state. */
	char error_message[96];
	enum adapter_kind kind;
	/* True only if the physical function is visible too, so false in a guest. */
	bool is_virtual_function;
	/* The VPD exists, but the read was denied or failed. */
	bool vpd_unread;
	/* The port rate limit of an HDR100 or NDR200 HCA, from its VPD. */
	uint32_t rated_mbps;
	/* Changes whenever the driver registers the device again. */
	uint64_t instance;
	uint64_t guid;
	/* The same for all functions of one card. */
	uint64_t system_guid;
	char firmware[NAME_SIZE];
	char board_id[NAME_SIZE];
	/* READ_FAILED if an existing file could not be read. */
	enum read_status pcie_status;
	enum read_status sensors_status;
	size_t hop_count;
	struct pcie_hop hops[PCIE_HOPS_MAX];
	size_t sensor_count;
	struct sensor sensors[SENSORS_MAX];
};

struct peer_port {
	enum read_status status;
	struct link_end end;
	uint64_t guid;
	struct link_enabled_mask enabled;
	enum read_status counters_status;
	struct counters counters;
	/* The uptime of the peer's firmware. Queried only after a link-down. */
	uint32_t uptime_s;
	/* For register reads: its LID if it is an NVIDIA device, else 0. Not in captures. */
	uint16_t vendor_lid;
	uint64_t port_guid;
	bool is_switch;
	/* If READ_OK: a port of the peer switch with an Active link to another switch, or 0. */
	enum read_status uplink_status;
	uint8_t uplink_port;
	/* The NodeDescription, if end.name differs from it. A rail may match either. */
	char description[NAME_SIZE];
};

/* One of the links that make up a multi-plane (XDR) port. */
struct plane {
	/* Of `link`, which is from the plane's own PortInfo. */
	enum read_status status;
	struct link link;
	struct peer_port peer;
};

struct port {
	/* An index into the snapshot's adapters. */
	uint16_t adapter;
	uint8_t number;
	/* "mlx5_3", or "mlx4_0/2" on a device with several ports. */
	char name[NAME_SIZE];
	/* The smi sub-device and its port for this port's first plane, if there is one. */
	char smi_device[NAME_SIZE];
	uint8_t smi_port;
	/* 0 without an smi sub-device. `peer` is that of the first plane. */
	size_t plane_count;
	struct plane planes[PLANES_MAX];
	/* One of many ports of an Ethernet device: Down, and never seen Active. */
	bool is_unused;
	enum link_layer layer;
	struct link link;
	/* ibstat prints only this, without width and speed. */
	uint32_t rate_mbps;
	uint64_t guid;
	uint16_t lid;
	uint16_t sm_lid;
	/* The active RDMA MTU in bytes. */
	uint16_t mtu;
	struct link_enabled_mask enabled;
	enum read_status counters_status;
	struct counters counters;
	/* The result of the port's query to its own PMA. On failure `counters` come from sysfs. */
	enum read_status pma_status;
	/*
	 * Requests that failed because the responder never acknowledged them, since the driver
	 * loaded.
	 */
	enum read_status transport_status;
	uint64_t transport_error_count;
	/*
	 * Bit N: GID index N is a RoCE v2 GID that is not link-local. May omit indexes that the
	 * profile does not need.
	 */
	enum read_status gids_status;
	uint64_t roce_v2_gids;
	struct peer_port peer;
	/* READ_OK if a subnet manager responded. */
	enum read_status sm_status;
	/* The table may be truncated after the profile's keys: each entry is a firmware command. */
	enum read_status pkeys_status;
	size_t pkey_count;
	uint16_t pkeys[PKEYS_MAX];
};

/* A network interface that the profile requires. */
struct interface {
	char name[NAME_SIZE];
	enum read_status status;
	bool exists;
	bool is_enabled;
	bool has_carrier;
	/* IPv4 or IPv6, and not link-local. */
	bool has_address;
};

struct snapshot {
	char node[NAME_SIZE];
	struct clock_reading timestamp;
	size_t adapter_count;
	size_t port_count;
	/* Too slow to read at every run: copied from the node's state before evaluation. */
	struct phy_cache phy;
	struct adapter adapters[ADAPTERS_MAX];
	struct port ports[PORTS_MAX];
	size_t interface_count;
	struct interface interfaces[INTERFACES_MAX];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): declares its argument */
#define FOR_EACH_NODE_PORT(port, snapshot)                \
	for (const struct port *port = (snapshot)->ports; \
	     port < (snapshot)->ports + (snapshot)->port_count; port++)
/* NOLINTEND(bugprone-macro-parentheses) */

extern const char *const read_status_names[READ_FAILED + 1];
extern const char *const adapter_status_names[ADAPTER_UNUSABLE + 1];
extern const char *const adapter_kind_names[ADAPTER_KIND_COUNT];
extern const char *const link_layer_names[LAYER_ETHERNET + 1];

/* The result points into `snapshot`. */
struct port_identity port_get_identity(const struct snapshot *snapshot, const struct port *port);
size_t adapter_count_ports(const struct snapshot *snapshot, const struct adapter *adapter);
/* Full membership also satisfies a limited `pkey`. */
bool port_has_pkey(const struct port *port, uint16_t pkey);
/* Returns a static string that says why `profile` excludes the port, or null if it is checked. */
const char *port_get_skip_reason(const struct snapshot *snapshot, const struct port *port,
				 const struct profile *profile);
/* The same for an adapter: null if any of its ports is checked. */
const char *adapter_get_skip_reason(const struct snapshot *snapshot, const struct adapter *adapter,
				    const struct profile *profile);

#endif

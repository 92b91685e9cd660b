/*
 * What the lab is made of: nodes with devices and ports, and a fabric of vertices and their ends.
 */
#ifndef LAB_MODEL_H
#define LAB_MODEL_H

#include <stdint.h>

#include <infiniband/mad.h>

#include "../wire.h"

constexpr int NAME_SIZE = 64;
constexpr int PATH_SIZE = 512;
constexpr int MAX_ARGUMENTS = 16;
constexpr int MAX_AGENTS = 32;
constexpr int SUBNET_COUNT = 2;
constexpr int PLANE_COUNT = 4; /* the ports of an smi device */
constexpr int AER_KIND_COUNT = 3;
constexpr int BRIDGES_MAX = 3;
constexpr int PKEY_COUNT = 64; /* ibsim's PartitionCap */
constexpr int GID_COUNT = 8;
constexpr int COUNTER_COUNT = 21;
constexpr int ERROR_COUNTER_COUNT = 13;
constexpr int PERMISSIVE_LID = 0xffff;
constexpr int MELLANOX_OUI = 0x0002c9;
constexpr int MELLANOX_CLASS = 0x0a;

enum port_state {
	STATE_DOWN = 1,
	STATE_INIT,
	STATE_ARMED,
	STATE_ACTIVE
};
enum phys_state {
	PHYS_POLLING = 2,
	PHYS_DISABLED = 3,
	PHYS_LINK_UP = 5
};
enum mtu {
	MTU_1024 = 3,
	MTU_4096 = 5
};
enum capability {
	CAPABILITY_IS_SM = 1 << 1,
	CAPABILITY_SM_DISABLED = 1 << 10,
	CAPABILITY_CM = 1 << 16,
	CAPABILITY_IP_BASED_GIDS = 1 << 26,
};

/* GDR stands for a speed that is newer than the program under test. */
enum speed {
	SDR,
	DDR,
	QDR,
	FDR10,
	FDR,
	EDR,
	HDR,
	NDR,
	XDR,
	GDR,
	SPEED_COUNT
};

struct speed_info {
	const char *name;
	int lane_rate; /* tenths of Gb/s, as sysfs reckons it */
	int verbs_code;
};

/* Only LAYER_IB ports are cabled to the simulated fabric. */
enum layer {
	LAYER_IB,
	LAYER_ETHERNET,
	LAYER_OPA,
	LAYER_EFA,
	LAYER_IWARP,
	LAYER_COUNT
};

struct layer_info {
	const char *name;
	const char *sysfs_link_layer, *node_type;
	const char *model; /* Null: the oldest ConnectX that is fast enough */
	int verbs_link_layer;
	bool has_umad, has_qp0;
};

enum provider {
	MLX5,
	MLX4,
	HFI1,
	EFA,
	IRDMA
};

struct model {
	const char *name;
	enum provider provider;
	enum speed top_speed;
	int pci_vendor, pci_id, vf_pci_id;
	int pci_class; /* 0: by the link layer */
	int vendor_id; /* as verbs reports it */
	int verbs_abi;
	double pcie_speed; /* GT/s */
	const char *driver, *firmware, *board;
};

struct counter {
	const char *sysfs_name, *mad_name;
	enum MAD_FIELDS field;
};

struct rate {
	int lanes;
	enum speed speed;
};

struct pcie_link {
	double speed;
	int lanes;
};

/* The nodes, as the shape files describe them */

enum stat_kind {
	STAT_UVERBS,
	STAT_GET_CONTEXT,
	STAT_QUERY_DEVICE,
	STAT_QUERY_PORT,
	STAT_MADS,
	STAT_SMP,
	STAT_PMA,
	STAT_SA,
	STAT_REMOTE,
	STAT_SET,
	STAT_TIMEOUTS,
	STAT_MKEY_VIOLATIONS,
	STAT_KERNEL_WARNINGS,
	STAT_IN_FLIGHT,
	STAT_IN_FLIGHT_PER_TARGET,
	STAT_ROUND_TRIPS,
	STAT_COUNT
};

struct node {
	struct node *next;
	char name[NAME_SIZE];
	bool manager;       /* a built-in node that runs OpenSM */
	bool has_rdma_core; /* some device was there from the start */
	int index, device_count, port_count, umad_count;
	struct device *devices;
	unsigned long stats[STAT_COUNT];
	unsigned long in_flight;
	struct clock_offsets clock;
	int64_t advanced_s; /* the sum of "lab clock advance" */
	int log_fd, fuse_fd;
};

struct pci_address {
	unsigned domain, bus, slot, function;
};

/* How the firmware fails. */
struct firmware_faults {
	bool hung, sysfs_hung, unkillable, fatal;
};

struct device {
	struct device *next;
	struct node *node;
	char name[NAME_SIZE], board[NAME_SIZE], firmware[NAME_SIZE];
	char driver[NAME_SIZE];   /* empty when unbound */
	char smi_name[NAME_SIZE]; /* empty without such a sub-device */
	int index, port_count, temperature, module_temperature;
	const struct model *model;
	struct pci_address pci;
	struct pcie_link pcie, pcie_slot;
	struct pcie_link pcie_uplink, pcie_uplink_top; /* no lanes without a PCIe switch */
	bool vf, nvlink_management, has_module_sensor, removed;
	bool has_planes, has_representors;
	double capped_slot_speed; /* what sysfs says of a slot whose LnkCap is lower, or 0 */
	uint64_t aer[1 + BRIDGES_MAX][AER_KIND_COUNT]; /* the function, then the bridges upwards */
	struct firmware_faults firmware_faults;
	struct port *ports;
	bool changed; /* since "lab up" or "lab reset" */
	struct device *initial;
};

struct port {
	struct port *next;
	struct device *device;
	int number, index; /* on the device; on the node */
	int umad;          /* the number of its umad file; those of an smi device follow */
	int subnet;
	uint64_t guid;
	enum layer layer;
	bool plugged, disabled;
	bool held;  /* hidden from the subnet manager */
	bool armed; /* held, and shown as Armed */
	bool plugged_before_removal;
	bool counters_stale, was_active;
	int issm_opens;
	char unreadable[NAME_SIZE];      /* a sysfs file that is so from the start */
	struct rate rate;                /* what the link runs at while it is up */
	struct rate top, switch_top;     /* what each end supports */
	struct fabric_node *fabric_node; /* Null off the fabric */
	uint8_t info[IB_SMP_DATA_SIZE];  /* PortInfo, overlaid */
	uint16_t pkeys[PKEY_COUNT];
	uint64_t counters[COUNTER_COUNT];
	uint64_t transport_retries, carrier_down_count, crc_errors, pcs_symbol_errors;
	enum mtu ethernet_mtu;
	bool lacks_address;
	struct fabric_node *planes[PLANE_COUNT]; /* all null without planes */
	struct port *initial;
};

struct port_status {
	int state, phys_state, lid, sm_lid, sm_sl, lmc, mtu;
	uint32_t capabilities;
	uint64_t gid_prefix;
	struct rate rate;
};

/* The fabric */

enum reply_fault {
	REPLY_NORMAL,
	REPLY_NONE,
	REPLY_BUSY,
	REPLY_ERROR,
	REPLY_SHORT,
	REPLY_LATE,
	REPLY_DUPLICATE,
	REPLY_WRONG_TID,
	REPLY_WRONG_ATTRIBUTE,
	REPLY_GARBAGE,
	REPLY_FAULT_COUNT
};

/* Replaces the data of the subnet management answers that it matches. */
struct patch {
	struct patch *next;
	int attribute;
	uint32_t modifier, modifier_mask;
	uint8_t data[IB_SMP_DATA_SIZE];
};

/* What has been done to a switch or an adapter. Zero is health; OpenSM never sees any of it. */
struct faults {
	enum reply_fault reply;
	int reply_class, reply_attribute; /* 0: any */
	uint64_t replies_left;
	bool silent;
	long delay_us;
	uint64_t mkey, vs_key, guid;
	bool lacks_registers;
	int lid;
	int sm_state, sm_priority; /* of a pretended subnet manager */
	char firmware[NAME_SIZE], board[NAME_SIZE];
	long booted_ms;
	struct patch *patches;
};

struct end {
	struct fabric_node *fabric_node;
	struct end *cabled_to;    /* the cable's other end, linked or not */
	struct end *peer;         /* the same, but null while there is no link */
	struct end *initial_peer; /* what far was at the start */
	int number, state, lid;
	uint64_t guid; /* of a captured adapter's port, else 0 */
	bool downlink; /* may take one of the lab's adapters */
	bool changed;  /* by "lab link" or "lab switch" */
	bool shown_in_init;
	bool off;                               /* its link comes back with its switch */
	struct rate rate, top;                  /* unless the link is a lab port's */
	uint64_t overflow[ERROR_COUNTER_COUNT]; /* beyond the narrow counters */
	struct phy_state *phy;
};

struct fabric_node {
	struct fabric_node *next;
	char id[32]; /* ibsim's name for it */
	char description[2 * NAME_SIZE];
	uint64_t guid, system_guid;
	int vendor_id, device_id, end_count, subnet;
	bool is_switch, enhanced_port0, visited;
	struct end *ends;         /* by port number */
	struct port *port;        /* for adapters of lab nodes */
	struct port *planar_port; /* for each plane of an XDR port */
	int plane;                /* its number, else 0 */
	struct faults faults;
	unsigned long in_flight;
};

struct packet {
	int dlid, slid, dqp, sqp;
	uint8_t mad[IB_MAD_SIZE];
};

enum outcome {
	DROPPED,
	RESPONDED,
	FORWARDED
};

/* One request's way through the fabric. */
struct mad_route {
	enum outcome outcome;
	struct fabric_node *source;
	struct fabric_node *target; /* Null if the address leads nowhere */
	enum reply_fault fault;
};

/* Open device files, and the calls on them */

enum file_kind {
	FILE_UVERBS,
	FILE_UMAD,
	FILE_ISSM
};
enum file_state {
	READABLE,
	UNREADABLE,
	ABSENT
};

struct agent {
	bool registered;
	int qp, class;
	uint64_t methods[2]; /* requests it wants to receive */
};

struct file {
	struct file *next;
	uint32_t handle;
	int fd;
	enum file_kind kind;
	struct device *device;
	struct port *port; /* Null for uverbs */
	int plane;         /* the port number on an smi device, else 0 */
	struct agent agents[MAX_AGENTS];
};

struct call_response {
	struct reply reply;
	uint8_t data[REPLY_DATA_MAX];
	size_t size;
	bool after_settling; /* hold it back until the fabric is Active */
};

#endif

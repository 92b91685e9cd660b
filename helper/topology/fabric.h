/* One subnet: its nodes, their ports and the cables between them. Zero always means unknown. */
#ifndef IBGATE_TOPOLOGY_FABRIC_H
#define IBGATE_TOPOLOGY_FABRIC_H

#include <glib.h>

#include "ib/counter.h"
#include "ib/link.h"
#include "topology/port_phy.h"
#include "topology/switch_status.h"
#include "util/string_util.h"

constexpr int FABRIC_PORTS_MAX = 254;
/* Input limit: several times the port count of the largest subnet. */
constexpr int SUBNET_PORTS_MAX = 1'000'000;
constexpr int UNICAST_LID_MAX = 0xbfff;
/* The LFT entry of an unrouted LID. */
constexpr int NO_ROUTE = 255;

/* NodeInfo.NodeType */
enum fabric_node_type {
	FABRIC_NODE_UNKNOWN,
	FABRIC_NODE_HCA,
	FABRIC_NODE_SWITCH,
	FABRIC_NODE_ROUTER,
	FABRIC_NODE_TYPE_COUNT
};

/* Port configuration, each kept as text for comparison and display. */
enum port_table_kind {
	TABLE_PKEYS,
	/* Sampled from one input port; read from every input port. */
	TABLE_SL2VL,
	TABLE_SL2VL_PAIRS,
	TABLE_ARBITRATION,
	TABLE_FIRMWARE,
	/* On a switch's port 0. Read by collect_adaptive_routing(), not by collect_table(). */
	TABLE_ADAPTIVE_ROUTING,
	TABLE_COUNT
};

/* The last known peer of a port that has none now. */
struct previous_peer {
	/* Node GUID, or zero if no peer is known. */
	uint64_t guid;
	const char *name;
	uint8_t port;
	bool is_switch;
	bool in_baseline;
	/* When a sweep last saw the link, or zero. */
	int64_t last_seen_time_s;
	/* The rate of the link, or zero. */
	uint32_t rate_mbps;
	/* The time for which sweeps have missed the link, with long gaps between them capped. */
	int64_t missing_s;
};

/* Congestion and VL15 deltas that a sweep with --interval left to the next one without it. */
struct pending_deltas {
	uint64_t counts[COUNTER_COUNT];
	/* The duration that they cover. */
	int64_t skipped_s;
};

struct fabric_port {
	struct fabric_node *node;
	struct fabric_port *peer;
	uint8_t number;
	/* The link is up, but the NodeInfo query through it failed. */
	bool peer_unresponsive;
	/* PortInfo reports QDR, and the vendor query that distinguishes FDR10 failed. */
	bool fdr10_unread;
	struct link link;
	struct link_enabled_mask enabled;
	struct previous_peer previous_peer;
	/* Zero unless the baseline has this cable. */
	struct link_rate baseline_rate;
	/* The highest speed that the cable is rated for. Queried only for links below their best.
	 */
	enum speed cable_speed;
	/* Host ports: the highest rate in earlier sweeps, if above the current rate. */
	uint32_t previous_rate_mbps;

	/* On a switch, only port 0 has these. */
	uint64_t guid;
	uint16_t lid;
	uint8_t lmc;
	/* Another port uses one of its LIDs. Set by fabric_normalize(). */
	bool shares_lid;

	struct counters counters;
	/*
	 * The last reading, from which deltas are computed. It outlasts sweeps that miss the port.
	 */
	struct counters earlier;
	int64_t earlier_time_s;
	struct pending_deltas pending;
	/* At the canonical end: --drain held the node, and no sweep has seen it released. */
	bool is_held;
	/* The last sweep that started with is_held set, or zero. */
	int64_t held_time_s;
	const char *tables[TABLE_COUNT];
	/* Borrowed. Null if the sweep reads no PHY registers, or the port has never had a cable. */
	struct port_phy *phy;
};

struct fabric_node {
	/* Index in fabric.nodes. */
	uint32_t index;
	enum fabric_node_type type;
	uint64_t guid;
	char description[NAME_SIZE];
	/* Display name, unique in the fabric. Set by fabric_normalize(). */
	char name[NAME_SIZE];
	/* PSID. Queried only for HCAs on a slow link. */
	char board_id[BOARD_ID_SIZE];
	/* 1 for a leaf, 2 for a spine, and so on; 0 if not a switch. Set by fabric_normalize(). */
	uint8_t tier;
	/* An XDR HCA whose ports are the planes of one port. Set by fabric_normalize(). */
	bool is_planarized;
	/* Its PMA timed out, although an SMP to the same LID got a response. */
	bool drops_pma_queries;
	/* The first node discovered with the same GUID, or null. */
	struct fabric_node *duplicate_of;
	/* The LFT: output port by LID. Null unless it was read completely. */
	uint8_t *routes;
	uint32_t route_count;
	/* Zero except on switches in a full sweep. */
	struct switch_status status;

	uint8_t port_count;
	/* Indexed by number, from 0 to port_count. */
	struct fabric_port ports[];
};

/* SMInfo.SMState, and one value for a query that failed. */
enum sm_state {
	SM_INACTIVE,
	SM_DISCOVERING,
	SM_STANDBY,
	SM_MASTER,
	SM_UNRESPONSIVE,
	SM_STATE_COUNT
};

struct subnet_manager {
	struct fabric_port *port;
	enum sm_state state;
	uint8_t priority;
};

struct fabric {
	struct fabric_node **nodes;
	size_t node_count;
	struct subnet_manager *sms;
	size_t sm_count;
	/* Port GUID and name of the current or most recent master SM. */
	uint64_t master_guid;
	char master_name[NAME_SIZE];

	/* The local port of the sweep, such as "mlx5_0". Empty if read from a file. */
	char origin[NAME_SIZE];
	int64_t wall_s;
	/* Nodes that only earlier sweeps found, with previous peers only. May be null. */
	struct fabric *absent;
	GHashTable *by_guid;
	GStringChunk *strings;
};

struct fabric_counts {
	size_t switches;
	size_t adapters;
	size_t routers;
	size_t links;
};

extern const char *const node_type_names[FABRIC_NODE_TYPE_COUNT];
extern const char *const sm_state_names[SM_STATE_COUNT];

struct fabric *fabric_new(void);
void fabric_free(struct fabric *fabric);
/* The fabric owns the node. If `guid` exists already, sets the new node's duplicate_of. */
struct fabric_node *fabric_add_node(struct fabric *fabric, enum fabric_node_type type,
				    uint64_t guid, uint8_t port_count);
void fabric_connect_ports(struct fabric_port *a, struct fabric_port *b);
/* For file input. Fails for port 0, for a == b, or if either port has another peer. */
bool fabric_try_connect_ports(struct fabric_port *a, struct fabric_port *b);
/* Returns a deduplicated copy of `text` that the fabric owns. */
const char *fabric_intern_string(struct fabric *fabric, const char *text);
/* Assigns names and tiers, and sorts switches first, by tier. Call it once the graph is built. */
void fabric_normalize(struct fabric *fabric);

/* Both take a node GUID, and return null if there is no match. */
struct fabric_node *fabric_find_node(const struct fabric *fabric, uint64_t guid);
struct fabric_port *fabric_find_port(const struct fabric *fabric, uint64_t guid, unsigned number);
/* Iterates over all ports, including port 0. Starts from null and ends with null. */
struct fabric_port *fabric_next_port(const struct fabric *fabric, const struct fabric_port *port);

#define FOR_EACH_PORT(port, fabric)                                                   \
	for (struct fabric_port * (port) = fabric_next_port(fabric, nullptr); (port); \
	     (port) = fabric_next_port(fabric, port))

struct fabric_counts fabric_get_counts(const struct fabric *fabric);
size_t fabric_count_adaptive_switches(const struct fabric *fabric);
/* Whether the two share a switch, most host ports or, where there are no switches, any node. */
bool fabric_overlaps(const struct fabric *a, const struct fabric *b);

bool is_switch(const struct fabric_node *node);
/* An HCA, other than a switch's SHARP aggregation node. */
bool is_host(const struct fabric_node *node);
/* Returns the peer's node if it is a switch, else null. */
struct fabric_node *port_get_peer_switch(const struct fabric_port *port);
/* Has a peer, and is not the internal link of an aggregation node. */
bool port_is_cable_end(const struct fabric_port *port);
/* A cable end on an HCA or router. */
bool port_is_host_end(const struct fabric_port *port);
/* A host end that is Active below the best rate that both ends enable. */
bool port_is_slow_host_end(const struct fabric_port *port);
/* The node was discovered, but this port's PortInfo query failed. */
bool port_is_unread(const struct fabric_port *port);
/* Counters were read, and both ends are Active. */
bool port_has_counters(const struct fabric_port *port);
/* Active, or a switch's port 0. The LID and tables of any other port are stale. */
bool port_is_configured(const struct fabric_port *port);
/* Configured, with a valid unicast LID. */
bool port_uses_lid(const struct fabric_port *port);
/* A host port, or a plane of one, with a unique LID that every other host must reach. */
bool port_is_destination(const struct fabric_port *port);
/* Returns the lowest linked plane of an aggregated port, which stands for it. Else `port` itself.
 */
const struct fabric_port *port_get_aggregate(const struct fabric_port *port);
/* Whether the cable's rating is what keeps the link below the best speed of its ends. */
bool port_is_cable_limited(const struct fabric_port *port);
/* Returns the best rate of both ends, at the cable's rating if the baseline has accepted that. */
struct link_rate port_get_expected_rate(const struct fabric_port *port);
/* Returns one past the port's last LID, or `lid` itself if that is invalid. */
unsigned port_get_lid_end(const struct fabric_port *port);
/* A switch port whose peer is in a higher tier. */
bool port_is_uplink(const struct fabric_port *port);
/* True at one end of each cable: the switch end of a host link, the lower end of an uplink. */
bool port_is_canonical_end(const struct fabric_port *port);
/* Returns the port that holds this port's LID and GUID: port 0 on a switch. */
const struct fabric_port *port_get_lid_port(const struct fabric_port *port);
struct link_end port_get_link_end(const struct fabric_port *port);
/* "leaf07 port 12", or only the node name for a single-port HCA or port 0. */
struct finding_text format_port_name(const struct fabric_port *port);
/* Describes the peer of a cable end as last seen at `time_s`. Borrows the peer's name. */
struct previous_peer port_make_previous_peer(const struct fabric_port *port, int64_t time_s);
/* Returns a finding with `local` and `peer` set. The peer may be the previous one. */
struct finding port_get_finding_template(const struct fabric_port *port);
/* Returns the output port for `lid` in the switch's LFT, or null if it is unrouted. */
const struct fabric_port *switch_get_output_port(const struct fabric_node *node, unsigned lid);

/* Mixes the bits of `value`, for hashes that are summed. */
uint64_t hash_uint64(uint64_t value);

/* A slow host end at exactly half of 4X HDR or NDR, as an HDR100 or NDR200 HCA runs. */
bool port_may_be_half_rate(const struct fabric_port *port);

#endif

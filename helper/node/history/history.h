/*
 * The history of this node's ports. It holds no pointer, and all zero is an empty history.
 *
 * Every timestamp not named wall_* is on the history's clock, which starts at the wall clock and
 * then follows uptime, so it is monotonic.
 */
#ifndef IBGATE_NODE_HISTORY_HISTORY_H
#define IBGATE_NODE_HISTORY_HISTORY_H

#include "ib/delta.h"
#include "ib/flap_rule.h"
#include "node/history/hardware.h"
#include "storage/json_codec.h"

constexpr int HISTORY_PORTS_MAX = 128;
/* For each port. Beyond it, the closest records are merged and no count is lost. */
constexpr int DELTA_RECORDS_MAX = 48;
constexpr int EVENTS_MAX = 64;
constexpr int EVENT_TEXT_SIZE = 256;

/* The last reading of the counters at one end of a link. */
struct counter_baseline {
	struct counters counters;
	int64_t read_time_s;
	/* Peer only: when a tool last cleared them while the link stayed up. */
	int64_t clear_time_s;
	/* Link-downs that are already counted, and that this end has not yet reported. */
	uint32_t pending_link_downs;
	/* The link has trained since, so the next delta includes training errors. */
	bool trained;
};

/* When a fault was last read, and the job whose prolog read it, or 0. */
struct occurrence {
	int64_t time_s;
	uint32_t starting_job;
};

struct switch_port {
	struct link_end end;
	uint64_t guid;
	/* As in struct peer_port. */
	char description[NAME_SIZE];
};

/* The last period in which a port that had been Active carried no traffic. */
struct outage {
	/* Its end, or its latest observation; 0 if there has been none. */
	int64_t last_time_s;
	bool is_ongoing;
	/* It is attributed to a switch restart, an isolated leaf or the SM. */
	bool is_shared;
	/* The end of the last earlier outage that was not shared. */
	int64_t previous_own_time_s;
};

/* One slot's port. The record survives a new name, a new PCI address and a new HCA. */
struct port_record {
	char name[NAME_SIZE];
	char device[NAME_SIZE];
	char pci[PCI_ADDRESS_SIZE];
	uint8_t number;
	uint64_t guid;
	/* Copied from the adapter. */
	uint32_t rated_mbps;
	bool vpd_unread;
	uint64_t instance;
	/* RoCE, or a host's virtual function: checked only while the profile names it. */
	bool requires_selector;
	int64_t first_seen_time_s;

	/* As of the last snapshot. */
	bool absent;
	enum port_state state;
	struct link_rate rate;
	/* The local port's, as last read. */
	struct link_enabled_mask enabled;
	bool was_active;
	bool was_active_this_boot;
	/* It was Down, or had no device, at 'ibgate accept'. */
	bool accepted_down;
	/* When it was first seen in Init or Armed since it was last Active. */
	int64_t init_start_time_s;
	/* What both ends allowed when last read, or else the best that it has run at. */
	struct link_rate best;
	/* Whether that came from both ends. */
	bool best_verified;
	/* It was Active at 'ibgate accept', so it need not match its siblings' rate. */
	bool rate_accepted;
	/* The cable's rating as last read, and as it was at 'ibgate accept'. */
	enum speed cable_speed;
	enum speed accepted_cable_speed;
	enum link_down_reason last_link_down_reason;

	/* Where the cable belongs, and where it was last seen. */
	struct switch_port expected_peer;
	struct switch_port peer;
	/* The status of the last query of each. */
	enum read_status peer_reading;
	enum read_status sm_reading;
	enum read_status peer_counters_reading;
	int64_t peer_retry_time_s;
	int64_t peer_counters_retry_time_s;

	/* The peer switch has had an Active inter-switch link; `is_isolated` if it now has none. */
	bool peer_had_uplinks;
	bool is_isolated;
	/* The switch port on which one was last found, or 0, and the time of that query. */
	uint8_t uplink_port;
	int64_t uplink_query_time_s;
	struct outage outage;

	struct counter_baseline local_counters;
	struct counter_baseline peer_counters;
	struct restart_allowance restarts;
	struct occurrence last_link_down;
	struct occurrence last_error;
	struct hardware_record hardware;
	size_t delta_count;
	struct delta_record deltas[DELTA_RECORDS_MAX];
};

enum event_kind {
	/* From history_observe(). */
	EVENT_BOOT,
	EVENT_HARDWARE,
	EVENT_LINK,
	EVENT_LINK_DOWNS,
	EVENT_ERRORS,
	/* From the gate and administrators. Observations cannot evict more than half of these. */
	EVENT_VERDICT,
	EVENT_DRAIN,
	EVENT_RESUME,
	EVENT_HOLD,
	EVENT_JOB_REJECTED,
	EVENT_RESET,
	EVENT_ACCEPTED,
	EVENT_KIND_COUNT
};

struct event {
	int64_t time_s;
	enum event_kind kind;
	/* Empty for the whole node. */
	char port[NAME_SIZE];
	char text[EVENT_TEXT_SIZE];
	/* For link-downs and errors: the count in the hour from time_s. */
	uint64_t count;
};

struct history {
	/* The history's clock, and the system clocks at the same moment. */
	int64_t now_s;
	struct clock_reading last_seen;
	int64_t update_time_s;
	int64_t sm_query_time_s;
	int64_t accept_time_s;
	/* When the AER and transport counters were last read. */
	int64_t slow_counters_time_s;
	size_t stall_count;
	struct stall stalls[STALLS_MAX];
	/* The port count from before the state was lost; 0 once that many have been Active. */
	uint32_t expected_ports;
	size_t port_count;
	struct port_record ports[HISTORY_PORTS_MAX];
	/* Oldest first. */
	size_t event_count;
	struct event events[EVENTS_MAX];
};

extern const char *const event_kind_names[EVENT_KIND_COUNT];

/* Copies into a zeroed `copy`, without touching the unused records, which are most of it. */
void history_copy(struct history *copy, const struct history *history);

/* Returns the history's clock at `now`: never 0, and never before history->now_s. */
int64_t history_get_time(const struct history *history, const struct clock_reading *now);
/* Convert between that clock and the wall clock as it is set at `now`. */
int64_t history_to_wall(const struct history *history, const struct clock_reading *now,
			int64_t time_s);
int64_t history_from_wall(const struct history *history, const struct clock_reading *now,
			  int64_t wall_s);

struct observation {
	/* Taken under the state's lock. One older than the last is ignored. */
	const struct snapshot *snapshot;
	const struct profile *profile;
	const struct thresholds *thresholds;
	/* In a prolog, its job. */
	uint32_t starting_job;
	/* In an epilog, its job if that has a known start on the history's clock. Else 0. */
	uint32_t ending_job;
	int64_t job_start_time_s;
};

/*
 * Advances the clock and applies the snapshot. Returns whether the history must be saved: if not,
 * the next observation gives the same findings without this one.
 */
bool history_observe(struct history *history, const struct observation *observation);

/*
 * Applies the differences between two versions of the PHY cache, after history_observe(): a new
 * serial number resets a port's counts, and an intentional link-down is no longer counted.
 */
void history_apply_phy(struct history *history, const struct phy_cache *previous_cache,
		       const struct phy_cache *cache);

/* Adds an event about the whole node, at history->now_s. */
[[gnu::format(printf, 3, 4)]]
void history_add_event(struct history *history, enum event_kind kind, const char *format, ...);

/*
 * Deletes the delta records, except those wholly after `until_time_s`. Call it between
 * history_observe() and evaluation. If it deleted link-downs or physical errors, adds an event with
 * `reason` and returns true.
 */
bool history_reset_counts(struct history *history, int64_t until_time_s, const char *reason);
/* Resets the counts, and makes the HCAs, cables and rates just observed the expected ones. */
void history_accept(struct history *history, const struct observation *observation);
/* Returns the number of ports that have been Active, also before the state was lost. */
uint32_t history_count_known_ports(const struct history *history);
/* For a node that has lost its state: `ports` is that number, as it last published it. */
void history_expect_ports(struct history *history, uint32_t ports);

/* Adds a warning, "dropped" or "took errors", for each port that did so while `job` ran. */
void history_report_faults_since(const struct history *history, int64_t since_time_s, uint32_t job,
				 struct findings *findings);

/* Whether a port has been lost since that time, and every such outage was a shared fault. */
bool history_outages_were_shared(const struct history *history, int64_t since_time_s);

/* Returns a view of the record's deltas, valid until the history changes. */
struct delta_list record_get_deltas(const struct port_record *record);
/* Whether the port numbers match, and the switch's GUID or name. */
bool switch_port_equals(const struct switch_port *a, const struct switch_port *b);
struct port_identity record_get_identity(const struct port_record *record);
/* Whether the record is of a port of this adapter, whatever state that is in. */
bool record_is_on_adapter(const struct port_record *record, const struct adapter *adapter);
/* Returns null for a port without a record, and for a null history. */
const struct port_record *history_find_port(const struct history *history,
					    const struct snapshot *snapshot,
					    const struct port *port);

/* Hints for the probe, from a history that has not observed `snapshot`. It may be null. */

/* Whether the peer must not be queried yet: each SMP without its M_Key raises a trap. */
bool history_is_peer_unresponsive(const struct history *history, const struct snapshot *snapshot,
				  const struct port *port);
/* The same for its PMA, where each query from a limited partition member raises one. */
bool history_is_peer_pma_unresponsive(const struct history *history,
				      const struct snapshot *snapshot, const struct port *port);
/*
 * For a prolog that has read only the local ports: whether a link has changed or come up since its
 * peer was read. Only the peer tells a switch restart from flapping, or a slower switch from a bad
 * cable.
 */
bool history_needs_peer_query(const struct history *history, const struct snapshot *snapshot);
/* True always for a switch that has had uplinks, and daily for one that has not. */
bool history_is_uplink_query_due(const struct history *history, const struct snapshot *snapshot,
				 const struct port *port);
/* True hourly, at a phase derived from `node`, and at every check while the SM is unresponsive. */
bool history_is_sm_query_due(const struct history *history, const char *node,
			     const struct clock_reading *now);

extern const struct member history_members[];

#endif

/* The history of what is not a link counter: PCIe and transport errors, planes, firmware stalls. */
#ifndef IBGATE_NODE_HISTORY_HARDWARE_H
#define IBGATE_NODE_HISTORY_HARDWARE_H

#include "node/snapshot.h"
#include "storage/json_codec.h"

constexpr int STALLS_MAX = 32;

/* A cumulative counter for which only an increase matters. */
struct event_counter {
	/* The last reading, if `read_time_s` is not 0. */
	uint64_t value;
	int64_t read_time_s;
	/* The increase in the hour from `start_time_s`. */
	uint64_t count;
	int64_t start_time_s;
	/* When `count` last grew to or beyond its limit, its value then, and the job whose prolog
	 * read it. */
	int64_t exceeded_time_s;
	uint64_t exceeded_count;
	uint32_t starting_job;
};

struct hop_record {
	struct event_counter errors[AER_KIND_COUNT];
};

struct plane_record {
	struct link_end peer;
	bool was_active;
	/* When it was first seen in Init or Armed, or 0. */
	int64_t init_start_time_s;
	struct counters peer_counters;
	int64_t read_time_s;
	/* The last increase of the peer's physical error counters. */
	uint64_t error_count;
	int64_t error_time_s;
};

/* Part of a port's record. `hops` and `planes` are indexed as in the snapshot. */
struct hardware_record {
	/* The last result of the port's query to its own PMA, and the end of its backoff. */
	enum read_status pma_status;
	int64_t pma_retry_time_s;
	struct event_counter transport_errors;
	size_t hop_count;
	struct hop_record hops[PCIE_HOPS_MAX];
	/* A plane was down or slow when last read, so a prolog reads the planes again. */
	bool has_bad_plane;
	size_t plane_count;
	struct plane_record planes[PLANES_MAX];
};

/* An adapter that has been blocked in every snapshot since `start_time_s`. */
struct stall {
	char adapter[NAME_SIZE];
	int64_t start_time_s;
};

struct history;

/* Returns null if the adapter was not blocked in the last snapshot. */
const struct stall *history_find_stall(const struct history *history,
				       const struct adapter *adapter);
/* A port may be cabled with two of its four planes, and then runs at 2X. */
bool plane_is_unused(const struct port *port, const struct plane *plane,
		     const struct plane_record *record);
/* Whether this port of the adapter is on record as having been Active. */
bool history_was_port_active(const struct history *history, const struct adapter *adapter,
			     uint8_t number);
/* Whether even a prolog must read the AER and transport counters, because no other run has. */
bool history_are_slow_counters_due(const struct history *history, const struct clock_reading *now);

extern const struct member hardware_record_members[];
extern const struct member stall_members[];

#endif

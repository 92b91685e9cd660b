/* The PHY readings of this node's links, kept in its state between the infrequent reads. */
#ifndef IBGATE_PHY_CACHE_H
#define IBGATE_PHY_CACHE_H

#include "phy/link_down_reason.h"
#include "phy/record.h"
#include "util/timestamp.h"

constexpr int PHY_CACHE_PORTS_MAX = 32;

/* The outcome of the latest reads of one end of a link. */
struct phy_read_state {
	/* Consecutive reads without a sample, from either source. */
	uint32_t failure_count;
	/* Consecutive failed register reads, and the wall time before which none is tried. */
	uint32_t register_failure_count;
	int64_t register_retry_time_s;
};

struct phy_cache_entry {
	/* The local port's. It survives a rename, and changes with the HCA. */
	uint64_t guid;
	struct clock_reading last_attempt;
	/* Why an end that should be readable was not, or empty. */
	char error_message[120];
	/* The link at the last attempt. A change makes the next one due. */
	uint64_t link_down_count;
	enum speed speed;
	uint64_t peer_guid;
	uint8_t peer_port;
	enum link_down_reason link_down_reason;

	struct phy_read_state local_state;
	struct phy_read_state peer_state;
	struct phy_record record;
	struct phy_record peer_record;
};

/* All zero is empty. */
struct phy_cache {
	size_t port_count;
	struct phy_cache_entry ports[PHY_CACHE_PORTS_MAX];
};

extern const struct member phy_cache_members[];

/* Returns the entry of the port with this GUID, or null. */
const struct phy_cache_entry *phy_cache_find(const struct phy_cache *cache, uint64_t guid);
void phy_cache_copy(struct phy_cache *to, const struct phy_cache *from);
/* Removes every entry, so that the next health check reads every port. */
void phy_cache_clear(struct phy_cache *cache);
/* Returns the cable as the local end reports it, or else as the peer does. */
const struct cable_identity *phy_cache_get_cable(const struct phy_cache_entry *entry);
/* Whether both serial numbers are known, and differ. */
bool is_new_serial(const char *previous, const char *current);

#endif

/* Refreshes the PHY cache, from registers or else from mstlink. */
#ifndef IBGATE_NODE_PROBE_PHY_H
#define IBGATE_NODE_PROBE_PHY_H

#include "config/config.h"
#include "node/snapshot.h"
#include "phy/cache.h"

/*
 * Reads both ends of the Active links that are due, in parallel, and returns by `deadline_ms`. A
 * link without an entry is due. Most calls find none, and then change nothing and send nothing.
 * `snapshot` needs PROBE_BOTH_ENDS. Too slow for a prolog.
 */
void phy_cache_refresh(struct phy_cache *cache, const struct config *config,
		       const struct snapshot *snapshot, int64_t deadline_ms);

#endif

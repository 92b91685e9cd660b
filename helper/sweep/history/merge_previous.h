/* Copies state from the previous sweep or a baseline into a newly discovered fabric. */
#ifndef IBGATE_SWEEP_HISTORY_MERGE_PREVIOUS_H
#define IBGATE_SWEEP_HISTORY_MERGE_PREVIOUS_H

#include "topology/baseline_map.h"

/* A host port's first LID in the previous sweep and in this one. */
struct lid_pair {
	uint16_t previous_lid;
	uint16_t current_lid;
};

/* Returns a struct lid_pair for each host port in both sweeps. The caller owns the array. */
GArray *match_host_lids(const struct fabric *fabric, const struct fabric *previous);
/* For --quick: copies the previous LFTs, mapped to the current LIDs. */
void restore_routes(struct fabric *fabric, const struct fabric *previous);
/* Sets each port's `earlier` to its last reading, from which deltas are computed. */
void restore_counters(struct fabric *fabric, const struct fabric *previous);
/* For --quick: carries the traffic counters of the last reading over to the next sweep. */
void restore_traffic_counters(struct fabric *fabric);
/* For --interval: moves the current counters to `earlier`, and defers their unstored deltas. */
void begin_counter_interval(struct fabric *fabric);
/* Discards the deferred deltas, once a sweep without --interval has evaluated them. */
void clear_pending_deltas(struct fabric *fabric);
/*
 * Sets previous_peer on switch ports that lost their link, previous_rate_mbps on host ports that
 * slowed, and fabric->absent. A host expires after `expiry_s`; a switch never does.
 */
void restore_previous_peers(struct fabric *fabric, const struct fabric *previous, int64_t expiry_s);
/* Sets previous_peer from the baseline, without expiry, and baseline_rate on unchanged cables. */
void apply_baseline(struct fabric *fabric, const struct baseline_map *baseline);
/* Sets master_guid and master_name: the sole master SM, else those of `previous` (nullable). */
void update_master_sm(struct fabric *fabric, const struct fabric *previous);

#endif

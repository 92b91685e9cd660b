/* The node check's MAD queries for one link: two round trips on recent hardware. */
#ifndef IBGATE_NODE_QUERIES_PORT_QUERIES_H
#define IBGATE_NODE_QUERIES_PORT_QUERIES_H

#include "mad/engine.h"
#include "node/queries/port_state.h"

/* A port's umad devices. */
struct port_engines {
	/* Set if an engine is null. */
	enum read_status open_status;
	struct mad_engine *gsi;
	/* Equal to `gsi`, or null for a port with an smi sub-device: see plane_queries.h. */
	struct mad_engine *smi;
};

struct query_plan {
	bool query_enabled_masks;
	bool query_local_pma;
	bool query_peer;
	bool query_peer_counters;
	bool query_sm;
	bool query_uplink;
	/* The link has been down, which its counters do not show across a reboot of the node. */
	bool had_outage;
	/* Earlier counters, or null. Those of the peer belong to `previous_peer_guid`. */
	const struct counters *previous_counters;
	const struct counters *previous_peer_counters;
	uint64_t previous_peer_guid;
	/* The uplink last found on that switch, or 0. */
	uint8_t previous_uplink_port;
	struct pkey_indexes pkeys;
	/* As in struct probe_request. */
	const struct config *config;
};

/*
 * `engines` is zeroed, or still open from an earlier probe. A failure is recorded in `open_status`.
 * Close the engines in either case.
 */
void port_engines_open(struct port_engines *engines, const char *device, const struct port *port,
		       const struct mad_options *options);
/* Returns an engine for the caller to close, or null after setting `open_status`. */
struct mad_engine *port_engines_open_device(struct port_engines *engines, const char *device,
					    uint8_t port, const struct mad_options *options);
void port_engines_close(struct port_engines *engines);

/* Fills in `port`, whose state must have been read. Counters are read only if it is Active. */
void port_run_queries(const struct port_engines *engines, const struct query_plan *plan,
		      const struct port_details *details, struct port *port, int64_t deadline_ms);

#endif

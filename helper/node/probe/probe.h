/*
 * Reads the node's hardware into a snapshot. A faulty HCA blocks its caller in the kernel, so this
 * runs in a child process with one thread per adapter.
 */
#ifndef IBGATE_NODE_PROBE_PROBE_H
#define IBGATE_NODE_PROBE_PROBE_H

#include "node/history/history.h"
#include "util/error.h"

/* Each depth includes the previous ones. */
enum probe_depth {
	/* Adapters and port states. Sends no MAD. */
	PROBE_STATES,
	/* Local counters, PCIe and sensors, and the peer of a port in Init or Armed. */
	PROBE_LOCAL_PORTS,
	/* Peers and their counters, and periodically the subnet manager. */
	PROBE_BOTH_ENDS,
	/* Always the subnet manager, and the state of unchecked ports. */
	PROBE_REPORT,
	/* Whole P_Key tables, and queries that are in backoff. */
	PROBE_EVERYTHING,
};

struct probe_request {
	const char *node;
	const struct profile *profile;
	enum probe_depth depth;
	bool query_peer;
	/* A job waits for this probe, so counters that were read recently are skipped. */
	bool is_job_start;
	uint64_t m_key;
	/* For vs_key_file, which is read only after a link-down. May be null. */
	const struct config *config;
	int64_t timeout_ms;
};

/* How long a prolog and `ibgate watch` wait for each other's next message. */
constexpr int PROBE_SERVER_TIMEOUT_MS = 200;

struct probe;

/* Starts to list and open the adapters, without blocking. Never returns null. */
struct probe *probe_start(const struct probe_request *request);
/*
 * The same in `ibgate watch`, which uses the node's profile in the installed configuration. Returns
 * null if it is not listening. probe_finish() then waits only PROBE_SERVER_TIMEOUT_MS.
 */
struct probe *probe_start_in_watch(const struct probe_request *request);
/*
 * Reads the ports, within the request's `timeout_ms`. `history`, which may be null, lets it skip
 * queries. Returns false if the probe process failed, which is not a hardware fault.
 */
bool probe_finish(struct probe *probe, const struct history *history, struct error *error);
/* Valid from probe_finish() to probe_free(). Empty if probe_finish() failed. */
struct snapshot *probe_get_snapshot(struct probe *probe);
void probe_free(struct probe *probe);

#endif

/* Runs a probe: one thread per adapter, and the calling thread enforces the deadlines. */
#ifndef IBGATE_NODE_PROBE_PROBE_PROCESS_H
#define IBGATE_NODE_PROBE_PROBE_PROCESS_H

#include <semaphore.h>

#include "node/probe/open_device.h"
#include "node/probe/probe.h"

/* In memory that is shared with the process that requested the probe. */
struct probe_shared_state {
	struct probe_request request;
	struct clock_reading started;
	/* Posted once that process has filled in the next two. */
	sem_t start_signal;
	int64_t start_ms;
	struct history history;
	struct snapshot snapshot;
};

/* A child_task whose `context` is a probe_shared_state. Blocked threads outlive the call. */
bool probe_process_run(void *context, struct error *error);
/*
 * Runs the probe for a client of probe_socket.h, and opens only the devices that `acquire_device`
 * does not return. Returns when all its threads have ended, however long that takes. Not reentrant.
 */
void probe_process_serve(struct probe_shared_state *shared, int client_fd,
			 open_device_acquirer *acquire_device);

#endif

/* Reads one adapter. Any step can block for 60 s, so each adapter has its own thread. */
#ifndef IBGATE_NODE_PROBE_ADAPTER_H
#define IBGATE_NODE_PROBE_ADAPTER_H

#include "node/probe/open_device.h"
#include "node/probe/probe.h"

struct ibv_device;

struct adapter_probe {
	const struct probe_request *request;
	/* Other threads write its other adapters and ports concurrently. */
	const struct snapshot *snapshot;
	struct adapter *adapter;
	struct port *ports;
	size_t port_count;

	/* The sysfs directory of the device. Initialize to -1. */
	int dir_fd;
	/* Optional, and locked. Set it before the second step, and skip the third. */
	struct open_device *open_device;
	struct ibv_context *context;
	struct port_probe *port_probes;
};

/* The steps, in order. Each records errors in `adapter`. After false, only close remains. */
bool adapter_probe_identify(struct adapter_probe *probe);
/* Runs while libibverbs lists the devices and the parent loads the history. */
void adapter_probe_prepare(struct adapter_probe *probe);
/* `device` is null if libibverbs did not list it, which is an error unless `may_use_sysfs`. */
bool adapter_probe_open(struct adapter_probe *probe, struct ibv_device *device, bool may_use_sysfs);
/* `deadline_ms` (monotonic) limits the MAD queries. */
void adapter_probe_read(struct adapter_probe *probe, const struct history *history,
			int64_t deadline_ms);
void adapter_probe_close(struct adapter_probe *probe);

#endif

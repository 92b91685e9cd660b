/* A device that stays open between probes. Opening it costs more than reading its ports. */
#ifndef IBGATE_NODE_PROBE_OPEN_DEVICE_H
#define IBGATE_NODE_PROBE_OPEN_DEVICE_H

#include <pthread.h>

#include "node/queries/port_queries.h"

struct open_device {
	/* Held by the thread that uses or changes the other members. */
	pthread_mutex_t lock;
	/* Null while the device is closed. */
	struct ibv_context *context;
	/* One for each port. A probe opens those that it needs, and leaves them open. */
	struct port_engines *engines;
};

/* Returns the adapter's device, open and locked, or null. The same thread must unlock it. */
typedef struct open_device *open_device_acquirer(const struct adapter *adapter, size_t port_count);

#endif

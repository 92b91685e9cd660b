/*
 * What cannot change while a device stays registered. It spares `ibgate watch` half of its sysfs
 * reads for each prolog. The functions are thread-safe.
 */
#ifndef IBGATE_NODE_PROBE_IDENTITY_CACHE_H
#define IBGATE_NODE_PROBE_IDENTITY_CACHE_H

#include "node/snapshot.h"

/* Stores the GUIDs, board id, kind and link layers under adapter->instance, if all were read. */
void identity_cache_store(const struct adapter *adapter, const struct port *ports,
			  size_t port_count);
/* Returns false, and changes nothing, unless that instance is stored. */
bool identity_cache_load(struct adapter *adapter, struct port *ports, size_t port_count);

#endif

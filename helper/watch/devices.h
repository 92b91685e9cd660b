/*
 * Keeps open each device that has a checked port, and reports its asynchronous events. Any call on
 * a faulty HCA can block, so each device has its own thread, and the caller's never touches one.
 */
#ifndef IBGATE_WATCH_DEVICES_H
#define IBGATE_WATCH_DEVICES_H

#include "config/profile.h"
#include "node/probe/open_device.h"
#include "util/error.h"
#include "util/string_util.h"

/* The events since the last read, coalesced. */
struct device_events {
	size_t count;
	/* The first: "mlx5_3" and "port error". */
	char source[NAME_SIZE];
	const char *description;
};

/* Once per process. `profile` must stay valid until the process ends. */
bool devices_start(const struct profile *profile, struct error *error);
/* Follows added and removed devices until an event is pending. Uses no processor time meanwhile. */
bool devices_wait_for_event(struct error *error);
/* Returns and clears the pending events. */
struct device_events devices_read_events(void);
/* An open_device_acquirer for these devices. Thread-safe, and never waits for one. */
struct open_device *devices_acquire(const struct adapter *adapter, size_t port_count);

#endif

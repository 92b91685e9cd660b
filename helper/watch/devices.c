#include "watch/devices.h"

#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <limits.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/param.h>
#include <unistd.h>

#include "node/probe/device_threads.h"
#include "node/probe/device_type.h"
#include "node/probe/inventory.h"
#include "node/queries/sysfs.h"
#include "util/lazy_library.h"

/* A device is listed before it can be opened, and after a fatal error until it is reset. */
constexpr int REOPEN_DELAY_MIN_MS = 100;
constexpr int REOPEN_DELAY_MAX_MS = 10000;

struct device {
	/* Holds only this device and its ports. */
	struct snapshot *snapshot;
	/* Opening it is an event, unless it was present at the start. */
	bool is_new;
	struct open_device handles;
	/* An eventfd, signalled when /dev/infiniband has changed. */
	int scan_fd;
	struct device *next;
};

/* Threads that are blocked in the kernel refer to this until the process ends. */
static struct {
	const struct profile *profile;
	int inotify_fd;
	/* Signals a change of `events` or `needs_scan`. */
	int wake_fd;

	pthread_mutex_t lock;
	/* The rest is under the lock. */
	struct device *devices;
	struct device_events events;
	bool needs_scan;
} watcher = { .lock = PTHREAD_MUTEX_INITIALIZER };

static const char *get_name(const struct device *device)
{
	return device->snapshot->adapters[0].name;
}

static void report_event(const char *source, const char *description)
{
	pthread_mutex_lock(&watcher.lock);
	if (watcher.events.count++ == 0) {
		TEXT_SET(watcher.events.source, "%s", source);
		watcher.events.description = description;
	}
	pthread_mutex_unlock(&watcher.lock);
	eventfd_write(watcher.wake_fd, 1);
}

static bool is_checked(const struct device *device)
{
	return !adapter_get_skip_reason(device->snapshot, device->snapshot->adapters,
					watcher.profile);
}

/* Returns false if the device is gone. Sets what is_checked() needs. */
static bool identify_device(const struct device *device)
{
	struct snapshot *snapshot = device->snapshot;
	int dir_fd = sysfs_open(AT_FDCWD, SYSFS_INFINIBAND "/%s", get_name(device));

	if (dir_fd < 0)
		return false;
	adapter_read_identity(dir_fd, snapshot->adapters, snapshot->ports, snapshot->port_count);
	close(dir_fd);
	if (is_checked(device))
		adapter_read_vpd(snapshot->adapters);
	return true;
}

static struct ibv_context *open_device(const char *name)
{
	struct ibv_device **list = verbs_list_devices();
	struct ibv_context *context = nullptr;

	for (size_t i = 0; list && list[i] && !context; i++)
		if (strcmp(LIBIBVERBS(ibv_get_device_name)(list[i]), name) == 0)
			context = LIBIBVERBS(ibv_open_device)(list[i]);
	if (list)
		LIBIBVERBS(ibv_free_device_list)(list);
	return context;
}

/* Not the LID, SM and re-register events, which an SM failover sends to every node. */
static void report_port_event(const struct device *device, const struct ibv_async_event *event)
{
	if (event->event_type != IBV_EVENT_PORT_ERR && event->event_type != IBV_EVENT_PORT_ACTIVE &&
	    event->event_type != IBV_EVENT_PKEY_CHANGE)
		return;
	FOR_EACH_NODE_PORT (port, device->snapshot)
		if (port->number == event->element.port_num &&
		    !port_get_skip_reason(device->snapshot, port, watcher.profile))
			report_event(port->name, LIBIBVERBS(ibv_event_type_str)(event->event_type));
}

/* Waits for a probe that uses the device. */
static void set_context(struct device *device, struct ibv_context *context)
{
	pthread_mutex_lock(&device->handles.lock);
	for (size_t i = 0; i < device->snapshot->port_count; i++)
		port_engines_close(&device->handles.engines[i]);
	device->handles.context = context;
	pthread_mutex_unlock(&device->handles.lock);
}

/* Without this file, libibverbs would not list the device for a job. */
static bool has_device_file(const struct ibv_context *context)
{
	char path[PATH_MAX];

	TEXT_SET(path, "/dev/infiniband/%s", context->device->dev_name);
	return access(path, F_OK) == 0;
}

/* Returns whether there was any input. */
static bool discard_input(int fd)
{
	char buffer[4096];
	bool has_input = false;

	while (read(fd, buffer, sizeof(buffer)) > 0)
		has_input = true;
	return has_input;
}

/*
 * Returns false once the device is removed. mlx5 reports that as a fatal error. A driver that
 * cannot disassociate its contexts, such as rxe, only deletes the device file, and waits until they
 * are closed.
 */
static bool read_event(const struct device *device, struct ibv_context *context,
		       struct ibv_async_event *event)
{
	struct pollfd fds[] = { { context->async_fd, POLLIN }, { device->scan_fd, POLLIN } };

	while (!fds[0].revents) {
		if (!has_device_file(context))
			return false;
		poll(fds, ARRAY_SIZE(fds), -1);
		discard_input(device->scan_fd);
	}
	return TEMP_FAILURE_RETRY(LIBIBVERBS(ibv_get_async_event)(context, event)) == 0;
}

static void read_events_and_close(struct device *device, struct ibv_context *context)
{
	struct ibv_async_event event = {};

	set_context(device, context);
	if (device->is_new)
		report_event(get_name(device), "device added");
	while (event.event_type != IBV_EVENT_DEVICE_FATAL && read_event(device, context, &event)) {
		report_port_event(device, &event);
		LIBIBVERBS(ibv_ack_async_event)(&event);
	}
	report_event(get_name(device), "device fatal or removed");
	set_context(device, nullptr);
	LIBIBVERBS(ibv_close_device)(context);
}

static void remove_device(struct device *device, bool needs_scan)
{
	struct device **link = &watcher.devices;

	pthread_mutex_lock(&watcher.lock);
	while (*link != device)
		link = &(*link)->next;
	*link = device->next;
	watcher.needs_scan |= needs_scan;
	pthread_mutex_unlock(&watcher.lock);
	eventfd_write(watcher.wake_fd, 1);
	close(device->scan_fd);
	free(device->handles.engines);
	free(device->snapshot);
	free(device);
}

static void *run_device_thread(void *argument)
{
	struct device *device = argument;
	int delay_ms = REOPEN_DELAY_MIN_MS;
	bool exists;

	while ((exists = identify_device(device)) && is_checked(device)) {
		struct ibv_context *context = open_device(get_name(device));

		if (context) {
			read_events_and_close(device, context);
			delay_ms = REOPEN_DELAY_MIN_MS;
		}
		device->is_new = true;
		poll(nullptr, 0, delay_ms);
		delay_ms = MIN(2 * delay_ms, REOPEN_DELAY_MAX_MS);
	}
	if (!exists)
		poll(nullptr, 0, delay_ms);
	/* A scan during this thread's last moments skipped a new device of the same name. */
	remove_device(device, !exists);
	return nullptr;
}

/* Call it under the lock. */
static struct device *find_device(const char *name)
{
	for (struct device *device = watcher.devices; device; device = device->next)
		if (strcmp(get_name(device), name) == 0)
			return device;
	return nullptr;
}

/* After a rename or a reload, the name may belong to another instance than the open one. */
static bool is_open_instance(const struct device *device, const struct adapter *adapter,
			     size_t port_count)
{
	return device->handles.context && device->snapshot->port_count == port_count &&
	       device->snapshot->adapters[0].instance == adapter->instance;
}

struct open_device *devices_acquire(const struct adapter *adapter, size_t port_count)
{
	struct open_device *handles = nullptr;

	pthread_mutex_lock(&watcher.lock);
	struct device *device = find_device(adapter->name);

	if (device && pthread_mutex_trylock(&device->handles.lock) == 0) {
		if (is_open_instance(device, adapter, port_count) &&
		    has_device_file(device->handles.context))
			handles = &device->handles;
		else
			pthread_mutex_unlock(&device->handles.lock);
	}
	pthread_mutex_unlock(&watcher.lock);
	return handles;
}

static struct snapshot *copy_device(const struct snapshot *all, size_t index)
{
	struct snapshot *copy = xcalloc(1, sizeof(*copy));

	copy->adapters[copy->adapter_count++] = all->adapters[index];
	FOR_EACH_NODE_PORT (port, all) {
		if (port->adapter != index)
			continue;
		copy->ports[copy->port_count] = *port;
		copy->ports[copy->port_count++].adapter = 0;
	}
	return copy;
}

/* Call it under the lock. */
static bool add_device(struct snapshot *snapshot, bool is_new, struct error *error)
{
	struct device *device = xcalloc(1, sizeof(*device));

	*device = (struct device){ snapshot, is_new, .next = watcher.devices };
	device->scan_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	pthread_mutex_init(&device->handles.lock, nullptr);
	device->handles.engines = xcalloc(snapshot->port_count, sizeof(struct port_engines));
	watcher.devices = device;
	return thread_start_detached(run_device_thread, device, error);
}

static bool scan_devices(bool are_new, struct error *error)
{
	/* The directory exists only while there is a device. Adding a watch twice has no effect. */
	inotify_add_watch(watcher.inotify_fd, "/dev/infiniband",
			  IN_CREATE | IN_MOVED_TO | IN_DELETE);
	/* Before the inventory, which may block on a device that waits to be closed. */
	pthread_mutex_lock(&watcher.lock);
	for (const struct device *device = watcher.devices; device; device = device->next)
		eventfd_write(device->scan_fd, 1);
	pthread_mutex_unlock(&watcher.lock);

	struct snapshot *all = xcalloc(1, sizeof(*all));
	bool ok = inventory_add_devices(all, watcher.profile, error);

	pthread_mutex_lock(&watcher.lock);
	for (size_t i = 0; ok && i < all->adapter_count; i++)
		if (!find_device(all->adapters[i].name) &&
		    adapter_count_ports(all, &all->adapters[i]) &&
		    !adapter_get_skip_reason(all, &all->adapters[i], watcher.profile))
			ok = add_device(copy_device(all, i), are_new, error);
	pthread_mutex_unlock(&watcher.lock);
	free(all);
	return ok;
}

bool devices_start(const struct profile *profile, struct error *error)
{
	verbs_prepare_process();
	/* Keeps each snapshot in its own mapping, where its many unused pages cost nothing. */
	mallopt(M_MMAP_THRESHOLD, sizeof(struct snapshot) / 2);
	watcher.profile = profile;
	watcher.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	watcher.inotify_fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	if (watcher.wake_fd < 0 || watcher.inotify_fd < 0 ||
	    inotify_add_watch(watcher.inotify_fd, "/dev", IN_CREATE) < 0)
		return error_set_errno(error, "cannot watch /dev for new devices");
	return scan_devices(false, error);
}

bool devices_wait_for_event(struct error *error)
{
	struct pollfd fds[] = { { watcher.wake_fd, POLLIN }, { watcher.inotify_fd, POLLIN } };

	for (;;) {
		discard_input(watcher.wake_fd);
		pthread_mutex_lock(&watcher.lock);
		bool has_event = watcher.events.count > 0;
		bool needs_scan = watcher.needs_scan;

		watcher.needs_scan = false;
		pthread_mutex_unlock(&watcher.lock);
		if ((discard_input(watcher.inotify_fd) || needs_scan) && !scan_devices(true, error))
			return false;
		if (has_event)
			return true;
		poll(fds, ARRAY_SIZE(fds), -1);
	}
}

struct device_events devices_read_events(void)
{
	pthread_mutex_lock(&watcher.lock);
	struct device_events events = watcher.events;

	watcher.events = (struct device_events){};
	pthread_mutex_unlock(&watcher.lock);
	return events;
}

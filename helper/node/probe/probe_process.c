/*
 * Each thread writes a private snapshot, and copies its adapter to the shared one after each stage.
 * Results that arrive after the deadline are discarded.
 */
#include "node/probe/probe_process.h"

#include <errno.h>
#include <infiniband/verbs.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "node/probe/adapter.h"
#include "node/probe/device_threads.h"
#include "node/probe/hang_marker.h"
#include "node/probe/inventory.h"
#include "node/probe/network.h"
#include "node/probe/probe_socket.h"
#include "util/clock.h"
#include "util/lazy_library.h"
#include "util/string_util.h"
#include "util/units.h"

/* Deadlines as percentages of the timeout. The remainder is for reporting to the parent. */
constexpr int LISTING_PERCENT = 25;
constexpr int MADS_PERCENT = 60;
constexpr int ADAPTERS_PERCENT = 80;

#define LISTING_MARKER "device-list"
#define INTERFACES_MARKER "interfaces"
/* Set with every other marker, so that a healthy node tests only this one. */
#define ANY_MARKER "any"

struct worker {
	struct adapter_probe probe;
	bool identified;
	bool done;
};

/* Static, because blocked threads keep referring to it after probe_process_run() returns. */
static struct {
	struct probe_shared_state *shared;
	struct snapshot *draft;
	int64_t started_ms;
	bool has_markers;
	/* Null in a child process, which has no open devices. */
	open_device_acquirer *acquire_device;
	struct worker workers[ADAPTERS_MAX];

	pthread_mutex_t lock;
	/* `lock` protects the remaining members. */
	pthread_cond_t listing_ended;
	bool is_listing_started;
	bool listed;
	bool may_use_sysfs;
	struct ibv_device **devices;
	pthread_cond_t work_ended;
	/* The threads that have yet to publish their result, and those that have yet to end. */
	size_t running_count;
	size_t thread_count;
	bool closed;
} pool = { .lock = PTHREAD_MUTEX_INITIALIZER };

static int64_t scale_timeout_ms(int percent)
{
	return pool.shared->request.timeout_ms * percent / 100;
}

static void init_condition(pthread_cond_t *condition)
{
	pthread_condattr_t attributes;

	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(condition, &attributes);
	pthread_condattr_destroy(&attributes);
}

static bool wait_until(pthread_cond_t *condition, int64_t deadline_ms)
{
	struct timespec deadline = { deadline_ms / 1000, deadline_ms % 1000 * 1'000'000 };

	return !pthread_cond_timedwait(condition, &pool.lock, &deadline);
}

/* Call it under the lock. `function` must return through end_thread(). */
static bool start_thread(void *(*function)(void *), void *context, struct error *error)
{
	bool is_started = thread_start_detached(function, context, error);

	pool.thread_count += is_started;
	return is_started;
}

static void *end_thread(void)
{
	pthread_mutex_lock(&pool.lock);
	if (!--pool.thread_count)
		pthread_cond_signal(&pool.work_ended);
	pthread_mutex_unlock(&pool.lock);
	return nullptr;
}

/* Reposts the semaphore, so that one post releases all threads. */
static void wait_for_start(void)
{
	while (sem_wait(&pool.shared->start_signal) && errno == EINTR)
		;
	sem_post(&pool.shared->start_signal);
}

static bool has_marker(const char *resource)
{
	return pool.has_markers && hang_marker_persists(pool.draft->timestamp.boot_id, resource);
}

/* A marker lasts until its process ends, so a server sets none. */
static void set_marker(const char *resource)
{
	if (pool.acquire_device)
		return;
	hang_marker_set(pool.draft->timestamp.boot_id, ANY_MARKER);
	hang_marker_set(pool.draft->timestamp.boot_id, resource);
}

static void *list_devices(void *)
{
	struct ibv_device **devices = nullptr;
	bool may_use_sysfs = true;

	if (!has_marker(LISTING_MARKER)) {
		devices = verbs_list_devices();
		/* ENOSYS means no uverbs in the kernel. Other errors concern this process. */
		may_use_sysfs = !devices && errno != ENOSYS;
	}
	pthread_mutex_lock(&pool.lock);
	pool.listed = true;
	pool.devices = devices;
	pool.may_use_sysfs = may_use_sysfs;
	pthread_mutex_unlock(&pool.lock);
	pthread_cond_broadcast(&pool.listing_ended);
	return end_thread();
}

static bool start_listing(struct error *error)
{
	pthread_mutex_lock(&pool.lock);
	bool is_started = pool.is_listing_started || start_thread(list_devices, nullptr, error);

	pool.is_listing_started = is_started;
	pthread_mutex_unlock(&pool.lock);
	return is_started;
}

/* If one adapter blocks the listing, the others are read through sysfs. */
static bool open_when_listed(struct adapter_probe *probe)
{
	pthread_mutex_lock(&pool.lock);
	while (!pool.listed &&
	       wait_until(&pool.listing_ended, pool.started_ms + scale_timeout_ms(LISTING_PERCENT)))
		;

	struct ibv_device **device = pool.devices;
	bool may_use_sysfs = pool.may_use_sysfs;

	pthread_mutex_unlock(&pool.lock);
	while (device && *device &&
	       strcmp(LIBIBVERBS(ibv_get_device_name)(*device), probe->adapter->name) != 0)
		device++;
	return adapter_probe_open(probe, device ? *device : nullptr, may_use_sysfs);
}

static bool prepare_and_open(struct adapter_probe *probe)
{
	struct error ignored;

	if (pool.acquire_device)
		probe->open_device = pool.acquire_device(probe->adapter, probe->port_count);
	if (!probe->open_device)
		start_listing(&ignored);
	adapter_probe_prepare(probe);
	return probe->open_device || open_when_listed(probe);
}

static void copy_to_shared(const struct adapter_probe *probe)
{
	struct snapshot *shared = &pool.shared->snapshot;

	shared->adapters[probe->adapter - pool.draft->adapters] = *probe->adapter;
	memcpy(&shared->ports[probe->ports - pool.draft->ports], probe->ports,
	       probe->port_count * sizeof(*probe->ports));
}

static bool is_closed(void)
{
	pthread_mutex_lock(&pool.lock);
	bool closed = pool.closed;

	pthread_mutex_unlock(&pool.lock);
	return closed;
}

static void publish_result(struct worker *worker, bool done)
{
	pthread_mutex_lock(&pool.lock);
	if (!pool.closed) {
		copy_to_shared(&worker->probe);
		worker->identified = true;
		worker->done = done;
		if (done && !--pool.running_count)
			pthread_cond_signal(&pool.work_ended);
	}
	pthread_mutex_unlock(&pool.lock);
}

/*
 * One marker per stage, so that an adapter that blocks in verbs is still identified. Devices of one
 * PCI function share their firmware, and so a marker.
 */
static struct label format_marker(const struct worker *worker)
{
	const struct adapter *adapter = worker->probe.adapter;
	struct label marker = {};

	TEXT_SET(marker.text, "%s/%s", worker->identified ? "device" : "sysfs",
		 *adapter->pci ? adapter->pci : adapter->name);
	return marker;
}

static bool is_still_blocked(const struct worker *worker)
{
	if (!has_marker(format_marker(worker).text))
		return false;
	TEXT_SET(worker->probe.adapter->error_message, "an earlier probe is still blocked on it");
	return true;
}

static void *run_worker(void *context)
{
	struct worker *worker = context;
	struct adapter_probe *probe = &worker->probe;

	if (!is_still_blocked(worker) && adapter_probe_identify(probe)) {
		publish_result(worker, false);
		if (!is_still_blocked(worker) && prepare_and_open(probe)) {
			wait_for_start();
			if (!is_closed())
				adapter_probe_read(probe, &pool.shared->history,
						   pool.shared->start_ms +
							   scale_timeout_ms(MADS_PERCENT));
		}
	}
	publish_result(worker, true);
	adapter_probe_close(probe);
	return end_thread();
}

/* Starts a thread for each adapter from index `first`. An adapter's ports are contiguous. */
static bool start_workers(size_t first, struct error *error)
{
	struct snapshot *draft = pool.draft;
	size_t port = first ? draft->port_count : 0;

	for (size_t i = first; i < draft->adapter_count; i++) {
		struct adapter_probe *probe = &pool.workers[i].probe;

		pool.workers[i] = (struct worker){};
		*probe = (struct adapter_probe){ .request = &pool.shared->request,
						 .snapshot = draft,
						 .adapter = &draft->adapters[i],
						 .ports = &draft->ports[port],
						 .dir_fd = -1 };
		for (; port < draft->port_count && draft->ports[port].adapter == i; port++)
			probe->port_count++;
		copy_to_shared(probe);
		pthread_mutex_lock(&pool.lock);
		pool.running_count++;
		bool is_started = start_thread(run_worker, &pool.workers[i], error);

		pthread_mutex_unlock(&pool.lock);
		if (!is_started)
			return false;
	}
	return true;
}

static void *read_interfaces(void *)
{
	struct snapshot *draft = pool.draft;

	interfaces_read(draft->interfaces, draft->interface_count);
	pthread_mutex_lock(&pool.lock);
	if (!pool.closed)
		memcpy(pool.shared->snapshot.interfaces, draft->interfaces,
		       sizeof(draft->interfaces));
	if (!--pool.running_count)
		pthread_cond_signal(&pool.work_ended);
	pthread_mutex_unlock(&pool.lock);
	return end_thread();
}

static bool start_interface_reader(struct error *error)
{
	const struct string_list *names = &pool.shared->request.profile->interfaces;
	struct snapshot *shared = &pool.shared->snapshot;

	if (!names->count || pool.shared->request.depth == PROBE_STATES)
		return true;
	shared->interface_count = pool.draft->interface_count = names->count;
	for (size_t i = 0; i < names->count; i++) {
		TEXT_SET(shared->interfaces[i].name, "%s", names->items[i]);
		shared->interfaces[i].status = READ_TIMED_OUT;
		pool.draft->interfaces[i] = shared->interfaces[i];
	}
	if (has_marker(INTERFACES_MARKER))
		return true;
	pthread_mutex_lock(&pool.lock);
	pool.running_count++;
	bool is_started = start_thread(read_interfaces, nullptr, error);

	pthread_mutex_unlock(&pool.lock);
	return is_started;
}

static void init_pool(struct probe_shared_state *shared, open_device_acquirer *acquire_device)
{
	pool.shared = shared;
	pool.started_ms = clock_get_monotonic_ms();
	pool.draft = xcalloc(1, sizeof(*pool.draft));
	pool.draft->timestamp = shared->started;
	pool.has_markers = hang_marker_exists(shared->started.boot_id, ANY_MARKER);
	pool.acquire_device = acquire_device;
	pool.is_listing_started = pool.listed = pool.closed = false;
	pool.may_use_sysfs = true;
	pool.devices = nullptr;
	pool.running_count = 0;
	init_condition(&pool.listing_ended);
	init_condition(&pool.work_ended);
}

/* Cancels the threads that have not started to read, and waits for all to end. */
static void free_pool(void)
{
	pthread_mutex_lock(&pool.lock);
	pool.closed = true;
	sem_post(&pool.shared->start_signal);
	while (pool.thread_count)
		pthread_cond_wait(&pool.work_ended, &pool.lock);
	pthread_mutex_unlock(&pool.lock);
	pthread_cond_destroy(&pool.listing_ended);
	pthread_cond_destroy(&pool.work_ended);
	if (pool.devices)
		LIBIBVERBS(ibv_free_device_list)(pool.devices);
	free(pool.draft);
}

static bool start_pool(struct error *error)
{
	if (!start_interface_reader(error) ||
	    !inventory_add_devices(pool.draft, pool.shared->request.profile, error) ||
	    !start_workers(0, error))
		return false;

	size_t device_count = pool.draft->adapter_count;

	return inventory_add_unbound_functions(pool.draft, error) &&
	       start_workers(device_count, error);
}

static void close_snapshot(void)
{
	struct snapshot *shared = &pool.shared->snapshot;
	int64_t deadline_ms = pool.shared->start_ms + scale_timeout_ms(ADAPTERS_PERCENT);

	pthread_mutex_lock(&pool.lock);
	while (pool.running_count && wait_until(&pool.work_ended, deadline_ms))
		;
	pool.closed = true;
	shared->adapter_count = pool.draft->adapter_count;
	shared->port_count = pool.draft->port_count;
	if (!pool.listed &&
	    clock_get_monotonic_ms() >= pool.started_ms + scale_timeout_ms(LISTING_PERCENT))
		set_marker(LISTING_MARKER);
	if (shared->interface_count && shared->interfaces[0].status == READ_TIMED_OUT)
		set_marker(INTERFACES_MARKER);
	for (size_t i = 0; i < shared->adapter_count; i++) {
		struct adapter *adapter = &shared->adapters[i];

		if (pool.workers[i].done)
			continue;
		adapter->status = ADAPTER_HUNG;
		TEXT_SET(adapter->error_message, "a call to it timed out");
		set_marker(format_marker(&pool.workers[i]).text);
	}
	pthread_mutex_unlock(&pool.lock);
}

bool probe_process_run(void *context, struct error *error)
{
	/* libibverbs reads driver names and the sysfs path from the environment. */
	clearenv();
	if (!lazy_library_load(LIBIBVERBS_SONAME, error))
		return false;
	verbs_prepare_process();
	init_pool(context, nullptr);
	if (!start_listing(error) || !start_pool(error))
		return false;
	wait_for_start();
	close_snapshot();
	return true;
}

void probe_process_serve(struct probe_shared_state *shared, int client_fd,
			 open_device_acquirer *acquire_device)
{
	struct error ignored;

	init_pool(shared, acquire_device);
	/* The client does not post the semaphore itself, since it may die before it does. */
	if (start_pool(&ignored) &&
	    probe_socket_wait_for_signal(client_fd,
					 clock_get_monotonic_ms() + PROBE_SERVER_TIMEOUT_MS)) {
		sem_post(&shared->start_signal);
		close_snapshot();
		probe_socket_send_signal(client_fd);
	}
	free_pool();
}

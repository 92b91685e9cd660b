#include "node/probe/adapter.h"

#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "config/overrides.h"
#include "node/probe/device_type.h"
#include "node/probe/network.h"
#include "node/probe/pci.h"
#include "node/queries/plane_queries.h"
#include "node/queries/sysfs.h"
#include "util/clock.h"
#include "util/lazy_library.h"
#include "util/string_util.h"

/* Including retries, an unresponsive target takes under a fifth of the probe timeout. */
constexpr int ATTEMPTS_PER_TIMEOUT = 16;
constexpr int RETRIES = 2;
constexpr int ATTEMPT_MAX_MS = 500;
constexpr int WINDOW = 16;
constexpr int WINDOW_PER_TARGET = 4;
/* An Ethernet device with more ports is in switchdev mode, with a port for each function. */
constexpr size_t PHYSICAL_PORTS_MAX = 2;

struct port_probe {
	const struct adapter_probe *probe;
	struct port *port;
	struct port_details details;
	struct port_engines engines;
	struct query_plan plan;
	bool reads_slow_counters;
	int64_t deadline_ms;
	pthread_t thread;
	bool has_thread;
};

static bool is_checked(const struct adapter_probe *probe, const struct port *port)
{
	return !port_get_skip_reason(probe->snapshot, port, probe->request->profile);
}

static bool has_checked_port(const struct adapter_probe *probe)
{
	for (size_t i = 0; i < probe->port_count; i++) {
		if (is_checked(probe, &probe->ports[i]))
			return true;
	}
	return false;
}

static bool uses_mads(const struct adapter_probe *probe, const struct port *port)
{
	return probe->request->depth >= PROBE_LOCAL_PORTS && port->layer != LAYER_ETHERNET &&
	       is_checked(probe, port);
}

static bool set_failure(struct adapter_probe *probe, enum adapter_status status,
			const char *operation, int cause)
{
	probe->adapter->status = status;
	TEXT_SET(probe->adapter->error_message, "%s%s%s", operation, cause ? ": " : "",
		 cause ? strerror(cause) : "");
	return false;
}

bool adapter_probe_identify(struct adapter_probe *probe)
{
	struct adapter *adapter = probe->adapter;

	if (!strcmp(adapter->name, adapter->pci)) {
		adapter_classify_unbound_function(adapter);
		adapter_read_vpd(adapter);
		return false;
	}
	probe->dir_fd = sysfs_open(AT_FDCWD, SYSFS_INFINIBAND "/%s", adapter->name);
	if (probe->dir_fd < 0)
		return set_failure(probe, ADAPTER_FAILING, "cannot open its sysfs directory",
				   errno);
	adapter_read_identity(probe->dir_fd, adapter, probe->ports, probe->port_count);
	if (!probe->port_count)
		return set_failure(probe, ADAPTER_UNUSABLE, "it has no ports in sysfs", 0);
	if (has_checked_port(probe) || probe->request->depth >= PROBE_REPORT)
		return true;
	adapter->status = ADAPTER_OK;
	return false;
}

/* These errors concern this process, not the adapter. */
static bool is_process_error(int cause)
{
	return cause == EACCES || cause == EPERM || cause == EMFILE || cause == ENFILE ||
	       cause == ENOMEM;
}

bool adapter_probe_open(struct adapter_probe *probe, struct ibv_device *device, bool may_use_sysfs)
{
	if (probe->adapter->kind != ADAPTER_FABRIC)
		return true;
	probe->context = device ? LIBIBVERBS(ibv_open_device)(device) : nullptr;
	if (device && !probe->context && !is_process_error(errno))
		set_failure(probe, ADAPTER_FAILING, "cannot open it", errno);
	else if (!device && !may_use_sysfs && has_checked_port(probe))
		set_failure(probe, ADAPTER_UNUSABLE,
			    "libibverbs does not list it: no provider library, or no uverbs device",
			    0);
	else
		return true;
	/* The VPD may show that the device is NVLink management, whose failure is ignored. */
	adapter_read_vpd(probe->adapter);
	return false;
}

static struct mad_options get_mad_options(const struct probe_request *request)
{
	return (struct mad_options){
		.m_key = request->m_key,
		.timeout_ms = (int)MIN(request->timeout_ms / ATTEMPTS_PER_TIMEOUT, ATTEMPT_MAX_MS),
		.retries = RETRIES,
		.window = WINDOW,
		.window_per_target = WINDOW_PER_TARGET,
	};
}

void adapter_probe_prepare(struct adapter_probe *probe)
{
	const struct probe_request *request = probe->request;
	struct mad_options options = get_mad_options(request);

	if (probe->open_device)
		probe->context = probe->open_device->context;
	probe->port_probes = xcalloc(probe->port_count, sizeof(*probe->port_probes));
	for (size_t i = 0; i < probe->port_count; i++) {
		struct port *port = &probe->ports[i];

		probe->port_probes[i] = (struct port_probe){ .probe = probe, .port = port };
		if (probe->open_device)
			probe->port_probes[i].engines = probe->open_device->engines[i];
		if (uses_mads(probe, port))
			port_engines_open(&probe->port_probes[i].engines, probe->adapter->name,
					  port, &options);
	}
	if (request->depth >= PROBE_LOCAL_PORTS && has_checked_port(probe) &&
	    *probe->adapter->pci) {
		adapter_read_pcie(probe->adapter);
		adapter_read_sensors(probe->adapter);
	}
}

/* Returns the port's record, unless the HCA was replaced. */
static const struct port_record *find_record(const struct adapter_probe *probe,
					     const struct history *history, const struct port *port)
{
	const struct port_record *record = history_find_port(history, probe->snapshot, port);

	return record && record->guid == port->guid ? record : nullptr;
}

/* The VPD is slow to read and constant, so the history caches its result. */
static bool needs_vpd(const struct adapter_probe *probe, const struct history *history)
{
	for (size_t i = 0; i < probe->port_count; i++) {
		const struct port *port = &probe->ports[i];
		const struct port_record *record = find_record(probe, history, port);

		if (port->layer == LAYER_INFINIBAND && is_checked(probe, port) &&
		    (!record || record->vpd_unread))
			return true;
	}
	return false;
}

static bool is_same_rate(struct link_rate a, struct link_rate b)
{
	return a.width == b.width && a.speed == b.speed;
}

static struct query_plan plan_queries(const struct adapter_probe *probe,
				      const struct history *history, const struct port *port)
{
	const struct probe_request *request = probe->request;
	const struct snapshot *snapshot = probe->snapshot;
	const struct port_record *record = find_record(probe, history, port);
	bool is_initializing = port->link.state != PORT_ACTIVE;
	bool both_ends = request->depth >= PROBE_BOTH_ENDS || is_initializing;
	bool ignores_backoff = request->depth == PROBE_EVERYTHING;
	bool is_backed_off =
		!ignores_backoff && history_is_peer_unresponsive(history, snapshot, port);
	/* New firmware or a new kernel may support other counters. */
	bool same_boot = !strcmp(history->last_seen.boot_id, snapshot->timestamp.boot_id);
	bool has_enabled_masks = record && record->enabled.speeds;
	bool rate_is_new = has_enabled_masks && !is_same_rate(record->rate, port->link.rate);
	/* A PM_Key makes the port ignore its own queries. A job never waits for the retry. */
	bool is_pma_backed_off = record && record->hardware.pma_status == READ_TIMED_OUT &&
				 (!both_ends || history_get_time(history, &snapshot->timestamp) <
							record->hardware.pma_retry_time_s);

	return (struct query_plan){
		.query_local_pma = ignores_backoff || !is_pma_backed_off,
		.query_enabled_masks =
			(!is_backed_off && (both_ends || !has_enabled_masks)) || rate_is_new,
		.query_peer = request->query_peer && both_ends && !is_backed_off,
		.query_peer_counters = ignores_backoff ||
				       !history_is_peer_pma_unresponsive(history, snapshot, port),
		.query_sm = is_initializing || request->depth >= PROBE_REPORT ||
			    (both_ends &&
			     history_is_sm_query_due(history, request->node, &snapshot->timestamp)),
		.query_uplink =
			!is_initializing && history_is_uplink_query_due(history, snapshot, port),
		.had_outage = record && record->outage.is_ongoing,
		.previous_uplink_port = record ? record->uplink_port : 0,
		.previous_counters =
			record && same_boot ? &record->local_counters.counters : nullptr,
		.previous_peer_counters = record ? &record->peer_counters.counters : nullptr,
		.config = request->config,
		.previous_peer_guid = record ? record->peer.guid : 0,
	};
}

static void run_queries(struct port_probe *port_probe)
{
	const struct adapter_probe *probe = port_probe->probe;
	struct mad_options options = get_mad_options(probe->request);
	struct port *port = port_probe->port;

	if (port_probe->engines.gsi && port->link.state == PORT_ACTIVE)
		port_probe->plan.pkeys = port_select_pkeys(probe->dir_fd, port->number);
	/* A query sent after the deadline would be recorded as an unresponsive peer. */
	if (clock_get_monotonic_ms() >= port_probe->deadline_ms)
		return;
	if (port->smi_port)
		port_run_plane_queries(&port_probe->engines, &options, &port_probe->plan,
				       &port_probe->details, port, port_probe->deadline_ms);
	else
		port_run_queries(&port_probe->engines, &port_probe->plan, &port_probe->details,
				 port, port_probe->deadline_ms);
}

static void *read_link(void *context)
{
	struct port_probe *port_probe = context;
	const struct adapter_probe *probe = port_probe->probe;
	const struct profile *profile = probe->request->profile;
	bool reads_everything = probe->request->depth == PROBE_EVERYTHING;
	struct port *port = port_probe->port;

	if (uses_mads(probe, port))
		run_queries(port_probe);
	if (port->link.state != PORT_ACTIVE)
		return nullptr;
	if (port_probe->reads_slow_counters)
		port_read_transport_errors(probe->dir_fd, port);
	if (port->layer == LAYER_ETHERNET) {
		roce_read_counters(probe->dir_fd,
				   probe->request->depth >= PROBE_BOTH_ENDS &&
					   !probe->request->is_job_start,
				   port);
		if (reads_everything || profile->roce_v2_gids)
			roce_read_gids(probe->dir_fd,
				       reads_everything ? UINT64_MAX : profile->roce_v2_gids,
				       !reads_everything, port);
		return nullptr;
	}
	if (port->counters_status != READ_OK)
		port_read_sysfs_counters(probe->dir_fd, port);

	const struct port_identity identity = port_get_identity(probe->snapshot, port);
	const struct profile port_profile =
		profile_resolve_port(profile, probe->request->node, &identity);

	if (port->layer == LAYER_INFINIBAND && (reads_everything || port_profile.pkey_count))
		port_read_pkeys(probe->dir_fd, &port_probe->details,
				reads_everything ? nullptr : &port_profile, port);
	return nullptr;
}

static void read_links(struct adapter_probe *probe, const struct history *history,
		       int64_t deadline_ms)
{
	bool reads_slow_counters =
		!probe->request->is_job_start ||
		history_are_slow_counters_due(history, &probe->snapshot->timestamp);

	if (reads_slow_counters)
		adapter_read_aer(probe->adapter);
	/* Iterate backwards, so that port 0 runs on this thread after the others have started. */
	for (size_t i = probe->port_count; i--;) {
		struct port_probe *port_probe = &probe->port_probes[i];
		const struct port_record *record = find_record(probe, history, port_probe->port);

		if (!is_checked(probe, port_probe->port) ||
		    port_probe->port->link.state < PORT_INIT)
			continue;
		if (record)
			port_probe->port->enabled = record->enabled;
		port_probe->plan = plan_queries(probe, history, port_probe->port);
		port_probe->deadline_ms = deadline_ms;
		port_probe->reads_slow_counters = reads_slow_counters;
		port_probe->has_thread =
			i && !pthread_create(&port_probe->thread, nullptr, read_link, port_probe);
		if (!port_probe->has_thread)
			read_link(port_probe);
	}
	for (size_t i = 0; i < probe->port_count; i++) {
		if (probe->port_probes[i].has_thread)
			pthread_join(probe->port_probes[i].thread, nullptr);
	}
}

/* Flags the ports of a switchdev device that have never been Active, before any is queried. */
static void flag_unused_ports(struct adapter_probe *probe, const struct history *history)
{
	for (size_t i = 0; probe->port_count > PHYSICAL_PORTS_MAX && i < probe->port_count; i++) {
		struct port *port = &probe->ports[i];

		port->is_unused = port->layer == LAYER_ETHERNET &&
				  !history_was_port_active(history, probe->adapter, port->number);
	}
}

static bool read_states(struct adapter_probe *probe, const struct history *history)
{
	enum probe_depth depth = probe->request->depth;

	flag_unused_ports(probe, history);

	/*
	 * Each query is a firmware command, so a job waits for a search for new links only if the
	 * profile counts on them.
	 */
	bool skips_unused = depth == PROBE_LOCAL_PORTS && !probe->request->profile->has_ports &&
			    has_checked_port(probe);

	for (size_t i = 0; i < probe->port_count; i++) {
		struct port *port = &probe->ports[i];
		bool was_unused = port->is_unused;

		port->is_unused &= skips_unused;

		bool is_required = is_checked(probe, port);

		if ((is_required || depth >= PROBE_REPORT) &&
		    !port_state_read(probe->context, probe->dir_fd, port,
				     &probe->port_probes[i].details) &&
		    is_required)
			return set_failure(probe, ADAPTER_FAILING, "cannot query its port", errno);
		port->is_unused = was_unused && port->link.state <= PORT_DOWN;
	}
	/* A device without any link must still fail. */
	probe->ports[0].is_unused &= has_checked_port(probe);
	return true;
}

void adapter_probe_read(struct adapter_probe *probe, const struct history *history,
			int64_t deadline_ms)
{
	if (needs_vpd(probe, history))
		adapter_read_vpd(probe->adapter);
	if (!read_states(probe, history))
		return;
	if (probe->request->depth >= PROBE_LOCAL_PORTS)
		read_links(probe, history, deadline_ms);
	probe->adapter->status = ADAPTER_OK;
}

/* Only engines that have just worked stay open, so that no error outlasts its probe. */
static void release_engines(const struct adapter_probe *probe, size_t index)
{
	struct port_engines *engines = &probe->port_probes[index].engines;

	if (!probe->open_device || probe->ports[index].pma_status != READ_OK)
		port_engines_close(engines);
	if (probe->open_device)
		probe->open_device->engines[index] = *engines;
}

void adapter_probe_close(struct adapter_probe *probe)
{
	for (size_t i = 0; probe->port_probes && i < probe->port_count; i++)
		release_engines(probe, i);
	free(probe->port_probes);
	if (probe->open_device)
		pthread_mutex_unlock(&probe->open_device->lock);
	else if (probe->context)
		LIBIBVERBS(ibv_close_device)(probe->context);
	if (probe->dir_fd >= 0)
		close(probe->dir_fd);
}

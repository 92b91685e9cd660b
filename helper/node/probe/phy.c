#include "node/probe/phy.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mad/attributes.h"
#include "node/queries/link_registers.h"
#include "phy/mstlink.h"
#include "phy/rules.h"
#include "util/string_util.h"
#include "util/units.h"

/* After this many failed reads an end's record is dropped, so that it cannot keep a node drained.
 */
constexpr int FAILURES_MAX = 3;
/* Each MAD with a wrong VS_Key raises a trap. One failure may be a busy switch. */
constexpr int REGISTER_FAILURES_BEFORE_BACKOFF = 2;
constexpr int REGISTER_BACKOFF_S = DAY_S;

/* The links that are due in one call of phy_cache_refresh(). */
struct refresh {
	const struct config *config;
	const struct snapshot *snapshot;
	size_t count;
	struct phy_cache_entry *entries[PHY_CACHE_PORTS_MAX];
	struct link_registers links[PHY_CACHE_PORTS_MAX];
};

/* A virtual function has no access to the port's registers. */
static bool is_queryable(const struct snapshot *snapshot, const struct port *port,
			 const struct profile *profile)
{
	const struct adapter *adapter = &snapshot->adapters[port->adapter];

	return port->link.state == PORT_ACTIVE && port->guid != 0 &&
	       adapter->status == ADAPTER_OK && !adapter->is_virtual_function && *adapter->pci &&
	       !port_get_skip_reason(snapshot, port, profile);
}

/* Includes a ratio over its limit that is not yet a failure. */
static bool is_failing(const struct phy_record *record, const struct config *config)
{
	struct findings findings = {};
	const struct phy_result result =
		phy_check_port(record, PHY_SOURCE_LIVE, config, nullptr, &findings);
	const bool has_failure = findings_count_severity(&findings, SEVERITY_FAILURE) > 0;

	findings_free(&findings);
	return has_failure || (result.coverage == COVERAGE_RATIOS && result.limit_ratio >= 1);
}

/* Up to 25% either way, by the node's name, so that a switch's nodes do not read it together. */
static int64_t add_jitter(int64_t interval_s, const char *node)
{
	uint32_t hash = 0;

	for (; *node; node++)
		hash = (hash + (unsigned char)*node) * 2'654'435'761U;
	return interval_s * (750 + (hash >> 16) % 501) / 1000;
}

/* Whether the record is failing, or a counter that had restarted now covers ber_window. */
static bool needs_recheck(const struct phy_record *record, int64_t age_s,
			  const struct config *config)
{
	const struct ber_record *ber = &record->ber[BER_POST_FEC];

	return is_failing(record, config) || (ber->latest.known && !ber_is_current(ber) &&
					      ber->latest.uptime_min * MINUTE_S + (double)age_s >=
						      (double)config->thresholds.ber_window_s);
}

static uint64_t get_link_down_count(const struct port *port)
{
	return port->counters.value[COUNTER_LINK_DOWNED];
}

static bool is_due(const struct phy_cache_entry *entry, const struct port *port,
		   const struct config *config, const struct snapshot *snapshot)
{
	const struct clock_reading *now = &snapshot->timestamp;

	if (!entry || strcmp(entry->last_attempt.boot_id, now->boot_id) != 0 ||
	    entry->link_down_count != get_link_down_count(port) ||
	    entry->speed != port->link.rate.speed)
		return true;

	const int64_t age_s = now->uptime_s - entry->last_attempt.uptime_s;

	return age_s < 0 ||
	       age_s >= add_jitter(config->quality.mstlink_interval_s, snapshot->node) ||
	       (age_s >= config->quality.mstlink_recheck_s &&
		(needs_recheck(&entry->record, age_s, config) ||
		 needs_recheck(&entry->peer_record, age_s, config)));
}

static bool is_present(const struct snapshot *snapshot, uint64_t guid)
{
	for (size_t i = 0; i < snapshot->port_count; i++)
		if (snapshot->ports[i].guid == guid)
			return true;
	return false;
}

/* Reuses the entry of a removed HCA if the cache is full. Returns null if there is none. */
static struct phy_cache_entry *get_or_add_entry(struct phy_cache *cache,
						const struct snapshot *snapshot, uint64_t guid)
{
	const struct phy_cache_entry *own = phy_cache_find(cache, guid);
	size_t i = 0;

	if (own)
		return &cache->ports[own - cache->ports];
	if (cache->port_count < PHY_CACHE_PORTS_MAX)
		i = cache->port_count++;
	else
		while (i < PHY_CACHE_PORTS_MAX && is_present(snapshot, cache->ports[i].guid))
			i++;
	if (i == PHY_CACHE_PORTS_MAX)
		return nullptr;
	cache->ports[i] = (struct phy_cache_entry){ .guid = guid };
	return &cache->ports[i];
}

static bool has_mstlink(const struct config *config)
{
	return *config->quality.mstlink && access(config->quality.mstlink, X_OK) == 0;
}

/* A PMA that responds shows that GMPs reach the device. A keyed fabric may protect its PMAs too. */
static bool should_read_registers(const struct refresh *refresh, const struct phy_read_state *state,
				  uint16_t lid, enum read_status pma_status)
{
	const int64_t wait_s =
		state->register_retry_time_s - refresh->snapshot->timestamp.wall_time_s;

	return refresh->config->quality.read_registers && lid_is_unicast(lid) &&
	       (wait_s <= 0 || wait_s > REGISTER_BACKOFF_S) &&
	       (pma_status == READ_OK || *refresh->config->policy.vs_key_file);
}

static void add_link(struct refresh *refresh, struct phy_cache_entry *entry,
		     const struct port *port)
{
	struct link_registers *link = &refresh->links[refresh->count];
	const struct peer_port *peer = &port->peer;

	if (peer->status == READ_OK &&
	    (entry->peer_guid != peer->guid || entry->peer_port != peer->end.port)) {
		entry->peer_guid = peer->guid;
		entry->peer_port = peer->end.port;
		entry->peer_state = (struct phy_read_state){};
		entry->peer_record = (struct phy_record){};
	}
	entry->last_attempt = refresh->snapshot->timestamp;
	entry->link_down_count = get_link_down_count(port);
	entry->speed = port->link.rate.speed;
	refresh->entries[refresh->count++] = entry;
	link->port = port;
	link->device = refresh->snapshot->adapters[port->adapter].name;
	link->local.is_requested =
		should_read_registers(refresh, &entry->local_state, port->lid, port->pma_status);
	link->peer.is_requested = should_read_registers(refresh, &entry->peer_state,
							peer->vendor_lid, peer->counters_status);
	/* While an end is in backoff, the cause stays. */
	if (link->local.is_requested || !entry->local_state.register_retry_time_s)
		if (link->peer.is_requested || !entry->peer_state.register_retry_time_s)
			memset(entry->error_message, 0, sizeof(entry->error_message));
}

/* Returns whether `sample` is valid. */
static bool decode_end(struct end_registers *end, struct phy_cache_entry *entry,
		       struct phy_read_state *state, struct phy_sample *sample)
{
	if (!end->is_requested)
		return false;

	const enum read_status status = end->status == READ_OK
						? port_registers_decode(&end->registers, sample)
						: end->status;

	state->register_failure_count = status == READ_OK ? 0 : state->register_failure_count + 1;
	state->register_retry_time_s =
		state->register_failure_count >= REGISTER_FAILURES_BEFORE_BACKOFF
			? entry->last_attempt.wall_time_s + REGISTER_BACKOFF_S
			: 0;
	if (status != READ_OK && status != READ_UNSUPPORTED)
		TEXT_SET(entry->error_message, "the %s %s",
			 state == &entry->peer_state ? "peer" : "HCA",
			 status == READ_TIMED_OUT
				 ? "does not respond to register reads; check vs_key_file"
				 : "rejected a register read, or returned implausible values");
	return status == READ_OK;
}

static void store_sample(struct phy_record *record, struct phy_read_state *state,
			 const struct phy_sample *sample, const struct config *config)
{
	struct findings findings = {};

	state->failure_count = sample ? 0 : state->failure_count + 1;
	if (sample)
		phy_record_add_next(record, sample, config);
	else if (state->failure_count >= FAILURES_MAX)
		*record = (struct phy_record){};
	phy_check_port(record, PHY_SOURCE_LIVE, config, nullptr, &findings);
	if (findings.count == 0)
		phy_record_drop_readings(record);
	findings_free(&findings);
}

/* Each sample is null if that end was not read. */
static void store_samples(struct phy_cache_entry *entry, const struct phy_sample *local,
			  const struct phy_sample *peer, const struct config *config)
{
	/* A new transceiver at either end is a repair of the whole link. */
	if ((local && is_new_serial(entry->record.identity.serial, local->serial)) ||
	    (peer && is_new_serial(entry->peer_record.identity.serial, peer->serial)))
		entry->record = entry->peer_record = (struct phy_record){};
	store_sample(&entry->record, &entry->local_state, local, config);
	store_sample(&entry->peer_record, &entry->peer_state, peer, config);
}

static enum link_down_reason get_link_down_reason(const struct link_registers *link)
{
	const enum link_down_reason local =
		port_registers_get_link_down_reason(&link->local.registers);
	const enum link_down_reason peer =
		port_registers_get_link_down_reason(&link->peer.registers);

	return local ? local : link_down_reason_reverse(peer);
}

static void read_registers(struct refresh *refresh, int64_t deadline_ms)
{
	struct vs_keys keys;
	struct error error;

	if (vs_keys_load(&keys, refresh->config, &error)) {
		link_registers_read(refresh->links, refresh->count, &keys, deadline_ms);
		vs_keys_free(&keys);
		return;
	}
	for (size_t i = 0; i < refresh->count; i++) {
		refresh->links[i].local.is_requested = refresh->links[i].peer.is_requested = false;
		TEXT_SET(refresh->entries[i]->error_message, "%s", text_sanitize(error.message));
	}
}

static void read_links(struct refresh *refresh, int64_t deadline_ms)
{
	const struct config *config = refresh->config;
	struct mstlink_query *queries = xcalloc(refresh->count, sizeof(*queries));
	struct {
		struct phy_sample local, peer;
		bool has_local, has_peer;
		struct mstlink_query *query;
	} results[PHY_CACHE_PORTS_MAX] = {};
	size_t query_count = 0;

	read_registers(refresh, deadline_ms);
	for (size_t i = 0; i < refresh->count; i++) {
		struct phy_cache_entry *entry = refresh->entries[i];
		struct link_registers *link = &refresh->links[i];

		entry->link_down_reason = get_link_down_reason(link);
		results[i].has_peer =
			decode_end(&link->peer, entry, &entry->peer_state, &results[i].peer);
		results[i].has_local =
			decode_end(&link->local, entry, &entry->local_state, &results[i].local);
		if (results[i].has_local || !has_mstlink(config))
			continue;
		results[i].query = &queries[query_count++];
		*results[i].query = (struct mstlink_query){
			config->quality.mstlink,
			refresh->snapshot->adapters[link->port->adapter].pci, link->port->number,
			deadline_ms
		};
	}
	if (query_count > 0)
		mstlink_run_queries(queries, query_count, refresh->snapshot->node);
	for (size_t i = 0; i < refresh->count; i++) {
		struct phy_cache_entry *entry = refresh->entries[i];
		struct mstlink_query *query = results[i].query;
		const struct phy_sample *local = results[i].has_local ? &results[i].local : nullptr;

		if (query && query->succeeded)
			local = &query->sample;
		else if (query)
			TEXT_SET(entry->error_message, "mstlink: %s",
				 text_sanitize(query->error.message));
		/* mstlink has made up for the HCA's registers. */
		if (local && (results[i].has_peer || !entry->peer_state.register_failure_count))
			memset(entry->error_message, 0, sizeof(entry->error_message));
		store_samples(entry, local, results[i].has_peer ? &results[i].peer : nullptr,
			      config);
		if (query)
			mstlink_free_query(query);
	}
	free(queries);
}

void phy_cache_refresh(struct phy_cache *cache, const struct config *config,
		       const struct snapshot *snapshot, int64_t deadline_ms)
{
	const struct profile *profile = config_find_profile(config, snapshot->node);

	/* slurmd's registration waits for its first health check. */
	if (snapshot->timestamp.uptime_s < config->policy.boot_grace_s)
		return;

	struct refresh *refresh = xcalloc(1, sizeof(*refresh));

	refresh->config = config;
	refresh->snapshot = snapshot;
	for (size_t i = 0; i < snapshot->port_count && refresh->count < PHY_CACHE_PORTS_MAX; i++) {
		const struct port *port = &snapshot->ports[i];

		if (!is_queryable(snapshot, port, profile) ||
		    !is_due(phy_cache_find(cache, port->guid), port, config, snapshot))
			continue;

		struct phy_cache_entry *entry = get_or_add_entry(cache, snapshot, port->guid);

		if (entry)
			add_link(refresh, entry, port);
	}
	if (refresh->count > 0)
		read_links(refresh, deadline_ms);
	free(refresh);
}

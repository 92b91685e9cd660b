#include "node/probe/identity_cache.h"

#include <pthread.h>

#include "util/string_util.h"

constexpr size_t ENTRY_COUNT = 64;
constexpr size_t CACHED_PORTS_MAX = 2;

struct entry {
	uint64_t instance;
	uint64_t guid;
	uint64_t system_guid;
	char board_id[sizeof(((struct adapter *)0)->board_id)];
	enum adapter_kind kind;
	size_t port_count;
	struct {
		enum link_layer layer;
		uint64_t guid;
	} ports[CACHED_PORTS_MAX];
};

static struct {
	pthread_mutex_t lock;
	/* A ring: a new entry replaces the oldest. */
	struct entry entries[ENTRY_COUNT];
	size_t next_index;
} cache = { .lock = PTHREAD_MUTEX_INITIALIZER };

void identity_cache_store(const struct adapter *adapter, const struct port *ports,
			  size_t port_count)
{
	struct entry entry = { adapter->instance, adapter->guid, adapter->system_guid,
			       .kind = adapter->kind, .port_count = port_count };

	if (!adapter->instance || !adapter->guid || !adapter->system_guid || !*adapter->board_id ||
	    port_count > CACHED_PORTS_MAX)
		return;
	TEXT_SET(entry.board_id, "%s", adapter->board_id);
	for (size_t i = 0; i < port_count; i++) {
		if (ports[i].layer != LAYER_ETHERNET &&
		    (ports[i].layer == LAYER_UNKNOWN || !ports[i].guid))
			return;
		entry.ports[i].layer = ports[i].layer;
		entry.ports[i].guid = ports[i].guid;
	}
	pthread_mutex_lock(&cache.lock);
	cache.entries[cache.next_index++ % ENTRY_COUNT] = entry;
	pthread_mutex_unlock(&cache.lock);
}

bool identity_cache_load(struct adapter *adapter, struct port *ports, size_t port_count)
{
	struct entry entry = {};

	pthread_mutex_lock(&cache.lock);
	for (size_t i = 0; i < ENTRY_COUNT; i++)
		if (cache.entries[i].instance == adapter->instance)
			entry = cache.entries[i];
	pthread_mutex_unlock(&cache.lock);
	if (!entry.instance || entry.port_count != port_count)
		return false;
	adapter->guid = entry.guid;
	adapter->system_guid = entry.system_guid;
	adapter->kind = entry.kind;
	TEXT_SET(adapter->board_id, "%s", entry.board_id);
	for (size_t i = 0; i < port_count; i++) {
		ports[i].layer = entry.ports[i].layer;
		ports[i].guid = entry.ports[i].guid;
	}
	return true;
}

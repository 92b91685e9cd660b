#include "phy/cache.h"

#include <string.h>

const struct phy_cache_entry *phy_cache_find(const struct phy_cache *cache, uint64_t guid)
{
	for (size_t i = 0; i < cache->port_count; i++)
		if (cache->ports[i].guid == guid)
			return &cache->ports[i];
	return nullptr;
}

/* Both functions leave the unused entries untouched, which saves a prolog their page faults. */
void phy_cache_copy(struct phy_cache *to, const struct phy_cache *from)
{
	memcpy(to->ports, from->ports, from->port_count * sizeof(from->ports[0]));
	to->port_count = from->port_count;
}

void phy_cache_clear(struct phy_cache *cache)
{
	memset(cache->ports, 0, cache->port_count * sizeof(cache->ports[0]));
	cache->port_count = 0;
}

const struct cable_identity *phy_cache_get_cable(const struct phy_cache_entry *entry)
{
	return *entry->record.identity.serial ? &entry->record.identity
					      : &entry->peer_record.identity;
}

bool is_new_serial(const char *previous, const char *current)
{
	return *previous && *current && strncmp(previous, current, CABLE_TEXT_SIZE - 1) != 0;
}

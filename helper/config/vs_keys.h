/* The keys that protect NVIDIA's vendor-specific MADs, from vs_key_file. */
#ifndef IBGATE_CONFIG_VS_KEYS_H
#define IBGATE_CONFIG_VS_KEYS_H

#include "config/config.h"

/* All zero is a fabric without keys. */
struct vs_keys {
	/* Sorted by GUID. */
	struct vs_key {
		uint64_t guid;
		uint64_t key;
	} *items;
	size_t count;
	/* For ports that are not listed. */
	uint64_t default_key;
};

/*
 * Reads vs_key_file, if set: lines of "0xGUID 0xKEY" as in the subnet manager's guid2vskey, or a
 * line with one key for all ports. Errors never quote the file. On failure `keys` is empty.
 */
bool vs_keys_load(struct vs_keys *keys, const struct config *config, struct error *error);
/* Takes a port GUID, which on a switch is the node GUID. */
uint64_t vs_keys_find(const struct vs_keys *keys, uint64_t guid);
void vs_keys_free(struct vs_keys *keys);

#endif

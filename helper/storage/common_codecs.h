/* Member tables and codecs of the shared types. */
#ifndef IBGATE_STORAGE_COMMON_CODECS_H
#define IBGATE_STORAGE_COMMON_CODECS_H

#include "storage/json_codec.h"

extern const struct member instant_members[];
extern const struct member link_end_members[];
extern const struct member link_rate_members[];
extern const struct member link_enabled_members[];
extern const struct member link_members[];
extern const struct codec counters_codec;

/* Adds the non-zero entries of counts[0..length) to `object` by counter name, and returns it. */
json_t *counts_encode(json_t *object, const uint64_t *counts, size_t length);
/* Entries that `object` lacks are not changed. */
bool counts_decode(const json_t *object, uint64_t *counts, size_t length, struct error *error);

#endif

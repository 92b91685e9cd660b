/* A port's configured tables as text, in the notation of OpenSM's own settings. */
#ifndef IBGATE_TOPOLOGY_TABLE_FORMAT_H
#define IBGATE_TOPOLOGY_TABLE_FORMAT_H

#include "topology/fabric.h"

constexpr int TABLE_BLOCK_SIZE = 64;
/* Blocks 1 and 2 are the low-priority table, 3 and 4 the high. */
constexpr int ARBITRATION_BLOCKS = 4;

/* Keys in stored files. */
extern const char *const port_table_names[TABLE_COUNT];

/* Formats `block_count` blocks of TABLE_BLOCK_SIZE bytes. Free the result with g_free(). */
char *format_port_table(enum port_table_kind table, const uint8_t *blocks, size_t block_count);

#endif

#include "topology/table_format.h"

#include <string.h>

constexpr int SERVICE_LEVELS = 16;
constexpr int PKEY_BASE_MASK = 0x7fff;
/* Offset of FWInfo in GeneralInfo: after the vendor key and HWInfo. */
constexpr int FIRMWARE_OFFSET = 8 + 32;

const char *const port_table_names[TABLE_COUNT] = { "pkeys",       "sl2vl",    "sl2vl_pairs",
						    "arbitration", "firmware", "adaptive_routing" };

static unsigned read_be16(const uint8_t *bytes)
{
	return (unsigned)bytes[0] << 8 | bytes[1];
}

static int compare_keys(const void *a, const void *b)
{
	return *(const uint16_t *)a - *(const uint16_t *)b;
}

/* Sorted, since a subnet manager may move a key to another index. */
static void write_pkeys(GString *text, const uint8_t *blocks, size_t block_count)
{
	g_autoptr(GArray) keys = g_array_new(false, false, sizeof(uint16_t));

	for (size_t offset = 0; offset < block_count * TABLE_BLOCK_SIZE; offset += 2) {
		uint16_t key = (uint16_t)read_be16(&blocks[offset]);

		if (key & PKEY_BASE_MASK)
			g_array_append_val(keys, key);
	}
	g_array_sort(keys, compare_keys);
	for (size_t i = 0; i < keys->len; i++)
		g_string_append_printf(text, "%s0x%04x", i ? "," : "",
				       g_array_index(keys, uint16_t, i));
}

static void write_sl2vl(GString *text, const uint8_t *block, size_t block_count G_GNUC_UNUSED)
{
	for (unsigned level = 0; level < SERVICE_LEVELS; level++)
		g_string_append_printf(text, "%s%u", level ? "," : "",
				       (block[level / 2] >> (level % 2 ? 0 : 4)) & 0xfU);
}

static void write_sl2vl_pairs(GString *text, const uint8_t *blocks, size_t block_count)
{
	for (size_t i = 0; i < block_count; i++) {
		const uint8_t *block = &blocks[i * TABLE_BLOCK_SIZE];

		if (i && !memcmp(block, block - TABLE_BLOCK_SIZE, SERVICE_LEVELS / 2))
			continue;
		g_string_append_printf(text, "%sfrom port %zu on: ", i ? "; " : "", i + 1);
		write_sl2vl(text, block, 1);
	}
}

/* Omits entries of weight 0, which the arbiter skips too. */
static void write_weights(GString *text, const char *title, const uint8_t *entries)
{
	char separator = ' ';

	g_string_append(text, title);
	for (size_t offset = 0; offset < 2 * (size_t)TABLE_BLOCK_SIZE; offset += 2)
		if (entries[offset + 1]) {
			g_string_append_printf(text, "%c%u:%u", separator, entries[offset] & 0xfU,
					       entries[offset + 1]);
			separator = ',';
		}
}

static void write_arbitration(GString *text, const uint8_t *blocks,
			      size_t block_count G_GNUC_UNUSED)
{
	write_weights(text, "high", &blocks[2 * (size_t)TABLE_BLOCK_SIZE]);
	write_weights(text, " low", blocks);
}

/* Newer devices leave the three 8-bit version fields zero and use the 32-bit ones. */
static void write_firmware(GString *text, const uint8_t *blocks, size_t block_count G_GNUC_UNUSED)
{
	const uint8_t *narrow = &blocks[FIRMWARE_OFFSET + 1], *wide = &blocks[FIRMWARE_OFFSET + 36];

	if (read_be16(&wide[2]))
		g_string_append_printf(text, "%u.%u.%04u", read_be16(&wide[2]), read_be16(&wide[6]),
				       read_be16(&wide[10]));
	else
		g_string_append_printf(text, "%u.%u.%04u", narrow[0], narrow[1], narrow[2]);
}

char *format_port_table(enum port_table_kind table, const uint8_t *blocks, size_t block_count)
{
	static void (*const writers[TABLE_COUNT])(GString *, const uint8_t *, size_t) = {
		[TABLE_PKEYS] = write_pkeys,
		[TABLE_SL2VL] = write_sl2vl,
		[TABLE_SL2VL_PAIRS] = write_sl2vl_pairs,
		[TABLE_ARBITRATION] = write_arbitration,
		[TABLE_FIRMWARE] = write_firmware,
	};
	GString *text = g_string_new(nullptr);

	writers[table](text, blocks, block_count);
	return g_string_free(text, false);
}

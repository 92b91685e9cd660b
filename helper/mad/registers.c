#include "mad/registers.h"

#include <endian.h>
#include <string.h>

#include "mad/attributes.h"

/* MAD byte 160. */
constexpr int CAPABILITY_WORD_OFFSET = 136;
constexpr int CAPABILITY_ACCESS_REGISTER = 1 << 20;

static uint32_t get_word(const uint8_t *data)
{
	uint32_t word;

	memcpy(&word, data, sizeof(word));
	return be32toh(word);
}

bool general_info_has_access_register(const uint8_t *data)
{
	return get_word(data + CAPABILITY_WORD_OFFSET) & CAPABILITY_ACCESS_REGISTER;
}

struct mad_query register_make_query(const struct mad_query *address, enum register_id id,
				     uint32_t word0, uint32_t word1)
{
	struct mad_query query = *address;

	query.class = MAD_CLASS_VENDOR;
	query.attribute = ATTRIBUTE_ACCESS_REGISTER;
	query.modifier = id;
	query.register_index[0] = word0;
	query.register_index[1] = word1;
	return query;
}

uint32_t register_get_field(const uint8_t *data, unsigned offset, unsigned high, unsigned low)
{
	return get_word(data + REGISTER_DATA_OFFSET + offset) >> low &
	       UINT32_MAX >> (31 - (high - low));
}

/* Serializes queries and validates responses. No I/O. */
#ifndef IBGATE_MAD_PACKET_H
#define IBGATE_MAD_PACKET_H

#include "mad/engine.h"

constexpr int PACKET_SIZE = 256;
/* In the data of AccessRegister, a register follows the VS_Key and the block number. */
constexpr int REGISTER_DATA_OFFSET = 12;

enum response_kind {
	RESPONSE_VALID,
	RESPONSE_BUSY,
	RESPONSE_REJECTED,
	/* Truncated, or it does not match the query. */
	RESPONSE_MALFORMED,
};

struct wire_class {
	uint8_t number;
	uint8_t version;
	uint8_t queue_pair;
	uint8_t data_offset;
	uint8_t data_size;
};

extern const struct wire_class wire_classes[MAD_CLASS_COUNT];

/* Writes a Get of PACKET_SIZE bytes to `packet`. Only SMPs carry `m_key`. */
void packet_build(uint8_t *packet, const struct mad_query *query, uint32_t transaction_id,
		  uint64_t m_key);
/* The low 32 bits of the TID (the kernel owns the rest), or 0 if `size` is too small. */
uint32_t packet_get_transaction_id(const uint8_t *packet, size_t size);
/* On RESPONSE_VALID, writes the attribute to `data`, zero-padded to MAD_DATA_SIZE bytes. */
enum response_kind packet_parse_response(const uint8_t *packet, size_t size,
					 const struct mad_query *query, uint8_t *data);

#endif

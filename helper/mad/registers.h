/*
 * Reads registers of NVIDIA devices with AccessRegister Gets (class 0x0a, attribute 0x0051). Only
 * the bytes of a register that fit after REGISTER_DATA_OFFSET are available.
 */
#ifndef IBGATE_MAD_REGISTERS_H
#define IBGATE_MAD_REGISTERS_H

#include "mad/packet.h"

enum register_id : uint16_t {
	REGISTER_PMLP = 0x5002,
	REGISTER_PPCNT = 0x5008,
	REGISTER_PLIB = 0x500a,
	REGISTER_PDDR = 0x5031,
	REGISTER_MFCR = 0x9001,
	REGISTER_FORE = 0x9007,
	REGISTER_MTMP = 0x900a,
};

/* Whether a GeneralInfo attribute announces AccessRegister. Send it to no other device. */
bool general_info_has_access_register(const uint8_t *data);
/*
 * Returns the query for a register whose first two words select a port, page or sensor. `address`
 * gives lid, sl, pkey_index, vs_key, target, handler and context.
 */
struct mad_query register_make_query(const struct mad_query *address, enum register_id id,
				     uint32_t word0, uint32_t word1);
/* Returns bits high:low of the word at byte `offset` of the register in the response `data`. */
uint32_t register_get_field(const uint8_t *data, unsigned offset, unsigned high, unsigned low);

#endif

#include "mad/packet.h"

#include <endian.h>
#include <infiniband/umad_sa.h>
#include <infiniband/umad_sm.h>
#include <string.h>

#include "mad/attributes.h"

constexpr int PORT_SELECT_BYTE = 1;
constexpr int CLASS_MELLANOX = 0x0a;

const struct wire_class wire_classes[MAD_CLASS_COUNT] = {
	[MAD_CLASS_DIRECTED_SMP] = { UMAD_CLASS_SUBN_DIRECTED_ROUTE, 1, 0, 64, UMAD_LEN_SMP_DATA },
	[MAD_CLASS_LID_SMP] = { UMAD_CLASS_SUBN_LID_ROUTED, 1, 0, 64, UMAD_LEN_SMP_DATA },
	[MAD_CLASS_PMA] = { UMAD_CLASS_PERF_MGMT, 1, 1, 64, MAD_DATA_SIZE },
	[MAD_CLASS_SA] = { UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION, 1, 56, MAD_DATA_SIZE },
	[MAD_CLASS_VENDOR] = { CLASS_MELLANOX, 1, 1, 24, MAD_DATA_SIZE },
};

static_assert(sizeof(struct umad_smp) == PACKET_SIZE, "every class shares this header and size");

static bool selects_port(const struct mad_query *query)
{
	return query->class == MAD_CLASS_PMA && query->attribute != ATTRIBUTE_CLASS_PORT_INFO;
}

static void put_vendor_data(uint8_t *data, const struct mad_query *query)
{
	/* Bit 31 of either word clears counters or locks a page, even in a Get. */
	const uint32_t index[] = { htobe32(query->register_index[0] & INT32_MAX),
				   htobe32(query->register_index[1] & INT32_MAX) };
	const uint64_t key = htobe64(query->vs_key);

	memcpy(data, &key, sizeof(key));
	memcpy(data + REGISTER_DATA_OFFSET, index, sizeof(index));
}

void packet_build(uint8_t *packet, const struct mad_query *query, uint32_t transaction_id,
		  uint64_t m_key)
{
	const struct wire_class *class = &wire_classes[query->class];
	struct umad_smp request = {
		.base_version = UMAD_BASE_VERSION,
		.mgmt_class = class->number,
		.class_version = class->version,
		.method = UMAD_METHOD_GET,
		.tid = htobe64(transaction_id),
		.attr_id = htobe16(query->attribute),
		.attr_mod = htobe32(query->modifier),
	};

	if (class->queue_pair == 0)
		request.mkey = htobe64(m_key);
	if (query->class == MAD_CLASS_DIRECTED_SMP) {
		request.hop_cnt = query->path.hops;
		request.dr_slid = request.dr_dlid = htobe16(PERMISSIVE_LID);
		memcpy(&request.initial_path[1], query->path.ports, query->path.hops);
	}
	if (selects_port(query))
		request.data[PORT_SELECT_BYTE] = query->port;
	memcpy(packet, &request, PACKET_SIZE);
	if (query->class == MAD_CLASS_VENDOR)
		put_vendor_data(packet + class->data_offset, query);
}

uint32_t packet_get_transaction_id(const uint8_t *packet, size_t size)
{
	struct umad_hdr header;

	if (size < sizeof(header))
		return 0;
	memcpy(&header, packet, sizeof(header));
	return (uint32_t)be64toh(header.tid);
}

static bool is_response_to(const struct umad_hdr *header, const struct mad_query *query)
{
	return header->base_version == UMAD_BASE_VERSION &&
	       header->mgmt_class == wire_classes[query->class].number &&
	       header->method == UMAD_METHOD_GET_RESP &&
	       be16toh(header->attr_id) == query->attribute;
}

enum response_kind packet_parse_response(const uint8_t *packet, size_t size,
					 const struct mad_query *query, uint8_t *data)
{
	const struct wire_class *class = &wire_classes[query->class];
	struct umad_hdr header;

	if (size != PACKET_SIZE)
		return RESPONSE_MALFORMED;
	memcpy(&header, packet, sizeof(header));
	if (!is_response_to(&header, query))
		return RESPONSE_MALFORMED;

	uint16_t status = be16toh(header.status);

	if (query->class == MAD_CLASS_DIRECTED_SMP)
		status &= (uint16_t)~UMAD_SMP_DIRECTION;
	if (status)
		return status & UMAD_STATUS_BUSY ? RESPONSE_BUSY : RESPONSE_REJECTED;
	if (be32toh(header.attr_mod) != query->modifier)
		return RESPONSE_MALFORMED;

	/* When the mlx5 driver responds instead of the firmware, PortSelect is 0. */
	uint8_t port = packet[class->data_offset + PORT_SELECT_BYTE];

	if (selects_port(query) && port && port != query->port)
		return RESPONSE_MALFORMED;
	memset(data, 0, MAD_DATA_SIZE);
	memcpy(data, packet + class->data_offset, class->data_size);
	return RESPONSE_VALID;
}

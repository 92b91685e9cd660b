#include "mad/pma.h"

static void request_attribute(struct pma_reader *reader, uint16_t attribute,
			      struct mad_response *response)
{
	mad_request_attribute(reader->engine, &reader->address, attribute, 0, response);
}

void pma_request_counters(struct pma_reader *reader, struct mad_engine *engine, uint16_t lid,
			  uint8_t port, uint16_t pkey_index, const struct counters *previous)
{
	reader->engine = engine;
	reader->address = (struct mad_query){ .class = MAD_CLASS_PMA,
					      .lid = lid,
					      .port = port,
					      .pkey_index = pkey_index,
					      .target = lid };
	if (previous && (previous->wide & (1U << COUNTER_SYMBOL_ERRORS))) {
		reader->support = (struct counter_support){
			.transmit_wait = counter_is_known(previous, COUNTER_TRANSMIT_WAIT),
			.wide_data = true,
			.wide_errors = true,
		};
	} else {
		request_attribute(reader, ATTRIBUTE_CLASS_PORT_INFO, &reader->class_info);
		if (previous && previous->known)
			request_attribute(reader, ATTRIBUTE_PORT_COUNTERS, &reader->narrow);
	}
	/* Sent before ClassPortInfo confirms support, which saves a round trip on recent HCAs. */
	request_attribute(reader, ATTRIBUTE_PORT_COUNTERS_EXTENDED, &reader->wide);
}

void pma_request_fallback(struct pma_reader *reader)
{
	bool has_responded = reader->class_info.status == READ_OK ||
			     reader->wide.status == READ_OK || reader->wide.status == READ_FAILED;

	if (reader->class_info.status == READ_OK)
		reader->support = counter_support_decode(reader->class_info.data);
	if (has_responded && reader->narrow.status == READ_NOT_REQUESTED &&
	    !(reader->support.wide_errors && reader->wide.status == READ_OK))
		request_attribute(reader, ATTRIBUTE_PORT_COUNTERS, &reader->narrow);
}

enum read_status pma_collect_counters(const struct pma_reader *reader, struct counters *counters)
{
	if (reader->wide.status == READ_OK)
		port_counters_extended_decode(reader->wide.data, reader->support, counters);
	if (reader->narrow.status == READ_OK)
		port_counters_decode(reader->narrow.data, reader->support, counters);
	if (counter_is_known(counters, COUNTER_SYMBOL_ERRORS))
		return READ_OK;
	*counters = (struct counters){};
	return reader->narrow.status ? reader->narrow.status : reader->wide.status;
}

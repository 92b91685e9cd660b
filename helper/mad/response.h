/* Batch interface: queue several queries, run the engine, then read the responses. */
#ifndef IBGATE_MAD_RESPONSE_H
#define IBGATE_MAD_RESPONSE_H

#include "mad/engine.h"
#include "node/snapshot.h"

struct mad_response {
	enum read_status status;
	uint8_t data[MAD_DATA_SIZE];
};

/* Stores the arguments of a mad_handler. */
void mad_response_set(struct mad_response *response, enum mad_status status, const uint8_t *data);
/* Queues a Get to the destination in `address`. `response` must outlive mad_engine_run(). */
void mad_request_attribute(struct mad_engine *engine, const struct mad_query *address,
			   uint16_t attribute, uint32_t modifier, struct mad_response *response);

#endif

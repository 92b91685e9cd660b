#include "mad/response.h"

#include <string.h>

void mad_response_set(struct mad_response *response, enum mad_status status, const uint8_t *data)
{
	static const enum read_status read_statuses[] = {
		[MAD_OK] = READ_OK,
		[MAD_TIMED_OUT] = READ_TIMED_OUT,
		[MAD_REJECTED] = READ_FAILED,
		[MAD_SEND_FAILED] = READ_UNSUPPORTED,
	};

	response->status = read_statuses[status];
	if (status == MAD_OK)
		memcpy(response->data, data, sizeof(response->data));
}

static void store_response(const struct mad_query *query, enum mad_status status,
			   const uint8_t *data)
{
	mad_response_set(query->context, status, data);
}

void mad_request_attribute(struct mad_engine *engine, const struct mad_query *address,
			   uint16_t attribute, uint32_t modifier, struct mad_response *response)
{
	struct mad_query query = *address;

	query.attribute = attribute;
	query.modifier = modifier;
	query.handler = store_response;
	query.context = response;
	mad_engine_submit(engine, &query);
}

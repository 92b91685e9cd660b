#include "node/queries/sm_query.h"

#include <infiniband/mad.h>

#include "mad/attributes.h"
#include "util/lazy_library.h"

constexpr int LIDS_PER_BLOCK = 64;
constexpr int NO_ROUTE = 255;
constexpr int SM_NOT_ACTIVE = 0;

static enum read_status query_sm_info(struct mad_engine *engine, const struct mad_query *address,
				      int64_t deadline_ms)
{
	struct mad_response info = {};

	mad_request_attribute(engine, address, ATTRIBUTE_SM_INFO, 0, &info);
	mad_engine_run(engine, deadline_ms);
	if (info.status == READ_OK &&
	    LIBIBMAD(mad_get_field)(info.data, 0, IB_SMINFO_STATE_F) != SM_NOT_ACTIVE)
		return READ_OK;
	return READ_TIMED_OUT;
}

/* Sets `port` to the egress port for `lid` at `address`, or to 0 at the destination. */
static bool get_egress_port(struct mad_engine *engine, const struct mad_query *address,
			    uint16_t lid, uint8_t *port, int64_t deadline_ms)
{
	struct mad_response response = {};
	struct node_info node;

	mad_request_attribute(engine, address, ATTRIBUTE_NODE_INFO, 0, &response);
	mad_engine_run(engine, deadline_ms);
	if (response.status != READ_OK || !node_info_decode(response.data, &node))
		return false;
	*port = 0;
	if (node.type != NODE_TYPE_SWITCH)
		return true;
	mad_request_attribute(engine, address, ATTRIBUTE_FORWARDING_TABLE, lid / LIDS_PER_BLOCK,
			      &response);
	mad_engine_run(engine, deadline_ms);
	*port = response.data[lid % LIDS_PER_BLOCK];
	return response.status == READ_OK;
}

enum read_status sm_query_by_directed_route(struct mad_engine *engine, uint8_t local_port,
					    uint16_t sm_lid, int64_t deadline_ms)
{
	struct mad_query address = { .class = MAD_CLASS_DIRECTED_SMP,
				     .path = { 1, { local_port } } };

	/* No SM has configured the peer since it started. */
	if (!lid_is_unicast(sm_lid))
		return READ_TIMED_OUT;
	while (address.path.hops < MAD_HOPS_MAX) {
		uint8_t port = 0;

		if (!get_egress_port(engine, &address, sm_lid, &port, deadline_ms))
			return READ_FAILED;
		if (port == NO_ROUTE)
			return READ_TIMED_OUT;
		if (!port)
			return query_sm_info(engine, &address, deadline_ms);
		address.path.ports[address.path.hops++] = port;
	}
	return READ_FAILED;
}

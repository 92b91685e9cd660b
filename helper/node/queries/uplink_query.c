#include "node/queries/uplink_query.h"

/* Each timeout takes all the retries, and an M_Key mismatch raises a trap. */
constexpr int FAILED_PORTS_MAX = 2;

bool port_info_is_active(const struct mad_response *response)
{
	struct port_info info;

	port_info_decode(response->data, nullptr, &info);
	return response->status == READ_OK && info.link.state == PORT_ACTIVE;
}

enum neighbor_kind {
	/* A host, the leaf itself, or a port that is not Active. */
	NEIGHBOR_OTHER,
	NEIGHBOR_SWITCH,
	NEIGHBOR_UNRESPONSIVE,
};

/* Leaves `*kind` unchanged if the port is not Active or the leaf does not respond. */
static enum read_status query_neighbor(struct mad_engine *engine, const struct mad_query *address,
				       const struct node_info *leaf, uint8_t port,
				       enum neighbor_kind *kind, int64_t deadline_ms)
{
	struct mad_query neighbor_address = *address;
	struct mad_response response = {};
	struct node_info neighbor;

	mad_request_attribute(engine, address, ATTRIBUTE_PORT_INFO, port, &response);
	mad_engine_run(engine, deadline_ms);
	if (!port_info_is_active(&response))
		return response.status;
	neighbor_address.path.ports[neighbor_address.path.hops++] = port;
	mad_request_attribute(engine, &neighbor_address, ATTRIBUTE_NODE_INFO, 0, &response);
	mad_engine_run(engine, deadline_ms);
	if (response.status == READ_TIMED_OUT)
		*kind = NEIGHBOR_UNRESPONSIVE;
	if (response.status != READ_OK)
		return response.status;
	if (!node_info_decode(response.data, &neighbor))
		return READ_FAILED;
	if (neighbor.type == NODE_TYPE_SWITCH && neighbor.guid != leaf->guid)
		*kind = NEIGHBOR_SWITCH;
	return READ_OK;
}

enum read_status uplink_search(struct mad_engine *engine, const struct mad_query *address,
			       const struct node_info *leaf, uint8_t *uplink_port,
			       int64_t deadline_ms)
{
	enum read_status result = READ_OK;
	int failed_count = 0;

	/* Uplinks are usually on the highest ports. */
	for (*uplink_port = leaf->port_count; *uplink_port > 0; --*uplink_port) {
		if (*uplink_port == leaf->local_port)
			continue;

		enum neighbor_kind kind = NEIGHBOR_OTHER;
		const enum read_status status =
			query_neighbor(engine, address, leaf, *uplink_port, &kind, deadline_ms);

		if (kind == NEIGHBOR_SWITCH)
			return READ_OK;
		if (status != READ_OK && ++failed_count == FAILED_PORTS_MAX)
			return status;
		/*
		 * An unread port may be an uplink. One unresponsive neighbor is a hung HCA, or else
		 * a switch that the SM cannot use either.
		 */
		if (status != READ_OK && kind != NEIGHBOR_UNRESPONSIVE)
			result = status;
	}
	return result;
}

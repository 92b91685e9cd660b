/* Finds out whether the peer switch has an Active link to another switch. */
#ifndef IBGATE_NODE_QUERIES_UPLINK_QUERY_H
#define IBGATE_NODE_QUERIES_UPLINK_QUERY_H

#include "mad/attributes.h"
#include "mad/response.h"

/* Whether `response` is the PortInfo of an Active port. */
bool port_info_is_active(const struct mad_response *response);
/*
 * Searches the switch `leaf`, with up to two MADs for each port. `address` is the directed route to
 * it, so no SM is involved. On READ_OK, `*uplink_port` is an Active inter-switch port, or 0.
 */
enum read_status uplink_search(struct mad_engine *engine, const struct mad_query *address,
			       const struct node_info *leaf, uint8_t *uplink_port,
			       int64_t deadline_ms);

#endif

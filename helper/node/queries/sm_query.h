/* Finds the subnet manager from a port that is not Active, and so cannot send by LID. */
#ifndef IBGATE_NODE_QUERIES_SM_QUERY_H
#define IBGATE_NODE_QUERIES_SM_QUERY_H

#include "mad/response.h"

/*
 * Follows the forwarding tables from the peer of `local_port` to `sm_lid`, and queries SMInfo
 * there. READ_TIMED_OUT: no active SM. READ_FAILED: the route could not be read.
 */
enum read_status sm_query_by_directed_route(struct mad_engine *engine, uint8_t local_port,
					    uint16_t sm_lid, int64_t deadline_ms);

#endif

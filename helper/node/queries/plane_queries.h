/* The node check's MAD queries for a multi-plane port, whose planes each have an smi port. */
#ifndef IBGATE_NODE_QUERIES_PLANE_QUERIES_H
#define IBGATE_NODE_QUERIES_PLANE_QUERIES_H

#include "node/queries/port_queries.h"

/*
 * Does the work of port_run_queries(), and fills `planes` if `plan` has any SMP. Each smi port is
 * opened with `options`, and only then.
 */
void port_run_plane_queries(const struct port_engines *engines, const struct mad_options *options,
			    const struct query_plan *plan, const struct port_details *details,
			    struct port *port, int64_t deadline_ms);

#endif

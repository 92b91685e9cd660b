#include "node/queries/plane_queries.h"

#include "mad/attributes.h"
#include "mad/response.h"

/* Verbs and sysfs report the state of the whole port for every plane. Only PortInfo differs. */
static void read_plane_link(const struct port_engines *engines, uint8_t smi_port,
			    struct plane *plane, int64_t deadline_ms)
{
	struct mad_response response = { .status = engines->open_status };
	struct port_info info;

	if (engines->smi) {
		mad_request_attribute(engines->smi,
				      &(struct mad_query){ .class = MAD_CLASS_DIRECTED_SMP },
				      ATTRIBUTE_PORT_INFO, smi_port, &response);
		mad_engine_run(engines->smi, deadline_ms);
	}
	plane->status = response.status;
	if (response.status != READ_OK)
		return;
	port_info_decode(response.data, nullptr, &info);
	plane->link = info.link;
}

static void read_plane_peer(const struct port_engines *engines, const struct query_plan *port_plan,
			    uint8_t smi_port, struct plane *plane, int64_t deadline_ms)
{
	struct port port = { .smi_port = smi_port, .link = plane->link };
	struct query_plan plan = { .query_peer = true,
				   .query_peer_counters = port_plan->query_peer_counters,
				   .pkeys = port_plan->pkeys };

	port_run_queries(engines, &plan, &(struct port_details){}, &port, deadline_ms);
	plane->peer = port.peer;
}

void port_run_plane_queries(const struct port_engines *engines, const struct mad_options *options,
			    const struct query_plan *plan, const struct port_details *details,
			    struct port *port, int64_t deadline_ms)
{
	if (!plan->query_peer && !plan->query_enabled_masks) {
		port_run_queries(engines, plan, details, port, deadline_ms);
		return;
	}
	/* The M_Key that makes the first plane time out protects the others too. */
	for (size_t i = 0; !i || (i < port->plane_count && port->planes[0].status == READ_OK);
	     i++) {
		struct port_engines plane_engines = *engines;
		struct query_plan plane_plan = *plan;
		struct plane *plane = &port->planes[i];
		uint8_t smi_port = (uint8_t)(port->smi_port + i);

		plane_engines.smi = port_engines_open_device(&plane_engines, port->smi_device,
							     smi_port, options);
		if (port->plane_count)
			read_plane_link(&plane_engines, smi_port, plane, deadline_ms);
		plane_plan.query_peer &= plane->link.state != PORT_DOWN;
		if (!i) {
			port_run_queries(&plane_engines, &plane_plan, details, port, deadline_ms);
			plane->peer = port->peer;
		} else if (plane_plan.query_peer) {
			read_plane_peer(&plane_engines, plan, smi_port, plane, deadline_ms);
		}
		mad_engine_close(plane_engines.smi);
	}
}

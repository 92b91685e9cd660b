/*
 * Whether every host reaches every other. Routes to one LID form a tree, so each switch is visited
 * once for each LID, whatever the number of pairs. Only the routes that a host's packets can take
 * count: fat-tree routing rightly leaves some spines without a route to a LID.
 */
#include "sweep/rules/rules.h"

/* Where a route goes wrong. The port is port 0 if the switch has no route. */
struct route_fault {
	enum finding_code code;
	const struct fabric_port *port;
	/* A LID that is lost here, and how many are. */
	const struct fabric_port *destination;
	unsigned lid;
	size_t lid_count;
	/* Whether these LIDs are lost at other switches too. */
	bool is_scattered;
	/* The route passes an adaptive switch, so packets may avoid the fault. */
	bool is_avoidable;
};

struct tracer {
	/* The switches that have hosts. */
	GPtrArray *sources;
	/* For each switch, the last trace that passed it. Traces are numbered from 1. */
	uint64_t *passed_by;
	uint64_t trace;
	/* The first trace towards the present LID. */
	uint64_t first_trace;
	/* Whether a trace follows the LFT of an adaptive switch, or ends there. */
	bool follows_adaptive;
	GArray *faults;
};

/* Returns the port at which the route from this switch goes wrong, unless another trace has. */
static const struct fabric_port *trace_route(struct tracer *tracer, const struct fabric_node *node,
					     const struct fabric_port *destination, unsigned lid,
					     enum finding_code *code)
{
	const struct fabric_port *out = nullptr;

	tracer->trace++;
	while (node->routes && (tracer->follows_adaptive || !node->status.is_adaptive) &&
	       tracer->passed_by[node->index] < tracer->first_trace) {
		tracer->passed_by[node->index] = tracer->trace;
		out = switch_get_output_port(node, lid);
		if (out && ((out->peer && port_get_aggregate(out->peer) == destination) ||
			    out->peer_unresponsive || port_is_unread(out)))
			return nullptr;

		const struct fabric_node *next_switch = out ? port_get_peer_switch(out) : nullptr;

		if (!next_switch || out->link.state != PORT_ACTIVE) {
			*code = FINDING_ROUTE_BLACK_HOLE;
			return out ? out : node->ports;
		}
		node = next_switch;
	}
	*code = FINDING_ROUTE_LOOP;
	return tracer->passed_by[node->index] == tracer->trace ? out : nullptr;
}

/* A dead spine breaks routes at every leaf, so scattered faults of one kind are one finding. */
static void record_fault(struct tracer *tracer, const struct route_fault *fault)
{
	for (size_t i = 0; i < tracer->faults->len; i++) {
		struct route_fault *known = &g_array_index(tracer->faults, struct route_fault, i);

		if (known->code == fault->code && known->is_avoidable == fault->is_avoidable &&
		    known->is_scattered == fault->is_scattered &&
		    (fault->is_scattered || known->port->node == fault->port->node)) {
			known->lid_count++;
			return;
		}
	}
	g_array_append_val(tracer->faults, *fault);
}

/* Returns whether it recorded a fault. */
static bool trace_lid(struct tracer *tracer, const struct fabric_port *destination, unsigned lid,
		      bool follows_adaptive)
{
	struct route_fault hole = { FINDING_ROUTE_BLACK_HOLE, nullptr, destination, lid, 1 };
	struct route_fault loop = { FINDING_ROUTE_LOOP, nullptr, destination, lid, 1 };

	hole.is_avoidable = loop.is_avoidable = tracer->follows_adaptive = follows_adaptive;
	tracer->first_trace = tracer->trace + 1;
	for (size_t i = 0; i < tracer->sources->len; i++) {
		enum finding_code code;
		const struct fabric_port *port =
			trace_route(tracer, tracer->sources->pdata[i], destination, lid, &code);

		if (!port)
			continue;

		struct route_fault *fault = code == FINDING_ROUTE_LOOP ? &loop : &hole;

		if (fault->port)
			fault->is_scattered = true;
		else
			fault->port = port;
	}
	if (hole.port)
		record_fault(tracer, &hole);
	if (loop.port)
		record_fault(tracer, &loop);
	return hole.port || loop.port;
}

static const char *describe_fault(const struct route_fault *fault)
{
	if (fault->code == FINDING_ROUTE_LOOP)
		return "sends packets round a loop";
	if (fault->port->number == 0)
		return "has no route";
	if (fault->port->link.state != PORT_ACTIVE)
		return "is not Active but has routes";
	return "delivers packets to the wrong host";
}

static void report_route_fault(const struct route_fault *fault, struct findings *findings)
{
	struct finding *finding =
		report_port(findings, fault->is_avoidable ? FINDING_ROUTE_STATIC_PATH : fault->code,
			    fault->port, "%s", describe_fault(fault));

	TEXT_SET(finding->detail, "%spackets for %s (LID %u)",
		 fault->is_avoidable ? "statically routed " : "",
		 format_port_name(fault->destination).text, fault->lid);
	if (fault->lid_count > 1)
		TEXT_ADD(finding->detail, " and %s more LID%s",
			 format_count(fault->lid_count - 1).text,
			 text_get_plural_suffix(fault->lid_count - 1));
	TEXT_ADD(finding->detail, " are lost %s",
		 fault->is_scattered ? "here and at other switches" : "at this switch");
}

static void find_sources(const struct fabric *fabric, GPtrArray *sources, struct findings *findings)
{
	struct port_list unread = {};

	FOR_EACH_PORT (port, fabric) {
		if (!is_switch(port->node))
			break;
		if (port->number == 0 && !port->node->routes)
			port_list_add(&unread, port);
		if (port->peer && port_is_destination(port->peer) &&
		    (!sources->len || sources->pdata[sources->len - 1] != port->node))
			g_ptr_array_add(sources, port->node);
	}
	report_unread(findings, &unread, "forwarding tables", "switch", "switches");
}

void check_reachability(const struct fabric_rule_input *input, struct findings *findings)
{
	const struct fabric *fabric = input->fabric;
	g_autoptr(GPtrArray) sources = g_ptr_array_new();
	g_autoptr(GArray) faults = g_array_new(false, false, sizeof(struct route_fault));
	g_autofree uint64_t *passed_by = xcalloc(fabric->node_count, sizeof(uint64_t));
	struct tracer tracer = { .sources = sources, .passed_by = passed_by, .faults = faults };
	const bool has_adaptive_switch = fabric_count_adaptive_switches(fabric) > 0;

	find_sources(fabric, sources, findings);
	FOR_EACH_PORT (port, fabric)
		for (unsigned lid = port->lid;
		     port_is_destination(port) && port_get_aggregate(port) == port &&
		     lid < port_get_lid_end(port);
		     lid++)
			if (!trace_lid(&tracer, port, lid, false) && has_adaptive_switch)
				trace_lid(&tracer, port, lid, true);
	for (size_t i = 0; i < faults->len; i++)
		report_route_fault(&g_array_index(faults, struct route_fault, i), findings);
}

/* Reads the counters at both ends of every cable. It never resets one. */
#include <infiniband/mad.h>

#include "topology/discovery/internal.h"

/* AllPortSelect: the sum over a switch's ports. */
constexpr int ALL_PORTS = 0xff;
constexpr int CAN_SELECT_ALL_PORTS = 1 << 8;

static void query_counters(struct node_agent *agent, uint8_t port, uint8_t selected,
			   uint16_t attribute, mad_handler *handler)
{
	struct mad_query query = agent_make_query(agent, port, attribute, handler);

	query.port = selected;
	if (attribute == ATTRIBUTE_CLASS_PORT_INFO)
		query.on_overdue = release_window_slot;
	agent_send_by_lid(agent, port, MAD_CLASS_PMA, &query);
}

static void decode_counters(const struct mad_query *query, const uint8_t *data,
			    struct counters *counters)
{
	const struct node_agent *agent = query->context;

	if (query->attribute == ATTRIBUTE_PORT_COUNTERS)
		port_counters_decode(data, agent->support, counters);
	else
		port_counters_extended_decode(data, agent->support, counters);
}

static uint16_t get_error_attribute(const struct node_agent *agent)
{
	return agent->support.wide_errors ? ATTRIBUTE_PORT_COUNTERS_EXTENDED
					  : ATTRIBUTE_PORT_COUNTERS;
}

static void on_counters(const struct mad_query *query, enum mad_status status, const uint8_t *data)
{
	struct node_agent *agent = query->context;

	agent->pma_timed_out |= status == MAD_TIMED_OUT;

	if (status == MAD_OK)
		decode_counters(query, data, &agent->node->ports[query->tag].counters);
}

/* If `zero_counters` is not null, it replaces the error counter query of every port. */
static void query_switch_ports(struct node_agent *agent, const struct counters *zero_counters)
{
	for (unsigned number = 1; number <= agent->node->port_count; number++) {
		struct fabric_port *port = &agent->node->ports[number];
		const bool traffic = agent->collector->with_traffic && port_is_uplink(port) &&
				     agent->support.wide_data;

		if (port->link.state <= PORT_DOWN)
			continue;
		if (zero_counters)
			port->counters = *zero_counters;
		else if (!(traffic && agent->support.wide_errors))
			query_counters(agent, port->number, port->number,
				       get_error_attribute(agent), on_counters);
		if (traffic)
			query_counters(agent, port->number, port->number,
				       ATTRIBUTE_PORT_COUNTERS_EXTENDED, on_counters);
	}
}

/* If the sum is zero, so is each port's counter, and no port needs a query. */
static void on_all_ports_counters(const struct mad_query *query, enum mad_status status,
				  const uint8_t *data)
{
	struct counters sum = {}, zero_counters = {};
	bool is_zero = status == MAD_OK;

	if (is_zero)
		decode_counters(query, data, &sum);
	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
		if (counter_kinds[counter].group == GROUP_TRAFFIC ||
		    !counter_is_known(&sum, counter))
			continue;
		is_zero = is_zero && !sum.value[counter];
		counter_set(&zero_counters, counter, 0, sum.wide & (1U << counter));
	}
	query_switch_ports(query->context, is_zero ? &zero_counters : nullptr);
}

static void on_class_port_info(const struct mad_query *query, enum mad_status status,
			       const uint8_t *data)
{
	struct node_agent *agent = query->context;
	const uint8_t port = (uint8_t)query->tag;

	agent->pma_timed_out |= status == MAD_TIMED_OUT;
	if (status == MAD_OK)
		agent->support = counter_support_decode(data);
	else if (status != MAD_REJECTED)
		return;
	if (!is_switch(agent->node))
		query_counters(agent, port, agent->node->is_planarized ? 1 : port,
			       get_error_attribute(agent), on_counters);
	else if (status == MAD_OK &&
		 get_attribute_field(data, IB_CPI_CAPMASK_F) & CAN_SELECT_ALL_PORTS)
		query_counters(agent, 0, ALL_PORTS, get_error_attribute(agent),
			       on_all_ports_counters);
	else
		query_switch_ports(agent, nullptr);
}

static bool has_own_pma(const struct fabric_port *port)
{
	return is_switch(port->node) ? port->number == 0
				     : port_is_host_end(port) && port_get_aggregate(port) == port;
}

static void on_route_test(const struct mad_query *query, enum mad_status status, const uint8_t *)
{
	const struct node_agent *agent = query->context;

	agent->node->drops_pma_queries |= status == MAD_OK;
}

/* A PMA with a PM_Key drops queries silently. A LID-routed SMP tells that from a broken route. */
static void test_routes_to_unresponsive_pmas(struct collector *collector)
{
	FOR_EACH_PORT (port, collector->fabric) {
		struct node_agent *agent = collector_get_agent(collector, port->node);

		if (!agent->pma_timed_out || !has_own_pma(port))
			continue;

		struct mad_query query =
			agent_make_query(agent, port->number, ATTRIBUTE_NODE_INFO, on_route_test);

		agent_send_by_lid(agent, port->number, MAD_CLASS_LID_SMP, &query);
	}
	collector_run(collector, "testing routes");
}

/* An HCA's PMA sums its planes. Errors count once; link-downs are compared with each plane's peer.
 */
static void copy_aggregate_counters(struct fabric_port *plane)
{
	const struct counters *sum = &port_get_aggregate(plane)->counters;

	plane->counters = (struct counters){ .known = sum->known, .wide = sum->wide };
	plane->counters.value[COUNTER_LINK_DOWNED] = sum->value[COUNTER_LINK_DOWNED];
}

void collect_counters(struct collector *collector, bool with_traffic)
{
	collector->with_traffic = with_traffic;
	FOR_EACH_PORT (port, collector->fabric) {
		port->counters = (struct counters){};
		if (has_own_pma(port))
			query_counters(collector_get_agent(collector, port->node), port->number, 0,
				       ATTRIBUTE_CLASS_PORT_INFO, on_class_port_info);
	}
	collector_run(collector, "reading counters");
	test_routes_to_unresponsive_pmas(collector);
	FOR_EACH_PORT (port, collector->fabric)
		if (port->peer && port_get_aggregate(port) != port)
			copy_aggregate_counters(port);
}

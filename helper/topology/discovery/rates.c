/* Rate data that PortInfo lacks: FDR10, and the PSID and cable rating of slow links. */
#include "mad/port_registers.h"
#include "mad/registers.h"
#include "topology/discovery/internal.h"

static void query_fdr10(struct collector *collector, const struct fabric_port *port);

static void on_fdr10(const struct mad_query *query, enum mad_status status, const uint8_t *data)
{
	const struct node_agent *agent = query->context;
	struct fabric_port *port = &agent->node->ports[query->tag];

	if (status != MAD_OK) {
		port->fdr10_unread = port->peer->fdr10_unread = status != MAD_REJECTED;
		return;
	}

	const struct fdr10 fdr10 = fdr10_decode(data);

	if (fdr10.enabled)
		port->enabled.speeds |= 1U << SPEED_FDR10;
	if (fdr10.active)
		port->link.rate.speed = port->peer->link.rate.speed = SPEED_FDR10;
	else if (fdr10.enabled && !port_is_canonical_end(port))
		query_fdr10(agent->collector, port->peer);
}

static void query_fdr10(struct collector *collector, const struct fabric_port *port)
{
	struct node_agent *agent = collector_get_agent(collector, port->node);
	struct mad_query query =
		agent_make_query(agent, port->number, ATTRIBUTE_VENDOR_PORT_INFO, on_fdr10);

	query.modifier = port->number;
	agent_send_query(agent, &query);
}

static bool may_be_fdr10(const struct collector *collector, const struct fabric_port *port)
{
	return port->link.rate.speed == SPEED_QDR &&
	       collector_get_agent(collector, port->node)->has_fdr10;
}

static void on_general_info(const struct mad_query *query, enum mad_status status,
			    const uint8_t *data)
{
	const struct node_agent *agent = query->context;

	if (status == MAD_OK)
		general_info_decode_board_id(data, agent->node->board_id);
}

static void query_board_id(struct collector *collector, const struct fabric_port *port)
{
	struct node_agent *agent = collector_get_agent(collector, port->node);
	struct mad_query query =
		agent_make_query(agent, port->number, ATTRIBUTE_GENERAL_INFO, on_general_info);

	if (agent->vendor_id == MELLANOX_VENDOR_ID &&
	    link_get_best_rate(port->enabled, port->enabled).speed >= SPEED_HDR)
		agent_send_by_lid(agent, port->number, MAD_CLASS_VENDOR, &query);
}

static bool has_unknown_model(const struct fabric *fabric)
{
	FOR_EACH_PORT (port, fabric)
		if (*port->node->board_id && !board_get_rated_mbps(port->node->board_id) &&
		    port_may_be_half_rate(port))
			return true;
	return false;
}

struct cable_query {
	struct node_agent *agent;
	struct fabric_port *port;
	struct port_registers registers;
};

static void on_switch_general_info(const struct mad_query *query, enum mad_status status,
				   const uint8_t *data)
{
	struct cable_query *cable = query->context;
	const struct collector *collector = cable->agent->collector;

	if (status == MAD_OK && general_info_has_access_register(data))
		port_registers_request(
			&cable->registers,
			collector->lid_engine ? collector->lid_engine : collector->engine, query);
}

/* An Active link below the best speed of its ends, unless its HCA's rating explains that. */
static bool may_be_cable_limited(const struct fabric_port *port)
{
	const uint32_t rated_mbps = board_get_rated_mbps(port->peer->node->board_id);

	return is_switch(port->node) && port->link.state == PORT_ACTIVE &&
	       port->link.rate.speed <
		       link_get_best_rate(port->enabled, port->peer->enabled).speed &&
	       (!rated_mbps || link_rate_to_mbps(port->link.rate) < rated_mbps);
}

static void collect_cable_ratings(struct collector *collector)
{
	g_autoptr(GPtrArray) cables = g_ptr_array_new_with_free_func(g_free);

	FOR_EACH_PORT (port, collector->fabric) {
		struct node_agent *agent = collector_get_agent(collector, port->node);

		if (!port_is_canonical_end(port) || !may_be_cable_limited(port) ||
		    agent->vendor_id != MELLANOX_VENDOR_ID)
			continue;

		struct cable_query *cable = g_new(struct cable_query, 1);
		struct mad_query query = agent_make_query(
			agent, port->number, ATTRIBUTE_GENERAL_INFO, on_switch_general_info);

		*cable = (struct cable_query){ agent,
					       port,
					       { port->number, 1U << PORT_PAGE_OPERATION } };
		g_ptr_array_add(cables, cable);
		query.context = cable;
		agent_send_by_lid(agent, port->number, MAD_CLASS_VENDOR, &query);
	}
	collector_run(collector, "reading cable ratings");
	for (size_t i = 0; i < cables->len; i++) {
		struct cable_query *cable = cables->pdata[i];
		struct phy_sample sample = {};

		(void)port_registers_decode(&cable->registers, &sample);
		cable->port->cable_speed = cable->port->peer->cable_speed = sample.cable_speed;
	}
}

void collect_rates(struct collector *collector)
{
	FOR_EACH_PORT (port, collector->fabric) {
		if (port_is_slow_host_end(port))
			query_board_id(collector, port);
		/* One end usually suffices. Prefer the HCA, to reduce the load on the switch. */
		if (port_is_canonical_end(port) && may_be_fdr10(collector, port) &&
		    may_be_fdr10(collector, port->peer))
			query_fdr10(collector, port->peer);
	}
	collector_run(collector, "reading rates");
	collect_cable_ratings(collector);
	if (!has_unknown_model(collector->fabric))
		return;
	/* An HCA of the same model at full rate proves that the slow link is faulty. */
	FOR_EACH_PORT (port, collector->fabric)
		if (port_is_host_end(port) && !port_is_slow_host_end(port))
			query_board_id(collector, port);
	collector_run(collector, "reading rates");
}

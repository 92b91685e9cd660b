/* Reads each NVIDIA switch's ARInfo, fan status and ASIC temperature. */
#include "mad/registers.h"
#include "topology/discovery/internal.h"

static void on_ar_info(const struct mad_query *query, enum mad_status status, const uint8_t *data)
{
	const struct node_agent *agent = query->context;
	g_autofree char *setting =
		status == MAD_OK ? switch_decode_ar_info(&agent->node->status, data) : nullptr;

	if (setting)
		agent->node->ports[0].tables[TABLE_ADAPTIVE_ROUTING] =
			fabric_intern_string(agent->collector->fabric, setting);
}

/* The SM configures the whole subnet, so an unread switch probably adapts if any other does. */
static void infer_unread_modes(const struct fabric *fabric)
{
	const bool has_adaptive_switch = fabric_count_adaptive_switches(fabric) > 0;

	for (size_t i = 0; i < fabric->node_count; i++)
		if (fabric->nodes[i]->status.routing_reading == SWITCH_UNREAD)
			fabric->nodes[i]->status.is_adaptive = has_adaptive_switch;
}

void collect_adaptive_routing(struct collector *collector)
{
	const struct fabric *fabric = collector->fabric;

	for (size_t i = 0; i < fabric->node_count && is_switch(fabric->nodes[i]); i++) {
		struct node_agent *agent = collector_get_agent(collector, fabric->nodes[i]);
		struct mad_query query = agent_make_query(agent, 0, ATTRIBUTE_AR_INFO, on_ar_info);

		if (agent->vendor_id != MELLANOX_VENDOR_ID)
			continue;
		query.on_overdue = release_window_slot;
		agent->node->status.routing_reading = SWITCH_UNREAD;
		agent_send_query(agent, &query);
	}
	collector_run(collector, "reading adaptive routing settings");
	infer_unread_modes(fabric);
}

static mad_handler on_register;

static void query_register(struct node_agent *agent, enum register_id id)
{
	const struct mad_query address = agent_make_query(agent, 0, 0, on_register);
	struct mad_query query = register_make_query(&address, id, 0, 0);

	agent_send_by_lid(agent, 0, MAD_CLASS_VENDOR, &query);
}

static void on_register(const struct mad_query *query, enum mad_status status, const uint8_t *data)
{
	struct node_agent *agent = query->context;

	if (status != MAD_OK)
		return;
	if (query->modifier == REGISTER_MTMP)
		switch_decode_temperature(&agent->node->status, data);
	else if (query->modifier == REGISTER_MFCR)
		switch_confirm_fans(&agent->node->status, data);
	else if (switch_decode_fans(&agent->node->status, data))
		query_register(agent, REGISTER_MFCR);
}

/* A PHY reading proves that AccessRegister is announced and that the VS_Key is right. */
static bool has_phy_reading(const struct fabric_node *node)
{
	for (unsigned number = 1; number <= node->port_count; number++)
		if (port_get_current_phy(&node->ports[number]))
			return true;
	return false;
}

void collect_switch_sensors(struct collector *collector)
{
	const struct fabric *fabric = collector->fabric;

	for (size_t i = 0; i < fabric->node_count && is_switch(fabric->nodes[i]); i++) {
		struct fabric_node *node = fabric->nodes[i];
		struct node_agent *agent = collector_get_agent(collector, node);

		if (!has_phy_reading(node))
			continue;
		node->status.fan_reading = node->status.temperature_reading = SWITCH_UNREAD;
		query_register(agent, REGISTER_MTMP);
		query_register(agent, REGISTER_FORE);
	}
	collector_run(collector, "reading switch sensors");
}

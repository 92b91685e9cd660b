/* Reads what ports are configured with: P_Keys, SL-to-VL maps, arbitration and firmware. */
#include <infiniband/mad.h>
#include <stdlib.h>
#include <string.h>

#include "topology/discovery/internal.h"
#include "topology/table_format.h"

constexpr int PKEYS_PER_BLOCK = 32;
constexpr int PKEY_BLOCKS_MAX = 64;
constexpr int WEIGHTS_PER_BLOCK = 32;
/* GeneralInfo is one response that spans two blocks. */
constexpr int FIRMWARE_BLOCKS = 2;

/* One table of one port, whose blocks are queried sequentially. */
struct table_reading {
	struct node_agent *agent;
	struct fabric_port *port;
	enum port_table_kind table;
	unsigned block;
	unsigned block_count;
	/* Allocated at the first response, since many readings may be queued. */
	uint8_t *blocks;
};

static const uint16_t attributes[TABLE_COUNT] = {
	[TABLE_PKEYS] = IB_ATTR_PKEY_TBL,          [TABLE_SL2VL] = IB_ATTR_SLVL_TABLE,
	[TABLE_SL2VL_PAIRS] = IB_ATTR_SLVL_TABLE,  [TABLE_ARBITRATION] = IB_ATTR_VL_ARBITRATION,
	[TABLE_FIRMWARE] = ATTRIBUTE_GENERAL_INFO,
};

static bool is_external_port(const struct fabric_port *port)
{
	return port != port_get_lid_port(port);
}

static unsigned count_blocks(const struct node_agent *agent, const struct fabric_port *port,
			     enum port_table_kind table)
{
	/*
	 * External switch ports have their own capacity: the first rejected block ends the table.
	 */
	const unsigned pkeys =
		is_external_port(port) ? PKEYS_PER_BLOCK * 4 : agent->partition_capacity;
	const unsigned counts[TABLE_COUNT] = {
		[TABLE_PKEYS] = CLAMP((pkeys + PKEYS_PER_BLOCK - 1) / PKEYS_PER_BLOCK, 1U,
				      (unsigned)PKEY_BLOCKS_MAX),
		[TABLE_SL2VL] = 1,
		[TABLE_SL2VL_PAIRS] = port->node->port_count,
		[TABLE_ARBITRATION] = ARBITRATION_BLOCKS,
		[TABLE_FIRMWARE] = FIRMWARE_BLOCKS,
	};

	return counts[table];
}

static uint32_t get_modifier(const struct table_reading *reading)
{
	const uint32_t port = is_switch(reading->port->node) ? reading->port->number : 0;
	/* The sample's input is the first port other than its output. */
	const uint32_t input = port ? 1 + (port == 1) : 0;
	const uint32_t modifiers[TABLE_COUNT] = {
		[TABLE_PKEYS] = port << 16 | reading->block,
		[TABLE_SL2VL] = input << 8 | port,
		[TABLE_SL2VL_PAIRS] = (reading->block + 1) << 8 | port,
		[TABLE_ARBITRATION] = (reading->block + 1) << 16 | port,
	};

	return modifiers[reading->table];
}

static void finish_reading(struct table_reading *reading, bool is_complete)
{
	if (is_complete) {
		g_autofree char *text =
			format_port_table(reading->table, reading->blocks, reading->block_count);

		reading->port->tables[reading->table] =
			fabric_intern_string(reading->agent->collector->fabric, text);
	}
	free(reading->blocks);
	free(reading);
}

static void query_block(struct table_reading *reading);

static void on_block(const struct mad_query *query, enum mad_status status, const uint8_t *data)
{
	struct table_reading *reading = query->context;
	const unsigned received_blocks = reading->table == TABLE_FIRMWARE ? FIRMWARE_BLOCKS : 1;

	if (status != MAD_OK) {
		finish_reading(reading, status == MAD_REJECTED && reading->blocks);
		return;
	}
	if (!reading->blocks)
		reading->blocks = xcalloc(reading->block_count, TABLE_BLOCK_SIZE);
	memcpy(&reading->blocks[(size_t)reading->block * TABLE_BLOCK_SIZE], data,
	       (size_t)received_blocks * TABLE_BLOCK_SIZE);
	reading->block += received_blocks;
	if (reading->table == TABLE_ARBITRATION &&
	    reading->agent->arbitration_capacity <= WEIGHTS_PER_BLOCK)
		reading->block++;
	if (reading->block < reading->block_count)
		query_block(reading);
	else
		finish_reading(reading, true);
}

static void query_block(struct table_reading *reading)
{
	struct node_agent *agent = reading->agent;
	const uint8_t port = reading->port->number;
	struct mad_query query =
		agent_make_query(agent, port, attributes[reading->table], on_block);

	query.context = reading;
	query.modifier = get_modifier(reading);
	if (reading->table == TABLE_FIRMWARE)
		agent_send_by_lid(agent, port, MAD_CLASS_VENDOR, &query);
	else
		agent_send_query(agent, &query);
}

void collect_table(struct collector *collector, struct fabric_port *port,
		   enum port_table_kind table)
{
	struct node_agent *agent = collector_get_agent(collector, port->node);

	/* No standard attribute holds the firmware's version. */
	if (table == TABLE_FIRMWARE && agent->vendor_id != MELLANOX_VENDOR_ID)
		return;
	if (!is_switch(port->node) && !port->peer)
		return;

	struct table_reading *reading = xcalloc(1, sizeof(*reading));

	*reading = (struct table_reading){ agent, port, table,
					   .block_count = count_blocks(agent, port, table) };
	query_block(reading);
}

/* The first and last ports that are Active: on a leaf, usually one to a host and one uplink. */
static bool is_sampled_port(const struct fabric_port *port)
{
	bool before = false, after = false;

	for (unsigned number = 1; number <= port->node->port_count; number++) {
		const struct fabric_port *other = &port->node->ports[number];

		if (other->link.state == PORT_ACTIVE && port_is_cable_end(other)) {
			before |= number < port->number;
			after |= number > port->number;
		}
	}
	return !before || !after;
}

void collect_baseline_tables(struct collector *collector, enum table_depth depth)
{
	FOR_EACH_PORT (port, collector->fabric) {
		const bool is_external = is_external_port(port);

		if (is_switch(port->node) && !is_external)
			collect_table(collector, port, TABLE_FIRMWARE);
		if (port->link.state != PORT_ACTIVE || !port_is_cable_end(port))
			continue;
		if (!is_external) {
			collect_table(collector, port, TABLE_FIRMWARE);
			collect_table(collector, port, TABLE_PKEYS);
		}
		if (depth == TABLES_SAMPLED && !(is_external && is_sampled_port(port)))
			continue;
		if (is_external)
			collect_table(collector, port, TABLE_PKEYS);
		collect_table(collector, port,
			      is_external && depth == TABLES_ALL ? TABLE_SL2VL_PAIRS : TABLE_SL2VL);
		collect_table(collector, port, TABLE_ARBITRATION);
	}
}

void collect_finish_tables(struct collector *collector)
{
	collector_run(collector, "reading tables");
}

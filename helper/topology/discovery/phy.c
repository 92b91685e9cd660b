#include "topology/discovery/phy.h"

#include "mad/registers.h"
#include "topology/discovery/internal.h"

/* The queries that go to one LID. */
struct device_queries {
	struct mad_engine *engine;
	struct phy_query *const *queries;
	size_t count;
};

static void set_status(const struct device_queries *device, enum read_status status)
{
	for (size_t i = 0; i < device->count; i++)
		device->queries[i]->status = status;
}

static void request_pages(const struct device_queries *device, struct mad_query address)
{
	address.on_overdue = nullptr;
	set_status(device, READ_OK);
	for (size_t i = 0; i < device->count; i++) {
		const struct fabric_port *port = device->queries[i]->port;
		struct port_registers *registers = &device->queries[i]->registers;

		registers->switch_port = is_switch(port->node) ? port->number : 0;
		registers->known_rate = port->link.rate;
		port_registers_request(registers, device->engine, &address);
	}
}

static void on_general_info(const struct mad_query *query, enum mad_status status,
			    const uint8_t *data)
{
	if (status == MAD_OK && general_info_has_access_register(data))
		request_pages(query->context, *query);
	else
		set_status(query->context,
			   status == MAD_TIMED_OUT ? READ_TIMED_OUT : READ_UNSUPPORTED);
}

static void query_device(struct collector *collector, struct device_queries *device)
{
	const struct fabric_port *port = device->queries[0]->port;
	struct node_agent *agent = collector_get_agent(collector, port->node);
	struct mad_query query =
		agent_make_query(agent, port->number, ATTRIBUTE_GENERAL_INFO, on_general_info);
	bool is_announced = false;

	query.context = device;
	query.on_overdue = release_window_slot;
	for (size_t i = 0; i < device->count; i++)
		is_announced |= device->queries[i]->is_announced;
	if (agent->vendor_id != MELLANOX_VENDOR_ID)
		set_status(device, READ_UNSUPPORTED);
	else if (!agent_address_by_lid(agent, port->number, MAD_CLASS_VENDOR, &query))
		set_status(device, READ_FAILED);
	else if (is_announced)
		request_pages(device, query);
	else
		agent_send_query(agent, &query);
}

void collect_phy(struct collector *collector, struct phy_query *const *queries, size_t count)
{
	struct device_queries *devices = g_new0(struct device_queries, count);
	struct mad_engine *engine =
		collector->lid_engine ? collector->lid_engine : collector->engine;
	size_t device_count = 0;

	for (size_t i = 0; i < count; i++) {
		if (i == 0 ||
		    port_get_lid_port(queries[i]->port) != port_get_lid_port(queries[i - 1]->port))
			devices[device_count++] = (struct device_queries){ engine, &queries[i] };
		devices[device_count - 1].count++;
	}
	for (size_t i = 0; i < device_count; i++)
		query_device(collector, &devices[i]);
	collector_run(collector, "reading PHY registers");
	g_free(devices);
}

#include <fcntl.h>
#include <infiniband/mad.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "node/queries/sysfs.h"
#include "output/terminal.h"
#include "topology/discovery/internal.h"
#include "util/clock.h"
#include "util/units.h"

/* Each MAD has its own timeout. This one bounds a step on a fabric that drops most MADs. */
constexpr int STEP_TIMEOUT_MS = 30 * MINUTE_S * 1000;

static bool open_engines(struct collector *collector, const struct local_port *port,
			 const struct mad_options *options, struct error *error)
{
	/* cppcheck-suppress ctunullpointerOutOfMemory ; xcalloc() aborts */
	collector->engine = mad_engine_open(port->device, port->number, options, error);
	if (collector->engine && *port->subnet_device) {
		collector->lid_engine = collector->engine;
		collector->engine =
			mad_engine_open(port->subnet_device, port->subnet_number, options, error);
	}
	return collector->engine != nullptr;
}

static struct pkey_indexes choose_pkeys(const struct local_port *port)
{
	const int dir_fd = sysfs_open(AT_FDCWD, SYSFS_INFINIBAND "/%s", port->device);

	if (dir_fd < 0)
		return (struct pkey_indexes){};

	const struct pkey_indexes choice = port_select_pkeys(dir_fd, port->number);

	close(dir_fd);
	return choice;
}

struct collector *collector_open(const struct config *config, const struct local_port *port,
				 struct fabric *fabric, struct error *error)
{
	const struct sweep_settings *settings = &config->sweep;
	const unsigned exploring_max = settings->in_flight_per_switch / 2;
	struct mad_options options = {
		.timeout_ms = (int)settings->timeout_ms,
		.retries = settings->retries,
		.window = settings->in_flight,
		.window_per_target = settings->in_flight_per_switch - exploring_max,
	};

	if (!config_read_m_key(config, &options.m_key, error))
		return nullptr;

	struct collector *collector = xcalloc(1, sizeof(*collector));

	collector->fabric = fabric;
	collector->local_port = *port;
	collector->options = options;
	collector->pkeys = choose_pkeys(port);
	collector->agents = g_hash_table_new_full(nullptr, nullptr, nullptr, free);
	collector->exploring = g_hash_table_new(nullptr, nullptr);
	collector->exploring_max = exploring_max;
	TEXT_SET(fabric->origin, "%s", port->name);
	if (vs_keys_load(&collector->vs_keys, config, error) &&
	    open_engines(collector, port, &options, error))
		return collector;
	collector_close(collector);
	return nullptr;
}

bool collector_open_plane(struct collector *collector, uint8_t plane)
{
	const struct local_port *port = &collector->local_port;
	struct error ignored;

	if (!*port->subnet_device || plane > PLANES_MAX)
		return false;
	collector->plane_engines[plane] =
		mad_engine_open(port->subnet_device,
				(uint8_t)(port->subnet_number + plane - collector->origin->number),
				&collector->options, &ignored);
	return collector->plane_engines[plane] != nullptr;
}

static uint64_t get_sent_count(const struct mad_engine *engine)
{
	return engine ? mad_engine_get_sent_count(engine) : 0;
}

uint64_t collector_get_mad_count(const struct collector *collector)
{
	uint64_t count = get_sent_count(collector->engine) + get_sent_count(collector->lid_engine);

	for (size_t plane = 1; plane <= PLANES_MAX; plane++)
		count += get_sent_count(collector->plane_engines[plane]);
	return count;
}

void collector_close(struct collector *collector)
{
	if (!collector)
		return;
	mad_engine_close(collector->engine);
	mad_engine_close(collector->lid_engine);
	for (size_t plane = 1; plane <= PLANES_MAX; plane++)
		mad_engine_close(collector->plane_engines[plane]);
	g_hash_table_destroy(collector->agents);
	g_hash_table_destroy(collector->exploring);
	g_queue_clear(&collector->unexplored);
	vs_keys_free(&collector->vs_keys);
	free(collector);
}

void collector_run(struct collector *collector, const char *activity)
{
	collector->activity = activity;
	mad_engine_run(collector->engine, clock_get_monotonic_ms() + STEP_TIMEOUT_MS);
	for (size_t plane = 1; plane <= PLANES_MAX; plane++)
		if (collector->plane_engines[plane])
			mad_engine_run(collector->plane_engines[plane],
				       clock_get_monotonic_ms() + STEP_TIMEOUT_MS);
	if (collector->lid_engine)
		mad_engine_run(collector->lid_engine, clock_get_monotonic_ms() + STEP_TIMEOUT_MS);
	collector->activity = nullptr;
	progress_clear();
}

struct node_agent *collector_add_agent(struct collector *collector, struct fabric_node *node)
{
	struct node_agent *agent = xcalloc(1, sizeof(*agent));

	agent->collector = collector;
	agent->node = node;
	g_hash_table_insert(collector->agents, node, agent);
	return agent;
}

struct node_agent *collector_get_agent(const struct collector *collector,
				       const struct fabric_node *node)
{
	return g_hash_table_lookup(collector->agents, node);
}

static struct mad_engine *get_plane_engine(const struct collector *collector, uint64_t plane)
{
	return plane <= PLANES_MAX ? collector->plane_engines[plane] : nullptr;
}

/* A directed route must be sent on the plane of its first hop. */
static struct mad_engine *select_engine(const struct collector *collector,
					const struct mad_query *query)
{
	struct mad_engine *engine = nullptr;

	if (query->class == MAD_CLASS_DIRECTED_SMP)
		engine = get_plane_engine(collector,
					  query->path.hops ? query->path.ports[0] : query->tag);
	else if (query->class != MAD_CLASS_LID_SMP)
		engine = collector->lid_engine;
	return engine ? engine : collector->engine;
}

struct mad_query agent_make_query(struct node_agent *agent, uint8_t port, uint16_t attribute,
				  mad_handler *handler)
{
	const struct fabric_port *end = &agent->node->ports[port];
	struct mad_query query = {
		.class = MAD_CLASS_DIRECTED_SMP,
		.path = agent->path,
		.attribute = attribute,
		.target = agent->node->guid,
		.handler = handler,
		.context = agent,
		.tag = port,
	};

	if (!is_switch(agent->node) && end != agent->collector->origin &&
	    !(agent->node == agent->collector->origin->node &&
	      get_plane_engine(agent->collector, port))) {
		query.path = collector_get_agent(agent->collector, end->peer->node)->path;
		query.path.ports[query.path.hops++] = end->peer->number;
	}
	return query;
}

void agent_send_query(struct node_agent *agent, const struct mad_query *query)
{
	const struct collector *collector = agent->collector;

	mad_engine_submit(select_engine(collector, query), query);
	if (collector->activity)
		progress_show("%s: %s, %zu nodes, %" PRIu64 " MADs", collector->fabric->origin,
			      collector->activity, collector->fabric->node_count,
			      collector_get_mad_count(collector));
}

/* The engine releases the slot of any query that has this callback. */
void release_window_slot(const struct mad_query *)
{
}

bool agent_address_by_lid(const struct node_agent *agent, uint8_t port, enum mad_class class,
			  struct mad_query *query)
{
	const struct fabric_port *end = port_get_lid_port(&agent->node->ports[port]);

	query->class = class;
	query->lid = end->lid;
	query->vs_key = vs_keys_find(&agent->collector->vs_keys, end->guid);
	query->pkey_index = end == agent->collector->origin ? agent->collector->pkeys.full_index
							    : agent->collector->pkeys.default_index;
	return port_uses_lid(end) && !end->shares_lid &&
	       port_uses_lid(port_get_lid_port(agent->collector->origin));
}

void agent_send_by_lid(struct node_agent *agent, uint8_t port, enum mad_class class,
		       struct mad_query *query)
{
	if (agent_address_by_lid(agent, port, class, query))
		agent_send_query(agent, query);
	else
		query->handler(query, MAD_SEND_FAILED, nullptr);
}

uint32_t get_attribute_field(const uint8_t *data, int field)
{
	return mad_get_field((void *)data, 0, field);
}

/* Shared by the collectors: addressing of each node's management agents. */
#ifndef IBGATE_TOPOLOGY_DISCOVERY_INTERNAL_H
#define IBGATE_TOPOLOGY_DISCOVERY_INTERNAL_H

#include "config/vs_keys.h"
#include "mad/attributes.h"
#include "mad/engine.h"
#include "node/queries/port_state.h"
#include "topology/discovery/collect.h"

struct node_agent {
	struct collector *collector;
	struct fabric_node *node;
	/* The path to a switch. An HCA does not forward SMPs, so each of its ports has its own. */
	struct directed_path path;
	struct port_capabilities capabilities;
	struct counter_support support;
	uint32_t vendor_id;
	bool has_fdr10;
	bool pma_timed_out;
	uint16_t partition_capacity;
	/* The longer of the two arbitration tables. */
	uint8_t arbitration_capacity;
};

struct collector {
	struct fabric *fabric;
	struct mad_engine *engine;
	/* For LID-routed queries when SMPs use an smi device. Otherwise null. */
	struct mad_engine *lid_engine;
	/* By plane number: the engines of an smi device's other ports, where discovery needed them.
	 */
	struct mad_engine *plane_engines[PLANES_MAX + 1];
	struct local_port local_port;
	struct mad_options options;
	struct vs_keys vs_keys;
	struct fabric_port *origin;
	struct pkey_indexes pkeys;
	/* From each node to its agent. */
	GHashTable *agents;
	/* Ports with a link whose peer has not been queried. */
	GQueue unexplored;
	/* Ports with a NodeInfo query in flight, and the limit on their number. */
	GHashTable *exploring;
	unsigned exploring_max;
	/* Bounds discovery if a faulty node reports an endless series of neighbors. */
	size_t port_total;
	bool with_traffic;
	const char *activity;
};

struct node_agent *collector_add_agent(struct collector *collector, struct fabric_node *node);
struct node_agent *collector_get_agent(const struct collector *collector,
				       const struct fabric_node *node);

/* Returns a directed-route query with `agent` as its context and `port` as its tag. */
struct mad_query agent_make_query(struct node_agent *agent, uint8_t port, uint16_t attribute,
				  mad_handler *handler);
/* Sets the class, LID, P_Key index and VS_Key of `query`. Returns whether the LID is usable. */
bool agent_address_by_lid(const struct node_agent *agent, uint8_t port, enum mad_class class,
			  struct mad_query *query);
/* For mad_query.on_overdue, so that the timeouts of a whole keyed fabric overlap. */
void release_window_slot(const struct mad_query *query);
/* Sends `query` by LID. Without a usable LID, calls its handler with MAD_SEND_FAILED. */
void agent_send_by_lid(struct node_agent *agent, uint8_t port, enum mad_class class,
		       struct mad_query *query);
void agent_send_query(struct node_agent *agent, const struct mad_query *query);
/* Starts to use `plane` of the local port for SMPs. Fails if it has no such plane. */
bool collector_open_plane(struct collector *collector, uint8_t plane);
/* Returns when every query has completed or timed out. `activity` labels the progress line. */
void collector_run(struct collector *collector, const char *activity);

/* Extracts `field`, a libibmad IB_*_F constant, from attribute data. */
uint32_t get_attribute_field(const uint8_t *data, int field);

#endif

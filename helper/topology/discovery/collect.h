/* Reads a subnet into a fabric through one local port. Sends only Get requests. */
#ifndef IBGATE_TOPOLOGY_DISCOVERY_COLLECT_H
#define IBGATE_TOPOLOGY_DISCOVERY_COLLECT_H

#include "config/config.h"
#include "topology/fabric.h"

struct local_port {
	char device[NAME_SIZE];
	uint8_t number;
	/* "mlx5_0", or "mlx4_0/2". */
	char name[NAME_SIZE];
	char pci[NAME_SIZE];
	uint64_t guid;
	uint64_t node_guid;
	struct link link;
	/* A port that is down keeps its LID if it has ever been up. */
	uint16_t lid;
	/* The port is down, and the store has a subnet that it was on. Set by the sweep. */
	bool has_stored_subnet;
	/* The smi device that sends SMPs, as on ConnectX-8. Empty if there is none. */
	char subnet_device[NAME_SIZE];
	uint8_t subnet_number;
};

struct local_ports {
	struct local_port *items;
	size_t count;
	/* Down ports, which follow the first `count` items. */
	size_t down_count;
};

enum table_depth {
	/* P_Keys and firmware everywhere; the rest on two ports of each switch. */
	TABLES_SAMPLED,
	TABLES_ALL,
};

struct collector;

/* Lists this host's fabric ports, Active first. Fails if none has a link. Always free `items`. */
bool local_ports_find(const struct config *config, const char *node, struct local_ports *ports,
		      struct error *error);

/* Borrows `fabric`, which must be empty. Returns null if the umad device cannot be opened. */
struct collector *collector_open(const struct config *config, const struct local_port *port,
				 struct fabric *fabric, struct error *error);
uint64_t collector_get_mad_count(const struct collector *collector);
void collector_close(struct collector *collector);

/* Call first. Fails if no peer responds. Later steps leave what times out as unknown. */
bool collect_topology(struct collector *collector, struct error *error);
void collect_rates(struct collector *collector);
void collect_subnet_managers(struct collector *collector);
/* Replaces every port's counters. `with_traffic` costs one MAD for each uplink. */
void collect_counters(struct collector *collector, bool with_traffic);
void collect_routes(struct collector *collector);
/* Reads ARInfo from each NVIDIA switch. */
void collect_adaptive_routing(struct collector *collector);
/* Reads the fans and temperature of each switch that has a PHY reading from this sweep. */
void collect_switch_sensors(struct collector *collector);

/* Queues one table of one port. */
void collect_table(struct collector *collector, struct fabric_port *port,
		   enum port_table_kind table);
/* Queues the tables that a new baseline stores. */
void collect_baseline_tables(struct collector *collector, enum table_depth depth);
/* Runs the queued table queries. */
void collect_finish_tables(struct collector *collector);

#endif

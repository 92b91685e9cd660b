/* A synthetic two-level fat tree for the fabric checks, initially healthy and routed. */
#ifndef IBGATE_SUPPORT_FABRIC_FIXTURE_H
#define IBGATE_SUPPORT_FABRIC_FIXTURE_H

#include "sweep/rules/rules.h"

constexpr int FAT_TREE_TIME_S = 1'800'000'000;

/*
 * Switches are "leaf1" and "spine1" upwards, and hosts "h1" upwards, leaf by leaf. A leaf has its
 * hosts from port 1, then one uplink to each spine, then a free port. Leaf N is on port N of each
 * spine, which also has a free port. The managers are on h1 and h2.
 */
struct fabric *make_fat_tree(unsigned leaves, unsigned spines, unsigned hosts_per_leaf);
struct fabric_node *get_node_by_name(const struct fabric *fabric, const char *name);
struct fabric_port *get_port_by_name(const struct fabric *fabric, const char *name,
				     unsigned number);
void cable_plug(struct fabric_port *a, struct fabric_port *b);
void cable_unplug(struct fabric_port *port);
/* Removes the nodes without a cable, which discovery would not find. Returns `fabric`. */
struct fabric *remove_unlinked_nodes(struct fabric *fabric);
void set_route(const struct fabric *fabric, const char *switch_name, const char *host_name,
	       unsigned port);

struct sweep_case {
	struct fabric *fabric;
	struct fabric *previous;
	struct fabric *baseline;
	struct periods periods;
};

/*
 * Evaluates as a full sweep does, with default settings, and frees the case. Returns one line
 * "SEVERITY CODE HEADLINE | DETAIL" for each finding, valid until the next call.
 */
const char *evaluate_sweep_case(struct sweep_case sweep_case);

#endif

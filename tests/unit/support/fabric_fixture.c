#include "support/fabric_fixture.h"

#include <stdlib.h>

#include "config/config.h"
#include "support/unit.h"
#include "sweep/history/merge_previous.h"
#include "util/string_util.h"

static struct fabric_node *add_node(struct fabric *fabric, enum fabric_node_type type,
				    unsigned ports, const char *prefix, unsigned number)
{
	const uint64_t guid = 0x1000 + 16 * fabric->node_count;
	struct fabric_node *node = fabric_add_node(fabric, type, guid, (uint8_t)ports);
	struct fabric_port *address = &node->ports[type != FABRIC_NODE_SWITCH];

	TEXT_SET(node->description, "%s%u", prefix, number);
	address->guid = guid;
	address->lid = (uint16_t)fabric->node_count;
	for (unsigned port = 1; port <= ports; port++)
		node->ports[port].link = (struct link){ PORT_DOWN, PHYS_POLLING };
	return node;
}

void cable_plug(struct fabric_port *a, struct fabric_port *b)
{
	fabric_connect_ports(a, b);
	a->link = (struct link){ PORT_ACTIVE, PHYS_LINK_UP, { WIDTH_4X, SPEED_NDR } };
	a->enabled = (struct link_enabled_mask){ 1 << WIDTH_2X | 1 << WIDTH_4X,
						 1 << SPEED_HDR | 1 << SPEED_NDR };
	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
		counter_set(&a->counters, counter, 0, true);
	b->link = a->link;
	b->enabled = a->enabled;
	b->counters = a->counters;
}

void cable_unplug(struct fabric_port *port)
{
	port->link = port->peer->link = (struct link){ PORT_DOWN, PHYS_POLLING };
	port->peer->peer = nullptr;
	port->peer = nullptr;
}

/* As fat-tree routing does, this gives no routes to switches. */
static void assign_routes(struct fabric *fabric, unsigned leaves, unsigned spines,
			  unsigned hosts_per_leaf)
{
	for (unsigned i = 0; spines && i < leaves + spines; i++) {
		struct fabric_node *node = fabric->nodes[i];

		node->route_count = (uint32_t)fabric->node_count + 1;
		node->routes = memset(xcalloc(node->route_count, 1), NO_ROUTE, node->route_count);
		for (unsigned host = 0; host < leaves * hosts_per_leaf; host++) {
			const unsigned leaf = host / hosts_per_leaf;

			node->routes[leaves + spines + host + 1] =
				(uint8_t)(i >= leaves ? leaf + 1
					  : i == leaf ? host % hosts_per_leaf + 1
						      : hosts_per_leaf + 1 + host % spines);
		}
	}
}

struct fabric *make_fat_tree(unsigned leaves, unsigned spines, unsigned hosts_per_leaf)
{
	struct fabric *fabric = fabric_new();

	for (unsigned i = 1; i <= leaves; i++)
		add_node(fabric, FABRIC_NODE_SWITCH, hosts_per_leaf + spines + 1, "leaf", i);
	for (unsigned i = 1; i <= spines; i++) {
		struct fabric_node *spine =
			add_node(fabric, FABRIC_NODE_SWITCH, leaves + 1, "spine", i);

		for (unsigned leaf = 0; leaf < leaves; leaf++)
			cable_plug(&spine->ports[leaf + 1],
				   &fabric->nodes[leaf]->ports[hosts_per_leaf + i]);
	}
	for (unsigned i = 0; i < leaves * hosts_per_leaf; i++)
		cable_plug(&add_node(fabric, FABRIC_NODE_HCA, 1, "h", i + 1)->ports[1],
			   &fabric->nodes[i / hosts_per_leaf]->ports[i % hosts_per_leaf + 1]);
	assign_routes(fabric, leaves, spines, hosts_per_leaf);
	fabric_normalize(fabric);
	*ARRAY_PUSH(fabric->sms, fabric->sm_count) =
		(struct subnet_manager){ get_port_by_name(fabric, "h1", 1), SM_MASTER };
	*ARRAY_PUSH(fabric->sms, fabric->sm_count) =
		(struct subnet_manager){ get_port_by_name(fabric, "h2", 1), SM_STANDBY };
	fabric->wall_s = FAT_TREE_TIME_S;
	return fabric;
}

struct fabric_node *get_node_by_name(const struct fabric *fabric, const char *name)
{
	size_t i = 0;

	while (i < fabric->node_count && strcmp(fabric->nodes[i]->description, name) != 0)
		i++;
	ck_assert_msg(i < fabric->node_count, "there is no %s", name);
	return fabric->nodes[i];
}

struct fabric_port *get_port_by_name(const struct fabric *fabric, const char *name, unsigned number)
{
	return &get_node_by_name(fabric, name)->ports[number];
}

static bool has_cable(const struct fabric_node *node)
{
	for (unsigned number = 1; number <= node->port_count; number++)
		if (node->ports[number].peer)
			return true;
	return false;
}

struct fabric *remove_unlinked_nodes(struct fabric *fabric)
{
	size_t kept = 0;

	g_hash_table_remove_all(fabric->by_guid);
	for (size_t i = 0; i < fabric->node_count; i++) {
		struct fabric_node *node = fabric->nodes[i];

		if (has_cable(node)) {
			node->index = (uint32_t)kept;
			fabric->nodes[kept++] = node;
			g_hash_table_insert(fabric->by_guid, &node->guid, node);
		} else {
			free(node->routes);
			free(node);
		}
	}
	fabric->node_count = kept;
	fabric_normalize(fabric);
	return fabric;
}

void set_route(const struct fabric *fabric, const char *switch_name, const char *host_name,
	       unsigned port)
{
	get_node_by_name(fabric, switch_name)->routes[get_port_by_name(fabric, host_name, 1)->lid] =
		(uint8_t)port;
}

static void merge_previous_sweep(struct sweep_case *sweep_case, struct fabric_rule_input *input)
{
	update_master_sm(sweep_case->previous, nullptr);
	restore_counters(sweep_case->fabric, sweep_case->previous);
	restore_previous_peers(sweep_case->fabric, sweep_case->previous,
			       input->config->sweep.cable_expiry_s);
	periods_add(&sweep_case->periods, sweep_case->fabric, sweep_case->previous->wall_s);
	input->delta_interval_s =
		period_get_duration_s(&sweep_case->periods.items[sweep_case->periods.count - 1]);
}

const char *evaluate_sweep_case(struct sweep_case sweep_case)
{
	static char text[8192];
	struct baseline_map *baseline_map =
		sweep_case.baseline ? baseline_map_new(sweep_case.baseline, sweep_case.fabric)
				    : nullptr;
	struct findings findings = {};
	struct config config;
	struct fabric_rule_input input = {
		sweep_case.fabric,   sweep_case.previous, baseline_map,
		&sweep_case.periods, .is_full = true,     .config = &config,
	};

	config_set_defaults(&config);
	if (sweep_case.previous)
		merge_previous_sweep(&sweep_case, &input);
	if (baseline_map)
		apply_baseline(sweep_case.fabric, baseline_map);
	fabric_evaluate(&input, &findings);
	text[0] = '\0';
	for (size_t i = 0; i < findings.count; i++) {
		const struct finding *finding = &findings.items[i];

		TEXT_ADD(text, "%s %s %s%s%s\n", severity_names[finding->severity],
			 finding_get_kind(finding->code)->code,
			 finding_format_headline(finding).text, *finding->detail ? " | " : "",
			 finding->detail);
	}
	findings_free(&findings);
	config_free(&config);
	baseline_map_free(baseline_map);
	periods_free(&sweep_case.periods);
	fabric_free(sweep_case.fabric);
	fabric_free(sweep_case.previous);
	fabric_free(sweep_case.baseline);
	return text;
}

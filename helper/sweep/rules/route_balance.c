/* Uplinks whose route count or traffic deviates from the rest of their group. */
#include <stdlib.h>

#include "sweep/rules/rules.h"
#include "topology/uplink_groups.h"

/* Route counts are integers, so a smaller difference from the mean is rounding. */
constexpr int ROUTE_DIFFERENCE_MIN = 3;
/* Busy: 1 GB or more. Idle: under 1/IDLE_FRACTION of the mean of the busy links. */
constexpr int BUSY_WORDS = 1000 * 1000 * 1000 / 4;
constexpr int IDLE_FRACTION = 10000;
constexpr int BYTES_PER_WORD = 4;

/* The LIDs that leave by one port. */
struct load {
	uint32_t hosts;
	/* Aggregation nodes and routers, which a routing engine counts when it balances. */
	uint32_t others;
};

struct balance {
	const struct fabric *fabric;
	/* For each port of each switch. */
	struct load (*loads)[NO_ROUTE + 1];
	/* For each switch, the links that arrive there without routes. */
	struct port_list *unused;
	struct findings *findings;
};

static uint32_t count_host_routes(const struct balance *balance, const struct fabric_port *port)
{
	return balance->loads[port->node->index][port->number].hosts;
}

static uint32_t count_all_routes(const struct balance *balance, const struct fabric_port *port)
{
	return count_host_routes(balance, port) +
	       balance->loads[port->node->index][port->number].others;
}

/* An adaptive switch also uses links that its LFT does not name. */
static bool is_unused(const struct balance *balance, const struct fabric_port *port)
{
	return !count_host_routes(balance, port) && port->peer->node->routes &&
	       !count_host_routes(balance, port->peer) && !port->node->status.is_adaptive &&
	       !port->peer->node->status.is_adaptive;
}

static void report_imbalance(const struct balance *balance, const struct fabric_port *port,
			     double mean, size_t count)
{
	const uint32_t routes = count_host_routes(balance, port);
	struct finding *finding =
		report_port(balance->findings, FINDING_ROUTE_UNBALANCED, port,
			    "carries too %s routes", routes > mean ? "many" : "few");

	TEXT_SET(finding->detail,
		 "%s route%s, where its %zu sibling uplink%s carry %.1f on average",
		 format_count(routes).text, text_get_plural_suffix(routes), count - 1,
		 text_get_plural_suffix(count - 1),
		 (mean * (double)count - routes) / (double)(count - 1));
}

static void check_route_counts(struct balance *balance, const struct uplink_group *group)
{
	const struct fabric_port *most = nullptr, *least = nullptr;
	size_t total = 0, used = 0;

	for (size_t i = 0; i < group->count; i++)
		total += count_host_routes(balance, group->ports[i]);
	/* With fewer routes than links, some links are necessarily unused. */
	if (total < group->count)
		return;
	for (size_t i = 0; i < group->count; i++) {
		const struct fabric_port *port = group->ports[i];

		if (is_unused(balance, port)) {
			port_list_add(&balance->unused[port->peer->node->index], port);
			continue;
		}
		used++;
		if (!most || count_host_routes(balance, port) > count_host_routes(balance, most))
			most = port;
		if (!least || count_all_routes(balance, port) < count_all_routes(balance, least))
			least = port;
	}
	if (!most)
		return;

	const double mean = (double)total / (double)used;

	if (count_host_routes(balance, most) >= MAX(2 * mean, mean + ROUTE_DIFFERENCE_MIN))
		report_imbalance(balance, most, mean, used);
	else if (count_all_routes(balance, least) <= MIN(mean / 3, mean - ROUTE_DIFFERENCE_MIN))
		report_imbalance(balance, least, mean, used);
}

/* A 32-bit data counter fills in seconds. */
static bool has_traffic_reading(const struct fabric_port *port)
{
	return counter_is_wide(&port->earlier, COUNTER_TRANSMIT_DATA) &&
	       counter_is_wide(&port->counters, COUNTER_TRANSMIT_DATA);
}

/* With static routes a few jobs leave many links idle, so only a small minority stands out. */
static void check_traffic(const struct balance *balance, const struct uplink_group *group)
{
	struct port_list idle = {};
	double busy_words = 0;
	size_t busy = 0;

	for (size_t i = 0; i < group->count; i++) {
		const uint64_t words = port_get_group_delta(group->ports[i], GROUP_TRAFFIC);

		if (has_traffic_reading(group->ports[i]) && words >= BUSY_WORDS) {
			busy_words += (double)words;
			busy++;
		}
	}
	if (!busy || group->count - busy > MAX(group->count / 4, 1))
		return;
	busy_words /= (double)busy;
	for (size_t i = 0; i < group->count; i++) {
		const struct fabric_port *port = group->ports[i];
		const uint64_t words = port_get_group_delta(port, GROUP_TRAFFIC);

		if (has_traffic_reading(port) && !is_unused(balance, port) && words < BUSY_WORDS &&
		    (double)words < busy_words / IDLE_FRACTION)
			port_list_add(&idle, port);
	}
	if (!idle.count)
		return;

	struct finding *finding = report_port(balance->findings, FINDING_ROUTE_IDLE, idle.first,
					      "carries no traffic");

	TEXT_SET(finding->detail, "its siblings carried %.1f GB each",
		 busy_words * BYTES_PER_WORD / 1e9);
	if (idle.count > 1)
		TEXT_ADD(finding->detail, "; idle are %s", format_port_list(&idle).text);
}

static void check_uplink_group(const struct uplink_group *group, void *context)
{
	if (!group->ports[0]->node->routes)
		return;
	if (!group->ports[0]->node->status.is_adaptive)
		check_route_counts(context, group);
	check_traffic(context, group);
}

/* One finding for all unused links to a switch. */
static void report_unused(const struct port_list *links, struct findings *findings)
{
	if (!links->count)
		return;

	struct finding *finding =
		report_port(findings, FINDING_ROUTE_UNUSED, links->first, "carries no routes");

	if (links->count > 1)
		TEXT_SET(finding->detail, "%zu links to that switch have none: %s", links->count,
			 format_port_list(links).text);
}

static void count_lid(struct balance *balance, size_t switch_count, unsigned lid, bool is_host_lid)
{
	for (size_t i = 0; i < switch_count; i++) {
		const struct fabric_node *node = balance->fabric->nodes[i];

		if (node->routes && lid < node->route_count) {
			struct load *load = &balance->loads[i][node->routes[lid]];

			load->hosts += is_host_lid;
			load->others += !is_host_lid;
		}
	}
}

static void count_routes(struct balance *balance, size_t switch_count)
{
	FOR_EACH_PORT (port, balance->fabric) {
		if (is_switch(port->node) || !port_uses_lid(port) ||
		    port_get_aggregate(port) != port)
			continue;
		for (unsigned lid = port->lid; lid < port_get_lid_end(port); lid++)
			count_lid(balance, switch_count, lid, is_host(port->node));
	}
}

void check_route_balance(const struct fabric_rule_input *input, struct findings *findings)
{
	const size_t count = fabric_get_counts(input->fabric).switches;

	if (!count)
		return;

	g_autofree struct port_list *unused = xcalloc(count, sizeof(struct port_list));
	struct balance balance = { input->fabric, .unused = unused, .findings = findings };

	balance.loads = xcalloc(count, sizeof(*balance.loads));
	count_routes(&balance, count);
	uplink_groups_visit(input->fabric, check_uplink_group, &balance);
	for (size_t i = 0; i < count; i++)
		report_unused(&unused[i], findings);
	free(balance.loads);
}

#include "sweep/history/interval.h"

#include <stdlib.h>

#include "ib/flap_rule.h"
#include "util/units.h"

uint64_t port_get_delta(const struct fabric_port *port, enum counter counter)
{
	return port_has_counters(port) ? counter_get_delta(&port->earlier, &port->counters, counter)
				       : 0;
}

bool link_has_retrained(const struct fabric_port *port)
{
	return port_get_delta(port, COUNTER_LINK_DOWNED) ||
	       port_get_delta(port->peer, COUNTER_LINK_DOWNED);
}

uint64_t port_get_group_delta(const struct fabric_port *port, enum counter_group group)
{
	uint64_t sum = 0;

	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
		if (counter_kinds[counter].group == group)
			sum = add_saturating(sum, port_get_delta(port, counter));
	return sum;
}

bool counter_is_unstored(enum counter counter)
{
	return counter_kinds[counter].group == GROUP_CONGESTION ||
	       counter_kinds[counter].group == GROUP_CONTROL;
}

/* Both ends count a flap. A restart clears the counter, so only the peer shows its link-down. */
static uint64_t count_peer_only_link_downs(const struct fabric_port *port)
{
	return subtract_saturating(port_get_delta(port->peer, COUNTER_LINK_DOWNED),
				   port_get_delta(port, COUNTER_LINK_DOWNED));
}

/* Returns the number of peer-only link-downs that several of the switch's links all reach. */
static uint64_t count_common_link_downs(const struct fabric_node *node)
{
	/* In descending order. */
	uint64_t highest[COMMON_CAUSE_LINKS_MIN] = {};
	size_t link_count = 0;

	for (unsigned number = 1; number <= node->port_count; number++) {
		if (!port_is_cable_end(&node->ports[number]))
			continue;

		uint64_t count = count_peer_only_link_downs(&node->ports[number]);

		for (size_t i = 0; i < ARRAY_SIZE(highest); i++) {
			const uint64_t lower = MIN(count, highest[i]);

			highest[i] = MAX(count, highest[i]);
			count = lower;
		}
		link_count++;
	}
	return highest[CLAMP(link_count, 1, ARRAY_SIZE(highest)) - 1];
}

/*
 * Returns the link-downs at the peer that restarts of the node of `port` do not account for. A
 * switch's restart shows on its other links too. A host's leaves no evidence but its lower count.
 */
static uint64_t count_peer_flaps(const struct fabric_port *port, int64_t duration_s)
{
	const uint64_t count = port_get_delta(port->peer, COUNTER_LINK_DOWNED);
	uint64_t restart_count = get_max_restart_count(duration_s);

	if (count == 0 || counter_is_saturated(&port->counters, COUNTER_LINK_DOWNED))
		return count;
	if (is_switch(port->node))
		restart_count = MIN(restart_count, count_common_link_downs(port->node));
	return subtract_restart_link_downs(count,
					   MIN(restart_count, count_peer_only_link_downs(port)));
}

int64_t period_get_duration_s(const struct period *period)
{
	return MAX(period->end_time_s - period->start_time_s, 1);
}

int64_t link_delta_get_duration_s(const struct period *period, const struct link_delta *link)
{
	const int64_t seconds = period->end_time_s -
				(link->start_time_s ? link->start_time_s : period->start_time_s);

	return seconds < 0 ? DAY_S : MAX(seconds, 1);
}

size_t periods_find_first_valid(const struct periods *periods, int64_t now_s)
{
	size_t first = periods->count;

	while (first && periods->items[first - 1].end_time_s <= now_s) {
		const struct period *period = &periods->items[--first];

		if (period->end_time_s < period->start_time_s)
			break;
	}
	return first;
}

/* Firmware keeps only the last reason, so it accounts for one link-down. */
static uint64_t count_unintentional_link_downs(const struct fabric_port *port)
{
	return subtract_saturating(MAX(port_get_delta(port, COUNTER_LINK_DOWNED),
				       port_get_delta(port->peer, COUNTER_LINK_DOWNED)),
				   cable_link_down_is_excused(port));
}

/* Returns whether `phy` has anything to store. */
static bool add_phy_delta(struct link_delta *link, const struct port_phy *phy)
{
	bool has_errors = false;

	link->is_replaced |= phy->is_replaced;
	for (enum ber_kind kind = 0; kind < BER_KIND_COUNT; kind++) {
		if (phy->ber_deltas[kind].ratio > link->ber[kind].ratio) {
			link->ber[kind] = phy->ber_deltas[kind];
			has_errors = true;
		}
	}
	return has_errors || phy->is_replaced;
}

static void add_link_delta(struct period *period, const struct fabric_port *port)
{
	const struct fabric_port *ends[] = { port, port->peer };
	struct link_delta link = { port->node->guid, port->number, port_get_link_end(port),
				   port_get_link_end(port->peer),
				   .retrained = link_has_retrained(port) };
	bool has_phy_delta = false;

	for (size_t end = 0; end < ARRAY_SIZE(ends); end++) {
		const int64_t start_time_s =
			link.start_time_s ? link.start_time_s : period->start_time_s;

		if (port_has_counters(ends[end]) && ends[end]->earlier.known &&
		    ends[end]->earlier_time_s < start_time_s)
			link.start_time_s = ends[end]->earlier_time_s;
		for (enum counter counter = 0; counter < PHYSICAL_COUNTERS; counter++) {
			link.counts[end][counter] = port_get_delta(ends[end], counter);
			link.errors = add_saturating(link.errors, link.counts[end][counter]);
		}
		if (port_get_current_phy(ends[end])) {
			period->has_phy = true;
			has_phy_delta |= add_phy_delta(&link, ends[end]->phy);
		}
	}

	const int64_t duration_s = link_delta_get_duration_s(period, &link);

	link.flaps =
		MAX(count_peer_flaps(port, duration_s), count_peer_flaps(port->peer, duration_s));
	link.flaps = MIN(link.flaps, count_unintentional_link_downs(port));
	if (link.errors || link.retrained || has_phy_delta)
		*ARRAY_PUSH(period->links, period->link_count) = link;
}

void periods_add(struct periods *periods, const struct fabric *fabric, int64_t start_time_s)
{
	struct period *period = ARRAY_PUSH(periods->items, periods->count);

	period->start_time_s = start_time_s;
	period->end_time_s = fabric->wall_s;
	FOR_EACH_PORT (port, fabric)
		if (port_is_canonical_end(port))
			add_link_delta(period, port);
}

static unsigned hash_link(const void *key)
{
	const struct link_delta *link = key;

	return (unsigned)hash_uint64(link->guid) + link->port;
}

static int is_same_link(const void *first, const void *second)
{
	const struct link_delta *a = first, *b = second;

	return a->guid == b->guid && a->port == b->port;
}

void periods_remove_replaced_cables(struct periods *periods)
{
	g_autoptr(GHashTable) replaced =
		g_hash_table_new_full(hash_link, is_same_link, g_free, nullptr);

	for (size_t index = periods->count; index-- > 0;) {
		struct period *period = &periods->items[index];
		size_t kept_count = 0;

		for (size_t i = 0; i < period->link_count; i++) {
			const struct link_delta *link = &period->links[i];

			if (link->is_replaced)
				g_hash_table_add(replaced, g_memdup2(link, sizeof(*link)));
			else if (!g_hash_table_contains(replaced, link))
				period->links[kept_count++] = *link;
		}
		period->link_count = kept_count;
	}
}

void periods_free(struct periods *periods)
{
	for (size_t i = 0; i < periods->count; i++)
		free(periods->items[i].links);
	free(periods->items);
	*periods = (struct periods){};
}

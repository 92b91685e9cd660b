/* Finds the switch or subnet manager that many failed ports have in common. */
#include <stdlib.h>
#include <string.h>

#include "fleet/groups.h"
#include "util/units.h"

constexpr int COMMON_CAUSE_MIN_PORTS = 3;
/* Half the host ports of a 64-port leaf are significant, whatever the total. */
constexpr int SIGNIFICANT_PORT_COUNT = 16;

struct cause_candidate {
	const char *name;
	size_t port_count;
	size_t nodes;
	const struct fleet_node *last_node;
};

struct cause_counts {
	size_t port_count;
	struct cause_candidate subnet_manager;
	/* Of struct cause_candidate, by the address of the switch's name. */
	GHashTable *switches;
};

static void count_port(struct cause_candidate *candidate, const struct fleet_node *node)
{
	candidate->port_count++;
	candidate->nodes += candidate->last_node != node;
	candidate->last_node = node;
}

static struct cause_candidate *get_switch_candidate(struct cause_counts *counts, const char *name)
{
	struct cause_candidate *candidate = g_hash_table_lookup(counts->switches, name);

	if (!candidate) {
		candidate = xcalloc(1, sizeof(*candidate));
		candidate->name = name;
		g_hash_table_insert(counts->switches, (char *)name, candidate);
	}
	return candidate;
}

/* A port counts once, by its worst finding. */
static bool is_first_of_port(const struct fleet_node *node, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (node->findings[i].where == node->findings[index].where)
			return false;
	return *node->findings[index].where;
}

static void count_node(struct cause_counts *counts, const struct fleet_node *node,
		       enum severity severity)
{
	for (size_t i = 0; i < node->finding_count; i++) {
		const struct fleet_finding *finding = &node->findings[i];

		if (finding->severity != severity || !is_first_of_port(node, i))
			continue;
		counts->port_count++;
		if (finding->code == FINDING_LINK_INIT || finding->code == FINDING_LINK_ARMED)
			count_port(&counts->subnet_manager, node);
		else if (*finding->peer_name)
			count_port(get_switch_candidate(counts, finding->peer_name), node);
	}
}

static bool has_significant_share(const struct cause_candidate *candidate, size_t all_ports)
{
	return candidate->port_count >= COMMON_CAUSE_MIN_PORTS &&
	       (candidate->port_count * 3 >= all_ports ||
		candidate->port_count >= SIGNIFICANT_PORT_COUNT);
}

static bool is_significant(const struct cause_candidate *candidate, size_t all_ports)
{
	return candidate->nodes > 1 && has_significant_share(candidate, all_ports);
}

static int compare_candidates(const void *first, const void *second)
{
	const struct cause_candidate *a = first;
	const struct cause_candidate *b = second;

	if (a->port_count != b->port_count)
		return a->port_count > b->port_count ? -1 : 1;
	return strverscmp(a->name, b->name);
}

static struct finding *add_cause(struct findings *causes, enum finding_code code, size_t port_count,
				 const struct cause_counts *counts, const char *predicate)
{
	struct finding *cause = findings_add(causes, code, nullptr, "%zu of %zu ports", port_count,
					     counts->port_count);

	TEXT_SET(cause->detail, "%s of these %s ports %s", format_count(port_count).text,
		 format_count(counts->port_count).text, predicate);
	return cause;
}

static void add_switches(struct findings *causes, const struct cause_counts *counts)
{
	g_autoptr(GList) ranked =
		g_list_sort(g_hash_table_get_values(counts->switches), compare_candidates);

	for (const GList *item = ranked; item; item = item->next) {
		const struct cause_candidate *candidate = item->data;

		if (!is_significant(candidate, counts->port_count))
			continue;
		struct finding *cause = add_cause(causes, FINDING_FLEET_COMMON_SWITCH,
						  candidate->port_count, counts, "are on ");

		TEXT_ADD(cause->detail, "%s", candidate->name);
		TEXT_SET(cause->peer.name, "%s", candidate->name);
	}
}

struct findings fleet_find_common_causes(const struct fleet *fleet)
{
	struct cause_counts counts = { .switches = g_hash_table_new_full(nullptr, nullptr, nullptr,
									 free) };
	struct findings causes = {};

	/* Warnings count only if no port has failed, since they would dilute the failures. */
	for (size_t i = 0; i < fleet->count; i++)
		count_node(&counts, &fleet->nodes[i], SEVERITY_FAILURE);
	const bool any_failed = counts.port_count > 0;

	for (size_t i = 0; !any_failed && i < fleet->count; i++)
		count_node(&counts, &fleet->nodes[i], SEVERITY_WARNING);

	if (is_significant(&counts.subnet_manager, counts.port_count))
		add_cause(&causes, FINDING_FLEET_COMMON_SM, counts.subnet_manager.port_count,
			  &counts, "wait for a subnet manager");
	add_switches(&causes, &counts);
	g_hash_table_unref(counts.switches);
	return causes;
}

static void count_down_ports(struct cause_counts *counts, const struct fleet_node *node)
{
	for (size_t i = 0; i < node->finding_count; i++) {
		const struct fleet_finding *finding = &node->findings[i];

		counts->port_count += finding->code == FINDING_LINK_DOWN;
		if (finding->code == FINDING_LINK_DOWN && *finding->peer_name)
			count_port(get_switch_candidate(counts, finding->peer_name), node);
	}
}

static bool is_switch_fault(const struct cause_counts *counts, const struct fleet_finding *finding)
{
	const struct cause_candidate *candidate =
		g_hash_table_lookup(counts->switches, finding->peer_name);

	return finding->code == FINDING_LEAF_ISOLATED ||
	       (finding->code == FINDING_LINK_DOWN && candidate &&
		has_significant_share(candidate, counts->port_count));
}

void fleet_mark_switch_faults(struct fleet *fleet)
{
	struct cause_counts counts = { .switches = g_hash_table_new_full(nullptr, nullptr, nullptr,
									 free) };

	for (size_t i = 0; i < fleet->count; i++)
		count_down_ports(&counts, &fleet->nodes[i]);
	for (size_t i = 0; i < fleet->count; i++) {
		struct fleet_finding *findings = fleet->nodes[i].findings;

		for (size_t k = 0; k < fleet->nodes[i].finding_count; k++)
			findings[k].is_switch_fault = is_switch_fault(&counts, &findings[k]);
	}
	g_hash_table_unref(counts.switches);
}

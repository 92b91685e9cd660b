#include "fleet/groups.h"

#include <stdlib.h>
#include <string.h>

static guint hash_node(const void *key)
{
	const struct fleet_node *node = key;
	guint hash = node->totals.total * 31 + node->totals.lowest_rate_mbps;

	for (size_t i = 0; i < node->finding_count; i++)
		hash = (hash * 31 + g_direct_hash(node->findings[i].where)) * 31 +
		       g_direct_hash(node->findings[i].fault);
	return hash;
}

static bool is_same_finding(const struct fleet_finding *a, const struct fleet_finding *b)
{
	return a->code == b->code && a->severity == b->severity && a->where == b->where &&
	       a->fault == b->fault;
}

static gboolean is_same_row(const void *first, const void *second)
{
	const struct fleet_node *a = first;
	const struct fleet_node *b = second;

	if (a->has_totals != b->has_totals || a->finding_count != b->finding_count ||
	    a->omitted_count != b->omitted_count ||
	    memcmp(&a->totals, &b->totals, sizeof(a->totals)) != 0)
		return false;
	for (size_t i = 0; i < a->finding_count; i++)
		if (!is_same_finding(&a->findings[i], &b->findings[i]))
			return false;
	return true;
}

static int compare_groups(const void *first, const void *second)
{
	const struct group *a = first;
	const struct group *b = second;
	const enum severity a_worst = a->nodes[0]->findings[0].severity;
	const enum severity b_worst = b->nodes[0]->findings[0].severity;

	if (a_worst != b_worst)
		return a_worst > b_worst ? -1 : 1;
	if (a->count != b->count)
		return a->count > b->count ? -1 : 1;
	return (a->nodes[0] > b->nodes[0]) - (a->nodes[0] < b->nodes[0]);
}

struct groups fleet_group_nodes(const struct fleet *fleet)
{
	g_autoptr(GHashTable) by_row = g_hash_table_new(hash_node, is_same_row);
	struct groups groups = { .items = xcalloc(fleet->count, sizeof(*groups.items)) };

	for (size_t i = 0; i < fleet->count; i++) {
		struct fleet_node *node = &fleet->nodes[i];

		if (node->finding_count == 0)
			continue;
		struct group *group = g_hash_table_lookup(by_row, node);

		if (!group) {
			group = &groups.items[groups.count++];
			g_hash_table_insert(by_row, node, group);
		}
		/* NOLINTNEXTLINE(bugprone-sizeof-expression): the elements are pointers. */
		*ARRAY_PUSH(group->nodes, group->count) = node;
	}
	qsort(groups.items, groups.count, sizeof(*groups.items), compare_groups);
	return groups;
}

void groups_free(struct groups *groups)
{
	for (size_t i = 0; i < groups->count; i++)
		free(groups->items[i].nodes);
	free(groups->items);
}

struct finding group_get_finding(const struct group *group, size_t index)
{
	struct fleet_finding shared = group->nodes[0]->findings[index];

	for (size_t i = 1; i < group->count; i++) {
		const struct fleet_finding *other = &group->nodes[i]->findings[index];

		if (other->peer_name != shared.peer_name)
			shared.peer_name = "";
		if (!*shared.peer_name || other->peer_port != shared.peer_port)
			shared.peer_port = 0;
	}
	return fleet_finding_expand(&shared);
}

int64_t group_get_since_time_s(const struct group *group)
{
	int64_t earliest_s = 0;

	for (size_t i = 0; i < group->count; i++) {
		const int64_t since_s = group->nodes[i]->since_s;

		if (since_s > 0 && (earliest_s == 0 || since_s < earliest_s))
			earliest_s = since_s;
	}
	return earliest_s;
}

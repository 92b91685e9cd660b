#include "fleet/selection.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "util/clock.h"

/* Longer than libslurm's own timeout of 10 s. */
constexpr int CONTROLLER_TIMEOUT_MS = 15000;
/* For hosts that may have no Slurm. */
constexpr int OPTIONAL_REQUEST_TIMEOUT_MS = 1000;

static void add_node(struct selection *selection, const char *name,
		     const struct node_status *status)
{
	*ARRAY_PUSH(selection->items, selection->count) = (struct selected_node){ name, status };
}

bool select_hosts(struct selection *selection, const char *hostlist, struct error *error)
{
	struct hostset *hosts = hostset_parse(hostlist, error);

	if (!hosts)
		return false;
	selection->names = hostset_expand(hosts);
	hostset_free(hosts);
	for (size_t i = 0; i < selection->names.count; i++)
		add_node(selection, selection->names.items[i], nullptr);
	return true;
}

static void attach_statuses(struct selection *selection)
{
	const struct node_list *cluster = &selection->cluster;
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < cluster->count; i++)
		g_hash_table_insert(by_name, (char *)cluster->items[i].name, &cluster->items[i]);
	for (size_t i = 0; i < selection->count; i++)
		selection->items[i].status = g_hash_table_lookup(by_name, selection->items[i].name);
}

void selection_try_controller(struct selection *selection)
{
	struct error ignored;

	if (nodes_read_all(NODES_PLAIN, clock_get_monotonic_ms() + OPTIONAL_REQUEST_TIMEOUT_MS,
			   &selection->cluster, &ignored))
		attach_statuses(selection);
}

static bool is_in_partition(const struct node_status *node, const char *partition)
{
	const size_t length = strlen(partition);

	for (const char *at = node->partitions; (at = strstr(at, partition)); at++)
		if ((at == node->partitions || at[-1] == ',') && (!at[length] || at[length] == ','))
			return true;
	return false;
}

static bool partition_has_nodes(const struct node_list *cluster, const char *partition)
{
	for (size_t i = 0; i < cluster->count; i++)
		if (is_in_partition(&cluster->items[i], partition))
			return true;
	return false;
}

static bool is_in_any_partition(const struct node_status *node, char **partitions)
{
	for (; node && *partitions; partitions++)
		if (is_in_partition(node, *partitions))
			return true;
	return false;
}

static bool filter_by_partitions(struct selection *selection, const char *list, struct error *error)
{
	g_auto(GStrv) partitions = g_strsplit(list, ",", 0);
	size_t kept = 0;

	for (char **partition = partitions; *partition; partition++)
		if (!*g_strstrip(*partition) ||
		    !partition_has_nodes(&selection->cluster, *partition))
			return error_set(error, "partition '%s' does not exist, or has no nodes",
					 *partition);
	for (size_t i = 0; i < selection->count; i++)
		if (is_in_any_partition(selection->items[i].status, partitions))
			selection->items[kept++] = selection->items[i];
	selection->count = kept;
	return kept > 0 || error_set(error, "none of these nodes is in partition '%s'", list);
}

bool select_from_cluster(struct selection *selection, const char *hostlist, const char *partitions,
			 struct error *error)
{
	struct node_list *cluster = &selection->cluster;

	if (hostlist && !select_hosts(selection, hostlist, error))
		return false;
	if (!nodes_read_all(partitions ? NODES_WITH_PARTITIONS : NODES_PLAIN,
			    clock_get_monotonic_ms() + CONTROLLER_TIMEOUT_MS, cluster, error))
		return false;
	if (cluster->count == 0)
		return error_set(error, "the controller returned no nodes for this user");

	if (hostlist)
		attach_statuses(selection);
	else
		for (size_t i = 0; i < cluster->count; i++)
			add_node(selection, cluster->items[i].name, &cluster->items[i]);
	return !partitions || filter_by_partitions(selection, partitions, error);
}

void selection_free(struct selection *selection)
{
	free(selection->items);
	node_list_free(&selection->cluster);
	host_names_free(&selection->names);
}

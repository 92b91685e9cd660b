#include "slurm/drain_queue.h"

#include <stdlib.h>
#include <string.h>

#include "util/hostlist.h"

/* Below this, reading all nodes costs no more than reading a few. */
constexpr int QUEUE_MIN_NODES = 64;
/* More than one, so that a node whose health check has stopped does not block the queue. */
constexpr int WAITING_PEERS_MIN = 2;

size_t partitions_count_nodes(const partition_info_msg_t *partitions)
{
	size_t count = 0;

	for (size_t i = 0; i < partitions->record_count; i++)
		count += partitions->partition_array[i].total_nodes;
	return count;
}

static bool is_member(const partition_info_t *partition, const char *name)
{
	return hostlist_contains(string_or_empty(partition->nodes), name);
}

/* The members of the smallest partition of node `name`. */
static struct host_names list_peers(const partition_info_msg_t *partitions, const char *name)
{
	const partition_info_t *smallest = nullptr;
	struct error ignored;

	for (size_t i = 0; i < partitions->record_count; i++) {
		const partition_info_t *partition = &partitions->partition_array[i];

		if ((!smallest || partition->total_nodes < smallest->total_nodes) &&
		    is_member(partition, name))
			smallest = partition;
	}
	struct hostset *hosts = smallest ? hostset_parse(smallest->nodes, &ignored) : nullptr;
	struct host_names names = hosts ? hostset_expand(hosts) : (struct host_names){};

	hostset_free(hosts);
	return names;
}

/* Otherwise `peer` may be waiting for a partition's limit that does not apply to `name`. */
static bool shares_all_limits(const partition_info_msg_t *partitions, const char *peer,
			      const char *name)
{
	for (size_t i = 0; i < partitions->record_count; i++)
		if (is_member(&partitions->partition_array[i], peer) &&
		    !is_member(&partitions->partition_array[i], name))
			return false;
	return true;
}

static bool is_waiting(const struct drain_request *request, const struct node_status *node,
		       int64_t now_s)
{
	return !node_is_closed(node) && !(node->flags & (NODE_POWERED_OFF | NODE_MAINTENANCE)) &&
	       request->is_waiting_for_slot(node->comment, now_s);
}

bool drain_queue_is_behind_peers(const struct drain_request *request,
				 const partition_info_msg_t *partitions)
{
	if (!request->is_waiting_for_slot || partitions_count_nodes(partitions) < QUEUE_MIN_NODES)
		return false;
	struct host_names peers = list_peers(partitions, request->node);
	struct node_reply reply = {};
	struct error ignored;
	size_t index = 0;
	int waiting_count = 0;

	while (index < peers.count && strcmp(peers.items[index], request->node) != 0)
		index++;
	for (size_t offset = 1; offset <= index && waiting_count < WAITING_PEERS_MIN; offset *= 2) {
		const char *peer = peers.items[index - offset];

		if (shares_all_limits(partitions, peer, request->node) &&
		    node_reply_load(&reply, peer, &ignored))
			waiting_count += is_waiting(request, reply.items, reply.now_s);
	}
	node_reply_free(&reply);
	host_names_free(&peers);
	return waiting_count == WAITING_PEERS_MIN;
}

size_t drain_queue_count_readers(const struct drain_request *request, const struct node_reply *all)
{
	if (!request->is_waiting_for_slot)
		return all->count;
	bool *waits = xcalloc(all->count + 1, sizeof(*waits));
	size_t reader_count = 1;

	for (size_t index = 0; index < all->count; index++) {
		int waiting_count = 0;

		waits[index] = is_waiting(request, &all->items[index], all->now_s);
		for (size_t offset = 1; offset <= index; offset *= 2)
			waiting_count += waits[index - offset];
		reader_count += waits[index] && waiting_count < WAITING_PEERS_MIN;
	}
	free(waits);
	return reader_count;
}

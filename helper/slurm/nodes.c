#include "slurm/nodes.h"

#include "slurm/request.h"

struct reading {
	/* Null for every node. */
	const char *name;
	enum node_detail detail;
	struct node_list list;
};

static bool copy_nodes_to_shared(struct reading *reading, const struct node_reply *reply)
{
	struct shared_arena *arena = &reading->list.arena;

	arena->used_size = reply->count * sizeof(*reply->items);
	for (size_t i = 0; i < reply->count; i++) {
		struct node_status node = reply->items[i];

		if (!shared_arena_copy_string(arena, &node.name) ||
		    !shared_arena_copy_string(arena, &node.host) ||
		    !shared_arena_copy_string(arena, &node.reason) ||
		    !shared_arena_copy_string(arena, &node.comment) ||
		    !shared_arena_copy_string(arena, &node.partitions))
			return false;
		reading->list.items[i] = node;
	}
	reading->list.count = reply->count;
	reading->list.now_s = reply->now_s;
	return true;
}

static bool add_partitions(struct node_reply *reply, struct error *error)
{
	partition_info_msg_t *partitions = request_load_partitions(error);

	if (!partitions)
		return false;
	node_reply_set_partitions(reply, partitions);
	LIBSLURM(slurm_free_partition_info_msg)(partitions);
	return true;
}

static bool read_task(void *context, struct error *error)
{
	/* Never freed: the child ends here, and freeing 10,000 records would delay that. */
	static struct node_reply reply;
	struct reading *reading = context;

	return node_reply_load(&reply, reading->name, error) &&
	       (reading->detail == NODES_PLAIN || add_partitions(&reply, error)) &&
	       (copy_nodes_to_shared(reading, &reply) ||
		error_set(error, "the nodes' reasons and comments exceed %zu bytes",
			  SHARED_ARENA_SIZE));
}

static bool read_nodes(struct reading *reading, int64_t deadline_ms, struct node_list *nodes,
		       struct error *error)
{
	reading->list.arena = shared_arena_create(0);
	reading->list.items = (struct node_status *)reading->list.arena.memory;
	bool ok = request_run(read_task, reading, sizeof(*reading), deadline_ms, error);

	*nodes = reading->list;
	if (!ok)
		node_list_free(nodes);
	return ok;
}

bool nodes_read_one(const char *name, int64_t deadline_ms, struct node_list *nodes,
		    struct error *error)
{
	return read_nodes(&(struct reading){ .name = name }, deadline_ms, nodes, error);
}

bool nodes_read_all(enum node_detail detail, int64_t deadline_ms, struct node_list *nodes,
		    struct error *error)
{
	return read_nodes(&(struct reading){ .detail = detail }, deadline_ms, nodes, error);
}

void node_list_free(struct node_list *nodes)
{
	shared_arena_free(&nodes->arena);
	*nodes = (struct node_list){};
}

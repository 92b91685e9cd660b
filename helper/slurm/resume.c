#include <stdlib.h>
#include <string.h>

#include "slurm/drain.h"
#include "slurm/node_update.h"

struct resume_request {
	const char *const *nodes;
	size_t count;
	unsigned flags;
	/* Shared with the child. */
	enum resume_outcome *outcomes;
	size_t done;
};

static bool read_return_to_service(bool *is_enabled, struct error *error)
{
	const slurm_conf_t *conf = request_get_config(error);

	*is_enabled = conf && conf->ret2service != 0;
	return conf;
}

static bool send_resume(const struct node_status *node, struct error *error)
{
	char *comment = comment_replace_part(node->comment, COMMENT_LOST_LINK, nullptr);
	/* RESUME would also clear whatever an administrator has set since the read. */
	uint32_t state = node->flags & NODE_DOWN ? NODE_RESUME : NODE_STATE_UNDRAIN;
	bool ok = node_update(node, (struct node_update){ state, .comment = comment }, error);

	free(comment);
	return ok;
}

static bool resume_node(struct resume_request *work, struct node_reply *reply, struct error *error)
{
	const char *name = work->nodes[work->done];
	bool may_return = true;
	struct error ignored;

	if (!node_reply_load(reply, name, error))
		return false;
	/* That request may be slow, so the node is read again after it. */
	if ((reply->items->flags & NODE_DOWN) && (work->flags & RESUME_IF_DOWN) &&
	    (!read_return_to_service(&may_return, error) || !node_reply_load(reply, name, error)))
		return false;
	work->outcomes[work->done] = node_predict_resume(
		reply->items, may_return ? work->flags : work->flags & ~(unsigned)RESUME_IF_DOWN);
	if (work->outcomes[work->done] != RESUME_DONE || send_resume(reply->items, error))
		return true;
	/* Before slurmd has registered, the controller returns an error but undrains the node. */
	return node_reply_load(reply, name, &ignored) && !(reply->items->flags & NODE_DRAIN);
}

static bool resume_task(void *context, struct error *error)
{
	struct resume_request *work = context;
	struct node_reply reply = {};

	while (work->done < work->count && resume_node(work, &reply, error))
		work->done++;
	node_reply_free(&reply);
	return work->done == work->count;
}

bool nodes_resume(const char *const *nodes, size_t count, unsigned flags, int64_t deadline_ms,
		  enum resume_outcome *outcomes, size_t *done, struct error *error)
{
	*done = 0;
	if (count == 0)
		return true;
	size_t size = count * sizeof(*outcomes);
	struct resume_request work = { nodes, count, flags, shared_alloc(size) };
	bool ok = request_run(resume_task, &work, sizeof(work), deadline_ms, error);

	memcpy(outcomes, work.outcomes, size);
	shared_free(work.outcomes, size);
	*done = work.done;
	return ok;
}

bool node_resume(const char *node, unsigned flags, int64_t deadline_ms,
		 enum resume_outcome *outcome, struct error *error)
{
	size_t done;

	return nodes_resume(&node, 1, flags, deadline_ms, outcome, &done, error);
}

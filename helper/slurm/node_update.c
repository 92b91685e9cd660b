#include "slurm/node_update.h"

#include <stdlib.h>
#include <string.h>

#include "slurm/drain.h"
#include "slurm/drain_limit.h"

static char *get_if_changed(const char *requested, const char *present)
{
	return requested && strcmp(requested, present) != 0 ? (char *)requested : nullptr;
}

bool node_update(const struct node_status *node, struct node_update update, struct error *error)
{
	update_node_msg_t message;

	LIBSLURM(slurm_init_update_node_msg)(&message);
	message.node_names = (char *)node->name;
	message.comment = get_if_changed(update.comment, node->comment);
	if (!update.state && !message.comment && !get_if_changed(update.reason, node->reason))
		return true;
	if (update.state)
		message.node_state = update.state;
	message.reason = (char *)update.reason;
	/* An update clears the reason of a node that waits to reboot, unless it is resent. */
	if (!update.reason && node->reason[0] && !node_is_closed(node))
		message.reason = (char *)node->reason;
	return LIBSLURM(slurm_update_node)(&message) == SLURM_SUCCESS ||
	       request_set_error(error, "cannot update node %s", node->name);
}

struct publish_request {
	const char *node;
	const char *summary;
};

static bool write_summary(const struct node_reply *reply, const char *summary, struct error *error)
{
	char *comment = comment_replace_part(reply->items->comment, COMMENT_SUMMARY, summary);

	if (!claim_get_time_s(comment, reply->now_s))
		comment_set_part(&comment, COMMENT_CLAIM, nullptr);
	/* An administrator's resume leaves it behind. */
	if (!node_is_gate_drained(reply->items))
		comment_set_part(&comment, COMMENT_LOST_LINK, nullptr);
	bool ok = node_update(reply->items, (struct node_update){ .comment = comment }, error);

	free(comment);
	return ok;
}

static bool publish_task(void *context, struct error *error)
{
	const struct publish_request *request = context;
	struct node_reply reply = {};
	bool ok = node_reply_load(&reply, request->node, error) &&
		  write_summary(&reply, request->summary, error);

	node_reply_free(&reply);
	return ok;
}

bool node_publish_summary(const char *node, const char *summary, int64_t deadline_ms,
			  struct error *error)
{
	struct publish_request request = { node, summary };

	return request_run(publish_task, &request, sizeof(request), deadline_ms, error);
}

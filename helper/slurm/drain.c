#include "slurm/drain.h"

#include <stdlib.h>
#include <string.h>

#include "slurm/drain_slot.h"
#include "slurm/node_update.h"
#include "util/string_util.h"

/* A lost link's drain also needs one once its fault is of another kind, unless it is held. */
static bool needs_slot(const struct drain_request *request, const struct node_status *node)
{
	if (request->is_lost_link)
		return false;
	if (node_get_owner(node) == OWNER_NOBODY)
		return !request->is_reason_only;
	return node_get_owner(node) == OWNER_GATE && node_has_lost_link(node);
}

static bool is_exempt(const struct drain_request *request, const struct node_status *node)
{
	return request->is_lost_link ||
	       (node_get_owner(node) == OWNER_GATE_HELD && node_has_lost_link(node));
}

static enum decision get_decision(const struct slot_attempt *attempt, enum limit_step step)
{
	const struct drain_request *request = &attempt->request;
	const struct node_status *node = attempt->own.items;
	enum drain_owner owner = node_get_owner(node);

	/* If the claim was overwritten after the count, another node may have taken the slot. */
	if (needs_slot(request, node) &&
	    (step != LIMIT_DRAIN || !claim_get_time_s(node->comment, attempt->own.now_s)))
		return DECISION_OVER_LIMIT;
	if (node_accepts_drain(node, request->is_lost_link))
		return request->is_reason_only ? DECISION_UNCONFIRMED : DECISION_DRAIN;
	if (owner == OWNER_OTHER || (owner == OWNER_PROLOG_ERROR && !request->adopt_prolog_error))
		return DECISION_FOREIGN_DRAIN;
	if (owner == OWNER_GATE_HELD && !text_starts_with(request->reason, HELD_REASON_PREFIX))
		return DECISION_STAYS_DRAINED;
	return strcmp(node->reason, request->reason) == 0 &&
			       node_has_lost_link(node) == is_exempt(request, node)
		       ? DECISION_STAYS_DRAINED
		       : DECISION_UPDATE_REASON;
}

/* One update, so that the node is never visible with neither its claim nor its drain. */
static bool send_update(struct slot_attempt *attempt, enum limit_step step, struct error *error)
{
	const struct drain_request *request = &attempt->request;
	const struct node_status *node = attempt->own.items;
	enum decision decision = get_decision(attempt, step);
	struct node_update update = {};
	char *comment = xstrdup(node->comment);

	/* A live claim that is not this attempt's belongs to a run that overlaps with it. */
	if (attempt->has_claimed || !claim_get_time_s(comment, attempt->own.now_s))
		comment_set_part(&comment, COMMENT_CLAIM, nullptr);
	if (decision_is_update(decision)) {
		/* A reason is sent without a state, so it cannot drain a node just resumed. */
		update.state = decision == DECISION_DRAIN ? NODE_STATE_DRAIN : 0;
		update.reason = request->reason;
		if (request->summary)
			comment_set_part(&comment, COMMENT_SUMMARY, request->summary);
		comment_set_part(&comment, COMMENT_LOST_LINK,
				 is_exempt(request, node) ? "" : nullptr);
	}
	update.comment = comment;
	attempt->result.decision = decision;
	attempt->result.is_closed = decision == DECISION_DRAIN || node_is_closed(node);
	bool ok = node_update(node, update, error);

	free(comment);
	return ok;
}

static bool drain_task(void *context, struct error *error)
{
	struct slot_attempt *attempt = context;
	enum limit_step step = LIMIT_YIELD;
	bool ok = node_reply_load(&attempt->own, attempt->request.node, error) &&
		  (!needs_slot(&attempt->request, attempt->own.items) ||
		   drain_slot_acquire(attempt, &step, error)) &&
		  send_update(attempt, step, error);

	node_reply_free(&attempt->own);
	return ok;
}

bool node_drain(const struct drain_request *request, int64_t deadline_ms,
		struct drain_result *result, struct error *error)
{
	struct slot_attempt attempt = { *request, deadline_ms };
	bool ok = request_run(drain_task, &attempt, sizeof(attempt), deadline_ms, error);

	*result = attempt.result;
	return ok;
}

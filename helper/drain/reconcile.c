#include "drain/reconcile.h"

#include <string.h>

#include "util/string_util.h"

/* A controller that responds again processes queued requests, and slurmd retries its own. */
constexpr int PENDING_WINDOW_S = 2 * MINUTE_S;
/* From a rejection to the end of its prolog. */
constexpr int PROLOG_END_S = 25;

static enum reconcile_result reconcile_gate_drain(struct drain_state *state,
						  const struct plan_input *input)
{
	struct current_drain *current = &state->current;
	enum reconcile_result result = RECONCILE_UNCHANGED;
	bool is_expected = strcmp(current->reason, input->node->reason) == 0;

	if (current->owner == OWNER_NOBODY) {
		result = state->pending.drain ? RECONCILE_LATE_DRAIN : RECONCILE_FOUND_DRAIN;
		if (!state->pending.drain || !is_expected)
			current->origin = DRAIN_ORIGIN_NODE;
		drain_state_begin_drain(state, input->policy, input->node->reason, input->now_s);
	} else if (current->owner == OWNER_OTHER) {
		result = RECONCILE_FOUND_DRAIN;
		current->origin = DRAIN_ORIGIN_NODE;
		current->start_time_s = input->now_s;
	} else if (!is_expected && node_get_owner(input->node) == OWNER_GATE_HELD) {
		/* A sweep's hold, for a fault that this node cannot see. */
		drain_state_set_origin(state, input->policy, DRAIN_ORIGIN_NODE);
	}
	current->owner = node_get_owner(input->node);
	TEXT_SET(current->reason, "%s", input->node->reason);
	text_sanitize(current->reason);
	return result;
}

static enum reconcile_result reconcile_foreign_drain(struct drain_state *state,
						     const struct plan_input *input)
{
	bool was_drained = drain_state_is_drained(state);
	/* Then the end of that drain resets the counts, which include the work on the cables. */
	bool has_fault = input->is_link_down_new ||
			 condition_is_failed(condition_from_findings(input->findings));

	/* Slurm sets and clears DOWN by itself, which is not an administrator's resume. */
	if (was_drained || (has_fault && (input->node->flags & (NODE_DRAIN | NODE_FAIL))))
		state->current.owner = OWNER_OTHER;
	return was_drained ? RECONCILE_TAKEN_OVER : RECONCILE_UNCHANGED;
}

static enum reconcile_result reconcile_no_drain(struct drain_state *state,
						const struct plan_input *input)
{
	if (state->current.owner == OWNER_NOBODY)
		return RECONCILE_UNCHANGED;
	if (state->pending.resume) {
		record_resume(state, input);
		return RECONCILE_LATE_RESUME;
	}
	state->current.owner = OWNER_NOBODY;
	drain_state_reset_repeats(state);
	return RECONCILE_RESUMED_BY_ADMINISTRATOR;
}

static void clear_pending_drain(struct pending_requests *pending)
{
	pending->drain = false;
	pending->rejection_time_s = 0;
	pending->expiry_time_s = 0;
}

/* A drain that has not appeared may still be queued, so it stays pending for PENDING_WINDOW_S. */
static void expire_pending(struct drain_state *state, const struct plan_input *input,
			   bool was_resumed)
{
	struct pending_requests *pending = &state->pending;
	int64_t time_s = input->controller_time_s;
	bool has_expired =
		pending->expiry_time_s && (was_resumed || time_s > pending->expiry_time_s);

	pending->resume = false;
	if (plan_owns_prolog_error(state, input->node))
		return;
	if (time_s > pending->repeated_failure_time_s + REPEATED_FAILURE_WINDOW_S)
		pending->repeated_failure_time_s = 0;
	if (node_is_gate_drained(input->node) || has_expired)
		clear_pending_drain(pending);
	else if (!pending->expiry_time_s && (pending->drain || pending->rejection_time_s))
		pending->expiry_time_s = time_s + PENDING_WINDOW_S;
}

static void cache_node(struct controller_cache *cache, const struct node_status *node)
{
	const char *blocker = node_get_resume_blocker(node);

	cache->is_synced = true;
	cache->in_maintenance = node->flags & NODE_MAINTENANCE;
	if (!(node->flags & NODE_DOWN) && node->boot_time_s)
		cache->boot_time_s = node->boot_time_s;
	TEXT_SET(cache->resume_blocker, "%s", blocker ? blocker : "");
}

enum reconcile_result reconcile_node(struct drain_state *state, const struct plan_input *input)
{
	const struct node_status *node = input->node;
	enum reconcile_result result;

	if (node_is_gate_drained(node))
		result = reconcile_gate_drain(state, input);
	else if (node_get_owner(node) == OWNER_NOBODY || plan_owns_prolog_error(state, node))
		result = reconcile_no_drain(state, input);
	else
		result = reconcile_foreign_drain(state, input);
	expire_pending(state, input, result == RECONCILE_RESUMED_BY_ADMINISTRATOR);
	cache_node(&state->controller, node);
	return result;
}

/* A later failure only lowers the origin. Only the history can raise it, once the link is back. */
static void update_origin(struct drain_state *state, const struct plan_input *input,
			  enum condition condition)
{
	enum drain_origin origin = state->current.origin;

	if (condition_is_failed(condition) && drain_origin_from_findings(input->findings) < origin)
		origin = drain_origin_from_findings(input->findings);
	else if (condition == CONDITION_HEALTHY && origin == DRAIN_ORIGIN_LOST_LINK &&
		 input->outages_were_shared)
		origin = DRAIN_ORIGIN_SHARED;
	drain_state_set_origin(state, input->policy, origin);
}

void reconcile_findings(struct drain_state *state, const struct plan_input *input)
{
	enum condition condition = condition_from_findings(input->findings);
	int64_t *healthy_time_s = &state->current.healthy_time_s;
	/*
	 * A history failure clears after the resume wait without errors. That interval counts as
	 * healthy time, so that the wait is not applied twice.
	 */
	bool is_recovering =
		condition == CONDITION_HEALTHY || condition == CONDITION_FAILED_HISTORY;

	if (!is_recovering || !drain_state_is_drained(state))
		*healthy_time_s = 0;
	else if (!*healthy_time_s)
		*healthy_time_s = input->now_s;
	else if (input->link_down_time_s > *healthy_time_s)
		*healthy_time_s = input->link_down_time_s;
	if (drain_state_is_drained(state))
		update_origin(state, input, condition);
	else
		state->current.is_inherited = false;
	if (!plan_requires_drain(input) || condition == CONDITION_LOST_LINK ||
	    state->current.owner == OWNER_OTHER)
		state->limit = (struct limit_cache){};
}

void record_pending_update(struct drain_state *state, const struct plan *plan)
{
	if (plan->decision == DECISION_RESUME) {
		state->pending.resume = true;
		return;
	}
	TEXT_SET(state->current.reason, "%s", plan->reason.text);
	state->current.origin = plan->origin;
	state->pending.drain = true;
	state->pending.expiry_time_s = 0;
}

void record_rejection(struct drain_state *state, int64_t now_s, int64_t controller_time_s)
{
	if (!state->pending.rejection_time_s)
		state->pending.rejection_time_s = now_s;
	state->pending.expiry_time_s = controller_time_s ? controller_time_s + PROLOG_END_S : 0;
}

void record_drain(struct drain_state *state, const struct plan_input *input,
		  const struct plan *plan)
{
	bool is_held = text_starts_with(plan->reason.text, HELD_REASON_PREFIX);

	TEXT_SET(state->current.reason, "%s", plan->reason.text);
	state->current.origin = plan->origin;
	if (!drain_state_is_drained(state))
		drain_state_begin_drain(state, input->policy, plan->reason.text, input->now_s);
	state->current.owner = is_held ? OWNER_GATE_HELD : OWNER_GATE;
	state->limit = (struct limit_cache){};
	clear_pending_drain(&state->pending);
	reconcile_findings(state, input);
}

void record_resume(struct drain_state *state, const struct plan_input *input)
{
	if (state->current.origin != DRAIN_ORIGIN_SHARED)
		state->repeats.resume_time_s = input->now_s;
	state->current.owner = OWNER_NOBODY;
	state->current.healthy_time_s = 0;
	state->pending.resume = false;
}

void record_over_limit(struct drain_state *state, const struct plan_input *input,
		       int64_t retry_after_s)
{
	if (!drain_state_is_drained(state))
		TEXT_SET(state->current.reason, "%s",
			 reason_from_findings(input->findings, false).text);
	state->limit.retry_time_s = input->now_s + retry_after_s;
	state->limit.max_drained = input->policy->max_drained.value;
}

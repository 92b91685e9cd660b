#include "drain/plan.h"

#include <inttypes.h>
#include <string.h>

#include "drain/reconcile.h"
#include "util/units.h"

/* munge rejects every request from a node whose clock is further off. */
constexpr int CLOCK_SKEW_MAX_S = 5 * MINUTE_S;
/* slurmctld derives BootTime from the uptime in each registration, so it varies. */
constexpr int BOOT_TIME_TOLERANCE_S = 30;

static enum condition get_finding_condition(const struct finding *finding)
{
	static const enum condition failure_conditions[] = {
		[FINDING_SOURCE_CURRENT] = CONDITION_FAILED,
		[FINDING_SOURCE_HISTORY] = CONDITION_FAILED_HISTORY,
		[FINDING_SOURCE_INITIALIZING] = CONDITION_INITIALIZING,
	};

	if (finding->severity != SEVERITY_FAILURE)
		return finding->severity == SEVERITY_UNKNOWN ? CONDITION_UNKNOWN
							     : CONDITION_HEALTHY;
	if (finding->is_lost_link && finding->source == FINDING_SOURCE_CURRENT)
		return CONDITION_LOST_LINK;
	return failure_conditions[finding->source];
}

enum condition condition_from_findings(const struct findings *findings)
{
	enum condition worst = CONDITION_HEALTHY;

	for (size_t i = 0; i < findings->count; i++)
		if (get_finding_condition(&findings->items[i]) > worst)
			worst = get_finding_condition(&findings->items[i]);
	return worst;
}

bool condition_is_failed(enum condition condition)
{
	return condition >= CONDITION_FAILED_HISTORY;
}

bool findings_have_initializing_port(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		if (get_finding_condition(&findings->items[i]) == CONDITION_INITIALIZING)
			return true;
	return false;
}

enum drain_origin drain_origin_from_findings(const struct findings *findings)
{
	enum condition worst = condition_from_findings(findings);

	for (const struct finding *finding = findings->items;
	     finding < findings->items + findings->count; finding++)
		if (get_finding_condition(finding) == worst && !finding->is_shared_fault)
			return worst == CONDITION_LOST_LINK ? DRAIN_ORIGIN_LOST_LINK
							    : DRAIN_ORIGIN_NODE;
	return DRAIN_ORIGIN_SHARED;
}

bool plan_requires_drain(const struct plan_input *input)
{
	return input->policy->mode == MODE_DRAIN &&
	       condition_is_failed(condition_from_findings(input->findings));
}

static bool is_limit_cached(const struct drain_state *state, const struct plan_input *input)
{
	return input->now_s < state->limit.retry_time_s && !drain_state_is_drained(state) &&
	       state->limit.max_drained == input->policy->max_drained.value &&
	       condition_from_findings(input->findings) != CONDITION_LOST_LINK;
}

static bool is_steady(const struct drain_state *state, const struct plan_input *input)
{
	const struct pending_requests *pending = &state->pending;

	return state->controller.is_synced && !state->controller.in_maintenance &&
	       state->current.owner == OWNER_NOBODY && !pending->drain &&
	       !pending->rejection_time_s && !pending->repeated_failure_time_s &&
	       !input->is_link_down_new && !input->is_summary_due;
}

bool plan_needs_node(const struct drain_state *state, const struct plan_input *input)
{
	if (plan_requires_drain(input) &&
	    (input->hook == HOOK_PROLOG || !is_limit_cached(state, input)))
		return true;
	/* slurmd does not register until its first health check has ended. */
	if (condition_from_findings(input->findings) == CONDITION_INITIALIZING)
		return false;
	return input->hook == HOOK_HEALTHCHECK ? !is_steady(state, input) : input->is_summary_due;
}

bool plan_rejects_by_default(const struct drain_state *state, const struct plan_input *input)
{
	return input->hook == HOOK_PROLOG && plan_requires_drain(input) &&
	       !is_limit_cached(state, input);
}

bool plan_owns_prolog_error(const struct drain_state *state, const struct node_status *node)
{
	const struct pending_requests *pending = &state->pending;
	int64_t time_s = node->reason_time_s;
	bool is_first = pending->rejection_time_s &&
			time_s >= pending->rejection_time_s - CLOCK_SKEW_MAX_S &&
			(!pending->expiry_time_s || time_s <= pending->expiry_time_s);
	bool is_repeated = pending->repeated_failure_time_s &&
			   time_s > pending->repeated_failure_time_s &&
			   time_s <= pending->repeated_failure_time_s + REPEATED_FAILURE_WINDOW_S;

	return node_get_owner(node) == OWNER_PROLOG_ERROR && (is_first || is_repeated);
}

static enum decision check_preconditions(const struct policy *policy,
					 const struct node_status *node, bool is_lost_link)
{
	if (policy->mode == MODE_LOG)
		return DECISION_WOULD_DRAIN;
	if (!node)
		return DECISION_DRAIN;
	if (!node_accepts_drain(node, is_lost_link) && !node_is_gate_drained(node))
		return DECISION_FOREIGN_DRAIN;
	if (node->flags & NODE_MAINTENANCE)
		return DECISION_MAINTENANCE;
	/* Slurm never powers a drained node up, so no health check would run to resume it. */
	if ((node->flags & NODE_POWERED_OFF) && !node_is_gate_drained(node))
		return DECISION_POWERING_DOWN;
	return DECISION_DRAIN;
}

enum decision plan_check_drain_preconditions(const struct policy *policy,
					     const struct node_status *node)
{
	return check_preconditions(policy, node, false);
}

/* ReturnToService=1 returns an undrained node from DOWN only if it has not rebooted. */
static unsigned get_resume_flags(const struct drain_state *state, const struct node_status *node)
{
	bool has_same_boot =
		node && node->boot_time_s &&
		imaxabs(node->boot_time_s - state->controller.boot_time_s) <= BOOT_TIME_TOLERANCE_S;

	return (has_same_boot ? RESUME_IF_DOWN : 0U) |
	       (state->current.origin == DRAIN_ORIGIN_SHARED ? RESUME_IF_HELD : 0U);
}

static enum decision decide_resume(const struct plan_input *input, const struct plan *plan)
{
	if (!input->node || input->hook != HOOK_HEALTHCHECK)
		return DECISION_WAITING;
	return node_predict_resume(input->node, plan->resume_flags) == RESUME_DONE
		       ? DECISION_RESUME
		       : DECISION_RESUME_BLOCKED;
}

static bool has_waited(const struct drain_state *state, const struct plan_input *input)
{
	return state->current.origin == DRAIN_ORIGIN_SHARED ||
	       input->now_s - state->current.healthy_time_s >=
		       drain_state_get_wait_s(state, input->policy, input->now_s);
}

static enum decision decide_drained(const struct drain_state *state, const struct plan_input *input,
				    const struct plan *plan, bool needs_hold)
{
	const struct node_status *node = input->node;
	enum condition condition = condition_from_findings(input->findings);
	/* An update clears FAIL, and would conflict with what Slurm appends during a reboot. */
	bool may_update = node && !node_get_resume_blocker(node);
	/* A lost link is not back while its port is in a grace period. */
	bool is_settled = condition == CONDITION_LOST_LINK ||
			  !findings_have_initializing_port(input->findings);
	bool is_outdated = may_update && is_settled && plan_requires_drain(input) &&
			   (strcmp(node->reason, plan->reason.text) != 0 ||
			    node_has_lost_link(node) != plan->is_lost_link);
	bool is_held = state->current.owner == OWNER_GATE_HELD;

	if (is_held && needs_hold)
		return is_outdated ? DECISION_UPDATE_REASON : DECISION_STAYS_HELD;
	/* A hold that the repeats do not explain is a sweep's, or was for a switch's restart. */
	if (is_held && (state->current.origin != DRAIN_ORIGIN_SHARED ||
			condition != CONDITION_HEALTHY || input->policy->mode == MODE_LOG))
		return DECISION_STAYS_HELD;
	if (input->policy->mode == MODE_LOG)
		return DECISION_LEFT_DRAINED;
	if (condition == CONDITION_UNKNOWN)
		return DECISION_STAYS_DRAINED;
	if (needs_hold)
		return may_update ? DECISION_HOLD : DECISION_STAYS_DRAINED;
	if (condition == CONDITION_HEALTHY)
		return has_waited(state, input) ? decide_resume(input, plan) : DECISION_WAITING;
	/* The link is back with a failure that max_drained limits, and no slot was free. */
	if (is_outdated && node_has_lost_link(node) && state->limit.retry_time_s)
		return input->hook == HOOK_HEALTHCHECK ? DECISION_RESUME : DECISION_STAYS_DRAINED;
	return is_outdated ? DECISION_UPDATE_REASON : DECISION_STAYS_DRAINED;
}

static enum decision decide_failed(const struct drain_state *state, const struct plan_input *input,
				   bool needs_hold)
{
	enum decision decision = check_preconditions(input->policy, input->node,
						     condition_from_findings(input->findings) ==
							     CONDITION_LOST_LINK);

	if (decision != DECISION_DRAIN)
		return decision;
	if (is_limit_cached(state, input))
		return DECISION_OVER_LIMIT;
	if (!input->node)
		return DECISION_UNCONFIRMED;
	return needs_hold ? DECISION_HOLD : DECISION_DRAIN;
}

static enum decision get_decision(const struct drain_state *state, const struct plan_input *input,
				  const struct plan *plan, bool needs_hold)
{
	enum condition condition = condition_from_findings(input->findings);

	if (input->node && plan_owns_prolog_error(state, input->node) &&
	    input->policy->mode == MODE_DRAIN && !node_get_resume_blocker(input->node))
		return DECISION_ADOPT;
	if (drain_state_is_drained(state))
		return decide_drained(state, input, plan, needs_hold);
	if (condition_is_failed(condition))
		return decide_failed(state, input, needs_hold);
	if (condition == CONDITION_INITIALIZING)
		return DECISION_INITIALIZING;
	if (condition == CONDITION_UNKNOWN)
		return DECISION_UNKNOWN;
	return state->current.owner == OWNER_OTHER ? DECISION_FOREIGN_DRAIN : DECISION_IN_SERVICE;
}

struct plan plan_decide(const struct drain_state *state, const struct plan_input *input)
{
	enum condition condition = condition_from_findings(input->findings);
	bool is_failed = condition_is_failed(condition);
	struct plan plan = {
		.origin = is_failed && !drain_state_is_drained(state)
				  ? drain_origin_from_findings(input->findings)
				  : state->current.origin,
		.resume_flags = get_resume_flags(state, input->node),
	};
	bool needs_hold = drain_state_needs_hold(state, input->policy, plan.origin, input->now_s);

	/* A node that is healthy again keeps its reason, and a held one needs no slot to stay. */
	plan.reason =
		is_failed ? reason_from_findings(input->findings, needs_hold)
			  : reason_from_text(reason_get_faults(state->current.reason), needs_hold);
	plan.is_lost_link = condition == CONDITION_LOST_LINK ||
			    (needs_hold && input->node && node_has_lost_link(input->node));
	plan.decision = get_decision(state, input, &plan, needs_hold);
	return plan;
}

enum job_action plan_get_job_action(const struct plan_input *input, enum decision decision,
				    bool is_closed)
{
	if (input->hook != HOOK_PROLOG)
		return JOB_ACTION_START;
	/* A profile that is wrong on every node must not delay every job in mode = log. */
	if (!plan_requires_drain(input))
		return condition_from_findings(input->findings) == CONDITION_LOST_LINK
			       ? JOB_ACTION_WARN
			       : JOB_ACTION_START;
	if (is_closed || decision == DECISION_UNCONFIRMED)
		return JOB_ACTION_REJECT;
	return input->node || decision == DECISION_OVER_LIMIT ? JOB_ACTION_WARN : JOB_ACTION_REJECT;
}

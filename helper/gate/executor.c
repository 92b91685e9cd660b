#include "gate/executor.h"

#include <sys/param.h>

#include "gate/publish_summary.h"
#include "slurm/drain.h"
#include "slurm/power_saving.h"
#include "util/clock.h"
#include "util/string_util.h"

constexpr int READ_TIMEOUT_MS = 5000;
/* The part of a prolog's deadline that the drain leaves for the requests about the job. */
constexpr int JOB_RESERVE_MS = 4000;
/* Many nodes fail in the same second, and each may read all nodes. */
constexpr int SPREAD_MS = 5000;

static void set_error(struct executor *executor, const struct error *error)
{
	if (!executor->error.message[0])
		executor->error = *error;
}

static struct plan_input build_plan_input(const struct executor *executor)
{
	const struct history *history = executor->history;
	int64_t link_down_time_s = executor->evaluation->last_link_down_time_s;

	return (struct plan_input){
		.hook = executor->hook,
		.policy = executor->policy,
		.findings = &executor->evaluation->findings,
		.node = executor->nodes.count ? executor->nodes.items : nullptr,
		.controller_time_s = executor->nodes.now_s,
		.now_s = executor->now.wall_time_s,
		.link_down_time_s = link_down_time_s ? history_to_wall(history, &executor->now,
								       link_down_time_s)
						     : 0,
		.is_link_down_new = link_down_time_s > executor->state->controller.link_down_time_s,
		.outages_were_shared =
			drain_state_is_drained(executor->state) &&
			history_outages_were_shared(
				history, history_from_wall(history, &executor->now,
							   executor->state->current.start_time_s)),
		.is_summary_due = publish_is_due(executor),
	};
}

/* The job is rejected before the first request, which may never return. */
static bool request_node(struct executor *executor, const struct plan_input *input)
{
	int64_t deadline_ms = clock_get_monotonic_ms() + READ_TIMEOUT_MS;
	struct drain_state unconfirmed = *executor->state;
	struct error error;

	if (plan_rejects_by_default(executor->state, input)) {
		if (!drain_state_is_drained(&unconfirmed)) {
			TEXT_SET(unconfirmed.current.reason, "%s",
				 reason_from_findings(input->findings, false).text);
			unconfirmed.current.origin = drain_origin_from_findings(input->findings);
		}
		record_rejection(&unconfirmed, input->now_s, 0);
		executor->ops.save(executor->ops.context, &unconfirmed);
		executor->ops.set_rejection(executor->ops.context, true);
	}
	if (nodes_read_one(executor->node, MIN(deadline_ms, executor->deadline_ms),
			   &executor->nodes, &error))
		return true;
	node_list_free(&executor->nodes);
	set_error(executor, &error);
	*executor->state = unconfirmed;
	return false;
}

static void record_first_job(const struct executor *executor)
{
	struct current_drain *current = &executor->state->current;

	if (executor->hook == HOOK_PROLOG && !executor->sent_request &&
	    current->owner != OWNER_NOBODY && !current->first_job_time_s)
		current->first_job_time_s = executor->history->now_s;
}

bool executor_read_node(struct executor *executor)
{
	struct drain_state *state = executor->state;
	struct plan_input input = build_plan_input(executor);
	bool was_in_maintenance = state->controller.in_maintenance;

	executor->sent_request = plan_needs_node(state, &input);
	if (!executor->sent_request || !request_node(executor, &input)) {
		record_first_job(executor);
		return false;
	}
	const int64_t now_s = executor->history->now_s;
	const int64_t resume_time_s =
		state->current.first_job_time_s ? state->current.first_job_time_s : now_s;

	state->current.first_job_time_s = 0;

	bool has_changed = publish_restore(executor);

	input = build_plan_input(executor);
	executor->reconciled = reconcile_node(state, &input);
	state->controller.link_down_time_s = executor->evaluation->last_link_down_time_s;
	if (executor->reconciled == RECONCILE_RESUMED_BY_ADMINISTRATOR) {
		history_reset_counts(executor->history, resume_time_s,
				     "resumed by an administrator");
		phy_cache_clear(executor->phy_cache);
		return true;
	}
	if (was_in_maintenance || state->controller.in_maintenance)
		has_changed |= history_reset_counts(executor->history, now_s,
						    "in a maintenance reservation");
	return has_changed;
}

void executor_plan(struct executor *executor)
{
	const struct plan_input input = build_plan_input(executor);

	reconcile_findings(executor->state, &input);
	executor->plan = plan_decide(executor->state, &input);
}

/* Stores and returns the state that applies if the plan's update gets no response. */
static struct drain_state save_unconfirmed(const struct executor *executor)
{
	struct drain_state unconfirmed = *executor->state;

	record_pending_update(&unconfirmed, &executor->plan);
	if (executor->hook == HOOK_PROLOG &&
	    condition_is_failed(condition_from_findings(&executor->evaluation->findings)))
		record_rejection(&unconfirmed, executor->now.wall_time_s, 0);
	executor->ops.save(executor->ops.context, &unconfirmed);
	return unconfirmed;
}

static enum decision set_unconfirmed(struct executor *executor,
				     const struct drain_state *unconfirmed,
				     const struct error *error)
{
	*executor->state = *unconfirmed;
	set_error(executor, error);
	return DECISION_UNCONFIRMED;
}

static struct drain_request build_drain_request(const struct executor *executor,
						const struct node_status *node)
{
	const struct policy *policy = executor->policy;
	const struct limit_cache *limit = &executor->state->limit;
	/* A waiting job, or a slurmd that has yet to register, gets no random delay. */
	bool may_delay = executor->hook != HOOK_PROLOG && !(node->flags & NODE_UNREGISTERED);
	/* Peers' summaries say nothing about a max_drained that has just changed. */
	bool may_queue = policy->publish &&
			 (!limit->retry_time_s || limit->max_drained == policy->max_drained.value);

	return (struct drain_request){
		.node = executor->node,
		.reason = executor->plan.reason.text,
		.max_drained = policy->max_drained,
		.is_lost_link = executor->plan.is_lost_link,
		.adopt_prolog_error = executor->plan.decision == DECISION_ADOPT,
		.spread_ms = may_delay ? SPREAD_MS : 0,
		.is_reason_only = node->flags & NODE_DRAIN,
		.is_waiting_for_slot = may_queue ? comment_is_over_limit : nullptr,
	};
}

/* The summary is sent in the same update, so that a lost link takes three requests in all. */
static enum decision send_drain(struct executor *executor, const struct plan_input *input,
				bool *is_closed)
{
	const struct drain_state unconfirmed = save_unconfirmed(executor);
	struct drain_state confirmed = *executor->state;
	struct drain_request request = build_drain_request(executor, input->node);
	int64_t reserve_ms = executor->hook == HOOK_PROLOG ? JOB_RESERVE_MS : 0;
	struct summary_text summary;
	struct drain_result result;
	struct error error;

	record_drain(&confirmed, input, &executor->plan);
	if (publish_prepare(executor, &confirmed, &summary))
		request.summary = summary.text;
	if (!node_drain(&request, executor->deadline_ms - reserve_ms, &result, &error))
		return set_unconfirmed(executor, &unconfirmed, &error);
	*is_closed = result.is_closed;
	if (decision_is_update(result.decision)) {
		*executor->state = confirmed;
		return executor->plan.decision;
	}
	if (result.decision == DECISION_OVER_LIMIT)
		record_over_limit(executor->state, input, result.retry_after_s);
	else
		executor->state->controller.is_synced = false;
	return result.decision;
}

static enum decision send_resume(struct executor *executor, const struct plan_input *input)
{
	const struct drain_state unconfirmed = save_unconfirmed(executor);
	enum resume_outcome outcome;
	struct error error;

	if (!node_resume(executor->node, executor->plan.resume_flags, executor->deadline_ms,
			 &outcome, &error))
		return set_unconfirmed(executor, &unconfirmed, &error);
	/* For any other outcome, the node changed after the read: the next run reconciles it. */
	if (outcome != RESUME_DONE)
		return outcome == RESUME_BLOCKED ? DECISION_RESUME_BLOCKED : DECISION_WAITING;
	record_resume(executor->state, input);
	return DECISION_RESUME;
}

/* After the drain: a job that is requeued earlier is scheduled on this node again. */
static void reject_job(struct executor *executor, const struct plan_input *input)
{
	const struct executor_ops *ops = &executor->ops;
	bool is_confirmed = !executor->error.message[0];
	struct error error;

	/* Under a foreign drain, a "Prolog error" is not the gate's. */
	if (executor->decision != DECISION_FOREIGN_DRAIN) {
		record_rejection(executor->state, input->now_s,
				 is_confirmed ? input->controller_time_s : 0);
		ops->save(ops->context, executor->state);
	}
	ops->set_rejection(ops->context, true);
	executor->job_outcome = JOB_OUTCOME_ENDED;
	if (!executor->job)
		return;
	if (!job_reject(executor->job, executor->node,
			reason_get_faults(executor->plan.reason.text), executor->deadline_ms,
			&executor->job_outcome, &error)) {
		set_error(executor, &error);
	} else if (executor->job_outcome == JOB_OUTCOME_REQUEUED) {
		/* The job has left, and a failed prolog would drain the node beyond max_drained. */
		if (!is_confirmed && !executor->plan.is_lost_link)
			ops->set_rejection(ops->context, false);
	} else if (job_is_gone(executor->job, executor->node, executor->deadline_ms)) {
		ops->set_rejection(ops->context, false);
	} else {
		executor->state->pending.repeated_failure_time_s = input->controller_time_s;
	}
}

static void update_job(struct executor *executor, const struct plan_input *input, bool is_closed)
{
	enum job_action action = plan_get_job_action(input, executor->decision, is_closed);
	const char *faults = reason_get_faults(executor->plan.reason.text);
	struct error error;

	if (action == JOB_ACTION_REJECT) {
		reject_job(executor, input);
		return;
	}
	executor->ops.set_rejection(executor->ops.context, false);
	if (action == JOB_ACTION_WARN && executor->job &&
	    !job_warn(executor->job, executor->node, faults, executor->deadline_ms, &error))
		set_error(executor, &error);
}

static void update_summary_and_power_saving(struct executor *executor,
					    const struct node_status *node)
{
	bool affects_power_saving =
		drain_state_is_drained(executor->state) || node_has_suspend_exclusion(node);
	struct error error;

	if (!publish_summary(executor, &error) ||
	    (affects_power_saving &&
	     !node_update_suspend_exclusion(node, executor->deadline_ms, &error)))
		set_error(executor, &error);
}

void executor_execute(struct executor *executor)
{
	const struct plan_input input = build_plan_input(executor);
	/* A failed prolog leaves such a node as it is. */
	bool is_closed = input.node && (input.node->flags & (NODE_DRAIN | NODE_FAIL));
	enum decision planned = executor->plan.decision;

	executor->job_outcome = JOB_OUTCOME_UNCHANGED;
	if (planned == DECISION_RESUME)
		executor->decision = send_resume(executor, &input);
	else if (input.node && decision_is_update(planned))
		executor->decision = send_drain(executor, &input, &is_closed);
	else
		executor->decision = planned;
	if (executor->hook == HOOK_PROLOG)
		update_job(executor, &input, is_closed);
	/* A prolog that only restored the state delays its job no further. */
	if (input.node && !executor->error.message[0] &&
	    (executor->hook == HOOK_HEALTHCHECK || plan_requires_drain(&input)))
		update_summary_and_power_saving(executor, input.node);
}

void executor_free(struct executor *executor)
{
	node_list_free(&executor->nodes);
}

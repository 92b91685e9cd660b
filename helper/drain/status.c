#include "drain/status.h"

#include "util/string_util.h"
#include "util/units.h"

static const struct {
	const char *name;
	const char *description;
} statuses[DECISION_COUNT] = {
	[DECISION_IN_SERVICE] = { "in_service", "not drained by this node's checks" },
	[DECISION_OVER_LIMIT] = { "over_cap",
				  "max_drained is reached: it drains when a slot is free" },
	[DECISION_UNCONFIRMED] = { "drain_pending", "the controller has not confirmed the drain" },
	[DECISION_FOREIGN_DRAIN] = { "others_drain",
				     "drained for another reason, which the gate does not change" },
	[DECISION_STAYS_DRAINED] = { "faulty", "resumes at its first healthy check" },
	[DECISION_STAYS_HELD] = { "held", "stays drained until an administrator resumes it" },
	[DECISION_LEFT_DRAINED] = { "log_mode",
				    "mode = log resumes nothing: use 'ibgate release'" },
	[DECISION_WAITING] = { "waiting", "resumes at the next health check" },
	[DECISION_RESUME_BLOCKED] = { "resume_blocked", nullptr },
};

static enum decision get_decision(const struct drain_state *state, const struct policy *policy,
				  int64_t now_s)
{
	const struct current_drain *current = &state->current;

	if (current->owner == OWNER_OTHER)
		return DECISION_FOREIGN_DRAIN;
	if (current->owner == OWNER_NOBODY && state->limit.retry_time_s)
		return DECISION_OVER_LIMIT;
	if (current->owner == OWNER_NOBODY)
		return state->pending.drain && !state->pending.expiry_time_s ? DECISION_UNCONFIRMED
									     : DECISION_IN_SERVICE;
	if (current->owner == OWNER_GATE && policy->mode == MODE_LOG)
		return DECISION_LEFT_DRAINED;
	if (current->owner == OWNER_GATE_HELD ||
	    drain_state_needs_hold(state, policy, current->origin, now_s))
		return DECISION_STAYS_HELD;
	if (state->controller.resume_blocker[0])
		return DECISION_RESUME_BLOCKED;
	return current->healthy_time_s && state->reported.verdict != VERDICT_FAILED
		       ? DECISION_WAITING
		       : DECISION_STAYS_DRAINED;
}

static void set_description(struct drain_status *status, const struct drain_state *state,
			    int64_t now_s)
{
	if (status->decision == DECISION_RESUME_BLOCKED)
		TEXT_SET(status->description, "not resumed while %s",
			 state->controller.resume_blocker);
	else if (status->decision == DECISION_STAYS_DRAINED && status->wait_s)
		TEXT_SET(status->description, "resumes once it has been healthy for %s",
			 format_duration(status->wait_s).text);
	else if (status->resume_time_s > now_s)
		TEXT_SET(status->description, "resumes at %s, in %s, if it stays healthy",
			 format_time(status->resume_time_s).text,
			 format_duration(status->resume_time_s - now_s).text);
	else
		TEXT_SET(status->description, "%s", statuses[status->decision].description);
}

struct drain_status drain_status_get(const struct drain_state *stored, const struct policy *policy,
				     const struct clock_reading *now)
{
	struct drain_state state = *stored;

	drain_state_advance(&state, now);
	struct drain_status status = {
		.decision = get_decision(&state, policy, now->wall_time_s),
		.is_drained = drain_state_is_drained(&state),
		.wait_s = drain_state_get_wait_s(&state, policy, now->wall_time_s),
		.repeat_count = drain_state_count_repeats(&state, policy, now->wall_time_s),
	};

	status.name = statuses[status.decision].name;
	if (status.decision != DECISION_IN_SERVICE && status.decision != DECISION_FOREIGN_DRAIN)
		TEXT_SET(status.reason, "%s", state.current.reason);
	if (status.is_drained)
		status.drained_time_s = state.current.start_time_s;
	if (status.is_drained && state.current.origin == DRAIN_ORIGIN_SHARED)
		status.wait_s = 0;
	if (status.decision == DECISION_WAITING)
		status.resume_time_s = state.current.healthy_time_s + status.wait_s;
	set_description(&status, &state, now->wall_time_s);
	return status;
}

#include "gate/run_events.h"

#include <string.h>

#include "drain/status.h"
#include "util/string_util.h"

#define VERDICT_EVENT "verdict"

const struct event_type decision_types[DECISION_COUNT] = {
	[DECISION_IN_SERVICE] = { "in_service", LOG_INFO, "nothing to do" },
	[DECISION_UNKNOWN] = { "unjudged", LOG_ERR, "verdict unknown, so nothing is drained" },
	[DECISION_INITIALIZING] = { "coming_up", LOG_NOTICE, "a port is still initializing" },
	[DECISION_WOULD_DRAIN] = { "would_drain", LOG_ERR, "not drained: mode = log" },
	[DECISION_LEFT_DRAINED] = { "left_drained", LOG_WARNING,
				    "mode = log resumes nothing: use 'ibgate release'" },
	[DECISION_MAINTENANCE] = { "maintenance", LOG_WARNING,
				   "not drained: in a maintenance reservation" },
	[DECISION_POWERING_DOWN] = { "powering_down", LOG_WARNING,
				     "not drained: Slurm is powering the node down" },
	[DECISION_OVER_LIMIT] = { "over_cap", LOG_ERR, "not drained: max_drained is reached" },
	[DECISION_FOREIGN_DRAIN] = { "others_drain", LOG_NOTICE,
				     "skipped: the node is drained for another reason" },
	[DECISION_UNCONFIRMED] = { "unconfirmed", LOG_ERR,
				   "not confirmed by the controller: the next run tries again" },
	[DECISION_STAYS_DRAINED] = { "stays_drained", LOG_INFO, "stays drained" },
	[DECISION_STAYS_HELD] = { "stays_held", LOG_INFO,
				  "stays drained until an administrator resumes it" },
	[DECISION_WAITING] = { "waiting", LOG_INFO, "still drained" },
	[DECISION_RESUME_BLOCKED] = { "resume_blocked", LOG_NOTICE,
				      "not resumed while it is down, rebooting or saving power" },
	[DECISION_DRAIN] = { "drain", LOG_ERR, "drained", EVENT_DRAIN },
	[DECISION_HOLD] = { "hold", LOG_ERR, "held: hold_after is reached", EVENT_HOLD },
	[DECISION_ADOPT] = { "adopt", LOG_ERR, "drained by Slurm for a rejected job", EVENT_DRAIN },
	[DECISION_UPDATE_REASON] = { "reword", LOG_WARNING, "reason changed", EVENT_DRAIN },
	[DECISION_RESUME] = { "resume", LOG_NOTICE, "resumed", EVENT_RESUME },
};

static const struct event_type reconcile_types[] = {
	[RECONCILE_LATE_DRAIN] = { "drain", LOG_ERR, "drained, confirmed late", EVENT_DRAIN },
	[RECONCILE_LATE_RESUME] = { "resume", LOG_NOTICE, "resumed, confirmed late", EVENT_RESUME },
	[RECONCILE_FOUND_DRAIN] = { "found_drained", LOG_NOTICE, "found drained", EVENT_DRAIN },
	[RECONCILE_TAKEN_OVER] = { "taken_over", LOG_NOTICE,
				   "the drain was taken over with another reason", EVENT_HOLD },
	[RECONCILE_RESUMED_BY_ADMINISTRATOR] = { "forgiven", LOG_NOTICE,
						 "resumed by an administrator", EVENT_RESUME },
};

static const struct event_type job_types[] = {
	[JOB_OUTCOME_REQUEUED] = { "job_requeued", LOG_WARNING, "requeued", EVENT_JOB_REJECTED },
	[JOB_OUTCOME_ENDED] = { "job_refused", LOG_WARNING, "refused", EVENT_JOB_REJECTED },
	[JOB_OUTCOME_UNCHANGED] = { "job_on_bad_node", LOG_ERR, "started on this bad node",
				    EVENT_JOB_REJECTED },
};

static enum condition get_condition(const struct executor *executor)
{
	return condition_from_findings(&executor->evaluation->findings);
}

const char *run_get_reported_reason(const struct executor *executor)
{
	return decision_is_update(executor->decision) ||
			       condition_is_failed(get_condition(executor))
		       ? executor->plan.reason.text
		       : "";
}

const struct event_type *run_get_job_event_type(const struct executor *executor)
{
	return executor->hook == HOOK_PROLOG && condition_is_failed(get_condition(executor))
		       ? &job_types[executor->job_outcome]
		       : nullptr;
}

static void add_event(struct run_events *events, const struct event_type *type, const char *detail,
		      const char *subject)
{
	struct run_event *event = &events->items[events->count++];

	event->type = *type;
	TEXT_SET(event->detail, "%s", detail);
	TEXT_SET(event->subject, "%s", subject);
}

static void add_verdict_event(struct run_events *events, const struct executor *executor)
{
	static const int priorities[] = { LOG_INFO, LOG_WARNING, LOG_ERR, LOG_ERR };
	const struct findings *findings = &executor->evaluation->findings;
	struct last_report *reported = &events->reported;
	enum verdict verdict = findings_get_verdict(findings);
	bool is_new = verdict != reported->verdict || !reported->verdict_time_s;
	const struct event_type type = { VERDICT_EVENT, priorities[verdict],
					 .kind = is_new ? EVENT_VERDICT : EVENT_BOOT };
	char list[sizeof(reported->findings)] = "";

	/* A prolog or epilog queries no peer port, so its warnings differ from a health check's. */
	if (executor->hook != HOOK_HEALTHCHECK &&
	    (!is_new || (verdict < VERDICT_FAILED && reported->verdict < VERDICT_FAILED)))
		return;
	for (size_t i = 0; i < findings->count; i++)
		if (finding_is_reportable(&findings->items[i]))
			TEXT_ADD(list, "%s%s", list[0] ? "; " : "",
				 finding_format_headline(&findings->items[i]).text);
	if (!is_new && strcmp(list, reported->findings) == 0)
		return;
	add_event(events, &type, verdict_names[verdict], list);
	if (is_new)
		reported->verdict_time_s = executor->now.wall_time_s;
	reported->verdict = verdict;
	TEXT_SET(reported->findings, "%s", list);
}

/* The drain has replaced an administrator's reason for a pending reboot, so the log keeps it. */
static void add_replaced_reason(struct run_event *event, const struct node_status *node)
{
	if (node_get_owner(node) != OWNER_OTHER || node_is_closed(node))
		return;
	TEXT_ADD(event->detail, ", replacing the reason '%s'", node->reason);
	text_sanitize(event->detail);
}

static void add_decision_event(struct run_events *events, const struct executor *executor)
{
	enum decision decision = executor->decision;
	const struct event_type *type = &decision_types[decision];
	/* Each of these repeats the verdict or the preceding action. */
	bool is_implied = decision == DECISION_IN_SERVICE || decision == DECISION_STAYS_DRAINED ||
			  decision == DECISION_STAYS_HELD;
	struct drain_state state = *executor->state;

	state.reported = events->reported;
	struct drain_status status = drain_status_get(&state, executor->policy, &executor->now);

	if (decision_is_update(decision) ||
	    (!is_implied && strcmp(type->name, events->reported.decision) != 0))
		add_event(events, type,
			  decision == DECISION_WAITING ? status.description : type->text,
			  run_get_reported_reason(executor));
	if (decision_is_update(decision) && executor->nodes.count > 0)
		add_replaced_reason(&events->items[events->count - 1], executor->nodes.items);
	TEXT_SET(events->reported.decision, "%s", type->name);
}

struct run_events run_events_collect(const struct executor *executor)
{
	const struct event_type *reconciled = &reconcile_types[executor->reconciled];
	const struct event_type *job = run_get_job_event_type(executor);
	struct run_events events = { .reported = executor->state->reported };
	char detail[64];

	if (executor->reconciled != RECONCILE_UNCHANGED)
		add_event(&events, reconciled, reconciled->text,
			  executor->reconciled == RECONCILE_LATE_DRAIN
				  ? executor->state->current.reason
				  : "");
	if (get_condition(executor) != CONDITION_INITIALIZING)
		add_verdict_event(&events, executor);
	/* A healthy prolog or epilog has no decision to report. */
	if (executor->hook == HOOK_HEALTHCHECK || run_get_reported_reason(executor)[0])
		add_decision_event(&events, executor);
	if (job && executor->job) {
		TEXT_SET(detail, "job %u %s", executor->job, job->text);
		add_event(&events, job, detail, executor->plan.reason.text);
	}
	return events;
}

void run_events_record(const struct run_events *events, struct executor *executor)
{
	executor->state->reported = events->reported;
	/* The history's clock is current only after a probe. */
	for (size_t i = 0; executor->evaluation->snapshot && i < events->count; i++) {
		const struct run_event *event = &events->items[i];
		const char *subject = reason_get_faults(event->subject);

		if (event->type.kind != EVENT_BOOT)
			history_add_event(executor->history, event->type.kind, "%s%s%s",
					  event->detail, subject[0] ? ": " : "", subject);
	}
}

void run_events_log(const struct run_events *events, const struct log_source *source)
{
	for (const struct run_event *event = events->items; event < events->items + events->count;
	     event++) {
		if (strcmp(event->type.name, VERDICT_EVENT) == 0)
			log_event(source, event->type.priority, event->type.name, "verdict",
				  event->detail, "findings", event->subject);
		else
			log_event(source, event->type.priority, event->type.name, "reason",
				  event->subject, "detail", event->detail);
	}
}

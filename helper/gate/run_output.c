#include "gate/run_output.h"

#include <stdio.h>

#include "actions/notify.h"
#include "drain/status.h"
#include "gate/run_events.h"
#include "output/findings.h"
#include "util/string_util.h"

static bool is_gate_error(const struct finding *finding)
{
	return text_starts_with(finding_get_kind(finding->code)->code, "gate.");
}

void run_log_errors(const struct run *run)
{
	const struct findings *findings = run_get_findings(run);

	for (size_t i = 0; i < findings->count; i++)
		if (is_gate_error(&findings->items[i]))
			log_event(&run->source, LOG_ERR, "trouble", "code",
				  finding_get_kind(findings->items[i].code)->code, "detail",
				  findings->items[i].detail);
}

static void print_json(const struct run *run)
{
	const struct executor *executor = &run->executor;
	const struct event_type *job = run_get_job_event_type(executor);
	json_t *report = report_create_json(run->source.command, run->now.wall_time_s,
					    run_get_findings(run));

	json_object_set_new(report, "node", json_from_text(executor->node));
	json_object_set_new(report, "decision",
			    json_from_text(decision_types[executor->decision].name));
	json_object_set_new(report, "reason", json_from_text(run_get_reported_reason(executor)));
	json_object_set_new(report, "job", json_from_text(job ? job->name : nullptr));
	report_print_json(stdout, report);
}

static void print_text(const struct run *run)
{
	const struct findings *findings = run_get_findings(run);
	struct drain_status status = drain_status_get(&run->state, &run->config.policy, &run->now);

	findings_print(stdout, findings, 0);
	printf("%s%s: %s: %s", findings->count ? "\n" : "", run->options.node,
	       verdict_names[findings_get_verdict(findings)],
	       decision_types[run->executor.decision].text);
	if (status.decision == DECISION_STAYS_DRAINED || status.decision == DECISION_WAITING)
		printf("; %s", status.description);
	putchar('\n');
}

static void print_slurmd_log(const struct run *run)
{
	const struct findings *findings = run_get_findings(run);

	if (condition_is_failed(run_get_condition(run)))
		fprintf(stderr, "%s: %s\n", reason_get_faults(run->executor.plan.reason.text),
			decision_types[run->executor.decision].text);
	for (size_t i = 0; i < findings->count; i++)
		if (is_gate_error(&findings->items[i]))
			fprintf(stderr, "%s: %s\n", findings->items[i].fault,
				findings->items[i].detail);
}

void run_print_report(const struct run *run)
{
	if (run->options.json)
		print_json(run);
	else if (run->hook == HOOK_HEALTHCHECK || run_get_condition(run) != CONDITION_HEALTHY)
		print_text(run);
	fflush(stdout);
	if (run->under_plugin && run->hook == HOOK_PROLOG)
		print_slurmd_log(run);
}

static void send_notification(const struct run *run, enum notify_action action, int64_t deadline_ms)
{
	const char *reason = run->executor.plan.reason.text;
	bool is_hold = action == NOTIFY_DRAIN && text_starts_with(reason, HELD_REASON_PREFIX);
	const struct notify_event event = {
		is_hold ? NOTIFY_HOLD : action, run->source.command,  run->options.node, reason,
		run_get_findings(run),          run->now.wall_time_s,
	};
	struct error error;

	if (!notify_run(run->config.policy.notify, &event, deadline_ms, &error))
		log_event(&run->source, LOG_ERR, "trouble", "detail", error.message);
}

void run_notify(const struct run *run, int64_t deadline_ms)
{
	enum decision decision = run->executor.decision;

	if (run->executor.reconciled == RECONCILE_LATE_DRAIN)
		send_notification(run, NOTIFY_DRAIN, deadline_ms);
	if (run->executor.reconciled == RECONCILE_LATE_RESUME)
		send_notification(run, NOTIFY_RESUME, deadline_ms);
	if (decision == DECISION_DRAIN || decision == DECISION_HOLD || decision == DECISION_ADOPT)
		send_notification(run, NOTIFY_DRAIN, deadline_ms);
	if (run->is_newly_over_limit)
		send_notification(run, NOTIFY_OVER_LIMIT, deadline_ms);
	if (decision == DECISION_RESUME)
		send_notification(run, NOTIFY_RESUME, deadline_ms);
}

#include "verify/resume_test.h"

#include "drain/reason_parser.h"
#include "util/clock.h"
#include "verify/verify.h"

/* The part of the deadline that the test leaves for the resume. */
constexpr int RESUME_RESERVE_S = 6;

static bool has_load_dependent_fault(const char *reason)
{
	const char *cursor = reason_get_faults(reason);

	for (struct reason_fault fault; reason_parse_next_fault(&cursor, &fault);)
		if (fault.cause_mask & (1U << CAUSE_ERRORS | 1U << CAUSE_FLAPPING))
			return true;
	return false;
}

static bool is_test_due(struct run *run)
{
	if (run->config.policy.resume_test_s == 0 || !drain_state_is_drained(&run->state) ||
	    run_get_condition(run) != CONDITION_HEALTHY ||
	    !has_load_dependent_fault(run->state.current.reason))
		return false;
	executor_plan(&run->executor);
	return run->executor.plan.decision == DECISION_RESUME;
}

static struct verification *run_test(struct run *run, struct error *error)
{
	const struct verify_request request = { .config = &run->config,
						.node = run->options.node,
						.duration_s = run->config.policy.resume_test_s,
						.is_resume_test = true };

	if (run->executor.nodes.items->flags & NODE_BUSY) {
		error_set(error, "a job is running on the node");
		return nullptr;
	}
	if (clock_get_remaining_ms(run->outcome->deadline_ms) <
	    (RESUME_TEST_OVERHEAD_S + RESUME_RESERVE_S) * 1000) {
		error_set(error, "too little of the health check's time is left");
		return nullptr;
	}
	run->outcome->deadline_ms += request.duration_s * 1000;
	run->executor.deadline_ms += request.duration_s * 1000;
	return verify_run(&request, error);
}

static void apply_result(struct run *run, const struct findings *results)
{
	static const char *const outcomes[] = { "passed", "passed", "failed", "skipped" };
	const enum verdict verdict = findings_get_verdict(results);
	struct findings *findings = &run->node_check.assessment.findings;

	log_event(&run->source, verdict == VERDICT_FAILED ? LOG_ERR : LOG_NOTICE, "resume_test",
		  "result", outcomes[verdict], "finding",
		  results->count ? finding_format_headline(results->items).text : "", "detail",
		  results->count ? results->items->detail : "");
	if (verdict != VERDICT_FAILED)
		return;
	for (size_t i = 0; i < results->count; i++)
		if (results->items[i].severity == SEVERITY_FAILURE)
			findings_append(findings, &results->items[i]);
	findings_sort(findings);
	drain_state_record_failed_test(&run->state, run->now.wall_time_s);
}

void run_resume_test(struct run *run)
{
	struct error error;

	if (!is_test_due(run))
		return;
	/* A resume would start a job beside the other test. */
	if (verify_is_running(run->options.node)) {
		error_set(&error, "the resume waits for it to end");
		node_check_add_error(&run->node_check, FINDING_VERIFY_UNTESTED,
				     "another load test is running", &error);
		return;
	}
	struct verification *verification = run_test(run, &error);

	if (verification)
		apply_result(run, &verification->findings);
	else
		log_event(&run->source, LOG_NOTICE, "resume_test", "result", "skipped", "detail",
			  error.message);
	verification_free(verification);
}

/* ibgate healthcheck: checks this node, updates its history, and drains or resumes it. */
#include <string.h>

#include "cmd/commands.h"
#include "drain/status.h"
#include "gate/job_faults.h"
#include "gate/report/metrics.h"
#include "node/probe/phy.h"
#include "util/clock.h"
#include "verify/resume_test.h"

constexpr int LOCK_WAIT_MS = 2000;
/* The part of the deadline that mstlink leaves for a drain. */
constexpr int DRAIN_RESERVE_MS = 11000;
constexpr int TEXTFILE_TIMEOUT_MS = 1000;

static const char help[] =
	"Checks this node's ports and updates their history. Drains the node if a port has failed, and resumes it once it has stayed healthy. This is Slurm's HealthCheckProgram.";

/* slurmd does not register until its first health check has ended. */
static bool is_booting(const struct run *run)
{
	const struct snapshot *snapshot = run->node_check.snapshot;

	for (size_t i = 0; i < snapshot->port_count; i++)
		if (snapshot->ports[i].link.state != PORT_ACTIVE)
			return run->now.uptime_s < run->config.policy.boot_grace_s;
	return false;
}

static void refresh_phy_cache(struct run *run)
{
	struct phy_cache *cache = &run->node_check.state->quality;
	int64_t deadline_ms = run->outcome->deadline_ms - DRAIN_RESERVE_MS;

	/* With an unsaved cache, the PHY would be read at every check. */
	if (!run->node_check.probed || run->save_error.message[0] || is_booting(run) ||
	    clock_get_remaining_ms(deadline_ms) == 0)
		return;
	const struct phy_cache previous = *cache;

	phy_cache_refresh(cache, &run->config, run->node_check.snapshot, deadline_ms);
	/* Padding that differs costs a save at worst. */
	/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c) */
	if (memcmp(&previous, cache, sizeof(previous)) == 0)
		return;
	history_apply_phy(&run->node_check.state->history, &previous, cache);
	run_save(run);
}

static void write_textfile(const struct run *run)
{
	const struct policy *policy = &run->config.policy;
	struct drain_status status = drain_status_get(&run->state, policy, &run->now);
	const struct node_metrics metrics = {
		.node = run->options.node,
		.assessment = &run->node_check.assessment,
		.wall_s = run->now.wall_time_s,
		.log_mode = policy->mode == MODE_LOG,
		.drained = status.is_drained,
		.held = status.decision == DECISION_STAYS_HELD,
		.capped = status.decision == DECISION_OVER_LIMIT,
		.drain_counts = run->state.drain_counts,
	};
	struct error error;

	if (!node_metrics_write(policy->textfile, &metrics,
				clock_get_monotonic_ms() + TEXTFILE_TIMEOUT_MS, &error))
		log_event(&run->source, LOG_ERR, "trouble", "detail", error.message);
}

static void run_healthcheck(struct outcome *outcome, int argc, char **argv)
{
	struct run run;

	run_init(&run, HOOK_HEALTHCHECK, help, outcome, argc, argv);
	run_probe(&run, LOCK_WAIT_MS);
	if (!run.is_event_driven)
		refresh_phy_cache(&run);
	run_evaluate(&run);
	run_read_node(&run);
	run_resume_test(&run);
	run_apply_policy(&run);
	outcome->status = (int)findings_get_verdict(run_get_findings(&run));
	run_report_to_running_jobs(&run);
	write_textfile(&run);
	run_finish(&run);
}

int command_healthcheck(int argc, char **argv)
{
	return supervise("healthcheck", run_healthcheck, VERDICT_UNKNOWN, RUN_TIMEOUT_MS, argc,
			 argv);
}

/* ibgate prolog: keeps a job off this node if a port has failed. */
#include <inttypes.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "gate/job_faults.h"
#include "slurm/plugin_protocol.h"
#include "util/clock.h"
#include "util/string_util.h"

constexpr int POLL_INTERVAL_US = 500 * 1000;

static const char help[] =
	"Checks this node before a job. If a port has failed, drains the node and rejects the job. Waits for a port that is still initializing.\vExits 2 if the job must not start here, and otherwise 0.";

/* Also beside a failure that max_drained limits, since the job may start despite that. */
static bool must_wait(const struct run *run)
{
	return run->config.policy.mode == MODE_DRAIN && !run->port_wait_timed_out &&
	       run_get_condition(run) < CONDITION_LOST_LINK && run_has_initializing_port(run);
}

static void wait_for_ports(struct run *run)
{
	/* A port may reach Init just as boot_grace ends. */
	int64_t timeout_s = run->config.policy.boot_grace_s + run->config.policy.init_grace_s + 1;
	int64_t deadline_ms = clock_get_monotonic_ms() + timeout_s * 1000;
	char line[32];

	TEXT_SET(line, PLUGIN_MESSAGE_WAIT "%" PRId64, timeout_s);
	run_send_to_plugin(run, line);
	log_event(&run->source, LOG_NOTICE, "job_waiting", "detail",
		  "a port is still initializing");
	do {
		run->outcome->deadline_ms = clock_get_monotonic_ms() + RUN_TIMEOUT_MS;
		store_release(run->node_check.store);
		usleep(POLL_INTERVAL_US);
		run->port_wait_timed_out = clock_get_monotonic_ms() >= deadline_ms;
		run_check_without_waiting(run);
	} while (must_wait(run));
}

static void run_prolog(struct outcome *outcome, int argc, char **argv)
{
	struct run run;

	run_init(&run, HOOK_PROLOG, help, outcome, argc, argv);
	run_check_without_waiting(&run);
	/* A second pass is for a port that only the restored summary shows to be expected. */
	do {
		if (must_wait(&run))
			wait_for_ports(&run);
		run_read_node(&run);
		run_apply_policy(&run);
	} while ((run.executor.decision == DECISION_INITIALIZING ||
		  run.executor.decision == DECISION_OVER_LIMIT) &&
		 must_wait(&run));
	run_record_job_start(&run);
	run_finish(&run);
}

int command_prolog(int argc, char **argv)
{
	return supervise("prolog", run_prolog, 0, RUN_TIMEOUT_MS, argc, argv);
}

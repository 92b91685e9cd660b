/* ibgate epilog: checks this node after a job, and reports the faults under the job. */
#include "cmd/commands.h"
#include "gate/job_faults.h"
#include "slurm/plugin_protocol.h"

static const char help[] =
	"Checks this node after a job, and drains it if a port has failed. Reports the faults that occurred while the job ran.\vExits 0, or 2 so that Slurm restarts a --requeue=expedite job that lost a link.";

static void run_epilog(struct outcome *outcome, int argc, char **argv)
{
	struct run run;

	run_init(&run, HOOK_EPILOG, help, outcome, argc, argv);
	if (run.after_step) {
		run_probe(&run, 0);
		run_evaluate(&run);
		run_report_after_step(&run);
		run_free(&run);
		return;
	}
	run_check_without_waiting(&run);
	run_read_node(&run);
	run_apply_policy(&run);
	if (run_report_to_ended_job(&run))
		outcome->status = PLUGIN_EXIT_REJECT;
	run_finish(&run);
}

int command_epilog(int argc, char **argv)
{
	return supervise("epilog", run_epilog, 0, RUN_TIMEOUT_MS, argc, argv);
}

/*
 * The SPANK plugin: runs the helper before and after each job.
 *
 * srun, sbatch and slurmd all load this file, so it links libc only. On a compute node a hook fails
 * only at the helper's request: Slurm would drain the node beyond max_drained, or fail the job.
 */
#include <slurm/slurm.h>
#include <slurm/spank.h>
#include <stdio.h>

#include "config/fault_action.h"
#include "helper.h"
#include "slurm/plugin_protocol.h"

SPANK_PLUGIN(ibgate, 1)

/* Shorter steps are not checked: the batch step or the epilog covers them. */
constexpr int CHECKED_STEP_MIN_MS = 1000;

/* Each step has a slurmstepd of its own. */
static int64_t step_start_ms;
static uint32_t exited_task_count;

/* 0 if the item is unavailable. */
static uint32_t get_item(spank_t spank, spank_item_t which)
{
	uint32_t value = 0;

	spank_get_item(spank, which, &value);
	return value;
}

/* slurmstepd parses the option again, and must not fail. */
static int validate_on_fault(int, const char *argument, int is_remote)
{
	if (is_remote || fault_action_find(argument))
		return 0;
	slurm_error("--ibgate-on-fault takes " FAULT_ACTION_CHOICES);
	return -1;
}

static struct spank_option on_fault_option = {
	.name = (char *)"ibgate-on-fault",
	.arginfo = (char *)"ACTION",
	.usage = (char *)"If a node loses an InfiniBand link: note, signal:NAME, requeue or cancel",
	.has_arg = 1,
	.cb = validate_on_fault,
};

int slurm_spank_init(spank_t spank, int, char **)
{
	spank_option_register(spank, &on_fault_option);
	return 0;
}

/* Only a negative result fails a hook on every release. */
int slurm_spank_job_prolog(spank_t spank, int, char **)
{
	struct helper_call call = { "prolog", nullptr, get_item(spank, S_JOB_ID),
				    "the job starts unchecked" };
	char *argument = nullptr;
	char option[64];

	/* The job's owner can set any text here. The helper gets only a name from the table. */
	spank_option_getopt(spank, &on_fault_option, &argument);
	const struct fault_action *action = argument ? fault_action_find(argument) : nullptr;

	if (action) {
		snprintf(option, sizeof(option), "--" PLUGIN_ON_FAULT_OPTION "=%s", action->name);
		call.option = option;
	}
	return helper_run(&call) ? -1 : 0;
}

int slurm_spank_job_epilog(spank_t spank, int, char **)
{
	struct helper_call call = { "epilog", nullptr, get_item(spank, S_JOB_ID),
				    "the node goes unchecked" };

	return helper_run(&call) ? -1 : 0;
}

int slurm_spank_task_post_fork(spank_t, int, char **)
{
	step_start_ms = get_monotonic_ms();
	return 0;
}

/* Slurm rejects updates of a job that has ended, so this is the last hook that can add a note. */
int slurm_spank_task_exit(spank_t spank, int, char **)
{
	struct helper_call call = { "epilog", "--" PLUGIN_STEP_OPTION, get_item(spank, S_JOB_ID),
				    "the step ends unchecked" };
	uint32_t step = get_item(spank, S_JOB_STEPID);

	if (++exited_task_count != get_item(spank, S_JOB_LOCAL_TASK_COUNT) ||
	    step == SLURM_EXTERN_CONT)
		return 0;
	if (step == SLURM_BATCH_SCRIPT || get_monotonic_ms() - step_start_ms >= CHECKED_STEP_MIN_MS)
		helper_run(&call);
	return 0;
}

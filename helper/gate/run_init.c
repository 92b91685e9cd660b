/* A run's inputs: options, environment, configuration and the plugin's pipe. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "gate/run.h"
#include "slurm/plugin_protocol.h"
#include "util/units.h"

enum {
	OPTION_PLUGIN = OPTION_COMMAND_FIRST,
	OPTION_STEP,
	OPTION_ON_FAULT,
	OPTION_EVENT,
};

static const char *const hook_names[HOOK_COUNT] = { "healthcheck", "prolog", "epilog" };

/* A job's owner chooses some of what Slurm passes on, and the libraries read many variables. */
static void scrub_environment(void)
{
	static const char *const kept[] = { "SLURM_CONF", "SLURMD_NODENAME", "SLURM_JOB_ID" };
	char *values[ARRAY_SIZE(kept)];

	for (size_t i = 0; i < ARRAY_SIZE(kept); i++) {
		const char *value = getenv(kept[i]);

		values[i] = value ? xstrdup(value) : nullptr;
	}
	clearenv();
	setenv("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", 1);
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++) {
		if (values[i])
			setenv(kept[i], values[i], 1);
		free(values[i]);
	}
}

static uint32_t get_job_id(void)
{
	const char *text = getenv("SLURM_JOB_ID");
	struct error ignored;
	uint64_t job;

	return text && parse_unsigned(text, UINT32_MAX, &job, &ignored) ? (uint32_t)job : 0;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct run *run = state->input;

	if (key == OPTION_PLUGIN)
		run->under_plugin = fcntl(PLUGIN_FD, F_SETFD, FD_CLOEXEC) == 0;
	else if (key == OPTION_STEP && run->hook == HOOK_EPILOG)
		run->after_step = true;
	else if (key == OPTION_ON_FAULT && run->hook == HOOK_PROLOG)
		run->job_action = fault_action_find(argument);
	else if (key == OPTION_EVENT && run->hook == HOOK_HEALTHCHECK)
		run->is_event_driven = true;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

void run_init(struct run *run, enum hook hook, const char *help, struct outcome *outcome, int argc,
	      char **argv)
{
	static const struct argp_option options[] = {
		{ PLUGIN_OPTION, OPTION_PLUGIN, nullptr, OPTION_HIDDEN },
		{ PLUGIN_STEP_OPTION, OPTION_STEP, nullptr, OPTION_HIDDEN },
		{ PLUGIN_ON_FAULT_OPTION, OPTION_ON_FAULT, "ACTION", OPTION_HIDDEN },
		{ WATCH_EVENT_OPTION, OPTION_EVENT, nullptr, OPTION_HIDDEN },
		{},
	};
	bool has_job = hook != HOOK_HEALTHCHECK;
	struct error error;

	*run = (struct run){ .hook = hook, .outcome = outcome };
	if (has_job)
		scrub_environment();
	command_parse(&(struct argp){ options, parse_option, nullptr, help }, run, argc, argv,
		      &run->options);
	run->source = (struct log_source){ run->options.node,
					   run->is_event_driven ? "watch" : hook_names[hook],
					   has_job ? get_job_id() : 0 };
	if (!config_load(&run->config, run->options.config_path, &error))
		run->config_error = error;
	run->config.policy.mode = config_get_mode(&run->config, run->options.node);
}

void run_send_to_plugin(const struct run *run, const char *line)
{
	if (run->under_plugin)
		dprintf(PLUGIN_FD, "%s\n", line);
}

/* ibgate history: prints the node's stored history, and changes nothing. */
#include "cmd/commands.h"
#include "gate/report/history_report.h"
#include "output/findings.h"
#include "paths.h"
#include "state/store_process.h"
#include "util/clock.h"

constexpr int LOAD_TIMEOUT_MS = 5000;

static const struct argp parser = {
	.doc = "Show what has happened to this node's ports, why it is drained and when it will "
	       "resume, as of the gate's last run. Neither the hardware nor Slurm is queried.\v"
	       "Exit status: 0, or 3 if the history cannot be read.",
};

static bool show_history(const struct common_options *common, struct config *config,
			 struct error *error)
{
	config->policy.mode = config_get_mode(config, common->node);

	int64_t deadline_ms = clock_get_monotonic_ms() + LOAD_TIMEOUT_MS;
	struct store *store = store_open(STATE_DIRECTORY, common->node, STORE_READ, deadline_ms);
	const enum store_status status = store_load(store, deadline_ms, error);
	bool loaded = status <= STORE_MISSING;
	const struct history_report timeline = { common->node, store_get_state(store), config,
						 clock_read() };

	if (status == STORE_MISSING && !command_node_is_local(common))
		loaded = error_set(
			error,
			"this host has no history of %s, which each node keeps itself: run 'ibgate history' there, or 'ibgate fleet %s' here",
			common->node, common->node);
	if (loaded && common->json)
		report_print_json(stdout, history_report_to_json(&timeline));
	else if (loaded)
		history_report_print(stdout, &timeline);
	store_close(store);
	return loaded;
}

int command_history(int argc, char **argv)
{
	struct common_options common;
	struct config config;
	struct error error;

	command_parse(&parser, nullptr, argc, argv, &common);

	bool ok = config_load(&config, common.config_path, &error) &&
		  show_history(&common, &config, &error);

	config_free(&config);
	return ok ? 0 : command_fail(&common, &error);
}

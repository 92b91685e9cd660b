/* ibgate cables: lists the cables that need attention, or all of them. */
#include "cables/output.h"
#include "cmd/commands.h"
#include "output/findings.h"
#include "sweep/actions.h"
#include "sweep/rules/rules.h"

enum {
	OPTION_ALL = OPTION_COMMAND_FIRST,
	OPTION_CSV,
};

struct options {
	bool all;
	bool csv;
};

static const struct argp_option option_table[] = {
	{ "all", OPTION_ALL, nullptr, 0, "List healthy cables too, as an inventory" },
	{ "csv", OPTION_CSV, nullptr, 0, "Print CSV, for a spreadsheet" },
	{},
};

static error_t parse_option(int key, char *, struct argp_state *state)
{
	struct options *options = state->input;

	switch (key) {
	case OPTION_ALL:
		options->all = true;
		return 0;
	case OPTION_CSV:
		options->csv = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp parser = {
	option_table,
	parse_option,
	.doc = "Reads every link of this host's subnets, compares it with the stored sweeps, and lists the cables that need attention, worst first. It changes and stores nothing.",
};

static bool evaluate_links(struct sweep *sweep, const struct sweep_request *request,
			   struct error *error)
{
	if (!sweep_read(sweep, request, error))
		return false;
	sweep_evaluate(sweep, request);
	/* sweep_read() has reported a store that cannot be listed. */
	(void)sweep_find_trends(sweep, &request->config->sweep, error);
	trends_add_findings(&sweep->trends, &sweep->findings);
	if (sweep_load_nodes(sweep))
		sweep_resolve_node_names(sweep);
	findings_apply_remote_overrides(&sweep->findings, request->config, sweep->wall_s);
	findings_group(&sweep->findings);
	return true;
}

static int print_list(const struct sweep *sweep, const struct options *options, bool json)
{
	struct cable_list list = cable_list_create(sweep, options->all);
	const enum verdict verdict = findings_get_verdict(&list.findings);

	if (json) {
		report_print_json(stdout, cable_list_to_json(&list, sweep->wall_s));
	} else if (options->csv) {
		cable_list_print_csv(stdout, &list);
		findings_print(stderr, &list.other_findings, 0);
	} else {
		cable_list_print_text(stdout, &list);
	}
	cable_list_free(&list);
	return (int)verdict;
}

int command_cables(int argc, char **argv)
{
	struct common_options common;
	struct config config;
	struct options options = {};
	const struct sweep_request request = { &config, common.node, .links_only = true };
	struct sweep sweep = {};
	struct error error;

	command_parse(&parser, &options, argc, argv, &common);
	if (common.json && options.csv) {
		error_set(&error, "--csv and --json cannot be combined");
		return command_fail(&common, &error);
	}

	const bool ok = config_load(&config, common.config_path, &error) &&
			evaluate_links(&sweep, &request, &error);
	const int status =
		ok ? print_list(&sweep, &options, common.json) : command_fail(&common, &error);

	sweep_free(&sweep);
	config_free(&config);
	return status;
}

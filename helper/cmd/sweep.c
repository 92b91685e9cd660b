/* ibgate sweep: checks the whole fabric from this host. */
#include <stdlib.h>

#include "cmd/commands.h"
#include "output/findings.h"
#include "sweep/actions.h"
#include "sweep/report.h"
#include "sweep/rules/rules.h"
#include "util/clock.h"
#include "util/units.h"

enum {
	OPTION_QUICK = OPTION_COMMAND_FIRST,
	OPTION_INTERVAL,
	OPTION_BASELINE,
	OPTION_SAVE_BASELINE,
	OPTION_ALL_TABLES,
	OPTION_TREND,
	OPTION_HTML,
	OPTION_DRAIN,
};

struct options {
	struct sweep_request request;
	bool trend;
	bool drain;
	const char *html_path;
};

static const struct argp_option option_table[] = {
	{ "quick", OPTION_QUICK, nullptr, 0,
	  "Leave out routes, tables, firmware, switch health, BER and transceivers" },
	{ "interval", OPTION_INTERVAL, "TIME", 0,
	  "Measure counter deltas by a second reading after this long (30s), not from the last sweep" },
	{ "baseline", OPTION_BASELINE, "FILE", 0,
	  "Compare with this baseline or ibnetdiscover capture, not the saved one; once for each subnet" },
	{ "save-baseline", OPTION_SAVE_BASELINE, "FILE", OPTION_ARG_OPTIONAL,
	  "Take the fabric as known-good, and save it in the store or in FILE" },
	{ "all-tables", OPTION_ALL_TABLES, nullptr, 0,
	  "With --save-baseline: keep the tables of every port and pair of ports, not a sample" },
	{ "trend", OPTION_TREND, nullptr, 0,
	  "Do not sweep: rank the links that are getting worse over the stored sweeps" },
	{ "html", OPTION_HTML, "FILE", 0,
	  "Also write a page with the findings, trends and a picture" },
	{ "drain", OPTION_DRAIN, nullptr, 0,
	  "Drain and hold the Slurm nodes whose own link fails" },
	{},
};

static const char *find_option_conflict(const struct options *options)
{
	const struct sweep_request *request = &options->request;

	if (options->trend && (request->quick || request->interval_ms || request->baseline_count ||
			       request->save_baseline || options->drain))
		return "--trend only reads stored sweeps, so it takes no option for sweeping";
	if (request->table_depth == TABLES_ALL && !request->save_baseline)
		return "--all-tables goes with --save-baseline: a sweep reads the tables that its baseline holds";
	if (request->quick && request->save_baseline)
		return "--quick reads no tables, which --save-baseline needs";
	return nullptr;
}

static void parse_interval(struct argp_state *state, const char *text, int64_t *interval_ms)
{
	struct error error;

	if (!parse_duration_ms(text, interval_ms, &error))
		argp_error(state, "--interval: %s", error.message);
	else if (*interval_ms < 1000 || *interval_ms > DAY_S * 1000L)
		argp_error(state, "--interval must be from 1s to 24h");
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct options *options = state->input;
	struct sweep_request *request = &options->request;

	switch (key) {
	case OPTION_QUICK:
		request->quick = true;
		return 0;
	case OPTION_INTERVAL:
		parse_interval(state, argument, &request->interval_ms);
		return 0;
	case OPTION_BASELINE:
		*ARRAY_PUSH(request->baseline_paths, request->baseline_count) = argument;
		return 0;
	case OPTION_SAVE_BASELINE:
		request->save_baseline = true;
		request->save_path = argument;
		return 0;
	case OPTION_ALL_TABLES:
		request->table_depth = TABLES_ALL;
		return 0;
	case OPTION_TREND:
		options->trend = true;
		return 0;
	case OPTION_HTML:
		options->html_path = argument;
		return 0;
	case OPTION_DRAIN:
		options->drain = true;
		return 0;
	case ARGP_KEY_ARG:
		/* getopt accepts an optional argument only after "=". Accept a space too. */
		if (!request->save_baseline || request->save_path)
			return ARGP_ERR_UNKNOWN;
		request->save_path = argument;
		return 0;
	case ARGP_KEY_END:
		if (find_option_conflict(options))
			argp_error(state, "%s", find_option_conflict(options));
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp parser = {
	option_table,
	parse_option,
	.doc = "Checks the links, counters, subnet managers, routes and cabling of every subnet that this host is on. It changes nothing in the fabric.",
};

static bool find_trends(struct sweep *sweep, const struct options *options, struct error *error)
{
	sweep->wall_s = clock_read().wall_time_s;
	if (!sweep_find_trends(sweep, &options->request.config->sweep, error))
		return false;
	if (sweep->trends.period_count < TREND_POINTS_MIN && !sweep->findings.count)
		return error_set(error, "trends need three sweeps: run 'ibgate sweep' nightly");
	trends_add_findings(&sweep->trends, &sweep->findings);
	sweep_resolve_node_names(sweep);
	findings_apply_remote_overrides(&sweep->findings, options->request.config,
					clock_read().wall_time_s);
	return true;
}

static bool run_sweep(struct sweep *sweep, const struct options *options, struct error *error)
{
	const struct sweep_request *request = &options->request;

	if (!sweep_read(sweep, request, error))
		return false;
	sweep_evaluate(sweep, request);
	sweep_resolve_node_names(sweep);
	findings_apply_remote_overrides(&sweep->findings, options->request.config,
					clock_read().wall_time_s);
	if (options->drain)
		sweep_drain(sweep, request->config);
	sweep_update_holds(sweep);
	sweep_notify(sweep, request);
	sweep_store(sweep, request);
	if (options->html_path && !sweep_find_trends(sweep, &request->config->sweep, error))
		sweep_add_finding(sweep, FINDING_SWEEP_ERROR, "trends were not read",
				  error->message);
	return true;
}

static void write_files(struct sweep *sweep, const struct options *options)
{
	const char *textfile = options->request.config->sweep.textfile;
	struct error error;

	findings_group(&sweep->findings);
	if (options->html_path && !sweep_write_html(sweep, options->html_path, &error))
		sweep_add_finding(sweep, FINDING_SWEEP_UNDONE, "the page was not written",
				  error.message);
	if (*textfile && !options->trend && !sweep_write_metrics(sweep, textfile, &error))
		sweep_add_finding(sweep, FINDING_SWEEP_ERROR, "metrics were not written",
				  error.message);
	findings_sort(&sweep->findings);
}

static int print_report(struct sweep *sweep, const struct options *options, bool json)
{
	write_files(sweep, options);
	if (json)
		report_print_json(stdout, sweep_to_json(sweep));
	else if (options->trend)
		trends_print(stdout, sweep);
	else
		sweep_print(stdout, sweep);
	return (int)findings_get_verdict(&sweep->findings);
}

/* Replaces the metrics file, so that monitoring does not show a stale healthy result. */
static void publish_failure(const struct sweep_request *request, const struct error *cause)
{
	const char *textfile = request->config->sweep.textfile;
	struct sweep failed = { .wall_s = clock_read().wall_time_s };
	struct error ignored;

	sweep_add_finding(&failed, FINDING_SUBNET_UNSWEPT, "nothing was swept", cause->message);
	if (*textfile)
		(void)sweep_write_metrics(&failed, textfile, &ignored);
	sweep_free(&failed);
}

int command_sweep(int argc, char **argv)
{
	struct common_options common;
	struct config config;
	struct options options = { .request = { .config = &config, .node = common.node } };
	struct sweep sweep = {};
	struct error error;

	command_parse(&parser, &options, argc, argv, &common);

	const bool ok = config_load(&config, common.config_path, &error) &&
			(options.trend ? find_trends : run_sweep)(&sweep, &options, &error);

	if (!ok && !options.trend)
		publish_failure(&options.request, &error);

	const int status =
		ok ? print_report(&sweep, &options, common.json) : command_fail(&common, &error);

	sweep_free(&sweep);
	config_free(&config);
	free(options.request.baseline_paths);
	return status;
}

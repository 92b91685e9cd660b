/* ibgate report: drains, their causes and the jobs that were hit, from Slurm's accounting. */
#include <glib.h>

#include "cmd/commands.h"
#include "output/findings.h"
#include "report/output.h"
#include "slurm/node_status.h"
#include "util/clock.h"
#include "util/units.h"

constexpr int QUERY_TIMEOUT_MS = 30 * MINUTE_S * 1000;
/* How far before the range to look for the start of a drain, and for a job's previous run. */
constexpr int64_t DRAIN_LOOKBACK_S = 90L * DAY_S;
constexpr int64_t JOB_LOOKBACK_S = DAY_S;
constexpr int64_t RANGE_MAX_S = 3660L * DAY_S;

enum {
	OPTION_SINCE = OPTION_COMMAND_FIRST,
	OPTION_UNTIL,
	OPTION_CSV,
	OPTION_HTML,
	OPTION_NO_JOBS,
};

enum csv_table {
	CSV_NO_TABLE,
	CSV_DRAINS,
	CSV_JOBS,
};

struct options {
	int64_t now_s;
	struct time_range range;
	enum csv_table csv;
	const char *html_path;
	bool skip_jobs;
};

static const struct argp_option option_table[] = {
	{ "since", OPTION_SINCE, "TIME", 0,
	  "Start this long ago (7d), or at a local date or time (2027-01-04, 2027-01-04T08:00:00)" },
	{ "until", OPTION_UNTIL, "TIME", 0, "End at this time, not now" },
	{ "csv", OPTION_CSV, "TABLE", OPTION_ARG_OPTIONAL,
	  "Print CSV with a row for each drain, or with --csv=jobs for each job" },
	{ "html", OPTION_HTML, "FILE", 0, "Also write a page with a plot over time" },
	{ "no-jobs", OPTION_NO_JOBS, nullptr, 0, "Do not read jobs, which takes most of the time" },
	{},
};

static int64_t parse_time(struct argp_state *state, const char *text, int64_t now_s)
{
	g_autofree char *timestamp =
		g_strconcat(text, strpbrk(text, "T ") ? "" : "T00:00:00", nullptr);
	g_autoptr(GTimeZone) zone = g_time_zone_new_local();
	g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(timestamp, zone);
	struct error error;
	int64_t age_ms = 0;

	if (time)
		return MIN(g_date_time_to_unix(time), now_s);
	if (!parse_duration_ms(text, &age_ms, &error))
		argp_error(state,
			   "'%.80s' is neither a duration such as 7d nor a date such as 2027-01-04",
			   text);
	return now_s - age_ms / 1000;
}

static void validate_options(struct argp_state *state, const struct options *options)
{
	const struct time_range range = options->range;

	if (range.start_time_s >= range.end_time_s)
		argp_error(state, "--since (%s) must be before --until (%s)",
			   format_time(range.start_time_s).text,
			   format_time(range.end_time_s).text);
	else if (options->now_s - range.start_time_s > RANGE_MAX_S)
		argp_error(state, "--since must be within the last 10 years");
	else if (options->csv == CSV_JOBS && options->skip_jobs)
		argp_error(state, "--csv=jobs needs the jobs that --no-jobs leaves out");
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct options *options = state->input;

	switch (key) {
	case OPTION_SINCE:
		options->range.start_time_s = parse_time(state, argument, options->now_s);
		return 0;
	case OPTION_UNTIL:
		options->range.end_time_s = parse_time(state, argument, options->now_s);
		return 0;
	case OPTION_CSV:
		options->csv = !g_strcmp0(argument, "jobs") ? CSV_JOBS : CSV_DRAINS;
		if (argument && options->csv == CSV_DRAINS && strcmp(argument, "drains") != 0)
			argp_error(state, "--csv takes 'drains' or 'jobs', not '%.80s'", argument);
		return 0;
	case OPTION_HTML:
		options->html_path = argument;
		return 0;
	case OPTION_NO_JOBS:
		options->skip_jobs = true;
		return 0;
	case ARGP_KEY_END:
		options->range.start_time_s =
			options->range.start_time_s ?: options->range.end_time_s - WEEK_S;
		validate_options(state, options);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp parser = {
	.options = option_table,
	.parser = parse_option,
	.doc = "Reports the gate's drains, their causes, the time to repair and the jobs that were hit, "
	       "from Slurm's accounting.",
};

static bool print_report(const struct options *options, bool as_json, const struct report *report,
			 struct error *error)
{
	if (options->html_path && !report_write_html(report, options->html_path, error))
		return false;
	if (as_json) {
		json_t *json = report_create_json("report", options->now_s, &(struct findings){});

		report_add_to_json(json, report);
		report_print_json(stdout, json);
	} else if (options->csv == CSV_DRAINS) {
		report_print_drains_csv(stdout, report);
	} else if (options->csv == CSV_JOBS) {
		report_print_jobs_csv(stdout, report);
	} else {
		report_print_text(stdout, report);
	}
	return true;
}

static struct time_range extend_range(struct time_range range, int64_t lookback_s)
{
	return (struct time_range){ range.start_time_s - lookback_s, range.end_time_s };
}

static bool run_report(const struct options *options, bool as_json, struct error *error)
{
	const int64_t deadline_ms = clock_get_monotonic_ms() + QUERY_TIMEOUT_MS;
	const bool reads_jobs =
		!options->skip_jobs && (options->csv != CSV_DRAINS || options->html_path);
	struct node_events events;
	struct job_runs runs = {};
	bool ok =
		accounting_read_events(extend_range(options->range, DRAIN_LOOKBACK_S), deadline_ms,
				       &events, error) &&
		(!reads_jobs || accounting_find_runs(extend_range(options->range, JOB_LOOKBACK_S),
						     OWN_REASON_PREFIX, deadline_ms, &runs, error));

	if (ok) {
		struct report report =
			report_create(options->range, &events, reads_jobs ? &runs : nullptr);

		ok = print_report(options, as_json, &report, error);
		report_free(&report);
	}
	shared_arena_free(&events.arena);
	shared_arena_free(&runs.arena);
	return ok;
}

int command_report(int argc, char **argv)
{
	const int64_t now_s = clock_read().wall_time_s;
	struct options options = { now_s, { .end_time_s = now_s } };
	struct common_options common;
	struct error error;

	command_parse(&parser, &options, argc, argv, &common);
	if (common.json && options.csv) {
		error_set(&error, "--csv and --json cannot be combined");
		return command_fail(&common, &error);
	}
	return run_report(&options, common.json, &error) ? 0 : command_fail(&common, &error);
}

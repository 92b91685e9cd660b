/* ibgate fleet: one report for every node. */
#include <errno.h>
#include <stdlib.h>

#include "cmd/commands.h"
#include "config/keys.h"
#include "fleet/groups.h"
#include "fleet/report.h"
#include "fleet/sources.h"
#include "output/findings.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/units.h"

enum {
	OPTION_LIVE = OPTION_COMMAND_FIRST,
	OPTION_FROM,
	OPTION_RATE,
	OPTION_PORTS,
	OPTION_TIMEOUT,
	OPTION_CSV,
	OPTION_LOG_DIR,
};

/* Covers an ssh login, and a check that times out on a hung HCA. */
constexpr int LIVE_TIMEOUT_S = 30;

struct options {
	struct common_options common;
	GString *hostlist;
	const char *partitions;
	bool live;
	const char *from;
	struct ibstat_requirements requirements;
	int64_t timeout_s;
	bool all;
	bool csv;
	const char *log_dir;
};

struct format {
	void (*print)(FILE *out, const struct fleet *fleet);
	/* For --log-dir. It prints every node. */
	void (*log)(FILE *out, const struct fleet *fleet);
	const char *suffix;
};

static const struct argp_option option_table[] = {
	{ "partition", 'p', "NAMES", 0, "Only the nodes of these partitions" },
	{ "live", OPTION_LIVE, nullptr, 0,
	  "Query the nodes now, through ClusterShell. With --config: a dry run of that file" },
	{ "timeout", OPTION_TIMEOUT, "TIME", 0, "With --live: the limit for each node (30s)" },
	{ "from", OPTION_FROM, "FILE", 0, "Evaluate saved ibstat output; - is standard input" },
	{ "rate", OPTION_RATE, "GBPS", 0, "For ibstat output: the rate that each port must have" },
	{ "ports", OPTION_PORTS, "COUNT", 0,
	  "For ibstat output: the ports that each node must have" },
	{ "all", 'a', nullptr, 0, "List every node, and fold none" },
	{ "csv", OPTION_CSV, nullptr, 0, "Print CSV, a row for each node" },
	{ "log-dir", OPTION_LOG_DIR, "DIR", 0, "Also keep the report there, named for its time" },
	{},
};

static bool parse_timeout(const char *text, int64_t *timeout_s, struct error *error)
{
	uint64_t seconds;
	int64_t ms;

	/* A bare number is seconds, as it is for clush. */
	if (parse_unsigned(text, DAY_S, &seconds, error))
		ms = (int64_t)seconds * 1000;
	else if (!parse_duration_ms(text, &ms, error))
		return false;
	*timeout_s = (ms + 999) / 1000;
	return ms > 0 || error_set(error, "the timeout must be more than 0");
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;
	uint64_t count = 0;
	struct error error;

	switch (key) {
	case 'p':
		options->partitions = arg;
		break;
	case OPTION_LIVE:
		options->live = true;
		break;
	case OPTION_TIMEOUT:
		if (!parse_timeout(arg, &options->timeout_s, &error))
			argp_error(state, "--timeout: %s", error.message);
		break;
	case OPTION_FROM:
		if (options->from)
			argp_error(state, "--from takes one file: join several with cat");
		options->from = arg;
		break;
	case OPTION_RATE:
		if (!parse_rate_value(&(struct key){ "rate" }, arg,
				      &options->requirements.rate_mbps, &error))
			argp_error(state, "--rate: %s", error.message);
		break;
	case OPTION_PORTS:
		if (!parse_unsigned(arg, PORTS_MAX, &count, &error) || count == 0)
			argp_error(state, "--ports: '%s' is not a number from 1 to %d", arg,
				   PORTS_MAX);
		options->requirements.ports = (uint32_t)count;
		break;
	case 'a':
		options->all = true;
		break;
	case OPTION_CSV:
		options->csv = true;
		break;
	case OPTION_LOG_DIR:
		options->log_dir = arg;
		break;
	case ARGP_KEY_ARG:
		options->hostlist = options->hostlist ? g_string_append_c(options->hostlist, ',')
						      : g_string_new(nullptr);
		g_string_append(options->hostlist, arg);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static bool check_options(const struct options *options, struct error *error)
{
	const bool has_requirements =
		options->requirements.rate_mbps || options->requirements.ports;

	if (options->live && options->from)
		return error_set(error, "choose one of --live and --from");
	if (options->csv && options->common.json)
		return error_set(error, "choose one of --csv and --json");
	if (options->timeout_s && !options->live)
		return error_set(error, "--timeout is for --live");
	if (options->common.config_path && !options->live && !options->from)
		return error_set(
			error,
			"--config cannot change the verdicts that the nodes have published: add --live for a dry run");
	if (options->common.has_node_option && !options->from)
		return error_set(
			error,
			"--node names the node of a --from file: give other nodes as an argument");
	if (has_requirements && !options->live && !options->from)
		return error_set(error,
				 "--rate and --ports apply to ibstat output: add --from or --live");
	return true;
}

/* With a host list or a file, --live and --from work where there is no Slurm. */
static bool select_nodes(const struct options *options, enum fleet_source source,
			 struct selection *selection, struct error *error)
{
	const char *hostlist = options->hostlist ? options->hostlist->str : nullptr;

	if (source == SOURCE_CONTROLLER || options->partitions ||
	    (source == SOURCE_LIVE && !hostlist))
		return select_from_cluster(selection, hostlist, options->partitions, error);
	if (hostlist && !select_hosts(selection, hostlist, error))
		return false;
	if (source == SOURCE_LIVE)
		selection_try_controller(selection);
	return true;
}

static bool read_nodes(const struct options *options, const struct selection *selection,
		       struct fleet *fleet, struct error *error)
{
	struct ibstat_requirements requirements = options->requirements;
	struct config config;
	bool ok = config_load(&config, options->common.config_path, error);

	requirements.config = &config;
	if (ok && options->live)
		ok = (options->common.config_path ? fleet_dry_run : fleet_query_nodes)(
			fleet, selection, &requirements,
			options->timeout_s ? options->timeout_s : LIVE_TIMEOUT_S, error);
	else if (ok)
		ok = fleet_read_file(fleet, selection, &requirements, options->from,
				     options->common.node, error);
	config_free(&config);
	return ok;
}

static bool collect_fleet(const struct options *options, struct fleet *fleet, struct error *error)
{
	struct selection selection = {};
	bool ok = select_nodes(options, fleet->source, &selection, error);

	if (ok && fleet->source == SOURCE_CONTROLLER)
		fleet_read_controller(fleet, &selection);
	else if (ok)
		ok = read_nodes(options, &selection, fleet, error);
	selection_free(&selection);
	fleet_sort(fleet);
	fleet_mark_switch_faults(fleet);
	return ok;
}

static struct format select_format(const struct options *options)
{
	if (options->common.json)
		return (struct format){ fleet_print_json, fleet_print_json, "json" };
	if (options->csv)
		return (struct format){ fleet_print_csv, fleet_print_csv, "csv" };
	return (struct format){ options->all ? fleet_print_all : fleet_print_attention,
				fleet_print_all, "txt" };
}

/* Never overwrites: a second report within one second gets a numeric suffix. */
static FILE *create_log(const char *directory, int64_t time_s, const char *suffix)
{
	g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(time_s);
	g_autofree char *stem = g_date_time_format(utc, "fleet-%Y%m%dT%H%M%SZ");

	for (unsigned number = 1;; number++) {
		g_autofree char *path =
			number == 1 ? xasprintf("%s/%s.%s", directory, stem, suffix)
				    : xasprintf("%s/%s_%u.%s", directory, stem, number, suffix);
		FILE *log = fopen(path, "wxe");

		if (log || errno != EEXIST)
			return log;
	}
}

static bool write_log(const char *directory, const struct format *format, const struct fleet *fleet,
		      struct error *error)
{
	if (!file_make_directories(directory, error))
		return false;
	FILE *log = create_log(directory, fleet->now_s, format->suffix);

	if (!log)
		return error_set_errno(error, "%s", directory);
	format->log(log, fleet);
	const bool failed = ferror(log);

	return (fclose(log) == 0 && !failed) || error_set_errno(error, "%s", directory);
}

static int print_report(const struct options *options, const struct fleet *fleet)
{
	const struct format format = select_format(options);
	struct error error;
	/* First, since `| head` ends the program while it prints. */
	const bool logged =
		!options->log_dir || write_log(options->log_dir, &format, fleet, &error);

	format.print(stdout, fleet);
	/* CSV has rows only for nodes. */
	if (options->csv)
		findings_print(stderr, &fleet->input_errors, 0);
	if (options->csv && fleet->is_dry_run)
		fleet_print_changes(stderr, fleet);
	if (logged)
		return (int)fleet_get_totals(fleet).verdict;
	error_add_prefix(&error, "cannot write the report to --log-dir");
	/* Without --json, whose one document has been printed. */
	return command_fail(&(struct common_options){ .json = false }, &error);
}

int command_fleet(int argc, char **argv)
{
	static const struct argp argp = {
		option_table,
		parse_option,
		"[HOSTLIST]",
		"Reports on every node: by default from the summaries that the nodes keep in the controller.",
	};
	struct options options = {};
	struct fleet fleet;
	struct error error;

	command_parse(&argp, &options, argc, argv, &options.common);
	fleet_init(&fleet,
		   options.live   ? SOURCE_LIVE
		   : options.from ? SOURCE_FILE
				  : SOURCE_CONTROLLER,
		   clock_read().wall_time_s);
	const int status =
		check_options(&options, &error) && collect_fleet(&options, &fleet, &error)
			? print_report(&options, &fleet)
			: command_fail(&options.common, &error);

	fleet_free(&fleet);
	if (options.hostlist)
		g_string_free(options.hostlist, true);
	return status;
}

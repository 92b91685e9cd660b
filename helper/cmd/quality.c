/* ibgate quality: the cables to replace, from telemetry files. */
#include "actions/hold.h"
#include "cmd/commands.h"
#include "output/findings.h"
#include "telemetry/input_formats.h"
#include "telemetry/report.h"
#include "util/clock.h"
#include "util/units.h"

enum {
	OPTION_ALL = OPTION_COMMAND_FIRST,
	OPTION_DRAIN,
	OPTION_TEXTFILE,
};

/* Node names are optional, and the files may be read on a host without a controller. */
constexpr int NODE_LOOKUP_TIMEOUT_MS = 1000;

/* Tables are streamed, so this only stops a device that never ends. */
constexpr uint64_t FILE_BYTES_MAX = (uint64_t)MEBIBYTE * MEBIBYTE;

struct options {
	struct common_options common;
	bool all;
	bool drain;
	const char *textfile;
	char **paths;
	size_t path_count;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct options *options = state->input;

	switch (key) {
	case OPTION_ALL:
		options->all = true;
		return 0;
	case OPTION_DRAIN:
		options->drain = true;
		return 0;
	case OPTION_TEXTFILE:
		options->textfile = argument;
		return 0;
	case ARGP_KEY_ARGS:
		options->paths = state->argv + state->next;
		options->path_count = (size_t)(state->argc - state->next);
		return 0;
	case ARGP_KEY_NO_ARGS:
		argp_error(state, "name a file, or - for standard input");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp parser = {
	(const struct argp_option[]){
		{ "all", OPTION_ALL, nullptr, 0, "List every cable and finding, however many" },
		{ "drain", OPTION_DRAIN, nullptr, 0,
		  "Drain the Slurm nodes whose links fail, within max_drained, until an administrator resumes them" },
		{ "textfile", OPTION_TEXTFILE, "FILE", 0, "Also write metrics for node_exporter" },
		{},
	},
	parse_option,
	"FILE...",
	"Evaluates bit error ratios (BER), transceivers and link-downs, and lists the cables to replace, worst first."
	"\vA FILE, or - for standard input, is UFM Telemetry CSV, the output of 'mlxlink -m -c' "
	"or of mstlink, or ibdiagnet's db_csv.",
};

/*
 * An mlxlink file's name does not identify a node. A port without samples for a day was probably
 * on an HCA that has been replaced.
 */
static bool is_attributable_to_node(const struct port_table *table,
				    const struct telemetry_port *port)
{
	return port->key.number != 0 &&
	       (port->last_time_s == 0 ||
		table->last_order / MICROSECONDS - port->last_time_s <= DAY_S);
}

static bool drain_failed_nodes(const struct port_table *table, const struct cable_report *report,
			       const struct config *config, struct holds *holds,
			       struct error *error)
{
	struct findings faults = {};

	for (size_t i = 0; i < report->cable_count; i++) {
		const struct cable *cable = &report->cables[i];

		/* The node check finds a down port itself, and this one may have been rebooting. */
		for (size_t j = 0;
		     is_attributable_to_node(table, cable->ends[0]) && j < cable->findings.count;
		     j++)
			if (cable->findings.items[j].code != FINDING_LINK_DOWN)
				findings_append(&faults, &cable->findings.items[j]);
	}
	bool ok = hold_nodes(&faults, config, "quality", holds, error);
	findings_free(&faults);
	return ok;
}

static void print_report(const struct options *options, const struct port_table *table,
			 const struct cable_report *report, const struct holds *holds,
			 const char *error_message)
{
	if (!options->common.json) {
		cable_report_print(stdout, table, report, options->all);
		if (holds->count > 0)
			fputc('\n', stdout);
		holds_print(stdout, holds);
		return;
	}
	json_t *json = cable_report_to_json(table, report, clock_read().wall_time_s);
	if (options->drain)
		json_object_set_new(json, "drains", holds_to_json(holds));
	if (!error_message && table->errors.count > 0)
		error_message = table->first_error.message;
	if (error_message)
		json_object_set_new(json, "error", json_from_text(error_message));
	report_print_json(stdout, json);
}

static int report_cables(const struct options *options, const struct config *config,
			 const struct port_table *table)
{
	struct cable_report report = cable_report_build(table, config, clock_read().wall_time_s);
	enum verdict verdict = findings_get_verdict(&report.findings);
	struct holds holds = {};
	struct error error;

	if (report.cable_count > 0 && cable_get_severity(report.cables) > SEVERITY_NOTE)
		findings_resolve_nodes(&report.findings,
				       clock_get_monotonic_ms() + NODE_LOOKUP_TIMEOUT_MS, &error);
	bool drained =
		!options->drain || drain_failed_nodes(table, &report, config, &holds, &error);
	bool ok = (!options->textfile ||
		   cable_report_write_metrics(options->textfile, &report, clock_read().wall_time_s,
					      &error)) &&
		  drained;

	print_report(options, table, &report, &holds, ok ? nullptr : error.message);
	if (!ok)
		fprintf(stderr, "ibgate: %s\n", error.message);
	holds_free(&holds);
	cable_report_free(&report);
	return (int)(ok ? verdict : VERDICT_UNKNOWN);
}

static size_t get_common_directory_length(char *const *paths, size_t count)
{
	size_t shared = 0;

	for (size_t at = 0; paths[0][at]; at++) {
		for (size_t i = 1; i < count; i++)
			if (paths[i][at] != paths[0][at])
				return shared;
		if (paths[0][at] == '/')
			shared = at + 1;
	}
	return shared;
}

static int run_quality(const struct options *options, const struct config *config)
{
	struct port_table table;
	struct error error;

	port_table_init(&table, config);
	table.common_directory_length =
		get_common_directory_length(options->paths, options->path_count);
	for (size_t i = 0; i < options->path_count; i++) {
		struct input *input = input_open(options->paths[i], FILE_BYTES_MAX, &error);

		port_table_add_source(&table, input ? input_get_name(input) : options->paths[i]);
		if (input)
			telemetry_read_file(&table, input);
		else
			port_table_add_error(&table, error.message);
		input_close(input);
	}
	port_table_match_peers(&table);

	const int status = table.sample_count == 0 && table.errors.count == 1
				   ? command_fail(&options->common, &table.first_error)
				   : report_cables(options, config, &table);

	port_table_free(&table);
	return status;
}

int command_quality(int argc, char **argv)
{
	struct options options = {};
	struct config config;
	struct error error;

	command_parse(&parser, &options, argc, argv, &options.common);
	int status = config_load(&config, options.common.config_path, &error)
			     ? run_quality(&options, &config)
			     : command_fail(&options.common, &error);
	config_free(&config);
	return status;
}

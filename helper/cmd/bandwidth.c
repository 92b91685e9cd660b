/* ibgate bandwidth: measures pairs of nodes as a Slurm job, and names the slow layer. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bandwidth/baseline.h"
#include "bandwidth/job_steps.h"
#include "bandwidth/report.h"
#include "bandwidth/worker.h"
#include "cmd/commands.h"
#include "output/findings.h"
#include "paths.h"
#include "sweep/load_topology.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/units.h"

#define BASELINE_PATH STATE_DIRECTORY "/bandwidth/baseline.json"

enum {
	OPTION_ALL = OPTION_COMMAND_FIRST,
	OPTION_ALLOCATED,
	OPTION_BASELINE,
	OPTION_DEVICE,
	OPTION_GID_INDEX,
	OPTION_SALLOC,
	OPTION_SAVE,
	OPTION_SECONDS,
	OPTION_TOPOLOGY,
	OPTION_WORKER,
};

constexpr int SECONDS_DEFAULT = 2;

struct options {
	struct common_options common;
	const char *hosts;
	const char *topology;
	const char *baseline;
	bool save;
	bool all;
	/* Set when the command runs itself, under salloc or srun. */
	bool is_allocated;
	bool is_worker;
	GPtrArray *salloc;
	struct step_options steps;
};

/* Loaded before salloc, so that a bad input fails early. */
struct inputs {
	struct config config;
	struct host_names hosts;
	json_t *baseline;
	/* Null if there is none. */
	struct fabric *fabric;
};

static uint32_t parse_number_option(struct argp_state *state, const char *text, uint32_t min,
				    uint32_t max)
{
	struct error error;
	uint64_t value = 0;

	if (!parse_unsigned(text, max, &value, &error) || value < min)
		argp_error(state, "'%s' is not a number from %u to %u", text, min, max);
	return (uint32_t)value;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct options *options = state->input;

	switch (key) {
	case OPTION_ALL:
		options->all = true;
		break;
	case OPTION_ALLOCATED:
		options->is_allocated = true;
		break;
	case OPTION_BASELINE:
		options->baseline = argument;
		break;
	case OPTION_DEVICE:
		g_strfreev(options->steps.devices);
		options->steps.devices = g_strsplit_set(argument, ", ", -1);
		break;
	case OPTION_GID_INDEX:
		options->steps.gid_index =
			(int32_t)parse_number_option(state, argument, 0, UINT8_MAX);
		break;
	case OPTION_SALLOC:
		g_ptr_array_add(options->salloc, argument);
		break;
	case OPTION_SAVE:
		options->save = true;
		break;
	case OPTION_SECONDS:
		options->steps.seconds = parse_number_option(state, argument, 1, HOUR_S);
		break;
	case OPTION_TOPOLOGY:
		options->topology = argument;
		break;
	case OPTION_WORKER:
		options->is_worker = true;
		break;
	case ARGP_KEY_ARG:
		if (options->hosts)
			argp_error(state, "give one host list, with commas between its parts");
		options->hosts = argument;
		break;
	case ARGP_KEY_END:
		if (!options->hosts && !options->is_worker)
			argp_error(state, "name the nodes to measure, such as 'gpu[001-064]'");
		/* Both are read twice: before the wait for the nodes, and after it. */
		if (g_strcmp0(options->topology, "-") == 0 ||
		    g_strcmp0(options->baseline, "-") == 0)
			argp_error(state, "the topology and the baseline must be files");
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp parser = {
	(const struct argp_option[]){
		{ "all", OPTION_ALL, nullptr, 0, "List every pair, not only the slow ones" },
		{ "baseline", OPTION_BASELINE, "FILE", 0,
		  "Use this baseline, not the one in the state directory" },
		{ "device", OPTION_DEVICE, "LIST", 0,
		  "Test only these devices: names, globs, NAME/PORT or PCI addresses. RoCE ones too" },
		{ "gid-index", OPTION_GID_INDEX, "N", 0, "The GID that perftest uses, for RoCE" },
		{ "salloc", OPTION_SALLOC, "OPTION", 0,
		  "Pass an option to salloc: --salloc=--partition=gpu. Repeatable" },
		{ "save-baseline", OPTION_SAVE, nullptr, 0,
		  "Save the results as these nodes' baseline, unless any pair is slow" },
		{ "seconds", OPTION_SECONDS, "N", 0,
		  "The length of each bandwidth test (default: 2)" },
		{ "topology", OPTION_TOPOLOGY, "FILE", 0,
		  "A stored sweep or ibnetdiscover's output (default: for root the fabric itself, else this host's newest sweep)" },
		{ "allocated", OPTION_ALLOCATED, nullptr, OPTION_HIDDEN },
		{ "worker", OPTION_WORKER, nullptr, OPTION_HIDDEN },
		{},
	},
	parse_option,
	"HOSTLIST",
	"Measures bandwidth and latency between pairs of these nodes with perftest, and names the slow "
	"node, leaf, spine or link.\vIt allocates the nodes as an ordinary job, or uses the job that it "
	"runs in. It never drains.",
};

static const char *get_baseline_path(const struct options *options)
{
	return options->baseline ? options->baseline : BASELINE_PATH;
}

static bool can_save(const struct options *options, struct error *error)
{
	g_autofree char *directory = g_path_get_dirname(get_baseline_path(options));

	if (!options->baseline && !file_make_directories(directory, error))
		return error_add_prefix(error, "name a writable file with --baseline");
	return access(directory, W_OK) == 0 ||
	       error_set_errno(error, "name another file with --baseline: cannot write in %s",
			       directory);
}

static bool read_hosts(const char *text, struct host_names *names, struct error *error)
{
	struct hostset *hosts = hostset_parse(text, error);

	if (!hosts)
		return false;
	*names = hostset_expand(hosts);
	hostset_free(hosts);
	return names->count >= 2 || error_set(error, "the host list must name at least two nodes");
}

static bool load_inputs(const struct options *options, struct inputs *inputs, struct error *error)
{
	if (!config_load(&inputs->config, options->common.config_path, error) ||
	    !read_hosts(options->hosts, &inputs->hosts, error) ||
	    (options->save && !can_save(options, error)))
		return false;
	inputs->baseline = bandwidth_baseline_load(get_baseline_path(options),
						   options->save || !options->baseline, error);
	if (!inputs->baseline)
		return false;
	if (options->topology)
		inputs->fabric = topology_read_file(options->topology, error);
	return inputs->fabric || !options->topology;
}

static void add_topology_note(const struct benchmark *benchmark, struct findings *findings)
{
	size_t unlocated_count = 0;
	bool lacks_routes = false;

	for (size_t i = 0; i < benchmark->endpoint_count; i++)
		unlocated_count += !benchmark->endpoints[i].fabric_port;
	FOR_EACH_PAIR (pair, benchmark->pairs) {
		lacks_routes |=
			pair_get_scope(pair) == SCOPE_ACROSS &&
			trace_route(pair->ends[ROLE_CLIENT], pair->ends[ROLE_SERVER]).count == 0;
	}
	if (unlocated_count > 0)
		findings_add(findings, FINDING_NO_TOPOLOGY, nullptr,
			     "the leaf of %s port%s is not known",
			     format_count(unlocated_count).text,
			     text_get_plural_suffix(unlocated_count));
	else if (lacks_routes)
		findings_add(findings, FINDING_NO_TOPOLOGY, nullptr, "the routes are not known");
}

/* Routes change, so root discovers the fabric instead of using a stored sweep. */
static struct fabric *find_topology(const struct options *options, const struct config *config)
{
	struct error ignored;
	struct fabric *fabric = geteuid() == 0
					? topology_discover(config, options->common.node, &ignored)
					: nullptr;

	return fabric ? fabric : topology_load_last_sweep(config, &ignored);
}

/* What was measured before a failure is still reported. */
static void run_benchmark(struct options *options, struct inputs *inputs,
			  struct benchmark *benchmark, struct findings *findings)
{
	struct error error;

	if (!inputs->fabric)
		inputs->fabric = find_topology(options, &inputs->config);
	if (inputs->fabric)
		benchmark_locate_endpoints(benchmark, inputs->fabric);
	/* Ignore the old baseline when saving, or a new one could never be lower. */
	if (!options->save)
		bandwidth_baseline_apply(inputs->baseline, benchmark);
	if (!scheduler_run(benchmark, steps_run_round, &options->steps, &error)) {
		struct finding *finding = findings_add(findings, FINDING_UNMEASURED, nullptr,
						       "the benchmark was aborted");

		TEXT_SET(finding->detail, "%s", error.message);
	}
	benchmark_diagnose(benchmark, findings);
	add_topology_note(benchmark, findings);
	findings_sort(findings);
}

static int report_results(const struct options *options, const struct benchmark *benchmark,
			  const struct findings *findings)
{
	enum verdict verdict = findings_get_verdict(findings);
	struct error error;

	if (options->save && verdict <= VERDICT_WARNING &&
	    !bandwidth_baseline_save(get_baseline_path(options), benchmark, &error))
		return command_fail(&options->common, &error);
	if (options->common.json)
		report_print_json(stdout,
				  benchmark_to_json(benchmark, findings, clock_read().wall_time_s));
	else
		benchmark_print(stdout, benchmark, findings, options->all);
	fflush(stdout);
	if (options->save && verdict <= VERDICT_WARNING)
		fprintf(stderr, "ibgate: saved the baseline in %s\n", get_baseline_path(options));
	else if (options->save)
		fputs("ibgate: the baseline was not saved: a pair is slow or was not measured\n",
		      stderr);
	return (int)verdict;
}

static int run_in_job(struct options *options, struct inputs *inputs)
{
	struct findings findings = {};
	struct benchmark benchmark;
	struct error error;
	int status;

	benchmark_init(&benchmark, &inputs->config.quality);
	if (steps_list_ports(&options->steps, &inputs->hosts, &benchmark, &findings, &error)) {
		run_benchmark(options, inputs, &benchmark, &findings);
		status = report_results(options, &benchmark, &findings);
	} else {
		status = command_fail(&options->common, &error);
	}
	findings_free(&findings);
	benchmark_free(&benchmark);
	return status;
}

static int run_or_allocate(struct options *options, char **arguments)
{
	struct inputs inputs = {};
	enum verdict verdict;
	struct error error;
	int status;

	if (!load_inputs(options, &inputs, &error))
		status = command_fail(&options->common, &error);
	else if (options->is_allocated || getenv("SLURM_JOB_ID"))
		status = run_in_job(options, &inputs);
	else
		status = steps_allocate(&options->steps, &inputs.hosts, options->salloc, arguments,
					&verdict, &error)
				 ? (int)verdict
				 : command_fail(&options->common, &error);
	fabric_free(inputs.fabric);
	json_decref(inputs.baseline);
	host_names_free(&inputs.hosts);
	config_free(&inputs.config);
	return options->is_allocated ? ALLOCATED_STATUS_BASE + status : status;
}

int command_bandwidth(int argc, char **argv)
{
	struct options options = {
		.salloc = g_ptr_array_new(),
		.steps = { TOOLS_PATH, .seconds = SECONDS_DEFAULT, .gid_index = GID_INDEX_DEFAULT },
	};
	int status = 0;

	command_parse(&parser, &options, argc, argv, &options.common);
	if (options.is_worker)
		worker_serve(options.common.node);
	else
		status = run_or_allocate(&options, argv + 1);
	g_strfreev(options.steps.devices);
	g_ptr_array_unref(options.salloc);
	return status;
}

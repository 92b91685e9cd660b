/* ibgate topology: prints or checks Slurm's topology file. */
#include <stdlib.h>
#include <string.h>

#include "cmd/commands.h"
#include "output/findings.h"
#include "sweep/load_topology.h"
#include "sweep/rules/rules.h"
#include "switch_tree/compare.h"
#include "switch_tree/file.h"
#include "switch_tree/from_fabric.h"
#include "util/clock.h"
#include "util/hostlist.h"

constexpr int CONTROLLER_TIMEOUT_MS = 15000;

enum {
	OPTION_FROM = OPTION_COMMAND_FIRST,
	OPTION_STORED,
	OPTION_HOSTS,
	OPTION_FORMAT,
	OPTION_CHECK,
};

struct options {
	struct common_options common;
	GPtrArray *paths;
	bool stored;
	const char *hosts;
	const char *format;
	const char *check_path;
};

/* Everything that one run owns. */
struct topology_run {
	struct config config;
	struct switch_tree *site;
	GPtrArray *fabrics;
	struct host_names host_names;
	struct node_status *host_nodes;
	struct node_index *index;
	struct switch_tree *tree;
	struct findings findings;
};

static const struct argp_option option_table[] = {
	{ "from", OPTION_FROM, "FILE", 0,
	  "Read an ibnetdiscover capture, a baseline or a stored sweep; once for each subnet" },
	{ "stored", OPTION_STORED, nullptr, 0, "Read the last stored sweep of each subnet" },
	{ "hosts", OPTION_HOSTS, "HOSTLIST", 0, "The nodes to place, without querying slurmctld" },
	{ "format", OPTION_FORMAT, "FORMAT", 0, "conf (the default) or yaml" },
	{ "check", OPTION_CHECK, "FILE", 0,
	  "Compare this topology.conf or topology.yaml with the cabling" },
	{},
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct options *options = state->input;

	switch (key) {
	case OPTION_FROM:
		g_ptr_array_add(options->paths, argument);
		return 0;
	case OPTION_STORED:
		options->stored = true;
		return 0;
	case OPTION_HOSTS:
		options->hosts = argument;
		return 0;
	case OPTION_FORMAT:
		if (g_ascii_strcasecmp(argument, "conf") && g_ascii_strcasecmp(argument, "yaml"))
			argp_error(state, "--format must be conf or yaml");
		options->format = argument;
		return 0;
	case OPTION_CHECK:
		options->check_path = argument;
		return 0;
	case ARGP_KEY_END:
		if (options->stored && options->paths->len)
			argp_error(state, "--stored and --from exclude each other");
		if (options->format && (options->check_path || options->common.json))
			argp_error(state, "--format does not apply to --check or --json");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp parser = {
	option_table,
	parse_option,
	.doc = "Prints Slurm's topology.conf or topology.yaml from the cabling, or checks the site's file against it. By default it discovers this host's subnets, which needs root.",
};

static bool load_fabrics(struct topology_run *run, const struct options *options,
			 struct error *error)
{
	if (options->stored)
		return topology_load_sweeps(&run->config, run->fabrics, error);
	if (!options->paths->len)
		return topology_discover_subnets(&run->config, options->common.node, run->fabrics,
						 &run->findings, error);
	for (size_t i = 0; i < options->paths->len; i++) {
		struct fabric *fabric = topology_read_file(options->paths->pdata[i], error);

		if (!fabric)
			return false;
		g_ptr_array_add(run->fabrics, fabric);
	}
	return true;
}

static bool load_nodes(struct topology_run *run, const char *hostlist, struct error *error)
{
	if (!hostlist) {
		run->index =
			node_index_read(clock_get_monotonic_ms() + CONTROLLER_TIMEOUT_MS, error);
		return run->index ||
		       error_add_prefix(error,
					"cannot list Slurm's nodes (--hosts needs no slurmctld)");
	}

	struct hostset *hosts = hostset_parse(hostlist, error);

	if (!hosts)
		return error_add_prefix(error, "--hosts");
	run->host_names = hostset_expand(hosts);
	hostset_free(hosts);
	run->host_nodes = xcalloc(run->host_names.count, sizeof(struct node_status));
	for (size_t i = 0; i < run->host_names.count; i++)
		run->host_nodes[i].name = run->host_nodes[i].host = run->host_names.items[i];
	run->index = node_index_new((struct node_list){ run->host_nodes, run->host_names.count });
	return true;
}

static bool build_tree(struct topology_run *run, const struct options *options, struct error *error)
{
	if (!config_load(&run->config, options->common.config_path, error))
		return false;
	if (options->check_path) {
		run->site = switch_tree_read_file(options->check_path, error);
		if (!run->site)
			return false;
	}
	if (!load_fabrics(run, options, error) || !load_nodes(run, options->hosts, error))
		return false;
	run->tree = switch_tree_from_fabrics(run->fabrics, run->index);
	return run->tree->switches->len ||
	       error_set(
		       error,
		       "none of the %zu nodes is cabled to a switch of this fabric: an HCA's NodeDescription must start with its host name, which rdma-ndd sets",
		       run->index->nodes.count);
}

static void add_unconnected_nodes(struct topology_run *run)
{
	const struct tree_switch *leaf = switch_tree_add_unconnected(run->tree, run->index);

	if (!leaf)
		return;

	g_autofree char *nodes = tree_switch_format_members(leaf);
	struct finding *finding =
		findings_add(&run->findings, FINDING_TOPOLOGY_UNVERIFIED, nullptr,
			     "%u node%s not found on the fabric", leaf->nodes->len,
			     leaf->nodes->len == 1 ? " was" : "s were");

	TEXT_SET(finding->detail, "listed under the switch \"%s\": %s", leaf->name, nodes);
}

static void print_result(const struct topology_run *run, const struct options *options)
{
	const size_t node_count = g_hash_table_size(run->tree->leaves_by_node);

	if (options->common.json) {
		json_t *json =
			report_create_json("topology", clock_read().wall_time_s, &run->findings);

		json_object_set_new(json, "switches", switch_tree_to_json(run->tree));
		report_print_json(stdout, json);
		return;
	}
	findings_print(run->site ? stdout : stderr, &run->findings, 0);
	if (run->site && findings_get_verdict(&run->findings) == VERDICT_HEALTHY)
		printf("The file matches the cabling of %s node%s.\n",
		       format_count(node_count).text, text_get_plural_suffix(node_count));
	if (run->site)
		return;
	if (options->format && !g_ascii_strcasecmp(options->format, "yaml"))
		switch_tree_print_yaml(stdout, run->tree);
	else
		switch_tree_print_conf(stdout, run->tree);
}

static int report_topology(struct topology_run *run, const struct options *options)
{
	if (run->site)
		switch_tree_compare(run->site, run->tree, &run->findings);
	else
		add_unconnected_nodes(run);
	findings_group(&run->findings);
	print_result(run, options);
	return (int)findings_get_verdict(&run->findings);
}

static void free_run(struct topology_run *run)
{
	findings_free(&run->findings);
	switch_tree_free(run->tree);
	switch_tree_free(run->site);
	if (run->index)
		node_index_free(run->index);
	free(run->host_nodes);
	host_names_free(&run->host_names);
	g_ptr_array_unref(run->fabrics);
	config_free(&run->config);
}

int command_topology(int argc, char **argv)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new();
	struct options options = { .paths = paths };
	struct topology_run run = { .fabrics = topology_new_fabric_array() };
	struct error error;

	command_parse(&parser, &options, argc, argv, &options.common);

	const int status = build_tree(&run, &options, &error)
				   ? report_topology(&run, &options)
				   : command_fail(&options.common, &error);

	free_run(&run);
	return status;
}

/* ibgate init: prints a profile for this node as it is, unless it looks degraded. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "config/string_list.h"
#include "gate/check_node.h"
#include "gate/report/profile_writer.h"
#include "output/findings.h"
#include "util/string_util.h"

enum {
	OPTION_IGNORE = OPTION_COMMAND_FIRST,
	OPTION_ROCE,
};

struct options {
	/* Has only `ignore` and `devices`, so that it demands nothing. */
	struct profile neutral;
	bool includes_roce;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct options *options = state->input;
	struct string_list *ignore = &options->neutral.ignore;

	options->includes_roce |= key == OPTION_ROCE;
	if (key != OPTION_IGNORE)
		return key == OPTION_ROCE ? 0 : ARGP_ERR_UNKNOWN;
	for (const char *selector; (selector = strsep(&argument, ", "));) {
		if (*selector)
			*ARRAY_PUSH(ignore->items, ignore->count) = xstrdup(selector);
	}
	return 0;
}

static const struct argp parser = {
	.options =
		(const struct argp_option[]){
			{ "ignore", OPTION_IGNORE, "DEVICES", 0,
			  "Leave out ports that are unused on purpose: names, globs, NAME/PORT or PCI addresses" },
			{ "roce", OPTION_ROCE, nullptr, 0,
			  "Include the Active Ethernet ports, as on a node without InfiniBand" },
			{},
		},
	.parser = parse_option,
	.doc = "Print a profile for this node as it is, for ibgate.conf. A degraded node is refused, so that a bad link does not become the expected value.\v"
	       "Exit status: 0 printed, 2 refused, 3 unknown.",
};

/* Without the peer's enabled speeds, a faster port of the same board id sets the expectation. */
static void compare_with_same_model(struct evaluation *evaluation, const struct port *unverified)
{
	const struct snapshot *snapshot = evaluation->snapshot;
	struct finding finding_template = {};

	TEXT_SET(finding_template.local.name, "%s", unverified->name);
	FOR_EACH_NODE_PORT (port, snapshot) {
		if (profile_includes_port(evaluation, port) &&
		    port->rate_mbps > unverified->rate_mbps &&
		    !strcmp(snapshot->adapters[port->adapter].board_id,
			    snapshot->adapters[unverified->adapter].board_id)) {
			link_check(&unverified->link,
				   &(struct link_requirement){ .rate = port->link.rate },
				   &finding_template, &evaluation->findings);
			return;
		}
	}
}

static enum verdict get_baseline_verdict(struct evaluation *evaluation)
{
	const struct snapshot *snapshot = evaluation->snapshot;
	struct findings *findings = &evaluation->findings;

	FOR_EACH_NODE_PORT (port, snapshot) {
		if (profile_includes_port(evaluation, port) && !port->peer.enabled.speeds &&
		    evaluation->ports[port - snapshot->ports].verdict != VERDICT_FAILED)
			compare_with_same_model(evaluation, port);
	}
	for (size_t i = 0; i < findings->count; i++) {
		struct finding *finding = &findings->items[i];

		if (finding->code == FINDING_RATE_UNVERIFIED ||
		    finding->source == FINDING_SOURCE_INITIALIZING)
			finding->severity = SEVERITY_FAILURE;
	}
	findings_sort(findings);
	return findings_get_verdict(findings);
}

static int print_result(const struct common_options *common, struct evaluation *evaluation)
{
	enum verdict verdict = get_baseline_verdict(evaluation);
	bool is_acceptable = verdict == VERDICT_HEALTHY || verdict == VERDICT_WARNING;
	char *profile = is_acceptable ? profile_format_section(evaluation) : nullptr;

	if (common->json) {
		json_t *json = report_create_json(common->command,
						  evaluation->snapshot->timestamp.wall_time_s,
						  &evaluation->findings);

		json_object_set_new(json, "configuration",
				    profile ? json_string(profile) : json_null());
		report_print_json(stdout, json);
	} else if (is_acceptable) {
		fputs(profile, stdout);
		findings_print(stderr, &evaluation->findings, 0);
	} else {
		fprintf(stderr, "ibgate: no profile for %s, which %s:\n\n", common->node,
			verdict == VERDICT_FAILED ? "looks degraded" : "could not be evaluated");
		findings_print(stderr, &evaluation->findings, 0);
		if (verdict == VERDICT_FAILED)
			fputs("\nRepair it, or use another node. For a port that is unused on purpose, add --ignore NAME.\n",
			      stderr);
	}
	free(profile);
	return is_acceptable ? EXIT_SUCCESS : (int)verdict;
}

/* A failed InfiniBand HCA must not be left out by a profile that lists only the other ports. */
static bool needs_roce_ports(const struct options *options, const struct evaluation *evaluation)
{
	return (options->includes_roce || !evaluation->totals.total) &&
	       findings_get_verdict(&evaluation->findings) != VERDICT_FAILED;
}

/* The current profile may be wrong, so only its `ignore` list is kept. */
static int print_node_profile(const struct common_options *common, const struct config *config,
			      struct options *options)
{
	struct profile *neutral = &options->neutral;
	struct string_list devices = {};
	const struct node_check_request request = { .config = config,
						    .node = common->node,
						    .profile = neutral,
						    .depth = PROBE_EVERYTHING };
	const struct string_list *ignored = &config_find_profile(config, common->node)->ignore;
	struct node_check node_check;

	for (size_t i = 0; i < ignored->count; i++)
		*ARRAY_PUSH(neutral->ignore.items, neutral->ignore.count) =
			xstrdup(ignored->items[i]);
	node_check_run(&node_check, &request);
	if (needs_roce_ports(options, &node_check.assessment) &&
	    profile_select_roce_ports(&node_check.assessment, &devices)) {
		neutral->devices = devices;
		node_check_free(&node_check);
		node_check_run(&node_check, &request);
	}

	int status = print_result(common, &node_check.assessment);

	node_check_free(&node_check);
	string_list_free(&devices);
	return status;
}

int command_init(int argc, char **argv)
{
	struct common_options common;
	struct options options = {};
	struct config config;
	struct error error;

	command_parse(&parser, &options, argc, argv, &common);

	bool ok = config_load(&config, common.config_path, &error) &&
		  (geteuid() == 0 ||
		   error_set(&error,
			     "init needs root: only the peer port can show that a link is slow"));
	int status =
		ok ? print_node_profile(&common, &config, &options) : command_fail(&common, &error);

	string_list_free(&options.neutral.ignore);
	config_free(&config);
	return status;
}

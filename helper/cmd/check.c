/* ibgate check: evaluates this node or a capture, without side effects. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "config/sections.h"
#include "gate/check_node.h"
#include "gate/report/report_nagios.h"
#include "gate/report/report_text.h"
#include "output/findings.h"
#include "state/capture.h"
#include "util/line_reader.h"
#include "util/string_util.h"

enum {
	OPTION_FROM = OPTION_COMMAND_FIRST,
	OPTION_BRIEF,
};

struct options {
	struct common_options common;
	const char *capture_path;
	bool brief;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct options *options = state->input;

	if (key == OPTION_FROM)
		options->capture_path = argument;
	else if (key == OPTION_BRIEF)
		options->brief = true;
	else if (key == ARGP_KEY_END && options->brief && options->common.json)
		argp_error(state, "--brief and --json cannot be used together");
	else if (key == ARGP_KEY_END && options->capture_path && options->common.has_node_option)
		argp_error(state, "--node has no effect with --from: a capture names its node");
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp parser = {
	.options =
		(const struct argp_option[]){
			{ "from", OPTION_FROM, "FILE", 0,
			  "Evaluate a file from 'ibgate capture' (- is standard input), by the configuration in it unless --config names another" },
			{ "brief", OPTION_BRIEF, nullptr, 0,
			  "Print one line with performance data, for Nagios and Icinga" },
			{},
		},
	.parser = parse_option,
	.doc = "Check this node's HCAs, links and error counters, and change nothing.\v"
	       "Exit status: 0 healthy, 1 warnings, 2 failed, 3 unknown.",
};

/* The ports were still evaluated, so this is only a warning. */
static void add_unread_state_finding(struct findings *findings, const char *error_message)
{
	struct finding *finding =
		findings_add(findings, FINDING_GATE_STATE_UNREAD, nullptr, "history unread");

	finding->severity = SEVERITY_WARNING;
	TEXT_SET(finding->detail, "%s", error_message);
	findings_sort(findings);
}

static int print_report(const struct options *options, struct node_check *node_check,
			const char *state_error)
{
	struct evaluation *evaluation = &node_check->assessment;

	node_check_finish(node_check);
	if (state_error)
		add_unread_state_finding(&evaluation->findings, state_error);
	if (options->brief)
		nagios_print_status(stdout, evaluation);
	else if (options->common.json)
		report_print_json(stdout, node_report_to_json(options->common.command, evaluation));
	else
		node_report_print(stdout, evaluation);
	return findings_get_verdict(&evaluation->findings);
}

static int print_error(const struct options *options, const struct error *error)
{
	return options->brief ? nagios_print_error(stdout, error)
			      : command_fail(&options->common, error);
}

static int check_node(const struct options *options, struct config *config)
{
	struct node_check node_check;
	struct error error;

	if (!config_load(config, options->common.config_path, &error))
		return print_error(options, &error);
	node_check_probe(&node_check, &(struct node_check_request){ .config = config,
								    .node = options->common.node,
								    .depth = PROBE_REPORT });

	int status = print_report(
		options, &node_check,
		node_check.store_status > STORE_MISSING ? node_check.store_error.message : nullptr);

	node_check_free(&node_check);
	return status;
}

static bool load_captured_config(const struct capture *capture, const char *path,
				 struct config *config, struct error *error)
{
	int fd = memfd_create("configuration", MFD_CLOEXEC);
	bool is_written = fd >= 0;

	config_set_defaults(config);
	for (size_t i = 0; is_written && i < capture->configuration.count; i++)
		is_written = dprintf(fd, "%s\n", capture->configuration.items[i]) >= 0;
	if (!is_written) {
		error_set_errno(error, "%s: cannot unpack its configuration", path);
		close(fd);
		return false;
	}
	lseek(fd, 0, SEEK_SET);

	struct input *input = input_open_fd(fd, "configuration", capture_format.max_bytes, error);
	bool ok = input && config_read(config, input, error);

	input_close(input);
	return ok || error_add_prefix(error, "%s", path);
}

static int evaluate_capture(const struct options *options, const struct capture *capture,
			    const struct config *config)
{
	struct node_check node_check = {
		.request.config = config,
		.profile = config_find_profile(config, capture->snapshot->node),
		.history_is_volatile = capture->state_error,
		.state = capture->state,
		.snapshot = capture->snapshot,
		.probed = true,
	};
	int status = print_report(options, &node_check, capture->state_error);

	node_check_free(&node_check);
	return status;
}

static int check_capture(const struct options *options, struct config *config)
{
	const char *config_path = options->common.config_path;
	struct capture capture;
	struct error error;
	bool ok = capture_load(options->capture_path, &capture, &error) &&
		  (config_path
			   ? config_load(config, config_path, &error)
			   : load_captured_config(&capture, options->capture_path, config, &error));
	int status =
		ok ? evaluate_capture(options, &capture, config) : print_error(options, &error);

	capture_free(&capture);
	return status;
}

int command_check(int argc, char **argv)
{
	struct options options = {};
	struct config config = {};

	command_parse(&parser, &options, argc, argv, &options.common);

	int status = options.capture_path ? check_capture(&options, &config)
					  : check_node(&options, &config);

	config_free(&config);
	return status;
}

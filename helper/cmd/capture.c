/* ibgate capture: saves the snapshot, history and configuration for `check --from`. */
#include <stdlib.h>
#include <string.h>

#include "cmd/commands.h"
#include "config/sections.h"
#include "config/string_list.h"
#include "gate/check_node.h"
#include "output/findings.h"
#include "state/capture.h"
#include "util/string_util.h"

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	const char **path = state->input;

	if (key != ARGP_KEY_ARG || *path)
		return ARGP_ERR_UNKNOWN;
	*path = argument;
	return 0;
}

static const struct argp parser = {
	.parser = parse_option,
	.args_doc = "[FILE]",
	.doc = "Save this node's hardware, history and configuration to FILE, or print them. "
	       "'ibgate check --from FILE' evaluates the capture on any machine. It holds no M_Key.",
};

static bool write_capture(const struct capture *capture, const char *path, struct error *error)
{
	json_t *json = capture_encode(capture);
	FILE *out = !path || !strcmp(path, "-") ? stdout : fopen(path, "we");

	if (!out) {
		json_decref(json);
		return error_set_errno(error, "%s", path);
	}
	report_print_json(out, json);
	if (out == stdout)
		return true;

	bool failed = ferror(out);

	return (!fclose(out) && !failed) || error_set_errno(error, "%s", path);
}

static bool capture_node(const struct config *config, const char *node, const char *path,
			 struct error *error)
{
	struct node_check node_check;

	node_check_probe(&node_check, &(struct node_check_request){ .config = config,
								    .node = node,
								    .depth = PROBE_EVERYTHING });

	struct capture capture = {
		.snapshot = node_check.snapshot,
		.state = node_check.state,
		.state_error = node_check.store_status > STORE_MISSING
				       ? text_sanitize(node_check.store_error.message)
				       : nullptr,
	};

	*error = node_check.probe_error;
	capture.configuration = config_serialize(config);

	bool ok = node_check.probed && write_capture(&capture, path, error);

	string_list_free(&capture.configuration);
	node_check_free(&node_check);
	return ok;
}

int command_capture(int argc, char **argv)
{
	struct common_options common;
	const char *path = nullptr;
	struct config config;
	struct error error;

	command_parse(&parser, (void *)&path, argc, argv, &common);

	bool ok = config_load(&config, common.config_path, &error) &&
		  capture_node(&config, common.node, path, &error);

	config_free(&config);
	return ok ? EXIT_SUCCESS : command_fail(&common, &error);
}

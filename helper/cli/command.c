#include "cli/command.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "output/findings.h"
#include "util/clock.h"
#include "util/string_util.h"

constexpr int LINK_HOPS_MAX = 8;

static const struct argp_option common_table[] = {
	{ "config", COMMON_CONFIG, "FILE", 0, "Read this configuration, not the installed one" },
	{ "node", COMMON_NODE, "NAME", 0,
	  "This node's name in Slurm (default: SLURMD_NODENAME, else the short host name)" },
	{ "json", COMMON_JSON, nullptr, 0, "Print JSON" },
	{ nullptr, 'h', nullptr, OPTION_HIDDEN },
	{},
};

static const struct command *running_command;

struct parse_context {
	void *command_input;
	bool accepts_arguments;
	struct common_options *common;
};

/* `name` is used in file names and host lists, so it must have no character special to either. */
static void set_node(struct argp_state *state, struct common_options *common, const char *name)
{
	static const char allowed[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";

	TEXT_SET(common->node, "%s", name);
	if (!*name || *name == '.' || strspn(name, allowed) < strlen(name) ||
	    strlen(name) >= NAME_SIZE)
		argp_error(state, "'%s' is not a node name", text_sanitize(common->node));
}

static const char *get_default_node(char host[static HOST_NAME_MAX + 1])
{
	const char *name = getenv("SLURMD_NODENAME");

	if (name && *name)
		return name;
	gethostname(host, HOST_NAME_MAX);
	*strchrnul(host, '.') = '\0';
	return host;
}

bool command_node_is_local(const struct common_options *common)
{
	return strcmp(common->node, get_default_node((char[HOST_NAME_MAX + 1]){})) == 0;
}

static bool is_rejected(const struct argp_option *option)
{
	return running_command && running_command->rejected_options & (unsigned)option->key;
}

static error_t parse_common(int key, char *argument, struct argp_state *state)
{
	const struct parse_context *context = state->input;
	struct common_options *common = context->common;

	for (const struct argp_option *option = common_table; option->name; option++)
		if (option->key == key && is_rejected(option))
			argp_error(state, "--%s has no effect on this command", option->name);
	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = context->command_input;
		state->child_inputs[1] = state->input;
		return 0;
	case 'h':
		argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
		return 0;
	case COMMON_CONFIG:
		if (!*argument)
			argp_error(state, "--config names no file");
		common->config_path = argument;
		return 0;
	case COMMON_NODE:
		set_node(state, common, argument);
		common->has_node_option = true;
		return 0;
	case COMMON_JSON:
		common->json = true;
		return 0;
	case ARGP_KEY_END:
		if (!common->node[0])
			set_node(state, common, get_default_node((char[HOST_NAME_MAX + 1]){}));
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

/* Receives the arguments that the command did not parse. Usually that is another node's name. */
static error_t reject_argument(int key, char *argument, struct argp_state *state)
{
	const struct parse_context *context = state->input;

	if (key != ARGP_KEY_ARG)
		return ARGP_ERR_UNKNOWN;
	argp_error(state, "unexpected '%s'%s", text_sanitize(argument),
		   context->accepts_arguments ? ""
					      : ": this command works on the host where it runs");
	return EINVAL;
}

void command_parse(const struct argp *command_parser, void *input, int argc, char **argv,
		   struct common_options *common)
{
	static const struct argp empty_parser;
	static const struct argp fallback_parser = { .parser = reject_argument };
	const struct argp_child children[] = { { command_parser ? command_parser : &empty_parser },
					       { &fallback_parser },
					       {} };
	struct parse_context context = { input, command_parser && command_parser->args_doc,
					 common };
	struct argp_option options[ARRAY_SIZE(common_table)];

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		options[i] = common_table[i];
		options[i].flags |= is_rejected(&options[i]) ? OPTION_HIDDEN : 0;
	}
	*common = (struct common_options){ .command = argv[0] + strcspn(argv[0], " ") };
	common->command += *common->command == ' ';
	argp_err_exit_status = VERDICT_UNKNOWN;
	argp_parse(&(struct argp){ options, parse_common, .children = children }, argc, argv, 0,
		   nullptr, &context);
}

int command_fail(const struct common_options *common, const struct error *error)
{
	const bool needs_root = geteuid() != 0 && error->system_errno == EACCES;

	fprintf(stderr, "ibgate: %s%s\n", error->message, needs_root ? ". Try it as root" : "");
	if (common->json) {
		json_t *report = report_create_json(common->command, clock_read().wall_time_s,
						    &(struct findings){});

		json_object_set_new(report, "verdict", json_string(verdict_names[VERDICT_UNKNOWN]));
		json_object_set_new(report, "error", json_from_text(error->message));
		report_print_json(stdout, report);
	}
	return VERDICT_UNKNOWN;
}

bool command_has_link(const char *command, const char *path)
{
	char expected_name[NAME_SIZE];
	char at[PATH_MAX];

	TEXT_SET(expected_name, "ibgate-%s", command);
	TEXT_SET(at, "%s", path);
	for (int hops = 0; strcmp(basename(at), expected_name) != 0; hops++) {
		char target[PATH_MAX] = "";

		if (hops == LINK_HOPS_MAX || readlink(at, target, sizeof(target) - 1) < 0)
			return false;
		*(target[0] == '/' ? at : basename(at)) = '\0';
		TEXT_ADD(at, "%s", target);
	}
	return true;
}

int command_run(const struct command *command, int argc, char **argv)
{
	static char name[32];

	/* argp puts this before its messages. */
	TEXT_SET(name, "ibgate %s", command->name);
	argv[0] = name;
	running_command = command;

	const int status = command->run(argc, argv);

	if (fflush(stdout) == 0 && !ferror(stdout))
		return status;
	perror("ibgate: cannot write the output");
	/* Slurm drains a node for any other status of a prolog or an epilog. */
	if (strcmp(command->name, "prolog") == 0 || strcmp(command->name, "epilog") == 0)
		return status;
	return VERDICT_UNKNOWN;
}

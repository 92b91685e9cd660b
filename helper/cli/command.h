/* What every command shares: the common options and error reporting. */
#ifndef IBGATE_CLI_COMMAND_H
#define IBGATE_CLI_COMMAND_H

#include <argp.h>

#include "config/config.h"

/* The first key for a command's own long options. */
constexpr int OPTION_COMMAND_FIRST = 0x200;

/* The argp keys of the common options, which are also bits. */
enum common_option {
	COMMON_CONFIG = 0x1000,
	COMMON_NODE = 0x2000,
	COMMON_JSON = 0x4000,
};

struct common_options {
	/* "check" */
	const char *command;
	/* Null for the installed file. */
	const char *config_path;
	/* --node, else SLURMD_NODENAME, else the short host name. Safe as a file name. */
	char node[NAME_SIZE];
	bool has_node_option;
	bool json;
};

struct command {
	const char *name;
	const char *summary;
	/* Null in ibgate for a command of ibgate-tools. */
	int (*run)(int argc, char **argv);
	/* Bits of enum common_option. */
	unsigned rejected_options;
};

/* Whether the path, or a symbolic link on the way from it, is called ibgate-COMMAND. */
bool command_has_link(const char *command, const char *path);

/* The arguments start with the command's name. Output that could not be written is a failure. */
int command_run(const struct command *command, int argc, char **argv);

/* Parses a command's own options, into `input`, and the common ones. Bad usage exits 3. */
void command_parse(const struct argp *command_parser, void *input, int argc, char **argv,
		   struct common_options *common);
/* Whether `common->node` is the name that this host has without --node. */
bool command_node_is_local(const struct common_options *common);
/* Reports an error, on standard output too with --json, and returns VERDICT_UNKNOWN. */
int command_fail(const struct common_options *common, const struct error *error);

#endif
